/** A processor or controller service. It knows which of its properties have been read, so that the rest can be listed. */
import * as z from 'zod';
import type { NifiNote } from '../../../../common/nifi';
import { messageOf, Problem } from '../../../../common/problem';
import { compile, type Expression } from '../../transforms/expressions';
import { MOST_SOURCE } from '../../transforms/expressions/limits';
import { isNeedless } from './needless';
import { inQuotes, replaceReferences } from './references';
import { propertyKey } from './renamed';
import { mayBeSecret } from './secrets';

const descriptorJson = z.object({
  displayName: z.string().nullish(),
  sensitive: z.boolean().nullish(),
  dynamic: z.boolean().nullish(),
});

export const componentJson = z.object({
  identifier: z.string(),
  type: z.string(),
  name: z.string().nullish(),
  properties: z.record(z.string(), z.string().nullable()).nullish(),
  propertyDescriptors: z.record(z.string(), descriptorJson).nullish(),
  bundle: z.object({ version: z.string().nullish() }).nullish(),
  annotationData: z.string().nullish(),
  schedulingPeriod: z.string().nullish(),
  schedulingStrategy: z.string().nullish(),
  scheduledState: z.string().nullish(),
});

/** A secret, or a value that the export lacks, is null. */
export type NifiValues = Map<string, string | null>;

/** What a process group's properties can refer to. The first that has a name decides. */
export interface Names {
  parameters: NifiValues[];
  /** Of NiFi 1: the group's own, then those of each group around it. */
  variables: NifiValues[];
}

export interface NifiProperty {
  /** As it is exported, and as NiFi shows it. */
  name: string;
  label: string;
  /** Unset for one that the user added. */
  key?: string;
  value: string;
  sensitive: boolean;
}

export class Component {
  readonly type: string;
  readonly name: string;
  /** A property leaves this only when it is carried over, or when a note names it. The rest are listed. */
  readonly unread: Set<NifiProperty>;
  /** The services that it was asked for. */
  readonly services = new Set<Component>();
  /** Why none of it is in the flow. */
  leftOut?: Omit<NifiNote, 'component'>;
  /** Without it, a flow would deliver what NiFi did not. */
  isUndecided = false;
  private readonly properties: NifiProperty[];

  constructor(
    readonly json: z.output<typeof componentJson>,
    private readonly names: Names,
    private readonly definition: { notes: NifiNote[]; services: Map<string, Component> },
  ) {
    this.type = json.type.slice(json.type.lastIndexOf('.') + 1);
    this.name = json.name || this.type;
    this.properties = Object.entries(json.properties ?? {}).flatMap(([name, value]) => {
      const { displayName, sensitive, dynamic } = json.propertyDescriptors?.[name] ?? {};
      const key = dynamic ? undefined : propertyKey(name);
      return value === null ? [] : { name, label: displayName || name, key, value, sensitive: !!sensitive };
    });
    this.unread = new Set(this.properties);
  }

  note(kind: NifiNote['kind'], message: string): undefined {
    this.definition.notes.push({ kind, component: this.name, message });
  }

  leaveOut(kind: NifiNote['kind'], message: string): undefined {
    this.leftOut ??= { kind, message };
  }

  /** For a loss that changes the data. The flow gets a step that does not exist, and so cannot start. */
  undecided(message: string, say: 'note' | 'leaveOut' = 'note'): undefined {
    this.isUndecided = true;
    this[say](
      'missing',
      `${message} The flow cannot start until the step "<${this.type}>" is replaced or removed.`,
    );
  }

  /** Stands where a value is needed, and is neither a folder nor a legal index, so that the flow cannot start. */
  unset(name: string): string {
    this.note('missing', `"${name}" has no value. Give it one.`);
    return `<${name}>`;
  }

  /** A property's value, with parameters and variables filled in. Never a secret. */
  take(name: string): string | undefined {
    const property = this.find(name);
    return property && this.read(property);
  }

  /** The same, but it is still listed as not carried over. */
  peek(name: string): string | undefined {
    const property = this.find(name);
    return property && this.admit(property.label, property.value, property.sensitive);
  }

  flag(name: string, usual: boolean): boolean {
    return (this.take(name) ?? String(usual)).toLowerCase() === 'true';
  }

  /** The properties that nobody has asked for, which are the ones that the user added. A secret has no value. */
  takeRest(): Array<[string, string | undefined]> {
    return [...this.unread]
      .filter((it) => !isNeedless(this.type, it))
      .map((property) => [property.name, this.read(property)]);
  }

  /** For a property that must be the same for all files. If it is not, it stays as written. */
  takeConstant(name: string): string | undefined {
    const text = this.take(name);
    const expression = text === undefined ? undefined : this.compiled(name, text);
    try {
      if (expression?.constant) return expression.evaluate({ attributes: new Map(), now: 0 });
    } catch {
      // It has no value, so the note below holds.
    }
    if (expression)
      this.note('missing', `"${name}" is an expression, but here it is fixed. Write its value.`);
    return text;
  }

  /** A reference to a service that the export lacks stays unread. */
  service(name: string): Component | undefined {
    const property = this.find(name);
    const service = property && this.definition.services.get(property.value);
    if (!service) return undefined;
    this.unread.delete(property);
    this.services.add(service);
    return service;
  }

  /** An expression that is not valid here stays in the flow, which cannot be saved until it is put right. */
  compiled(name: string, text: string): Expression | undefined {
    try {
      return compile(text);
    } catch (error) {
      return this.note('missing', `"${name}" must be rewritten. ${messageOf(error)}`);
    }
  }

  admit(name: string, value: string, sensitive = false): string | undefined {
    if (sensitive || mayBeSecret(name, value))
      return this.note('missing', `"${name}" may be a secret, and was not copied.`);
    return this.resolve(name, value);
  }

  private find(name: string): NifiProperty | undefined {
    const key = propertyKey(name);
    return this.properties.find((it) => it.name === name) ?? this.properties.find((it) => it.key === key);
  }

  private read(property: NifiProperty): string | undefined {
    this.unread.delete(property);
    return this.admit(property.label, property.value, property.sensitive);
  }

  private resolve(property: string, text: string): string {
    const { parameters, variables } = this.names;
    let length = 0;
    const counted = (more: string) => {
      if ((length += more.length) <= MOST_SOURCE) return more;
      throw new Problem('invalid', `${this.name}: "${property}" is longer than ${MOST_SOURCE} characters.`);
    };
    const valueOf = (name: string, among: NifiValues[]) => {
      const value = among.find((values) => values.has(name))?.get(name);
      if (value != null && !mayBeSecret(name, value)) return counted(value);
      const why = 'which is a secret or is not in the export. Put its value in.';
      return this.note('missing', `"${property}" refers to "${name}", ${why}`);
    };
    return replaceReferences(counted(text), {
      parameter: (name) => valueOf(name, parameters),
      subject(name) {
        const value = variables.some((it) => it.has(name)) ? valueOf(name, variables) : undefined;
        return value === undefined ? undefined : `literal(${inQuotes(value)})`;
      },
    });
  }
}
