/** The servers that other tests stand on are what they claim to be. */
import { request } from '../support/api';
import { hosts } from '../support/hosts';
import { needs } from '../support/needs';
import { startCluster, startOpenSearch } from '../support/opensearch';
import { startSecuredNode } from '../support/secured_node';

const pluginsOf = async (node) =>
  (await node.request('GET', '_cat/plugins?format=json')).body.map(({ component }) => component);

needs('security').describe('a secured node', () => {
  let node;
  beforeAll(async () => (node = await startSecuredNode()));
  afterAll(() => node?.kill());

  test('gives a user the rights of their roles, and no others', async () => {
    await node.putRole('notes', {
      index_permissions: [{ index_patterns: ['notes'], allowed_actions: ['create_index'] }],
    });
    const user = await node.addUser('writer', ['notes', 'kibana_user']);
    expect((await user.request('PUT', 'notes')).status).toBe(200);
    expect((await user.request('PUT', 'other')).status).toBe(403);
    expect((await node.user('writer', 'wrong').request('GET', '')).status).toBe(401);
  });

  test.each(hosts)('tells $name who calls', async ({ start }) => {
    const host = await start({ secured: node });
    const users = [node.admin, node.user('kibanaro'), {}];
    const replies = await Promise.all(users.map((user) => request(host, 'status', {}, user)));
    await host.stop();
    expect(replies.map(({ status }) => status)).toEqual([200, 403, 401]);
  });
});

needs('knn').test('a node with k-NN finds the nearest vector', async () => {
  const node = await startOpenSearch({ plugins: ['knn'] });
  try {
    const v = { type: 'knn_vector', dimension: 2, method: { name: 'hnsw', engine: 'lucene' } };
    await node.request('PUT', 'points', { settings: { knn: true }, mappings: { properties: { v } } });
    for (const x of [1, 5]) await node.request('PUT', `points/_doc/${x}?refresh`, { v: [x, 0] });
    const { body } = await node.request('POST', 'points/_search', {
      query: { knn: { v: { vector: [4, 0], k: 1 } } },
    });
    expect(body.hits.hits.map(({ _id }) => _id)).toEqual(['5']);
  } finally {
    await node.kill();
  }
});

needs('opensearch').describe('a cluster', () => {
  let cluster;
  beforeAll(async () => (cluster = await startCluster()));
  afterAll(() => cluster?.stop());

  test('has none of the plugins of other nodes', async () => {
    expect(await pluginsOf(cluster.manager)).toEqual([]);
  });

  test('takes writes without either data node, and takes it back', async () => {
    const [first, second] = cluster.nodes;
    await first.request('PUT', 'rows', { settings: { number_of_replicas: 1 } });
    await cluster.green();
    for (const [lost, left, how] of [
      [first, second, 'kill'],
      [second, first, 'stop'],
    ]) {
      await lost[how]();
      expect((await left.request('PUT', `rows/_doc/${how}?refresh`, {})).status).toBe(201);
      await lost.restart();
      await cluster.green();
    }
    expect((await second.request('GET', 'rows/_count?preference=_only_local')).body.count).toBe(2);
  });

  test('has one folder for snapshots', async () => {
    const repository = { type: 'fs', settings: { location: cluster.repository } };
    expect((await cluster.manager.request('PUT', '_snapshot/backups', repository)).status).toBe(200);
  });
});
