/**
 * A file that is corrected, grows, comes back, or whose run is undone.
 * @needs opensearch
 */
import { appendFileSync, cpSync, readFileSync, renameSync, rmSync } from 'fs';
import { join } from 'path';
import { gzipSync } from 'zlib';
import { settled } from '../../scripts/lib/api';
import { request } from '../support/api';
import { cli, spawnCli } from '../support/cli';
import { holdAfter, startFaultProxy } from '../support/fault_proxy';
import { standalone } from '../support/hosts';
import {
  ask,
  load,
  newFolder,
  newName,
  parquet,
  put,
  report,
  upTo,
  valuesById,
  valuesOf,
} from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';

const REPLACE = ['--on-change', 'replace'];
const APPEND = ['--on-change', 'append'];

let index, folder;
beforeEach(() => ([index, folder] = [newName(), newFolder()]));

const at = (name) => join(folder, name);
const lines = (values) => values.map((v) => `${JSON.stringify({ v })}\n`).join('');
const write = (name, ...values) => put(at(name), lines(values));
const undo = async ({ run }) => (await report('undo', run, '--yes')).undo;
const outlook = async (...args) =>
  (await report('preview', '--url', OPENSEARCH_URL, '--index', index, ...args)).plans[0].files[0].outlook;
const loadAll = (...flags) => load(index, folder, '--filter', '.*', '--format', 'ndjson', ...flags);

async function expectOnly(...values) {
  expect(await valuesOf(index, 'v')).toEqual(values);
  expect(await report('verify', index)).toMatchObject({ code: 0, expected: values.length });
}

async function refusing(value) {
  const name = newName();
  const refuse = (bad) =>
    ask('PUT', `_ingest/pipeline/${name}`, {
      processors: [{ fail: { if: `ctx.v == '${bad}'`, message: 'no' } }],
    });
  await refuse(value);
  return { flags: ['--pipeline', name], relent: () => refuse('nothing') };
}

