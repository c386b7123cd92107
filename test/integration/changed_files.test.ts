import { cpSync, readFileSync, rmSync } from 'fs';
import { join } from 'path';
import { ask, load, newFolder, newName, parquet, put, report } from '../support/loading';
import { valuesById, valuesOf } from '../support/loading';

const REPLACE = ['--on-change', 'replace'];
const SHRINK = '--allow-shrink';
const APPEND = ['--on-change', 'append'];

let index, folder, path;
beforeEach(() => {
  [index, folder] = [newName(), newFolder()];
  path = join(folder, 'rows.parquet');
});

async function expectOnly(...values) {
  expect(await valuesOf(index, 'v')).toEqual(values);
  expect(await report('verify', index)).toMatchObject({ code: 0, expected: values.length });
}

/** Writes the file anew, and loads it. */
const version = (values, ...options) => load(index, parquet({ v: values }, path), ...options);

test('a changed file is held, appended, and replaced, also by an earlier version', async () => {
  await version(['a', 'b']);
  const held = await version(['c']);
  expect(held).toMatchObject({ code: 1, file: { status: 'held', created: 0 } });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);

  expect(await report('resume', held.run, ...APPEND)).toMatchObject({ code: 0, file: { created: 1 } });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'c']);

  expect(await version(['d'], ...REPLACE, SHRINK)).toMatchObject({
    code: 0,
    file: { created: 1, removed: 3 },
  });
  await expectOnly('d');
  expect(await version(['a', 'b'], ...REPLACE)).toMatchObject({ code: 0, file: { created: 2, removed: 1 } });
  await expectOnly('a', 'b');
});

test('a copy at another path keeps its rows until it is replaced too', async () => {
  const copy = join(folder, 'copy.parquet');
  cpSync(parquet({ v: ['a'] }, path), copy);
  await load(index, folder);
  expect((await version(['b'], ...REPLACE)).file.removed).toBe(0);
  await expectOnly('a', 'b');
  await load(index, parquet({ v: ['c'] }, copy), ...REPLACE);
  await expectOnly('b', 'c');
});

test('a path whose run was undone neither holds its file nor keeps a copy from being replaced', async () => {
  await report(
    'undo',
    (await load(index, parquet({ v: ['a'] }, join(folder, 'undone.parquet')))).run,
    '--yes',
  );
  await version(['a']);
  expect((await version(['b'], ...REPLACE)).file.removed).toBe(1);
  expect((await load(index, parquet({ v: ['c'] }, join(folder, 'undone.parquet')))).code).toBe(0);
  await expectOnly('b', 'c');
});

test('a data set may grow, and is held when it is rewritten', async () => {
  const part = (name, v) => parquet({ v }, join(path, name));
  part('day=1/part-0.parquet', ['a']);
  await load(index, path);
  const second = part('day=2/part-0.parquet', ['a']);
  expect(await load(index, path)).toMatchObject({ code: 0, totals: { created: 1, existing: 1 } });

  rmSync(second);
  part('day=2/part-1.parquet', ['b']);
  expect((await load(index, path)).file.status).toBe('held');
  expect((await load(index, path, ...REPLACE)).file).toMatchObject({ created: 1, existing: 1, removed: 1 });
  await expectOnly('a', 'b');
});

test('a part that was loaded with its data set is held when it changes, and so is the reverse', async () => {
  const part = (v) => parquet({ v }, join(path, 'day=1/part-0.parquet'));
  parquet({ v: ['z'] }, join(path, 'day=2/part-0.parquet'));
  part(['a']);
  await load(index, path);
  expect((await load(index, part(['b']))).file.status).toBe('held');
  await load(index, part(['b']), ...REPLACE);
  await expectOnly('b', 'z');
  part(['c']);
  expect((await load(index, path)).file.status).toBe('held');
  await load(index, path, ...REPLACE);
  await expectOnly('c', 'z');
});

