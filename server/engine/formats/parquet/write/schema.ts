/** How each type is stored and annotated. Structs are Thrift's, with the field numbers of parquet.thrift. */
import type { ConvertedType, ParquetType } from 'hyparquet';
import type { Column, TimeUnit, ValueType } from '../../../../../common/values';
import { childrenOf, wordsPerValue } from '../../../columns/dense/column';
import { LOGICAL } from '../leaf_type';
import { ConvertedTypes, FieldRepetitionTypes, ParquetTypes } from '../hyparquet';

export type Thrift = Record<`field_${number}`, unknown>;

export interface WriteField {
  /** For people, and for the footer. */
  label: string;
  path: string[];
  type: ValueType;
  required: boolean;
  /** The levels at which its value is there. */
  definition: number;
  repetition: number;
  children: WriteField[];
  /** Whether its nanoseconds are stored as INT96. Its first values settle that. */
  int96?: boolean;
  /** WKB's numbers for the kinds of geometry that it has held. */
  geometryTypes: Set<number>;
}

interface Annotated {
  physical?: ParquetType;
  length?: number;
  converted?: ConvertedType;
  logical?: Thrift;
}

/** Parquet has no group without fields. A member that is always null leaves the documents as they were. */
const PLACEHOLDER: Column = { name: '_empty', type: { kind: 'null' } };
const REPEATED_NAMES = { list: 'list', map: 'key_value' };

export function fieldsOf(columns: Column[], parent?: WriteField): WriteField[] {
  const kind = parent?.type.kind;
  const repeated = kind === 'list' || kind === 'map' ? [REPEATED_NAMES[kind]] : [];
  return columns.map(({ name, type }, at) => {
    const required = kind === 'map' && at === 0;
    const field: WriteField = {
      label: !parent ? name : kind === 'struct' ? `${parent.label}.${name}` : parent.label,
      path: [...(parent?.path ?? []), ...repeated, name],
      type,
      required,
      definition: (parent?.definition ?? 0) + repeated.length + Number(!required),
      repetition: (parent?.repetition ?? 0) + repeated.length,
      children: [],
      geometryTypes: new Set(),
    };
    const empty = type.kind === 'struct' && type.fields.length === 0;
    field.children = fieldsOf(empty ? [PLACEHOLDER] : childrenOf(type), field);
    return field;
  });
}

export const nameOf = ({ path }: WriteField) => path[path.length - 1];

export function leavesOf(field: WriteField): WriteField[] {
  return field.children.length > 0 ? field.children.flatMap(leavesOf) : [field];
}

/** Parquet counts no whole seconds. */
export const storedUnit = (unit: TimeUnit) => (unit === 's' ? 'ms' : unit);

const logical = (name: keyof typeof LOGICAL, detail: Thrift = {}) => ({ [`field_${LOGICAL[name]}`]: detail });
const fixed = (length: number): Annotated => ({ physical: 'FIXED_LEN_BYTE_ARRAY', length });

export function storageOf({ type, int96, path }: WriteField): Annotated {
  switch (type.kind) {
    case 'null':
      return { physical: 'INT32', logical: logical('null') };
    case 'boolean':
      return { physical: 'BOOLEAN' };
    case 'integer': {
      const physical = type.bits === 64 ? 'INT64' : 'INT32';
      const bare = type.signed && type.bits >= 32;
      return { physical, converted: bare ? undefined : `${type.signed ? '' : 'U'}INT_${type.bits}` };
    }
    case 'float':
      if (type.bits === 16) return { ...fixed(2), logical: logical('float16') };
      return { physical: type.bits === 32 ? 'FLOAT' : 'DOUBLE' };
    case 'decimal': {
      const physical = (['INT32', 'INT64'] as const)[wordsPerValue(type) - 1];
      return {
        ...(physical ? { physical } : fixed(4 * wordsPerValue(type))),
        converted: 'DECIMAL',
        logical: logical('decimal', { field_1: type.scale, field_2: type.precision }),
      };
    }
    case 'date':
      return { physical: 'INT32', converted: 'DATE', logical: logical('date') };
    case 'time':
    case 'timestamp': {
      if (int96) return { physical: 'INT96' };
      const unit = storedUnit(type.unit);
      const utc = type.kind === 'timestamp' && type.utc;
      const units = { ms: { field_1: {} }, us: { field_2: {} }, ns: { field_3: {} } };
      return {
        physical: type.kind === 'time' && unit === 'ms' ? 'INT32' : 'INT64',
        // The older annotation always means UTC.
        converted: utc && unit !== 'ns' ? `TIMESTAMP_${unit === 'ms' ? 'MILLIS' : 'MICROS'}` : undefined,
        logical: logical(type.kind, { field_1: utc, field_2: units[unit] }),
      };
    }
    case 'duration':
      return { physical: 'INT64' };
    case 'interval':
      return { ...fixed(12), converted: 'INTERVAL' };
    case 'uuid':
      return { ...fixed(16), logical: logical('uuid') };
    case 'string':
      return { physical: 'BYTE_ARRAY', converted: 'UTF8', logical: logical('string') };
    case 'json':
      return { physical: 'BYTE_ARRAY', converted: 'JSON', logical: logical('json') };
    case 'bytes':
      return type.length ? fixed(type.length) : { physical: 'BYTE_ARRAY' };
    case 'geometry': {
      // Older readers refuse a file with this logical type, so it is used only where GeoParquet cannot reach.
      const crs = type.crs ?? (type.lonLat ? undefined : 'srid:0');
      const annotation = logical(type.spherical ? 'geography' : 'geometry', { field_1: crs });
      return { physical: 'BYTE_ARRAY', logical: path.length > 1 ? annotation : undefined };
    }
    case 'list':
    case 'map':
      return { converted: type.kind === 'list' ? 'LIST' : 'MAP', logical: logical(type.kind) };
    case 'struct':
      return {};
  }
}

export function schemaElements(fields: WriteField[]): Thrift[] {
  return [{ field_4: 'schema', field_5: fields.length }, ...fields.flatMap(elementsOf)];
}

function elementsOf(field: WriteField): Thrift[] {
  const { type, children } = field;
  const { physical, length, converted, logical } = storageOf(field);
  const repeated = (type.kind === 'list' || type.kind === 'map') && {
    field_3: FieldRepetitionTypes.indexOf('REPEATED'),
    field_4: REPEATED_NAMES[type.kind],
    field_5: children.length,
  };
  const own = {
    field_1: physical && ParquetTypes.indexOf(physical),
    field_2: length,
    field_3: FieldRepetitionTypes.indexOf(field.required ? 'REQUIRED' : 'OPTIONAL'),
    field_4: nameOf(field),
    field_5: repeated ? 1 : children.length || undefined,
    field_6: converted && ConvertedTypes.indexOf(converted),
    ...(type.kind === 'decimal' && { field_7: type.scale, field_8: type.precision }),
    field_10: logical,
  };
  return [own, ...(repeated ? [repeated] : []), ...children.flatMap(elementsOf)];
}
