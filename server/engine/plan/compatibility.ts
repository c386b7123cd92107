/** Whether a mapping can index a type's values without altering them. */
import type { Field, Json } from '../../../common/plan';
import { type Column, elementType, type ValueType } from '../../../common/values';
import { asJson, isOff, isOn, isOpenObject, type Mapping, subfieldsOf, UNMAPPED } from './mappings';
import type { Profile } from './profile';
import { holdsOnlyLongs } from '../columns/schema';

export interface Mismatch {
  /** `partial`: OpenSearch rejects some values, and alters none. `lossy`: it would alter values, or reject all. */
  kind: 'partial' | 'lossy';
  /** The values in measurement, or what would happen to them. */
  why: string;
  /** Set where a profile of all the values can prove that none is altered. */
  clearedBy?: (profile: Profile) => boolean;
}

export interface ColumnValues extends Omit<Column, 'name'>, Pick<Field, 'bytes'> {
  /** Whether one document can hold several. */
  repeated?: boolean;
}

/** Lucene's longest term is 32,766 bytes, and a character takes up to four. */
export const KEYWORD_CHARACTERS = 8191;
export const KEYWORD = { type: 'keyword', ignore_above: KEYWORD_CHARACTERS };

const partial = (why: string): Mismatch => ({ kind: 'partial', why });
const lossy = (why: string): Mismatch => ({ kind: 'lossy', why });
const WRONG_TYPE = lossy('it is not made for such values');

const STRING_TYPES = new Set(['keyword', 'text', 'match_only_text', 'wildcard', 'search_as_you_type']);
export const INTEGER_RANGES = new Map<string, [bigint, bigint]>([
  ['byte', rangeOf(8, true)],
  ['short', rangeOf(16, true)],
  ['integer', rangeOf(32, true)],
  ['long', rangeOf(64, true)],
  ['unsigned_long', rangeOf(64, false)],
]);
/** Width, bits of significand, and decimal digits that always survive. */
const FLOAT_TYPES = new Map([
  ['half_float', { bits: 16, significand: 11n, digits: 3 }],
  ['float', { bits: 32, significand: 24n, digits: 6 }],
  ['double', { bits: 64, significand: 53n, digits: 15 }],
]);

export const isStringType = ({ type }: Mapping) => STRING_TYPES.has(type);
export const isIntegerType = ({ type }: Mapping) => INTEGER_RANGES.has(type);

/** `undefined` when every value is indexed as it is. `settings` are the index's, flat. */
export function mismatch(values: ColumnValues, mapping: Mapping, settings: Json = {}): Mismatch | undefined {
  const found = [mapping, ...subfieldsOf(mapping)].flatMap(
    (part) => checkValues(values, { coerce: settings['index.mapping.coerce'], ...part }) ?? [],
  );
  const losses = found.filter(({ kind }) => kind === 'lossy');
  if (losses.length === 0) return found[0];
  const clearedBy = (profile: Profile) => losses.every((loss) => loss.clearedBy?.(profile));
  return losses.find((loss) => !loss.clearedBy) ?? { ...losses[0], clearedBy };
}

function checkValues(values: ColumnValues, mapping: Mapping): Mismatch | undefined {
  const type = elementType(values.type);
  if (type.kind === 'null' || mapping.type === UNMAPPED || isOff(mapping.enabled)) return undefined;
  if (type.kind === 'struct' || type.kind === 'map') return checkObject(type, mapping);
  if (type.kind === 'geometry' && type.lonLat) return checkGeometry(type.pointsOnly, values, mapping);
  if (type.kind === 'json') return checkJson(type, mapping);
  if (type.kind === 'bytes') return checkBytes(values, mapping);
  if (type.kind === 'duration') {
    const { unit = type.unit } = asJson(mapping.meta);
    if (unit !== type.unit) return lossy(`its numbers count ${unit}`);
  }
  if (isStringType(mapping)) return type.kind === 'string' ? checkLength(mapping) : undefined;

  switch (type.kind) {
    case 'boolean':
      return mapping.type === 'boolean' ? undefined : WRONG_TYPE;
    case 'integer':
    case 'duration':
    case 'decimal':
    case 'float':
      return checkNumber(type, values, mapping);
    case 'timestamp':
    case 'date':
      return checkDate(type, mapping);
    case 'time':
      return /^(strict_)?(time|hour_)|^HH/.test(String(mapping.format)) ? partialFormat(mapping) : WRONG_TYPE;
    case 'geometry':
      return mapping.type === 'xy_shape' || mapping.type === 'xy_point'
        ? partial('shapes that it cannot take')
        : WRONG_TYPE;
    default:
      if (type.kind !== 'string') return WRONG_TYPE;
      if (type.numbers && mapping.type === 'double' && !isOff(mapping.coerce)) return undefined;
      return type.dates && mapping.type.startsWith('date') ? checkIsoText(mapping) : checkString(mapping);
  }
}

