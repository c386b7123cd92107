import { readdirSync, readFileSync } from 'fs';
import { join } from 'path';
import { request } from '../support/api';
import { cli } from '../support/cli';
import { eventually, folderFlow, saveFlow } from '../support/flows';
import { standalone } from '../support/host';
import { load, newFolder, newName, parquet, put, report, valuesOf } from '../support/loading';
import { workbook, zipOf } from '../support/xlsx';

const BOOK = workbook({ Data: [['n'], [3]] });
const MEMBERS = { 'a.csv': 'n\n1\n', 'sub/b.ndjson': '{"n":2}\n', 'c.xlsx': BOOK };
const zipIn = (folder, members = {}) => put(join(folder, 'x.zip'), zipOf({ ...MEMBERS, ...members }));
const ALL = { read: { format: 'all' } };

test('an archive loads as a folder, and its unpacked files add nothing', async () => {
  const [folder, index] = [newFolder(), newName()];
  expect(await load(index, zipIn(folder, { 'README.md': 'x' }))).toMatchObject({
    code: 0,
    totals: { created: 3 },
    passedOver: { message: expect.stringContaining('x.zip/README.md') },
  });
  expect((await load(index, put(join(folder, 'c.xlsx'), BOOK))).totals).toMatchObject({
    created: 0,
    existing: 1,
  });
});

test('convert does not write over its archive', async () => {
  const zip = zipIn(newFolder());
  const before = readFileSync(zip);
  for (const path of [zip, `${zip}/a.csv`])
    expect((await cli(['convert', path, '--to', 'ndjson', '--out', zip])).code).not.toBe(0);
  expect(readFileSync(zip)).toEqual(before);
});

test('each sheet of a workbook is a file of its own', async () => {
  const [path, index] = [join(newFolder(), 'a.xlsx'), newName()];
  put(path, workbook({ Jan: [['n'], [1]], Feb: [['n'], [2]] }));
  expect((await load(index, path)).file.reason).toContain('"Jan", "Feb"');
  for (const sheet of ['Jan', 'Feb']) expect((await load(index, path, '--sheet', sheet)).code).toBe(0);
  put(path, workbook({ Jan: [['n'], [1]], Feb: [['n'], [3]] }));
  await load(index, path, '--sheet', 'Feb', '--on-change', 'replace');
  expect(await valuesOf(index, 'n')).toEqual([1, 3]);
});

test('a sheet is known again when its workbook gains or loses others', async () => {
  const [path, index] = [join(newFolder(), 'a.xlsx'), newName()];
  const jan = (n, others = {}) => put(path, workbook({ Jan: [['n'], [n]], ...others }));
  await load(index, jan(1));
  expect(await load(index, path, '--sheet', 'Jan')).toMatchObject({ code: 0, totals: { created: 0 } });
  expect((await load(index, jan(2, { Feb: [['n'], [9]] }), '--sheet', 'Jan')).file.status).toBe('held');
  await load(index, path, '--sheet', 'Jan', '--on-change', 'replace');
  expect(await valuesOf(index, 'n')).toEqual([2]);
  await load(index, jan(3), '--sheet', 'Jan', '--on-change', 'replace');
  expect(await valuesOf(index, 'n')).toEqual([3]);
  expect(await load(index, path)).toMatchObject({ code: 0, totals: { created: 0 } });
});

test('a load that names no sheet knows the rows of one that did', async () => {
  const [path, index] = [join(newFolder(), 'a.xlsx'), newName()];
  await load(index, put(path, workbook({ Jan: [['n'], [1]], Feb: [['n'], [9]] })), '--sheet', 'Jan');
  put(path, workbook({ January: [['n'], [2]] }));
  expect((await load(index, path)).file.status).toBe('held');
  await load(index, path, '--on-change', 'replace');
  expect(await valuesOf(index, 'n')).toEqual([2]);
});

test('shards add no row to what was loaded of them as lone files', async () => {
  const [folder, index] = [newFolder(), newName()];
  const shard = (n) => parquet({ n: [n] }, join(folder, `train-0000${n}-of-00002.parquet`));
  await load(index, put(join(newFolder(), 'lone.parquet'), readFileSync(shard(0))));
  shard(1);
  expect(await load(index, folder)).toMatchObject({
    code: 0,
    fileCount: 1,
    totals: { created: 1, existing: 1 },
  });
  parquet({ n: [9] }, join(folder, 'test-00000-of-00001.parquet'));
  expect((await load(index, folder, '--on-change', 'replace')).code).toBe(0);
  expect(await valuesOf(index, 'n')).toEqual([0, 1, 9]);
});

