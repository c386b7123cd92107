/** Finds the type that holds every number of a field exactly. */
import type { Column, ValueType } from '../../../../../common/values';
import { fitsLong, numeralOf, unscaled, wholeDigits } from '../../../basics/exact';
import { ExactDecimal } from './decimal';

const INT64: ValueType = { kind: 'integer', bits: 64, signed: true };
const UINT64: ValueType = { kind: 'integer', bits: 64, signed: false };

/** Whether a 32-bit float is written with these very digits. */
function isFloat32(value: number): boolean {
  const narrow = Math.fround(value);
  // Any six digits survive the trip, except in subnormal numbers.
  for (let digits = Math.abs(value) < 2 ** -126 ? 1 : 6; digits <= 9 && Number.isFinite(value); digits++) {
    const shortest = Number(narrow.toPrecision(digits));
    if (Math.fround(shortest) === narrow) return shortest === value;
  }
  return !Number.isFinite(value);
}

export class NumberType {
  private readonly seen = { bigint: false, decimal: false, notFinite: false, notWhole: false };
  private narrow: boolean;
  /** Of the whole numbers. */
  private least: number | bigint = 0;
  private most: number | bigint = 0;
  /** Digits before and after the point. */
  private digits = 0;
  private scale = 0;

  /** `before` is the type that the field had in the file. It stays where it still holds the values. */
  constructor(
    private readonly path: string,
    private readonly before?: ValueType,
  ) {
    this.narrow = before?.kind === 'float' && before.bits === 32;
  }

  /** Returns the value as text. */
  add(value: number | bigint | ExactDecimal): string {
    const { seen } = this;
    const text = Object.is(value, -0) ? '-0' : String(value);
    if (typeof value === 'number') {
      this.narrow &&= isFloat32(value);
      seen.notWhole ||= !Number.isSafeInteger(value);
      if (!Number.isFinite(value)) {
        seen.notFinite = true;
        return text;
      }
    } else seen[typeof value === 'bigint' ? 'bigint' : 'decimal'] = true;

    const numeral = numeralOf(text);
    this.digits = Math.max(this.digits, wholeDigits(numeral));
    this.scale = Math.max(this.scale, -numeral.exponent);
    if (this.scale === 0) {
      const whole = value instanceof ExactDecimal ? unscaled(text, 0) : value;
      if (whole < this.least) this.least = whole;
      if (whole > this.most) this.most = whole;
    }
    return text;
  }

  column(): Omit<Column, 'name'> {
    const { before, seen, scale, digits } = this;
    const wasWhole = before?.kind === 'integer' || before?.kind === 'duration';
    if (!seen.bigint && !seen.decimal && (seen.notWhole || !wasWhole)) {
      return { type: { kind: 'float', bits: this.narrow ? 32 : 64 } };
    }
    if (seen.notFinite) throw new Error(`"${this.path}" mixes NaN or Infinity with exact numbers`);
    const integer =
      !seen.decimal && !seen.notWhole && [before, INT64, UINT64].find((type) => this.fits(type));
    if (integer) return { type: integer };
    const stays =
      before?.kind === 'decimal' && before.scale >= scale && before.precision - before.scale >= digits;
    const type: ValueType = stays
      ? before
      : { kind: 'decimal', precision: Math.max(38, digits + scale), scale };
    return type.scale === 0 && this.fits(INT64) ? { type, fitsLong: true } : { type };
  }

  private fits(type?: ValueType): boolean {
    const { least, most } = this;
    if (type?.kind === 'duration') return fitsLong(least) && fitsLong(most);
    if (type?.kind !== 'integer') return false;
    const bound = 2 ** (type.signed ? type.bits - 1 : type.bits);
    return least >= (type.signed ? -bound : 0) && most < bound;
  }
}
