/** Stored values to the Arrow layouts that `Table` describes. */
import * as arrow from 'apache-arrow';
import type { ValueType } from '../../../../../common/values';
import { FRACTION_DIGITS, JULIAN_DAY_OF_1970 } from '../../../documents/values/times';
import { fieldsOf } from '../../../formats/parquet/assemble';
import { DAY_NANOS, parseMoment } from '../exact';
import type { Stored } from './field_types';
import { unscaled } from './number_type';

interface Layout {
  type: arrow.DataType;
  offsets?: Int32Array;
  values?: ArrayBufferView;
  children?: arrow.Data[];
}

export function toArrow(valueType: ValueType, stored: Stored[]): arrow.Data {
  const { length } = stored;
  if (valueType.kind === 'null') return new arrow.Data(new arrow.Null(), 0, length, length);
  const { type, offsets, values, children } = layoutOf(valueType, stored);
  const present = stored.map((value) => value !== null);
  const nulls = length - present.filter(Boolean).length;
  return new arrow.Data(type, 0, length, nulls, [offsets, values, arrow.util.packBools(present)], children);
}

function layoutOf(type: ValueType, stored: Stored[]): Layout {
  const texts = stored as Array<string | null>;
  const lists = stored as Array<Stored[] | null>;
  const nanos = () => texts.map((text) => (text === null ? 0n : (parseMoment(text)?.nanos as bigint)));
  const numbers = (as: arrow.Int | arrow.Float, values: Array<number | bigint>): Layout => ({
    type: as,
    values: new as.ArrayType(values as never),
  });
  switch (type.kind) {
    case 'boolean':
      return { type: new arrow.Bool(), values: arrow.util.packBools(stored) };
    case 'float':
      return numbers(type.bits === 32 ? new arrow.Float32() : new arrow.Float64(), texts.map(Number));
    case 'integer':
    case 'duration': {
      const as = type.kind === 'integer' ? new arrow.Int(type.signed, type.bits) : new arrow.Int64();
      return numbers(as, as.bitWidth === 64 ? texts.map((text) => BigInt(text ?? 0)) : texts.map(Number));
    }
    case 'date':
      return numbers(
        new arrow.Int32(),
        nanos().map((count) => Number(count / DAY_NANOS)),
      );
    case 'timestamp': {
      if (type.unit === 'ns') return int96(nanos());
      const perUnit = 10n ** BigInt(9 - FRACTION_DIGITS[type.unit]);
      return numbers(
        new arrow.Int64(),
        nanos().map((count) => count / perUnit),
      );
    }
    case 'decimal':
      return binary(texts.map((text) => bigEndian(unscaled(text ?? '0', type.scale))));
    case 'struct': {
      const membersAt = (at: number) => lists.map((members) => members?.[at] ?? null);
      const children = type.fields.map((field, at) => toArrow(field.type, membersAt(at)));
      return { type: new arrow.Struct(fieldsOf(children)), children };
    }
    case 'list':
      return list(type.element, lists);
    case 'map':
      return list(
        { kind: 'struct', fields: [type.key, type.value].map((type) => ({ name: '', type })) },
        lists,
      );
    default:
      return binary(texts.map((text) => Buffer.from(text ?? '', type.kind === 'string' ? 'utf8' : 'base64')));
  }
}

function offsetsOf(items: Array<{ length: number } | null>): Int32Array {
  const offsets = new Int32Array(items.length + 1);
  items.forEach((item, at) => (offsets[at + 1] = offsets[at] + (item?.length ?? 0)));
  return offsets;
}

function binary(values: Buffer[]): Layout {
  return { type: new arrow.Binary(), offsets: offsetsOf(values), values: Buffer.concat(values) };
}

function list(element: ValueType, lists: Array<Stored[] | null>): Layout {
  const items = lists.flatMap((items) => items ?? []);
  const children = [toArrow(element, items)];
  return { type: new arrow.List(fieldsOf(children)[0]), offsets: offsetsOf(lists), children };
}

function bigEndian(value: bigint): Buffer {
  const bytes = (value.toString(16).length >> 1) + 1;
  const hex = BigInt.asUintN(8 * bytes, value).toString(16);
  return Buffer.from(hex.padStart(2 * bytes, '0'), 'hex');
}

/** A 64-bit count of nanoseconds ends in 2262, and files that were INT96 go further. */
function int96(counts: bigint[]): Layout {
  const values = Buffer.alloc(12 * counts.length);
  counts.forEach((count, at) => {
    const inDay = ((count % DAY_NANOS) + DAY_NANOS) % DAY_NANOS;
    values.writeBigInt64LE(inDay, 12 * at);
    values.writeInt32LE(Number((count - inDay) / DAY_NANOS) + JULIAN_DAY_OF_1970, 12 * at + 8);
  });
  return { type: new arrow.FixedSizeBinary(12), values };
}
