/** Runs of one leaf's values, without nulls, in Arrow's layout but with no type yet. */
import { viewAs } from '../../basics/bytes';
import { sum } from '../../basics/collections';

export interface Values {
  count: number;
  /** Bytes a value. A boolean takes one. 0 goes with `offsets`. */
  width: number;
  data: Uint8Array;
  /** `count + 1` positions in `data`. */
  offsets?: Int32Array;
  /** When set, `data` holds 32-bit positions in it. */
  dictionary?: Values;
}

export function noValues(width: number): Values {
  return { count: 0, width, data: new Uint8Array(0), offsets: width ? undefined : new Int32Array(1) };
}

export function keyed(keys: Int32Array, dictionary: Values): Values {
  return { count: keys.length, width: 4, data: viewAs(Uint8Array, keys), dictionary };
}

export const wordsOf = (data: Uint8Array) => viewAs(Int32Array, data);

/** Without its dictionary, which other runs share. */
export function sizeOf({ count, width, offsets }: Values): number {
  return offsets ? offsets[count] - offsets[0] + 4 * count : count * width;
}

export function slice(values: Values, from: number, to: number): Values {
  const { width, data, offsets, dictionary } = values;
  return offsets
    ? { count: to - from, width, data, offsets: offsets.subarray(from, to + 1) }
    : { count: to - from, width, data: data.subarray(from * width, to * width), dictionary };
}

export function concat(all: Values[]): Values {
  const parts = all.filter((part) => part.count > 0);
  if (parts.length < 2) return parts[0] ?? all[0];
  const [{ width, dictionary }] = parts;
  if (parts.some((part) => part.dictionary !== dictionary)) return concatMixed(parts);
  const count = sum(parts, (part) => part.count);
  const data = join(parts.map(({ data, offsets, count }) => data.subarray(offsets?.[0], offsets?.[count])));
  if (width) return { count, width, data, dictionary };

  const offsets = new Int32Array(count + 1);
  let at = 0;
  for (const { offsets: own = offsets, count } of parts) {
    const shift = offsets[at] - own[0];
    for (let index = 1; index <= count; index++) offsets[++at] = own[index] + shift;
  }
  return { count, width, data, offsets };
}

function join(parts: Uint8Array[]): Uint8Array {
  const whole = allocate(sum(parts, (part) => part.length));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** Not cleared, and with a buffer of its own, so that any typed view of it is aligned. */
function allocate(length: number): Uint8Array {
  return new Uint8Array(Buffer.allocUnsafeSlow(length).buffer, 0, length);
}

/** Where a writer gave up on its dictionary. */
function concatMixed(mixed: Values[]): Values {
  const parts = mixed.map(detach);
  if (!parts.some((part) => part.dictionary)) return concat(parts);
  const keys = new Int32Array(sum(parts, (part) => part.count));
  let [at, base] = [0, 0];
  for (const { count, data, dictionary } of parts) {
    const own = dictionary && wordsOf(data);
    for (let index = 0; index < count; index++) keys[at++] = base + (own ? own[index] : index);
    base += dictionary?.count ?? count;
  }
  return keyed(keys, concat(parts.map((part) => part.dictionary ?? part)));
}

/** The same values without their dictionary, or with the used part of it where repeats would outgrow it. */
export function detach(values: Values): Values {
  const { dictionary } = values;
  if (!dictionary) return values;
  const { offsets, width } = dictionary;
  const keys = wordsOf(values.data);
  const size = offsets
    ? keys.reduce((total, key) => total + offsets[key + 1] - offsets[key], 0)
    : keys.length * width;
  if (size <= Math.max(sizeOf(dictionary), 16 * keys.length)) return pick(dictionary, keys);
  const used = Int32Array.from(new Set(keys));
  const renumbered = new Int32Array(dictionary.count);
  used.forEach((key, index) => (renumbered[key] = index));
  return keyed(
    keys.map((key) => renumbered[key]),
    pick(dictionary, used),
  );
}

/** The values at these positions. With a fixed width, a negative position gives zeros. */
function pick({ width, data, offsets, dictionary }: Values, positions: Int32Array): Values {
  const count = positions.length;
  if (offsets) {
    const ends = new Int32Array(count + 1);
    positions.forEach((at, index) => (ends[index + 1] = ends[index] + offsets[at + 1] - offsets[at]));
    const picked = allocate(ends[count]);
    positions.forEach((at, index) => picked.set(data.subarray(offsets[at], offsets[at + 1]), ends[index]));
    return { count, width, data: picked, offsets: ends };
  }
  const picked = new Uint8Array(count * width);
  const [from, to, step] = width % 4 ? [data, picked, width] : [wordsOf(data), wordsOf(picked), width / 4];
  for (let index = 0; index < count; index++) {
    const start = positions[index] * step;
    if (start >= 0) for (let part = 0; part < step; part++) to[index * step + part] = from[start + part];
  }
  return { count, width, data: picked, dictionary };
}

/** Makes room for nulls: Arrow gives each a slot, where Parquet stores nothing. */
export function spread(values: Values, slots: number, validity: Uint8Array): Values {
  const { offsets } = values;
  const positions = new Int32Array(slots + 1);
  let next = 0;
  for (let slot = 0; slot < slots; slot++) {
    const valid = (validity[slot >> 3] >> (slot & 7)) & 1;
    positions[slot] = offsets ? offsets[next] : valid ? next : -1;
    next += valid;
  }
  if (!offsets) return pick(values, positions.subarray(0, slots));
  positions[slots] = offsets[next];
  return { ...values, count: slots, offsets: positions };
}
