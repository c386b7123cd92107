/** Tries sampled values against their mappings, for what a column's type alone cannot tell. */
import { RE2JS } from 're2js';
import type { Field } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';
import { elementType } from '../../../common/values';
import { formatCount, plural } from '../../../common/wording';
import { INTEGER_RANGES } from './compatibility';
import { isOn, type Mapping, subfieldsOf } from './mappings';
import { isPhrase } from './profile';
import { isAddress } from './strings';

type Test = (value: string) => boolean;

/** `stops`: the file is not loaded. */
export type SampleCheck = (values: string[]) => { diagnostic: Diagnostic; stops: boolean } | undefined;

const ISO_DATE = /^[+-]?\d{4,9}(-\d\d(-\d\d(T.*)?)?)?$/;
const NUMBER = /^-?\d+(\.\d+)?$/;
const WKT = /^\s*(multi)?(point|linestring|polygon|geometrycollection|bbox)\b/i;
const GEO_POINT = /^\s*point\b|^\s*-?[\d.]+\s*,\s*-?[\d.]+|^[\db-hjkmnp-z]{1,12}$/i;
/** The year 9999, in milliseconds. */
const LAST_MILLIS = 253_402_300_799_999;

/** Only the outline of a value is tried, so that no date which OpenSearch reads is refused. */
function formatTest(format: string): Test {
  if (format.includes('optional_time')) return (value) => ISO_DATE.test(value);
  if (format.startsWith('epoch_')) {
    const last = format === 'epoch_second' ? LAST_MILLIS / 1000 : LAST_MILLIS;
    return (value) => NUMBER.test(value) && Math.abs(Number(value)) <= last;
  }
  if (/^[a-z\d_]+$/.test(format) && !/^[yud]+$/.test(format)) return (value) => /^[\dT+-]/.test(value);
  const outline = format.replace(
    /'([^']*)'|([a-zA-Z])\2*|[^]/g,
    (token, quoted?: string, letter?: string) => {
      if (letter) return /^([yudHhmsS]+|MM?)$/.test(token) ? `[+-]?\\d{${Math.min(token.length, 4)},}` : '.*';
      return { '[': '(?:', ']': ')?' }[token] ?? RE2JS.quote(quoted ?? token);
    },
  );
  const pattern = RE2JS.compile(
    outline + ')?'.repeat(Math.max(0, format.split('[').length - format.split(']').length)),
  );
  return (value) => pattern.matches(value);
}

function testOf({ type, mapping }: Field): Test | undefined {
  const { kind } = elementType(type);
  const range = INTEGER_RANGES.get(mapping.type);
  if (range)
    return (value) => /^-?\d+$/.test(value) && BigInt(value) >= range[0] && BigInt(value) <= range[1];
  if (mapping.type === 'date' || mapping.type === 'date_nanos') {
    const tests = String(mapping.format ?? 'date_optional_time||epoch_millis')
      .split('||')
      .map(formatTest);
    return (value) => tests.some((test) => test(value));
  }
  if (kind !== 'string') return undefined;
  if (mapping.type === 'geo_point') return (value) => GEO_POINT.test(value);
  if (mapping.type === 'geo_shape') return (value) => WKT.test(value);
  return mapping.type === 'ip' ? isAddress : undefined;
}

const isKeywordAlone = (mapping: Mapping) =>
  mapping.type === 'keyword' && !subfieldsOf(mapping).some(({ type }) => type === 'text');

function phraseCheck({ key }: Field): SampleCheck {
  return (values) => {
    const phrase = values.find(isPhrase);
    if (phrase === undefined) return undefined;
    const message =
      `"${key}" has phrases such as ${JSON.stringify(phrase)}, but its field is a keyword, so a search for one ` +
      'of their words finds nothing. To search by word, give the column another name, or use a new index.';
    return { diagnostic: { code: 'phrases_in_keyword', message, field: key }, stops: false };
  };
}

/**
 * A chosen type, or a date field, that rejects most of the sample is the wrong mapping, and stops the file. A few
 * misses are bad rows, and get a warning.
 */
export function sampleCheck(field: Field, isChosen: boolean): SampleCheck | undefined {
  const { key, mapping } = field;
  if (isKeywordAlone(mapping)) return isChosen ? undefined : phraseCheck(field);
  const test = testOf(field);
  if (!test) return undefined;
  const kept = isOn(mapping.ignore_malformed);
  return (values) => {
    const misses = values.filter((value) => !test(value));
    if (misses.length === 0) return undefined;
    const stops = !kept && misses.length * 2 > values.length && (isChosen || mapping.type.startsWith('date'));
    const format = mapping.format === undefined ? '' : ` of the format ${mapping.format}`;
    const outcome = stops
      ? 'Choose another type or index.'
      : kept
        ? 'Such values are kept, but not indexed.'
        : 'Their rows are rejected.';
    const message =
      `The ${mapping.type} field${format} does not take ${formatCount(misses.length)} of ` +
      `${plural(values.length, 'sampled value')} of "${key}", such as ${JSON.stringify(misses[0])}. ${outcome}`;
    return { diagnostic: { code: 'values_do_not_fit', message, field: key }, stops };
  };
}
