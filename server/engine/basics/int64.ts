/** Arithmetic on 64-bit integers held as two 32-bit words, which avoids a BigInt for each value. */
import { DAY_SECONDS } from './calendar';

const TWO_32 = 2 ** 32;

/**
 * What is left of a 64-bit number, given by its low word, after `quotient` times `divisor`. A quotient worked
 * out in doubles is nearly right, so what is left is small, and the low words alone give it exactly.
 */
export function remainder(low: number, quotient: number, divisor: number): number {
  return (low - Math.imul(quotient, divisor)) | 0;
}

/** The nearest double to a signed 64-bit number. */
export function toDouble(high: number, low: number): number {
  return high * TWO_32 + (low >>> 0);
}

/** A 64-bit count of a time unit, split into day, second and fraction. One instance is refilled for every value. */
export class TimeParts {
  day = 0;
  second = 0;
  fraction = 0;

  set(high: number, low: number, perSecond: number): this {
    let seconds = Math.floor(toDouble(high, low) / perSecond);
    let days = 0;
    if (Math.abs(seconds) > 1e14) {
      // Millions of years away, doubles no longer tell one second from the next.
      const count = (BigInt(high) << 32n) | BigInt(low >>> 0);
      const perDay = BigInt(perSecond * DAY_SECONDS);
      const rest = Number(count % perDay);
      days = Number(count / perDay);
      seconds = Math.floor(rest / perSecond);
      low = rest | 0;
    }
    let fraction = remainder(low, seconds, perSecond);
    if (fraction < 0 || fraction >= perSecond) {
      const carry = Math.floor(fraction / perSecond);
      seconds += carry;
      fraction -= carry * perSecond;
    }
    const day = Math.floor(seconds / DAY_SECONDS);
    this.day = days + day;
    this.second = (seconds - day * DAY_SECONDS) | 0;
    this.fraction = fraction | 0;
    return this;
  }
}

export const floorDivide = (a: bigint, b: bigint) => a / b - (a % b < 0n ? 1n : 0n);
