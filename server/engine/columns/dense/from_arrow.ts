/** Reads every Arrow layout that `Table` allows. */
import * as arrow from 'apache-arrow';
import { typeName, type ValueType } from '../../../../common/values';
import { getOrCreate } from '../../basics/collections';
import { bitAt, isWide, spansOf } from '../arrow_data';
import { viewAs } from '../../basics/bytes';
import { JULIAN_DAY_OF_1970 } from '../../basics/calendar';
import { allNull, childrenOf, denseColumn, gather, inexact, wordsPerValue, type DenseColumn } from './column';
import { withinDays } from './times';

/** Positions to take, in order. Unset for the first so many. */
type Indices = Int32Array | undefined;
type Values = Partial<DenseColumn>;

/** Takes `length` slots of `data`. `path` names the column in a refusal. */
export function fromArrow(
  data: arrow.Data,
  type: ValueType,
  path: string,
  length: number,
  indices: Indices,
): DenseColumn {
  if (type.kind === 'null' || data.typeId === arrow.Type.Null) return allNull(type, length);
  const { present, count, taken } = presenceOf(data, length, indices);
  if (count === 0) return allNull(type, length);
  return denseColumn({ ...valuesOf(data, type, path, count, taken), length, count, present });
}

function presenceOf(data: arrow.Data, length: number, indices: Indices) {
  const all = { present: undefined, count: length, taken: indices };
  if (data.nullCount === 0) return all;
  const { nullBitmap, offset } = data;
  const present = new Uint8Array(length);
  const taken = new Int32Array(length);
  let count = 0;
  for (let slot = 0; slot < length; slot++) {
    taken[count] = indices ? indices[slot] : slot;
    count += present[slot] = +bitAt(nullBitmap, offset + taken[count]);
  }
  return count === length ? all : { present, count, taken: taken.subarray(0, count) };
}

function valuesOf(data: arrow.Data, type: ValueType, path: string, count: number, indices: Indices): Values {
  if (type.kind === 'list' || type.kind === 'map') return listsOf(data, type, path, count, indices);
  if (type.kind === 'struct') {
    const children = type.fields.map((field, at) =>
      fromArrow(data.children[at], field.type, `${path}.${field.name}`, count, indices),
    );
    return { children };
  }
  if (data.dictionary) {
    const keys = gather(data.values, 1, count, indices);
    return pick(entriesOf(data.dictionary, type, path), type, count, keys);
  }
  return pick(leafOf(data, type, path, indices), type, count, indices);
}

function listsOf(data: arrow.Data, type: ValueType, path: string, count: number, indices: Indices): Values {
  const bounds: Int32Array = data.valueOffsets;
  const offsets = new Int32Array(count + 1);
  let inPlace = true;
  for (let n = 0; n < count; n++) {
    const at = indices ? indices[n] : n;
    inPlace &&= bounds[at] === offsets[n];
    offsets[n + 1] = offsets[n] + bounds[at + 1] - bounds[at];
  }
  const inner = inPlace ? undefined : new Int32Array(offsets[count]);
  for (let n = 0; inner && n < count; n++) {
    for (let to = offsets[n], from = bounds[indices ? indices[n] : n]; to < offsets[n + 1];)
      inner[to++] = from++;
  }
  const sources = type.kind === 'map' ? data.children[0].children : data.children;
  const children = childrenOf(type).map((child, at) =>
    fromArrow(sources[at], child.type, path, offsets[count], inner),
  );
  return { offsets, children };
}

function pick(all: Values, type: ValueType, count: number, indices: Indices): Values {
  const { words, days, bytes, offsets } = all;
  if (!words) return { bytes, offsets: indices ? offsets : offsets?.subarray(0, count + 1), keys: indices };
  return {
    words: gather(words, wordsPerValue(type), count, indices),
    days: days && gather(days, 1, count, indices),
  };
}

const dictionaries = new WeakMap<arrow.Vector, Values>();

