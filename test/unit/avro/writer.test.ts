import { readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { scratchFolder } from '../../../scripts/lib/cache';
import { inProject } from '../../../scripts/lib/project';
import { denseConverter } from '../../../server/engine/columns/dense';
import { createWriter } from '../../../server/engine/formats/writers';
import { byValue, expectedDocuments } from '../../support/documents';
import { batchOf } from '../../support/encoding';
import { needs } from '../../support/needs';
import { python } from '../../support/python';
import { arrowOf, DAY_NANOS, PER_SECOND, randomTable, valuesOf } from '../../support/random_tables';
import { open, rowsOf } from '../../support/reading';

async function written({ columns, batches }, compression?) {
  const [writer, toDense] = [await createWriter('avro', columns, { compression }), denseConverter(columns)];
  const parts = [];
  for await (const batch of batches) parts.push(...writer.write(toDense(batch)));
  return Buffer.concat([...parts, ...writer.end()]);
}

/** A value in the form that peer.py prints. */
function printed(value, type) {
  if (value === null || type.kind === 'boolean') return value;
  if (type.kind === 'struct')
    return type.fields.map(({ name, type }, at) => [name, printed(value[at], type)]);
  if (type.kind === 'list') return value.map((item) => printed(item, type.element));
  if (type.kind === 'map') {
    const fields = ['key', 'value'].map((name) => ({ name, type: type[name] }));
    return value.map((pair) =>
      type.key.kind === 'string'
        ? [String(pair[0]), printed(pair[1], type.value)]
        : printed(pair, { kind: 'struct', fields }),
    );
  }
  if (type.kind === 'float')
    return Number.isNaN(value) ? 'nan' : Buffer.from(Float64Array.of(value).buffer).reverse().toString('hex');
  if (Buffer.isBuffer(value)) return value.toString('hex');
  const inMicros = type.kind.startsWith('time') && type.unit !== 'ns';
  return String(inMicros ? (value * PER_SECOND.us) / PER_SECOND[type.unit] : value);
}

const printedRows = (fields, values) =>
  values[0].map((_, row) =>
    printed(
      values.map((column) => column[row]),
      { kind: 'struct', fields },
    ),
  );

async function readBack(bytes) {
  const table = await open(bytes, 'rows.avro');
  const values = table.columns.map(() => []);
  for await (const batch of table.batches()) {
    const { columns } = denseConverter(table.columns)(batch);
    columns.forEach((dense, at) => values[at].push(...valuesOf(dense, table.columns[at].type)));
  }
  return printedRows(table.columns, values);
}

needs('python').describe('with fastavro', () => {
  const folder = scratchFolder('avro');
  const tables = ['none', 'deflate', 'snappy'].map((codec, seed) => {
    const table = randomTable(seed + 1, { rows: 120, nested: 14 });
    return { codec, table, path: join(folder, codec), expected: printedRows(table.columns, table.values) };
  });
  const visits = inProject('test/fixtures/cases/visits');
  const longLines = Array.from({ length: 600 }, (_, at) => JSON.stringify({ v: `${at}`.padEnd(1000, 'x') }));
  let seen;
  beforeAll(async () => {
    for (const { codec, table, path } of tables) writeFileSync(path, await written(table, codec));
    const options = { schema: readFileSync(`${visits}.avsc`, 'utf8') };
    const text = await open(readFileSync(`${visits}.tsv`), 'visits.tsv', { options });
    writeFileSync(join(folder, 'visits'), await written({ columns: text.columns, batches: text.batches() }));
    const long = await open(longLines.join('\n'), 'long.ndjson');
    writeFileSync(join(folder, 'long'), await written({ columns: long.columns, batches: long.batches() }));
    const paths = [...tables.map(({ path }) => path), join(folder, 'visits'), join(folder, 'long')];
    seen = JSON.parse(await python(join(__dirname, 'peer.py'), ...paths));
  }, 600_000);

  test.each([0, 1, 2])('it reads what we wrote of random table %i', (at) =>
    expect(seen[at]).toEqual(tables[at].expected),
  );

  test.each(['null', 'deflate', 'snappy', 'zstandard'])('we read what it wrote with %s', async (codec) => {
    for (const { path, expected } of tables)
      expect(JSON.stringify(await readBack(readFileSync(`${path}.${codec}`)))).toBe(JSON.stringify(expected));
  });

  test('it reads a file of several blocks', async () => {
    const { lines } = await rowsOf(await open(readFileSync(join(folder, 'long.null')), 'long.avro'));
    expect(lines).toEqual(longLines);
  });

  test('the visits keep their values on the way there and back', async () => {
    const { lines } = await rowsOf(await open(readFileSync(join(folder, 'visits.null')), 'visits.avro'));
    expect(lines.map(byValue)).toEqual(expectedDocuments(visits));
  });
});

test('the same rows give the same bytes, and no rows give a file with none', async () => {
  const table = randomTable(9, { rows: 20 });
  expect((await written(table)).equals(await written(table))).toBe(true);
  expect((await open(await written({ ...table, batches: [] }), 'rows.avro')).rows).toBe(0);
});

test('names that Avro forbids are made legal, and come back', async () => {
  const names = ['sepal.length', 'sepal_length', 'sepal length', '', '1st', '名前', 'a', 'a', '__proto__'];
  const fields = names.map((name) => ({ name, type: { kind: 'boolean' } }));
  const columns = [...fields, { name: 'in side', type: { kind: 'struct', fields } }];
  const bytes = await written({ columns, batches: [] });
  expect((await open(bytes, 'rows.avro')).columns).toEqual(columns);
  const legal = [...bytes.toString().matchAll(/\{"name":"(.*?)"/g)].map(([, name]) => name).slice(0, 10);
  expect(legal.join(' ')).toBe(
    'sepal_length_2 sepal_length sepal_length_3 _ _1st __ a a_2 __proto__ in_side',
  );
});

test('a geometry keeps its system of coordinates', async () => {
  const type = { kind: 'geometry', lonLat: false, pointsOnly: false, crs: 'EPSG:3857', spherical: true };
  const columns = [{ name: 'g', type }];
  expect((await open(await written({ columns, batches: [] }), 'rows.avro')).columns).toEqual(columns);
});

const MAP = { kind: 'map', key: { kind: 'string' }, value: { kind: 'boolean' } };
const KEY = Buffer.from('k');

test.each([
  [{ kind: 'timestamp', unit: 'ns', utc: true }, 2_932_896n * DAY_NANOS, 'cannot hold exactly'],
  [{ kind: 'timestamp', unit: 's', utc: true }, 2n ** 62n, 'cannot hold exactly'],
  [{ kind: 'string' }, Buffer.of(0x61, 0xff), 'not UTF-8'],
  [
    MAP,
    [
      [KEY, true],
      [KEY, false],
    ],
    'the same key twice',
  ],
  [MAP, [[null, true]], 'a key that is null'],
])('a value that Avro cannot hold is refused by its column: %j', async (type, value, cause) => {
  const batches = [batchOf([arrowOf(type, [value], { int96: true })])];
  await expect(written({ columns: [{ name: 'v', type }], batches })).rejects.toThrow(
    new RegExp(`^"v" .*${cause}`),
  );
});

test('JSON values that share no type come back as they were', async () => {
  const lines = ['{"v":5}', '{"v":"5"}', '{"v":{"a":[1.0]}}'];
  const table = await open(lines.join('\n'), 'rows.ndjson');
  const bytes = await written({ columns: table.columns, batches: table.batches() });
  expect((await rowsOf(await open(bytes, 'rows.avro'))).lines).toEqual(lines);
});
