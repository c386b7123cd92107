/** Cuts columns into stretches of rows, and joins stretches of several into one. */
import type { ValueType } from '../../../common/values';
import { sum } from '../basics/collections';
import { childrenOf, NO_VALUES, wordsPerValue, type Plain } from '../formats/plain/layout';
import { daysAndNanos } from '../formats/plain/moments';

/** How far a column has been taken. */
export interface Cursor {
  plain: Plain;
  slot: number;
  value: number;
  children: Cursor[];
}

export type RowRange = { cursor: Cursor; slots: number };
type Values = { cursor: Cursor; from: number; to: number };

export const cursorOn = (plain: Plain): Cursor => ({
  plain,
  slot: 0,
  value: 0,
  children: plain.children.map(cursorOn),
});

/** What it takes once each value has bytes of its own, which in a dictionary it has not. */
export function bytesOnceJoined({ length, count, words, bytes, offsets, keys, children }: Plain): number {
  const texts = keys?.reduce((total, key) => total + offsets[key + 1] - offsets[key], 0) ?? bytes.length;
  return length + (words.byteLength || 4 * count) + texts + sum(children, bytesOnceJoined);
}

/** The next slots of each cursor, in arrays of their own. */
export function join(type: ValueType, stretches: RowRange[]): Plain {
  const length = sum(stretches, ({ slots }) => slots);
  const present = new Uint8Array(length);
  let [at, count] = [0, 0];
  const taken = stretches.map(({ cursor, slots }): Values => {
    const from = cursor.value;
    for (const end = at + slots; at < end; cursor.slot++)
      cursor.value += present[at++] = cursor.plain.present?.[cursor.slot] ?? 1;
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

function valuesOf(type: ValueType, taken: Values[], count: number): Partial<Plain> {
  const members = childrenOf(type);
  if (type.kind !== 'struct' && members.length === 0)
    return wordsPerValue(type) > 0 ? wordsOf(taken, count, wordsPerValue(type)) : textsOf(taken, count);
  const inside = ({ cursor: { plain }, from, to }: Values) =>
    type.kind === 'struct' ? to - from : plain.offsets[to] - plain.offsets[from];
  const children = members.map((member, n) =>
    join(
      member.type,
      taken.map((each) => ({ cursor: each.cursor.children[n], slots: inside(each) })),
    ),
  );
  return type.kind === 'struct' ? { children } : { children, offsets: offsetsOf(taken, count) };
}

function wordsOf(taken: Values[], count: number, width: number): Partial<Plain> {
  const words = new Int32Array(count * width);
  const days = taken.some(({ cursor }) => cursor.plain.days) ? new Int32Array(count) : undefined;
  let at = 0;
  for (const { cursor, from, to } of taken) {
    if (days && !cursor.plain.days) cursor.plain = { ...cursor.plain, ...daysAndNanos(cursor.plain, 'ns') };
    const source = cursor.plain;
    days?.set(source.days?.subarray(from, to) ?? [], at / width);
    for (let word = from * width; word < to * width;) words[at++] = source.words[word++];
  }
  return { words, days };
}

function offsetsOf(taken: Values[], count: number): Int32Array {
  const joined = new Int32Array(count + 1);
  let at = 0;
  for (const { cursor, from, to } of taken) {
    const { offsets, keys } = cursor.plain;
    for (let value = from; value < to; value++, at++) {
      const entry = keys?.[value] ?? value;
      joined[at + 1] = joined[at] + offsets[entry + 1] - offsets[entry];
    }
  }
  return joined;
}

function textsOf(taken: Values[], count: number): Partial<Plain> {
  const joined = offsetsOf(taken, count);
  const bytes = new Uint8Array(joined[count]);
  let at = 0;
  for (const { cursor, from, to } of taken) {
    const { offsets, keys, bytes: source } = cursor.plain;
    for (let value = from; value < to; value++) {
      const entry = keys?.[value] ?? value;
      for (let byte = offsets[entry], end = offsets[entry + 1]; byte < end;) bytes[at++] = source[byte++];
    }
  }
  return { bytes, offsets: joined };
}