function checkObject(type: ValueType, mapping: Mapping): Mismatch | undefined {
  if (isOpenObject(mapping) || mapping.type === 'flat_object') return undefined;
  const structured = /^(geo_point|geo_shape|xy_point|xy_shape|join|rank_features|\w+_range)$/.test(
    mapping.type,
  );
  return structured ? partial(`${type.kind}s of another form than it takes`) : WRONG_TYPE;
}

function checkJson(type: Extract<ValueType, { kind: 'json' }>, mapping: Mapping): Mismatch | undefined {
  if (type.holds === 'objects') return checkObject({ kind: 'struct', fields: [] }, mapping);
  if (isStringType(mapping)) return type.holds === 'anything' ? partial('objects') : checkLength(mapping);
  if (type.holds !== 'numbers' || mapping.type !== 'double') return WRONG_TYPE;
  return isOn(mapping.ignore_malformed) ? undefined : partial('numbers that no double reaches');
}

function checkIsoText(mapping: Mapping): Mismatch | undefined {
  const asTimestamps = checkDate({ kind: 'timestamp', unit: 'ns', utc: true }, mapping);
  return asTimestamps?.kind === 'lossy' ? partialFormat(mapping) : asTimestamps;
}

function checkGeometry(
  pointsOnly: boolean,
  { repeated }: ColumnValues,
  mapping: Mapping,
): Mismatch | undefined {
  if (mapping.type === 'geo_point') return pointsOnly ? undefined : partial('shapes other than points');
  if (mapping.type !== 'geo_shape') return WRONG_TYPE;
  if (repeated && !isOff(mapping.doc_values))
    return lossy('with doc_values it takes one shape for each document');
  return isOn(mapping.ignore_malformed) ? undefined : partial('invalid shapes');
}

/** How a mapping wants bytes written, where it says so. */
export function bytesFormOf(mapping: Mapping): Field['bytes'] {
  if (mapping.type === 'binary' || asJson(mapping.meta).encoding === 'base64') return 'base64';
  return isStringType(mapping) ? 'text' : undefined;
}

function checkBytes({ type, bytes }: ColumnValues, mapping: Mapping): Mismatch | undefined {
  const wanted = bytesFormOf(mapping);
  if (!wanted) return WRONG_TYPE;
  const inner = elementType(type);
  const fixed = inner.kind === 'bytes' && inner.length !== undefined;
  if (bytes && bytes !== wanted && !fixed)
    return lossy(`it holds ${wanted}, and these are written as ${bytes}`);
  return checkLength(mapping);
}

function checkLength({ type, ignore_above: limit }: Mapping): Mismatch | undefined {
  return type === 'keyword' && !(Number(limit) <= 32766 / 3)
    ? partial('values over 32,766 bytes')
    : undefined;
}

/** A string is never made a number or a boolean: OpenSearch would find "007" as 7, and "" as false. */
function checkString(mapping: Mapping): Mismatch | undefined {
  if (mapping.type === 'binary') return lossy('it holds base64');
  if (mapping.type.startsWith('date')) {
    if (mapping.format !== undefined) return partialFormat(mapping);
    const why = 'digits such as "20240229" would be read as milliseconds';
    return { ...lossy(why), clearedBy: ({ numerals }) => numerals === 0 };
  }
  if (isIntegerType(mapping) || FLOAT_TYPES.has(mapping.type))
    return lossy('it holds numbers, and these are text. Codes need an index that maps them as keyword');
  if (mapping.type === 'ip' && isOn(mapping.ignore_malformed)) return undefined;
  const parsed = /^(ip|geo_point|geo_shape|xy_point|xy_shape|constant_keyword|completion|version|join)$/;
  if (parsed.test(mapping.type)) return partial(`values that are no valid ${mapping.type}`);
  return mapping.type === 'token_count' || mapping.type === 'icu_collation_keyword' ? undefined : WRONG_TYPE;
}

function partialFormat({ format = 'ISO 8601' }: Mapping): Mismatch {
  return partial(`values that are not in the format ${format}`);
}

