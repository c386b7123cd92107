/** Concatenates ranges of rows from several dense columns. */
import type { ValueType } from '../../../../common/values';
import { sum } from '../../basics/collections';
import { childrenOf, NO_VALUES, wordsPerValue, type DenseColumn } from './column';
import { daysAndNanos } from './times';

/** A read position in a column. */
export interface ColumnCursor {
  dense: DenseColumn;
  slot: number;
  value: number;
  children: ColumnCursor[];
}

export type SlotRange = { cursor: ColumnCursor; slots: number };
type ValueRange = { cursor: ColumnCursor; from: number; to: number };

export const cursorOn = (dense: DenseColumn): ColumnCursor => ({
  dense,
  slot: 0,
  value: 0,
  children: dense.children.map(cursorOn),
});

/** Its size after `concat`, which expands dictionaries. */
export function concatenatedBytes({
  length,
  count,
  words,
  bytes,
  offsets,
  keys,
  children,
}: DenseColumn): number {
  const texts = keys?.reduce((total, key) => total + offsets[key + 1] - offsets[key], 0) ?? bytes.length;
  return length + (words.byteLength || 4 * count) + texts + sum(children, concatenatedBytes);
}

/** The next slots of each cursor, in arrays of their own. */
export function concat(type: ValueType, ranges: SlotRange[]): DenseColumn {
  const length = sum(ranges, ({ slots }) => slots);
  const present = new Uint8Array(length);
  let [at, count] = [0, 0];
  const taken = ranges.map(({ cursor, slots }): ValueRange => {
    const from = cursor.value;
    for (const end = at + slots; at < end; cursor.slot++)
      cursor.value += present[at++] = cursor.dense.present?.[cursor.slot] ?? 1;
    count += cursor.value - from;
    return { cursor, from, to: cursor.value };
  });
  const values = valuesOf(
    type,
    taken.filter(({ from, to }) => from < to),
    count,
  );
  return { ...NO_VALUES, length, count, present: count < length ? present : undefined, ...values };
}

function valuesOf(type: ValueType, taken: ValueRange[], count: number): Partial<DenseColumn> {
  const members = childrenOf(type);
  if (type.kind !== 'struct' && members.length === 0)
    return wordsPerValue(type) > 0 ? wordsOf(taken, count, wordsPerValue(type)) : textsOf(taken, count);
  const inside = ({ cursor: { dense }, from, to }: ValueRange) =>
    type.kind === 'struct' ? to - from : dense.offsets[to] - dense.offsets[from];
  const children = members.map((member, n) =>
    concat(
      member.type,
      taken.map((each) => ({ cursor: each.cursor.children[n], slots: inside(each) })),
    ),
  );
  return type.kind === 'struct' ? { children } : { children, offsets: offsetsOf(taken, count) };
}

function wordsOf(taken: ValueRange[], count: number, width: number): Partial<DenseColumn> {
  const words = new Int32Array(count * width);
  const days = taken.some(({ cursor }) => cursor.dense.days) ? new Int32Array(count) : undefined;
  let at = 0;
  for (const { cursor, from, to } of taken) {
    if (days && !cursor.dense.days) cursor.dense = { ...cursor.dense, ...daysAndNanos(cursor.dense, 'ns') };
    const source = cursor.dense;
    days?.set(source.days?.subarray(from, to) ?? [], at / width);
    for (let word = from * width; word < to * width;) words[at++] = source.words[word++];
  }
  return { words, days };
}

function offsetsOf(taken: ValueRange[], count: number): Int32Array {
  const joined = new Int32Array(count + 1);
  let at = 0;
  for (const { cursor, from, to } of taken) {
    const { offsets, keys } = cursor.dense;
    for (let value = from; value < to; value++, at++) {
      const entry = keys?.[value] ?? value;
      joined[at + 1] = joined[at] + offsets[entry + 1] - offsets[entry];
    }
  }
  return joined;
}

function textsOf(taken: ValueRange[], count: number): Partial<DenseColumn> {
  const joined = offsetsOf(taken, count);
  const bytes = new Uint8Array(joined[count]);
  let at = 0;
  for (const { cursor, from, to } of taken) {
    const { offsets, keys, bytes: source } = cursor.dense;
    for (let value = from; value < to; value++) {
      const entry = keys?.[value] ?? value;
      for (let byte = offsets[entry], end = offsets[entry + 1]; byte < end;) bytes[at++] = source[byte++];
    }
  }
  return { bytes, offsets: joined };
}
