import { readdirSync } from 'fs';
import { join } from 'path';
import { add, commit, inlineVector, protocol, remove, schema } from '../support/delta';
import { folderFlow } from '../support/flows';
import { ask, load, newFolder, newName, parquet, put, report, valuesOf } from '../support/loading';

const START = [protocol('deletionVectors'), schema({ n: 'integer' })];

function write(folder, version, ...actions) {
  for (const [path, text] of Object.entries(commit(version, ...actions))) put(join(folder, path), text);
}

function tableIn(folder) {
  parquet({ n: [0, 1, 2, 3] }, join(folder, 't/a.parquet'));
  write(folder, 0, ...START, add('a.parquet', inlineVector([1])));
  return () =>
    write(folder, 1, remove('a.parquet', inlineVector([1])), add('a.parquet', inlineVector([1, 2])));
}

test('a new deletion vector is a change of its table', async () => {
  const [folder, index] = [newFolder(), newName()];
  const deleteMore = tableIn(folder);
  expect(await load(index, folder)).toMatchObject({ code: 0, totals: { rows: 3, created: 3 } });
  expect(await load(index, folder)).toMatchObject({ code: 0, totals: { created: 0 } });
  deleteMore();
  expect((await load(index, folder)).file.status).toBe('held');
  expect((await load(index, folder, '--on-change', 'replace')).code).toBe(0);
  expect(await valuesOf(index, 'n')).toEqual([0, 3]);
});

test('a flow follows deletion vectors', async () => {
  const { directory, index, once } = folderFlow({ destination: { onChange: 'replace' } });
  const deleteMore = tableIn(directory);
  expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, [0, 2, 3]]);
  deleteMore();
  expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, [0, 3]]);
});

test('a flow does not copy the bytes of a file with deleted rows', async () => {
  const out = newFolder();
  const { directory, once } = folderFlow({
    destinations: [{ type: 'folder', directory: out, format: 'original' }],
  });
  tableIn(directory);
  expect((await once()).setAside).toMatchObject([{ reason: expect.stringContaining('not its rows') }]);
  expect(readdirSync(out)).toEqual([]);
});

test('a flow merges the live rows of a file', async () => {
  const out = newFolder();
  const destinations = [{ type: 'folder', directory: out, format: 'ndjson', merge: {} }];
  const { directory, once } = folderFlow({ destinations });
  tableIn(directory);
  const { outputs } = await once();
  expect(outputs).toMatchObject([{ rows: 3 }]);
});

test('an empty table loads no row, and its first rows are no change', async () => {
  const [folder, index] = [newFolder(), newName()];
  write(folder, 0, ...START);
  expect(await load(index, folder)).toMatchObject({ code: 0, totals: { rows: 0 } });
  parquet({ n: [7] }, join(folder, 't/a.parquet'));
  write(folder, 1, add('a.parquet'));
  expect((await load(index, folder)).code).toBe(0);
  expect((await ask('GET', `${index}/_mapping`))[index].mappings.properties.n.type).toBe('integer');
  expect(await valuesOf(index, 'n')).toEqual([7]);
});

test('a sync follows deletion vectors, down to an empty table', async () => {
  const [folder, index] = [newFolder(), newName()];
  const sync = async (...more) => {
    const { code } = await report('sync', join(folder, 't'), '--index', index, ...more);
    return [code, await valuesOf(index, 'n')];
  };
  const deleteMore = tableIn(folder);
  expect(await sync()).toEqual([0, [0, 2, 3]]);
  deleteMore();
  expect(await sync()).toEqual([0, [0, 3]]);
  write(folder, 2, remove('a.parquet', inlineVector([1, 2])));
  expect(await sync()).toEqual([1, [0, 3]]);
  expect(await sync('--allow-shrink')).toEqual([0, []]);
});