describe('a choice ends with its run', () => {
  test('a replace that a bad row stopped, or that was undone, removes nothing later', async () => {
    const { flags, relent } = await refusing('bad');
    const path = write('a.ndjson', 'a', 'b');
    await load(index, path);
    const stopped = await load(index, write('a.ndjson', 'c', 'bad'), ...flags, ...REPLACE);
    expect(stopped.file.status).toBe('partial');
    await relent();
    expect((await load(index, path, ...flags)).file.status).toBe('held');
    await undo(stopped);
    expect((await load(index, path)).file.status).toBe('held');
    await load(index, path, ...APPEND);
    await expectOnly('a', 'b', 'bad', 'c');
  });

  test('a cancelled replace goes on only if it is resumed, and only for the content that it saw', async () => {
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    const path = write('a.ndjson', 'a');
    await load(index, path);
    write('a.ndjson', 'b');
    const held = holdAfter(proxy, 0);
    const { child, result } = spawnCli([
      'load',
      path,
      '--index',
      index,
      '--json',
      '--url',
      proxy.url,
      ...REPLACE,
    ]);
    const letGo = await held;
    child.kill('SIGINT');
    setTimeout(letGo, 500);
    const { run, status } = (await result).json;
    proxy.stop();
    expect(status).toBe('cancelled');
    expect((await load(index, path)).file.status).toBe('held');
    write('a.ndjson', 'c');
    expect((await report('resume', run)).file).toMatchObject({ status: 'held', created: 1 });
    await expectOnly('a', 'b');
    expect((await report('resume', run, ...REPLACE)).file).toMatchObject({ created: 1, removed: 2 });
    await expectOnly('c');
  });

  test('after an append is undone, the file is held again, and a replace leaves only its rows', async () => {
    const path = write('a.ndjson', 'a');
    await load(index, path);
    const appended = await load(index, write('a.ndjson', 'b'), ...APPEND);
    expect(await outlook(path)).toEqual({ action: 'skip', newRows: 0, oldRows: 1 });
    await undo(appended);
    expect(await outlook(path)).toMatchObject({ action: 'hold', diagnostic: { code: 'changed' } });
    expect((await load(index, path)).file.status).toBe('held');
    expect(await outlook(path, ...REPLACE)).toEqual({ action: 'replace', newRows: 1, oldRows: 1 });
    await load(index, path, ...REPLACE);
    await expectOnly('b');
  });

  test.each(['resume', 'retry'])(
    'a replace that was killed holds content that it never saw: %s',
    async (again) => {
      const proxy = await startFaultProxy(OPENSEARCH_URL);
      await load(index, write('a.ndjson', 'a'));
      const held = holdAfter(proxy, 0);
      const { child, result } = spawnCli([
        'load',
        write('a.ndjson', 'b'),
        '--index',
        index,
        '--url',
        proxy.url,
        ...REPLACE,
      ]);
      await held;
      child.kill('SIGKILL');
      await result;
      proxy.stop();
      write('a.ndjson', 'c');
      const { runs } = await report('runs', '--index', index);
      const { run } = runs.find(({ status }) => status === 'interrupted');
      expect((await report(again, run)).file.status).toBe('held');
      await expectOnly('a');
    },
  );

  test('a resumed replace holds a file that was not there when it began', async () => {
    await load(index, write('a.ndjson', 'a'));
    rmSync(at('a.ndjson'));
    write('b.ndjson', 'b');
    const { run } = await loadAll(...REPLACE);
    write('a.ndjson', 'c');
    expect((await report('resume', run)).statuses).toEqual({ held: 1, loaded: 1 });
    await expectOnly('a', 'b');
  });

  test('replacing the held file leaves one that has changed since', async () => {
    write('a.ndjson', 'a');
    write('b.ndjson', 'b');
    await loadAll();
    write('a.ndjson', 'a2');
    const { run } = await loadAll();
    write('b.ndjson', 'b2');
    const { files } = await report('resume', run, ...REPLACE);
    expect(files.map(({ status }) => status)).toEqual(['loaded', 'held']);
    await expectOnly('a2', 'b');
  });
});

test("a replace leaves rows that a later run has found to be the file's again", async () => {
  const proxy = await startFaultProxy(OPENSEARCH_URL);
  await load(index, write('a.ndjson', 'a'));
  const held = holdAfter(proxy, 0);
  const first = load(index, write('a.ndjson', 'b'), '--url', proxy.url, ...REPLACE);
  const letGo = await held;
  await load(index, write('a.ndjson', 'a'), ...APPEND);
  letGo();
  expect((await first.finally(proxy.stop)).file.status).toBe('held');
  await expectOnly('a', 'b');
});

test('a replace that leaves under half of the rows is held until it is allowed', async () => {
  const path = parquet({ v: ['a', 'b', 'c'] }, at('a.parquet'));
  await load(index, path);
  parquet({ v: ['d'] }, path);
  const held = await load(index, path, ...REPLACE);
  expect(held.file).toMatchObject({ status: 'held', diagnostic: { code: 'shrinks' } });
  await expectOnly('a', 'b', 'c');
  await report('resume', held.run, '--allow-shrink');
  await expectOnly('d');
  const text = put(at('b.csv'), 'v\ne\n');
  await load(index, text);
  expect((await load(index, put(text, 'v\n'), ...REPLACE)).file.status).toBe('held');
  await expectOnly('d', 'e');
});