function entriesOf(dictionary: arrow.Vector, type: ValueType, path: string): Values {
  return getOrCreate(dictionaries, dictionary, () => leafOf(joined(dictionary), type, path, undefined));
}

function joined(vector: arrow.Vector): arrow.Data {
  if (vector.data.length === 1) return vector.data[0];
  const builder = arrow.makeBuilder({ type: vector.type });
  for (const value of vector) builder.append(value);
  return builder.finish().flush();
}

/** Converted once, since a batch is read again for each partition that it has rows for. */
const converted = new WeakMap<arrow.Data, Values>();

function leafOf(data: arrow.Data, type: ValueType, path: string, indices: Indices): Values {
  const values = converted.get(data) ?? convert(data, type, path);
  if (indices) converted.set(data, values);
  return values;
}

/** A value for each slot of `data`, also for its nulls. */
function convert(data: arrow.Data, type: ValueType, path: string): Values {
  const { length, values, offset } = data;
  const width = wordsPerValue(type);
  if (width === 0) return spansOf(data);
  if (type.kind === 'boolean') {
    const words = new Int32Array(length);
    for (let at = 0; at < length; at++) words[at] = +bitAt(values, offset + at);
    return { words };
  }
  if (type.kind === 'decimal') return { words: decimalsOf(data, width, () => inexact(path, typeName(type))) };
  if (type.kind === 'float' && type.bits === 16) {
    const floats = new Float32Array(length).map((_, at) => arrow.util.uint16ToFloat64(values[at]));
    return { words: viewAs(Int32Array, floats) };
  }
  if (type.kind === 'integer' && type.bits < 32) return { words: new Int32Array(values.subarray(0, length)) };
  if (type.kind === 'timestamp' && data.typeId === arrow.Type.FixedSizeBinary) return int96(data);
  if (width === 2 && !isWide(data)) {
    return { words: new Int32Array(2 * length).map((_, at) => values[at >> 1] >> (at & 1 ? 31 : 0)) };
  }
  return { words: aligned(values, width) };
}

function aligned(values: ArrayBufferView, width: number): Int32Array {
  const inPlace = values.byteOffset % (width === 2 ? 8 : 4) === 0;
  return viewAs(Int32Array, inPlace ? values : viewAs(Uint8Array, values).slice());
}

function int96({ values, length }: arrow.Data): Values {
  const stored = aligned(values, 3);
  const words = new Int32Array(2 * length);
  const days = new Int32Array(length);
  for (let at = 0; at < length; at++) {
    words[2 * at] = stored[3 * at];
    words[2 * at + 1] = stored[3 * at + 1];
    days[at] = stored[3 * at + 2] - JULIAN_DAY_OF_1970;
  }
  withinDays(words, days);
  return { words, days };
}

function decimalsOf(data: arrow.Data, width: number, tooWide: () => Error): Int32Array {
  const bigEndian = data.values.BYTES_PER_ELEMENT === 1;
  const storedWords = data.typeId === arrow.Type.Decimal ? data.stride : isWide(data) ? 2 : 1;
  if (!bigEndian && storedWords === width) return aligned(data.values, width);

  const bytes = viewAs(Uint8Array, data.values);
  const offsets = bigEndian ? spansOf(data).offsets : undefined;
  const step = bigEndian ? -1 : 1;
  const room = 4 * width;
  const result = new Uint8Array(room * data.length);
  for (let at = 0; at < data.length; at++) {
    if (!data.getValid(at)) continue;
    const size = offsets ? offsets[at + 1] - offsets[at] : 4 * storedWords;
    const lowest = offsets ? offsets[at + 1] - 1 : at * size;
    const sign = size > 0 && bytes[lowest + step * (size - 1)] >= 0x80 ? 0xff : 0;
    for (let n = 0; n < room; n++) result[at * room + n] = n < size ? bytes[lowest + step * n] : sign;
    for (let n = room; n < size; n++) if (bytes[lowest + step * n] !== sign) throw tooWide();
    if ((result[(at + 1) * room - 1] ^ sign) & 0x80) throw tooWide();
  }
  return viewAs(Int32Array, result);
}
