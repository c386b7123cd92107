/** The servers that other tests stand on are what they claim to be. */
import { needs } from '../support/needs';
import { startCluster } from '../support/opensearch';

const pluginsOf = async (node) =>
  (await node.request('GET', '_cat/plugins?format=json')).body.map(({ component }) => component);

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
