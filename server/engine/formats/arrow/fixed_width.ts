/** Arrow's types of fixed width: what each means, and how its values get a layout that `Table` allows. */
import * as arrow from 'apache-arrow';
import * as fb from 'apache-arrow/fb/Schema_generated';
import type { TimeUnit, ValueType } from '../../../../common/values';
import { viewAs, viewOf } from '../../basics/bytes';
import { DAY_MS } from '../../basics/calendar';
import { signedBigEndian } from '../../basics/exact';
import { BooleanBuilder, BytesBuilder } from '../../columns/builders';
import { decimalText } from '../../columns/dense/to_text';
import { check, refusal } from '../damage';

type FixedValues = Pick<arrow.Data, 'type' | 'values'> & { valueOffsets?: Int32Array };

export interface FixedWidth {
  type: ValueType;
  /** Bytes a value. */
  width: number;
  /** What lies under a null is arbitrary. */
  decode(bytes: Uint8Array, count: number, isValid: (index: number) => boolean): FixedValues;
}

const UNITS: TimeUnit[] = ['s', 'ms', 'us', 'ns'];
/** Beyond any real decimal's. A scale is written out in zeros. */
const MAX_SCALE = 400;

export function aligned(bytes: Uint8Array, width: number): Uint8Array {
  return bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes);
}

function stored(type: ValueType, as: arrow.Int | arrow.Float): FixedWidth {
  const width = as.ArrayType.BYTES_PER_ELEMENT;
  const ArrayType = as.ArrayType as typeof Int32Array;
  return { type, width, decode: (bytes) => ({ type: as, values: viewAs(ArrayType, aligned(bytes, width)) }) };
}

function binary(type: ValueType, width: number): FixedWidth {
  return { type, width, decode: (values) => ({ type: new arrow.FixedSizeBinary(width), values }) };
}

/** For the rare types whose values have to be made one by one. */
function computed(
  type: ValueType,
  width: number,
  add: (to: BytesBuilder, value: Uint8Array) => void,
): FixedWidth {
  return {
    type,
    width,
    decode(bytes, count) {
      const builder = new BytesBuilder();
      for (let at = 0; at < count; at++) add(builder, bytes.subarray(at * width, (at + 1) * width));
      return builder.finish();
    },
  };
}

export function integer(detail: fb.Int): FixedWidth {
  const [bits, signed] = [detail.bitWidth(), detail.isSigned()];
  check(bits === 8 || bits === 16 || bits === 32 || bits === 64, `an integer claims ${bits} bits`);
  return stored({ kind: 'integer', bits, signed }, new arrow.Int(signed, bits));
}

function decimal(detail: fb.Decimal): FixedWidth {
  const [precision, scale, bits] = [detail.precision(), detail.scale(), detail.bitWidth()];
  const possible =
    [32, 64, 128, 256].includes(bits) && precision > 0 && precision <= 76 && Math.abs(scale) <= MAX_SCALE;
  check(possible, `decimal${bits}(${precision},${scale}) is impossible`);
  const width = bits / 8;
  if (scale < 0) {
    return computed({ kind: 'decimal', precision: precision - scale, scale: 0 }, width, (to, value) => {
      to.addBigInt(signedBigEndian(Buffer.from(value).reverse()) * 10n ** BigInt(-scale));
    });
  }
  const type: ValueType = { kind: 'decimal', precision, scale };
  if (bits === 32 || bits === 64) return stored(type, new arrow.Int(true, bits));
  const decode = (bytes: Uint8Array) => {
    const values = new Uint8Array(bytes.length);
    for (let at = 0; at < bytes.length; at++) values[at] = bytes[at ^ (width - 1)];
    return { type: new arrow.FixedSizeBinary(width), values };
  };
  return { type, width, decode };
}

