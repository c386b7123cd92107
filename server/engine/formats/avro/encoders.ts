/** Writes columns value by value, as `write_schema.ts` describes them. */
import { isAscii, isUtf8 } from 'buffer';
import { Problem } from '../../../../common/problem';
import type { ValueType } from '../../../../common/values';
import { HEX_DIGITS, MINUS } from '../../basics/ascii';
import { bufferOf, viewAs } from '../../basics/bytes';
import { joinPath } from '../../columns/schema';
import { childrenOf, inexact, wordsPerValue, type DenseColumn } from '../../columns/dense/column';
import { countsIn } from '../../columns/dense/times';
import { widen } from '../../columns/dense/widen';
import type { ByteBuffer } from '../writing/byte_buffer';
import { sequence } from './sequence';
import { storedType } from './write_schema';

/** The branches of a union with null, as they are encoded. */
const [ABSENT, PRESENT] = [0, 2];
const UUID_LENGTH = 36;

/** Writes a column's next slot. */
type Next = () => void;
/** Writes its value `n`. Values are asked for in order. */
type Put = (n: number) => void;

export function putLong(out: ByteBuffer, low: number, high = low >> 31): void {
  const sign = high >> 31;
  out.varint((low << 1) ^ sign, ((high << 1) | (low >>> 31)) ^ sign);
}

export function putSpan(out: ByteBuffer, bytes: Uint8Array, start = 0, end = bytes.length): void {
  putLong(out, end - start);
  out.copy(bytes, start, end);
}

export function encoderOf(out: ByteBuffer, dense: DenseColumn, type: ValueType, path: string): Next {
  if (type.kind === 'null') return () => {};
  const stored = storedType(type);
  const put = valuesOf(out, stored === type ? dense : widen(dense, type, stored, path), stored, path);
  const { present } = dense;
  let [slot, n] = [0, 0];
  return () => {
    if (present && present[slot++] === 0) return out.byte(ABSENT);
    out.byte(PRESENT);
    put(n++);
  };
}

function valuesOf(out: ByteBuffer, dense: DenseColumn, type: ValueType, path: string): Put {
  const { words, offsets, keys, bytes } = dense;
  const width = wordsPerValue(type);
  const memory = viewAs(Uint8Array, words);
  const child = (at: number) => {
    const { name, type: inner } = childrenOf(type)[at];
    return encoderOf(out, dense.children[at], inner, type.kind === 'struct' ? joinPath(path, name) : path);
  };
  switch (type.kind) {
    case 'boolean':
      return (n) => out.byte(words[n]);
    case 'float':
    case 'interval':
      return (n) => out.copy(memory, 4 * width * n, 4 * width * (n + 1));
    case 'decimal':
      return (n) => putBigEndian(out, memory, 4 * width * n, 4 * width * (n + 1));
    case 'uuid':
      return (n) => putUuid(out, memory, 16 * n);
    case 'string':
    case 'json':
      return textsOf(out, dense, path);
    case 'bytes':
    case 'geometry': {
      const size = type.kind === 'bytes' ? type.length : undefined;
      return (n) => {
        const entry = keys ? keys[n] : n;
        if (size === undefined) putSpan(out, bytes, offsets[entry], offsets[entry + 1]);
        else if (offsets[entry + 1] - offsets[entry] !== size) throw inexact(path, 'Avro');
        else out.copy(bytes, offsets[entry], offsets[entry + 1]);
      };
    }
    case 'struct':
      return sequence<number>(type.fields.map((_, at) => child(at)));
    case 'list':
      return itemsOf(out, offsets, child(0));
    case 'map': {
      if (type.key.kind !== 'string') return itemsOf(out, offsets, sequence<void>([child(0), child(1)]));
      checkKeys(dense, path);
      const putKey = textsOf(out, dense.children[0], path);
      let key = 0;
      return itemsOf(out, offsets, sequence<void>([() => putKey(key++), child(1)]));
    }
    default: {
      if (width === 1) return (n) => putLong(out, words[n]);
      const counts = dense.days ? countsIn(dense, 'ns', 'ns') : words;
      const asInt = type.kind === 'time' && type.unit === 'ms';
      if (!counts) throw inexact(path, 'Avro');
      return (n) => {
        if (asInt && counts[2 * n + 1] !== counts[2 * n] >> 31) throw inexact(path, 'Avro');
        putLong(out, counts[2 * n], counts[2 * n + 1]);
      };
    }
  }
}

function itemsOf(out: ByteBuffer, offsets: Int32Array, next: Next): Put {
  return (n) => {
    let left = offsets[n + 1] - offsets[n];
    if (left > 0) putLong(out, left);
    for (; left > 0; left--) next();
    out.byte(0);
  };
}

function textsOf(out: ByteBuffer, { bytes, offsets, keys }: DenseColumn, path: string): Put {
  const ascii = isAscii(bytes.subarray(offsets[0], offsets[offsets.length - 1]));
  return (n) => {
    const entry = keys ? keys[n] : n;
    const start = offsets[entry];
    const end = offsets[entry + 1];
    let at = ascii ? end : start;
    while (at < end && bytes[at] < 0x80) at++;
    if (at < end && !isUtf8(bytes.subarray(at, end)))
      throw new Problem(
        'bad_source',
        `"${path}" has a value that is not UTF-8, which Avro's strings must be.`,
      );
    putSpan(out, bytes, start, end);
  };
}

/** Other readers would keep one value of a repeated key, and say nothing. */
function checkKeys({ offsets, count, children: [names] }: DenseColumn, path: string): void {
  const refusal = (what: string) =>
    new Problem('bad_source', `"${path}" has ${what}, which an Avro map cannot hold.`);
  if (names.count < names.length) throw refusal('a key that is null');
  const text = bufferOf(names.bytes);
  const seen = new Set<string>();
  for (let n = 0; n < count; n++) {
    if (offsets[n + 1] - offsets[n] < 2) continue;
    seen.clear();
    for (let at = offsets[n]; at < offsets[n + 1]; at++) {
      const entry = names.keys ? names.keys[at] : at;
      seen.add(text.toString('latin1', names.offsets[entry], names.offsets[entry + 1]));
    }
    if (seen.size < offsets[n + 1] - offsets[n]) throw refusal('the same key twice');
  }
}

/** A little-endian number in the fewest bytes that keep its sign. */
function putBigEndian(out: ByteBuffer, memory: Uint8Array, start: number, end: number): void {
  while (end - start > 1 && memory[end - 1] === (memory[end - 2] >= 0x80 ? 0xff : 0)) end--;
  putLong(out, end - start);
  while (end > start) out.byte(memory[--end]);
}

function putUuid(out: ByteBuffer, memory: Uint8Array, start: number): void {
  putLong(out, UUID_LENGTH);
  for (let at = 0; at < 16; at++) {
    if (at >= 4 && at <= 10 && at % 2 === 0) out.byte(MINUS);
    out.byte(HEX_DIGITS[memory[start + at] >> 4]);
    out.byte(HEX_DIGITS[memory[start + at] & 15]);
  }
}
