import { readFileSync } from 'fs';
import { join } from 'path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { container, encoded, record } from '../support/avro';
import { open, rowsOf } from '../support/reading';

const fixture = (name) => readFileSync(join(__dirname, '../fixtures/spark', name));
const linesOf = async (bytes, name) =>
  (await rowsOf(await open(bytes, name))).lines.map((line) => line.trim());
/** Spark prints six digits whatever the unit. */
const trimmed = (line) => JSON.parse(line.replace(/(\.\d*?)0*(Z?")/g, '$1$2'));

test.each(['utc_micros', 'los_angeles_int96', 'berlin_millis', 'offset_int96'])(
  '%s is read as Spark reads it',
  async (name) => {
    const expected = `${fixture(`${name}.ndjson`)}`.trimEnd().split('\n').map(trimmed);
    const table = await open(fixture(`${name}.parquet`), 'a.parquet');
    expect((await rowsOf(table)).lines.map(trimmed)).toEqual(expected);
    const sampled = await rowsOf(table, table.sample(100, [1]), [table.columns[1]]);
    expect(sampled.lines.map(trimmed)).toEqual(expected.map(({ t }) => ({ t })));
  },
);

const JULIAN_YEAR_1 = -719_164;
const marks = (version, ...keys) => ({
  ...(version && { 'org.apache.spark.version': version }),
  ...Object.fromEntries(keys.map((key) => [`org.apache.spark.${key}`, ''])),
});
const CASES = [
  [marks('2.4.8'), '0001-01-01'],
  [marks('3.5.1', 'legacyDateTime'), '0001-01-01'],
  [marks('3.0.3'), '0000-12-30'],
  [marks('3.5.1', 'legacyINT96'), '0000-12-30'],
  [marks('10.0.0'), '0000-12-30'],
  [marks(undefined), '0000-12-30'],
];

test.each(CASES)('Parquet marked %j has %s', async (metadata, day) => {
  const file = parquetWriteBuffer({
    columnData: [{ name: 'd', data: [JULIAN_YEAR_1] }],
    schema: [
      { name: 'root', num_children: 1 },
      { name: 'd', type: 'INT32', converted_type: 'DATE', repetition_type: 'REQUIRED' },
    ],
    kvMetadata: Object.entries(metadata).map(([key, value]) => ({ key, value })),
  });
  expect(await linesOf(file, 'a.parquet')).toEqual([`{"d":"${day}"}`]);
});

test.each(CASES)('Avro marked %j has %s', async (metadata, day) => {
  const schema = record({
    d: { type: 'int', logicalType: 'date' },
    t: { type: 'array', items: { type: 'long', logicalType: 'timestamp-millis' } },
    local: { type: 'long', logicalType: 'local-timestamp-millis' },
  });
  const ms = JULIAN_YEAR_1 * 86_400_000 + 1;
  const file = container(schema, [[1, encoded(JULIAN_YEAR_1, 1, ms, 0, ms)]], 'null', metadata);
  expect((await linesOf(file, 'a.avro')).map((line) => JSON.parse(line))).toEqual([
    { d: day, t: [`${day}T00:00:00.001Z`], local: '0000-12-30T00:00:00.001' },
  ]);
});

test.each([
  ['3.0.3', '0001-01-01'],
  ['3.1.1', '0000-12-30'],
])('INT96 of Spark %s with no mark has %s', async (version, day) => {
  const text = fixture('offset_int96.parquet').toString('latin1');
  const unmarked = text
    .replaceAll('spark.legacy', 'spark.xxxxxx')
    .replace('spark.timeZone', 'spark.xxxxxxxx');
  const file = Buffer.from(unmarked.replace(/(spark\.version..)\d\.\d\.\d/s, `$1${version}`), 'latin1');
  expect(JSON.parse((await linesOf(file, 'a.parquet'))[1]).t).toBe(`${day}T18:29:59.123456000Z`);
});
