/** Builds Arrow columns from the levels and values of their leaves. */
import * as arrow from 'apache-arrow';
import { getOrCreate } from '../../basics/collections';
import { fieldsOf } from '../../columns/batch';
import { check } from '../damage';
import { leavesOf, type Leaf, type Levels, type ColumnTree } from './schema';
import type { ColumnSlice } from './column_slice';
import { spread, wordsOf, type Values } from './values';

/** The same dictionary stays the same object from batch to batch, so that work on it can be reused. */
const dictionaries = new WeakMap<Values, arrow.Vector>();

/** `within` is the levels of the nearest list's elements: an entry makes a slot only if it reaches one. */
export function assemble(
  tree: ColumnTree,
  length: number,
  slices: Map<Leaf, ColumnSlice>,
  within: Levels = { definition: 0, repetition: 0 },
): arrow.Data {
  const [first] = leavesOf(tree);
  const columnSlice = slices.get(first);
  if (!columnSlice) return new arrow.Data(new arrow.Null(), 0, length, length);
  const list = tree.kind === 'list' || tree.kind === 'map';
  const { validity, nulls, offsets } =
    !list && columnSlice.values.count === columnSlice.count && columnSlice.count === length
      ? { validity: undefined, nulls: 0, offsets: undefined }
      : slotsOf(columnSlice, length, tree.definition, within, list);

  if (tree.kind === 'leaf') {
    const { values } = columnSlice;
    check(values.count === length - nulls, 'its levels contradict each other');
    return leafData(first, validity ? spread(values, length, validity) : values, nulls, validity);
  }
  const elements = { definition: tree.definition + 1, repetition: within.repetition + 1 };
  const children = tree.children.map((child) =>
    offsets ? assemble(child, offsets[length], slices, elements) : assemble(child, length, slices, within),
  );
  const fields = fieldsOf(children);
  const type = offsets ? new arrow.List(fields[0]) : new arrow.Struct(fields);
  return new arrow.Data<arrow.DataType>(type, 0, length, nulls, [offsets, undefined, validity], children);
}

function slotsOf(columnSlice: ColumnSlice, length: number, defined: number, within: Levels, list: boolean) {
  const { count, repetition, definition } = columnSlice;
  const validity = new Uint8Array(Math.ceil(length / 8));
  const offsets = list ? new Int32Array(length + 1) : undefined;
  let slots = 0;
  let nulls = 0;
  let elements = 0;
  if (definition && !repetition && !list && count === length) {
    // Outside lists, each entry is a slot.
    for (let at = 0; at < count; at++) {
      const valid = +(definition[at] >= defined);
      validity[at >> 3] |= valid << (at & 7);
      nulls += 1 - valid;
    }
    return { validity: nulls > 0 ? validity : undefined, nulls, offsets };
  }
  for (let at = 0; at < count; at++) {
    const repeats = repetition ? repetition[at] : 0;
    const reached = definition ? definition[at] : 0;
    if (repeats <= within.repetition && reached >= within.definition) {
      if (offsets) offsets[slots] = elements;
      if (reached >= defined) validity[slots >> 3] |= 1 << (slots & 7);
      else nulls++;
      slots++;
    }
    if (repeats <= within.repetition + 1 && reached > defined) elements++;
  }
  check(slots === length, 'its fields differ in length');
  if (offsets) offsets[length] = elements;
  return { validity: nulls > 0 ? validity : undefined, nulls, offsets };
}

function leafData(leaf: Leaf, values: Values, nulls = 0, validity?: Uint8Array): arrow.Data {
  const { count, dictionary, offsets } = values;
  if (leaf.type.kind === 'null') return new arrow.Data(new arrow.Null(), 0, count, count);
  if (!dictionary) {
    const [type, data] = typed(leaf, values.data);
    return new arrow.Data(type, 0, count, nulls, [offsets, data, validity]);
  }
  const entries = getOrCreate(dictionaries, dictionary, () => new arrow.Vector([leafData(leaf, dictionary)]));
  const type = new arrow.Dictionary(entries.type, new arrow.Int32());
  return new arrow.Data(type, 0, count, nulls, [undefined, wordsOf(values.data), validity], [], entries);
}

function typed({ physical, width, type }: Leaf, bytes: Uint8Array): [arrow.DataType, ArrayBufferView] {
  if (physical === 'BOOLEAN') {
    const bits = new Uint8Array(Math.ceil(bytes.length / 8));
    for (let at = 0; at < bytes.length; at++) bits[at >> 3] |= bytes[at] << (at & 7);
    return [new arrow.Bool(), bits];
  }
  const viewed = (as: arrow.Int | arrow.Float): [arrow.DataType, ArrayBufferView] => [
    as,
    new as.ArrayType(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / width),
  ];
  if (type.kind === 'float') {
    return viewed(new { 16: arrow.Float16, 32: arrow.Float32, 64: arrow.Float64 }[type.bits]());
  }
  if (type.kind === 'integer') {
    const integer = new arrow.Int(type.signed, type.bits);
    const Narrow =
      type.bits === 8 ? (type.signed ? Int8Array : Uint8Array) : type.signed ? Int16Array : Uint16Array;
    return type.bits < 32 ? [integer, new Narrow(wordsOf(bytes))] : viewed(integer);
  }
  if (physical === 'INT32' || physical === 'INT64') return viewed(new arrow.Int(true, width === 4 ? 32 : 64));
  return [width ? new arrow.FixedSizeBinary(width) : new arrow.Binary(), bytes];
}
