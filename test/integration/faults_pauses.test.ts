import { holdAfter, jsonError } from '../support/fault_proxy';
import { ID_KINDS, scene, until } from '../support/fault_scene';
import { needs } from '../support/needs';
import { startOpenSearch } from '../support/opensearch';

/** Each starts a load, and returns its ending and how to resume and undo it. */
const FRONTS = {
  'the command line': async (s) => ({ ended: s.loaded(), resume: () => s.loaded(), undo: s.undo }),
  async 'the API'(s) {
    const host = await s.startHost();
    return { ended: host.load().then(host.ended), resume: host.resume, undo: host.undo };
  },
};

/** Starts a load, and holds it in the middle. */
async function halfway(front, options) {
  const s = await scene(options);
  const held = holdAfter(s.proxy, 4);
  const load = await FRONTS[front](s);
  return { s, ...load, release: await held };
}

async function expectPause({ ended }, cause) {
  const report = await ended;
  expect(report).toMatchObject({
    status: 'paused',
    reason: expect.stringMatching(cause),
    totals: { rejected: 0 },
  });
}

async function expectResumed({ s, ended, resume, undo }) {
  const { run } = await ended;
  const report = await resume(run);
  expect(report.run).toBe(run);
  await s.expectLoaded(report);
  await s.expectUndone(await undo(run));
}

const writeBlock = (blocked) => (s) =>
  s.cluster('PUT', `${s.index}/_settings`, { 'index.blocks.write': blocked });

/** As the security plugin answers. The host's own question of who the caller is stays open. */
const refusing = (fault, applies) => ({
  begin: (s) => (s.proxy.choose = (exchange) => (applies(exchange, s) ? fault : undefined)),
  end: (s) => s.proxy.heal(),
});

const OBSTACLES = [
  { name: 'a write block', cause: /index is blocked/, begin: writeBlock(true), end: writeBlock(null) },
  {
    name: 'a closed index',
    cause: /The index ".+" is closed/,
    begin: (s) => s.proxy.drained().then(() => s.cluster('POST', `${s.index}/_close`)),
    end: (s) => s.cluster('POST', `${s.index}/_open`),
  },
  {
    name: 'a 403',
    cause: /refused permission on the index "faults-\w+": no permissions/,
    ...refusing(
      jsonError(403, 'security_exception', 'no permissions for [indices:data/write/bulk]'),
      ({ path }, { index }) => path.startsWith(`/${index}/`),
    ),
  },
  {
    name: 'a 401, also from the ledger',
    cause: /credentials/,
    ...refusing(
      ({ reply }) => reply({ status: 401, type: 'text/plain', body: 'Unauthorized' }),
      ({ path }) => !path.startsWith('/_plugins'),
    ),
  },
];

describe.each(Object.keys(FRONTS).map((front, n) => [front, n]))('through %s', (front, shift) => {
  const cases = OBSTACLES.map((obstacle, n) => ({
    ...obstacle,
    ids: ID_KINDS[(n + shift) % ID_KINDS.length],
  }));

  test.concurrent.each(cases)('$name pauses the run, with $ids', async ({ ids, cause, begin, end }) => {
    const load = await halfway(front, { ids, filled: true });
    await begin(load.s);
    load.release();
    await expectPause(load, cause);
    await end(load.s);
    await expectResumed(load);
  });
});

test('a cluster that stays away past the retries pauses the run', async () => {
  const load = await halfway('the command line', { bulk: { patienceSeconds: 1 } });
  load.s.proxy.choose = () => jsonError(503, 'cluster_block_exception', 'no cluster-manager');
  load.release();
  await expectPause(load, /no cluster-manager/);
  load.s.proxy.heal();
  await expectResumed(load);
});

needs('opensearch').describe('on a node of its own', () => {
  let node;
  beforeAll(async () => (node = await startOpenSearch({ heap: '512m' })));
  afterAll(() => node?.kill());

  test('a crash and restart of the cluster is ridden out', async () => {
    const loads = await Promise.all(
      ID_KINDS.map((ids) => halfway('the command line', { ids, filled: true, rows: 12_000, url: node.url })),
    );
    const crashed = loads[0].s.proxy.atRows(3, async ({ forward, response }) => {
      await forward();
      await node.kill();
      response.destroy();
    });
    for (const { release } of loads) release();
    await crashed;
    await node.restart();
    for (const { s, ended } of loads) await s.expectLoadedThenUndone(await ended);
  });

  test('a full disk, which blocks the ledger too, pauses the run', async () => {
    const loads = await Promise.all(
      Object.keys(FRONTS).map((front, n) => halfway(front, { ids: ID_KINDS[n], url: node.url })),
    );
    const { cluster } = loads[0].s;
    const needFree = (bytes) => {
      const marks = ['low', 'high', 'flood_stage'].map((mark) => [`watermark.${mark}`, bytes]);
      const disk = { threshold_enabled: true, ...Object.fromEntries(marks) };
      const transient = { 'cluster.routing.allocation.disk': disk, 'cluster.info.update.interval': '10s' };
      return cluster('PUT', '_cluster/settings', { transient });
    };
    const blocked = async () =>
      Object.keys((await cluster('GET', '_cluster/state/blocks')).blocks.indices ?? {});

    await needFree('1000tb');
    await until(async () => (await blocked()).includes(loads[0].s.env.PARQUET_INGEST_LEDGER));
    for (const { release } of loads) release();
    for (const load of loads) await expectPause(load, /disk is full/);
    await needFree('1b');
    await until(async () => (await blocked()).length === 0);
    await Promise.all(loads.map(expectResumed));
  });
});
