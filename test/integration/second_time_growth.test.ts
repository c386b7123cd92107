/** Text that grows, is rotated or is compressed keeps its rows. */
import { appendFileSync, cpSync, readFileSync, renameSync, rmSync } from 'fs';
import { gzipSync } from 'zlib';
import { spawnCli } from '../support/cli';
import { startFaultProxy } from '../support/fault_proxy';
import { ask, newName, put, valuesOf } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';
import {
  at,
  expectOnly,
  index,
  lines,
  load,
  loadAll,
  outlook,
  refusing,
  REPLACE,
  undo,
  write,
} from '../support/second_time';

describe('text that grows', () => {
  test.each([
    ['a.csv', 'n,v\r\n1,a\r\n2,b\r\n', '3,c\r\n'],
    ['a.csv', '\ufeffn,v\n1,a\n2,b', '\n3,c'],
    ['a.ndjson', lines(['a', 'b']), lines(['c'])],
  ])('loads only its new end: %s %j', async (name, start, end) => {
    const first = await load(put(at(name), start));
    appendFileSync(at(name), end);
    expect(await outlook(at(name))).toEqual({ action: 'load_end', newRows: 1, oldRows: 0 });
    const second = await load(at(name));
    expect(second).toMatchObject({ status: 'succeeded', totals: { created: 1, existing: 2 } });
    expect((await load(at(name))).totals).toMatchObject({ created: 0, existing: 3 });
    await expectOnly('a', 'b', 'c');
    await undo(second);
    await expectOnly('a', 'b');
    await undo(first);
    expect(await valuesOf(index, 'v')).toEqual([]);
  });

  test.each([{}, { id: ['v'] }])('corrects a row that was half written %j', async (options) => {
    const path = put(at('a.csv'), 'k,v\na,1\nb,12');
    await load(path, options);
    appendFileSync(path, '345\nc,6\n');
    expect(await load(path, options)).toMatchObject({
      status: 'succeeded',
      totals: { created: 2, existing: 1 },
    });
    await expectOnly(1, 12345, 6);
    await load(put(path, 'k,v\na,1\nb,12'), { ...options, ...REPLACE });
    await expectOnly(1, 12);
  });

  test('is followed through rotation and compression, with no question', async () => {
    const live = write('app.ndjson', 'a');
    await loadAll();
    appendFileSync(live, lines(['b']));
    renameSync(live, at('app.ndjson.1'));
    write('app.ndjson', 'c');
    expect(await loadAll()).toMatchObject({ status: 'succeeded', totals: { created: 2, existing: 1 } });

    for (const next of ['d', 'e']) {
      put(at('app.ndjson.2.gz'), gzipSync(readFileSync(at('app.ndjson.1'))));
      cpSync(live, at('app.ndjson.1'));
      write('app.ndjson', next);
      expect(await loadAll()).toMatchObject({ status: 'succeeded', totals: { created: 1 } });
    }
    await expectOnly('a', 'b', 'c', 'd', 'e');
  });

  test('is told from another file that only starts alike, and from a copy that grew otherwise', async () => {
    await load(write('a.ndjson', 'a', 'b'));
    expect((await load(write('longer.ndjson', 'a', 'b', 'c'))).totals.created).toBe(3);
    await load(write('copy.ndjson', 'a', 'b'));
    expect((await load(write('a.ndjson', 'a', 'b', 'd'))).totals.created).toBe(1);
    expect((await load([at('copy.ndjson'), at('a.ndjson')])).totals).toMatchObject({ existing: 5 });
    expect((await load(write('copy.ndjson', 'a', 'b', 'e'))).file.status).toBe('held');
    await load(at('copy.ndjson'), REPLACE);
    await expectOnly('a', 'a', 'a', 'b', 'b', 'b', 'c', 'd', 'e');
  });

  test('goes on in the first of two copies that have grown differently, however long that takes to read', async () => {
    await load([write('a.ndjson', 'a'), write('b.ndjson', 'a')]);
    // The first is sought among the longer texts of its path, which the second has none of.
    const { run } = await load(write('a.ndjson', 'a', 'x', 'y', 'z'));
    await undo({ run });
    write('a.ndjson', 'a', 'b');
    write('b.ndjson', 'a', 'c');
    expect((await loadAll()).files.map(({ status }) => status)).toEqual(['loaded', 'held']);
    await expectOnly('a', 'b');
  });

  test('has the rows of a copy that was made while it grew', async () => {
    for (const values of ['a', 'ab', 'abc']) await load(write('a.ndjson', ...values));
    expect((await load(write('copy.ndjson', 'a', 'b'))).file).toMatchObject({
      created: 0,
      twin: at('a.ndjson'),
    });
    await expectOnly('a', 'b', 'c');
  });

  test('does not count as rotated from a path that got no row in', async () => {
    const { pipeline } = await refusing('bad');
    await load([write('a.ndjson', 'bad'), write('b.ndjson', 'b')], { pipeline });
    write('a.ndjson', 'a');
    expect((await load(write('b.ndjson', 'bad'))).file.status).toBe('held');
  });

  test('shares its new end with a copy whose name comes first', async () => {
    await load(write('b.ndjson', 'a'));
    cpSync(write('b.ndjson', 'a', 'b'), at('a.ndjson'));
    await loadAll();
    await expectOnly('a', 'b');
  });

  test('is rotated for each index by itself', async () => {
    write('app.ndjson.1', 'a');
    write('app.ndjson', 'b');
    await loadAll();
    await load(at('app.ndjson.1'), { index: newName() });
    renameSync(at('app.ndjson'), at('app.ndjson.1'));
    write('app.ndjson', 'c');
    await loadAll();
    expect((await loadAll(REPLACE)).status).toBe('succeeded');
    await expectOnly('a', 'b', 'c');
  });

  test('is not replaced by under half of what it had grown to', async () => {
    for (const values of ['a', 'abc']) await load(write('a.ndjson', ...values));
    expect((await load(write('a.ndjson', 'a'), REPLACE)).file.diagnostic.code).toBe('shrinks');
  });

  test('leaves a last row that a copy has', async () => {
    await load([put(at('a.csv'), 'k,v\na,12'), put(at('b.csv'), 'k,v\na,12')]);
    appendFileSync(at('a.csv'), '3\n');
    expect((await load(at('a.csv'))).file.status).toBe('held');
    await expectOnly(12);
  });

  test('is still known after a run that died before it sent the new end', async () => {
    const path = write('a.ndjson', 'a');
    await load(path);
    appendFileSync(path, lines(['b']));
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    const leasing = proxy.next(({ body }) => body.includes('"_id":"load:'));
    const { child, result } = spawnCli(['load', path, '--index', index, '--url', proxy.url]);
    await leasing;
    child.kill('SIGKILL');
    await result;
    proxy.stop();
    expect((await load(path)).file.status).toBe('loaded');
    await expectOnly('a', 'b');
  });

  test('is held when it is cut short again', async () => {
    await load(write('a.ndjson', 'a'));
    await load(write('a.ndjson', 'a', 'b'));
    expect((await load(write('a.ndjson', 'a'))).file.status).toBe('held');
    expect((await load(at('a.ndjson'), REPLACE)).file).toMatchObject({ existing: 1, removed: 1 });
    expect((await load(write('a.ndjson', 'a', 'c'))).totals.created).toBe(1);
    await expectOnly('a', 'c');
  });
});

test('a file that is gzipped in place adds nothing, and is replaced under its new name', async () => {
  await load(write('a.ndjson', 'a'));
  const zipped = put(at('a.ndjson.gz'), gzipSync(lines(['a'])));
  rmSync(at('a.ndjson'));
  expect((await load(zipped)).totals).toMatchObject({ created: 0, existing: 1 });
  await load(put(zipped, gzipSync(lines(['b']))), REPLACE);
  await expectOnly('b');
});

test('compressed text that was undone finds its rows, where a plain copy has loaded them since', async () => {
  const plain = write('a.ndjson', 'a');
  const packed = put(at('b.ndjson.gz'), gzipSync(readFileSync(plain)));
  await undo(await load(packed));
  await load(plain);
  await load(packed);
  await expectOnly('a');
});

test('a file whose rows have gone finds them, where another has grown to the same text', async () => {
  const whole = put(at('whole.csv'), 'k,v\n1,a\n2,b\n');
  await load(whole);
  await ask('POST', `${index}/_delete_by_query?refresh`, { query: { match_all: {} } });
  await load(put(at('growing.csv'), 'k,v\n1,a\n'));
  await load(put(at('growing.csv'), readFileSync(whole)));
  await load(whole);
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);
});
