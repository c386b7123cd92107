/**
 * Parquet and ORC files, as pyarrow reads them.
 * @needs python
 */
import { COMPRESSIONS } from '../../../common/formats';
import { typeName } from '../../../common/values';
import { LEAF_TYPES, PER_SECOND, randomTable } from '../../support/random_tables';
import { decimal, expectSameValues, float, instant, int, list, readByPyarrow, spelled } from './support';
import { STRING, tableOf, text, write } from './support';

const STORED = {
  parquet: (type, value) => (type.unit === 's' && type.kind !== 'duration' ? value * 1000n : value),
  orc(type, value) {
    if (type.kind === 'timestamp') return value * (PER_SECOND.ns / PER_SECOND[type.unit]);
    if (type.kind === 'uuid')
      return text([0, 4, 6, 8, 10].map((at, n, all) => value.toString('hex', at, all[n + 1])).join('-'));
    if (type.kind === 'interval') {
      return text(`P${value.readUInt32LE(0)}M${value.readUInt32LE(4)}DT${value.readUInt32LE(8) / 1000}S`);
    }
    if (!(type.precision > 38)) return value;
    const digits = String(value < 0n ? -value : value).padStart(type.scale + 1, '0');
    return text(`${value < 0n ? '-' : ''}${digits.slice(0, -type.scale)}.${digits.slice(-type.scale)}`);
  },
};

/** pyarrow reads ORC's timestamps into 64 bits of nanoseconds. */
const LEAVES = {
  parquet: LEAF_TYPES,
  orc: LEAF_TYPES.filter(({ kind, unit }) => kind !== 'timestamp' || unit === 'ns'),
};
const LONG_LEAVES = [
  STRING,
  STRING,
  STRING,
  { kind: 'boolean' },
  int(8),
  int(32),
  int(64),
  int(64),
  instant('ns'),
];

const count = (length, make) => Array.from({ length }, (_, at) => make(at));
const around1970 = (unit) => {
  const second = PER_SECOND[unit];
  const sizes = [
    0n,
    1n,
    second / 1000n,
    second / 2n,
    second - 1n,
    second,
    second + 1n,
    2n * second - 1n,
    10n ** 9n * second + 1n,
  ];
  return sizes.flatMap((size) => [size, -size]);
};

const SPECIAL = {
  'times around 1970': tableOf(
    Object.keys(PER_SECOND).flatMap((unit) =>
      [true, false].map((utc) => [{ ...instant(unit), utc }, around1970(unit)]),
    ),
  ),
  'values that stop repeating, or start late': tableOf(
    [
      [STRING, count(33_000, (at) => text(at < 21_000 ? `${at % 7}` : `${at}`.padEnd(100, '.')))],
      [STRING, count(33_000, (at) => (at < 21_000 ? null : text(`${at % 7}`)))],
      [int(64), count(33_000, (at) => BigInt(at < 21_000 ? at % 7 : at) << 33n)],
    ],
    { batchRows: 7000 },
  ),
  'one row a batch': tableOf(
    [[list(STRING), count(300, (at) => (at % 5 ? count(at % 3, () => text('a')) : null))]],
    { batchRows: 1 },
  ),
  'what only JSON files hold': tableOf([
    [{ kind: 'json', holds: 'scalars' }, [text('1'), null, text('"x"')]],
    [list({ kind: 'null' }), [[null], [], null]],
  ]),
  'bytes that are not UTF-8': tableOf([[STRING, [Buffer.of(0xff, 0xfe), text('fine')]]]),
  'a value larger than a block': tableOf([[STRING, [text(count(60_000, (at) => at * at).join()), text('')]]]),
};