describe('text that grows', () => {
  test.each([
    ['a.csv', 'n,v\r\n1,a\r\n2,b\r\n', '3,c\r\n'],
    ['a.csv', '\ufeffn,v\n1,a\n2,b', '\n3,c'],
    ['a.ndjson', lines(['a', 'b']), lines(['c'])],
  ])('loads only its new end: %s %j', async (name, start, end) => {
    const first = await load(index, put(at(name), start));
    appendFileSync(at(name), end);
    expect(await outlook(at(name))).toEqual({ action: 'load_end', newRows: 1, oldRows: 0 });
    const second = await load(index, at(name));
    expect(second).toMatchObject({ code: 0, totals: { created: 1, existing: 2 } });
    expect((await load(index, at(name))).totals).toMatchObject({ created: 0, existing: 3 });
    await expectOnly('a', 'b', 'c');
    await undo(second);
    await expectOnly('a', 'b');
    await undo(first);
    expect(await valuesOf(index, 'v')).toEqual([]);
  });

  test.each([[[]], [['--id', 'v']]])('corrects a row that was half written %j', async (flags) => {
    const path = put(at('a.csv'), 'k,v\na,1\nb,12');
    await load(index, path, ...flags);
    appendFileSync(path, '345\nc,6\n');
    expect(await load(index, path, ...flags)).toMatchObject({ code: 0, totals: { created: 2, existing: 1 } });
    await expectOnly(1, 12345, 6);
    await load(index, put(path, 'k,v\na,1\nb,12'), ...flags, ...REPLACE);
    await expectOnly(1, 12);
  });

  test('is followed through rotation and compression, with no question', async () => {
    const live = write('app.ndjson', 'a');
    await loadAll();
    appendFileSync(live, lines(['b']));
    renameSync(live, at('app.ndjson.1'));
    write('app.ndjson', 'c');
    expect(await loadAll()).toMatchObject({ code: 0, totals: { created: 2, existing: 1 } });

    for (const next of ['d', 'e']) {
      put(at('app.ndjson.2.gz'), gzipSync(readFileSync(at('app.ndjson.1'))));
      cpSync(live, at('app.ndjson.1'));
      write('app.ndjson', next);
      expect(await loadAll()).toMatchObject({ code: 0, totals: { created: 1 } });
    }
    await expectOnly('a', 'b', 'c', 'd', 'e');
  });

  test('is told from another file that only starts alike, and from a copy that grew otherwise', async () => {
    await load(index, write('a.ndjson', 'a', 'b'));
    expect((await load(index, write('longer.ndjson', 'a', 'b', 'c'))).totals.created).toBe(3);
    await load(index, write('copy.ndjson', 'a', 'b'));
    expect((await load(index, write('a.ndjson', 'a', 'b', 'd'))).totals.created).toBe(1);
    expect((await load(index, at('copy.ndjson'), at('a.ndjson'))).totals).toMatchObject({ existing: 5 });
    expect((await load(index, write('copy.ndjson', 'a', 'b', 'e'))).file.status).toBe('held');
    await load(index, at('copy.ndjson'), ...REPLACE);
    await expectOnly('a', 'a', 'a', 'b', 'b', 'b', 'c', 'd', 'e');
  });

  test('has the rows of a copy that was made while it grew', async () => {
    for (const values of ['a', 'ab', 'abc']) await load(index, write('a.ndjson', ...values));
    expect((await load(index, write('copy.ndjson', 'a', 'b'))).file).toMatchObject({
      created: 0,
      twin: at('a.ndjson'),
    });
    await expectOnly('a', 'b', 'c');
  });

  test('does not count as rotated from a path that got no row in', async () => {
    const { flags } = await refusing('bad');
    await load(index, write('a.ndjson', 'bad'), write('b.ndjson', 'b'), ...flags);
    write('a.ndjson', 'a');
    expect((await load(index, write('b.ndjson', 'bad'))).file.status).toBe('held');
  });

  test('shares its new end with a copy whose name comes first', async () => {
    await load(index, write('b.ndjson', 'a'));
    cpSync(write('b.ndjson', 'a', 'b'), at('a.ndjson'));
    await loadAll();
    await expectOnly('a', 'b');
  });

  test('is rotated for each index by itself', async () => {
    write('app.ndjson.1', 'a');
    write('app.ndjson', 'b');
    await loadAll();
    await load(newName(), at('app.ndjson.1'));
    renameSync(at('app.ndjson'), at('app.ndjson.1'));
    write('app.ndjson', 'c');
    await loadAll();
    expect((await loadAll(...REPLACE)).code).toBe(0);
    await expectOnly('a', 'b', 'c');
  });

  test('is not replaced by under half of what it had grown to', async () => {
    for (const values of ['a', 'abc']) await load(index, write('a.ndjson', ...values));
    expect((await load(index, write('a.ndjson', 'a'), ...REPLACE)).file.diagnostic.code).toBe('shrinks');
  });

  test('leaves a last row that a copy has', async () => {
    await load(index, put(at('a.csv'), 'k,v\na,12'), put(at('b.csv'), 'k,v\na,12'));
    appendFileSync(at('a.csv'), '3\n');
    expect((await load(index, at('a.csv'))).file.status).toBe('held');
    await expectOnly(12);
  });

  test('is still known after a run that died before it sent the new end', async () => {
    const path = write('a.ndjson', 'a');
    await load(index, path);
    appendFileSync(path, lines(['b']));
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    const leasing = proxy.next(({ body }) => body.includes('"_id":"load:'));
    const { child, result } = spawnCli(['load', path, '--index', index, '--url', proxy.url]);
    await leasing;
    child.kill('SIGKILL');
    await result;
    proxy.stop();
    expect((await load(index, path)).file.status).toBe('loaded');
    await expectOnly('a', 'b');
  });

  test('is held when it is cut short again', async () => {
    await load(index, write('a.ndjson', 'a'));
    await load(index, write('a.ndjson', 'a', 'b'));
    expect((await load(index, write('a.ndjson', 'a'))).file.status).toBe('held');
    expect((await load(index, at('a.ndjson'), ...REPLACE)).file).toMatchObject({ existing: 1, removed: 1 });
    expect((await load(index, write('a.ndjson', 'a', 'c'))).totals.created).toBe(1);
    await expectOnly('a', 'c');
  });
});

