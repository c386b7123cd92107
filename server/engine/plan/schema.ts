/** Finds a column again in another file's schema, and merges schemas. */
import { type Column, type TimeUnit, typeName, type ValueType } from '../../../common/values';

type Kind<Name extends ValueType['kind']> = Extract<ValueType, { kind: Name }>;

/** Names one column at any depth, the same in every file. It starts with the address of its parent. */
export function addressOf(parent: string, name: string, occurrence: number): string {
  return `${parent}${occurrence}${JSON.stringify(name)}`;
}

export interface PlacedColumn extends Column {
  occurrence: number;
  address: string;
}

export function place(columns: Column[], parent = ''): PlacedColumn[] {
  const seen = new Map<string, number>();
  return columns.map((column) => {
    const occurrence = seen.get(column.name) ?? 0;
    seen.set(column.name, occurrence + 1);
    return { ...column, occurrence, address: addressOf(parent, column.name, occurrence) };
  });
}

export function joinPath(parent: string | undefined, name: string): string {
  return parent === undefined ? name : `${parent}.${name}`;
}

/** The type under all lists and map values. */
export function innermostType(type: ValueType): ValueType {
  if (type.kind === 'list') return innermostType(type.element);
  return type.kind === 'map' ? innermostType(type.value) : type;
}

/** A struct's members, also where it sits in lists or is a map's value. */
export function membersOf(type: ValueType): Column[] | undefined {
  const inner = innermostType(type);
  return inner.kind === 'struct' ? inner.fields : undefined;
}

/** The type itself, and every type inside it. */
export function typesWithin(type: ValueType): ValueType[] {
  if (type.kind === 'list') return [type, ...typesWithin(type.element)];
  if (type.kind === 'map') return [type, ...typesWithin(type.key), ...typesWithin(type.value)];
  return type.kind === 'struct' ? [type, ...type.fields.flatMap((field) => typesWithin(field.type))] : [type];
}

/** Gives each column its key in options. It must see the columns depth first. */
export function keyMaker(): (path: string) => string {
  const taken = new Set<string>();
  return (path) => {
    let key = path;
    for (let n = 2; taken.has(key); n++) key = `${path}#${n}`;
    taken.add(key);
    return key;
  };
}

/** Each column's key, by address. */
export function keysOf(schema: Column[]): Map<string, string> {
  const keys = new Map<string, string>();
  const nextKey = keyMaker();
  const visit = (columns: Column[], parent?: string, parentPath?: string) => {
    for (const { name, type, address } of place(columns, parent)) {
      const path = joinPath(parentPath, name);
      keys.set(address, nextKey(path));
      visit(membersOf(type) ?? [], address, path);
    }
  };
  visit(schema);
  return keys;
}

export interface Conflict {
  address: string;
  /** Type names. The merged schema keeps the earlier one. */
  earlier: string;
  later: string;
}

/** Merges by name. A merged type's documents can say all that either type's can. */
export function mergeSchemas(
  earlier: Column[],
  later: Column[],
): { columns: Column[]; conflicts: Conflict[] } {
  const conflicts: Conflict[] = [];

  function mergeColumns(ours: Column[], theirs: Column[], parent?: string): Column[] {
    const merged = new Map(place(ours, parent).map(({ address }, at) => [address, ours[at]]));
    place(theirs, parent).forEach(({ address }, at) => {
      const [a, b] = [merged.get(address), theirs[at]];
      const type = a && mergeTypes(a.type, b.type, address);
      if (!a) merged.set(address, b);
      else if (!type) conflicts.push({ address, earlier: typeName(a.type), later: typeName(b.type) });
      else {
        const proven = (a.fitsLong || b.fitsLong) && holdsOnlyLongs(a) && holdsOnlyLongs(b);
        merged.set(address, { name: a.name, type, ...(proven && { fitsLong: true }) });
      }
    });
    return [...merged.values()];
  }

  function mergeTypes(a: ValueType, b: ValueType, address: string): ValueType | undefined {
    if (a.kind === 'null' || b.kind === 'null') return a.kind === 'null' ? b : a;
    if (a.kind === 'list' || b.kind === 'list') {
      const [x, y] = [a, b].map((type) => (type.kind === 'list' ? type.element : type));
      const element = mergeTypes(x, y, address);
      return element && { kind: 'list', element };
    }
    if (a.kind === 'struct' && b.kind === 'struct') {
      return { kind: 'struct', fields: mergeColumns(a.fields, b.fields, address) };
    }
    if (a.kind === 'map' && b.kind === 'map') {
      // Keys are written as text, so keys of any two types can share a map.
      const value = mergeTypes(a.value, b.value, address);
      return value && { kind: 'map', key: mergeTypes(a.key, b.key, address) ?? { kind: 'string' }, value };
    }
    return widen(a, b) ?? widen(b, a);
  }

  return { columns: mergeColumns(earlier, later), conflicts };
}

