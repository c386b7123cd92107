/**
 * Finite floats as the shortest text that reads back the same, laid out as JavaScript does it. A value is
 * scaled until all its digits are before the point. The answer is then the roundest whole number that lies
 * nearer to it than to its neighbours.
 */
import { POWERS_OF_TEN, productError } from '../../basics/arithmetic';
import { MINUS, POINT, ZERO } from '../../basics/ascii';
import { putAscii, putNatural, putPadded } from './digits';

export const MAX_FLOAT_LENGTH = 32;

const LOG10_2 = Math.log10(2);
/** Far above the rounding error of a scaled value. A closer call is settled exactly. */
const TOLERANCE = 1e-6;

const bits = new DataView(new ArrayBuffer(8));
const TWO_BIAS = 160;
const POWERS_OF_TWO = Float64Array.from({ length: 2 * TWO_BIAS }, (_, n) => 2 ** (n - TWO_BIAS));

function binaryExponent(value: number): number {
  bits.setFloat64(0, value, true);
  return (bits.getInt32(4, true) >> 20) - 1023;
}

function scale(value: number, power: number): number {
  return power >= 0 ? value * POWERS_OF_TEN[power] : value / POWERS_OF_TEN[-power];
}

/** The power of ten that gives `value` this many digits before the point. */
function powerFor(value: number, exponent: number, digits: number): number {
  const power = (digits - 1 - Math.floor(exponent * LOG10_2)) | 0;
  return scale(value, power) < POWERS_OF_TEN[digits] ? power : power - 1;
}

function trimZeros(view: DataView, end: number): number {
  while (view.getUint8(end - 1) === ZERO) end--;
  return end;
}

/** Nine digits in `upper`, and eight more in `lower`, of which `whole` come before the point. */
function putDigits(view: DataView, at: number, upper: number, lower: number, whole: number): number {
  const exponential = whole < -5 || whole > 21;
  const leadingZeros = whole <= 0 && !exponential;
  const start = at + (leadingZeros ? 2 - whole : 1);
  if (leadingZeros) {
    view.setInt32(at, 0x30302e30, true); // 0.00
    view.setInt32(at + 4, 0x30303030, true);
  }
  let end = putPadded(view, start, upper, 9);
  if (lower !== 0) end = putPadded(view, end, lower, 8);
  end = trimZeros(view, end);
  if (leadingZeros) return end;

  const point = at + (exponential ? 1 : whole);
  for (let i = at; i < point; i++) view.setUint8(i, i + 1 < end ? view.getUint8(i + 1) : ZERO);
  view.setUint8(point, POINT);
  if (end <= point + 1) end = point;
  if (!exponential) return end;
  return putNatural(view, putAscii(view, end, whole > 0 ? 'e+' : 'e-'), Math.abs(whole - 1));
}

/** Rounds halves up. Unlike `Math.round`, it compiles to no branch. */
function nearest(value: number): number {
  return Math.floor(value + 0.5);
}

/** From 1e-5 to 1e15, where the scaling power of ten is itself an exact double. */
function putLongDouble(view: DataView, at: number, value: number): number {
  const exponent = binaryExponent(value);
  const power = powerFor(value, exponent, 17);
  const scaled = value * POWERS_OF_TEN[power];
  let upper = Math.floor(scaled * 1e-8);
  const exact = scaled - upper * 1e8 + productError(value, POWERS_OF_TEN[power], scaled);
  const reach = POWERS_OF_TWO[TWO_BIAS + exponent - 53] * POWERS_OF_TEN[power];

  let step = 100;
  let lower = nearest(exact * 0.01) * 100;
  if (Math.abs(lower - exact) > reach + TOLERANCE) {
    step = 10;
    lower = nearest(exact * 0.1) * 10;
    if (Math.abs(lower - exact) > reach + TOLERANCE) {
      step = 1;
      lower = nearest(exact);
    }
  }
  // A power of two has less reach below than above, but in this range it is a short decimal, met exactly.
  const sure = Math.abs(lower - exact) < Math.min(reach, step / 2) - TOLERANCE;
  const carry = Math.floor(lower / 1e8);
  upper += carry;
  if (!sure || upper < 1e8 || upper >= 1e9) return putAscii(view, at, String(value));
  return putDigits(view, at, upper | 0, (lower - carry * 1e8) | 0, 17 - power);
}