test('a file that is gzipped in place adds nothing, and is replaced under its new name', async () => {
  await load(index, write('a.ndjson', 'a'));
  const zipped = put(at('a.ndjson.gz'), gzipSync(lines(['a'])));
  rmSync(at('a.ndjson'));
  expect((await load(index, zipped)).totals).toMatchObject({ created: 0, existing: 1 });
  await load(index, put(zipped, gzipSync(lines(['b']))), ...REPLACE);
  await expectOnly('b');
});

test('compressed text that was undone finds its rows, where a plain copy has loaded them since', async () => {
  const plain = write('a.ndjson', 'a');
  const packed = put(at('b.ndjson.gz'), gzipSync(readFileSync(plain)));
  await report('undo', (await load(index, packed)).run, '--yes');
  await load(index, plain);
  await load(index, packed);
  await expectOnly('a');
});

test('a file whose rows have gone finds them, where another has grown to the same text', async () => {
  const whole = put(at('whole.csv'), 'k,v\n1,a\n2,b\n');
  await load(index, whole);
  await ask('POST', `${index}/_delete_by_query?refresh`, { query: { match_all: {} } });
  await load(index, put(at('growing.csv'), 'k,v\n1,a\n'));
  await load(index, put(at('growing.csv'), readFileSync(whole)));
  await load(index, whole);
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);
});

test('an index and its alias are one place', async () => {
  const alias = newName();
  const path = write('a.ndjson', 'a');
  await load(index, path);
  await ask('PUT', `${index}/_alias/${alias}`);
  expect((await load(alias, path)).totals).toMatchObject({ created: 0, existing: 1 });
  expect((await load(alias, write('a.ndjson', 'b'))).file.status).toBe('held');
  await load(alias, path, ...REPLACE);
  expect((await load(index, write('a.ndjson', 'c'))).file.status).toBe('held');
  await expectOnly('b');
  expect(await report('verify', alias)).toMatchObject({ code: 0, expected: 1 });
});

