/** Dates, times and timestamps in their usual spellings, read from bytes with no string in between. */
import type { ReadOptions } from '../../../common/formats';
import type { TimeUnit } from '../../../common/values';
import { COLON, COMMA, isLetter, LOWER, MINUS, PLUS, POINT, SLASH, SPACE, spells, ZERO } from './ascii';
import { DAY_SECONDS, daysOf, FRACTION_DIGITS, isDate } from './calendar';
import { highWord, TENS } from './arithmetic';

export type DateOrder = NonNullable<ReadOptions['dateOrder']>;

export const MONTHS =
  'January February March April May June July August September October November December'.split(' ');
const MONTH_SPELLINGS = MONTHS.map((name) => name.toLowerCase()).map((name) =>
  name === 'september' ? ['sep', 'sept', name] : [name.slice(0, 3), name],
);
const UTC_NAMES = ['z', 'utc', 'gmt'];
const LETTER_T = 0x74;

/** Two digits, or a number so far below zero that it shows in a year too. */
function pairAt(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 > 9 || ones >>> 0 > 9 ? -10_000 : 10 * tens + ones;
}

/** The date or time that was read last. One instance serves any number of values. */
export class DateTimeParser {
  year = 0;
  /** The order of day and month, where both are numbers before the year and differ. */
  order: DateOrder | 'either' | undefined;
  hasTime = false;
  /** It has `Z`, `UTC` or an offset. */
  zoned = false;
  /** Digits after the second. */
  digits = 0;
  private month = 0;
  private day = 0;
  /** From midnight, less the offset. */
  seconds = 0;
  fraction = 0;
  private bytes: Uint8Array = Buffer.alloc(0);
  private at = 0;
  private end = 0;

  /** A date with a year of four digits, and perhaps a time. */
  read(bytes: Uint8Array, start: number, end: number): boolean {
    this.begin(bytes, start, end);
    if (!this.readIsoDate() && !this.readDate()) return false;
    if (this.at === end) return true;
    // SAS puts a colon between the two.
    if ((bytes[this.at] | LOWER) === LETTER_T || bytes[this.at] === COLON) this.at++;
    else {
      this.take(COMMA);
      if (!this.take(SPACE)) return false;
      while (this.take(SPACE));
    }
    return this.readClock() && (this.at === end || this.readZone());
  }

  /** A time of day alone, which then counts from 1970-01-01. */
  readTime(bytes: Uint8Array, start: number, end: number): boolean {
    this.begin(bytes, start, end);
    this.year = 1970;
    this.month = this.day = 1;
    return this.readClock() && this.at === end;
  }

  /** Reads it in this order. False if it was written in the other. */
  resolve(order: DateOrder): boolean {
    if (this.order !== 'either') return this.order === undefined || this.order === order;
    if (order === 'mdy') this.swap();
    this.order = order;
    return true;
  }

  /** From 1970-01-01. */
  get days(): number {
    return daysOf(this.year, this.month, this.day);
  }

  get isMidnight(): boolean {
    return this.seconds === 0 && this.fraction === 0;
  }

  /** Adds its count of `unit` to a 64-bit column, or says that it is too fine or too far for that. */
  addCountTo(column: { addWords(high: number, low: number): void }, unit: TimeUnit): boolean {
    const digits = FRACTION_DIGITS[unit];
    const finer = this.digits - digits;
    const fraction = finer > 0 ? this.fraction / TENS[finer] : this.fraction * TENS[-finer];
    const seconds = this.days * DAY_SECONDS + this.seconds;
    const low = (Math.imul(seconds, TENS[digits]) + fraction) | 0;
    const high = highWord(seconds * TENS[digits] + fraction, low);
    if (!Number.isInteger(fraction) || high !== (high | 0)) return false;
    column.addWords(high, low);
    return true;
  }

  private begin(bytes: Uint8Array, start: number, end: number): void {
    if (this.bytes !== bytes) this.bytes = bytes;
    this.at = start;
    this.end = end;
    this.order = undefined;
    this.hasTime = this.zoned = false;
    this.seconds = this.fraction = this.digits = 0;
  }