function checkDate(type: ValueType, mapping: Mapping): Mismatch | undefined {
  if (mapping.type !== 'date' && mapping.type !== 'date_nanos') return WRONG_TYPE;
  const formats = String(mapping.format ?? 'date_optional_time').split('||');
  const complete =
    type.kind === 'date'
      ? /optional_time|iso8601|^(strict_)?date$|^(yyyy|uuuu)-MM-dd$/
      : /optional_time|iso8601/;
  // The first format that takes a value reads it, and one with the day before the month would take ours.
  const reader = formats.find((format) => complete.test(format) || /^[yuY]+-d/.test(format));
  if (reader && complete.test(reader)) {
    return mapping.type === 'date' ? undefined : partial('times before 1970 or after 2262');
  }
  const partlyIso = /^(strict_)?date_(time|hour)|^rfc3339|^(yyyy|uuuu)-MM-dd\[?'T'/;
  if (type.kind === 'timestamp' && formats.some((format) => partlyIso.test(format)))
    return partialFormat(mapping);
  return lossy(`its format ${mapping.format} does not read ISO 8601`);
}

type NumericType = Extract<ValueType, { kind: 'integer' | 'decimal' | 'float' | 'time' | 'duration' }>;

function checkNumber(type: NumericType, values: ColumnValues, mapping: Mapping): Mismatch | undefined {
  const range = wholeRangeOf(type, values);
  const room = INTEGER_RANGES.get(mapping.type);
  if (room && range) {
    return range[0] >= room[0] && range[1] <= room[1] ? undefined : partial('numbers outside its range');
  }
  if (room) {
    // Without coercion OpenSearch compares as doubles, and would miss the fraction of a longer decimal.
    const noticed = isOff(mapping.coerce) && !(type.kind === 'decimal' && type.precision > 15);
    if (noticed) return partial('numbers with a fraction or outside its range');
    const cut = lossy('fractions would be cut off');
    // pandas makes floats of whole numbers wherever one is missing.
    const mayBeWhole = values.inferred && type.kind === 'float' && mapping.type === 'long';
    return mayBeWhole ? { ...cut, clearedBy: ({ fractions }) => fractions === 0 } : cut;
  }

  const float = FLOAT_TYPES.get(mapping.type);
  const rounded = lossy('numbers would be rounded');
  if (float && range) {
    const exactUpTo = 1n << float.significand;
    if (range[1] <= exactUpTo) return undefined;
    return type.kind === 'integer' ? roundedPast(exactUpTo) : rounded;
  }
  if (float && type.kind === 'decimal')
    return float.bits === 64 || type.precision <= float.digits ? undefined : rounded;
  if (float && type.kind === 'float') {
    if (type.bits > float.bits) return rounded;
    return isOn(mapping.ignore_malformed) ? undefined : partial('NaN and infinite values');
  }

  if (mapping.type === 'scaled_float') {
    const factor = Number(mapping.scaling_factor);
    const [digits, scale] = type.kind === 'decimal' ? [type.precision, type.scale] : [Infinity, 0];
    if (type.kind === 'float' || factor % 10 ** scale !== 0) return rounded;
    if (type.kind === 'integer') return roundedPast((1n << 53n) / BigInt(factor));
    return 10 ** (digits - scale) * factor <= 2 ** 53 ? undefined : rounded;
  }
  if (mapping.type === 'knn_vector' && values.type.kind === 'list' && type.kind === 'float') {
    // Doubles are searched as floats, and the document keeps every digit.
    return (mapping.data_type ?? 'float') === 'float'
      ? partial(`lists of other than ${mapping.dimension} finite numbers`)
      : rounded;
  }
  if (mapping.type.startsWith('date') && type.kind === 'integer') {
    const counts = /^epoch_\w+$|^(basic_date|yyyyMMdd)$/.test(String(mapping.format));
    return counts ? partialFormat(mapping) : lossy('its format does not say what a number counts');
  }
  return WRONG_TYPE;
}

function roundedPast(limit: bigint): Mismatch {
  return {
    ...lossy(`numbers past ${limit} would be rounded`),
    clearedBy: ({ magnitude }) => magnitude <= limit,
  };
}

function rangeOf(bits: number, signed: boolean): [bigint, bigint] {
  const count = 1n << BigInt(bits);
  return signed ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** Unset for a type that has fractions. */
function wholeRangeOf(type: NumericType, values: ColumnValues): [bigint, bigint] | undefined {
  if (type.kind === 'integer') return rangeOf(type.bits, type.signed);
  if (type.kind === 'float') return undefined;
  if (type.kind !== 'decimal' || (type.precision > 18 && holdsOnlyLongs(values))) return rangeOf(64, true);
  const largest = 10n ** BigInt(type.precision) - 1n;
  return type.scale === 0 ? [-largest, largest] : undefined;
}