test('an append by one name of an index counts for the other, until the old content comes back', async () => {
  const alias = newName();
  const path = write('a.ndjson', 'a');
  await load(index, path);
  await ask('PUT', `${index}/_alias/${alias}`);
  await load(alias, path);
  await load(index, write('a.ndjson', 'b'), '--on-change', 'append');
  expect((await load(alias, path)).file).toMatchObject({ status: 'loaded', existing: 1 });
  await load(index, write('a.ndjson', 'a'), ...REPLACE);
  expect((await load(alias, write('a.ndjson', 'c'))).file.status).toBe('held');
  await expectOnly('a');
});

test('a folder of parts with no marker is held when it is overwritten, and other files may come and go', async () => {
  const part = (name, v) => parquet({ v: [v] }, at(`${name}.parquet`));
  const old = [part('part-00000-aa', 'a'), part('part-00001-aa', 'b'), part('20240101', 'day1')];
  await load(index, folder);
  old.forEach((path) => rmSync(path));
  part('part-00000-bb', 'c');
  part('part-00001-bb', 'd');
  part('20240102', 'day2');
  expect((await load(index, folder)).statuses).toEqual({ loaded: 1, held: 2 });
  expect((await load(index, folder, ...REPLACE)).code).toBe(0);
  await expectOnly('c', 'd', 'day1', 'day2');
});

test('a folder of parts keeps its old rows while a new part cannot be read', async () => {
  const old = parquet({ v: ['a'] }, at('part-00000-aa.parquet'));
  await load(index, folder);
  rmSync(old);
  parquet({ v: ['b'] }, at('part-00000-bb.parquet'));
  const damaged = put(at('part-00001-bb.parquet'), 'PAR1');
  expect((await load(index, folder, ...REPLACE)).statuses).toEqual({ held: 1, failed: 1 });
  await expectOnly('a', 'b');
  parquet({ v: ['c'] }, damaged);
  await load(index, folder, ...REPLACE);
  await expectOnly('b', 'c');
});

test('a copy names its twin, and its run keeps the rows through an undo of the other', async () => {
  const first = await load(index, write('a.ndjson', 'a'));
  expect(await outlook(write('b.ndjson', 'a'))).toMatchObject({ action: 'skip', twin: at('a.ndjson') });
  const second = await load(index, at('b.ndjson'));
  expect([first.file.twin, second.file.twin]).toEqual([undefined, at('a.ndjson')]);
  expect(await undo(first)).toMatchObject({ documents: 0, shared: 1 });
  await expectOnly('a');
  expect(await undo(second)).toMatchObject({ documents: 1 });
  expect(await valuesOf(index, 'v')).toEqual([]);
});

test('with an id column, a replace corrects a row that has moved to a new file', async () => {
  await load(index, put(at('a.csv'), 'id,v\n1,a\n2,b\n'), '--id', 'id');
  await load(
    index,
    put(at('a.csv'), 'id,v\n1,a\n'),
    put(at('b.csv'), 'id,v\n2,c\n'),
    '--id',
    'id',
    ...REPLACE,
  );
  await expectOnly('a', 'c');
});

test('with an id column, the choice to append says what it does to changed rows', async () => {
  await load(index, put(at('a.csv'), 'id,v\n1,a\n'), '--id', 'id');
  const label = async (...flags) =>
    (await load(index, put(at('a.csv'), 'id,v\n1,b\n'), '--id', 'id', ...flags)).file.diagnostic.remedies[1]
      .label;
  expect(await label()).toMatch(/only rows with new ids/);
  expect(await label('--upsert')).toMatch(/Overwrite rows of the same id/);
});

