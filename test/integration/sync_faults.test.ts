import { join } from 'path';
import { cli, spawnCli } from '../support/cli';
import {
  afterForwarding,
  holdAfter,
  pass,
  QUICK_FAULTS,
  reset,
  startFaultProxy,
} from '../support/fault_proxy';
import { eventually } from '../support/flows';
import { ask, hitsOf, newFolder, newName, put, report } from '../support/loading';
import { needs } from '../support/needs';
import { OPENSEARCH_URL, startCluster } from '../support/opensearch';
import { expectRows, KEYS, killedAt, ndjson, sorted, sync, table } from '../support/syncing';

const config = put(join(newFolder(), 'config.json'), '{"bulk":{"bytes":2000}}');
const OLD = table(400);
const NEW = table(600)
  .slice(100)
  .map(({ k, v }) => ({ k, v: k % 2 ? v : 'new' }));

let proxy;
beforeEach(async () => (proxy = await startFaultProxy(OPENSEARCH_URL)));
afterEach(() => proxy.stop());

const start = (index, file, ...args) =>
  spawnCli(['sync', file, '--index', index, '--config', config, '--url', proxy.url, '--json', ...args]);

describe.each(KEYS)('with %s', (_, key) => {
  const totals =
    key.length > 0 ? { created: 200, updated: 150, existing: 150 } : { created: 350, existing: 150 };
  const removed = key.length > 0 ? 100 : 250;

  async function synced() {
    const index = newName();
    await sync(index, ndjson(OLD), ...key, '--settings', '{"number_of_shards":2}');
    return index;
  }

  test('a killed sync goes on, and its counts add up', async () => {
    const [index, file] = [await synced(), ndjson(NEW)];
    const args = ['sync', file, '--index', index, '--config', config, ...key];
    expect((await cli(args, { env: killedAt(3, `${index}/_bulk`) })).code).toBe(null);
    const again = start(index, file, ...key);
    const deletes = await proxy.next(({ body }) => body.includes(`{"delete":{"_index":"${index}"`));
    await deletes.forward();
    again.child.kill('SIGKILL');
    await again.result;
    expect(await sync(index, file, ...key)).toMatchObject({
      code: 0,
      totals,
      sync: { removed, drifted: 0, others: 0 },
    });
    await expectRows(index, NEW);
    expect((await report('runs', '--index', index)).total).toBe(2);
  });

  test('what a killed sync wrote is removed by a sync of other rows, or by its undo', async () => {
    const index = await synced();
    const kill = (rows) =>
      cli(['sync', ndjson(rows), '--index', index, '--config', config, ...key], {
        env: killedAt(3, `${index}/_bulk`),
      });
    await kill(NEW);
    expect(await sync(index, ndjson(OLD), ...key)).toMatchObject({ code: 0, sync: { others: 0 } });
    await expectRows(index, OLD);
    await kill(table(900));
    const [{ run }] = (await report('runs')).runs;
    expect((await report('undo', run, '--yes')).undo.documents).toBeGreaterThan(0);
    await expectRows(index, OLD);
  });

  test('faults of the network and the cluster change neither documents nor counts', async () => {
    const index = await synced();
    const faults = [...Object.values(QUICK_FAULTS)];
    let requests = 0;
    proxy.choose = () => (requests++ % 4 === 3 ? faults.pop() : undefined);
    const { json } = await start(index, ndjson(NEW), ...key).result;
    expect(json).toMatchObject({ status: 'succeeded', totals, sync: { removed, drifted: 0 } });
    await expectRows(index, NEW);
  });

  test('what is edited, deleted or added while it runs is put right or left alone', async () => {
    const index = await synced();
    const [edited, deleted] = (await hitsOf(index)).filter(({ _source }) =>
      [101, 103].includes(Number(_source.k)),
    );
    const running = start(index, ndjson(NEW), ...key);
    const open = await holdAfter(proxy, 1);
    await ask('PUT', `${index}/_doc/${edited._id}`, { k: 0, v: 'edited' });
    await ask('DELETE', `${index}/_doc/${deleted._id}`);
    await ask('PUT', `${index}/_doc/theirs`, { k: -1, v: 'theirs' });
    open();
    expect((await running.result).json).toMatchObject({
      status: 'succeeded',
      sync: { drifted: 2, others: 1 },
    });
    await expectRows(index, [...NEW, { k: -1, v: 'theirs' }]);
  });
});

