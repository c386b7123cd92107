/** Min and max statistics. Readers skip data by them, so none are written when in doubt. */
import { isUtf8 } from 'buffer';
import type { ValueType } from '../../../../common/values';
import { viewAs } from '../../basics/bytes';
import { DAY_NANOS } from '../../basics/calendar';
import { bigIntAt, floatsOf, wordsPerValue, type DenseColumn } from '../../columns/dense/column';

/** A number for a float. A Buffer for strings, bytes and UUIDs. Otherwise a bigint: unscaled, or a count. */
export type Bound = number | bigint | Buffer;
export type Bounds = [min: Bound, max: Bound];

/** Longer bounds would swell the footer, and nobody looks such values up by range. */
const LONGEST = 1024;

export class MinMax {
  private found?: Bounds;

  constructor(private readonly type: ValueType) {}

  add(values: DenseColumn): void {
    if (values.count > 0) this.include(rangeOf(values, this.type));
  }

  merge(other: MinMax): void {
    this.include(other.found);
  }

  get range(): Bounds | undefined {
    const usable = (bound: Bound) =>
      Buffer.isBuffer(bound)
        ? bound.length <= LONGEST && (this.type.kind !== 'string' || isUtf8(bound))
        : !Number.isNaN(bound);
    return this.found?.every(usable) ? this.found : undefined;
  }

  private include(range: Bounds | undefined): void {
    const [ours, theirs] = [this.found ?? range, range];
    if (ours && theirs) this.found = [extreme(ours[0], theirs[0], -1), extreme(ours[1], theirs[1], 1)];
  }
}

/** Readers disagree on where NaN sorts, so it spreads to both bounds. */
function extreme(a: Bound, b: Bound, side: -1 | 1): Bound {
  if (typeof a === 'number') return (side < 0 ? Math.min : Math.max)(a, b as number);
  const order = Buffer.isBuffer(a) ? a.compare(b as Buffer) : a < (b as bigint) ? -1 : 1;
  return order === side ? a : b;
}

function rangeOf(values: DenseColumn, type: ValueType): Bounds | undefined {
  const { words, count } = values;
  switch (type.kind) {
    case 'float':
      return floatRange(floatsOf(values, type));
    case 'string':
    case 'bytes':
      return textRange(values);
    case 'uuid': {
      const offsets = new Int32Array(count + 1).map((_, at) => 16 * at);
      return textRange({ ...values, bytes: viewAs(Uint8Array, words), offsets });
    }
    case 'geometry':
    case 'interval':
    case 'list':
    case 'map':
    case 'struct':
      return undefined;
    default:
      return integerRange(values, wordsPerValue(type), type.kind !== 'integer' || type.signed);
  }
}

function floatRange(floats: Float32Array | Float64Array): Bounds {
  let min = Infinity;
  let max = -Infinity;
  for (let n = 0; n < floats.length; n++) {
    const value = floats[n];
    if (value < min) min = value;
    if (value > max) max = value;
    if (value !== value) return [NaN, NaN];
  }
  // Either zero may be among the values.
  return [min === 0 ? -0 : min, max === 0 ? 0 : max];
}

const SIGN = 1 << 31;

function integerRange({ words, days, count }: DenseColumn, width: number, signed: boolean): Bounds {
  if (signed && !days && width <= 2) {
    const range = width === 1 ? wordRange(words) : roundedRange(words);
    if (range.every(Number.isSafeInteger)) return [BigInt(range[0]), BigInt(range[1])];
  }
  // Flipping the sign bit makes unsigned words compare as signed ones do.
  const flip = signed ? 0 : SIGN;
  const isBelow = (a: number, b: number) => {
    if (days && days[a] !== days[b]) return days[a] < days[b];
    let word = width - 1;
    while (word > 0 && words[a * width + word] === words[b * width + word]) word--;
    const mask = word === width - 1 ? flip : SIGN;
    return (words[a * width + word] ^ mask) < (words[b * width + word] ^ mask);
  };
  const [min, max] = extremesBy(isBelow, count);
  const valueAt = (n: number) => {
    const value = bigIntAt(words, width, n) + (days ? BigInt(days[n]) * DAY_NANOS : 0n);
    return signed ? value : BigInt.asUintN(32 * width, value);
  };
  return [valueAt(min), valueAt(max)];
}

function wordRange(words: Int32Array): number[] {
  let min = words[0];
  let max = min;
  for (let at = 1; at < words.length; at++) {
    min = Math.min(min, words[at]);
    max = Math.max(max, words[at]);
  }
  return [min, max];
}

/** Of values of two words, by way of doubles, which is several times quicker, and exact for most columns. */
function roundedRange(words: Int32Array): number[] {
  let min = Infinity;
  let max = -Infinity;
  for (let at = 0; at < words.length; at += 2) {
    const value = words[at + 1] * 2 ** 32 + (words[at] >>> 0);
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return [min, max];
}

function extremesBy(isBelow: (a: number, b: number) => boolean, count: number): [number, number] {
  let min = 0;
  let max = 0;
  for (let n = 1; n < count; n++) {
    if (isBelow(max, n)) max = n;
    else if (isBelow(n, min)) min = n;
  }
  return [min, max];
}

function extremeEntries({ bytes, offsets, keys, count }: DenseColumn): [number, number] {
  const seen = keys && offsets.length < count ? new Uint8Array(offsets.length) : undefined;
  const first = keys ? keys[0] : 0;
  const extremes: [number, number] = [first, first];
  for (let n = 1; n < count; n++) {
    const entry = keys ? keys[n] : n;
    if (seen?.[entry]) continue;
    if (seen) seen[entry] = 1;
    if (sortsBefore(bytes, offsets, extremes[1], entry)) extremes[1] = entry;
    else if (sortsBefore(bytes, offsets, entry, extremes[0])) extremes[0] = entry;
  }
  return extremes;
}

function textRange(values: DenseColumn): Bounds {
  const { bytes, offsets } = values;
  const [min, max] = extremeEntries(values);
  // One byte more than a bound may have is enough to sort it, and to know that it is too long.
  const startOf = (entry: number) =>
    Buffer.from(bytes.subarray(offsets[entry], Math.min(offsets[entry + 1], offsets[entry] + LONGEST + 1)));
  return [startOf(min), startOf(max)];
}

function sortsBefore(bytes: Uint8Array, offsets: Int32Array, a: number, b: number): boolean {
  const ours = offsets[a];
  const theirs = offsets[b];
  const ourLength = offsets[a + 1] - ours;
  const theirLength = offsets[b + 1] - theirs;
  const shared = Math.min(ourLength, theirLength, LONGEST + 1);
  let at = 0;
  while (at < shared && bytes[ours + at] === bytes[theirs + at]) at++;
  return at < shared ? bytes[ours + at] < bytes[theirs + at] : ourLength < theirLength;
}