test('an upload that is corrected is held, and can be replaced', async () => {
  const host = await standalone.start();
  const loadUpload = async (text, more = {}) => {
    const about = { name: 'a.csv', bytes: text.length, modifiedAt: Math.random() };
    const { id } = (await request(host, 'startUpload', about)).body;
    await fetch(`${host.apiUrl}/uploads/${id}?offset=0`, {
      method: 'PUT',
      body: text,
      headers: { 'osd-xsrf': '1', 'content-type': 'application/octet-stream' },
    });
    const asked = { sources: [{ upload: id }], options: { index }, ...more };
    const { action } = (await request(host, 'preview', asked)).body.plans[0].files[0].outlook;
    const { files } = await settled(host.apiUrl, (await request(host, 'startRun', asked)).body.run);
    return [action, files[0].status];
  };
  try {
    expect(await loadUpload('n,v\n1,a\n2,x\n')).toEqual(['load', 'loaded']);
    expect(await loadUpload('n,v\n1,a\n2,b\n')).toEqual(['hold', 'held']);
    expect(await loadUpload('n,v\n1,a\n2,b\n', { onChange: 'replace' })).toEqual(['replace', 'loaded']);
  } finally {
    await host.stop();
  }
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);
});

describe('the history', () => {
  test.each([
    ['changed', (path) => put(path, lines(['b', 'c']))],
    ['moved', (path) => renameSync(path, `${path}.old`)],
    ['was damaged', (path) => put(path, Buffer.of(0xff, 0x00, 0xfe))],
  ])('keeps its counts when a retry finds that the file %s', async (_, change) => {
    const { flags } = await refusing('bad');
    const path = write('a.ndjson', 'a', 'bad');
    const { run } = await load(index, path, ...flags);
    change(path);
    expect(await report('retry', run)).toMatchObject({ code: 1, totals: { created: 1, rejected: 1 } });
    expect(await undo({ run })).toMatchObject({ documents: 1 });
  });

  test('restores missing rows with the options of their run, and no other load brings a column back', async () => {
    const path = put(at('a.csv'), 'v,secret\na,s1\nb,s2\n');
    const { run } = await load(index, path, '--exclude', 'secret');
    const [id] = Object.keys(await valuesById(index, 'v'));
    await ask('DELETE', `${index}/_doc/${id}`);
    expect((await cli(['verify', index])).stdout).toContain(`parquet-ingest restore ${run}`);
    expect((await load(index, path)).file).toMatchObject({
      status: 'held',
      diagnostic: { code: 'left_out' },
    });
    expect((await report('restore', run)).code).toBe(0);
    await expectOnly('a', 'b');
    expect(await valuesOf(index, 'secret')).toEqual([undefined, undefined]);
  });

  test('traces an id to the file that wrote it, and not to one whose row was skipped', async () => {
    await load(index, write('a.ndjson', 'a'), '--id', 'v');
    await load(index, write('b.ndjson', 'b', 'a'), '--id', 'v');
    expect((await report('trace', 'a', '--index', index)).origins).toMatchObject([{ path: at('a.ndjson') }]);
  });

  test('counts all that an interrupted undo removed', async () => {
    const { run } = await load(index, parquet({ n: upTo(35_000) }));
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
    const { flags } = await refusing('bad');
    const { run } = await load(
      index,
      put(at('a.ndjson'), lines(Array(10_002).fill('bad')) + '{"v":\n'),
      ...flags,
    );
    const rows = await rejectedOf(run);
    expect(rows.filter(({ sent, response }) => sent && !response).length).toBeGreaterThan(0);
    expect(rows.filter(({ sent }) => !sent)).toMatchObject([{ row: 10_003 }]);
  });

  test('keeps the rejected rows of a run when a later one gets them in', async () => {
    const { flags, relent } = await refusing('bad');
    const path = write('a.ndjson', 'a', 'bad');
    const { run } = await load(index, path, ...flags);
    await relent();
    const later = await load(index, path, ...flags);
    expect(await rejectedOf(run)).toMatchObject([{ row: 2, loadedBy: later.run, document: { v: 'bad' } }]);
  });
});
