import { join } from 'path';
import { cli } from '../support/cli';
import { ask, hitsOf, load, newFolder, newName, parquet, report, upTo, valuesById } from '../support/loading';

const BIG = 9007199254740993n;

async function rejectedOf(run) {
  const lines = (await cli(['rejected', run])).stdout.split('\n').filter(Boolean);
  return { lines, rows: lines.map((line) => JSON.parse(line)) };
}

test('a pipeline drops and fails rows, and those that failed are listed and retried alone', async () => {
  const [index, pipeline] = [newName(), newName()];
  const drop = { drop: { if: 'ctx.n == 1' } };
  const define = (...processors) => ask('PUT', `_ingest/pipeline/${pipeline}`, { processors });
  await define(drop, { fail: { if: 'ctx.n % 10000 == 3', message: 'no threes' } });
  const n = upTo(10_010);
  const path = parquet({ n, big: n.map((row) => BIG + BigInt(row - 3)) });

  const { code, run, file } = await load(index, path, '--pipeline', pipeline);
  expect({ code, ...file }).toMatchObject({
    code: 1,
    status: 'partial',
    created: 10_007,
    filtered: 1,
    rejected: 2,
  });
  expect(file.reasons).toEqual([{ reason: expect.stringContaining('no threes'), count: 2 }]);
  const { lines, rows } = await rejectedOf(run);
  expect(rows.map(({ row }) => row)).toEqual([4, 10_004]);
  expect(JSON.stringify(rows[0].response)).toContain('no threes');
  expect(lines[0]).toContain(`"document":{"n":3,"big":${BIG}}`);

  await define(drop, { set: { field: 'retried', value: true } });
  expect(await report('retry', run)).toMatchObject({
    code: 0,
    run,
    file: { status: 'loaded', created: 10_009, filtered: 1, rejected: 0 },
  });
  expect((await ask('GET', `${index}/_count?q=retried:true`)).count).toBe(2);
  expect((await rejectedOf(run)).rows).toEqual([]);
});

test('rows that a mapping refuses share a reason, and show no content once the file has changed', async () => {
  const [index, path] = [newName(), parquet({ address: ['10.0.0.1', 'here', 'there', '::1'] })];
  const { run, file } = await load(index, path, '--type', 'address=ip');
  expect(file).toMatchObject({
    created: 2,
    reasons: [{ reason: expect.stringMatching(/address/), count: 2 }],
  });
  parquet({ address: ['a', 'b', 'c'] }, path);
  expect((await rejectedOf(run)).rows).toMatchObject([2, 3].map((row) => ({ row, document: null })));
});

test('an id that two files of a run have is rejected, also when they are loaded again', async () => {
  const [index, folder] = [newName(), newFolder()];
  parquet({ id: ['a', 'b'], v: [1, 1] }, join(folder, '1.parquet'));
  parquet({ id: ['b', 'c'], v: [2, 2] }, join(folder, '2.parquet'));
  expect((await load(index, folder, '--id', 'id')).totals).toMatchObject({
    created: 3,
    existing: 0,
    rejected: 1,
  });
  expect((await load(index, folder, '--id', 'id')).totals).toMatchObject({
    created: 0,
    existing: 3,
    rejected: 1,
  });
  expect(await valuesById(index, 'v')).toEqual({ a: 1, b: 1, c: 2 });
});

test('a row with no time is rejected by a data stream, alone', async () => {
  const index = newName();
  await ask('PUT', `_index_template/${index}`, { index_patterns: [index], data_stream: {} });
  const { file } = await load(index, parquet({ '@timestamp': [new Date(0), null], v: [1, 2] }));
  expect(file).toMatchObject({ status: 'partial', created: 1, rejected: 1 });
  expect(await hitsOf(index)).toHaveLength(1);
});
