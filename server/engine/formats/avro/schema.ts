/**
 * Parses an Avro schema into the types of its data, and the columns that they make.
 *
 * avsc 5.7 refuses schemas that other writers put into real files: names with a hyphen or an accent, a null default
 * on `["string", "null"]`, and a default past 2^53. It also drops the logical types that it was not given classes for.
 */
import type { Limits } from '../../../../common/limits';
import { messageOf, Problem } from '../../../../common/problem';
import type { Column, ValueType } from '../../../../common/values';
import { sum } from '../../basics/collections';
import { columnsOf } from '../../columns/schema';
import { isPrimitive, leafType, type AvroDefinition, type Primitive } from './logical_types';

/** Avro names are ASCII words. A field of a column that is called otherwise keeps that name under this key. */
export const ORIGINAL_NAME = 'originalName';

type Encoding =
  | { avro: Primitive }
  | { avro: 'fixed'; size: number }
  | { avro: 'enum'; symbols: string[] }
  | { avro: 'array' | 'map'; items: AvroType }
  | { avro: 'record'; fields: AvroField[] }
  /** `tagged`: its type is a struct with a member for each branch but null, of which one is set. */
  | { avro: 'union'; branches: AvroType[]; tagged: boolean };

/** How a value is encoded, and what it means. */
export type AvroType = Encoding & {
  type: ValueType;
  /** The full name of a named type. */
  name?: string;
  leaves: number;
  depth: number;
};

export interface AvroField extends Column {
  avroType: AvroType;
  nullable: boolean;
  aliases: string[];
  /** As the schema's JSON has it, except that a whole number of over 15 digits is a string. */
  default?: unknown;
}

/** A schema that is not a record makes one column, `value`. */
export function readAvroSchema(text: string, limits: Limits): AvroField[] {
  const avroType = new SchemaReader(limits).typeOf(parse(text), '', 0);
  return avroType.avro === 'record' ? avroType.fields : [fieldOf({ name: 'value' }, avroType)];
}

function parse(text: string): unknown {
  const exact = text
    .trim()
    .replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[-\d][-+.\deE]*/g, (token) => token.replace(/^-?\d{16,}$/, '"$&"'));
  try {
    return JSON.parse(exact);
  } catch (error) {
    throw invalid(`it is not JSON (${messageOf(error)})`);
  }
}

function invalid(found: string): Problem {
  return new Problem('bad_source', `The Avro schema cannot be used: ${found}.`);
}

function expect(condition: unknown, found: string): asserts condition {
  if (!condition) throw invalid(found);
}

const isDefinition = (json: unknown): json is AvroDefinition => typeof json === 'object' && json !== null;
const isText = (json: unknown): json is string => typeof json === 'string';
const isNotNull = ({ avro }: AvroType) => avro !== 'null';
const leaf = (encoding: Encoding, type: ValueType): AvroType => ({ ...encoding, type, leaves: 1, depth: 0 });

function fieldOf(definition: AvroDefinition, avroType: AvroType): AvroField {
  const { name, aliases, [ORIGINAL_NAME]: original } = definition;
  return {
    name: isText(original) ? original : String(name),
    type: avroType.type,
    avroType,
    nullable: !(avroType.avro === 'union' ? avroType.branches : [avroType]).every(isNotNull),
    aliases: Array.isArray(aliases) ? aliases.filter(isText) : [],
    default: definition.default,
  };
}

class SchemaReader {
  /** A name has no type while its own definition is being read. */
  private readonly named = new Map<string, AvroType | undefined>();

  constructor(private readonly limits: Limits) {}

  typeOf(json: unknown, namespace: string, nesting: number): AvroType {
    const { depth, columns } = this.limits;
    const tooDeep = `it nests deeper than ${depth} levels (the limit "depth")`;
    // A level may take a union, a wrapper and a record of key and value. This only guards the stack.
    expect(nesting <= 4 * (depth + 2), tooDeep);
    const avroType = this.read(json, namespace, nesting + 1);
    expect(avroType.depth <= depth + 1, tooDeep);
    expect(avroType.leaves <= columns, `it has more than ${columns} columns (the limit "columns")`);
    return avroType;
  }

