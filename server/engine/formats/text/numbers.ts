/** Numbers as people and programs write them, read from bytes with no string in between. */
import {
  APOSTROPHE,
  COMMA,
  isDigit,
  LOWER,
  MINUS,
  PLUS,
  POINT,
  SPACE,
  spells,
  ZERO,
} from '../../basics/ascii';
import type { FixedBuilder } from '../../columns/builders';
import { highWord, isShortest, nearestQuotient, TENS } from '../../basics/arithmetic';

const LETTER_E = 0x65;
const TYPOGRAPHIC_MINUS = Buffer.from('−');
/** No-break space, narrow no-break space, thin space and typographic apostrophe. */
const WIDE_SEPARATORS = ['\u00a0', '\u202f', '\u2009', '’'].map((character) => Buffer.from(character));
const MOST_EXPONENT_DIGITS = 4;
const INT64_DIGITS = 19;

const standsAt = (bytes: Buffer, at: number, sought: Buffer) =>
  sought.every((byte, index) => bytes[at + index] === byte);

/** The length of the thousands separator at `at`, or 0. */
function separatorLength(bytes: Buffer, at: number): number {
  const byte = bytes[at];
  if (byte < 0x80) return +(byte === POINT || byte === COMMA || byte === SPACE || byte === APOSTROPHE);
  return WIDE_SEPARATORS.find((separator) => standsAt(bytes, at, separator))?.length ?? 0;
}

/** The number that was read last. One instance serves any number of values. */
export class NumberParser {
  negative = false;
  /** It has a `+` or a leading zero, as codes and phone numbers do, or is like the code `12E3`. */
  looksLikeCode = false;
  /** False for NaN and the infinities, of which only `toDouble` tells more. */
  finite = true;
  /** Digits before the decimal mark, without leading zeros, and after it. */
  whole = 0;
  scale = 0;
  hasExponent = false;
  exponent = 0;
  /** The first byte of its thousands separator, or 0. */
  separator = 0;
  /** The decimal mark that it has, or that its thousands separator implies, or 0. */
  mark = 0;
  /** Like `1.234` or `1,234`. It counts as a whole number unless `resolve` finds otherwise. */
  ambiguous = false;
  /** Its digits as one whole number: see `arithmetic.ts`. */
  private near = 0.5;
  private low = 0;
  /** What `unsigned` gave, or NaN. */
  private size = NaN;
  private bytes: Buffer = Buffer.alloc(0);
  private digitsStart = 0;
  private digitsEnd = 0;

  read(bytes: Buffer, start: number, end: number): boolean {
    let at = start;
    const sign = bytes[at];
    if (sign === MINUS || sign === PLUS) at++;
    else if (sign > 0x7f && standsAt(bytes, at, TYPOGRAPHIC_MINUS)) at += TYPOGRAPHIC_MINUS.length;
    this.negative = at > start && sign !== PLUS;
    if (this.bytes !== bytes) this.bytes = bytes;
    this.size = NaN;
    this.finite = true;
    this.ambiguous = this.hasExponent = false;
    this.near = this.low = this.scale = this.exponent = this.separator = this.mark = 0;

    const first = (this.digitsStart = at);
    at = this.digitsEnd = this.addDigits(bytes, at, end);
    this.whole = at - first;
    this.looksLikeCode = sign === PLUS;
    if (bytes[first] === ZERO) {
      this.looksLikeCode ||= at - first > 1;
      for (let zero = first; zero < at && bytes[zero] === ZERO; zero++) this.whole--;
    }
    return at === end ? at > first : this.readRest(bytes, at, end);
  }

  /** Reads it with this decimal mark. False if it was written with the other. */
  resolve(mark: number): boolean {
    if (!this.ambiguous) return this.mark === 0 || this.mark === mark;
    if (this.separator === mark) this.groupToFraction();
    return true;
  }

  get isZero(): boolean {
    return this.near === 0;
  }

  get trailingZeros(): number {
    let at = this.digitsEnd;
    while (at > this.digitsStart && this.bytes[at - 1] === ZERO) at--;
    return this.digitsEnd - at;
  }

  /** Whether its digits, taken as a whole number with its sign, fit 64 bits. */
  get fitsLong(): boolean {
    if (this.near < 9e18) return true;
    const high = highWord(this.near, this.low);
    return high < 2 ** 31 || (this.negative && high === 2 ** 31 && this.low === 0);
  }

  /** The nearest double. */
  toDouble(): number {
    const size = this.unsigned();
    return this.negative ? -size : size;
  }

  /** Whether the shortest text of its double is this very number. */
  get survivesDouble(): boolean {
    const { near } = this;
    const power = this.exponent - this.scale;
    if (!this.finite || (near < 1e15 && Math.abs(power) < 290)) return true;
    const lastDigit = this.bytes[this.digitsEnd - 1] - ZERO;
    const isQuick = near < 1e17 && power < 0 && -power < TENS.length;
    if (isQuick && isShortest(near, this.low, TENS[-power], this.unsigned(), lastDigit)) return true;
    return this.isSpelledShortest();
  }

  private isSpelledShortest(): boolean {
    const shortest = this.toDouble()
      .toExponential()
      .replace(/e.*|[-.]/g, '');
    const written = this.digits().replace(/^0+/, '');
    return this.isZero || (shortest !== '0' && written === shortest.padEnd(written.length, '0'));
  }

  /** The number times 10^`scale`, if that is whole and has at most `precision` digits. */
  toUnscaled(scale: number, precision: number): bigint | undefined {
    if (!this.finite) return undefined;
    const digits = this.digits().replace(/^0+/, '');
    const length = digits.length + scale + this.exponent - this.scale;
    if (digits === '') return 0n;
    if (length > precision || length < 1 || /[^0]/.test(digits.slice(length))) return undefined;
    const size = BigInt(digits.slice(0, length).padEnd(length, '0'));
    return this.negative ? -size : size;
  }

