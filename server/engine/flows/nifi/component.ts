/** A processor or controller service. It knows which of its properties have been read, so that the rest can be listed. */
import * as z from 'zod';
import type { NifiNote } from '../../../../common/nifi';
import { messageOf, Problem } from '../../../../common/problem';
import { compile, type Expression } from '../../transforms/expressions';
import { MOST_SOURCE } from '../../transforms/expressions/limits';
import { currentName } from './renamed';

export const componentJson = z.object({
  identifier: z.string(),
  type: z.string(),
  name: z.string().nullish(),
  properties: z.record(z.string(), z.string().nullable()).nullish(),
  propertyDescriptors: z.record(z.string(), z.object({ sensitive: z.boolean().nullish() })).nullish(),
  annotationData: z.string().nullish(),
  schedulingPeriod: z.string().nullish(),
  schedulingStrategy: z.string().nullish(),
  scheduledState: z.string().nullish(),
});

/** A secret, or a value that the export lacks, is null. */
export type Values = Map<string, string | null>;

/** What a process group's properties can refer to. The first that has a name decides. */
export interface Names {
  parameters: Values[];
  /** Of NiFi 1: the group's own, then those of each group around it. */
  variables: Values[];
}

/** NiFi marks most secrets, but not one that was typed into an ordinary property. */
const SECRET_NAME = /passw|passphrase|secret|token|credential|authorization|(api|access|private).?key/i;
const ENCRYPTED = /^enc\{/;
const REFERENCES = /(#+)\{([^{}]*)\}|#+|\$\$|\$\{\s*(?:([\w.-]+)(?=\s*[:}]))?|\\.|['"}]/g;

const inQuotes = (value: string) =>
  `'${value.replace(/[\\']/g, '\\$&').replace(/\$+\{?/g, (run) => (run.endsWith('{') ? run.slice(0, -1) + run : run))}'`;

export class Component {
  readonly type: string;
  readonly name: string;
  private readonly unread = new Map<string, string>();
  private readonly properties = new Map<string, string>();

  constructor(
    readonly json: z.output<typeof componentJson>,
    private readonly names: Names,
    private readonly definition: { notes: NifiNote[]; services: Map<string, Component> },
  ) {
    this.type = json.type.slice(json.type.lastIndexOf('.') + 1);
    this.name = json.name || this.type;
    for (const [name, value] of Object.entries(json.properties ?? {})) {
      if (value === null) continue;
      this.properties.set(currentName(name), value);
      this.unread.set(currentName(name), name);
    }
  }

  note(kind: NifiNote['kind'], message: string): undefined {
    this.definition.notes.push({ kind, component: this.name, message });
  }

  /** A property's value, with parameters and variables filled in. Never a secret. */
  take(name: string): string | undefined {
    const sensitive = this.json.propertyDescriptors?.[this.unread.get(name) ?? name]?.sensitive;
    this.unread.delete(name);
    const value = this.properties.get(name);
    return value === undefined ? undefined : this.admit(name, value, sensitive);
  }

  /** The properties that nobody has asked for, which are the ones that the user added. */
  takeRest(): Array<[string, string]> {
    return [...this.unread.keys()].flatMap((name) => {
      const value = this.take(name);
      return value === undefined ? [] : [[name, value]];
    });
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

  service(property: string): Component | undefined {
    return this.definition.services.get(this.take(property) ?? '');
  }

  /** Lists, by name alone, each property that is set and was neither read nor is one of `needless`. */
  listUnread(needless: string[]) {
    for (const name of this.unread.keys())
      if (!needless.includes(name)) this.note('missing', `"${name}" has no counterpart, and was left out.`);
  }

  /** An expression that is not valid here stays in the flow, which cannot be saved until it is put right. */
  compiled(name: string, text: string): Expression | undefined {
    try {
      return compile(text);
    } catch (error) {
      return this.note('missing', `"${name}" must be rewritten. ${messageOf(error)}`);
    }
  }

  admit(name: string, value: string, sensitive?: boolean | null): string | undefined {
    if (sensitive || SECRET_NAME.test(name) || ENCRYPTED.test(value))
      return this.note('missing', `"${name}" may be a secret, and was not copied.`);
    return this.resolve(name, value);
  }

  /** Within `${…}` a reference stands for quoted text, and within quotes it is no reference. */
  private resolve(property: string, text: string): string {
    let depth = 0;
    let quote = '';
    let subjectAt = -1;
    let length = 0;
    const counted = (more: string) => {
      if ((length += more.length) <= MOST_SOURCE) return more;
      throw new Problem('invalid', `${this.name}: "${property}" is longer than ${MOST_SOURCE} characters.`);
    };
    const valueOf = (name: string, among: Values[]) => {
      const value = among.find((values) => values.has(name))?.get(name);
      if (value != null && !SECRET_NAME.test(name)) return counted(value);
      const why = 'which is a secret or is not in the export. Put its value in.';
      return this.note('missing', `"${property}" refers to "${name}", ${why}`);
    };
    return counted(text).replace(
      REFERENCES,
      (token, hashes?: string, parameter = '', variable?: string, at = 0) => {
        if (token.startsWith('${')) {
          if (!quote) depth++;
          subjectAt = at + token.length;
          const known = variable && !quote && this.names.variables.some((it) => it.has(variable));
          const value = known ? valueOf(variable, this.names.variables) : undefined;
          return value === undefined ? token : `\${literal(${inQuotes(value)})`;
        }
        if (depth > 0 && /^['"]$/.test(token) && (!quote || quote === token)) quote = quote ? '' : token;
        if (quote) return token;
        if (token === '}' && depth > 0) depth--;
        if (!hashes) return token;
        const escaped = '#'.repeat(hashes.length >> 1);
        if (hashes.length % 2 === 0) return `${escaped}{${parameter}}`;
        const name = parameter.replace(/^(['"])(.*)\1$/, '$2');
        const value = valueOf(name, this.names.parameters);
        if (value === undefined) return token;
        if (depth === 0) return escaped + value;
        return at === subjectAt ? `literal(${inQuotes(value)})` : inQuotes(value);
      },
    );
  }
}
