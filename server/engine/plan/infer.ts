/** A column's default mapping, and the mapping for a type that the user chose. */
import { FIELD_TYPES, type FieldType } from '../../../common/options';
import { elementType, typeName, type ValueType } from '../../../common/values';
import { isIntegerType, isStringType, KEYWORD, mismatch, type ColumnValues } from './compatibility';
import { type Mapping, UNMAPPED } from './mappings';
import type { Profile } from './profile';
import { holdsAddresses, inferString } from './strings';
import { isVector, VECTOR_LENGTH, vectorParameters } from './vectors';
import { holdsOnlyLongs } from '../columns/schema';

export interface MappingChoice {
  mapping: Mapping;
  reason: string;
}

export interface ColumnInfo extends ColumnValues {
  name: string;
  profile: Profile;
  timeZone?: string;
}

/** A flat_object makes one Lucene term of path and value, and has no `ignore_above`. The rest is for the path. */
export const FLAT_ENTRY_BYTES = 31_000;

const decide = (mapping: Mapping, reason: string): MappingChoice => ({ mapping, reason });

export function infer(column: ColumnInfo): MappingChoice {
  const type = elementType(column.type);
  const as = (chosen: FieldType, reason: string) => decide(mappingAs(chosen, column), reason);
  switch (type.kind) {
    case 'null':
      return decide(
        { type: UNMAPPED },
        'It has no type and no values, so a later file can still give it one.',
      );
    case 'boolean':
      return as('boolean', 'True or false.');
    case 'integer': {
      const fitting = (['integer', 'long'] as const).find((name) => !mismatch(column, { type: name }));
      return as(fitting ?? 'unsigned_long', `Holds every ${typeName(type)}.`);
    }
    case 'float':
      return inferFloat(type.bits === 64 ? 'double' : 'float', column);
    case 'decimal':
      if (type.scale > 0) return as('double', 'Searched as a double. The document keeps every digit.');
      if (!holdsOnlyLongs(column)) return as('keyword', 'Whole numbers that may not fit a long.');
      if (type.precision <= 18) return as('long', 'Whole numbers of at most 18 digits.');
      // The statistics cover these files only. A larger value in a later one must not cost its row.
      return decide(
        { type: 'long', ignore_malformed: true },
        'Whole numbers whose statistics show that they fit.',
      );
    case 'timestamp':
      // The default format stays. `rfc3339_lenient` parses faster, but reads a bound such as `gt: 0` as the year 0.
      return as(
        'date',
        type.utc ? 'Instants in UTC.' : `Times with no zone, read as ${column.timeZone ?? 'UTC'}.`,
      );
    case 'date':
      return as('date', 'Calendar days.');
    case 'time':
      return as('keyword', 'Times of day, which sort as text.');
    case 'duration':
      return as('long', `Durations, counted in ${type.unit}.`);
    case 'interval':
      return as('keyword', 'Months, days and seconds, as ISO 8601 text.');
    case 'uuid':
      return as('keyword', 'UUIDs, matched whole.');
    case 'string':
      // Other text in a later file must not cost its row.
      if (holdsAddresses(column.profile, column.name))
        return decide(
          { type: 'ip', ignore_malformed: true, fields: { keyword: KEYWORD } },
          'IP addresses: searched by range, and as text by .keyword.',
        );
      if (!type.dates) return inferString(column.profile, column.name);
      return decide(
        { ...mappingAs('date', column), ignore_malformed: true },
        'ISO 8601 dates, kept as written.',
      );
    case 'json':
      return inferJson(type.holds, column);
    case 'bytes': {
      if (column.bytes === 'base64')
        return as('binary', 'Bytes not known to be text: kept as base64, not searched.');
      const { mapping, reason } = inferString(column.profile, column.name);
      return decide(mapping, `Bytes whose sample is all printable UTF-8. ${reason}`);
    }
    case 'geometry':
      if (!type.lonLat) return as('keyword', 'Not in longitude and latitude, so kept as WKT.');
      return type.pointsOnly
        ? as('geo_point', 'The file declares only points.')
        : as('geo_shape', 'Shapes of any kind.');
    case 'map':
      if (column.profile.longestEntry <= FLAT_ENTRY_BYTES)
        return as('flat_object', 'A map, whose keys never become fields.');
      return decide(
        { type: 'object', enabled: false },
        'A map with entries too long for flat_object: kept, not searched.',
      );
    default:
      return as(
        'object',
        column.type.kind === 'list' ? 'A list of structs. Choose nested to match within one.' : 'A struct.',
      );
  }
}

