/** Booleans, integers and floats. */
import { util } from 'apache-arrow';
import { bitAt, isWide, wordsOf } from '../../columns/arrow_data';
import { Literal, out } from '../output';
import type { WriterContext, Write, Writer } from '../writer';
import { putInt32, putInt64, putUint64 } from './digits';
import { MAX_FLOAT_LENGTH, putDouble, putFloat } from './float_text';

const MAX_INTEGER_LENGTH = 20;
/** By mapping type, the largest number that does not round to infinity in it. */
const LARGEST_INDEXABLE = new Map([
  ['float', 3.4028235677973362e38],
  ['half_float', 65_519.99],
]);
const BOOLEANS = [new Literal('false'), new Literal('true')];

export const booleanWriter: Writer = ({ values, offset }) => {
  return (index) => out.literal(BOOLEANS[+bitAt(values, offset + index)]);
};

export function integerWriter(signed: boolean): Writer {
  return (data) => {
    if (isWide(data)) return signed ? int64(wordsOf(data)) : uint64(wordsOf(data));
    // Narrow integers are widened first, so that the hot code meets one kind of array.
    if (data.values.BYTES_PER_ELEMENT < 4) return int32(new Int32Array(data.values));
    return signed ? int32(wordsOf(data)) : uint32(wordsOf(data));
  };
}

function int32(words: Int32Array): Write {
  return (index) => {
    out.at = putInt32(out.reserve(MAX_INTEGER_LENGTH), out.at, words[index]);
  };
}

function uint32(words: Int32Array): Write {
  return (index) => {
    out.at = putUint64(out.reserve(MAX_INTEGER_LENGTH), out.at, 0, words[index]);
  };
}

function int64(words: Int32Array): Write {
  return (index) => {
    const view = out.reserve(MAX_INTEGER_LENGTH);
    const low = words[2 * index];
    const high = words[2 * index + 1];
    out.at = high === low >> 31 ? putInt32(view, out.at, low) : putInt64(view, out.at, high, low);
  };
}

function uint64(words: Int32Array): Write {
  return (index) => {
    out.at = putUint64(out.reserve(MAX_INTEGER_LENGTH), out.at, words[2 * index + 1], words[2 * index]);
  };
}

export function largestIndexable(mappingType: string): number {
  return LARGEST_INDEXABLE.get(mappingType) ?? Number.MAX_VALUE;
}

export function floatWriter(bits: 16 | 32 | 64, { field }: WriterContext): Writer {
  const largest = largestIndexable(field.mapping.type);
  const unindexable = (value: number, put: typeof putDouble) => {
    if (Number.isFinite(value)) out.at = put(out.reserve(MAX_FLOAT_LENGTH), out.at, value);
    else out.text(`"${value}"`);
    out.note(field.key, Number.isFinite(value) ? 'unindexable_value' : 'not_finite');
  };
  if (bits === 32) {
    return (data) => {
      const values: Float32Array = data.values;
      return (index) => {
        const value = values[index];
        if (Math.abs(value) <= largest) out.at = putFloat(out.reserve(MAX_FLOAT_LENGTH), out.at, value);
        else unindexable(value, putFloat);
      };
    };
  }
  return (data) => {
    const values: Float64Array =
      bits === 16 ? Float64Array.from(data.values, util.uint16ToFloat64) : data.values;
    return (index) => {
      const value = values[index];
      if (Math.abs(value) <= largest) out.at = putDouble(out.reserve(MAX_FLOAT_LENGTH), out.at, value);
      else unindexable(value, putDouble);
    };
  };
}
