/**
 * Exact work on up to 19 digits without `BigInt`. Such a number is held as `near`, a double close to it, and
 * `low`, its lowest 32 bits. Together they give every bit.
 */

const WORD = 0x1_0000_0000;
/** Far more than the error of the steps here. A result that this could tip is left to the slow way. */
const MARGIN = 1e-9;

export const POWERS_OF_TEN = Float64Array.from({ length: 64 }, (_, power) => Number(`1e${power}`));
/** Those that a double holds exactly. */
export const TENS = POWERS_OF_TEN.slice(0, 23);

export function highWord(near: number, low: number): number {
  return Math.floor((near - (low >>> 0)) / WORD + 0.5);
}

/** The exact `a * b - product`, where `product` is the rounded `a * b` (Dekker's method). */
export function productError(a: number, b: number, product: number): number {
  const aSpread = a * 134217729;
  const bSpread = b * 134217729;
  const aHigh = aSpread - (aSpread - a);
  const bHigh = bSpread - (bSpread - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/** The number minus `quotient * divisor`, with the product's rounding error taken into account. */
function excess(near: number, low: number, quotient: number, divisor: number): number {
  const product = quotient * divisor;
  return near - product + ((low - (near | 0)) | 0) - productError(quotient, divisor, product);
}

/** `value + step`, or NaN where that lies too close to the middle of two doubles. */
function safeSum(value: number, step: number): number {
  const sum = value + step * (1 + MARGIN);
  return sum === value + step * (1 - MARGIN) ? sum : NaN;
}

/** The double nearest to the number divided by one of `TENS`, or NaN where that is too close to call. */
export function nearestQuotient(near: number, low: number, divisor: number): number {
  const rough = near / divisor;
  return safeSum(rough, excess(near, low, rough, divisor) / divisor);
}

/** True only where it is certain that the number's digits are the shortest text of `value`, its nearest quotient. */
export function isShortest(
  near: number,
  low: number,
  divisor: number,
  value: number,
  lastDigit: number,
): boolean {
  const off = excess(near, low, value, divisor);
  // No text of this length is closer, and neither neighbour with one digit less gives the same double.
  return (
    Math.abs(off) < 0.5 - MARGIN &&
    safeSum(value, (off - lastDigit) / divisor) < value &&
    safeSum(value, (off - lastDigit + 10) / divisor) > value
  );
}
