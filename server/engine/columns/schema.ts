/** Addresses that match columns across files' schemas, and queries on types. */
import { type Column, elementType, type ValueType } from '../../../common/values';

/** A value that every row of a file gains, such as a partition's. */
export interface Constant extends Column {
  /** The value as JSON text. Unset for null. */
  json?: string;
}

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

/** The same type, with each value that is no container changed. A map's keys stay. */
export function mapLeaves(type: ValueType, change: (leaf: ValueType) => ValueType): ValueType {
  if (type.kind === 'list') return { ...type, element: mapLeaves(type.element, change) };
  if (type.kind === 'map') return { ...type, value: mapLeaves(type.value, change) };
  if (type.kind !== 'struct') return change(type);
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: mapLeaves(field.type, change) })) };
}

/** The type itself, and every type inside it. */
export function typesWithin(type: ValueType): ValueType[] {
  if (type.kind === 'list') return [type, ...typesWithin(type.element)];
  if (type.kind === 'map') return [type, ...typesWithin(type.key), ...typesWithin(type.value)];
  return type.kind === 'struct' ? [type, ...type.fields.flatMap((field) => typesWithin(field.type))] : [type];
}

/** The plain values that a field writes itself: its own, and those in its lists and maps. Members have fields. */
export function scalarsOf(type: ValueType): ValueType[] {
  const inner = elementType(type);
  if (inner.kind === 'map') return [...typesWithin(inner.key), ...scalarsOf(inner.value)];
  return inner.kind === 'struct' ? [] : [inner];
}

export const isLocalTime = (type: ValueType) => type.kind === 'timestamp' && !type.utc;
export const isFloatList = (type: ValueType) => type.kind === 'list' && type.element.kind === 'float';

/** Each column's key in options, by address. */
export function keysOf(schema: Column[]): Map<string, string> {
  const keys = new Map<string, string>();
  const taken = new Set<string>();
  const visit = (columns: Column[], parent?: string, parentPath?: string) => {
    for (const { name, type, address } of place(columns, parent)) {
      const path = joinPath(parentPath, name);
      let key = path;
      for (let n = 2; taken.has(key); n++) key = `${path}#${n}`;
      taken.add(key);
      keys.set(address, key);
      visit(membersOf(type) ?? [], address, path);
    }
  };
  visit(schema);
  return keys;
}

/** Whether every value is sure to be a whole number that fits a signed 64-bit integer. */
export function holdsOnlyLongs({ type, fitsLong }: Omit<Column, 'name'>): boolean {
  const inner = innermostType(type);
  if (inner.kind === 'integer') return inner.signed || inner.bits < 64;
  if (inner.kind === 'decimal') return inner.scale === 0 && (inner.precision <= 18 || fitsLong === true);
  return inner.kind === 'null';
}

/** The constants whose names no column of the file has. */
export const unshadowed = (constants: Constant[], columns: Column[]) =>
  constants.filter(({ name }) => !columns.some((column) => column.name === name));

/** Without what a reader keeps beside each column's name and type. */
export const columnsOf = (fields: Column[]): Column[] => fields.map(({ name, type }) => ({ name, type }));
