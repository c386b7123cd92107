/** What the numbers of a field have in common. */
import type { ValueType } from '../../../../common/values';
import { POINT } from '../../basics/ascii';
import { NumberParser } from '../text/numbers';
import type { Tape } from './tape';

/** The widest decimal that other programs read. */
const DECIMAL_DIGITS = 38;
export const UINT64_DIGITS = 20;
/** A double holds every whole number of this many digits. */
const DOUBLE_DIGITS = 15;

/** What some number was. */
const FRACTION = 1,
  NEGATIVE = 2,
  PAST_LONG = 4,
  PAST_UNSIGNED = 8,
  PAST_DOUBLE = 16,
  PAST_DECIMAL = 32;

const number = new NumberParser();

/** Unset for one whose exponent is beyond all types. */
export function numberAt({ bytes, starts, ends }: Tape, token: number): NumberParser | undefined {
  return number.read(bytes, starts[token], ends[token]) && number.resolve(POINT) ? number : undefined;
}

export class JsonNumbers {
  private seen = 0;
  /** The most digits before and after the point. */
  private whole = 0;
  private scale = 0;

  add(value: NumberParser | undefined): void {
    if (!value) this.seen |= FRACTION | PAST_DOUBLE | PAST_DECIMAL;
    else if (!value.finite || (value.negative && value.isZero)) this.seen |= FRACTION | PAST_DECIMAL;
    else {
      const { whole, scale, exponent } = value;
      if (whole + exponent > this.whole) this.whole = whole + exponent;
      if (scale - exponent > this.scale) this.scale = scale - exponent;
      if (scale > 0 || value.hasExponent) this.seen |= FRACTION;
      else if (value.negative) this.seen |= value.fitsLong ? NEGATIVE : NEGATIVE | PAST_LONG;
      else if (!value.fitsLong) {
        const unsigned = value.toUnscaled(0, UINT64_DIGITS) ?? 2n ** 64n;
        this.seen |= unsigned < 2n ** 64n ? PAST_LONG : PAST_LONG | PAST_UNSIGNED;
      }
      if (!(this.seen & PAST_DOUBLE) && !value.survivesDouble) this.seen |= PAST_DOUBLE;
    }
  }

  absorb(other: JsonNumbers): void {
    this.seen |= other.seen;
    this.whole = Math.max(this.whole, other.whole);
    this.scale = Math.max(this.scale, other.scale);
  }

  /** Long whole numbers are ids, which a search must not round. */
  get searchedAsDoubles(): boolean {
    return (this.seen & FRACTION) !== 0 || this.whole <= DOUBLE_DIGITS;
  }

  /** The plainest type that holds every one exactly, if there is any. */
  type(): ValueType | undefined {
    const { seen, scale } = this;
    if (!(seen & (FRACTION | PAST_LONG))) return { kind: 'integer', bits: 64, signed: true };
    if (!(seen & (FRACTION | NEGATIVE | PAST_UNSIGNED))) return { kind: 'integer', bits: 64, signed: false };
    if (seen & FRACTION && !(seen & PAST_DOUBLE)) return { kind: 'float', bits: 64 };
    const precision = this.whole + scale;
    return seen & PAST_DECIMAL || precision > DECIMAL_DIGITS
      ? undefined
      : { kind: 'decimal', precision, scale };
  }
}
