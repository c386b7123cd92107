/** A file that is corrected or comes back: what is held, and what a replace or an append then does. */
import { rmSync } from 'fs';
import { settled } from '../../scripts/lib/api';
import { LoadState } from '../../server/engine/ledger/load_state';
import { request } from '../support/api';
import { spawnCli } from '../support/cli';
import { holdAfter, pass, startFaultProxy } from '../support/fault_proxy';
import { standalone } from '../support/hosts';
import { ask, newName, parquet, put, report, valuesOf } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';
import {
  APPEND,
  at,
  caller,
  engine,
  expectOnly,
  folder,
  index,
  load,
  loadAll,
  outlook,
  refusing,
  REPLACE,
  resume,
  retry,
  undo,
  write,
} from '../support/second_time';

describe('a choice ends with its run', () => {
  test('a replace that a bad row stopped, or that was undone, removes nothing later', async () => {
    const { pipeline, relent } = await refusing('bad');
    const path = write('a.ndjson', 'a', 'b');
    await load(path);
    const stopped = await load(write('a.ndjson', 'c', 'bad'), { pipeline, ...REPLACE });
    expect(stopped.file.status).toBe('partial');
    await relent();
    expect((await load(path, { pipeline })).file.status).toBe('held');
    await undo(stopped);
    expect((await load(path)).file.status).toBe('held');
    await load(path, APPEND);
    await expectOnly('a', 'b', 'bad', 'c');
  });

  test('a cancelled replace goes on only if it is resumed, and only for the content that it saw', async () => {
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    const path = write('a.ndjson', 'a');
    await load(path);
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
      '--on-change',
      'replace',
    ]);
    const letGo = await held;
    child.kill('SIGINT');
    setTimeout(letGo, 500);
    const { run, status } = (await result).json;
    proxy.stop();
    expect(status).toBe('cancelled');
    expect((await load(path)).file.status).toBe('held');
    write('a.ndjson', 'c');
    expect((await resume(run)).file).toMatchObject({ status: 'held', created: 1 });
    await expectOnly('a', 'b');
    expect((await resume(run, REPLACE)).file).toMatchObject({ created: 1, removed: 2 });
    await expectOnly('c');
  });

  test('after an append is undone, the file is held again, and a replace leaves only its rows', async () => {
    const path = write('a.ndjson', 'a');
    await load(path);
    const appended = await load(write('a.ndjson', 'b'), APPEND);
    expect(await outlook(path)).toEqual({ action: 'skip', newRows: 0, oldRows: 1 });
    await undo(appended);
    expect(await outlook(path)).toMatchObject({ action: 'hold', diagnostic: { code: 'changed' } });
    expect((await load(path)).file.status).toBe('held');
    expect(await outlook(path, REPLACE)).toEqual({ action: 'replace', newRows: 1, oldRows: 1 });
    await load(path, REPLACE);
    await expectOnly('b');
  });

  test.each(['resume', 'retry'])(
    'a replace that was killed holds content that it never saw: %s',
    async (again) => {
      const proxy = await startFaultProxy(OPENSEARCH_URL);
      await load(write('a.ndjson', 'a'));
      const held = holdAfter(proxy, 0);
      const { child, result } = spawnCli([
        'load',
        write('a.ndjson', 'b'),
        '--index',
        index,
        '--url',
        proxy.url,
        '--on-change',
        'replace',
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
    await load(write('a.ndjson', 'a'));
    rmSync(at('a.ndjson'));
    write('b.ndjson', 'b');
    const { run } = await loadAll(REPLACE);
    write('a.ndjson', 'c');
    expect((await resume(run)).statuses).toEqual({ held: 1, loaded: 1 });
    await expectOnly('a', 'b');
  });

  test('replacing the held file leaves one that has changed since', async () => {
    write('a.ndjson', 'a');
    write('b.ndjson', 'b');
    await loadAll();
    write('a.ndjson', 'a2');
    const { run } = await loadAll();
    write('b.ndjson', 'b2');
    const { files } = await resume(run, REPLACE);
    expect(files.map(({ status }) => status)).toEqual(['loaded', 'held']);
    await expectOnly('a2', 'b');
  });
});

