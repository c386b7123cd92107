import { basename, join } from 'path';
import { fileIdentity } from '../../../server/engine/documents/ids';
import { FIXTURES, folderWith, link, outline, scanned, scanOf, valuesOf } from './folders';

const CASES = join(FIXTURES, 'cases');

test('a Spark export is one entry whose parts carry their partitions', async () => {
  const [entry, ...others] = await scanned(CASES, 'events.parquet');
  expect(others).toEqual([]);
  expect(entry).toMatchObject({ path: 'events.parquet', name: 'events.parquet', dataSet: true });
  expect(entry.parts.map(valuesOf)).toEqual([
    { day: '"2024-01-01"', site: '"01234"' },
    { day: '"2024-01-02"', site: undefined },
    { day: '"2024-01-02"', site: '"a/b"' },
  ]);
  expect(entry.parts[1].constants.map(({ type }) => type.kind)).toEqual(['date', 'string']);
});

test.each([true, false])('each mark makes a data set (recursive: %s)', async (recursive) => {
  const root = folderWith(
    'a.PARQUET/x/_SUCCESS',
    'a.PARQUET/x/p.parquet',
    'b/_SUCCESS',
    'b/p.parquet',
    'b/eu/q.parquet',
  );
  expect(await outline(root, '', { recursive })).toEqual({
    'a.PARQUET': ['x/p.parquet'],
    b: ['eu/q.parquet', 'p.parquet'],
  });
  expect(await outline(folderWith('c/k=1/p.parquet'), '', { recursive })).toEqual({ c: ['k=1/p.parquet'] });
});

test('parts are told from what lies beside them', async () => {
  const parts = [
    '000000_0',
    '000000_0_copy_1',
    '1a2b-3c_9_data.0.',
    'a.parq',
    'b.parquet.gzip',
    'data',
    'part-0-x.c000',
  ];
  const rest = ['a.parq.crc', 'part-1.parquet.tmp', 'part-1.parquet._COPYING_', '_metadata', 'notes.txt'];
  const root = folderWith(...[...parts, ...rest].map((name) => `set/k=1/${name}`), {
    'set/k=1/000001_0': '',
    'set/k=1_$folder$': '',
    'set/k=1/SHA256SUMS': 'abc',
    'set/k=2/000000_0': 'damaged',
    'set/k=2/still_copying.parquet': '',
  });
  expect(await outline(root)).toEqual({
    set: [...parts.map((name) => `k=1/${name}`), 'k=2/000000_0', 'k=2/still_copying.parquet'],
  });
});

test.each([
  ['n=10', 'n', '10'],
  ['k=', 'k', ''],
  ['k=a=b+c', 'k', 'a=b+c'],
  ['a%3Db=%C3%A9%20%22%2525', 'a=b', 'é "%25'],
  ['k=100%', 'k', '100%'],
  ['k=2023-02-29', 'k', '2023-02-29'],
])('the folder %s gives text', async (folder, name, value) => {
  const [{ parts }] = await scanned(folderWith(`set/${folder}/p.parquet`));
  expect(parts[0].constants).toEqual([{ name, type: { kind: 'string' }, json: JSON.stringify(value) }]);
});

test('a partition is a date only when all its values are', async () => {
  const [{ parts }] = await scanned(folderWith('set/d=2024-01-01/p.parquet', 'set/d=unknown/p.parquet'));
  expect(parts.map(({ constants }) => constants[0].type.kind)).toEqual(['string', 'string']);
});

test('two values for one key are refused', async () => {
  expect(await outline(folderWith('set/k=1/k=2/p.parquet'))).toEqual({
    set: expect.stringContaining('two values'),
  });
});

test('a data set with no parts is reported where parts were to be expected', async () => {
  const root = folderWith('csv/_SUCCESS', 'csv/part-0.csv', 'empty.parquet/_SUCCESS');
  expect(await outline(root)).toEqual({ 'empty.parquet': 'It holds no data files.' });
  expect(await outline(root, 'csv')).toEqual({ csv: 'It holds no data files.' });
  expect((await scanOf(root, 'csv')).passedOver).toMatchObject({ paths: ['csv/part-0.csv'], readable: 1 });
});