  private take(byte: number): boolean {
    if (this.at === this.end || this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  /** A number of `min` to `max` digits, or -1. */
  private number(min: number, max: number): number {
    const { bytes, at: start } = this;
    const end = Math.min(this.end, start + max);
    let value = 0;
    let at = start;
    for (; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 > 9) break;
      value = value * 10 + digit;
    }
    this.at = at;
    return at - start < min ? -1 : value;
  }

  /** Moves past letters, and gives where they start. */
  private word(): number {
    const start = this.at;
    while (this.at < this.end && isLetter(this.bytes[this.at])) this.at++;
    return start;
  }

  /** From 1, or 0. */
  private monthName(): number {
    const start = this.word();
    for (let month = 0; month < MONTH_SPELLINGS.length; month++)
      for (const name of MONTH_SPELLINGS[month])
        if (spells(this.bytes, start, this.at, name)) return month + 1;
    return 0;
  }

  private swap(): void {
    const { month } = this;
    this.month = this.day;
    this.day = month;
  }

  /** A short cut for most dates. It stays in place unless it finds one. */
  private readIsoDate(): boolean {
    const { bytes, at } = this;
    if (at + 10 > this.end || bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) return false;
    const year = (this.year = 100 * pairAt(bytes, at) + pairAt(bytes, at + 2));
    const month = (this.month = pairAt(bytes, at + 5));
    const day = (this.day = pairAt(bytes, at + 8));
    if (year <= 0 || !isDate(year, month, day)) return false;
    this.at = at + 10;
    return true;
  }

  private readDate(): boolean {
    const { bytes, at: start } = this;
    const first = this.number(1, 4);
    const length = this.at - start;
    const separator = bytes[this.at];
    if (length === 0) return this.readNamed(undefined);
    if (this.at + 1 >= this.end) return false;
    const isNumeric = separator === MINUS || separator === SLASH || separator === POINT;
    if (length <= 2 && (!isNumeric || bytes[this.at + 1] < ZERO || isLetter(bytes[this.at + 1])))
      return this.readNamed(first);
    if (!isNumeric || length === 3) return false;

    this.at++;
    // 2024.1.5 is more likely a version.
    const min = length === 4 && separator === POINT ? 2 : 1;
    this.month = this.number(min, 2);
    if (!this.take(separator)) return false;
    this.year = length === 4 ? first : this.number(4, 4);
    this.day = length === 4 ? this.number(min, 2) : first;
    if (length <= 2 && this.day !== this.month) {
      this.order = this.month > 12 ? 'mdy' : this.day > 12 ? 'dmy' : 'either';
      if (this.order === 'mdy') this.swap();
    }
    return this.year > 0 && isDate(this.year, this.month, this.day);
  }

  /** As `31 Jan 2024`, `31-JAN-2024` or, with no `day` so far, `January 31, 2024`. */
  private readNamed(day: number | undefined): boolean {
    if (day !== undefined) this.gap();
    this.month = this.monthName();
    if (this.month === 0) return false;
    this.gap();
    this.day = day ?? this.number(1, 2);
    if (day === undefined && !this.gap()) return false;
    this.year = this.number(4, 4);
    return this.year > 0 && isDate(this.year, this.month, this.day);
  }

  private gap(): boolean {
    const hasMark = this.take(MINUS) || this.take(SLASH) || this.take(POINT) || this.take(COMMA);
    return this.take(SPACE) || hasMark;
  }

  private readClock(): boolean {
    const { bytes, at } = this;
    let hour, minute, second;
    let hasSecond = at + 8 <= this.end && bytes[at + 2] === COLON && bytes[at + 5] === COLON;
    if (hasSecond) {
      hour = pairAt(bytes, at);
      minute = pairAt(bytes, at + 3);
      second = pairAt(bytes, at + 6);
      this.at = at + 8;
    } else {
      hour = this.number(1, 2);
      minute = this.take(COLON) ? this.number(2, 2) : -1;
      hasSecond = this.take(COLON);
      second = hasSecond ? this.number(2, 2) : 0;
    }
    if (hasSecond && (this.take(POINT) || this.take(COMMA))) {
      const start = this.at;
      this.fraction = this.number(1, FRACTION_DIGITS.ns);
      this.digits = this.at - start;
    }
    if (this.at < this.end) hour = this.readHalfDay(hour);
    this.seconds = hour * 3600 + minute * 60 + second;
    this.hasTime = true;
    return hour >>> 0 < 24 && minute >>> 0 < 60 && second >>> 0 < 60 && this.fraction >= 0;
  }

  /** The hour of the day, after AM or PM if that follows. Negative for one that cannot be. */
  private readHalfDay(hour: number): number {
    const { at } = this;
    this.take(SPACE);
    const start = this.word();
    const isAfternoon = spells(this.bytes, start, this.at, 'pm');
    if (isAfternoon || spells(this.bytes, start, this.at, 'am'))
      return hour < 1 || hour > 12 ? -1 : (hour % 12) + (isAfternoon ? 12 : 0);
    this.at = at;
    return hour;
  }

  private readZone(): boolean {
    const { bytes, end } = this;
    this.zoned = true;
    this.take(SPACE);
    const sign = this.take(PLUS) ? 1 : this.take(MINUS) ? -1 : 0;
    if (sign === 0) return UTC_NAMES.some((name) => spells(bytes, this.at, end, name));
    const hours = this.number(2, 2);
    const minutes = this.take(COLON) || this.at < end ? this.number(2, 2) : 0;
    this.seconds -= sign * (hours * 3600 + minutes * 60);
    return this.at === end && hours >>> 0 < 24 && minutes >>> 0 < 60;
  }
}
