/** Turns a flow that was exported from NiFi into one of ours, and says what is different. */
import { Document } from 'yaml';
import { flow as flowSchema, type FlowInput, type Rules } from '../../../../common/flows';
import type { NifiImport, NifiNote } from '../../../../common/nifi';
import { parse } from '../../../../common/parse';
import { Problem } from '../../../../common/problem';
import { MATCHED_RULE } from '../../transforms/rules';
import type { Component } from './component';
import { isConverter, isParquetScript, outputOf, readingOf } from './converters';
import { Definition } from './definition';
import { folderDestinationOf, putsFiles } from './folder_destination';
import { indexDestinationOf } from './index_destination';
import { conditionOf, type Path, pathsFrom, routesOf } from './paths';
import { sourceOf } from './source';
import { merged, namesSet, rulesOf } from './updates';

const NO_RULES: Rules = { policy: 'original', defaults: {}, rules: [] };
const FILE_ATTRIBUTES = [
  'filename',
  'path',
  'uuid',
  'file.size',
  'file.lastModifiedTime',
  'mime.type',
  'record.count',
  MATCHED_RULE,
];
const HEADINGS = { missing: 'Not carried over:', changed: 'Done in another way:' };

export function importNifi(text: string): NifiImport {
  const definition = new Definition(text);
  const input = new Translation(definition).flow();
  const distinct = [...new Map(definition.notes.map((note) => [JSON.stringify(note), note])).values()];
  const notes = Object.keys(HEADINGS).flatMap((kind) => distinct.filter((note) => note.kind === kind));
  const flow = parse(flowSchema, input);
  const document = new Document(input, { aliasDuplicateObjects: false });
  document.commentBefore = notes.flatMap((note, at) => commentLines(note, notes[at - 1])).join('\n');
  return { flow, yaml: document.toString({ lineWidth: 0 }), notes };
}

function commentLines({ kind, component, message }: NifiNote, previous?: NifiNote): string[] {
  // A line break in a name would end the comment.
  const line = ` - ${component}: ${message}`.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');
  return kind === previous?.kind ? [line] : [` ${HEADINGS[kind]}`, line];
}

class Translation {
  private readonly lister: Component;
  private readonly paths: Path[];
  /** Between the source and the destinations, in the order in which files meet them. */
  private readonly steps: Component[];
  private readonly routers = new Map<string, Map<string, string>>();
  private readonly roots = new Map<string, string>();
  private rules = NO_RULES;
  private fetcher?: Component;

  constructor(private readonly definition: Definition) {
    [this.lister, this.paths] = firstSource(definition);
    this.steps = [...new Set(this.paths.flatMap(({ steps }) => steps))];
  }

  flow(): FlowInput {
    const puts = [...new Set(this.paths.map(({ put }) => put))];
    for (const step of this.steps) this.translate(step);
    const source = sourceOf(this.lister, this.fetcher);
    const destinations = puts.flatMap((put) => this.destination(put) ?? []);
    if (destinations.length === 0) throw new Problem('invalid', 'The flow only deletes documents.');
    const read = agreed(this.paths, readingOf, this.lister, 'read its files');
    this.listTheRest(new Set([this.lister, ...this.steps, ...puts]));
    return {
      version: 1,
      name:
        this.definition.name
          .normalize('NFKD')
          .replace(/\p{M}/gu, '')
          .toLowerCase()
          .match(/[a-z\d][a-z\d_-]*/g)
          ?.join('-')
          .slice(0, 64) ?? 'nifi',
      source,
      read,
      rules: this.rules === NO_RULES ? undefined : this.rules,
      destinations,
    };
  }

  private translate(step: Component) {
    if (step.type === 'FetchFile' && !this.fetcher) this.fetcher = step;
    else if (step.type === 'UpdateAttribute') this.update(step);
    else if (step.type === 'RouteOnAttribute') this.routers.set(step.json.identifier, routesOf(step));
    else if (isParquetScript(step)) {
      step.note(
        'changed',
        'Parquet is read directly. Its code is not run, so anything else that it does is lost.',
      );
    } else if (!isConverter(step))
      step.note('missing', `${step.type} has no counterpart. Files go on as if it were not there.`);
  }