test('what a folder does not give is named by each command', async () => {
  const { directory, at, file, index } = folderFlow();
  parquet({ n: [0] }, at('a.parquet'));
  put(at('b.csv'), 'n\n1\n');
  for (const command of [
    ['preview', directory],
    ['convert', directory, '--to', 'ndjson'],
    ['load', directory, '--index', index],
    ['run', file, '--once'],
  ]) {
    const { code, stdout, stderr } = await cli(command);
    expect([code, stdout + stderr]).toEqual([
      0,
      expect.stringMatching(/1 file was passed over: .*b\.csv.*format.*all/),
    ]);
  }
  expect(await report('load', directory, '--index', index, '--format', 'all')).not.toHaveProperty(
    'passedOver',
  );
  expect(await valuesOf(index, 'n')).toEqual([0, 1]);
});

describe('a flow that deletes', () => {
  test.each([
    ['every member is in', { _SUCCESS: '' }, 0, []],
    ['a member was passed over', { 'scan.pdf': 'x' }, 0, ['x.zip']],
    ['a hidden member was passed over', { '_old/d.csv': 'n\n4\n' }, 0, ['x.zip']],
    ['a row was rejected', { 'd.ndjson': '{"n":1}\n{"n"\n', 'a.csv': 'n\n' }, 1, ['x.zip']],
  ])('an archive, when %s', async (_, members, code, left) => {
    const { directory, index, once } = folderFlow({ source: { after: 'delete' }, ...ALL });
    zipIn(directory, members);
    expect([(await once()).code, readdirSync(directory)]).toEqual([code, left]);
    expect(await valuesOf(index, 'n')).toEqual([1, 2, 3]);
  });

  test.each([
    [undefined, ['a.xlsx']],
    ['Data', []],
  ])('a workbook with a hidden sheet, when the sheet is %s', async (sheet, left) => {
    const { directory, at, once } = folderFlow({
      source: { after: 'delete' },
      read: { format: 'xlsx', sheet },
    });
    put(at('a.xlsx'), workbook({ Data: [['n'], [1]], Old: [['n'], [2]] }, { hidden: ['Old'] }));
    expect([(await once()).code, readdirSync(directory)]).toEqual([0, left]);
  });

  test('gives folders the members in a format, and the archive as it is', async () => {
    const [rows, merged, originals] = [newFolder(), newFolder(), newFolder()];
    const destinations = [
      { type: 'folder', directory: rows, format: 'ndjson' },
      { type: 'folder', directory: merged, format: 'ndjson', path: 'all.ndjson', merge: {} },
      { type: 'folder', directory: originals, format: 'original' },
    ];
    const { directory, once } = folderFlow({ source: { after: 'delete' }, destinations, ...ALL });
    const zip = readFileSync(zipIn(directory));
    expect([(await once()).setAside, readdirSync(directory)]).toEqual([[], []]);
    expect(readdirSync(rows, { recursive: true }).filter((name) => name.endsWith('json'))).toHaveLength(3);
    expect(
      readFileSync(join(merged, readdirSync(merged)[0]), 'utf8')
        .split('\n')
        .sort(),
    ).toEqual(['', '{"n":1}', '{"n":2}', '{"n":3}']);
    expect(readFileSync(join(originals, 'x.zip'))).toEqual(zip);
  });
});

describe('on a server', () => {
  let host;
  beforeAll(async () => {
    host = await standalone.start({
      settings: { flows: { directory: newFolder() }, uploads: { directory: newFolder() } },
    });
  });
  afterAll(() => host?.stop());
  const api = async (name, input, options?) => (await request(host, name, input, options)).body;

  test('an uploaded archive has its own name, and shows its rejected rows', async () => {
    const bytes = zipOf({
      'k=1/part-0.ndjson': '{"n":1}\n',
      'k=2/part-0.ndjson': '{"n":2}\n{"n"\n',
      'a.pdf': 'x',
    });
    const { id } = await api('startUpload', { name: 'Sales.zip', bytes: bytes.length, modifiedAt: 1 });
    await api('sendPart', { id, offset: 0 }, { bytes });
    const sources = [{ upload: id }];
    expect(await api('preview', { sources })).toMatchObject({
      plans: [{ key: 'sales', files: [{ path: 'Sales.zip', parts: 2 }] }],
      passedOver: { message: '1 file was passed over: Sales.zip/a.pdf.' },
    });
    const { run } = await api('startRun', { sources, options: { index: newName() } });
    await eventually(
      () => api('getRun', { run }),
      (report) => expect(report).toMatchObject({ status: 'incomplete', totals: { created: 2 } }),
    );
    expect(JSON.stringify(await api('listRejected', { run }))).toContain('"line":2');
  });

  test('a posted archive is opened, and kept if it holds more', async () => {
    const index = newName();
    const flow = await saveFlow(host, { source: { type: 'http' }, destinations: [{ type: 'index', index }] });
    await flow.call('startFlow');
    await flow.post(zipOf(MEMBERS), { filename: 'x.zip' });
    await flow.post(zipOf({ 'd.csv': 'n\n4\n', 'a.pdf': 'x' }), { filename: 'y.zip' });
    await flow.reaches({ queue: { done: 1, unmatched: 1 } });
    expect(await valuesOf(index, 'n')).toEqual([1, 2, 3, 4]);
  });
});
