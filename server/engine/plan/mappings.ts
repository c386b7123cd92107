/** OpenSearch's mappings and settings as flat lists, where `a.b` means the same however it was spelled. */
import type { Field, Json } from '../../../common/plan';
import { ancestorsOf } from './names';
import { joinPath } from '../columns/schema';

export type Mapping = Field['mapping'];
/** Each field's own mapping, without `properties`, by dotted path. */
export type Paths = Map<string, Mapping>;

/** The `type` of a field that has no entry in the index's mapping. */
export const UNMAPPED = 'unmapped';

export function isJson(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const asJson = (value: unknown): Json => (isJson(value) ? value : {});

/** OpenSearch gives its flags as booleans in some places and as text in others. */
export const isOn = (flag: unknown) => String(flag) === 'true';
export const isOff = (flag: unknown) => String(flag) === 'false';

/** Whether the members of what is written here are mapped one by one. */
export function isOpenObject({ type, enabled }: Mapping): boolean {
  return (type === 'object' || type === 'nested') && !isOff(enabled);
}

export function subfieldsOf({ fields }: Mapping): Mapping[] {
  return fields ? [...pathsOf({ properties: fields }).values()] : [];
}

export function pathsOf(mappings: Json): Paths {
  const paths: Paths = new Map();
  const visit = (properties: unknown, parent?: string) => {
    for (const [name, node] of Object.entries(asJson(properties))) {
      const { properties: members, ...own } = asJson(node);
      const path = joinPath(parent, name);
      for (const ancestor of ancestorsOf(path))
        if (!paths.has(ancestor)) paths.set(ancestor, { type: 'object' });
      paths.set(path, { ...own, type: String(own.type ?? 'object') });
      visit(members, path);
    }
  };
  visit(mappings.properties);
  return paths;
}

/**
 * The `properties` that add `paths`. An object on the way to one is repeated as `known` has it, because
 * OpenSearch reads a bare one as a request to change its type.
 */
export function propertiesOf(paths: Paths, known: Paths): Json {
  const children = new Map<string, Set<string>>();
  for (const path of paths.keys()) {
    ['', ...ancestorsOf(path)].forEach((parent, at, line) => {
      children.set(parent, (children.get(parent) ?? new Set<string>()).add(line[at + 1] ?? path));
    });
  }
  const build = (parent: string): Json =>
    Object.fromEntries(
      [...(children.get(parent) ?? [])].map((path) => [
        path.slice(path.lastIndexOf('.') + 1),
        {
          ...(paths.get(path) ?? known.get(path)),
          ...(path && children.has(path) && { properties: build(path) }),
        },
      ]),
    );
  return build('');
}

/** The `dynamic` rule in force for a new field: that of its nearest object that has one. */
export function dynamicRule(path: string, known: Paths, rootRule: unknown): string {
  const rules = [rootRule, ...ancestorsOf(path).map((ancestor) => known.get(ancestor)?.dynamic)];
  return String(rules.filter((rule) => rule !== undefined).pop() ?? true);
}

/** Settings by their full names, such as `index.refresh_interval`. */
export function flatSettings(settings: Json): Json {
  const entries = (node: Json, parent?: string): Array<[string, unknown]> =>
    Object.entries(node).flatMap(([name, value]): Array<[string, unknown]> => {
      const path = joinPath(parent, name);
      return isJson(value)
        ? entries(value, path)
        : [[path.startsWith('index.') ? path : `index.${path}`, value]];
    });
  return Object.fromEntries(entries(settings));
}

/** OpenSearch's simple patterns, where only `*` is special. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first, ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    at = text.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return text.endsWith(last) && text.length - last.length >= at;
}