/** Negative zero keeps its point, or readers would take it for the integer 0. */
function putZero(view: DataView, at: number, value: number): number {
  return putAscii(view, at, Object.is(value, -0) ? '-0.0' : '0');
}

export function putDouble(view: DataView, at: number, signed: number): number {
  if (signed === 0) return putZero(view, at, signed);
  view.setUint8(at, MINUS);
  at += +(signed < 0);
  const value = Math.abs(signed);

  // Most measurements and prices have few decimals. With 15 digits at most, only one such text can fit.
  const millionths = nearest(value * 1e6);
  if (value < 1e9 && millionths / 1e6 === value) {
    const whole = value | 0;
    const fraction = (millionths - whole * 1e6) | 0;
    at = putNatural(view, at, whole);
    if (fraction === 0) return at;
    view.setUint8(at, POINT);
    return trimZeros(view, putPadded(view, at + 1, fraction, 6));
  }
  return value >= 1e-5 && value < 1e15 ? putLongDouble(view, at, value) : putAscii(view, at, String(value));
}

/** Has the sign of `value * 10^power - whole`, where `scaled` is that product in doubles. */
function compare(value: number, power: number, scaled: number, whole: number): number {
  return Math.abs(scaled - whole) > TOLERANCE ? scaled - whole : compareExactly(value, power, whole);
}

function compareExactly(value: number, power: number, whole: number): number {
  // Any float, and any point halfway between two, is a multiple of 2^-151.
  const left = BigInt(value * 2 ** 151) * 10n ** BigInt(Math.max(power, 0));
  const right = BigInt(whole * 2 ** 151) * 10n ** BigInt(Math.max(-power, 0));
  return Number(left - right);
}

export function putFloat(view: DataView, at: number, signed: number): number {
  if (signed === 0) return putZero(view, at, signed);
  view.setUint8(at, MINUS);
  at += +(signed < 0);
  const value = Math.abs(signed);
  if (value < 2 ** 24 && (value | 0) === value) return putNatural(view, at, value | 0);

  const exponent = binaryExponent(value);
  const subnormal = exponent < -126;
  const reach = POWERS_OF_TWO[TWO_BIAS + (subnormal ? -126 : exponent) - 24];
  const narrowBelow = exponent > -126 && value === POWERS_OF_TWO[TWO_BIAS + exponent];
  const from = value - (narrowBelow ? reach / 2 : reach);
  const to = value + reach;
  const power = powerFor(value, exponent, 9);
  const scaled = scale(value, power);
  const scaledFrom = scale(from, power);
  const scaledTo = scale(to, power);

  // A normal float reaches at most one multiple of 1,000, so rounder numbers need no search of their own.
  for (let step = subnormal ? 1e8 : 1000; ; step /= 10) {
    const below = Math.floor(scaled / step) * step;
    const above = below + step;
    const belowRoom = -compare(from, power, scaledFrom, below);
    const aboveRoom = compare(to, power, scaledTo, above);
    if (belowRoom < 0 && aboveRoom < 0) continue;
    // Text that falls exactly between two floats reads back as the even one.
    const even = (belowRoom === 0 || aboveRoom === 0) && (value / reach) % 4 === 0;
    const belowFits = belowRoom > 0 || (belowRoom === 0 && even);
    let up = aboveRoom > 0 || (aboveRoom === 0 && even);
    if (!belowFits && !up) continue;
    if (belowFits && up) {
      const lean = compare(value, power, scaled, below + step / 2);
      up = lean > 0 || (lean === 0 && (above / step) % 2 === 0);
    }
    const digits = up ? above : below;
    return digits < 1e9
      ? putDigits(view, at, digits | 0, 0, 9 - power)
      : putDigits(view, at, 1e8, 0, 10 - power);
  }
}
