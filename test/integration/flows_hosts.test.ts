import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'fs';
import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { inProject } from '../../scripts/lib/project';
import { request } from '../support/api';
import { countOf, eventually, QUICK, saveFlow } from '../support/flows';
import { hosts, standalone } from '../support/hosts';
import { ask, exists, IRIS, newFolder, newName, parquet, put, valuesOf } from '../support/loading';
import { json, startGuard } from '../support/secured';

describe.each(hosts)('$name', ({ start }) => {
  const roots = { data: newFolder(), open: newFolder() };
  let host;
  beforeAll(async () => (host = await start({ roots, settings: { writableRoots: ['open'] } })));
  afterAll(() => host?.stop());

  const call = async (endpoint, input) => (await request(host, endpoint, input)).body;

  /** A flow from a new folder to a new index. */
  function draft({ root = 'data', source = {}, destination = {} } = {}) {
    const [name, index] = [newName(), newName()];
    mkdirSync(join(roots[root], name));
    const destinations = [{ type: 'index', index, ...destination }];
    const flow = { name, source: { ...QUICK, root, directory: name, ...source }, destinations };
    return { flow, index, at: (path) => join(roots[root], name, path) };
  }

  async function polls(flow, count) {
    const seen = new Set();
    await eventually(
      async () => seen.add((await flow.status()).lastPollAt),
      () => expect(seen.size).toBeGreaterThan(count),
    );
  }

  test('the flow imported from NiFi holds iris at 150 through polls and a restart, and takes a slow copy once', async () => {
    const definition = readFileSync(inProject('test/fixtures/nifi/folder_to_index.json'), 'utf8');
    const { flow: imported } = await call('importNifi', { definition });
    const { flow: own, at, index: prefix } = draft();
    put(at('iris.parquet'), readFileSync(IRIS));
    const source = {
      ...imported.source,
      root: 'data',
      directory: own.name,
      interval: '100ms',
      settleTime: '1s',
    };
    const destinations = imported.destinations.map((one) => ({ ...one, index: prefix + one.index }));
    const flow = await saveFlow(host, { ...imported, name: own.name, source, destinations });
    await flow.call('startFlow');
    await flow.reaches({ queue: { done: 1 } });
    // The ledger hears of a poll with the next heartbeat, two seconds later, which is twenty polls.
    await polls(flow, 2);
    await host.kill();
    await host.restart();
    await polls(flow, 2);
    expect(await countOf(`${prefix}iris`)).toBe(150);
    expect((await call('listRuns', { index: prefix })).runs).toMatchObject([{ flow: flow.name }]);

    const bytes = readFileSync(IRIS);
    for (let from = 0; from < bytes.length; from += 250) {
      appendFileSync(at('Slow.parquet'), bytes.subarray(from, from + 250));
      await sleep(100);
    }
    await flow.reaches({ queue: { done: 2, failed: 0 }, counts: { rows: { created: 300, existing: 0 } } });
    expect([await countOf(`${prefix}iris`), await countOf(`${prefix}slow`)]).toEqual([150, 150]);
    expect((await flow.call('stopFlow')).status).toMatchObject({ state: 'stopped', instances: 0 });
  });

  test('a flow is given and taken as a value or as YAML, and no edit is lost', async () => {
    const { flow } = draft();
    const { yaml, flow: whole } = await call('translateFlow', { flow });
    expect(whole).toMatchObject({ version: 1, source: { filesPerPoll: 10, after: 'keep' } });
    expect(await call('saveFlow', { yaml })).toMatchObject({
      flow: whole,
      revision: 1,
      status: { state: 'stopped' },
    });
    const statusOf = async (input) => (await request(host, 'saveFlow', input)).status;
    expect([
      await statusOf({ flow }),
      await statusOf({ flow, revision: 1 }),
      await statusOf({ flow, revision: 1 }),
    ]).toEqual([409, 200, 409]);
    expect([
      await statusOf({}),
      await statusOf({ yaml: 'a: [' }),
      await statusOf({ yaml: 'a: &x [*x]' }),
    ]).toEqual([400, 400, 400]);
    const shouting = draft({ destination: { when: '${filename:shout()}' } }).flow;
    expect((await call('saveFlow', { flow: shouting })).message).toContain('shout');

    const names = async () => (await call('listFlows', {})).flows.map((view) => view.flow.name);
    expect(await names()).toContain(flow.name);
    await call('removeFlow', { name: flow.name });
    expect(await names()).not.toContain(flow.name);
  });

  test.each([
    ['source', { source: { after: 'delete' } }, 'read-only'],
    ['source', { source: { root: undefined } }, 'needs a root'],
    ['source', { source: { directory: '../..' } }, 'outside'],
    ['source', { source: { directory: 'absent' } }, 'does not exist'],
    ['destinations', { destination: { pipeline: 'absent-pipeline' } }, 'no ingest pipeline'],
    ['destinations', { destination: { type: 'folder', index: undefined, root: 'data' } }, 'read-only'],
  ])('the check names a fault of the %s, and the flow does not start: %j', async (subject, how, text) => {
    const { flow, index } = draft(how);
    const { checks } = await call('checkFlow', { flow });
    expect(checks.filter(({ problems }) => problems.length > 0)).toEqual([
      { subject, problems: [expect.stringContaining(text)] },
    ]);
    await expect((await saveFlow(host, flow)).call('startFlow')).rejects.toThrow(text);
    expect(await exists(index)).toBe(false);
  });

  test('a dry run shows documents and writes nothing; run once then does it, and stops', async () => {
    const { flow: recipe, index, at } = draft({ root: 'open', source: { after: 'delete', filesPerPoll: 1 } });
    for (const v of ['a', 'b']) parquet({ v: [v] }, at(`${v}.parquet`));
    const { files, total } = await call('dryRunFlow', { flow: recipe });
    expect([total, files.find(({ path }) => path === 'a.parquet').copies]).toMatchObject([
      2,
      [
        {
          attributes: { filename: 'a.parquet', path: './', 'record.count': '1' },
          targets: [{ target: index, documents: ['{"v":"a"}'] }],
        },
      ],
    ]);
    expect([await exists(index), readdirSync(at('')).length]).toEqual([false, 2]);

    const flow = await saveFlow(host, recipe);
    expect((await flow.call('runFlowOnce')).status.once).toBe(true);
    const counts = { source: 2, rules: 2, processors: 2, destinations: [2], after: 2, rows: { created: 2 } };
    await flow.reaches({ state: 'stopped', once: false, instances: 0, counts, queue: { done: 2 } });
    const [{ run, after }] = await flow.files('done');
    expect([after, readdirSync(at(''))]).toEqual(['deleted', []]);
    expect((await call('retryRun', { run })).message).toContain('Retry its files there');
    await call('undoRun', { run });
    await eventually(
      () => countOf(index),
      (count) => expect(count).toBe(0),
    );
  });

  test('the failure queue shows why, and its files are retried or given up', async () => {
    const { flow: recipe, index, at } = draft();
    parquet({ v: ['old'] }, at('a.parquet'));
    const flow = await saveFlow(host, recipe);
    await flow.call('startFlow');
    await flow.reaches({ queue: { done: 1 } });
    await expect(flow.call('removeFlow')).rejects.toThrow('Stop it first');
    put(at('bad.parquet'), 'not parquet');
    parquet({ v: ['new'] }, at('a.parquet'));
    const failed = await eventually(
      () => flow.files('failed'),
      (files) => expect(files.map(({ held }) => held).sort()).toEqual([true, undefined]),
    );
    await flow.reaches({ lastError: { message: expect.stringContaining('.parquet: ') } });

    await flow.call('discardFlowFiles', { ids: failed.filter(({ held }) => !held).map(({ id }) => id) });
    expect(await flow.call('retryFlowFiles', { onChange: 'replace' })).toEqual({ files: 1 });
    await flow.reaches({ queue: { done: 1, failed: 0, queued: 0, working: 0 } });
    expect(await valuesOf(index, 'v')).toEqual(['new']);
    await flow.call('stopFlow');
  });

  test('a flow outlasts a missing folder and a blocked index, which holds up no other', async () => {
    const prefix = newName();
    const { flow: recipe, at } = draft({
      destination: { index: `${prefix}\${filename:substringBefore('.')}` },
    });
    const flow = await saveFlow(host, recipe);
    await flow.call('startFlow');
    rmSync(at(''), { recursive: true });
    await flow.reaches({ lastError: { message: expect.stringContaining('cannot be polled') } });

    await ask('PUT', `${prefix}a`, { settings: { 'blocks.write': true } });
    for (const v of ['a', 'b']) parquet({ v: [v] }, at(`${v}.parquet`));
    await flow.reaches({
      queue: { done: 1, failed: 0 },
      lastError: { message: expect.stringContaining('blocked') },
    });
    await ask('PUT', `${prefix}a/_settings`, { 'blocks.write': false });
    await flow.reaches({ queue: { done: 2 } });
    await flow.call('stopFlow');
  });

  test('a load through the API takes an expression as its index', async () => {
    const { flow, at, index } = draft();
    parquet({ v: ['a'] }, at('Rows.parquet'));
    const sources = [{ root: 'data', path: flow.name }];
    const expression = `${index}\${filename:substringBefore('.'):toLower()}`;
    for (const how of [{ options: { index: expression } }, { plans: { rows: { index: expression } } }])
      expect((await call('preview', { sources, ...how })).plans[0].plan.index).toBe(`${index}rows`);
    expect((await request(host, 'startRun', { sources, options: { index: '${a:shout()}' } })).status).toBe(
      400,
    );
  });

  test('a second server joins a running flow, and carries it on alone', async () => {
    const { flow: recipe, index, at } = draft();
    const flow = await saveFlow(host, recipe);
    await flow.call('startFlow');
    const other = await standalone.start({ roots, settings: { ledgerIndex: host.ledger } });
    try {
      await flow.reaches({ instances: 2 });
      await host.stop();
      parquet({ v: ['a'] }, at('a.parquet'));
      await eventually(
        () => countOf(index),
        (count) => expect(count).toBe(1),
      );
    } finally {
      await other.stop();
    }
  });
});

test.each(hosts)(
  '$name: a flow outlasts a cluster that fails just when a file is leased',
  async ({ start }) => {
    const [root, index] = [newFolder(), newName()];
    let [struck, refusals] = [false, 0];
    const guard = await startGuard(({ url }, body) => {
      if (!struck && String(body).includes('"_id":"run:')) [struck, refusals] = [true, 5];
      if (!url.startsWith('/_nodes') && refusals-- > 0) return json(403, { error: { reason: 'not now' } });
    });
    const host = await start({ roots: { data: root }, opensearchUrl: guard.url });
    try {
      const flow = await saveFlow(host, {
        source: { ...QUICK, root: 'data' },
        destinations: [{ type: 'index', index }],
      });
      await flow.call('startFlow');
      parquet({ v: ['a', 'b'] }, join(root, 'a.parquet'));
      await flow.reaches({ queue: { done: 1, working: 0 } });
      expect(host.log()).toContain('not now');
      expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);
    } finally {
      await host.stop().finally(guard.stop);
    }
  },
);