test('a partition that is loaded alone answers only for itself, and so does a filter', async () => {
  const old = parquet({ v: ['a'] }, join(path, 'day=1/part-0.parquet'));
  parquet({ v: ['z'] }, join(path, 'day=2/part-9.parquet'));
  await load(index, path);
  expect((await load(index, path, '--filter', 'part-0.*', ...REPLACE)).file).toMatchObject({ existing: 1 });

  rmSync(old);
  parquet({ v: ['b'] }, join(path, 'day=1/part-1.parquet'));
  expect((await load(index, join(path, 'day=1'))).file.status).toBe('held');
  expect((await load(index, join(path, 'day=1'), ...REPLACE)).file.removed).toBe(1);
  expect(await load(index, path)).toMatchObject({ code: 0, totals: { existing: 2 } });
  await expectOnly('b', 'z');
});

test('a folder whose files were loaded before it was marked as a data set is held, not doubled', async () => {
  parquet({ v: ['a'] }, join(folder, 'part-0.parquet'));
  await load(index, folder);
  parquet({ v: ['b'] }, join(folder, 'part-1.parquet'));
  put(join(folder, '_SUCCESS'), '');
  expect((await load(index, folder)).file).toMatchObject({
    status: 'held',
    reason: expect.stringMatching(/other ids/),
  });
  expect((await load(index, folder, ...REPLACE)).file).toMatchObject({ created: 2, removed: 1 });
  await expectOnly('a', 'b');
});

test('a data set that loses its marker, and gets it back, is held each time', async () => {
  const marker = join(folder, '_SUCCESS');
  parquet({ v: ['a', 'b'] }, join(folder, 'part-0.parquet'));
  put(marker, '');
  await load(index, folder);
  for (const regroup of [() => rmSync(marker), () => put(marker, '')]) {
    regroup();
    expect((await load(index, folder)).file).toMatchObject({ status: 'held', created: 0 });
    expect((await load(index, folder, ...REPLACE)).file).toMatchObject({ created: 2, removed: 2 });
    expect((await load(index, folder)).file).toMatchObject({ created: 0, existing: 2 });
    await expectOnly('a', 'b');
  }
});

test('a compacted Delta table never doubles its rows', async () => {
  const log = (n, ...actions) =>
    put(
      join(path, '_delta_log', `${String(n).padStart(20, '0')}.json`),
      actions.map((action) => JSON.stringify(action)).join('\n'),
    );
  const add = (name, v) => ({
    add: { path: name, partitionValues: {}, size: readFileSync(parquet({ v }, join(path, name))).length },
  });
  const schemaString = JSON.stringify({
    type: 'struct',
    fields: [{ name: 'v', type: 'string', nullable: true }],
  });
  const metaData = { schemaString, partitionColumns: [], configuration: {} };
  log(
    0,
    { protocol: { minReaderVersion: 1 } },
    { metaData },
    add('1.parquet', ['a']),
    add('2.parquet', ['b']),
  );
  expect((await load(index, path)).totals.created).toBe(2);

  log(1, { remove: { path: '1.parquet' } }, { remove: { path: '2.parquet' } }, add('3.parquet', ['a', 'b']));
  expect((await load(index, path)).file.status).toBe('held');
  expect((await load(index, path, ...REPLACE)).file).toMatchObject({ created: 2, removed: 2 });
  await expectOnly('a', 'b');
});

