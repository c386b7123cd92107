/** Judges what a mapping would do to a type's values. */
import type { Field, Json } from '../../../common/plan';
import { type Column, elementType, type ValueType } from '../../../common/values';
import { asJson, isOff, isOn, isOpenObject, type Mapping, subfieldsOf, UNMAPPED } from './mappings';
import type { Profile } from './profile';
import { holdsOnlyLongs } from '../columns/schema';

export interface Misfit {
  /** `some`: OpenSearch judges each value, and alters none. `bent`: it would alter values, or take none. */
  kind: 'some' | 'bent';
  /** The values in question, or what would happen to them. */
  why: string;
  /** Set where a profile of all the values can prove that none comes to harm. */
  clearedBy?: (profile: Profile) => boolean;
}

export interface Values extends Omit<Column, 'name'>, Pick<Field, 'bytes'> {
  /** Whether one document can hold several. */
  repeated?: boolean;
}

/** Lucene's longest term is 32,766 bytes, and a character takes up to four. */
export const KEYWORD_CHARACTERS = 8191;

const some = (why: string): Misfit => ({ kind: 'some', why });
const bent = (why: string): Misfit => ({ kind: 'bent', why });
const FOREIGN = bent('it is not made for such values');

const STRING_TYPES = new Set(['keyword', 'text', 'match_only_text', 'wildcard', 'search_as_you_type']);
const INTEGER_RANGES = new Map<string, [bigint, bigint]>([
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
export function misfit(values: Values, mapping: Mapping, settings: Json = {}): Misfit | undefined {
  const found = [mapping, ...subfieldsOf(mapping)].flatMap(
    (part) => judge(values, { coerce: settings['index.mapping.coerce'], ...part }) ?? [],
  );
  const harms = found.filter(({ kind }) => kind === 'bent');
  if (harms.length === 0) return found[0];
  const clearedBy = (profile: Profile) => harms.every((harm) => harm.clearedBy?.(profile));
  return harms.find((harm) => !harm.clearedBy) ?? { ...harms[0], clearedBy };
}

function judge(values: Values, mapping: Mapping): Misfit | undefined {
  const type = elementType(values.type);
  if (type.kind === 'null' || mapping.type === UNMAPPED || isOff(mapping.enabled)) return undefined;
  if (type.kind === 'struct' || type.kind === 'map') return judgeObject(type, mapping);
  if (type.kind === 'geometry' && type.lonLat) return judgeGeometry(type.pointsOnly, values, mapping);
  if (type.kind === 'json') return judgeJson(type, mapping);
  if (type.kind === 'bytes') return judgeBytes(values, mapping);
  if (type.kind === 'duration') {
    const { unit = type.unit } = asJson(mapping.meta);
    if (unit !== type.unit) return bent(`its numbers count ${unit}`);
  }
  if (isStringType(mapping)) return type.kind === 'string' ? judgeLength(mapping) : undefined;

  switch (type.kind) {
    case 'boolean':
      return mapping.type === 'boolean' ? undefined : FOREIGN;
    case 'integer':
    case 'duration':
    case 'decimal':
    case 'float':
      return judgeNumber(type, values, mapping);
    case 'timestamp':
    case 'date':
      return judgeDate(type, mapping);
    case 'time':
      return /^(strict_)?(time|hour_)|^HH/.test(String(mapping.format)) ? someFormat(mapping) : FOREIGN;
    case 'geometry':
      return mapping.type === 'xy_shape' || mapping.type === 'xy_point'
        ? some('shapes that it cannot take')
        : FOREIGN;
    default:
      if (type.kind !== 'string') return FOREIGN;
      if (type.numbers && mapping.type === 'double' && !isOff(mapping.coerce)) return undefined;
      return type.dates && mapping.type.startsWith('date') ? judgeIsoText(mapping) : judgeString(mapping);
  }
}

function judgeObject(type: ValueType, mapping: Mapping): Misfit | undefined {
  if (isOpenObject(mapping) || mapping.type === 'flat_object') return undefined;
  const structured = /^(geo_point|geo_shape|xy_point|xy_shape|join|rank_features|\w+_range)$/.test(
    mapping.type,
  );
  return structured ? some(`${type.kind}s of another form than it takes`) : FOREIGN;
}

function judgeJson(type: Extract<ValueType, { kind: 'json' }>, mapping: Mapping): Misfit | undefined {
  if (type.holds === 'objects') return judgeObject({ kind: 'struct', fields: [] }, mapping);
  if (isStringType(mapping)) return type.holds === 'anything' ? some('objects') : judgeLength(mapping);
  if (type.holds !== 'numbers' || mapping.type !== 'double') return FOREIGN;
  return isOn(mapping.ignore_malformed) ? undefined : some('numbers that no double reaches');
}

function judgeIsoText(mapping: Mapping): Misfit | undefined {
  const asTimestamps = judgeDate({ kind: 'timestamp', unit: 'ns', utc: true }, mapping);
  return asTimestamps?.kind === 'bent' ? someFormat(mapping) : asTimestamps;
}

function judgeGeometry(pointsOnly: boolean, { repeated }: Values, mapping: Mapping): Misfit | undefined {
  if (mapping.type === 'geo_point') return pointsOnly ? undefined : some('shapes other than points');
  if (mapping.type !== 'geo_shape') return FOREIGN;
  if (repeated && !isOff(mapping.doc_values))
    return bent('with doc_values it takes one shape for each document');
  return isOn(mapping.ignore_malformed) ? undefined : some('invalid shapes');
}

/** How a mapping wants bytes written, where it says so. */
export function bytesFormOf(mapping: Mapping): Field['bytes'] {
  if (mapping.type === 'binary' || asJson(mapping.meta).encoding === 'base64') return 'base64';
  return isStringType(mapping) ? 'text' : undefined;
}

function judgeBytes({ type, bytes }: Values, mapping: Mapping): Misfit | undefined {
  const wanted = bytesFormOf(mapping);
  if (!wanted) return FOREIGN;
  const inner = elementType(type);
  const fixed = inner.kind === 'bytes' && inner.length !== undefined;
  if (bytes && bytes !== wanted && !fixed)
    return bent(`it holds ${wanted}, and these are written as ${bytes}`);
  return judgeLength(mapping);
}

function judgeLength({ type, ignore_above: limit }: Mapping): Misfit | undefined {
  return type === 'keyword' && !(Number(limit) <= 32766 / 3) ? some('values over 32,766 bytes') : undefined;
}

/** A string is never made a number or a boolean: OpenSearch would find "007" as 7, and "" as false. */
function judgeString(mapping: Mapping): Misfit | undefined {
  if (mapping.type === 'binary') return bent('it holds base64');
  if (mapping.type.startsWith('date')) {
    if (mapping.format !== undefined) return someFormat(mapping);
    const why = 'digits such as "20240229" would be read as milliseconds';
    return { ...bent(why), clearedBy: ({ numerals }) => numerals === 0 };
  }
  if (isIntegerType(mapping) || FLOAT_TYPES.has(mapping.type))
    return bent('it holds numbers, and these are text. Codes need an index that maps them as keyword');
  const parsed = /^(ip|geo_point|geo_shape|xy_point|xy_shape|constant_keyword|completion|version|join)$/;
  if (parsed.test(mapping.type)) return some(`values that are no valid ${mapping.type}`);
  return mapping.type === 'token_count' || mapping.type === 'icu_collation_keyword' ? undefined : FOREIGN;
}

function someFormat({ format = 'ISO 8601' }: Mapping): Misfit {
  return some(`values that are not in the format ${format}`);
}

function judgeDate(type: ValueType, mapping: Mapping): Misfit | undefined {
  if (mapping.type !== 'date' && mapping.type !== 'date_nanos') return FOREIGN;
  const formats = String(mapping.format ?? 'date_optional_time').split('||');
  const complete =
    type.kind === 'date'
      ? /optional_time|iso8601|^(strict_)?date$|^(yyyy|uuuu)-MM-dd$/
      : /optional_time|iso8601/;
  // The first format that takes a value reads it, and one with the day before the month would take ours.
  const reader = formats.find((format) => complete.test(format) || /^[yuY]+-d/.test(format));
  if (reader && complete.test(reader)) {
    return mapping.type === 'date' ? undefined : some('times before 1970 or after 2262');
  }
  const partial = /^(strict_)?date_(time|hour)|^rfc3339|^(yyyy|uuuu)-MM-dd\[?'T'/;
  if (type.kind === 'timestamp' && formats.some((format) => partial.test(format))) return someFormat(mapping);
  return bent(`its format ${mapping.format} does not read ISO 8601`);
}

type NumberType = Extract<ValueType, { kind: 'integer' | 'decimal' | 'float' | 'time' | 'duration' }>;

function judgeNumber(type: NumberType, values: Values, mapping: Mapping): Misfit | undefined {
  const range = wholeRangeOf(type, values);
  const room = INTEGER_RANGES.get(mapping.type);
  if (room && range) {
    return range[0] >= room[0] && range[1] <= room[1] ? undefined : some('numbers outside its range');
  }
  if (room) {
    // Without coercion OpenSearch compares as doubles, and would miss the fraction of a longer decimal.
    const noticed = isOff(mapping.coerce) && !(type.kind === 'decimal' && type.precision > 15);
    if (noticed) return some('numbers with a fraction or outside its range');
    const cut = bent('fractions would be cut off');
    // pandas makes floats of whole numbers wherever one is missing.
    const mayBeWhole = values.inferred && type.kind === 'float' && mapping.type === 'long';
    return mayBeWhole ? { ...cut, clearedBy: ({ fractions }) => fractions === 0 } : cut;
  }

  const float = FLOAT_TYPES.get(mapping.type);
  const rounded = bent('numbers would be rounded');
  if (float && range) {
    const exactUpTo = 1n << float.significand;
    if (range[1] <= exactUpTo) return undefined;
    return type.kind === 'integer' ? roundedPast(exactUpTo) : rounded;
  }
  if (float && type.kind === 'decimal')
    return float.bits === 64 || type.precision <= float.digits ? undefined : rounded;
  if (float && type.kind === 'float') {
    if (type.bits > float.bits) return rounded;
    return isOn(mapping.ignore_malformed) ? undefined : some('NaN and infinite values');
  }

  if (mapping.type === 'scaled_float') {
    const factor = Number(mapping.scaling_factor);
    const [digits, scale] = type.kind === 'decimal' ? [type.precision, type.scale] : [Infinity, 0];
    if (type.kind === 'float' || factor % 10 ** scale !== 0) return rounded;
    if (type.kind === 'integer') return roundedPast((1n << 53n) / BigInt(factor));
    return 10 ** (digits - scale) * factor <= 2 ** 53 ? undefined : rounded;
  }
  if (mapping.type === 'knn_vector' && values.type.kind === 'list' && type.kind === 'float') {
    const wholeFloats = (mapping.data_type ?? 'float') === 'float' && type.bits <= 32;
    return wholeFloats ? some(`lists of other than ${mapping.dimension} finite numbers`) : rounded;
  }
  if (mapping.type.startsWith('date') && type.kind === 'integer') {
    const counts = /^epoch_\w+$|^(basic_date|yyyyMMdd)$/.test(String(mapping.format));
    return counts ? someFormat(mapping) : bent('its format does not say what a number counts');
  }
  return FOREIGN;
}

function roundedPast(limit: bigint): Misfit {
  return {
    ...bent(`numbers past ${limit} would be rounded`),
    clearedBy: ({ magnitude }) => magnitude <= limit,
  };
}

function rangeOf(bits: number, signed: boolean): [bigint, bigint] {
  const count = 1n << BigInt(bits);
  return signed ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** Unset for a type that has fractions. */
function wholeRangeOf(type: NumberType, values: Values): [bigint, bigint] | undefined {
  if (type.kind === 'integer') return rangeOf(type.bits, type.signed);
  if (type.kind === 'float') return undefined;
  if (type.kind !== 'decimal' || (type.precision > 18 && holdsOnlyLongs(values))) return rangeOf(64, true);
  const largest = 10n ** BigInt(type.precision) - 1n;
  return type.scale === 0 ? [-largest, largest] : undefined;
}
