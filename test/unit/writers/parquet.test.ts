/** Parquet files, as our own reader reads them. */
import { readdirSync } from 'fs';
import { join } from 'path';
import { denseConverter } from '../../../server/engine/columns/dense';
import { documentsOf } from '../../support/documents';
import { DAY_NANOS, LEAF_TYPES, randomTable, valuesOf } from '../../support/random_tables';
import { fixture, FIXTURES, open } from '../parquet/tables';
import { instant, list, struct, tableOf, write } from './support';

const DAMAGED = ['half_copied.parquet', 'really_csv.parquet'];
const CASES = readdirSync(join(FIXTURES, 'cases'), { recursive: true, encoding: 'utf8' }).filter(
  (path) => path.endsWith('.parquet') && !/^events.parquet$|_temporary/.test(path) && !DAMAGED.includes(path),
);

test.each(CASES)('%s keeps its types and its documents', async (path) => {
  const original = fixture(`cases/${path}`);
  const table = await open(original);
  const copy = await write('parquet', { columns: table.columns, batches: table.batches() });
  expect((await open(copy)).columns).toEqual(table.columns);
  expect(await documentsOf(copy)).toEqual(await documentsOf(original));
});

test('a random table keeps its values, with INT96 from year 1 to 9999', async () => {
  const leaves = LEAF_TYPES.filter(({ unit }) => unit !== 's');
  const table = randomTable(5, { leaves, int96: true });
  const copy = await open(await write('parquet', table, { stripeBytes: 10_000 }));
  const found = table.columns.map(() => []);
  for await (const batch of copy.batches()) {
    denseConverter(copy.columns)(batch).columns.forEach((dense, at) =>
      found[at].push(...valuesOf(dense, copy.columns[at].type)),
    );
  }
  expect(copy.columns).toMatchObject(
    table.columns.map(({ name, type }) => ({ name, type: { kind: type.kind } })),
  );
  expect(found).toEqual(table.values);
});

test('a column that is null in its first row group can still be INT96', async () => {
  const values = [...Array(100).fill(null), 2_932_896n * DAY_NANOS];
  const file = await write('parquet', tableOf([[instant('ns'), values]], { int96: true }), {
    stripeBytes: 1,
  });
  expect((await documentsOf(file)).slice(99)).toEqual(['{}', '{"c0":"9999-12-31T00:00:00.000000000Z"}']);
});

test('geometry keeps its coordinate system and its edges, also inside a list', async () => {
  const geometry = (facts) => ({ kind: 'geometry', lonLat: false, ...facts });
  const types = [
    geometry({}),
    geometry({ crs: 'EPSG:3857' }),
    geometry({ crs: '{"id":{"authority":"EPSG","code":2154}}' }),
    geometry({ lonLat: true, spherical: true }),
  ].flatMap((type) => [type, list(type)]);
  const { columns } = await open(await write('parquet', tableOf(types.map((type) => [type, [null]]))));
  expect(columns.map(({ type }) => type)).toMatchObject(types);
});

test('a struct with no fields stays an empty object', async () => {
  const file = await write('parquet', tableOf([[struct({}), [[], null]]]));
  expect(await documentsOf(file)).toEqual(['{"c0":{}}', '{}']);
});
