/** Dates, times, timestamps and intervals as ISO 8601. */
import type { Data } from 'apache-arrow';
import type { TimeUnit } from '../../../../common/values';
import { POWERS_OF_TEN } from '../../basics/arithmetic';
import { ArrowType, isWide, wordsOf } from '../../columns/arrow_data';
import { COLON, MINUS, PLUS, POINT, QUOTE } from '../../basics/ascii';
import { viewOf } from '../../basics/bytes';
import {
  DAY_SECONDS,
  DAYS_FROM_MARCH_0000_TO_1970,
  ERA_DAYS,
  FRACTION_DIGITS,
  JULIAN_DAY_OF_1970,
} from '../../basics/calendar';
import { TimeParts } from '../../basics/int64';
import { copyWords, out } from '../output';
import type { WriterContext, Write, Writer } from '../writer';
import { putAscii, putPadded, putQuad, putWhole } from './digits';
import { Zone } from '../../basics/zones';

const MAX_LENGTH = 64;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;

/** By mapping type, the seconds that it can index: years of nine digits, or nanoseconds from 0 to 2^63. */
const INDEXABLE = new Map([
  ['date', [-31_557_014_135_596_800, 31_556_889_832_780_800]],
  ['date_nanos', [0, 2 ** 63 / 1e9]],
]);

/** `day` counts from 1970-01-01. Years are counted from March, which puts a leap day last. */
function putDate(view: DataView, at: number, day: number): number {
  const era = Math.floor((day + DAYS_FROM_MARCH_0000_TO_1970) / ERA_DAYS);
  const quarterDays = 4 * ((day + DAYS_FROM_MARCH_0000_TO_1970 - era * ERA_DAYS) | 0) + 3;
  const century = (quarterDays / ERA_DAYS) | 0;
  const inCentury = (quarterDays - century * ERA_DAYS) | 3;
  const years = (inCentury / 1461) | 0;
  const dayOfYear = (inCentury - years * 1461) >> 2;
  const months = ((5 * dayOfYear + 2) / 153) | 0;
  const nextYear = +(months >= 10);
  const year = era * 400 + century * 100 + years + nextYear;

  if (year < 0 || year > 9999) view.setUint8(at++, year < 0 ? MINUS : PLUS);
  at = Math.abs(year) > 9999 ? putWhole(view, at, Math.abs(year)) : putQuad(view, at, Math.abs(year) | 0, 4);
  at = putPart(view, at, MINUS, months + 3 - 12 * nextYear);
  return putPart(view, at, MINUS, dayOfYear - (((153 * months + 2) / 5) | 0) + 1);
}

function putPart(view: DataView, at: number, separator: number, value: number): number {
  view.setUint8(at, separator);
  return putQuad(view, at + 1, value, 2);
}

/** All that follows the hour. */
function putMinutes(view: DataView, at: number, second: number, fraction: number, digits: number): number {
  const minute = (second / 60) | 0;
  at = putPart(view, putPart(view, at, COLON, minute), COLON, second - minute * 60);
  if (digits === 0) return at;
  view.setUint8(at, POINT);
  return putPadded(view, at + 1, fraction, digits);
}

function openQuote(): DataView {
  const view = out.reserve(MAX_LENGTH);
  view.setUint8(out.at++, QUOTE);
  return view;
}

function closeQuote(view: DataView, at: number): void {
  view.setUint8(at, QUOTE);
  out.at = at + 1;
}

function indexableSeconds({ field }: WriterContext): number[] {
  return INDEXABLE.get(field.mapping.type) ?? [-Infinity, Infinity];
}

export function dateWriter(context: WriterContext): Writer {
  const [from, until] = indexableSeconds(context);
  return (data) => {
    const days = wordsOf(data);
    return (index) => {
      const view = openQuote();
      closeQuote(view, putDate(view, out.at, days[index]));
      const seconds = days[index] * DAY_SECONDS;
      if (seconds < from || seconds > until) out.note(context.field.key, 'unindexable_value');
    };
  };
}