function inferFloat(type: 'float' | 'double', column: ColumnInfo): MappingChoice {
  const mapping = mappingAs(type, column);
  const { lists, listLength, longestList, shortestList } = column.profile;
  if (lists === 0 || listLength / lists < VECTOR_LENGTH) {
    return decide(mapping, 'Floating point. NaN and infinities are kept, not indexed.');
  }
  return decide(
    { ...mapping, index: false, doc_values: false },
    `Lists of ${shortestList < longestList ? 'up to ' : ''}${longestList} numbers: kept, not indexed number by number.`,
  );
}

function inferJson(
  holds: Extract<ValueType, { kind: 'json' }>['holds'],
  { profile, name }: ColumnInfo,
): MappingChoice {
  if (holds === 'numbers')
    return decide(
      { type: 'double', ignore_malformed: true },
      'Searched as a double. The document keeps every digit.',
    );
  if (holds === 'scalars') {
    const { mapping, reason } = inferString(profile, name);
    return decide(mapping, `Values of several types, kept as written and searched as strings. ${reason}`);
  }
  if (holds === 'objects' && profile.longestEntry <= FLAT_ENTRY_BYTES)
    return decide({ type: 'flat_object' }, 'Objects, alone or in lists, whose keys never become fields.');
  return decide(
    { type: 'object', enabled: false },
    'No mapping takes all of these values: kept, not searched.',
  );
}

/** Where the type holds only some of the values, OpenSearch is told to reject the others and alter none. */
export function mappingAs(chosen: FieldType, column: ColumnInfo): Mapping {
  const type = elementType(column.type);
  const mapping: Mapping = { type: chosen, ...parametersOf(chosen, type, column) };
  if (type.kind === 'duration') mapping.meta = { unit: type.unit };
  if (column.bytes === 'base64' && isStringType(mapping)) mapping.meta = { encoding: 'base64' };
  return withoutCoercion(mapping, column);
}

export function withoutCoercion(mapping: Mapping, values: ColumnValues): Mapping {
  return isIntegerType(mapping) && mismatch(values, mapping) ? { coerce: false, ...mapping } : mapping;
}

function parametersOf(chosen: FieldType, type: ValueType, column: ColumnInfo): object | false {
  switch (chosen) {
    case 'keyword':
      return KEYWORD;
    case 'float':
    case 'double':
      return type.kind === 'float' && { ignore_malformed: true };
    case 'date':
    case 'date_nanos':
      // The default format would read the number 2024 as a year, and the string "20240229" as milliseconds.
      if (type.kind === 'integer') return { format: epochFormat(column.profile) };
      if (type.kind === 'string') return { format: 'strict_date_optional_time' };
      return chosen === 'date' && canPassLastDate(type, column.timeZone) && { ignore_malformed: true };
    case 'geo_point':
      return type.kind === 'geometry' && type.pointsOnly && { ignore_malformed: true };
    case 'geo_shape':
      return {
        ...(type.kind === 'geometry' && { ignore_malformed: true }),
        ...(column.repeated && { doc_values: false }),
      };
    case 'knn_vector':
      return vectorParameters(column.profile);
    default:
      return false;
  }
}

/** As seconds this is the year 5138, and as milliseconds 1973. */
const FIRST_EPOCH_MILLIS = 1e11;

function epochFormat({ values }: Profile): string {
  const sizes = values.map((value) => Math.abs(Number(value))).filter((size) => size > 0);
  if (sizes.length > 0 && sizes.every((size) => /^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$/.test(String(size))))
    return 'basic_date';
  const small = sizes.filter((size) => size < FIRST_EPOCH_MILLIS).length;
  return small * 2 > sizes.length ? 'epoch_second' : 'epoch_millis';
}

/** A date holds 64 bits of milliseconds. Only seconds, or milliseconds moved by a zone, reach further. */
function canPassLastDate(type: ValueType, timeZone?: string): boolean {
  return type.kind === 'timestamp' && (type.unit === 's' || (type.unit === 'ms' && timeZone !== undefined));
}

/** The types worth offering. The user may name others, as long as they alter no value. */
export function choicesFor(column: ColumnInfo, hasVectors: boolean): FieldType[] {
  const { kind } = elementType(column.type);
  if (kind === 'map') return ['flat_object'];
  if (kind === 'struct')
    return column.type.kind === 'list' ? ['object', 'nested', 'flat_object'] : ['object', 'flat_object'];
  return FIELD_TYPES.filter((type) => {
    if (type === 'knn_vector' && !(hasVectors && isVector(column))) return false;
    const loss = mismatch({ ...column, bytes: undefined }, mappingAs(type, column));
    return loss?.kind !== 'lossy' || (loss.clearedBy !== undefined && type === 'double');
  });
}