  /** Adds `toUnscaled` to a 64-bit column, or says that it does not fit. */
  addUnscaledTo(column: FixedBuilder, scale: number, precision = INT64_DIGITS): boolean {
    const shift = scale + this.exponent - this.scale;
    if (shift === 0 && this.near < 1e9 && precision >= 9) {
      const value = this.negative ? 0 - this.low : this.low;
      column.addWords(value >> 31, value);
      return true;
    }
    return this.addShiftedTo(column, scale, shift, precision);
  }

  private addShiftedTo(column: FixedBuilder, scale: number, shift: number, precision: number): boolean {
    const near = shift >= 0 && shift < TENS.length && this.finite ? this.near * TENS[shift] : NaN;
    if (
      near < 0.9 * TENS[precision] ||
      (shift === 0 && precision === INT64_DIGITS && this.finite && this.fitsLong)
    ) {
      const sign = this.negative ? -1 : 1;
      const low = Math.imul(this.low, sign * TENS[shift]);
      column.addWords(highWord(sign * near, low), low);
      return true;
    }
    const value = this.toUnscaled(scale, precision);
    if (value === undefined || value !== BigInt.asIntN(64, value)) return false;
    column.addBigInt(value);
    return true;
  }

  private unsigned(): number {
    const { near } = this;
    if (!Number.isNaN(this.size)) return this.size;
    if (!this.finite) return near;
    const power = this.exponent - this.scale;
    let size = NaN;
    if (Math.abs(power) < TENS.length) {
      if (near < 9e15) size = power < 0 ? near / TENS[-power] : near * TENS[power];
      else if (near < 1e19 && power < 0) size = nearestQuotient(near, this.low, TENS[-power]);
    }
    return (this.size = Number.isNaN(size) ? Number(`${this.digits()}e${power}`) : size);
  }

  private digits(): string {
    return this.bytes.toString('latin1', this.digitsStart, this.digitsEnd).replace(/\D/g, '');
  }

  /** Takes up to nine at a time, which fit an integer. */
  private addDigits(bytes: Buffer, start: number, end: number): number {
    for (let at = start; ;) {
      const stop = Math.min(end, at + 9);
      let value = 0;
      let factor = 1;
      for (; at < stop; at++) {
        const digit = bytes[at] - ZERO;
        if (digit >>> 0 > 9) break;
        value = (value * 10 + digit) | 0;
        factor = (factor * 10) | 0;
      }
      this.near = this.near * factor + value;
      this.low = (Math.imul(this.low, factor) + value) | 0;
      if (at < stop || at >= end) return at;
    }
  }

  /** All that may follow the first digits. */
  private readRest(bytes: Buffer, from: number, end: number): boolean {
    const leading = from - this.digitsStart;
    let at = leading > 0 && leading <= 3 && leading === this.whole ? this.readGroups(bytes, from, end) : from;
    const byte = bytes[at];
    if (at < end && (byte === POINT || byte === COMMA) && byte !== this.separator) {
      const point = at;
      at = this.addDigits(bytes, point + 1, end);
      this.scale = at - point - 1;
      this.mark = byte;
      if (this.scale === 0) return false;
    } else if (leading === 0) return this.readWord(bytes, at, end);
    else if (this.separator === POINT || this.separator === COMMA) {
      this.ambiguous = this.whole === leading + 3;
      if (!this.ambiguous) this.mark = this.separator === POINT ? COMMA : POINT;
    }
    this.digitsEnd = at;
    return at === end || this.readExponent(bytes, at, end);
  }

  private readGroups(bytes: Buffer, from: number, end: number): number {
    for (let at = from; ;) {
      if (at === end) return at;
      const group = at + separatorLength(bytes, at);
      const after = group + 3;
      if (group === at || after > end || (after < end && isDigit(bytes[after]))) return at;
      if (bytes[at] !== bytes[from]) return at;
      if (!(isDigit(bytes[group]) && isDigit(bytes[group + 1]) && isDigit(bytes[group + 2]))) return at;
      this.separator = bytes[at];
      this.whole += 3;
      at = this.addDigits(bytes, group, after);
    }
  }

  private groupToFraction(): void {
    this.mark = this.separator;
    this.separator = 0;
    this.whole -= this.scale = 3;
    this.size = NaN;
    this.ambiguous = false;
  }

  private readExponent(bytes: Buffer, from: number, end: number): boolean {
    if (this.ambiguous) this.groupToFraction();
    if ((bytes[from] | LOWER) !== LETTER_E || this.separator !== 0) return false;
    const sign = bytes[from + 1];
    const first = sign === MINUS || sign === PLUS ? from + 2 : from + 1;
    if (first >= end || end - first > MOST_EXPONENT_DIGITS) return false;
    let size = 0;
    for (let at = first; at < end; at++) {
      if (!isDigit(bytes[at])) return false;
      size = size * 10 + bytes[at] - ZERO;
    }
    this.exponent = sign === MINUS ? 0 - size : size;
    this.looksLikeCode ||= first === from + 1 && this.scale === 0 && this.whole !== 1;
    return (this.hasExponent = true);
  }

  private readWord(bytes: Buffer, at: number, end: number): boolean {
    const isNaN = spells(bytes, at, end, 'nan');
    this.near = isNaN ? NaN : Infinity;
    this.finite = this.looksLikeCode = false;
    return isNaN || spells(bytes, at, end, 'inf') || spells(bytes, at, end, 'infinity');
  }
}