test("a replace leaves rows that a later run has found to be the file's again", async () => {
  const proxy = await startFaultProxy(OPENSEARCH_URL);
  await load(write('a.ndjson', 'a'));
  const held = holdAfter(proxy, 0);
  const first = load(write('a.ndjson', 'b'), { url: proxy.url, ...REPLACE });
  const letGo = await held;
  await load(write('a.ndjson', 'a'), APPEND);
  letGo();
  expect((await first.finally(proxy.stop)).file.status).toBe('held');
  await expectOnly('a', 'b');
});

test.each([
  ['a file', 'a.ndjson', 'a.ndjson'],
  ['a folder of parts', 'part-0-a.ndjson', 'part-0-b.ndjson'],
])('of two opposite replaces of %s at once, one keeps its rows', async (_, first, second) => {
  write(first, 'a');
  await loadAll();
  const [{ stored: old }] = await LoadState.all(engine.runs.ledger(caller), 'index', index);
  rmSync(at(first));
  write(second, 'b');
  const proxy = await startFaultProxy(OPENSEARCH_URL);
  let isSent = false;
  const aboutToRemove = proxy.next(({ isRows, body }) => (isSent ||= isRows) && body.includes(old.id));
  const overtaken = loadAll({ ...REPLACE, url: proxy.url });
  const exchange = await aboutToRemove;
  rmSync(at(second));
  write(first, 'a');
  expect((await loadAll(REPLACE)).file).toMatchObject({ status: 'loaded', removed: 1 });
  await pass(exchange);
  expect((await overtaken.finally(proxy.stop)).file.status).toBe('held');
  await expectOnly('a');
});

test('a replace by content that the path had before is measured against its present rows alone', async () => {
  await load(write('a.ndjson', 'a', 'b'));
  await load(write('a.ndjson', 'c', 'd', 'e'), REPLACE);
  await load(write('a.ndjson', 'a', 'b'), REPLACE);
  await expectOnly('a', 'b');
});

test('a replace that leaves under half of the rows is held until it is allowed', async () => {
  const path = parquet({ v: ['a', 'b', 'c'] }, at('a.parquet'));
  await load(path);
  parquet({ v: ['d'] }, path);
  const held = await load(path, REPLACE);
  expect(held.file).toMatchObject({ status: 'held', diagnostic: { code: 'shrinks' } });
  await expectOnly('a', 'b', 'c');
  await resume(held.run, { allowShrink: true });
  await expectOnly('d');
  const text = put(at('b.csv'), 'v\ne\n');
  await load(text);
  expect((await load(put(text, 'v\n'), REPLACE)).file.status).toBe('held');
  await expectOnly('d', 'e');
});

test('an index and its alias are one place', async () => {
  const alias = newName();
  const path = write('a.ndjson', 'a');
  await load(path);
  await ask('PUT', `${index}/_alias/${alias}`);
  expect((await load(path, { index: alias })).totals).toMatchObject({ created: 0, existing: 1 });
  expect((await load(write('a.ndjson', 'b'), { index: alias })).file.status).toBe('held');
  await load(path, { index: alias, ...REPLACE });
  expect((await load(write('a.ndjson', 'c'))).file.status).toBe('held');
  await expectOnly('b');
  expect(await engine.verify(caller, alias)).toMatchObject({ missing: 0, expected: 1 });
});

test('an append by one name of an index counts for the other, until the old content comes back', async () => {
  const alias = newName();
  const path = write('a.ndjson', 'a');
  await load(path);
  await ask('PUT', `${index}/_alias/${alias}`);
  await load(path, { index: alias });
  await load(write('a.ndjson', 'b'), APPEND);
  expect((await load(path, { index: alias })).file).toMatchObject({ status: 'loaded', existing: 1 });
  await load(write('a.ndjson', 'a'), REPLACE);
  expect((await load(write('a.ndjson', 'c'), { index: alias })).file.status).toBe('held');
  await expectOnly('a');
});

test('a folder of parts with no marker is held when it is overwritten, and other files may come and go', async () => {
  const part = (name, v) => parquet({ v: [v] }, at(`${name}.parquet`));
  const old = [part('part-00000-aa', 'a'), part('part-00001-aa', 'b'), part('20240101', 'day1')];
  await load(folder);
  old.forEach((path) => rmSync(path));
  part('part-00000-bb', 'c');
  part('part-00001-bb', 'd');
  part('20240102', 'day2');
  expect((await load(folder)).statuses).toEqual({ loaded: 1, held: 2 });
  expect((await load(folder, REPLACE)).status).toBe('succeeded');
  await expectOnly('c', 'd', 'day1', 'day2');
});