const moment = new TimeParts();

/** Gives a writer of the timestamp with this day, second of the day, and fraction of so many digits. */
export function momentWriter(utc: boolean, context: WriterContext) {
  const { key, timeZone } = context.field;
  const zone = !utc && timeZone !== undefined ? Zone.named(timeZone) : undefined;
  const [from, until] = indexableSeconds(context);

  // Neighbouring rows are mostly of one day, whose text is then copied.
  let latestDay = NaN;
  let dateLength = 0;
  const date = new DataView(new ArrayBuffer(MAX_LENGTH));

  return (day: number, second: number, fraction: number, digits: number) => {
    const view = openQuote();
    const hour = (second / 3600) | 0;
    if (day !== latestDay) dateLength = putDate(date, 0, (latestDay = day));
    copyWords(date, 0, view, out.at, dateLength);
    let at = putPart(view, out.at + dateLength, LETTER_T, hour);
    at = putMinutes(view, at, second - hour * 3600, fraction, digits);
    let seconds = day * DAY_SECONDS + second + fraction / POWERS_OF_TEN[digits];
    if (utc) view.setUint8(at++, LETTER_Z);
    else if (zone) {
      const { before, after, unclearFrom, clearFrom } = zone.on(day);
      const offset = second < clearFrom ? before : after;
      at = putAscii(view, at, offset.text);
      seconds -= offset.seconds;
      if (second >= unclearFrom && second < clearFrom) out.note(key, 'unclear_local_time');
    }
    closeQuote(view, at);
    if (seconds < from || seconds > until) out.note(key, 'unindexable_value');
  };
}

export function timestampWriter(unit: TimeUnit, utc: boolean, context: WriterContext): Writer {
  const write = momentWriter(utc, context);

  const counts = (words: Int32Array, digits: number): Write => {
    const perSecond = 10 ** digits;
    return (index) => {
      const { day, second, fraction } = moment.set(words[2 * index + 1], words[2 * index], perSecond);
      write(day, second, fraction, digits);
    };
  };

  const int96 = (view: DataView): Write => {
    return (index) => {
      const at = 12 * index;
      const { day, second, fraction } = moment.set(view.getInt32(at + 4, true), view.getInt32(at, true), 1e9);
      write(view.getInt32(at + 8, true) - JULIAN_DAY_OF_1970 + day, second, fraction, FRACTION_DIGITS.ns);
    };
  };

  return (data) =>
    data.typeId === ArrowType.FixedSizeBinary
      ? int96(viewOf(data.values))
      : counts(wordsOf(data), FRACTION_DIGITS[unit]);
}

/** A count that is no time of day, as MySQL's TIME allows, keeps its sign and all its hours. */
export function timeWriter(unit: TimeUnit): Writer {
  const digits = FRACTION_DIGITS[unit];
  const perSecond = 10 ** digits;
  return (data) => {
    const words = wordsOf(data);
    const wide = isWide(data);
    return (index) => {
      const low = words[wide ? 2 * index : index];
      moment.set(wide ? words[2 * index + 1] : low >> 31, low, perSecond);
      let { day, second, fraction } = moment;
      const view = openQuote();
      if (day < 0) {
        view.setUint8(out.at++, MINUS);
        day = -day - 1;
        second = DAY_SECONDS - second - Math.sign(fraction);
        fraction = (perSecond - fraction) % perSecond;
      }
      const hour = day * 24 + ((second / 3600) | 0);
      const at = hour < 100 ? putQuad(view, out.at, hour | 0, 2) : putWhole(view, out.at, hour);
      closeQuote(view, putMinutes(view, at, second % 3600, fraction, digits));
    };
  };
}

export function intervalWriter({ values }: Data): Write {
  const parts = viewOf(values);
  return (index) => {
    const part = (position: number) => parts.getUint32(12 * index + 4 * position, true);
    const view = openQuote();
    closeQuote(view, putAscii(view, out.at, `P${part(0)}M${part(1)}DT${part(2) / 1000}S`));
  };
}
