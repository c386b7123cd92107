/** The ORC type of each column. One that ORC lacks becomes another that holds every value. */
import { typeName, type Column, type ValueType } from '../../../../common/values';
import { viewAs } from '../../basics/bytes';
import { allNull, childrenOf, NO_VALUES, type DenseColumn } from '../../columns/dense/column';
import { textsOf } from '../../columns/dense/to_text';
import { widen } from '../../columns/dense/widen';
import { packed, type Message } from './protobuf';

export interface OrcField {
  /** Its place in the flattened tree, which starts with the struct of all columns. */
  id: number;
  label: string;
  source: ValueType;
  /** What `toStored` makes of it. */
  type: ValueType;
  children: OrcField[];
}

const MAX_DIGITS = 38;
const TEXT: ValueType = { kind: 'string' };
const LONG: ValueType = { kind: 'integer', bits: 64, signed: true };
const WIDER = { 8: 16, 16: 32, 32: 64 } as const;
/** The attribute that names a type which ORC lacks. */
const SOURCE_TYPE = 'parquet_ingest.type';
const GEOMETRY = 'parquet_ingest.geometry';

/** By id. */
export function fieldsOf(columns: Column[]): OrcField[] {
  const fields: OrcField[] = [];
  function visit(source: ValueType, label: string): OrcField {
    const field: OrcField = { id: fields.length, label, source, type: storedType(source), children: [] };
    fields.push(field);
    const labelOf = (name: string) =>
      field.id === 0 ? name : source.kind === 'struct' ? `${label}.${name}` : label;
    field.children = childrenOf(source).map(({ name, type }) => visit(type, labelOf(name)));
    return field;
  }
  visit({ kind: 'struct', fields: columns }, '');
  return fields;
}

function storedType(type: ValueType): ValueType {
  switch (type.kind) {
    case 'integer':
      if (type.signed) return type;
      if (type.bits === 64) return { kind: 'decimal', precision: 20, scale: 0 };
      return { kind: 'integer', bits: WIDER[type.bits], signed: true };
    case 'float':
      return type.bits === 16 ? { kind: 'float', bits: 32 } : type;
    case 'decimal':
      return type.precision > MAX_DIGITS || type.scale > type.precision ? TEXT : type;
    case 'time':
    case 'duration':
      return LONG;
    case 'null':
    case 'json':
    case 'uuid':
    case 'interval':
      return TEXT;
    case 'geometry':
      return { kind: 'bytes' };
    default:
      return type;
  }
}

export function toStored({ source, type, label }: OrcField, dense: DenseColumn): DenseColumn {
  if (source === type) return dense;
  switch (source.kind) {
    case 'null':
      return allNull(type, dense.length);
    case 'integer':
      return source.bits < 32 ? dense : { ...dense, words: withHighWord(dense, source.bits / 32) };
    case 'interval':
      return { ...dense, ...NO_VALUES, ...textsOf(intervalTexts(dense)) };
    case 'decimal':
    case 'uuid':
      return widen(dense, source, type, label);
    default:
      return dense;
  }
}

/** A word of zeros above each unsigned value makes it a signed one. */
function withHighWord({ words, count }: DenseColumn, width: number): Int32Array {
  const wider = new Int32Array(count * (width + 1));
  for (let at = 0; at < words.length; at++) wider[at + Math.floor(at / width)] = words[at];
  return wider;
}

function intervalTexts({ words, count }: DenseColumn): string[] {
  const parts = viewAs(Uint32Array, words);
  return Array.from(
    { length: count },
    (_, n) => `P${parts[3 * n]}M${parts[3 * n + 1]}DT${parts[3 * n + 2] / 1000}S`,
  );
}

/** Type.Kind, by our kind, or by the name of a number's type. */
const KINDS: Record<string, number> = {
  boolean: 0,
  int8: 1,
  int16: 2,
  int32: 3,
  int64: 4,
  float32: 5,
  float64: 6,
  string: 7,
  bytes: 8,
  timestamp: 9,
  list: 10,
  map: 11,
  struct: 12,
  decimal: 14,
  date: 15,
};
const TIMESTAMP_INSTANT = 18;
/** Spark cannot parse the name of that kind, and goes by this attribute where it finds it. */
const SPARK_INSTANT = { 1: 'spark.sql.catalyst.type', 2: 'timestamp' };

export function typeMessage({ source, type, children }: OrcField): Message {
  const instant = type.kind === 'timestamp' && type.utc;
  return {
    1: instant ? TIMESTAMP_INSTANT : KINDS['bits' in type ? typeName(type) : type.kind],
    2: packed(children.map(({ id }) => id)),
    3: type.kind === 'struct' ? type.fields.map(({ name }) => name) : undefined,
    ...(type.kind === 'decimal' && { 5: type.precision, 6: type.scale }),
    7: instant ? SPARK_INSTANT : source === type ? undefined : attributesOf(source),
  };
}

/** Coordinates mean nothing without their system, so a geometry's type is given whole. */
function attributesOf(source: ValueType): Message[] {
  const system = source.kind === 'geometry' ? [{ 1: GEOMETRY, 2: JSON.stringify(source) }] : [];
  return [{ 1: SOURCE_TYPE, 2: typeName(source) }, ...system];
}
