/**
 * A ledger that the released version has written opens whole.
 * @needs release
 */
import { spawn } from 'child_process';
import { once } from 'events';
import { appendFileSync, readdirSync, readFileSync, rmSync } from 'fs';
import { join } from 'path';
import { text } from 'stream/consumers';
import { request } from '../support/api';
import { cli, spawnCli } from '../support/cli';
import { holdAfter, startFaultProxy } from '../support/fault_proxy';
import { countOf, eventually, QUICK, saveFlow } from '../support/flows';
import { standalone } from '../support/host';
import {
  ask,
  exists,
  newFolder,
  newName,
  parquet,
  put,
  upTo,
  valuesById,
  valuesOf,
} from '../support/loading';
import { OPENSEARCH_URL, systemIndexName } from '../support/opensearch';
import { buildRelease } from '../support/release';

jest.setTimeout(600_000);

let release;
beforeAll(async () => (release = await buildRelease()));

function spawnOld(ledger, args, url = OPENSEARCH_URL) {
  const child = spawn(process.execPath, [release, ...args, '--json', '--ledger', ledger, '--url', url]);
  const result = Promise.all([text(child.stdout), once(child, 'close')]).then(
    ([out]) => out && JSON.parse(out),
  );
  return { child, result };
}

async function current(ledger, ...args) {
  const { code, json, stderr } = await cli([...args, '--json', '--ledger', ledger]);
  if (!json) throw new Error(stderr);
  return { code, file: json.files?.[0], ...json };
}

const kindsIn = async (ledger) => {
  await ask('POST', `${ledger}/_refresh`);
  const { hits } = await ask('GET', `${ledger}/_search?size=1000`);
  return hits.hits.map(({ _source }) => ('sealed' in _source ? 'sealed' : _source.kind));
};

