/** Gives Arrow columns the form of their views. Only null bitmaps and derived columns are new: other values are shared. */
import { Data, List, Struct, type DataType, type Vector } from 'apache-arrow';
import type { ValueType } from '../../../../common/values';
import { ArrowType, Validity, wordsOf } from '../../columns/arrow_data';
import { fieldsOf } from '../../columns/batch';
import type { Projection, View } from './view';

/** `data` is the view's column as the file has it. */
export function project(view: View, data: Data, projection: Projection): Data {
  const { derived, members, type } = view;
  const own = derived ? derived.map(project(derived.from, data, projection), projection) : data;
  const shaped = members ? mapElements(type, own, (struct) => withMembers(members, struct, projection)) : own;
  const isEmpty = view.dropsEmpty && emptiness(view.type, shaped);
  return isEmpty ? withNulls(shaped, isEmpty) : shaped;
}

function withChildren(type: DataType, data: Data, children: Data[]): Data {
  return new Data(type, data.offset, data.length, data.nullCount, data.buffers, children);
}

/** Replaces what lies under all of a column's lists. */
export function mapElements(type: ValueType, data: Data, map: (elements: Data) => Data): Data {
  if (data.typeId === ArrowType.Null) return data;
  if (type.kind !== 'list') return map(data);
  const children = [mapElements(type.element, data.children[0], map)];
  return withChildren(new List(fieldsOf(children)[0]), data, children);
}

function withMembers(members: View[], data: Data, projection: Projection): Data {
  const children = members.map((member) =>
    project(member, data.children[member.position as number], projection),
  );
  return withChildren(new Struct(fieldsOf(children)), data, children);
}

export function withNulls(data: Data, isNull: (index: number) => boolean): Data {
  if (data.typeId === ArrowType.Null) return data;
  const { type, offset, length, valueOffsets, values, children, dictionary } = data;
  const validity = new Validity(data);
  const bitmap = new Uint8Array((offset + length + 7) >> 3);
  let nulls = 0;
  for (let index = 0, bit = offset; index < length; index++, bit++) {
    if (validity.has(index) && !isNull(index)) bitmap[bit >> 3] |= 1 << (bit & 7);
    else nulls++;
  }
  return new Data(type, offset, length, nulls, [valueOffsets, values, bitmap], children, dictionary);
}

/** As `withNulls`, and for the members and items inside those values too, which a profile reads by themselves. */
export function withDeepNulls(type: ValueType, data: Data, isNull: (index: number) => boolean): Data {
  if (data.typeId === ArrowType.Null) return data;
  let { children } = data;
  if (type.kind === 'struct')
    children = children.map((child, at) => withDeepNulls(type.fields[at].type, child, isNull));
  if (type.kind === 'list') {
    const offsets: Int32Array = data.valueOffsets;
    const items = new Uint8Array(children[0].length);
    for (let index = 0; index < data.length; index++)
      if (isNull(index)) items.fill(1, offsets[index], offsets[index + 1]);
    children = [withDeepNulls(type.element, children[0], (item) => items[item] === 1)];
  }
  return withNulls(children === data.children ? data : withChildren(data.type, data, children), isNull);
}

/** Unset for a column that cannot hold an empty value. */
function emptiness({ kind }: ValueType, data: Data): ((index: number) => boolean) | undefined {
  if (kind === 'struct') {
    const members = data.children.map((child) => new Validity(child));
    return (index) => !members.some((member) => member.has(index));
  }
  if (data.dictionary) {
    const [empty, keys] = [emptyEntries(data.dictionary), wordsOf(data)];
    return empty.size > 0 ? (index) => empty.has(keys[index]) : undefined;
  }
  const offsets: Int32Array | undefined = data.valueOffsets;
  return offsets && ((index) => offsets[index] === offsets[index + 1]);
}

const emptyKeys = new WeakMap<Vector, Set<number>>();

function emptyEntries(dictionary: Vector): Set<number> {
  let keys = emptyKeys.get(dictionary);
  if (keys) return keys;
  emptyKeys.set(dictionary, (keys = new Set()));
  let key = 0;
  for (const { length, valueOffsets: offsets } of dictionary.data) {
    for (let at = 0; at < length; at++, key++) if (offsets && offsets[at] === offsets[at + 1]) keys.add(key);
  }
  return keys;
}
