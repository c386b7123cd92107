/** Whole numbers as digits. Each function stores at `at` and returns the position after what it stored. */
import { MINUS, ZERO } from '../../basics/ascii';
import { remainder, toDouble } from '../../basics/int64';

/** The four digits of each number below 10,000, as a little-endian word. */
const QUADS = Int32Array.from({ length: 10_000 }, (_, n) => {
  const digit = (unit: number) => ZERO + (Math.floor(n / unit) % 10);
  return digit(1000) | (digit(100) << 8) | (digit(10) << 16) | (digit(1) << 24);
});

/** The last `width` digits (1 to 4) of a number below 10,000. */
export function putQuad(view: DataView, at: number, value: number, width: number): number {
  view.setInt32(at, QUADS[value] >> (32 - 8 * width), true);
  return at + width;
}

/** A number below 2^31 and below 10^width, with leading zeros up to `width` (1 to 12). */
export function putPadded(view: DataView, at: number, value: number, width: number): number {
  if (width <= 4) return putQuad(view, at, value, width);
  const upper = (value / 10_000) | 0;
  if (width <= 8) at = putQuad(view, at, upper, width - 4);
  else {
    const top = (upper / 10_000) | 0;
    at = putQuad(view, putQuad(view, at, top, width - 8), upper - top * 10_000, 4);
  }
  return putQuad(view, at, value - upper * 10_000, 4);
}

/** Arithmetic in place of branches, which values of mixed lengths would keep mispredicting. */
function putShort(view: DataView, at: number, value: number): number {
  const width = 1 + ((9 - value) >>> 31) + ((99 - value) >>> 31) + ((999 - value) >>> 31);
  return putQuad(view, at, value, width);
}

/** From 0 to 2^31 - 1. */
export function putNatural(view: DataView, at: number, value: number): number {
  if (value < 10_000) return putShort(view, at, value);
  const upper = (value / 10_000) | 0;
  if (upper < 10_000) at = putShort(view, at, upper);
  else {
    const top = (upper / 10_000) | 0;
    at = putQuad(view, putShort(view, at, top), upper - top * 10_000, 4);
  }
  return putQuad(view, at, value - upper * 10_000, 4);
}

export function putInt32(view: DataView, at: number, value: number): number {
  if (value === -0x80000000) return putInt64(view, at, -1, value);
  const sign = value >> 31;
  view.setUint8(at, MINUS);
  return putNatural(view, at - sign, ((value ^ sign) - sign) | 0);
}

/** From 0 to 2^53. */
export function putWhole(view: DataView, at: number, value: number): number {
  if (value <= 0x7fffffff) return putNatural(view, at, value | 0);
  const upper = Math.floor(value / 1e8);
  return putPadded(view, putNatural(view, at, upper | 0), (value - upper * 1e8) | 0, 8);
}

export function putUint64(view: DataView, at: number, high: number, low: number): number {
  if (high === 0 && low >= 0) return putNatural(view, at, low);
  let upper = Math.floor(toDouble(high >>> 0, low) / 1e8);
  let rest = remainder(low, upper, 1e8);
  if (rest < 0 || rest >= 1e8) {
    const carry = Math.sign(rest);
    upper += carry;
    rest -= carry * 1e8;
  }
  return putPadded(view, putWhole(view, at, upper), rest | 0, 8);
}

export function putInt64(view: DataView, at: number, high: number, low: number): number {
  if (high >= 0) return putUint64(view, at, high, low);
  view.setUint8(at, MINUS);
  return putUint64(view, at + 1, (~high + (low === 0 ? 1 : 0)) | 0, -low | 0);
}

export function putAscii(view: DataView, at: number, text: string): number {
  for (let i = 0; i < text.length; i++) view.setUint8(at + i, text.charCodeAt(i));
  return at + text.length;
}