test('a filter takes a data set by its name, or else its parts by theirs', async () => {
  const root = folderWith('sales/k=1/a.parquet', 'sales/k=1/b.parquet', 'iris.parquet');
  expect(await outline(root, '', { filter: 'sales' })).toEqual({ sales: ['k=1/a.parquet', 'k=1/b.parquet'] });
  expect(await outline(root, '', { filter: 'a.*' })).toEqual({ sales: ['k=1/a.parquet'] });
  expect(await outline(root, '', { filter: 'iris.*' })).toEqual({ 'iris.parquet': [''] });
  expect(await outline(root, 'sales', { filter: 'iris.*' })).toEqual({
    sales: expect.stringContaining('filter'),
  });
});

describe('beside unrelated things', () => {
  const unrelated = { 'iris.parquet': [''], 'more/sales.parquet': [''] };
  const files = Object.keys(unrelated);

  test("a root's _SUCCESS claims only numbered parts", async () => {
    expect(await outline(folderWith('_SUCCESS', ...files))).toEqual(unrelated);
    const root = folderWith('_SUCCESS', 'part-0.parquet', ...files);
    expect(await outline(root)).toEqual({ ...unrelated, [basename(root)]: ['part-0.parquet'] });
  });

  test('a key=value folder claims only itself', async () => {
    const root = folderWith('k=1/p.parquet', ...files);
    expect(await outline(root)).toEqual({ ...unrelated, [basename(root)]: ['k=1/p.parquet'] });
  });

  test('a data set inside a folder with _SUCCESS is its own', async () => {
    const root = folderWith('out/_SUCCESS', 'out/a.parquet', 'out/b/_SUCCESS', 'out/b/p.parquet');
    expect(await outline(root)).toEqual({ out: ['a.parquet'], 'out/b': ['p.parquet'] });
  });

  test('a picked file with a name of its own keeps it', async () => {
    const root = folderWith('out/_SUCCESS', 'out/iris.parquet', 'out/more/sales.parquet');
    const entries = await scanned(root, ['out/iris.parquet', 'out/more']);
    expect(entries.map(({ name }) => name)).toEqual(['iris.parquet', 'sales.parquet']);
  });
});

describe('a piece of a data set', () => {
  const identities = (entries) => entries.flatMap(({ parts }) => parts.map((part) => fileIdentity('', part)));

  test.each([
    ['events.parquet', '', 'events.parquet/day=2024-01-02', 2],
    ['events.parquet', '', 'events.parquet/day=2024-01-02/site=a%2Fb/part-00000.snappy.parquet', 1],
    ['events.parquet', 'events.parquet/day=2024-01-02', '', 2],
    ['drift', '', 'drift/part-00001.parquet', 1],
  ])('of %s, from the root "%s" at "%s", keeps its name and identity', async (name, root, path, count) => {
    const piece = await scanned(join(CASES, root), path);
    expect(piece).toMatchObject([{ name, parts: { length: count } }]);
    expect(identities(await scanned(CASES, name))).toEqual(expect.arrayContaining(identities(piece)));
  });

  test('keeps its partition when it is reached through a link', async () => {
    const root = folderWith('set/k=1/p.parquet', { latest: link('set/k=1') });
    expect(await outline(root, 'latest')).toEqual({ latest: ['k=1/p.parquet'] });
    expect(await outline(root)).toEqual({ set: ['k=1/p.parquet'] });
  });
});

test('parts that are links belong where the links lie', async () => {
  const blob = link('../../blobs/a.parquet');
  const root = folderWith('blobs/a.parquet', { 'set/k=1/p.parquet': blob, 'set/k=2/p.parquet': blob });
  expect(await outline(root)).toEqual({ 'blobs/a.parquet': [''], set: ['k=1/p.parquet', 'k=2/p.parquet'] });
});

test.each([
  ['Iceberg', 'metadata/00001-abc.metadata.json'],
  ['Hudi', '.hoodie/hoodie.properties'],
])('%s is refused by name, however it is picked', async (format, marker) => {
  const root = folderWith(`table/${marker}`, 'table/data/k=1/p.parquet');
  for (const path of ['', 'table/data', 'table/data/k=1/p.parquet']) {
    expect(await outline(root, path)).toEqual({ [path || 'table']: expect.stringContaining(format) });
  }
});
