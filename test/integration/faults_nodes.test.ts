/**
 * Loads and undos on two data nodes with a replica, while nodes and shards come and go.
 * @needs opensearch
 */
import { setTimeout as sleep } from 'timers/promises';
import { pass, QUICK_FAULTS } from '../support/fault_proxy';
import { ID_KINDS, scene } from '../support/fault_scene';
import { seeded } from '../support/numbered_rows';
import { startCluster } from '../support/opensearch';

const ROWS = Number(process.env.FAULT_ROWS ?? 15_000);

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
  const template = { settings: { number_of_shards: 4, number_of_replicas: 1 } };
  await cluster.manager.request('PUT', '_index_template/faults', { index_patterns: ['faults-*'], template });
});
afterAll(() => cluster?.stop());

/** One load for each kind of id, each through its own proxy. */
const scenes = (url) =>
  Promise.all(ID_KINDS.map((ids) => scene({ ids, url, rows: ROWS, bulk: { bytes: ROWS * 5 } })));

/**
 * Starts a command in each scene, and begins `event` while requests of all are under way. Until the event is over,
 * requests are slowed, so that the commands outlast it.
 */
async function during(all, start, event) {
  let [begin, slow] = [undefined, true];
  const begun = new Promise((resolve) => (begin = resolve));
  const waiting = all.map(
    ({ proxy }) =>
      new Promise((resolve) => {
        let [requests, queue] = [0, Promise.resolve()];
        proxy.choose = ({ isRows, body }) => {
          if (!(isRows || body.includes('{"delete"')) || ++requests < 2) return undefined;
          resolve(undefined);
          const turn =
            requests < 6 ? begun : (queue = queue.then(() => begun).then(() => sleep(slow ? 1500 : 0)));
          return (exchange) => turn.then(() => pass(exchange));
        };
      }),
  );
  const reports = Promise.all(all.map(start));
  await Promise.all(waiting);
  // A new index takes rows before its replicas have started.
  await cluster.green();
  begin();
  await sleep(100);
  await event();
  slow = false;
  return reports;
}

async function expectExact(all, reports) {
  await cluster.green();
  for (const [n, one] of all.entries()) {
    one.proxy.heal();
    await one.expectLoadedThenUndone(reports[n]);
  }
}

test('a node is killed during the loads, and another during the undos', async () => {
  const [first, second] = cluster.nodes;
  const all = await scenes(cluster.manager.url);
  const reports = await during(
    all,
    (one) => one.loaded(),
    () => first.kill(),
  );
  for (const [n, one] of all.entries()) await one.expectLoaded(reports[n]);
  await first.restart();
  await cluster.green();
  const undone = await during(
    all,
    (one, n) => one.undo(reports[n].run),
    () => second.kill(),
  );
  for (const [n, one] of all.entries()) await one.expectUndone(undone[n]);
  await second.restart();
  await cluster.green();
});

test('a rolling restart, of the node that takes the requests too', async () => {
  const all = await scenes(cluster.nodes[0].url);
  const restart = async () => {
    for (const node of cluster.nodes) {
      await node.stop();
      await node.restart();
      await cluster.green();
    }
  };
  await expectExact(all, await during(all, (one) => one.loaded(), restart));
});

test('shards move to the other node', async () => {
  const { request } = cluster.manager;
  const all = await scenes(cluster.manager.url);
  const move = async () => {
    await request('PUT', 'faults-*/_settings', { 'index.number_of_replicas': 0 });
    for (const { name } of cluster.nodes) {
      await request('PUT', 'faults-*/_settings', { 'index.routing.allocation.require._name': name });
      await cluster.green();
    }
    await request('PUT', 'faults-*/_settings', {
      'index.routing.allocation.require._name': null,
      'index.number_of_replicas': 1,
    });
  };
  await expectExact(all, await during(all, (one) => one.loaded(), move));
});

test('faults of the network, at random', async () => {
  const all = await Promise.all(
    ID_KINDS.map((ids) => scene({ ids, filled: true, url: cluster.nodes[1].url })),
  );
  const [random, faults] = [seeded(process.env.FAULT_SEED ?? '1'), Object.values(QUICK_FAULTS)];
  for (const { proxy } of all)
    proxy.choose = ({ isRows }) =>
      isRows && random() < 0.4 ? faults[Math.floor(random() * faults.length)] : undefined;
  await expectExact(all, await Promise.all(all.map((one) => one.loaded())));
});
