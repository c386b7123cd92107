/** Random schemas and values go through a real Parquet file, the reader and the encoder. */
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { Compression, Table, writeParquet, WriterPropertiesBuilder } from 'parquet-wasm/node';
import { byValue, documentsOf } from '../../support/documents';

/**
 * A kind of column has an Arrow `type`, random `values`, the `json` of a value, and a `layout` of the
 * buffers and children for a column of them, in which null stands for null.
 */
const kind = (type, values, json, layout) => ({
  type,
  values,
  json,
  layout,
  [fc.toStringMethod]: () => `${type}`,
});

function littleEndian(value, bytes) {
  const hex = BigInt.asUintN(8 * bytes, value ?? 0n).toString(16);
  return Buffer.from(hex.padStart(2 * bytes, '0'), 'hex').reverse();
}

const joined = (buffers) => new Uint8Array(Buffer.concat(buffers));

function offsetsOf(items) {
  let end = 0;
  return Int32Array.from([0, ...items.map((item) => (end += item?.length ?? 0))]);
}

function bitmapOf(flags) {
  const bitmap = new Uint8Array(8 + (flags.length >> 3));
  flags.forEach((flag, i) => (bitmap[i >> 3] |= Number(Boolean(flag)) << (i & 7)));
  return bitmap;
}

function dataOf({ type, layout }, values) {
  const nullBitmap = bitmapOf(values.map((value) => value !== null));
  return arrow.makeData({ type, length: values.length, nullBitmap, ...layout(values) });
}

const counts = (type, bytes, min, max, json = String) =>
  kind(type, fc.bigInt({ min, max }), json, (values) => ({
    data: new type.ArrayType(joined(values.map((value) => littleEndian(value, bytes))).buffer),
  }));

const integers = [8, 16, 32, 64].flatMap((bits) => [
  counts(new arrow[`Int${bits}`](), bits / 8, -(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n),
  counts(new arrow[`Uint${bits}`](), bits / 8, 0n, 2n ** BigInt(bits) - 1n),
]);

const decimals = [
  [5, 2],
  [18, 0],
  [38, 10],
  [76, 76],
].map(([precision, scale]) => {
  const bits = precision > 38 ? 256 : 128;
  const most = 10n ** BigInt(precision) - 1n;
  return counts(
    new arrow.Decimal(scale, precision, bits),
    bits / 8,
    -most,
    most,
    (value) => `${value}e-${scale}`,
  );
});

/** For counts of 10^-digits milliseconds, in years of four digits. */
function iso(count, digits) {
  const perMilli = 10n ** BigInt(digits);
  const rest = ((count % perMilli) + perMilli) % perMilli;
  return (
    new Date(Number((count - rest) / perMilli)).toISOString().slice(0, -1) + String(perMilli + rest).slice(1)
  );
}

const times = [
  counts(
    new arrow.TimestampMillisecond('UTC'),
    8,
    -62n * 10n ** 12n,
    253n * 10n ** 12n,
    (n) => `"${iso(n, 0)}Z"`,
  ),
  counts(new arrow.TimestampMicrosecond(), 8, -62n * 10n ** 15n, 253n * 10n ** 15n, (n) => `"${iso(n, 3)}"`),
  counts(new arrow.TimestampNanosecond('UTC'), 8, -(2n ** 63n), 2n ** 63n - 1n, (n) => `"${iso(n, 6)}Z"`),
  counts(new arrow.DateDay(), 4, -719_162n, 2_932_896n, (n) => `"${iso(n * 86_400_000n, 0).slice(0, 10)}"`),
  counts(new arrow.TimeMicrosecond(), 8, 0n, 86_399_999_999n, (n) => `"${iso(n, 3).slice(11)}"`),
];

const floatJson = (value) =>
  Object.is(value, -0) ? '-0' : Number.isFinite(value) ? `${value}` : `"${value}"`;
const floats = [
  kind(new arrow.Float64(), fc.double(), floatJson, (values) => ({ data: Float64Array.from(values) })),
  // Six digits always survive a float, so they are its shortest text.
  kind(
    new arrow.Float32(),
    fc
      .tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.integer({ min: -30, max: 30 }))
      .map((parts) => Number(parts.join('e'))),
    floatJson,
    (values) => ({ data: Float32Array.from(values) }),
  ),
];

const text = kind(
  new arrow.Utf8(),
  fc.string({
    unit: fc.oneof(...['binary', 'binary-ascii'].map((unit) => fc.string({ unit, maxLength: 1 }))),
  }),
  JSON.stringify,
  (values) => {
    const buffers = values.map((value) => Buffer.from(value ?? ''));
    return { data: joined(buffers), valueOffsets: offsetsOf(buffers) };
  },
);

