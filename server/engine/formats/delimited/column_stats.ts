/** Statistics of a column's values over the whole file, from which its type is inferred. */
import { COMMA, equals, POINT, SPACE } from '../../basics/ascii';
import { Padding } from './padding';
import { kindOf, isOf, dateTime, number, type ValueKind } from './values';

/** A column with more distinct mismatches than this, or a longer one, is plain text and is looked at no further. */
const MOST_MISMATCHES = 4;
const MISMATCH_BYTES = 100;
const IPV4 = /^\d+(\.(1\d\d|2[0-4]\d|25[0-5])){3}$/;

export interface Example {
  line: number;
  text: string;
}

/** How a value votes where text can be read in two ways: with a decimal point or comma, day or month first. */
export type Vote = '.' | ',' | 'dmy' | 'mdy' | 'either';

export class ColumnStats {
  kind: ValueKind | undefined;
  /** How many are of that kind. */
  values = 0;
  /** Plain text, whatever may follow. */
  isText = false;
  /** The first value of each vote. */
  readonly votes: Record<Vote, Example | undefined> = {
    '.': undefined,
    ',': undefined,
    dmy: undefined,
    mdy: undefined,
    either: undefined,
  };
  /** The different values that are not of its kind. */
  readonly mismatches: Array<Example & { bytes: Buffer }> = [];
  /** The first line on which a value has spaces around it. */
  spacedLine = 0;

  /** Numbers: the most digits before and after the mark. Those like `1,234` count only as `ambiguousMarks`. */
  whole = 0;
  scale = 0;
  leastScale = Infinity;
  leastWhole = Infinity;
  ambiguousMarks = { [POINT]: false, [COMMA]: false };
  grouped = 0;
  groupedBySpace = false;
  /** The first value with a thousands separator, and whether one of over three whole digits has none. */
  firstGrouped?: Example = undefined;
  hasUngrouped = false;
  /** How many have the form of an IPv4 address. */
  addresses = 0;
  /** An exponent, NaN, an infinity or -0. */
  floating = false;
  /** How many are NaN or an infinity. */
  nonFinite = 0;
  fitsLong = true;
  survivesDouble = true;
  readonly padding = new Padding();

  /** Dates: how many have a time and a zone, the most digits after the second, and their years. */
  timed = 0;
  zoned = 0;
  digits = 0;
  firstYear = Infinity;
  lastYear = 0;

  readonly isDeclared: boolean;
  private latestVote?: Vote;

  /** A kind that a schema declares is never changed by the values. */
  constructor(declared?: ValueKind | 'other') {
    this.isDeclared = declared !== undefined;
    if (declared === 'other') this.isText = true;
    else this.kind = declared;
  }

  add(bytes: Buffer, start: number, end: number, line: number): void {
    for (const mismatch of this.mismatches) if (equals(bytes, start, end, mismatch.bytes)) return;
    const kind = this.kind ?? kindOf(bytes, start, end);
    if (
      !kind ||
      !isOf(kind, bytes, start, end) ||
      (kind === 'number' && number.looksLikeCode && !this.isDeclared)
    )
      return this.addMismatch(bytes, start, end, line);
    this.kind = kind;
    this.values++;
    if (kind === 'number' && number.separator !== 0) this.addGrouped(bytes, start, end, line);
    const vote = kind === 'number' ? this.addNumber() : kind === 'dateTime' ? this.addDateTime() : undefined;
    if (vote && !this.hasVoted(vote)) this.votes[vote] = { line, text: bytes.toString('utf8', start, end) };
  }

  private addGrouped(bytes: Buffer, start: number, end: number, line: number): void {
    if (!number.ambiguous) this.firstGrouped ??= { line, text: bytes.toString('utf8', start, end) };
    const mayBeAddress = this.addresses === this.values - 1 && number.separator === POINT;
    if (mayBeAddress && IPV4.test(bytes.toString('latin1', start, end))) this.addresses++;
  }

  /** Spares a look-up by key for nearly every value. */
  private hasVoted(vote: Vote): boolean {
    if (vote === this.latestVote) return true;
    this.latestVote = vote;
    return this.votes[vote] !== undefined;
  }

  private addMismatch(bytes: Buffer, start: number, end: number, line: number): void {
    if (this.isDeclared) return;
    const kept = Buffer.from(bytes.subarray(start, Math.min(end, start + MISMATCH_BYTES)));
    this.mismatches.push({ line, text: kept.toString(), bytes: kept });
    this.isText = this.mismatches.length > MOST_MISMATCHES || end - start > MISMATCH_BYTES;
  }

  private addNumber(): Vote | undefined {
    const { separator, mark, exponent } = number;
    if (this.padding.isPlain) this.padding.add(number);
    if (number.ambiguous) {
      this.ambiguousMarks[separator as typeof POINT] = true;
      return 'either';
    }
    const whole = number.whole + exponent;
    const scale = number.scale - exponent;
    if (whole > this.whole) this.whole = whole;
    if (whole < this.leastWhole) this.leastWhole = whole;
    if (scale > this.scale) this.scale = scale;
    if (scale < this.leastScale) this.leastScale = scale;
    if (separator !== 0) {
      this.grouped++;
      this.groupedBySpace ||= separator === SPACE;
    } else if (whole > 3) this.hasUngrouped = true;
    if (!number.finite) this.nonFinite++;
    this.floating ||=
      number.hasExponent || !number.finite || (number.negative && number.isZero && scale === 0);
    this.fitsLong &&= number.fitsLong;
    this.survivesDouble &&= number.survivesDouble;
    return mark === 0 ? undefined : mark === POINT ? '.' : ',';
  }

  private addDateTime(): Vote | undefined {
    if (dateTime.hasTime) this.timed++;
    if (dateTime.zoned) this.zoned++;
    if (dateTime.digits > this.digits) this.digits = dateTime.digits;
    if (dateTime.year < this.firstYear) this.firstYear = dateTime.year;
    if (dateTime.year > this.lastYear) this.lastYear = dateTime.year;
    return dateTime.order;
  }
}
