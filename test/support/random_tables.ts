/**
 * Seeded tables of every type, in the layouts that readers give, with the values that they hold.
 *
 * A value is null, a boolean, a number for a float, a Buffer for a string, bytes, geometry, UUID or interval, an
 * array for a list or struct, an array of pairs for a map, and otherwise a bigint: unscaled, or a count of the unit.
 */
import * as arrow from 'apache-arrow';
import { viewAs } from '../../server/engine/basics/bytes';
import { bigIntAt, childrenOf, offsetsOf, wordsPerValue } from '../../server/engine/columns/dense/column';
import { batchOf } from './encoding';

export const DAY_NANOS = 86_400_000_000_000n;
export const PER_SECOND = { s: 1n, ms: 1000n, us: 1_000_000n, ns: 1_000_000_000n };
const UNITS = Object.keys(PER_SECOND);
const TEXTS = ['', ' ', 'a', 'é', '日本語', '😀', '\u0000', 'say "hi"\n', 'z'.repeat(1100), 'é'.repeat(600)];

export const LEAF_TYPES: any[] = [
  ...['null', 'boolean', 'string', 'bytes', 'uuid', 'date', 'interval'].map((kind) => ({ kind })),
  { kind: 'bytes', length: 5 },
  { kind: 'geometry', lonLat: true, pointsOnly: true },
  ...[8, 16, 32, 64].flatMap((bits) => [true, false].map((signed) => ({ kind: 'integer', bits, signed }))),
  ...[16, 32, 64].map((bits) => ({ kind: 'float', bits })),
  ...[1, 9, 10, 18, 19, 28, 38, 50].map((precision) => ({
    kind: 'decimal',
    precision,
    scale: precision >> 2,
  })),
  ...UNITS.flatMap((unit) => [true, false].map((utc) => ({ kind: 'timestamp', unit, utc }))),
  ...UNITS.flatMap((unit) => ['time', 'duration'].map((kind) => ({ kind, unit }))),
];

export class Random {
  constructor(private state: number) {}

  word(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (again ^ (again >>> 15)) >>> 0;
  }

  below = (limit: number) => this.word() % limit;
  oneOf = (choices) => choices[this.below(choices.length)];
  bytes = (length: number) => Buffer.from(Array.from({ length }, () => this.word()));

  /** Both ends are likely, and so is every size of number. */
  between(low: bigint, high: bigint): bigint {
    if (this.below(16) === 0) return this.oneOf([low, high]);
    const size = BigInt(`0x${this.bytes(1 + this.below(high.toString(16).length)).toString('hex')}`);
    return low < 0n && this.below(2) ? -(size % (1n - low)) : size % (high + 1n);
  }
}

const named = (types) => types.map((type, at) => ({ name: `c${at}`, type }));

function nestedType(random: Random, leaves, depth: number) {
  const inner = () =>
    depth > 1 && random.below(2) ? nestedType(random, leaves, depth - 1) : random.oneOf(leaves);
  const keys = leaves.filter(({ kind }) => ['string', 'integer'].includes(kind));
  return random.oneOf([
    () => ({ kind: 'list', element: inner() }),
    () => ({ kind: 'map', key: random.oneOf(keys), value: inner() }),
    () => ({ kind: 'struct', fields: named(Array.from({ length: 1 + random.below(3) }, inner)) }),
  ])();
}

function rangeOf(type, int96: boolean): [bigint, bigint] {
  const bits = (count) => [-(2n ** (count - 1n)), 2n ** (count - 1n) - 1n] as [bigint, bigint];
  const perDay = 86_400n * (PER_SECOND[type.unit] ?? 0n);
  switch (type.kind) {
    case 'integer':
      return type.signed ? bits(BigInt(type.bits)) : [0n, 2n ** BigInt(type.bits) - 1n];
    case 'decimal':
      return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n];
    case 'date':
      return [-719_162n, 2_932_896n];
    case 'time':
      return [0n, perDay - 1n];
    case 'timestamp':
      // pyarrow cannot read the very first second of 64-bit nanoseconds from ORC.
      return type.unit === 'ns' && !(int96 && type.utc)
        ? [PER_SECOND.ns - 2n ** 63n, 2n ** 63n - 1n]
        : [-719_162n * perDay, 2_932_897n * perDay - 1n];
    default:
      return bits(64n);
  }
}