/** Whether every value is sure to be a whole number that fits a signed 64-bit integer. */
export function holdsOnlyLongs({ type, fitsLong }: Omit<Column, 'name'>): boolean {
  const inner = innermostType(type);
  if (inner.kind === 'integer') return inner.signed || inner.bits < 64;
  if (inner.kind === 'decimal') return inner.scale === 0 && (inner.precision <= 18 || fitsLong === true);
  return inner.kind === 'null';
}

const UNITS: TimeUnit[] = ['s', 'ms', 'us', 'ns'];
const finer = (a: TimeUnit, b: TimeUnit) => (UNITS.indexOf(a) > UNITS.indexOf(b) ? a : b);

/** For one order of the pair. Whether whole numbers survive beside floats is judged later, by their values. */
function widen(a: ValueType, b: ValueType): ValueType | undefined {
  if (typeName(a) === typeName(b) && a.kind !== 'geometry') return a;
  if (a.kind === 'integer' && b.kind === 'integer') return widenIntegers(a, b);
  if (a.kind === 'decimal' && (b.kind === 'decimal' || b.kind === 'integer')) return widenDecimals(a, b);
  if (a.kind === 'float' && b.kind === 'float') return a.bits > b.bits ? a : b;
  if (a.kind === 'float' && (b.kind === 'integer' || b.kind === 'decimal'))
    return { kind: 'float', bits: 64 };
  if (a.kind === 'timestamp' && b.kind === 'timestamp') {
    return { kind: 'timestamp', unit: finer(a.unit, b.unit), utc: a.utc && b.utc };
  }
  if (a.kind === 'timestamp' && b.kind === 'date') return a;
  if (a.kind === 'time' && b.kind === 'time') return { kind: 'time', unit: finer(a.unit, b.unit) };
  if (a.kind === 'string' && (b.kind === 'uuid' || (b.kind === 'bytes' && b.length === undefined))) return a;
  if (a.kind === 'bytes' && b.kind === 'bytes') return { kind: 'bytes' };
  if (a.kind === 'geometry' && b.kind === 'geometry' && a.lonLat === b.lonLat) {
    return { ...a, pointsOnly: a.pointsOnly && b.pointsOnly };
  }
  return undefined;
}

function widenIntegers(a: Kind<'integer'>, b: Kind<'integer'>): ValueType {
  const signed = a.signed || b.signed;
  const needed = Math.max(...[a, b].map((type) => type.bits * (signed && !type.signed ? 2 : 1)));
  const bits = ([8, 16, 32, 64] as const).find((width) => width === needed);
  return bits ? { kind: 'integer', bits, signed } : widenDecimals(a, b);
}

function widenDecimals(...types: Array<Kind<'integer' | 'decimal'>>): ValueType {
  const scale = Math.max(...types.map((type) => (type.kind === 'decimal' ? type.scale : 0)));
  const wholeDigits = types.map((type) =>
    type.kind === 'decimal'
      ? type.precision - type.scale
      : Math.ceil((type.bits - +type.signed) * Math.log10(2)),
  );
  return { kind: 'decimal', precision: Math.max(...wholeDigits) + scale, scale };
}
