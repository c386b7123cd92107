/** Decimals as JSON numbers with every digit. */
import type { Data } from 'apache-arrow';
import { signedBigEndian } from '../../basics/exact';
import { ArrowType, isWide, spansOf, wordsOf } from '../../columns/arrow_data';
import { MINUS, POINT, ZERO } from '../../basics/ascii';
import { bigIntAt } from '../../columns/dense/column';
import { out } from '../output';
import { valueTooLarge } from '../writer';
import type { WriterContext, Write, Writer } from '../writer';
import { putInt64 } from './digits';
import { largestIndexable } from './numbers';

/** The most zeros that are spelled out for a scale. No real decimal has more, but a footer can claim any. */
const MAX_PADDING = 400;
const MAX_INT64_LENGTH = 20;

/** Writes an unscaled value that does not fit 64 bits. */
type WriteWide = (value: bigint) => void;

export function decimalWriter(scale: number, context: WriterContext): Writer {
  const { key, mapping } = context.field;
  const writeWide: WriteWide = (value) => {
    out.text(String(value));
    const unindexable =
      mapping.type === 'long'
        ? scale <= 0
        : /float|double/.test(mapping.type) &&
          Math.abs(Number(value)) / 10 ** scale > largestIndexable(mapping.type);
    if (unindexable) out.note(key, 'unindexable_value');
  };
  return (data) => {
    const unscaled = unscaledWriter(data, writeWide, context);
    if (scale === 0) return unscaled;
    return (index) => {
      const start = out.at;
      unscaled(index);
      if (Math.abs(scale) > MAX_PADDING) out.text(`e${-scale}`);
      else if (scale > 0) insertPoint(start, scale);
      else if (out.bytes[start] !== ZERO) out.text('0'.repeat(-scale));
    };
  };
}

/** Makes the last `scale` digits of the integer written from `start` its fraction. */
function insertPoint(start: number, scale: number): void {
  out.reserve(scale + 2);
  const { bytes } = out;
  const first = bytes[start] === MINUS ? start + 1 : start;
  let from = out.at;
  let to = (out.at = Math.max(from, first + scale + 1) + 1);
  for (let left = scale; left > 0; left--) bytes[--to] = from > first ? bytes[--from] : ZERO;
  bytes[--to] = POINT;
  if (from === first) bytes[first] = ZERO;
}

function unscaledWriter(data: Data, writeWide: WriteWide, context: WriterContext): Write {
  if (data.values.BYTES_PER_ELEMENT === 1) return bigEndian(data, writeWide, context);
  if (data.typeId === ArrowType.Decimal) return littleEndian(wordsOf(data), data.stride, writeWide);
  return littleEndian(wordsOf(data), isWide(data) ? 2 : 1, writeWide);
}

function littleEndian(words: Int32Array, width: number, writeWide: WriteWide): Write {
  return (index) => {
    const first = index * width;
    const high = width > 1 ? words[first + 1] : words[first] >> 31;
    let top = first + width - 1;
    while (top > first + 1 && words[top] === high >> 31) top--;
    if (top <= first + 1) {
      out.at = putInt64(out.reserve(MAX_INT64_LENGTH), out.at, high, words[first]);
      return;
    }
    writeWide(bigIntAt(words, width, index));
  };
}

function bigEndian(data: Data, writeWide: WriteWide, context: WriterContext): Write {
  const { bytes, offsets } = spansOf(data);
  return (index) => {
    const start = offsets[index];
    const end = offsets[index + 1];
    if (end - start > context.limits.valueBytes) throw valueTooLarge(context);
    const sign = start < end && bytes[start] >= 0x80 ? -1 : 0;
    let high = sign;
    let low = sign;
    for (let at = start; at < end; at++) {
      if (high >> 23 !== sign) return writeWide(signedBigEndian(bytes.subarray(start, end)));
      high = (high << 8) | (low >>> 24);
      low = (low << 8) | bytes[at];
    }
    out.at = putInt64(out.reserve(MAX_INT64_LENGTH), out.at, high, low);
  };
}