test('a folder of parts keeps its old rows while a new part cannot be read', async () => {
  const old = parquet({ v: ['a'] }, at('part-00000-aa.parquet'));
  await load(folder);
  rmSync(old);
  parquet({ v: ['b'] }, at('part-00000-bb.parquet'));
  const damaged = put(at('part-00001-bb.parquet'), 'PAR1');
  expect((await load(folder, REPLACE)).statuses).toEqual({ held: 1, failed: 1 });
  await expectOnly('a', 'b');
  parquet({ v: ['c'] }, damaged);
  await load(folder, REPLACE);
  await expectOnly('b', 'c');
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

test('with an id column, a replace corrects a row that has moved to a new file', async () => {
  await load(put(at('a.csv'), 'id,v\n1,a\n2,b\n'), { id: ['id'] });
  await load([put(at('a.csv'), 'id,v\n1,a\n'), put(at('b.csv'), 'id,v\n2,c\n')], { id: ['id'], ...REPLACE });
  await expectOnly('a', 'c');
});

test('with an id column, the choice to append says what it does to changed rows', async () => {
  await load(put(at('a.csv'), 'id,v\n1,a\n'), { id: ['id'] });
  const label = async (upsert) =>
    (await load(put(at('a.csv'), 'id,v\n1,b\n'), { id: ['id'], upsert })).file.diagnostic.remedies[1].label;
  expect(await label(false)).toMatch(/only rows with new ids/);
  expect(await label(true)).toMatch(/Overwrite rows of the same id/);
});

describe('with an id column', () => {
  const ID = { id: ['id'] };
  const csv = (name, ...rows) => put(at(name), `id,v\n${rows.join('\n')}\n`);

  test.each([
    ['passed it over', ['a.csv', 'b.csv'], false],
    ['had lost it', ['b.csv', 'a.csv'], true],
  ])('an id that a replace gives up goes to the file that %s', async (_, order, upsert) => {
    csv('a.csv', '1,a', '2,old');
    csv('b.csv', '2,b');
    for (const name of order) await load(at(name), { ...ID, upsert });
    await load([csv('a.csv', '1,a'), at('b.csv')], { ...ID, upsert, ...REPLACE });
    await expectOnly('a', 'b');
  });

  test('a replace leaves an id that a third file has overwritten', async () => {
    for (const path of [csv('b.csv', '2,b'), csv('a.csv', '1,a', '2,old'), csv('c.csv', '2,c')])
      await load(path, { ...ID, upsert: true });
    await load([csv('a.csv', '1,a'), at('b.csv')], { ...ID, upsert: true, ...REPLACE });
    expect(await valuesOf(index, 'v')).toEqual(['a', 'c']);
  });

  test('a row that has moved to a file where it is rejected gets in on the retry', async () => {
    const { pipeline, relent } = await refusing('bad');
    await load(csv('a.csv', '1,a', '2,old'), ID);
    const { run } = await load([csv('a.csv', '1,a'), csv('b.csv', '2,bad')], { ...ID, ...REPLACE, pipeline });
    await relent();
    await retry(run);
    await expectOnly('a', 'bad');
  });

  test('text that is cut short loses its end', async () => {
    await load(csv('a.csv', '1,a'), ID);
    await load(csv('a.csv', '1,a', '2,b'), ID);
    await load(csv('a.csv', '1,a'), { ...ID, ...REPLACE });
    await expectOnly('a');
  });

  test('a copy still counts on rows that a replace has sent again', async () => {
    await load(csv('a.csv', '1,a'), ID);
    await load(csv('copy.csv', '1,b'), ID);
    await load(csv('a.csv', '1,b'), { ...ID, ...REPLACE });
    await load(csv('a.csv', '2,c'), { ...ID, ...REPLACE });
    await expectOnly('b', 'c');
  });

  test("a run that died before its rows arrived does not take a later run's equal rows for its own", async () => {
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    const held = holdAfter(proxy, 0);
    const { child, result } = spawnCli([
      'load',
      csv('a.csv', '1,a'),
      '--index',
      index,
      '--id',
      'id',
      '--url',
      proxy.url,
    ]);
    await held;
    child.kill('SIGKILL');
    await result;
    proxy.stop();
    const killed = (await report('runs')).runs.find(({ status }) => status === 'interrupted');
    await load(csv('b.csv', '1,a', '2,b'), ID);
    expect(await undo(killed)).toMatchObject({ documents: 0 });
    await expectOnly('a', 'b');
  });
});
