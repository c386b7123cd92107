import { userInfo } from 'os';
import { join } from 'path';
import { cli, spawnCli } from '../support/cli';
import { ask, hitsOf, IRIS, load, newFolder, newName, parquet, put, report } from '../support/loading';
import { valuesById, valuesOf } from '../support/loading';
import { systemIndexName } from '../support/opensearch';

let index;
beforeEach(() => (index = newName()));

const keyed = (rows, ...options) =>
  load(index, parquet({ id: Object.keys(rows), v: Object.values(rows) }), '--id', 'id', ...options);
const undo = async (run) => (await report('undo', run, '--yes')).undo;

test('verify names a deleted row although the total matches, and loading again puts it back', async () => {
  const path = parquet({ v: ['a', 'b', 'c'] });
  const { run } = await load(index, path);
  const [id] = Object.entries(await valuesById(index, 'v')).find(([, value]) => value === 'b');
  expect((await report('trace', id)).origins).toEqual([{ path, row: 2, index, run }]);

  await ask('DELETE', `${index}/_doc/${id}`);
  await ask('PUT', `${index}/_doc/foreign`, { v: 'z' });
  expect(await report('verify', index)).toMatchObject({
    code: 1,
    expected: 3,
    count: 3,
    files: [{ path, missing: 1, rows: [{ row: 2, id }] }],
  });
  expect((await report('trace', 'foreign', '--index', index)).code).toBe(1);

  expect((await load(index, path)).totals).toMatchObject({ created: 1, existing: 2 });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'c', 'z']);
  await ask('DELETE', index);
  expect(await report('verify', index)).toMatchObject({ code: 1, missing: 3 });
});

test("undoing the second of two runs leaves exactly the first run's documents", async () => {
  await load(index, IRIS);
  const before = await hitsOf(index);
  const { run } = await load(index, IRIS, parquet({ v: ['a', 'b'] }));

  const answering = (answer) => {
    const { child, result } = spawnCli(['undo', run]);
    child.stdin.end(answer);
    return result;
  };
  expect(await answering('')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(await answering('n\n')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('the 2 documents'),
  });
  expect(await hitsOf(index)).toHaveLength(152);
  expect(await answering('y\n')).toMatchObject({ code: 0, stdout: 'Removed 2 documents.\n' });

  expect(await hitsOf(index)).toEqual(before);
  expect(await report('verify', index)).toMatchObject({ code: 0, expected: 150 });
  expect(await report('retry', run)).toMatchObject({ code: 1, message: expect.stringContaining('undone') });
});

test('an undo with an id column leaves what was there, overwritten, or written since', async () => {
  const first = await keyed({ a: 1, b: 1 });
  const second = await keyed({ b: 2, c: 2 });
  expect(second.totals).toMatchObject({ created: 1, existing: 1 });
  expect((await report('trace', 'c', '--index', index)).origins).toMatchObject([{ row: 2, run: second.run }]);
  expect(await undo(second.run)).toMatchObject({ documents: 1 });
  expect(await valuesById(index, 'v')).toEqual({ a: 1, b: 1 });

  const upsert = await keyed({ b: 3, d: 3 }, '--upsert');
  expect(upsert.totals).toMatchObject({ created: 1, updated: 1 });
  expect(await undo(upsert.run)).toMatchObject({ documents: 1, overwritten: 1 });
  expect(await undo(first.run)).toMatchObject({ documents: 1, changedSince: 1 });
  expect(await valuesById(index, 'v')).toEqual({ b: 3 });
});

test("a retry does not make somebody else's document the run's own", async () => {
  const { run } = await keyed({ a: 1, b: 1, '': 1 });
  await ask('PUT', `${index}/_doc/a`, { v: 2 });
  await report('retry', run);
  expect(await undo(run)).toMatchObject({ documents: 1 });
  expect(await valuesById(index, 'v')).toEqual({ a: 2 });
});

test.each([
  ['an alias', () => ask('PUT', `${index}-000001`, { aliases: { [index]: { is_write_index: true } } })],
  [
    'a data stream',
    () => ask('PUT', `_index_template/${index}`, { index_patterns: [index], data_stream: {} }),
  ],
])('%s that rolls over gets each row once, and gives it back', async (_, prepare) => {
  await prepare();
  const rows = (v, path?) => parquet({ '@timestamp': v.map(() => new Date(0)), v }, path);
  const [kept, changing] = [rows(['a']), rows(['b'])];
  const { run } = await load(index, kept, changing);
  await ask('POST', `${index}/_rollover`);
  rows(['c'], changing);
  expect((await load(index, kept, changing, '--on-change', 'replace')).totals).toMatchObject({
    created: 1,
    existing: 1,
  });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'c']);
  expect(await undo(run)).toMatchObject({ documents: 1 });
  expect(await valuesOf(index, 'v')).toEqual(['c']);
  expect(await report('verify', index)).toMatchObject({ code: 0, expected: 1 });
});

test('the history is searched by file, index, user and status, and retention trims only the history', async () => {
  const ledger = ['--ledger', systemIndexName()];
  const found = async (...query) => (await report('runs', ...query, ...ledger)).runs.map(({ run }) => run);
  expect(await found('--file', 'x', '--status', 'failed')).toEqual([]);

  const path = parquet({ v: ['a'] }, join(newFolder(), 'Sales*.parquet'));
  const good = (await load(index, path, ...ledger)).run;
  const bad = (await load(newName(), put(join(newFolder(), 'sales2.parquet'), 'text'), ...ledger)).run;
  expect(await found('--by', userInfo().username)).toEqual([bad, good]);
  expect(await found('--file', 'sales*')).toEqual([good]);
  expect(await found('--index', index)).toEqual([good]);
  expect(await found('--status', 'incomplete')).toEqual([bad]);
  expect((await cli(['runs', ...ledger])).stdout).toMatch(new RegExp(`${good} +succeeded`));

  const config = put(join(newFolder(), 'config.yml'), 'retentionDays: 0.000001');
  const last = await load(index, path, '--config', config, ...ledger);
  expect(last.totals).toMatchObject({ created: 0, existing: 1 });
  expect(await found()).toEqual([last.run]);
  expect((await load(index, parquet({ v: ['b'] }, path), ...ledger)).file.status).toBe('held');
});