  private update(step: Component) {
    if (!this.paths.every(({ steps }) => steps.includes(step)))
      return step.note(
        'missing',
        'It is on one branch only, and was left out. Rules apply to all destinations.',
      );
    const rules = rulesOf(step);
    const earlier = new Set(namesSet(this.rules));
    const texts = [
      ...Object.entries(rules.defaults),
      ...rules.rules.flatMap(({ name, when, set }) => [
        ...when.map((it) => [name, it]),
        ...Object.entries(set),
      ]),
    ];
    for (const [name, text] of texts)
      for (const read of this.checked(step, name, text, earlier).filter((it) => earlier.has(it)))
        step.note(
          'missing',
          `"${name}" reads ${read} as an earlier step set it. Here no rule sees another's result.`,
        );
    const set = new Set(namesSet(rules));
    for (const router of this.steps.slice(0, this.steps.indexOf(step)))
      for (const [name, text] of this.routers.get(router.json.identifier) ?? [])
        if (router.compiled(name, text)?.attributes.some((it) => set.has(it)))
          router.note('missing', `"${name}" is tested after "${step.name}" has changed what it reads.`);
    this.rules = merged(this.rules, rules, step);
  }

  private destination(put: Component) {
    const paths = this.paths.filter((path) => path.put === put);
    const destination = putsFiles(put)
      ? { ...folderDestinationOf(put, this.roots), ...agreed(paths, outputOf, put, 'convert or merge files') }
      : indexDestinationOf(put);
    if (!destination) return undefined;
    const when = conditionOf(paths, this.routers);
    const set = new Set(namesSet(this.rules));
    const place = destination.type === 'index' ? { Index: destination.index } : { path: destination.path };
    for (const [name, text] of Object.entries({ ...place, when }))
      if (text) this.checked(put, name, text, set);
    return { ...destination, when };
  }

  /** The attributes that an expression reads. NiFi would look for an unknown one in its environment. */
  private checked(component: Component, name: string, text: string, set: Set<string>): string[] {
    const reads = component.compiled(name, text)?.attributes ?? [];
    for (const read of reads.filter((it) => !set.has(it) && !FILE_ATTRIBUTES.includes(it)))
      component.note('missing', `"${name}" reads ${read}, which nothing sets here.`);
    return reads;
  }

  private listTheRest(used: Set<Component>) {
    for (const processor of this.definition.processors.values()) {
      if (!used.has(processor))
        processor.note(
          'missing',
          `${processor.type} is not between "${this.lister.name}" and a destination, and was left out.`,
        );
      else if (processor.json.scheduledState === 'DISABLED')
        processor.note('changed', 'It is disabled in NiFi, but is part of this flow.');
    }
    for (const { source, flowFileExpiration, prioritizers } of new Set(
      this.paths.flatMap((it) => it.connections),
    )) {
      const note = (message: string) =>
        this.definition.notes.push({
          kind: 'changed',
          component: `Queue after ${source.name ?? source.id}`,
          message,
        });
      if (parseFloat(flowFileExpiration ?? '') > 0) note('Files that wait never expire.');
      if (prioritizers.length > 0)
        note('There are no prioritizers. Files are taken in the source\'s "order".');
    }
  }
}

/** A flow has one setting where NiFi has one for each branch, so the first that has any is taken. */
function agreed<Setting>(paths: Path[], settingOf: (path: Path) => Setting, about: Component, what: string) {
  const settings = paths.map(settingOf).filter((setting) => setting !== undefined);
  if (new Set(settings.map((setting) => JSON.stringify(setting))).size > 1)
    about.note('missing', `Its branches ${what} in different ways. The first was taken for all.`);
  return settings.at(0);
}

function firstSource(definition: Definition): [Component, Path[]] {
  const disabled = ({ json }: Component) => Number(json.scheduledState === 'DISABLED');
  const listers = [...definition.processors.values()].filter(({ type }) => /^(Get|List)File$/.test(type));
  for (const lister of listers.sort((one, other) => disabled(one) - disabled(other)).slice(0, 100)) {
    const paths = pathsFrom(lister, definition);
    if (paths.length > 0) return [lister, paths];
  }
  const lack =
    listers.length > 0
      ? 'No GetFile or ListFile leads to a PutElasticsearchRecord, PutFile, PutHDFS or PutSFTP'
      : 'There is no GetFile or ListFile';
  throw new Problem('invalid', `${lack}, so there is no flow to import.`);
}