const others = [
  kind(new arrow.Bool(), fc.boolean(), String, (values) => ({ data: bitmapOf(values) })),
  kind(
    new arrow.FixedSizeBinary(5),
    fc.uint8Array({ minLength: 5, maxLength: 5 }),
    (value) => `"${Buffer.from(value).toString('base64')}"`,
    (values) => ({ data: joined(values.map((value) => value ?? Buffer.alloc(5))) }),
  ),
];

const nullable = ({ values }) => fc.option(values, { freq: 4 });
const jsonOrNull = ({ json }, value) => (value === null ? 'null' : json(value));

function listOf(element) {
  return kind(
    new arrow.List(new arrow.Field('element', element.type, true)),
    fc.array(nullable(element), { maxLength: 3 }),
    (items) => `[${items.map((item) => jsonOrNull(element, item))}]`,
    (lists) => ({
      valueOffsets: offsetsOf(lists),
      child: dataOf(
        element,
        lists.flatMap((items) => items ?? []),
      ),
    }),
  );
}

function structOf(members) {
  return kind(
    new arrow.Struct(members.map(({ type }, i) => new arrow.Field(`m${i}`, type, true))),
    fc.tuple(...members.map(nullable)),
    (row) => `{${row.flatMap((value, i) => (value === null ? [] : `"m${i}":${members[i].json(value)}`))}}`,
    (rows) => ({
      children: members.map((member, i) =>
        dataOf(
          member,
          rows.map((row) => (row ? row[i] : null)),
        ),
      ),
    }),
  );
}

function mapOf([key, value]) {
  const fields = [new arrow.Field('key', key.type, false), new arrow.Field('value', value.type, true)];
  const entry = { ...structOf([key, value]), type: new arrow.Struct(fields) };
  return kind(
    new arrow.Map_(new arrow.Field('entries', entry.type, false)),
    fc.uniqueArray(fc.tuple(key.values, nullable(value)), { maxLength: 3, selector: ([name]) => name }),
    (entries) =>
      `{${entries.map(([name, item]) => `${JSON.stringify(String(name))}:${jsonOrNull(value, item)}`)}}`,
    listOf(entry).layout,
  );
}

function kinds(depth) {
  const leaf = fc.oneof(
    ...[integers, decimals, times, floats, [text], others].map((family) => fc.constantFrom(...family)),
  );
  if (depth === 0) return leaf;
  const inner = kinds(depth - 1);
  const key = fc.oneof(fc.constant(text), fc.constantFrom(...integers));
  return fc.oneof(leaf, inner.map(listOf), structs(inner), fc.tuple(key, inner).map(mapOf));
}

const structs = (member) => fc.array(member, { minLength: 1, maxLength: 4 }).map(structOf);

const writings = fc.record({
  codec: fc.constantFrom('UNCOMPRESSED', 'SNAPPY', 'GZIP', 'BROTLI', 'ZSTD', 'LZ4_RAW'),
  version: fc.constantFrom(0, 1),
  dictionary: fc.boolean(),
  pageBytes: fc.constantFrom(16, 1 << 20),
  groupRows: fc.constantFrom(7, 1000),
});

function parquetOf(row, rows, { codec, version, dictionary, pageBytes, groupRows }) {
  const batch = new arrow.RecordBatch(new arrow.Schema(row.type.children), dataOf(row, rows));
  const properties = new WriterPropertiesBuilder()
    .setCompression(Compression[codec])
    .setWriterVersion(version)
    .setDictionaryEnabled(dictionary)
    .setDictionaryPageSizeLimit(4 * pageBytes)
    .setDataPageSizeLimit(pageBytes)
    .setWriteBatchSize(3)
    .setMaxRowGroupSize(groupRows);
  return writeParquet(
    Table.fromIPCStream(arrow.tableToIPC(new arrow.Table(batch), 'stream')),
    properties.build(),
  );
}

test('random tables come back exactly', async () => {
  const tables = structs(kinds(3)).chain((row) =>
    fc.tuple(fc.constant(row), fc.array(row.values, { minLength: 1, maxLength: 40, size: 'max' })),
  );
  await fc.assert(
    fc.asyncProperty(tables, writings, async ([row, rows], writing) => {
      const documents = await documentsOf(parquetOf(row, rows, writing));
      expect(documents.map(byValue)).toEqual(rows.map(row.json).map(byValue));
    }),
    { seed: 2013, numRuns: 150, endOnFailure: true },
  );
});