function leafMaker(random: Random, type, int96: boolean): () => unknown {
  switch (type.kind) {
    case 'null':
      return () => null;
    case 'boolean':
      return () => random.below(2) === 1;
    case 'float':
      return () => {
        if (random.below(20) === 0) return random.oneOf([0, -0, NaN, Infinity, -Infinity]);
        if (type.bits === 16) return arrow.util.uint16ToFloat64(random.below(65536));
        return type.bits === 32 ? random.bytes(4).readFloatLE() : random.bytes(8).readDoubleLE();
      };
    case 'string':
      return () => Buffer.from(random.below(8) ? random.word().toString(36) : random.oneOf(TEXTS));
    case 'bytes':
      return () => random.bytes(type.length ?? random.below(12));
    case 'uuid':
      return () => random.bytes(16);
    case 'interval':
      return () => random.bytes(12);
    case 'geometry':
      return () => {
        const point = Float64Array.of(random.below(360) - 180, random.below(180) - 90);
        return Buffer.concat([Buffer.of(1, 1, 0, 0, 0), Buffer.from(point.buffer)]);
      };
    default:
      return () => random.between(...rangeOf(type, int96));
  }
}

/** Each column has its own habits: how often it is null, and whether it repeats, climbs or has few values. */
function valueMaker(random: Random, type, int96: boolean, nullable = true): () => unknown {
  const nulls = nullable ? random.oneOf([0, 0, 1, 5, 9]) : 0;
  const children = childrenOf(type).map((child) =>
    valueMaker(random, child.type, int96, child.name !== 'key'),
  );
  const some = (make) => Array.from({ length: random.oneOf([0, 1, 1, 2, 5]) }, make);
  const members = () => children.map((make) => make());
  const entries = () => [...new Map(some(members).map((pair: any) => [String(pair[0]), pair])).values()];
  const make =
    { struct: members, list: () => some(children[0]), map: entries }[type.kind] ??
    withHabit(random, leafMaker(random, type, int96), () => rangeOf(type, int96));
  return () => (random.below(10) < nulls ? null : make());
}

function withHabit(random: Random, fresh, range) {
  const few = Array.from({ length: 1 + random.below(20) }, fresh);
  let [last, step] = [fresh(), 0n];
  const runs = () => {
    if (random.below(40) === 0) [last, step] = [fresh(), BigInt(random.below(7) - 3)];
    if (typeof last !== 'bigint') return last;
    const next = last + step * BigInt(random.below(30) ? 1 : random.below(1000));
    return (last = next >= range()[0] && next <= range()[1] ? next : last);
  };
  return random.oneOf([fresh, fresh, runs, () => random.oneOf(few)]);
}

function littleEndian(value: bigint, size: number): Buffer {
  return Buffer.from(
    BigInt.asUintN(8 * size, value)
      .toString(16)
      .padStart(2 * size, '0'),
    'hex',
  ).reverse();
}

function leafData(random: Random, type, values, int96: boolean) {
  const binary = (items) => ({
    type: new arrow.Binary(),
    valueOffsets: offsetsOf(items),
    data: Buffer.concat(items),
  });
  const packed = (as, size, toBytes = (value) => littleEndian(value, size)) => {
    const bytes = new Uint8Array(
      Buffer.concat(values.map((value) => (value === null ? random.bytes(size) : toBytes(value)))),
    );
    return { type: as, data: new as.ArrayType(bytes.buffer) };
  };
  const integers = (bits, signed = true) => packed(new arrow.Int(signed, bits), bits / 8);
  const fixed = (size, toBytes = (value) => value) => packed(new arrow.FixedSizeBinary(size), size, toBytes);
  switch (type.kind) {
    case 'boolean':
      return { type: new arrow.Bool(), data: arrow.util.packBools(values) };
    case 'integer':
      return integers(type.bits, type.signed);
    case 'float': {
      const as = new arrow[`Float${type.bits}`]();
      return { type: as, data: as.ArrayType.from(values, type.bits === 16 ? float16Bits : Number) };
    }
    case 'decimal': {
      const size = Math.ceil(type.precision / 2) + random.below(20);
      const bigEndian = (value) => littleEndian(value, size).reverse();
      return random.oneOf([
        () => fixed(size, bigEndian),
        () => binary(values.map((value) => bigEndian(value ?? 0n))),
        () => packed(new arrow.Decimal(type.scale, type.precision, 256), 32),
        ...(type.precision <= 18 ? [() => integers(64)] : []),
        ...(type.precision <= 9 ? [() => integers(32)] : []),
      ])();
    }
    case 'date':
      return integers(32);
    case 'time':
      return integers(['s', 'ms'].includes(type.unit) ? random.oneOf([32, 64]) : 64);
    case 'duration':
      return integers(64);
    case 'timestamp':
      if (!int96 || type.unit !== 'ns') return integers(64);
      // Before 1970 this leaves negative nanoseconds, which some writers do too.
      return fixed(12, (nanos) =>
        Buffer.concat([littleEndian(nanos % DAY_NANOS, 8), littleEndian(nanos / DAY_NANOS + 2_440_588n, 4)]),
      );
    default: {
      const size = { uuid: 16, interval: 12 }[type.kind] ?? type.length;
      return size ? fixed(size) : binary(values.map((value) => value ?? random.bytes(2)));
    }
  }
}

