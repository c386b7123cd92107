/** A processor's records and a folder's constants, from JSON to the Arrow layouts that `Table` describes. */
import * as arrow from 'apache-arrow';
import type { ValueType } from '../../../../common/values';
import { DAY_NANOS, FRACTION_DIGITS, JULIAN_DAY_OF_1970 } from '../../basics/calendar';
import { parseClock, parseUuid, unscaled } from '../../basics/exact';
import { parseIsoDate } from '../../basics/iso_dates';
import { builderFor, FixedBuilder, ListBuilder, StructBuilder } from '.';
import type { BooleanBuilder, Builder, BytesBuilder } from '.';

/** Numbers are text and bytes are base64. A struct lists its members by position, and a map its pairs. */
export type StoredValue = null | boolean | string | StoredValue[];

interface Filler {
  builder: Builder;
  add(value: StoredValue | undefined): void;
}

export function toArrow(type: ValueType, stored: StoredValue[]): arrow.Data {
  const { builder, add } = fillerOf(type);
  stored.forEach(add);
  return builder.finish();
}

function filler<Into extends Builder, Value>(builder: Into, add: (into: Into, value: Value) => void): Filler {
  return {
    builder,
    add: (value = null) => (value === null ? builder.addNull() : add(builder, value as Value)),
  };
}

const nanosOf = (text: string) => parseIsoDate(text)?.nanos as bigint;

function fillerOf(type: ValueType): Filler {
  const leaf = <Into extends Builder, Value = string>(add: (into: Into, value: Value) => void) =>
    filler(builderFor(type) as Into, add);
  switch (type.kind) {
    case 'boolean':
      return leaf<BooleanBuilder, boolean>((into, value) => into.add(value));
    case 'float':
      if (type.bits === 16) return leaf<FixedBuilder>(addHalf);
      return leaf<FixedBuilder>((into, text) => into.addFloat(Number(text)));
    case 'integer':
    case 'duration':
      return leaf<FixedBuilder>((into, text) => into.addBigInt(BigInt(text)));
    case 'date':
      return leaf<FixedBuilder>((into, text) => into.addBigInt(nanosOf(text) / DAY_NANOS));
    case 'timestamp': {
      if (type.unit === 'ns') return filler(new FixedBuilder(new arrow.FixedSizeBinary(12)), addInt96);
      const perUnit = 10n ** BigInt(9 - FRACTION_DIGITS[type.unit]);
      return leaf<FixedBuilder>((into, text) => into.addBigInt(nanosOf(text) / perUnit));
    }
    case 'time': {
      const perUnit = 10n ** BigInt(9 - FRACTION_DIGITS[type.unit]);
      return leaf<FixedBuilder>((into, text) => into.addBigInt((parseClock(text) as bigint) / perUnit));
    }
    case 'interval':
      return leaf<FixedBuilder>(addInterval);
    case 'uuid':
      return leaf<FixedBuilder>((into, text) => into.addBytes(parseUuid(text) as Buffer, 0));
    case 'decimal':
      return leaf<FixedBuilder | BytesBuilder>((into, text) => into.addBigInt(unscaled(text, type.scale)));
    case 'struct':
      return struct(type.fields.map((field) => field.type));
    case 'list':
      return list(fillerOf(type.element));
    case 'map':
      return list(struct([type.key, type.value]));
    default: {
      const encoding = type.kind === 'string' || type.kind === 'json' ? 'utf8' : 'base64';
      return leaf<BytesBuilder>((into, text) => into.addBytes(Buffer.from(text, encoding)));
    }
  }
}

function struct(types: ValueType[]): Filler {
  const members = types.map(fillerOf);
  return filler(new StructBuilder(members.map(({ builder }) => builder)), (into, values: StoredValue[]) => {
    members.forEach(({ add }, at) => add(values[at]));
    into.close();
  });
}

function list({ builder, add }: Filler): Filler {
  return filler(new ListBuilder(builder), (into, items: StoredValue[]) => {
    items.forEach(add);
    into.close();
  });
}

/** A 64-bit count of nanoseconds ends in 2262, and files that were INT96 go further. */
function addInt96(into: FixedBuilder, text: string): void {
  const count = nanosOf(text);
  const inDay = ((count % DAY_NANOS) + DAY_NANOS) % DAY_NANOS;
  const value = Buffer.alloc(12);
  value.writeBigInt64LE(inDay);
  value.writeInt32LE(Number((count - inDay) / DAY_NANOS) + JULIAN_DAY_OF_1970, 8);
  into.addBytes(value, 0);
}

/** Such as `P1M2DT3.5S`. */
function addInterval(into: FixedBuilder, text: string): void {
  const [months, days, seconds] = text.match(/[\d.]+/g)?.map(Number) ?? [];
  into.addBytes(Buffer.from(Uint32Array.of(months, days, Math.round(seconds * 1000)).buffer), 0);
}

/** The nearest 16-bit float. */
function addHalf(into: FixedBuilder, text: string): void {
  const size = Math.min(Math.abs(Number(text)), 2 ** 16);
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  const bits = Number.isNaN(size) ? 0x7e00 : Math.round(size / 2 ** (exponent - 10)) + (exponent + 14) * 1024;
  into.addBytes(Buffer.from(Uint16Array.of(text[0] === '-' ? bits | 0x8000 : bits).buffer), 0);
}