function date64(name: string): FixedWidth {
  const decode: FixedWidth['decode'] = (bytes, count, isValid) => {
    const view = viewOf(bytes);
    const values = new Int32Array(count);
    for (let at = 0; at < count; at++) {
      const ms = view.getBigInt64(8 * at, true);
      values[at] = Number(ms) / DAY_MS;
      if (isValid(at) && BigInt(values[at]) * BigInt(DAY_MS) !== ms)
        throw refusal(
          `The date column "${name}" has a value that is not a whole day. Write it as a timestamp.`,
        );
    }
    return { type: new arrow.Int32(), values };
  };
  return { type: { kind: 'date' }, width: 8, decode };
}

/** Arrow's intervals are signed and may count nanoseconds, which our interval cannot hold. Its text can. */
function interval(unit: fb.IntervalUnit): FixedWidth {
  const parts = [
    (view: DataView) => [view.getInt32(0, true), 0, 0],
    (view: DataView) => [0, view.getInt32(0, true), BigInt(view.getInt32(4, true)) * 1_000_000n],
    (view: DataView) => [view.getInt32(0, true), view.getInt32(4, true), view.getBigInt64(8, true)],
  ][unit];
  check(parts, 'an interval has no known unit');
  return computed({ kind: 'string' }, 4 << unit, (to, value) => {
    const [months, days, nanos] = parts(viewOf(value));
    to.addBytes(Buffer.from(`P${months}M${days}DT${decimalText(BigInt(nanos), 9).replace(/\.?0+$/, '')}S`));
  });
}

const bool8: FixedWidth = {
  type: { kind: 'boolean' },
  width: 1,
  decode(bytes) {
    const builder = new BooleanBuilder();
    for (const byte of bytes) builder.add(byte !== 0);
    return builder.finish();
  },
};

function unitOf(detail: { unit(): fb.TimeUnit }): TimeUnit {
  const unit = UNITS[detail.unit()];
  check(unit, 'a time has no known unit');
  return unit;
}

export function detailOf<Detail>(field: fb.Field, Kind: new () => Detail): Detail {
  const detail: Detail | null = field.type(new Kind());
  check(detail, 'a column has no type');
  return detail;
}

/** Unset for the other types. */
export function fixedWidthOf(field: fb.Field, extension?: string): FixedWidth | undefined {
  switch (field.typeType()) {
    case fb.Type.Int: {
      const plain = integer(detailOf(field, fb.Int));
      return extension === 'arrow.bool8' && plain.width === 1 ? bool8 : plain;
    }
    case fb.Type.FloatingPoint: {
      const precision = detailOf(field, fb.FloatingPoint).precision();
      const bits = ([16, 32, 64] as const)[precision];
      check(bits, 'a float has no known width');
      return stored({ kind: 'float', bits }, new [arrow.Float16, arrow.Float32, arrow.Float64][precision]());
    }
    case fb.Type.Decimal:
      return decimal(detailOf(field, fb.Decimal));
    case fb.Type.Date:
      if (detailOf(field, fb.Date).unit() === fb.DateUnit.DAY)
        return stored({ kind: 'date' }, new arrow.Int32());
      return date64(field.name() ?? '');
    case fb.Type.Time: {
      const detail = detailOf(field, fb.Time);
      return stored(
        { kind: 'time', unit: unitOf(detail) },
        new arrow.Int(true, detail.bitWidth() === 32 ? 32 : 64),
      );
    }
    case fb.Type.Timestamp: {
      const detail = detailOf(field, fb.Timestamp);
      return stored(
        { kind: 'timestamp', unit: unitOf(detail), utc: Boolean(detail.timezone()) },
        new arrow.Int64(),
      );
    }
    case fb.Type.Duration:
      return stored({ kind: 'duration', unit: unitOf(detailOf(field, fb.Duration)) }, new arrow.Int64());
    case fb.Type.Interval:
      return interval(detailOf(field, fb.Interval).unit());
    case fb.Type.FixedSizeBinary: {
      const length = detailOf(field, fb.FixedSizeBinary).byteWidth();
      check(length >= 0, 'a column has a negative width');
      if (length === 0) return computed({ kind: 'bytes' }, 0, (to, value) => to.addBytes(value));
      return binary(
        extension === 'arrow.uuid' && length === 16 ? { kind: 'uuid' } : { kind: 'bytes', length },
        length,
      );
    }
  }
}
