/** What a run still knows after a retry, an undo or a later run. */
import { renameSync } from 'fs';
import { cli, spawnCli } from '../support/cli';
import { startFaultProxy } from '../support/fault_proxy';
import { ask, newName, parquet, put, report, upTo, valuesById, valuesOf } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';
import {
  at,
  caller,
  engine,
  expectOnly,
  index,
  lines,
  load,
  outlook,
  refusing,
  retry,
  undo,
  write,
} from '../support/second_time';

test('a copy names its twin, and its run keeps the rows through an undo of the other', async () => {
  const first = await load(write('a.ndjson', 'a'));
  expect(await outlook(write('b.ndjson', 'a'))).toMatchObject({ action: 'skip', twin: at('a.ndjson') });
  const second = await load(at('b.ndjson'));
  expect([first.file.twin, second.file.twin]).toEqual([undefined, at('a.ndjson')]);
  expect(await undo(first)).toMatchObject({ documents: 0, shared: 1 });
  await expectOnly('a');
  expect(await undo(second)).toMatchObject({ documents: 1 });
  expect(await valuesOf(index, 'v')).toEqual([]);
});

describe('the history', () => {
  test.each([
    ['changed', (path) => put(path, lines(['b', 'c']))],
    ['moved', (path) => renameSync(path, `${path}.old`)],
    ['was damaged', (path) => put(path, Buffer.of(0xff, 0x00, 0xfe))],
  ])('keeps its counts when a retry finds that the file %s', async (_, change) => {
    const { pipeline } = await refusing('bad');
    const path = write('a.ndjson', 'a', 'bad');
    const { run } = await load(path, { pipeline });
    change(path);
    expect(await retry(run)).toMatchObject({ status: 'incomplete', totals: { created: 1, rejected: 1 } });
    expect(await undo({ run })).toMatchObject({ documents: 1 });
  });

  test('restores missing rows with the options of their run, and no other load brings a column back', async () => {
    const path = put(at('a.csv'), 'v,secret\na,s1\nb,s2\n');
    const { run } = await load(path, { exclude: ['secret'] });
    const [id] = Object.keys(await valuesById(index, 'v'));
    await ask('DELETE', `${index}/_doc/${id}`);
    expect((await cli(['verify', index])).stdout).toContain(`parquet-ingest restore ${run}`);
    expect((await load(path)).file).toMatchObject({
      status: 'held',
      diagnostic: { code: 'left_out' },
    });
    expect((await report('restore', run)).code).toBe(0);
    await expectOnly('a', 'b');
    expect(await valuesOf(index, 'secret')).toEqual([undefined, undefined]);
  });

  test('traces an id to the file that wrote it, and not to one whose row was skipped', async () => {
    await load(write('a.ndjson', 'a'), { id: ['v'] });
    await load(write('b.ndjson', 'b', 'a'), { id: ['v'] });
    expect((await report('trace', 'a', '--index', index)).origins).toMatchObject([{ path: at('a.ndjson') }]);
  });

  test('counts all that an interrupted undo removed', async () => {
    const { run } = await load(parquet({ n: upTo(35_000) }));
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    let deletes = 0;
    const fourth = proxy.next(({ body }) => body.includes('{"delete"') && ++deletes === 4);
    const { child, result } = spawnCli(['undo', run, '--yes', '--url', proxy.url]);
    await fourth;
    child.kill('SIGKILL');
    await result;
    proxy.stop();
    expect(await undo({ run })).toMatchObject({ documents: 35_000, missing: 0 });
    expect(await valuesOf(index, 'n')).toEqual([]);
  });

  const rejectedOf = async (run) =>
    (await cli(['rejected', run])).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  test('says who refused a row, also where the response is not kept', async () => {
    const { pipeline } = await refusing('bad');
    const { run } = await load(put(at('a.ndjson'), lines(Array(10_002).fill('bad')) + '{"v":\n'), {
      pipeline,
    });
    const rows = await rejectedOf(run);
    expect(rows.filter(({ sent, response }) => sent && !response).length).toBeGreaterThan(0);
    expect(rows.filter(({ sent }) => !sent)).toMatchObject([{ row: 10_003 }]);
  });

  test('keeps the rejected rows of a run when a later one gets them in', async () => {
    const { pipeline, relent } = await refusing('bad');
    const path = write('a.ndjson', 'a', 'bad');
    const { run } = await load(path, { pipeline });
    await relent();
    const later = await load(path, { pipeline });
    expect(await rejectedOf(run)).toMatchObject([{ row: 2, loadedBy: later.run, document: { v: 'bad' } }]);
  });
});

test('an undo is refused where it cannot tell its documents, after a pipeline and a reindex', async () => {
  const { pipeline } = await refusing('bad');
  const { run } = await load(write('a.ndjson', 'a', 'b'), { id: ['v'], pipeline });
  const copy = newName();
  await ask('PUT', `${copy}/_doc/other`, { v: 'other' });
  await ask('POST', '_reindex?refresh', { source: { index }, dest: { index: copy } });
  await ask('POST', '_aliases', {
    actions: [{ add: { index: copy, alias: index } }, { remove_index: { index } }],
  });
  await expect(engine.previewUndo(caller, run)).rejects.toThrow(/cannot be told from others/);
  expect(await report('undo', run, '--yes')).toMatchObject({ code: 1, undoFailed: true });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'other']);
});

test('a copy that inherits rows leaves one that another run had overwritten with the same values', async () => {
  const upsert = { id: ['v'], upsert: true };
  const first = await load(write('a.ndjson', 'a', 'b'), upsert);
  await load(write('other.ndjson', 'b'), upsert);
  const copy = await load(write('copy.ndjson', 'a', 'b'), upsert);
  await undo(first);
  expect(await undo(copy)).toMatchObject({ documents: 1 });
  expect(await valuesOf(index, 'v')).toEqual(['b']);
});

test('text that was undone, and loaded again by an alias, grows under the name of the index', async () => {
  const alias = newName();
  await undo(await load(write('a.ndjson', 'a')));
  await ask('PUT', `${index}/_alias/${alias}`);
  await load(at('a.ndjson'), { index: alias });
  await expectOnly('a');
  await load(write('a.ndjson', 'a', 'b'));
  await expectOnly('a', 'b');
});
