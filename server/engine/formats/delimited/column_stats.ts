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

interface OddValue extends Example {
  bytes: Uint8Array;
  /** `bytes` are only its start. */
  isLong: boolean;
}

/** A line of later rows, as the whole file counts it. 0 stays unknown. */
export const shiftedLine = (line: number, linesBefore: number) => line && line + linesBefore;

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
  readonly mismatches: OddValue[] = [];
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

  /** True where the value is of its kind. It is then left in `number` or `dateTime`. */
  add(bytes: Buffer, start: number, end: number, line: number): boolean {
    if (this.mismatches.length > 0 && this.isMismatch(bytes, start, end)) return false;
    const kind = this.kind ?? kindOf(bytes, start, end);
    if (
      !kind ||
      !isOf(kind, bytes, start, end) ||
      (kind === 'number' && number.looksLikeCode && !this.isDeclared)
    ) {
      if (!this.isDeclared) this.addMismatch(mismatchOf(bytes, start, end, line));
      return false;
    }
    this.kind ??= kind;
    this.values++;
    if (kind === 'number' && number.separator !== 0) this.addGrouped(bytes, start, end, line);
    const vote = kind === 'number' ? this.addNumber() : kind === 'dateTime' ? this.addDateTime() : undefined;
    if (vote && !this.hasVoted(vote)) this.votes[vote] = { line, text: bytes.toString('utf8', start, end) };
    return true;
  }

  /** As if its values were added after ours. False where the result would depend on the order within them. */
  absorb(later: ColumnStats, linesBefore: number): boolean {
    const shifted = <Found extends Example>(example: Found): Found => ({
      ...example,
      line: shiftedLine(example.line, linesBefore),
    });
    this.spacedLine ||= shiftedLine(later.spacedLine, linesBefore);
    if (this.isText) return true;
    if ((this.kind ??= later.kind) !== (later.kind ?? this.kind)) return false;
    // Counting stops at one mismatch too many, and a notice asks whether the values by then outnumber them.
    const isClose = this.mismatches.length > 0 && this.values - this.nonFinite <= MOST_MISMATCHES;
    for (const mismatch of later.mismatches)
      if (!this.isText && (mismatch.isLong || !this.isMismatch(mismatch.bytes, 0, mismatch.bytes.length)))
        this.addMismatch(shifted(mismatch));
    if (this.isText && isClose && later.values > 0) return false;

    if (this.addresses === this.values) this.addresses += later.addresses;
    for (const count of ['values', 'grouped', 'nonFinite', 'timed', 'zoned'] as const)
      this[count] += later[count];
    for (const most of ['whole', 'scale', 'digits', 'lastYear'] as const)
      this[most] = Math.max(this[most], later[most]);
    for (const least of ['leastWhole', 'leastScale', 'firstYear'] as const)
      this[least] = Math.min(this[least], later[least]);
    for (const some of ['groupedBySpace', 'hasUngrouped', 'floating'] as const) this[some] ||= later[some];
    for (const all of ['fitsLong', 'survivesDouble'] as const) this[all] &&= later[all];
    for (const mark of [POINT, COMMA] as const) this.ambiguousMarks[mark] ||= later.ambiguousMarks[mark];
    for (const [vote, example] of Object.entries(later.votes))
      this.votes[vote as Vote] ??= example && shifted(example);
    this.firstGrouped ??= later.firstGrouped && shifted(later.firstGrouped);
    this.padding.absorb(later.padding);
    return true;
  }

  private isMismatch(bytes: Uint8Array, start: number, end: number): boolean {
    for (const mismatch of this.mismatches) if (equals(bytes, start, end, mismatch.bytes)) return true;
    return false;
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

  private addMismatch(mismatch: OddValue): void {
    this.isText = this.mismatches.push(mismatch) > MOST_MISMATCHES || mismatch.isLong;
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

function mismatchOf(bytes: Buffer, start: number, end: number, line: number): OddValue {
  const kept = Buffer.from(bytes.subarray(start, Math.min(end, start + MISMATCH_BYTES)));
  // A small Buffer lies in a shared one, all of which would be copied to another thread.
  return { line, text: kept.toString(), bytes: new Uint8Array(kept), isLong: end - start > MISMATCH_BYTES };
}
