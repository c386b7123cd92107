/** A leaf's values as Parquet stores them. */
import { typeName, type ValueType } from '../../../../../common/values';
import { viewAs, viewOf } from '../../../basics/bytes';
import { copyOver, LONG_COPY, OVERRUN } from '../../../basics/words';
import { JULIAN_DAY_OF_1970 } from '../../../basics/calendar';
import {
  denseColumn,
  inexact,
  textBytesOf,
  wordsPerValue,
  type DenseColumn,
} from '../../../columns/dense/column';
import { countsIn, daysAndNanos } from '../../../columns/dense/times';
import type { Bound } from '../../writing/min_max';
import type { ByteBuffer } from '../../writing/byte_buffer';
import { storageOf, storedUnit, type WriteField } from './schema';

/** The type of what `toStored` gives. */
export function storedType(field: WriteField): ValueType {
  const { type } = field;
  if (type.kind === 'json') return { kind: 'string' };
  return type.kind === 'time' && storageOf(field).physical === 'INT32' ? INT32 : type;
}

const INT32: ValueType = { kind: 'integer', bits: 32, signed: true };

/** Brings times and timestamps into the unit and the form of their column. */
export function toStored(field: WriteField, dense: DenseColumn): DenseColumn {
  const { type, label } = field;
  if (dense.count === 0 || (type.kind !== 'time' && type.kind !== 'timestamp')) return dense;
  // INT96 always means UTC.
  field.int96 ??= type.kind === 'timestamp' && type.utc && dense.days !== undefined;
  if (field.int96) return { ...dense, ...daysAndNanos(dense, 'ns') };
  let words = countsIn(dense, type.unit, storedUnit(type.unit));
  if (words && storedType(field) === INT32) words = narrowed(words);
  if (!words) throw inexact(label, `Parquet's ${typeName(type)}`);
  return denseColumn({ ...dense, words, days: undefined });
}

function narrowed(words: Int32Array): Int32Array | undefined {
  const lows = new Int32Array(words.length / 2).map((_, at) => words[2 * at]);
  return lows.every((low, at) => words[2 * at + 1] === low >> 31) ? lows : undefined;
}

/** The PLAIN encoding, but that a boolean stays a word until its page is closed. */
export function writePlain(sink: ByteBuffer, values: DenseColumn, type: ValueType): void {
  const { words, days, count } = values;
  const width = wordsPerValue(type);
  if (width === 0) return writeTexts(sink, values, !(type.kind === 'bytes' && type.length));
  if (days) {
    const stored = sink.words(3 * count);
    for (let n = 0; n < count; n++) {
      stored[3 * n] = words[2 * n];
      stored[3 * n + 1] = words[2 * n + 1];
      stored[3 * n + 2] = days[n] + JULIAN_DAY_OF_1970;
    }
  } else if (type.kind === 'decimal' && width > 2) {
    const { view } = sink.reserve(words.byteLength);
    for (let n = 1; n <= count; n++) {
      for (let word = 1; word <= width; word++, sink.length += 4)
        view.setInt32(sink.length, words[n * width - word]);
    }
  } else if (type.kind === 'float' && type.bits === 16) {
    sink.append(Uint16Array.from(viewAs(Float32Array, words), float16Bits));
  } else sink.append(words);
}

function writeTexts(sink: ByteBuffer, values: DenseColumn, withLengths: boolean): void {
  sink.reserve(textBytesOf(values) + 4 * values.count + OVERRUN);
  sink.length = putTexts(sink, values, withLengths);
}

/** Gives where they end. */
function putTexts(
  { view, bytes: target, length: at }: ByteBuffer,
  { bytes, offsets, keys, count }: DenseColumn,
  withLengths: boolean,
): number {
  const source = viewOf(bytes);
  for (let n = 0; n < count; n++) {
    const entry = keys ? keys[n] : n;
    const from = offsets[entry];
    const end = offsets[entry + 1];
    if (withLengths) view.setInt32((at += 4) - 4, end - from, true);
    if (end - from < LONG_COPY && end + OVERRUN <= bytes.length) copyOver(source, from, end, view, at);
    else target.set(bytes.subarray(from, end), at);
    at += end - from;
  }
  return at;
}

/** The bits of a number that a float16 holds exactly. */
function float16Bits(value: number): number {
  const [sign, size] = [value < 0 || Object.is(value, -0) ? 0x8000 : 0, Math.abs(value)];
  if (!Number.isFinite(size)) return sign | (size === Infinity ? 0x7c00 : 0x7e00);
  const exponent = Math.max(0, 31 - Math.clz32(size * 2 ** 14));
  return sign | ((exponent << 10) + size * 2 ** (24 - exponent));
}

export function boundBytes(bound: Bound, type: ValueType): Uint8Array {
  if (Buffer.isBuffer(bound)) return bound;
  if (type.kind === 'boolean') return Uint8Array.of(Number(bound));
  const width = wordsPerValue(type);
  if (typeof bound === 'number') {
    if (type.kind === 'float' && type.bits === 16)
      return viewAs(Uint8Array, Uint16Array.of(float16Bits(bound)));
    return viewAs(Uint8Array, (width === 1 ? Float32Array : Float64Array).of(bound));
  }
  const bytes = new Uint8Array(4 * width).map((_, at) => Number((bound >> BigInt(8 * at)) & 0xffn));
  return width > 2 ? bytes.reverse() : bytes;
}