test('a second sync of one index waits for the first, also under an alias', async () => {
  const [index, alias] = [newName(), newName()];
  await ask('PUT', index, { aliases: { [alias]: {} } });
  const first = start(index, ndjson(OLD));
  const open = await holdAfter(proxy, 1);
  const second = sync(alias, ndjson(NEW));
  await eventually(
    async () => (await report('runs', '--status', 'running')).runs.map(({ progress }) => progress?.waiting),
    (remarks) => expect(remarks).toContain(`Another sync is at work on ${index}.`),
  );
  open();
  expect([(await first.result).code, (await second).code]).toEqual([0, 0]);
  await expectRows(index, NEW);
});

test('a write that the cluster repeats counts once, and is undone', async () => {
  const index = newName();
  proxy.choose = ({ isRows }) => (isRows ? afterForwarding(pass) : undefined);
  const { json } = await start(index, ndjson(OLD), '--id', 'k').result;
  expect(json).toMatchObject({ status: 'succeeded', totals: { created: 400, updated: 0 } });
  expect((await report('undo', json.run, '--yes')).undo.documents).toBe(400);
});

test('a kill before an overwrite does not make the document its own', async () => {
  const index = newName();
  await ask('PUT', `${index}/_doc/0`, { k: 0, v: 'theirs' });
  const running = start(index, ndjson(OLD.slice(0, 5)), '--id', 'k');
  await proxy.atRows(1, (exchange) => running.child.kill('SIGKILL') && reset(exchange));
  await running.result;
  await sync(index, ndjson(OLD.slice(1, 5)), '--id', 'k');
  await expectRows(index, [{ k: 0, v: 'theirs' }, ...OLD.slice(1, 5)]);
});

needs('opensearch').describe('on two nodes', () => {
  let cluster;
  beforeAll(async () => (cluster = await startCluster()), 300_000);
  afterAll(() => cluster?.stop());

  const request = async (...input) => (await cluster.manager.request(...input)).body;
  const on = (index, rows, ...args) =>
    sync(index, ndjson(rows), '--id', 'k', '--url', cluster.manager.url, ...args);
  async function rowsOf(index) {
    await request('POST', `${index}/_refresh`);
    return sorted(
      (await request('GET', `${index}/_search?size=1000`)).hits.hits.map(({ _source }) => _source),
    );
  }

  test('an index that is restored from a snapshot is put right', async () => {
    const changed = OLD.map(({ k, v }) => ({ k, v: k % 2 ? v : 'new' }));
    await request('PUT', '_snapshot/kept', { type: 'fs', settings: { location: cluster.repository } });
    await on('restored', OLD);
    await request('PUT', '_snapshot/kept/one?wait_for_completion=true', { indices: 'restored' });
    await on('restored', changed);
    for (const away of [
      ['POST', 'restored/_close'],
      ['DELETE', 'restored'],
    ]) {
      await request(...away);
      await request('POST', '_snapshot/kept/one/_restore?wait_for_completion=true', { indices: 'restored' });
      expect(await on('restored', changed)).toMatchObject({
        code: 0,
        totals: { updated: 200, existing: 200 },
      });
      expect(await rowsOf('restored')).toEqual(sorted(changed));
    }
  });

  test('the loss of a node changes neither documents nor counts', async () => {
    await on('lost', OLD, '--settings', '{"number_of_shards":4,"number_of_replicas":1}');
    await cluster.green();
    proxy.stop();
    proxy = await startFaultProxy(cluster.manager.url);
    const running = start('lost', ndjson(NEW), '--id', 'k');
    await proxy.atRows(2, (exchange) => Promise.all([pass(exchange), cluster.nodes[0].kill()]));
    const totals = { created: 200, updated: 150, existing: 150 };
    expect((await running.result).json).toMatchObject({
      status: 'succeeded',
      totals,
      sync: { removed: 100 },
    });
    expect(await rowsOf('lost')).toEqual(sorted(NEW));
  });
});
