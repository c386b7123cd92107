/** Several addresses of one cluster: here two proxies in front of one node, of which one is lost. */
import { call } from '../../scripts/lib/api';
import { cli } from '../support/cli';
import { afterForwarding, reset, silence, startFaultProxy } from '../support/fault_proxy';
import { scene } from '../support/fault_scene';
import { standalone } from '../support/host';
import { IRIS, newName } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';

let first, second;
beforeEach(async () => {
  [first, second] = await Promise.all([OPENSEARCH_URL, OPENSEARCH_URL].map(startFaultProxy));
});
afterEach(() => [first, second].forEach((proxy) => proxy.stop()));

const both = () => `${first.url},${second.url}`;

test.each(['derived ids', 'upserts'])('with %s, a node is lost with rows unanswered', async (ids) => {
  const one = await scene({ ids });
  let lost;
  for (const proxy of [first, second])
    proxy.choose = ({ isRows }) =>
      isRows && (lost ??= proxy) === proxy ? afterForwarding(proxy.stop) : undefined;
  await one.expectLoaded(await one.loaded('--url', first.url, '--url', second.url));
});

test('requests take turns', async () => {
  const requests = [0, 0];
  [first, second].forEach((proxy, n) => (proxy.choose = () => void requests[n]++));
  expect((await cli(['load', IRIS, '--index', newName(), '--url', both()])).code).toBe(0);
  expect(Math.min(...requests)).toBeGreaterThan(Math.max(...requests) / 2);
});

test('a node that falls silent is asked no more', async () => {
  const one = await scene({ bulk: { timeoutSeconds: 3, concurrency: 1 } });
  let silent;
  let unanswered = 0;
  for (const proxy of [first, second])
    proxy.choose = ({ isRows }) => {
      if (isRows && (silent ??= proxy) === proxy) unanswered++;
      return silent === proxy ? silence : undefined;
    };
  await one.expectLoaded(await one.loaded('--url', both()));
  expect(unanswered).toBeLessThan(4);
});

test('a node that is down at the start is named, and left out', async () => {
  first.stop();
  const env = { OPENSEARCH_URL: `${first.url}, ${second.url}` };
  expect(await cli(['load', IRIS, '--index', newName()], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('150 created'),
    stderr: expect.stringContaining(`${first.url}/ is left out until it answers`),
  });
});

test.each(Object.entries({ reset, closed: ({ response }) => response.destroy() }))(
  'with one address, serve answers the very request whose connection is %s',
  async (_, fault) => {
    const host = await standalone.start({ opensearchUrl: first.url });
    const hit = first.next(({ path }) => path.startsWith('/_plugins')).then(fault);
    const [{ runs }] = await Promise.all([call('GET', `${host.apiUrl}/runs`), hit]).finally(host.stop);
    expect(runs).toEqual([]);
  },
);

test('serve answers the very request that finds a node gone', async () => {
  const host = await standalone.start({ opensearchUrl: both() });
  first.stop();
  const { runs } = await call('GET', `${host.apiUrl}/runs`).finally(host.stop);
  expect(runs).toEqual([]);
});

test('nodes of different clusters are refused before anything is written', async () => {
  const methods = new Set();
  first.choose = ({ method }) => void methods.add(method);
  second.choose = () => (exchange) => exchange.reply({ status: 200, body: '{"cluster_uuid":"another"}' });
  const { code, stderr } = await cli(['load', IRIS, '--index', newName(), '--url', both()]);
  expect([code, stderr, [...methods]]).toEqual([2, expect.stringMatching(/different clusters/), ['GET']]);
});

test.each([
  ['http://127.0.0.1:1,127.0.0.1:2', /several like/],
  ['http://a:b@127.0.0.1:1,http://c:d@127.0.0.1:2', /different logins/],
])('%s is refused', async (url, message) => {
  expect(await cli(['runs', '--url', url])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
