import { existsSync, rmSync, utimesSync } from 'fs';
import { add, commit, protocol, remove, schema } from '../support/delta';
import { folderFlow } from '../support/flows';
import { parquet, put, report, valuesOf } from '../support/loading';

function exported(path, n, day) {
  const time = new Date(2024, 0, day);
  utimesSync(parquet({ n }, path), time, time);
  return path;
}

test('a flow syncs to the newest export, and keeps those that it passes over', async () => {
  const { at, index, once } = folderFlow({
    source: { after: 'delete' },
    destination: { id: 'n', sync: { to: 'newest' } },
  });
  const files = [exported(at('1.parquet'), [1, 2], 1), exported(at('2.parquet'), [2, 3, 4], 2)];
  expect([(await once()).code, await valuesOf(index, 'n'), files.map(existsSync)]).toEqual([
    0,
    [2, 3, 4],
    [true, false],
  ]);
  exported(at('late.parquet'), [7, 8, 9], 1);
  expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, [2, 3, 4]]);
  exported(at('3.parquet'), [4, 5], 3);
  expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, [4, 5]]);
  const empty = exported(at('4.parquet'), [], 4);
  expect([(await once()).code, await valuesOf(index, 'n'), existsSync(empty)]).toEqual([1, [4, 5], true]);
});

test('the newest export can be a data set', async () => {
  const { at, index, once } = folderFlow({ destination: { sync: { to: 'newest' } } });
  for (const [day, parts] of [
    [1, [[1], [2]]],
    [2, [[2], [3], [4]]],
  ] as const) {
    parts.forEach((n, part) => exported(at(`${day}/part-${part}.parquet`), n, day));
    put(at(`${day}/_SUCCESS`), '');
    expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, parts.flat()]);
  }
});

test('a flow follows a folder through its processors, also when a file only goes', async () => {
  const processors = [{ type: 'drop_columns', properties: { columns: ['secret'] } }];
  const { at, index, once } = folderFlow({ processors, destination: { sync: { to: 'all' } } });
  for (const n of [1, 2, 3]) parquet({ n: [n], secret: ['s'] }, at(`${n}.parquet`));
  expect([(await once()).code, await valuesOf(index, 'secret')]).toEqual([
    0,
    [undefined, undefined, undefined],
  ]);
  rmSync(at('2.parquet'));
  expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, [1, 3]]);
});

test('a flow follows a Delta table, and reads only its new files', async () => {
  const { at, index, once } = folderFlow({ destination: { id: 'n', sync: { to: 'all' } } });
  const write = (...input: [number, ...object[]]) =>
    Object.entries(commit(...input)).forEach(([path, text]) => put(at(path), text));
  [
    [1, 2],
    [3, 4],
  ].forEach((n, part) => parquet({ n }, at(`t/${part}.parquet`)));
  write(0, protocol(), schema({ n: 'integer' }), add('0.parquet'), add('1.parquet'));
  expect((await once()).code).toBe(0);
  parquet({ n: [4, 5] }, at('t/2.parquet'));
  write(1, remove('1.parquet'), add('2.parquet'));
  const { runs } = await once();
  expect(await report('runs', runs[0])).toMatchObject({
    status: 'succeeded',
    sync: { removed: 1, unread: 1 },
  });
  write(2, remove('0.parquet'));
  expect([(await once()).code, await valuesOf(index, 'n')]).toEqual([0, [4, 5]]);
});

test('a sync to all files is refused where they are deleted', async () => {
  const { once } = folderFlow({ source: { after: 'delete' }, destination: { sync: { to: 'all' } } });
  expect(JSON.stringify(await once())).toMatch('needs a folder with');
});
