/** The JSON of NiFi's "Download flow definition", with its nested process groups laid flat. */
import * as z from 'zod';
import type { NifiNote } from '../../../../common/nifi';
import { parse } from '../../../../common/parse';
import { Problem } from '../../../../common/problem';
import { addToGroup } from '../../basics/collections';
import { Component, componentJson, type Names, type NifiValues } from './component';

const list = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const end = z.object({ id: z.string(), name: z.string().nullish() });

const connectionJson = z.object({
  source: end,
  destination: end,
  selectedRelationships: list(z.string()),
  flowFileExpiration: z.string().nullish(),
  prioritizers: list(z.string()),
});

const groupJson = z.object({
  name: z.string().nullish(),
  parameterContextName: z.string().nullish(),
  variables: z.record(z.string(), z.string().nullable()).nullish(),
  processors: list(componentJson),
  controllerServices: list(componentJson),
  connections: list(connectionJson),
  remoteProcessGroups: list(z.object({ name: z.string().nullish() })),
  processGroups: list(z.unknown()),
});

const contextJson = z.object({
  parameters: list(
    z.object({ name: z.string(), value: z.string().nullish(), sensitive: z.boolean().nullish() }),
  ).transform(
    (all): NifiValues => new Map(all.map((it) => [it.name, it.sensitive ? null : (it.value ?? null)])),
  ),
  inheritedParameterContexts: list(z.string()),
});

const definitionJson = z.object({
  flowContents: z.looseObject({ name: z.string().nullish() }),
  parameterContexts: z.record(z.string(), contextJson).nullish(),
});

const MOST_GROUPS = 1000;
const MOST_CONTEXTS = 100;

export type Connection = z.output<typeof connectionJson>;

export class NifiDefinition {
  readonly name: string;
  readonly notes: NifiNote[] = [];
  readonly processors = new Map<string, Component>();
  readonly services = new Map<string, Component>();
  /** By the id of the processor, port or funnel that they leave. */
  readonly outgoing = new Map<string, Connection[]>();
  private readonly contexts: Map<string, z.output<typeof contextJson>>;

  constructor(text: string) {
    const { flowContents, parameterContexts } = parse(definitionJson, readJson(text));
    this.name = flowContents.name ?? '';
    this.contexts = new Map(Object.entries(parameterContexts ?? {}));
    const groups: Array<[unknown, NifiValues[]]> = [[flowContents, []]];
    for (const [json, inherited] of groups) {
      const group = parse(groupJson, json);
      const variables = [new Map(Object.entries(group.variables ?? {})), ...inherited];
      this.add(group, { variables, parameters: this.parameters(group.parameterContextName) });
      for (const child of group.processGroups) groups.push([child, variables]);
      if (groups.length > MOST_GROUPS)
        throw new Problem('invalid', `There are over ${MOST_GROUPS} process groups. Export only one flow.`);
    }
  }

  private add(group: z.output<typeof groupJson>, names: Names) {
    for (const json of group.processors)
      this.processors.set(json.identifier, new Component(json, names, this));
    for (const json of group.controllerServices)
      this.services.set(json.identifier, new Component(json, names, this));
    for (const connection of group.connections) {
      const { id } = connection.source;
      addToGroup(this.outgoing, id, connection);
    }
    for (const { name } of group.remoteProcessGroups)
      this.notes.push({
        kind: 'missing',
        component: name ?? 'Remote group',
        message: 'Site-to-site is not supported.',
      });
  }

  /** A context's own parameters win over those that it inherits, and earlier contexts over later ones. */
  private parameters(name: string | null | undefined, seen = new Set<string>()): NifiValues[] {
    const context = name && !seen.has(name) && this.contexts.get(name);
    if (!context || seen.add(name).size > MOST_CONTEXTS) return [];
    const inherited = context.inheritedParameterContexts.flatMap((it) => this.parameters(it, seen));
    return [context.parameters, ...inherited];
  }
}

function readJson(text: string): unknown {
  try {
    const json = JSON.parse(text.replace(/^\ufeff/, ''));
    if (json.flowContents) return json;
  } catch {
    // The parser's message quotes the file, which may hold secrets.
  }
  const what = text.trimStart().startsWith('<') ? 'an XML template' : 'not JSON with "flowContents"';
  throw new Problem(
    'invalid',
    `This is ${what}. In NiFi, choose "Download flow definition" on the process group.`,
  );
}