  private read(json: unknown, namespace: string, nesting: number): AvroType {
    if (Array.isArray(json)) return unionOf(json.map((branch) => this.typeOf(branch, namespace, nesting)));
    const definition = isText(json) ? { type: json } : json;
    expect(isDefinition(definition) && definition.type !== undefined, 'a type is missing');
    const { type } = definition;
    if (!isText(type)) return this.typeOf(type, namespace, nesting);
    if (isPrimitive(type)) return leaf({ avro: type }, leafType(type, definition));
    if (type === 'array' || type === 'map') {
      const items = this.typeOf(type === 'map' ? definition.values : definition.items, namespace, nesting);
      return collectionOf(type, items, definition);
    }
    if (!['record', 'error', 'enum', 'fixed'].includes(type)) return this.lookUp(type, namespace);

    expect(isText(definition.name), `a type "${type}" has no name`);
    const name = fullName(definition.name, isText(definition.namespace) ? definition.namespace : namespace);
    this.named.set(name, undefined);
    const avroType = { ...this.define(name, definition, nesting), name };
    this.named.set(name, avroType);
    return avroType;
  }

  private lookUp(given: string, namespace: string): AvroType {
    const name = [fullName(given, namespace), given].find((candidate) => this.named.has(candidate));
    expect(name !== undefined, `the type "${given}" is not defined`);
    const avroType = this.named.get(name);
    expect(avroType, `the type "${name}" contains itself, and a recursive type has no fixed columns`);
    return avroType;
  }

  private define(name: string, definition: AvroDefinition, nesting: number): AvroType {
    const { type, size, symbols, fields } = definition;
    if (type === 'fixed') {
      expect(typeof size === 'number' && Number.isInteger(size) && size >= 0, `"${name}" has no valid size`);
      expect(size <= this.limits.valueBytes, `"${name}" takes ${size} bytes (past the limit "valueBytes")`);
      return leaf({ avro: 'fixed', size }, leafType('fixed', definition));
    }
    if (type === 'enum') {
      expect(Array.isArray(symbols) && symbols.every(isText), `"${name}" has no list of symbols`);
      return leaf({ avro: 'enum', symbols }, { kind: 'string' });
    }
    expect(Array.isArray(fields), `"${name}" has no list of fields`);
    const namespace = name.slice(0, Math.max(0, name.lastIndexOf('.')));
    const members = fields.map((field: unknown) => {
      expect(isDefinition(field) && isText(field.name), `a field of "${name}" has no name`);
      return fieldOf(field, this.typeOf(field.type, namespace, nesting));
    });
    return {
      avro: 'record',
      fields: members,
      type: { kind: 'struct', fields: columnsOf(members) },
      ...sizeAround(members.map(({ avroType }) => avroType)),
    };
  }
}

function fullName(name: string, namespace: string): string {
  return name.includes('.') || namespace === '' ? name : `${namespace}.${name}`;
}

function sizeAround(children: AvroType[], levels = 1): Pick<AvroType, 'leaves' | 'depth'> {
  const leaves = sum(children, (child) => child.leaves) || 1;
  return { leaves, depth: levels + children.reduce((max, { depth }) => Math.max(max, depth), 0) };
}

function collectionOf(avro: 'array' | 'map', items: AvroType, { logicalType }: AvroDefinition): AvroType {
  if (avro === 'map') {
    const type: ValueType = { kind: 'map', key: { kind: 'string' }, value: items.type };
    return { avro, items, type, ...sizeAround([items]) };
  }
  // Iceberg's way to write a map whose keys are not strings.
  if (logicalType === 'map' && items.avro === 'record' && items.fields.length === 2) {
    const [key, value] = items.fields.map(({ type }) => type);
    return { avro, items, type: { kind: 'map', key, value }, ...sizeAround([items], 0) };
  }
  return { avro, items, type: { kind: 'list', element: items.type }, ...sizeAround([items]) };
}

function unionOf(branches: AvroType[]): AvroType {
  expect(!branches.some(({ avro }) => avro === 'union'), 'a union holds another union');
  const nonNull = branches.filter(isNotNull);
  if (nonNull.length <= 1) {
    const type = nonNull[0]?.type ?? { kind: 'null' };
    return { avro: 'union', branches, tagged: false, type, ...sizeAround(nonNull, 0) };
  }
  for (const kind of ['integer', 'float']) {
    if (!nonNull.every(({ type }) => type.kind === kind)) continue;
    const { type } = nonNull.find(({ avro }) => avro === 'long' || avro === 'double') ?? nonNull[0];
    return leaf({ avro: 'union', branches, tagged: false }, type);
  }
  // Members are named as in Avro's own JSON encoding, but a dot would make a namespace into objects.
  const fields = nonNull.map(({ name, avro, type }) => ({ name: name?.replace(/^.*\./, '') ?? avro, type }));
  return { avro: 'union', branches, tagged: true, type: { kind: 'struct', fields }, ...sizeAround(nonNull) };
}