const cases = (['parquet', 'orc'] as const).flatMap((format) => {
  const leaves = LEAVES[format];
  const named = (name, table, options = {}) => ({ format, name: `${name}.${format}`, table, options });
  return [
    ...COMPRESSIONS[format].flatMap((compression, seed) => [
      named(`${compression}`, randomTable(seed, { rows: 150, leaves }), { compression }),
      named(`${compression} in groups`, randomTable(10 + seed, { rows: 150, leaves }), {
        compression,
        stripeBytes: 10_000,
      }),
    ]),
    named('long', randomTable(20, { rows: 21_000, leaves: LONG_LEAVES, nested: 1 })),
    named('empty', randomTable(21, { rows: 0, leaves })),
    ...Object.entries(SPECIAL).map(([name, table]) => named(name, table)),
  ];
});

const BOUNDED = tableOf([
  [int(32, false), [1n, 2n ** 31n, null]],
  [int(64), [2n ** 32n - 1n, -(2n ** 63n), 2n ** 31n - 1n]],
  [float(64), [0, 1.5, null]],
  [float(32), [1, NaN, 2]],
  [float(16), [-2, 1, 0.5]],
  [decimal(20, 2), [-1n, 2n ** 64n, 5n]],
  [STRING, [text('é'), text('z'), text('')]],
  [STRING, [text('a'), text('z'.repeat(2000)), null]],
  [list(int(32)), [[], null, [7n, null]]],
]);

const [files, found] = [{}, {}];

beforeAll(async () => {
  for (const { format, name, table, options } of cases) files[name] = await write(format, table, options);
  Object.assign(found, await readByPyarrow({ ...files, 'bounds.parquet': await write('parquet', BOUNDED) }));
});

test.each(cases)('$name holds its values', ({ format, name, table }) => {
  expectSameValues(found[name].values, spelled(table, STORED[format]));
});

test.each(cases.filter(({ name }) => name.includes('groups')))(
  '$name is compressed and cut as asked, and the same each time',
  async ({ format, name, table, options }: any) => {
    expect(found[name].groups).toBeGreaterThan(1);
    expect(found[name].compression).toBe(options.compression.replace('none', 'uncompressed').toUpperCase());
    expect((await write(format, table, options)).equals(files[name])).toBe(true);
  },
);

test.each([
  ['null', 'null', 'string'],
  ['uint8', 'uint8', 'int16'],
  ['uint32', 'uint32', 'int64'],
  ['uint64', 'uint64', 'decimal128(20, 0)'],
  ['int8', 'int8', 'int8'],
  ['float16', 'halffloat', 'float'],
  ['decimal(38,9)', 'decimal128(38, 9)', 'decimal128(38, 9)'],
  ['decimal(50,12)', 'decimal256(50, 12)', 'string'],
  ['date', 'date32[day]', 'date32[day]'],
  ['timestamp(ns)', 'timestamp[ns]', 'timestamp[ns]'],
  ['timestamp(ns, UTC)', 'timestamp[ns, tz=UTC]', 'timestamp[ns, tz=UTC]'],
  ['time(s)', 'time32[ms]', 'int64'],
  ['duration(us)', 'duration[us]', 'int64'],
  ['uuid', 'extension<arrow.uuid>', 'string'],
  ['bytes(5)', 'fixed_size_binary[5]', 'binary'],
])('%s is read as %s from Parquet and as %s from ORC', (name, parquet, orc) => {
  const typeIn = (format) =>
    found[`none.${format}`].types[LEAVES[format].findIndex((type) => typeName(type) === name)];
  expect([typeIn('parquet'), typeIn('orc')]).toEqual([parquet, orc]);
});

test("Parquet's statistics follow each type's order, and are left out where they could mislead", () => {
  expect(found['bounds.parquet'].bounds).toEqual([
    [1, '1', '-2147483648'],
    [0, '-9223372036854775808', '4294967295'],
    [1, '-0.0', '1.5'],
    [0],
    [0, '00c0', '003c'],
    [0, 'ffffffffffffffffffffffff', '000000010000000000000000'],
    [0, '', 'c3a9'],
    [1],
    [3, '7', '7'],
  ]);
});

test('Parquet has a dictionary only where values repeat', () => {
  expect(found['one row a batch.parquet'].dictionaries).toEqual([true]);
  expect(found['bytes that are not UTF-8.parquet'].dictionaries).toEqual([false]);
});
