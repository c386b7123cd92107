/**
 * Columns as the writers of Parquet, ORC and Avro take them. Everything else in the engine holds Arrow batches.
 *
 * This is a view made from a batch just before writing, and shares its buffers where it can. Arrow would not do
 * there: it keeps a value for each null, which those formats leave out, and readers give one type in several Arrow
 * layouts (a decimal in five). So each writer would repeat the same conversions, and the picking and widening of rows.
 */
import { Problem } from '../../../../common/problem';
import { typeName, type Column, type ValueType } from '../../../../common/values';
import { viewAs } from '../../basics/bytes';

/**
 * A column of a batch, or what lies inside one. A null takes a slot and nothing else: values and children
 * exist only for the slots that are present, in order. So a writer walks each column with one cursor.
 *
 * | ValueType                   | Layout                                                                     |
 * | --------------------------- | -------------------------------------------------------------------------- |
 * | null                        | No slot is present                                                         |
 * | boolean, date               | One word: 0 or 1, days since 1970                                          |
 * | integer                     | One word, or two for 64 bits. Unsigned ones keep their bits                |
 * | float                       | A float32 in one word, also for 16 bits, or a float64 in two               |
 * | decimal                     | Unscaled two's complement, in `wordsPerValue` words                        |
 * | time, duration, timestamp   | Two words: a count of the unit. See `days`                                 |
 * | interval                    | Three unsigned words: months, days, milliseconds                           |
 * | uuid                        | Four words that hold its 16 bytes in order                                 |
 * | string, bytes, geometry     | `bytes`, `offsets` and maybe `keys`. A string's bytes may not be UTF-8     |
 * | json                        | As a string                                                                |
 * | list, map                   | `offsets` from 0, into the slots of `children`: element, or key and value  |
 * | struct                      | `children`, each with `count` slots                                        |
 *
 * Arrays may be shared with the reader's batch, so nobody changes them. Those that a type does not use are empty.
 */
export interface DenseColumn {
  /** Slots, and how many of them are present. */
  length: number;
  count: number;
  /** A 1 or a 0 for each slot. Unset where all are present. */
  present?: Uint8Array;
  /** The lowest word of each value first. Aligned for a 64-bit view where a value has two. */
  words: Int32Array;
  /**
   * Only for nanosecond timestamps that were INT96 or that 64 bits cannot hold: each value's day since 1970.
   * `words` then count from the start of that day.
   */
  days?: Int32Array;
  /** Entry `n` runs from `offsets[n]` to `offsets[n + 1]`. */
  bytes: Uint8Array;
  offsets: Int32Array;
  /** Each value's entry. Unset where value `n` is entry `n`. Batches that share entries share `offsets`. */
  keys?: Int32Array;
  children: DenseColumn[];
}

export interface DenseBatch {
  rows: number;
  columns: DenseColumn[];
}

export const NO_VALUES = {
  words: new Int32Array(0),
  bytes: new Uint8Array(0),
  offsets: new Int32Array(1),
  children: [] as DenseColumn[],
};

/** With every member, in one order. The writers' loops are compiled anew for each further shape that they meet. */
export function denseColumn(
  parts: Partial<DenseColumn> & Pick<DenseColumn, 'length' | 'count'>,
): DenseColumn {
  const { length, count, present, words, days, bytes, offsets, keys, children } = { ...NO_VALUES, ...parts };
  return { length, count, present, words, days, bytes: viewAs(Uint8Array, bytes), offsets, keys, children };
}

/** Far beyond any database's. It keeps a damaged footer from making each value megabytes wide. */
const MAX_DIGITS = 20_000;

/** 0 for types whose values are not in `words`. */
export function wordsPerValue(type: ValueType): number {
  switch (type.kind) {
    case 'boolean':
    case 'date':
      return 1;
    case 'integer':
    case 'float':
      return type.bits === 64 ? 2 : 1;
    case 'decimal':
      if (type.precision > MAX_DIGITS)
        throw new Problem('bad_source', `A ${typeName(type)} has too many digits to be written.`);
      return Math.ceil((type.precision * Math.log2(10) + 1) / 32);
    case 'time':
    case 'duration':
    case 'timestamp':
      return 2;
    case 'interval':
      return 3;
    case 'uuid':
      return 4;
    default:
      return 0;
  }
}

/** What `DenseColumn.children` holds for this type. */
export function childrenOf(type: ValueType): Column[] {
  if (type.kind === 'struct') return type.fields;
  if (type.kind === 'list') return [{ name: 'element', type: type.element }];
  if (type.kind !== 'map') return [];
  return [
    { name: 'key', type: type.key },
    { name: 'value', type: type.value },
  ];
}

export function allNull(type: ValueType, length: number): DenseColumn {
  const children = childrenOf(type).map((child) => allNull(child.type, 0));
  return denseColumn({ length, count: 0, present: new Uint8Array(length), children });
}

export function floatsOf({ words }: DenseColumn, { bits }: { bits: number }): Float32Array | Float64Array {
  return bits === 64 ? viewAs(Float64Array, words) : viewAs(Float32Array, words);
}

/** Value `index` of signed numbers that take `width` words each. */
export function bigIntAt(words: Int32Array, width: number, index: number): bigint {
  let at = (index + 1) * width - 1;
  let value = BigInt(words[at]);
  while (at > index * width) value = (value << 32n) | BigInt(words[--at] >>> 0);
  return value;
}

/** The values at `indices`, or else the first `count`. */
export function gather(words: Int32Array, width: number, count: number, indices?: Int32Array): Int32Array {
  if (!indices) return words.subarray(0, count * width);
  const picked = new Int32Array(count * width);
  for (let word = 0; word < width; word++) {
    for (let n = 0; n < count; n++) picked[n * width + word] = words[indices[n] * width + word];
  }
  return picked;
}

/** How long the values in `bytes` are together, each as often as it occurs. */
export function textBytesOf({ bytes, offsets, keys, count }: DenseColumn): number {
  if (bytes.length === 0) return 0;
  if (!keys) return offsets[count] - offsets[0];
  let total = 0;
  for (let n = 0; n < count; n++) total += offsets[keys[n] + 1] - offsets[keys[n]];
  return total;
}

export function offsetsOf(entries: Array<{ length: number } | null>): Int32Array {
  const offsets = new Int32Array(entries.length + 1);
  entries.forEach((entry, at) => (offsets[at + 1] = offsets[at] + (entry?.length ?? 0)));
  return offsets;
}

export function inexact(path: string, holder: string): Problem {
  return new Problem('bad_source', `"${path}" has a value that ${holder} cannot hold exactly.`);
}