describe('with an id column', () => {
  const write = (rows, at = path) => parquet({ id: Object.keys(rows), v: Object.values(rows) }, at);
  const keyed = (rows, ...options) => load(index, write(rows), '--id', 'id', ...options);

  async function expectRows(rows) {
    expect(await valuesById(index, 'v')).toEqual(rows);
    expect((await report('verify', index)).code).toBe(0);
  }

  test("a replace updates, adds and removes, and leaves another file's rows", async () => {
    await load(index, write({ x: 'other' }, join(folder, 'other.parquet')), '--id', 'id');
    await keyed({ a: 'old', b: 'old' });
    const { file } = await keyed({ b: 'new', c: 'new', x: 'new' }, ...REPLACE);
    expect(file).toMatchObject({ status: 'loaded', created: 1, updated: 1, existing: 1, removed: 1 });
    await expectRows({ b: 'new', c: 'new', x: 'other' });
    await keyed({ a: 'old', b: 'old' }, ...REPLACE);
    await expectRows({ a: 'old', b: 'old', x: 'other' });
  });

  test('a replace leaves a row that another file has overwritten', async () => {
    await keyed({ a: 'old', x: 'old' });
    await load(index, write({ x: 'other' }, join(folder, 'other.parquet')), '--id', 'id', '--upsert');
    const { file } = await keyed({ a: 'new' }, ...REPLACE);
    expect(file.events.at(-1).detail).toBe(
      '0 old rows removed; 1 has been written again since, and will stay',
    );
    await expectRows({ a: 'new', x: 'other' });
  });

  test('a row that moves to another replaced file takes its new value', async () => {
    const other = join(folder, 'other.parquet');
    write({ b: 'old' }, other);
    write({ a: 'old', moved: 'old' });
    await load(index, folder, '--id', 'id');
    write({ b: 'new', moved: 'new' }, other);
    write({ a: 'new' });
    expect((await load(index, folder, '--id', 'id', ...REPLACE)).code).toBe(0);
    await expectRows({ a: 'new', b: 'new', moved: 'new' });
  });

  test('an upsert that goes back to an earlier version brings its values back', async () => {
    await keyed({ a: 'old', b: 'old' }, '--upsert');
    await keyed({ a: 'new' }, '--upsert', ...APPEND);
    const { file } = await keyed({ a: 'old', b: 'old' }, '--upsert', ...APPEND);
    expect(file).toMatchObject({ updated: 1, existing: 1 });
    await expectRows({ a: 'old', b: 'old' });
  });

  test('loading the same file with ids from a column swaps its documents', async () => {
    await load(index, write({ a: 'one' }));
    expect((await keyed({ a: 'one' })).file.reason).toMatch(/other ids/);
    await keyed({ a: 'one' }, ...REPLACE);
    await expectRows({ a: 'one' });
  });

  describe('a replace with rejected rows keeps the old ones', () => {
    let pipeline, partial;
    const refuse = (value) =>
      ask('PUT', `_ingest/pipeline/${pipeline}`, {
        processors: [{ fail: { if: `ctx.v == '${value}'`, message: 'not this one' } }],
      });
    beforeEach(async () => {
      pipeline = newName();
      await refuse('bad');
      await keyed({ a: 'old', b: 'old' });
      partial = await keyed({ a: 'new', c: 'bad' }, '--pipeline', pipeline, ...REPLACE);
      expect(partial.file).toMatchObject({ status: 'partial', updated: 1, rejected: 1 });
      expect(await valuesById(index, 'v')).toEqual({ a: 'new', b: 'old' });
    });

    test('until a retry gets them in', async () => {
      await refuse('nothing');
      expect((await report('retry', partial.run)).file).toMatchObject({ status: 'loaded', removed: 1 });
      await expectRows({ a: 'new', c: 'bad' });
    });

    test('and the earlier version can come back', async () => {
      expect((await keyed({ a: 'old', b: 'old' }, ...REPLACE)).code).toBe(0);
      await expectRows({ a: 'old', b: 'old' });
    });
  });
});

test('a load with other options says that it left the rows as they are, until they are undone', async () => {
  const columns = { v: ['a'], secret: ['s'] };
  const again = async (...options) => (await load(index, path, ...options)).file;
  const first = await load(index, parquet(columns, path));
  expect((await again('--type', 'v=keyword')).notices).toBeUndefined();
  for (const options of ['--exclude secret', '--rename v=w', '--time-zone Asia/Tokyo'])
    expect(await again(...options.split(' '))).toMatchObject({
      existing: 1,
      notices: [expect.stringContaining('undo the run')],
    });

  await report('undo', first.run, '--yes');
  expect((await again('--exclude', 'secret')).notices).toBeUndefined();
  expect(await valuesOf(index, 'secret')).toEqual([undefined]);
  expect((await again()).notices).toHaveLength(1);
});

test('an upsert writes the rows that a plain load of the same file passed over, once', async () => {
  await load(index, parquet({ id: [1], v: ['old'] }), '--id', 'id');
  parquet({ id: [1, 2], v: ['new', 'other'] }, path);
  const counts = async (...options) => (await load(index, path, '--id', 'id', ...options)).file;
  expect(await counts()).toMatchObject({ created: 1, existing: 1 });
  expect(await counts('--upsert')).toMatchObject({ status: 'loaded', updated: 1, existing: 1 });
  expect(await counts('--upsert')).toMatchObject({ status: 'loaded', updated: 0, existing: 2 });
  expect(await valuesOf(index, 'v')).toEqual(['new', 'other']);
});
