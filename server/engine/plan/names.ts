/** Gives sibling columns names that OpenSearch takes. The same siblings always get the same names. */
import { isDeepStrictEqual } from 'util';
import type { ValueType } from '../../../common/values';
import { membersOf } from '../columns/schema';

/** OpenSearch's metadata fields, and the Lucene fields that it keeps beside them. */
const RESERVED = new Set(
  `_id _index _source _routing _version _seq_no _primary_term _field_names _ignored _nested_path _size
  _doc_count _feature _data_stream_timestamp _recovery_source _tombstone __soft_deletes`.split(/\s+/),
);

export interface Sibling {
  name: string;
  /** The user's choice. It is never changed. */
  chosen?: string;
  include: boolean;
  type?: ValueType;
}

export interface Naming {
  name: string;
  renamed?: string;
  /** Why the user's choice cannot be used. */
  problem?: string;
}

/** Inside `unmapped` content, such as a map's values, names only have to differ. */
export type Level = 'root' | 'object' | 'unmapped';

export function nameSiblings(siblings: Sibling[], level: Level): Naming[] {
  const namings: Naming[] = siblings.map(({ name, chosen }) => ({ name: chosen ?? name }));
  const taken = new Map<string, ValueType | undefined>();
  const objects = new Set<string>();
  const parentsOf = (name: string) => (level === 'unmapped' ? [] : ancestorsOf(name));

  const clash = (name: string, type?: ValueType) => {
    if (taken.has(name)) return 'Another field has this name.';
    if (objects.has(name)) return 'Another field has this name before a dot.';
    const parent = parentsOf(name).find(
      (ancestor) =>
        taken.has(ancestor) && !hasRoom(taken.get(ancestor), name.slice(ancestor.length + 1), type),
    );
    return parent && `OpenSearch would read it as a part of the field "${parent}".`;
  };
  const take = (name: string, type?: ValueType) => {
    taken.set(name, type);
    parentsOf(name).forEach((parent) => objects.add(parent));
  };

  // The user's names come first, then `a` before `a.b`, so the order of the columns decides nothing.
  const rank = (at: number) => (siblings[at].chosen === undefined ? parentsOf(siblings[at].name).length : -1);
  const order = [...siblings.keys()].filter((at) => siblings[at].include).sort((a, b) => rank(a) - rank(b));
  for (const at of order) {
    const naming = namings[at];
    const fault = flaw(naming.name, level) ?? clash(naming.name, siblings[at].type);
    if (!fault) take(naming.name, siblings[at].type);
    else if (siblings[at].chosen === undefined) naming.renamed = fault;
    else naming.problem = `The name ${JSON.stringify(naming.name)} cannot be used. ${fault}`;
  }
  for (const naming of namings.filter(({ renamed }) => renamed)) {
    const base = repair(
      naming.name,
      level,
      parentsOf(naming.name).some((parent) => taken.has(parent)),
    );
    naming.name = base;
    for (let n = 2; clash(naming.name); n++) naming.name = `${base}_${n}`;
    take(naming.name);
  }
  return namings;
}

/**
 * Logs write `log.level` beside the object `log`, and mean a member of it. OpenSearch reads it so too, which is
 * right unless the object has something else in that place.
 */
function hasRoom(object: ValueType | undefined, path: string, type: ValueType | undefined): boolean {
  if (object?.kind !== 'struct' || !type) return false;
  return object.fields.every(({ name, type: theirs }) => {
    if (name === path) return !membersOf(type) && isDeepStrictEqual(type, theirs);
    if (path.startsWith(`${name}.`)) return hasRoom(theirs, path.slice(name.length + 1), type);
    return !name.startsWith(`${path}.`);
  });
}

/** `a` and `a.b` for `a.b.c`. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let dot = path.indexOf('.'); dot >= 0; dot = path.indexOf('.', dot + 1))
    ancestors.push(path.slice(0, dot));
  return ancestors;
}

function flaw(name: string, level: Level): string | undefined {
  if (level === 'unmapped') return undefined;
  if (name.trim() === '') return 'OpenSearch takes no blank name.';
  const segments = name.split('.');
  if (segments.some(isBlank)) return 'OpenSearch needs a name on both sides of each dot.';
  return level === 'root' && RESERVED.has(segments[0])
    ? `OpenSearch keeps "${segments[0]}" for itself.`
    : undefined;
}

function isBlank(segment: string): boolean {
  return /^[\s\p{Cc}]*$/u.test(segment);
}

function repair(name: string, level: Level, underField: boolean): string {
  if (!flaw(name, level) && !underField) return name;
  if (isBlank(name)) return 'unnamed';
  const undotted = name.replaceAll('.', '_');
  const reserved = RESERVED.has(name.split('.')[0]) || RESERVED.has(undotted);
  return level === 'root' && reserved ? `${undotted.replace(/^_+/, '')}_` : undotted;
}
