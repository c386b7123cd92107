/** Consecutive entries of one leaf: their levels, and the values of those that are not null. */
import { sum } from '../../basics/collections';
import { isOnes, ones } from './rle';
import type { Levels } from './schema';
import { concat, sizeOf, slice, type Values } from './values';

/** Each array is left out where the schema allows only level 0. */
export interface Entries {
  count: number;
  repetition?: Int32Array;
  definition?: Int32Array;
}

export interface ColumnSlice extends Entries {
  values: Values;
}

/** As a batch will hold it, where a null is as wide as a value. */
export function bytesOf({ count, repetition, values }: ColumnSlice): number {
  return count * (repetition ? 8 : 4) + Math.max(sizeOf(values), count * values.width);
}

export function sliceEntries({ repetition, definition }: Entries, from: number, to: number): Entries {
  return {
    count: to - from,
    repetition: repetition?.subarray(from, to),
    definition: definition?.subarray(from, to),
  };
}

function occurrences(levels: Int32Array, level: number): number {
  if (isOnes(levels)) return level === 1 ? levels.length : 0;
  let found = 0;
  for (let at = 0; at < levels.length; at++) if (levels[at] === level) found++;
  return found;
}

/** The position of `level` after `passed` others, or the end. */
function position(levels: Int32Array, level: number, passed: number): number {
  let at = 0;
  while (at < levels.length && (levels[at] !== level || passed-- > 0)) at++;
  return at;
}

export function rowStarts({ count, repetition }: Entries): number {
  return repetition ? occurrences(repetition, 0) : count;
}

export function valueCount({ count, definition }: Entries, leaf: Levels): number {
  return definition ? occurrences(definition, leaf.definition) : count;
}

/** Where a row starts, after `rows` other starts. */
export function rowPosition({ count, repetition }: Entries, rows: number): number {
  return repetition ? position(repetition, 0, rows) : Math.min(count, rows);
}

export function valuePosition({ definition }: Entries, leaf: Levels, values: number): number {
  return definition ? position(definition, leaf.definition, values) : values;
}

export function split(columnSlice: ColumnSlice, at: number, leaf: Levels): [ColumnSlice, ColumnSlice] {
  const { count, values } = columnSlice;
  const head = sliceEntries(columnSlice, 0, at);
  const taken = values.count === count ? at : at === count ? values.count : valueCount(head, leaf);
  return [
    { ...head, values: slice(values, 0, taken) },
    { ...sliceEntries(columnSlice, at, count), values: slice(values, taken, values.count) },
  ];
}

export function merge(all: ColumnSlice[]): ColumnSlice {
  const parts = all.filter((part) => part.count > 0);
  if (parts.length < 2) return parts[0] ?? all[0];
  const count = sum(parts, (part) => part.count);
  const levels = (kind: keyof Levels) => {
    if (parts.every(({ [kind]: own }) => own && isOnes(own))) return ones(count);
    const whole = parts[0][kind] && new Int32Array(count);
    parts.reduce((at, part) => (whole?.set(part[kind] ?? [], at), at + part.count), 0);
    return whole;
  };
  const values = concat(parts.map((part) => part.values));
  return { count, repetition: levels('repetition'), definition: levels('definition'), values };
}
