/** Copies chosen rows of a column, in any layout that `Table` describes. */
import { Data, DataType } from 'apache-arrow';
import { bufferOf } from '../basics/bytes';
import { ArrowType, bitAt, Validity } from './arrow_data';

export function take(data: Data, rows: Int32Array): Data {
  const { type, dictionary } = data;
  if (data.typeId === ArrowType.Null) return new Data(type, 0, rows.length, rows.length);
  const validity = new Validity(data);
  const nulls = rows.reduce((count, row) => count + Number(!validity.has(row)), 0);
  const bitmap = nulls > 0 ? bitmapOf(rows, (row) => validity.has(row)) : undefined;
  const { offsets, values, children } = contentOf(data, rows);
  return new Data(type, 0, rows.length, nulls, [offsets, values, bitmap], children, dictionary);
}

function contentOf(
  { type, offset, stride, values, valueOffsets, children }: Data,
  rows: Int32Array,
): { offsets?: Int32Array; values?: ArrayBufferView; children?: Data[] } {
  if (DataType.isStruct(type)) return { children: children.map((child) => take(child, rows)) };
  if (DataType.isBool(type)) return { values: bitmapOf(rows, (row) => bitAt(values, offset + row)) };
  if (!valueOffsets) {
    const width = stride * values.BYTES_PER_ELEMENT;
    const bytes = gather(values, rows, rows.length * width, (row) => row * width);
    return { values: new values.constructor(bytes.buffer) };
  }
  const offsets = new Int32Array(rows.length + 1);
  rows.forEach((row, at) => (offsets[at + 1] = offsets[at] + valueOffsets[row + 1] - valueOffsets[row]));
  const total = offsets[rows.length];
  if (children.length === 0)
    return { offsets, values: gather(values, rows, total, (row) => valueOffsets[row]) };
  const items = new Int32Array(total);
  rows.forEach((row, at) => {
    for (let item = offsets[at]; item < offsets[at + 1]; item++)
      items[item] = valueOffsets[row] + item - offsets[at];
  });
  return { offsets, children: [take(children[0], items)] };
}

/** Adjacent rows are copied in one piece. */
function gather(values: ArrayBufferView, rows: Int32Array, length: number, startOf: (row: number) => number) {
  const [from, to] = [bufferOf(values), new Uint8Array(length)];
  for (let first = 0, written = 0, at = 0; at < rows.length; at++) {
    if (rows[at + 1] === rows[at] + 1) continue;
    written += from.copy(to, written, startOf(rows[first]), startOf(rows[at] + 1));
    first = at + 1;
  }
  return to;
}

function bitmapOf(rows: Int32Array, isSet: (row: number) => boolean): Uint8Array {
  const bitmap = new Uint8Array((rows.length + 7) >> 3);
  rows.forEach((row, at) => (bitmap[at >> 3] |= Number(isSet(row)) << (at & 7)));
  return bitmap;
}
