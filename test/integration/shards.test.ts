/** The shards of a new index. The limits are lowered to a few bytes, and a proxy stands for a list of three nodes. */
import { chooseShards } from '../../server/engine/plan/shards';
import { unknownTarget } from '../../server/engine/plan/target';
import { limits } from '../../common/limits';
import { cli } from '../support/cli';
import { ask, newFolder, newName, put, report } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';
import { json, startGuard } from '../support/secured';
import { ndjson, table } from '../support/syncing';

const config = put(`${newFolder()}/config.json`, JSON.stringify({ limits: { minShardBytes: 500 } }));
const [large, small] = [200, 5].map((rows) => ndjson(table(rows)));

let proxy, input_arguments;
beforeEach(() => (input_arguments = []));
beforeAll(async () => {
  const nodeWith = (role) => ({ roles: [role], jvm: { input_arguments } });
  proxy = await startGuard(({ url }) => {
    const nodes = { ...['cluster_manager', 'data', 'data', 'data'].map(nodeWith) };
    return url.startsWith('/_nodes') ? json(200, { nodes }) : undefined;
  });
});
afterAll(() => proxy.stop());

const run = (command, index, ...args) =>
  report(command, '--index', index, '--config', config, '--url', proxy.url, ...args);
const shardsOf = async (name) =>
  Number(Object.values(await ask('GET', `${name}/_settings`))[0].settings.index.number_of_shards);

test.each([
  [3, /on 3 data nodes/, [large]],
  [1, /One is enough/, [small]],
  [2, /Your settings/, [large, '--settings', '{"index":{"number_of_shards":2}}']],
])('a load makes %i, as its preview says: %s', async (count, reason, args) => {
  const index = newName();
  expect((await run('preview', index, ...args)).plans[0].shards).toMatchObject({
    count,
    reason: expect.stringMatching(reason),
  });
  expect((await run('load', index, ...args)).status).toBe('succeeded');
  expect(await shardsOf(index)).toBe(count);
});

test('a template wins, also where it asks for one', async () => {
  const index = newName();
  const template = { settings: { number_of_shards: 1 } };
  await ask('PUT', `_index_template/${index}`, { index_patterns: [index], template });
  const { plans } = await run('preview', index, large);
  await run('load', index, large);
  await ask('DELETE', `_index_template/${index}`);
  expect(plans[0].shards).toEqual({ count: 1, reason: `It comes from the index template "${index}".` });
  expect(await shardsOf(index)).toBe(1);
});

test("the cluster's own default is left to apply", async () => {
  input_arguments = ['-Xmx1g', '-Dopensearch.index.default_number_of_shards=5'];
  const [{ shards, plan }] = (await run('preview', newName(), large)).plans;
  expect([shards.count, plan.settings]).toEqual([5, {}]);
});

test('a sync sizes its new index, and a swap counts the files that have not changed too', async () => {
  const index = newName();
  const foreseen = async (...args) => (await run('sync', index, large, '--dry-run', ...args)).shards?.count;
  expect(await foreseen()).toBe(3);
  await run('sync', index, large);
  expect([await shardsOf(index), await foreseen(), await foreseen('--swap')]).toEqual([3, undefined, 3]);
  const { sync } = await run('sync', index, large, '--swap');
  expect(await shardsOf(sync.swapped.index)).toBe(3);
});

test('the command line shows the number and its reason, for the real nodes', async () => {
  const args = [large, '--index', newName(), '--config', config, '--url', OPENSEARCH_URL];
  for (const command of [['preview'], ['sync', '--dry-run']])
    expect((await cli([...command, ...args])).stdout).toMatch(
      /Shards: \d\. For about 4 KB of data on \d data node/,
    );
});

test.each([
  [0.4, 6, 1],
  [0.5, 6, 2],
  [10, 6, 6],
  [10, 1, 1],
  [100, 1, 4],
  [100, 3, 6],
  [1e6, 3, 1024],
])('%d GiB on %i nodes get %i by default', async (gibibytes, dataNodes, count) => {
  const input = {
    bytes: gibibytes * 2 ** 30,
    target: unknownTarget('a'),
    settings: {},
    limits: limits.parse({}),
  };
  expect((await chooseShards(input, async () => ({ dataNodes }))).count).toBe(count);
});