describe.each([
  ['its default name', (ledger) => ledger.replace('.', '.opensearch_dashboards_')],
  ['a configured name', (ledger) => ledger],
])('a ledger under %s', (_, oldNameOf) => {
  const [top, inbox, index, keyed, unfinished, posted, watched] = [
    newFolder(),
    newFolder(),
    ...upTo(5).map(newName),
  ];
  const at = (path) => join(top, path);
  const ledger = systemIndexName();
  const oldLedger = oldNameOf(ledger);
  const old = (...args) => spawnOld(oldLedger, args).result;
  const now = (...args) => current(ledger, ...args);
  const hostOptions = (ledgerIndex) => ({
    roots: { top },
    settings: { ledgerIndex, writableRoots: ['top'], flows: { directory: inbox } },
  });
  const config = put(join(newFolder(), 'config.yml'), 'bulk: { bytes: 20000 }');
  const big = ['load', at('big.parquet'), '--index', unfinished, '--config', config];
  const runs: Record<string, string> = {};
  const flows: Record<string, string> = {};
  let host;

  beforeAll(async () => {
    const load = async (name, ...args) => (runs[name] = (await old('load', ...args)).run);
    await load('log', put(at('log.csv'), 'v,pin\nlog1,1\n'), '--index', index, '--exclude', 'pin');
    await load('first', parquet({ v: ['first'] }, at('twice.parquet')), '--index', index);
    await load(
      'second',
      parquet({ v: ['second'] }, at('twice.parquet')),
      '--index',
      index,
      '--on-change',
      'append',
    );
    parquet({ v: ['part'] }, at('set.parquet/part-0.parquet'));
    await load('set', at('set.parquet'), '--index', index);
    await load(
      'keyed',
      parquet({ id: ['a', 'b', 'c', 'a'], v: ['1', '2', '3', '4'] }, at('keyed.parquet')),
      '--index',
      keyed,
      '--id',
      'id',
    );
    await ask('PUT', `${keyed}/_doc/c`, { v: 'theirs' });

    // Killed when a request has been carried out, and not answered.
    parquet({ n: upTo(3000) }, at('big.parquet'));
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    const { child, result } = spawnOld(oldLedger, big, proxy.url);
    await proxy.atRows(2, ({ forward }) => forward().then(() => child.kill('SIGKILL')));
    await result;
    await proxy.drained();
    proxy.stop();

    const oldHost = await standalone.start({
      ...hostOptions(oldLedger),
      program: [process.execPath, release],
    });
    const posts = await saveFlow(oldHost, {
      source: { type: 'http' },
      destinations: [{ type: 'index', index: posted }],
    });
    expect(await posts.post('{"v":"waiting"}\n', { filename: 'a.ndjson' })).toMatchObject({ status: 200 });
    put(at('in/a.ndjson'), '{"v":"watched"}\n');
    const { quietTime: _quiet, ...quick } = QUICK as any;
    const folder = await saveFlow(oldHost, {
      source: { ...quick, root: 'top', directory: 'in', fileFilter: '.*', after: 'delete' },
      processors: [{ type: 'add_field', properties: { name: 'uuid', value: '${uuid}' } }],
      destinations: [
        { type: 'index', index: watched },
        { type: 'folder', root: 'top', directory: 'out', format: 'ndjson', merge: { files: 2, age: '1h' } },
      ],
    });
    await folder.call('startFlow');
    await folder.reaches({ queue: { merging: 1 } });
    await oldHost.stop();
    Object.assign(flows, { posts: posts.name, folder: folder.name });
  });

  afterAll(async () => {
    await host?.stop();
    await ask('DELETE', oldLedger);
  });

  test('is migrated though that is interrupted, and then started twice', async () => {
    const proxy = await startFaultProxy(OPENSEARCH_URL);
    let writes = 0;
    const second = proxy.next(({ path }) => path === '/_bulk' && ++writes === 2);
    const { child, result } = spawnCli(['runs', '--ledger', ledger, '--url', proxy.url]);
    await second;
    child.kill('SIGKILL');
    await result;
    proxy.stop();
    expect(await kindsIn(oldLedger)).toContain('sealed');

    const [one, other] = await Promise.all([now('runs'), now('runs')]);
    expect(one).toEqual(other);
    expect(one.runs.map(({ run }) => run)).toEqual(expect.arrayContaining(Object.values(runs)));
    expect(one.total).toBe(7);
    expect(await kindsIn(ledger)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/sealed|source/)]),
    );
    expect(await exists(oldLedger)).toBe(oldLedger === ledger);
  });

  test('knows its files: unchanged, appended, grown and rewritten', async () => {
    const load = (path, ...flags) => now('load', at(path), '--index', index, ...flags);
    expect(await now('verify', index)).toMatchObject({ code: 0, expected: 4 });
    expect(await load('twice.parquet')).toMatchObject({ code: 0, totals: { created: 0, existing: 1 } });
    await now('undo', runs.second, '--yes');
    expect((await load('twice.parquet')).file.status).toBe('held');

    appendFileSync(at('log.csv'), 'log2,2\n');
    expect((await load('log.csv')).file.diagnostic.code).toBe('left_out');
    expect((await load('log.csv', '--exclude', 'pin')).totals).toMatchObject({ created: 1, existing: 1 });

    rmSync(at('set.parquet/part-0.parquet'));
    parquet({ v: ['rewritten'] }, at('set.parquet/part-1.parquet'));
    expect((await load('set.parquet')).file.status).toBe('held');
    await load('set.parquet', '--on-change', 'replace');
    expect(await valuesOf(index, 'v')).toEqual(['first', 'log1', 'log2', 'rewritten']);
  });

  test('keeps ids from a column, rejected rows, and what an undo must leave', async () => {
    const { stdout } = await cli(['rejected', runs.keyed, '--ledger', ledger]);
    expect(JSON.parse(stdout)).toMatchObject({ row: 4, sent: false, document: { v: '4' } });
    expect((await now('trace', 'b', '--index', keyed)).origins).toMatchObject([{ row: 2, run: runs.keyed }]);
    expect((await now('undo', runs.keyed, '--yes')).undo).toMatchObject({ documents: 2, changedSince: 1 });
    expect(await valuesById(keyed, 'v')).toEqual({ c: 'theirs' });
  });

  test('goes on with its unfinished load, which can then be undone', async () => {
    const [{ run }] = (await now('runs', '--status', 'interrupted')).runs;
    expect(await countOf(unfinished)).toBeGreaterThan(0);
    expect(await now(...big)).toMatchObject({ run, code: 0, totals: { created: 3000, existing: 0 } });
    expect((await now('undo', run, '--yes')).undo.documents).toBe(3000);
    expect(await countOf(unfinished)).toBe(0);
  });

  test('runs its flows, with their waiting posts and merges', async () => {
    host = await standalone.start(hostOptions(ledger));
    const queueOf = async (name) => (await request(host, 'getFlow', { name })).body.status.queue;
    await request(host, 'runFlowOnce', { name: flows.posts });
    await eventually(
      () => queueOf(flows.posts),
      (queue) => expect(queue.done).toBe(1),
    );
    expect(await valuesOf(posted, 'v')).toEqual(['waiting']);

    put(at('in/b.ndjson'), '{"v":"later"}\n');
    await eventually(
      () => queueOf(flows.folder),
      (queue) => expect(queue.done).toBe(2),
    );
    expect(await valuesOf(watched, 'v')).toEqual(['later', 'watched']);
    const [merged, ...others] = readdirSync(at('out'));
    expect([readFileSync(at(`out/${merged}`), 'utf8').match(/watched|later/g), others]).toEqual([
      ['watched', 'later'],
      [],
    ]);
  });
});

describe('a ledger that cannot be migrated yet stays as it is', () => {
  const path = () => parquet({ v: ['a'] });

  test('while the earlier release is at work', async () => {
    const [ledger, proxy] = [systemIndexName(), await startFaultProxy(OPENSEARCH_URL)];
    const held = holdAfter(proxy, 0);
    const { result } = spawnOld(ledger, ['load', path(), '--index', newName()], proxy.url);
    const letGo = await held;
    expect(await current(ledger, 'runs')).toMatchObject({
      code: 1,
      message: expect.stringContaining('at work'),
    });
    letGo();
    expect((await result).status).toBe('succeeded');
    proxy.stop();
    expect((await current(ledger, 'runs')).total).toBe(1);
    expect(await spawnOld(ledger, ['load', path(), '--index', newName()]).result).toMatchObject({
      message: expect.stringContaining('newer'),
    });
  });

  test('while its key is lost', async () => {
    const ledger = systemIndexName();
    await spawnOld(ledger, ['load', path(), '--index', newName()]).result;
    const { _source: key } = await ask('GET', `${ledger}_key/_doc/key`);
    await ask('DELETE', `${ledger}_key`);
    expect(await current(ledger, 'runs')).toMatchObject({ code: 1, message: expect.stringContaining('key') });
    expect(await exists(`${ledger}_key`)).toBe(false);
    await ask('PUT', `${ledger}_key/_doc/key`, key);
    expect((await current(ledger, 'runs')).total).toBe(1);
  });
});