const HALVES = new Map(Array.from({ length: 65536 }, (_, bits) => [arrow.util.uint16ToFloat64(bits), bits]));
const float16Bits = (value) => (value === 0 ? (1 / value < 0 ? 0x8000 : 0) : (HALVES.get(value) ?? 0));

/** In one of the layouts that `Table` allows for the type. */
export function arrowOf(type, values, { random = new Random(1), int96 = false } = {}): arrow.Data {
  const { length } = values;
  if (type.kind === 'null') return arrow.makeData({ type: new arrow.Null(), length });
  const slots = { length, nullBitmap: arrow.util.packBools(values.map((value) => value !== null)) };
  const inner = (innerType, innerValues) => arrowOf(innerType, innerValues, { random, int96 });
  if (type.kind === 'struct') {
    const children = type.fields.map((field, at) =>
      inner(
        field.type,
        values.map((value) => value?.[at] ?? null),
      ),
    );
    const fields = children.map((child, at) => new arrow.Field(`${at}`, child.type, true));
    return arrow.makeData({ type: new arrow.Struct(fields), ...slots, children });
  }
  if (type.kind === 'list' || type.kind === 'map') {
    const child = inner(
      type.element ?? { kind: 'struct', fields: childrenOf(type) },
      values.flatMap((value) => value ?? []),
    );
    const as = new arrow.List(new arrow.Field('item', child.type, true));
    return arrow.makeData({ type: as, ...slots, valueOffsets: offsetsOf(values), child });
  }
  const wide = int96 && type.utc;
  if (random.below(3)) return arrow.makeData({ ...leafData(random, type, values, wide), ...slots });
  const entries = values.filter((value) => value !== null);
  const keys = new Map(entries.map((value, at) => [Object.is(value, -0) ? '-0' : value, at]));
  const dictionary = arrow.makeData({ ...leafData(random, type, entries, wide), length: entries.length });
  return arrow.makeData({
    type: new arrow.Dictionary(dictionary.type, new arrow.Int32()),
    ...slots,
    data: Int32Array.from(values, (value) => keys.get(Object.is(value, -0) ? '-0' : value) ?? 0),
    dictionary: new arrow.Vector([dictionary]),
  });
}

/**
 * One column of each type in `leaves`, and `nested` more of lists, maps and structs. `values` is by column.
 * With `int96`, nanosecond instants come as INT96, from year 1 to 9999.
 */
export function randomTable(
  seed: number,
  { rows = 300, leaves = LEAF_TYPES, nested = 8, int96 = false } = {},
) {
  const random = new Random(seed);
  const columns = named([...leaves, ...Array.from({ length: nested }, () => nestedType(random, leaves, 3))]);
  const values = columns.map(({ type }) => Array.from({ length: rows }, valueMaker(random, type, int96)));
  const batches = [];
  for (let from = 0, to; from < rows; from = to) {
    to = Math.min(rows, from + 1 + random.below(rows >> 1 || 1));
    const before = Math.min(from, random.below(10));
    const slices = columns.map(({ type }, at) =>
      arrowOf(type, values[at].slice(from - before, to), { random, int96 }).slice(before, to - from),
    );
    batches.push(batchOf(slices, to - from));
  }
  return { columns, values, batches };
}

/** The values of a `Plain`, in the form of `randomTable`'s. */
export function valuesOf(dense, type): unknown[] {
  const { words, days, bytes, offsets, keys } = dense;
  const children = childrenOf(type).map((child, at) => valuesOf(dense.children[at], child.type));
  const width = wordsPerValue(type);
  const valueAt = (n) => {
    const span = (values) => values.slice(offsets[keys?.[n] ?? n], offsets[(keys?.[n] ?? n) + 1]);
    if (type.kind === 'struct') return children.map((values) => values[n]);
    if (type.kind === 'list') return span(children[0]);
    if (type.kind === 'map') return span(children[0]).map((key, at) => [key, children[1][offsets[n] + at]]);
    if (type.kind === 'boolean') return words[n] === 1;
    if (type.kind === 'float') return viewAs<any>(width === 2 ? Float64Array : Float32Array, words)[n];
    if (width === 0) return Buffer.from(span(bytes));
    if (['uuid', 'interval'].includes(type.kind))
      return Buffer.from(words.slice(n * width, (n + 1) * width).buffer);
    const whole = bigIntAt(words, width, n) + BigInt(days?.[n] ?? 0) * DAY_NANOS;
    return type.signed === false ? BigInt.asUintN(type.bits, whole) : whole;
  };
  let next = 0;
  return Array.from({ length: dense.length }, (_, slot) =>
    dense.present?.[slot] === 0 ? null : valueAt(next++),
  );
}
