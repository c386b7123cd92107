import { request as httpRequest } from 'http';
import { Client } from '@opensearch-project/opensearch';
import { settled } from '../../scripts/lib/api';
import { ENDPOINTS } from '../../common/api';
import { openLedger } from '../../server/engine/ledger/open';
import { Cluster } from '../../server/engine/opensearch/cluster';
import { briefRetries } from '../../server/engine/runs/runs';
import { request } from '../support/api';
import { cli } from '../support/cli';
import { hosts, standalone } from '../support/hosts';
import { IRIS, newFolder, newName, parquet } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';
import { AUTHINFO, basic, json, startGuard } from '../support/secured';

const PASSWORD = 'correct-horse';
const UNAUTHORIZED = { status: 401, type: 'text/plain', body: 'Unauthorized' };
const failure = (status, type) => json(status, { error: { type, reason: 'no' }, status });

/** What the security plugin's `authinfo` says of each user, and the status that the routes should give. */
const USERS = {
  admin: [json(200, { user_name: 'admin', roles: ['own_index', 'all_access'] }), 200],
  reader: [json(200, { user_name: 'reader', roles: ['kibana_user'], backend_roles: ['all_access'] }), 403],
  expired: [UNAUTHORIZED, 401],
  barred: [failure(403, 'security_exception'), 403],
  bad_request: [failure(400, 'illegal_argument_exception'), 403],
  not_found: [failure(404, 'index_not_found_exception'), 403],
  broken: [failure(500, 'exception'), 503],
  login_page: [{ status: 200, type: 'text/html', body: '<html>all_access</html>' }, 503],
  cut_off: [{ status: 200, type: 'application/json', body: '{"user_name":"x","roles":["all_access"' }, 503],
  roles_as_text: [json(200, { user_name: 'x', roles: 'all_access' }), 403],
  nobody: [json(200, null), 403],
};

let guard;
let seen = [];
beforeAll(async () => {
  guard = await startGuard(({ url, headers: { authorization } }, body) => {
    const user = [...Object.keys(USERS), 'server'].find((name) => authorization === basic(_, PASSWORD));
    // A server looks for running flows by itself.
    if (!String(body).includes('{"kind":"flow"}')) seen.push({ user, url });
    if (!user) return UNAUTHORIZED;
    if (url.startsWith(AUTHINFO)) return USERS[user]?.[0] ?? USERS.admin[0];
  });
});
afterAll(() => guard.stop());

const as = (user) => ({ headers: { authorization: basic(user, PASSWORD) } });
const urlAs = (user, password = PASSWORD) => guard.url.replace('//', `//${user}:${password}@`);

describe.each(hosts)('$name', ({ name, start }) => {
  const root = newFolder();
  let host;
  beforeAll(async () => (host = await start({ roots: { data: root }, opensearchUrl: urlAs('server') })));
  afterAll(() => host?.stop());

  test.each([...Object.keys(USERS).slice(1), 'stranger'])(
    'every route refuses %s, and does nothing else',
    async (user) => {
      seen = [];
      for (const endpoint of Object.keys(ENDPOINTS)) {
        const { status } = await request(host, endpoint, {}, user === 'stranger' ? {} : as(user));
        expect([endpoint, status]).toEqual([endpoint, USERS[user]?.[1] ?? 401]);
      }
      // Dashboards checks the health of the cluster by itself.
      expect(seen.filter(({ url }) => url !== AUTHINFO && !url.startsWith('/_nodes'))).toEqual([]);
    },
  );

  test("an admin's run writes with the admin's rights, and keeps no credential", async () => {
    const index = newName();
    parquet({ v: ['a'] }, `${root}/rows.parquet`);
    seen = [];
    const asked = { sources: [{ root: 'data', path: '' }], options: { index } };
    const { body } = await request(host, 'startRun', asked, as('admin'));
    const result = await settled(host.apiUrl, body.run, as('admin').headers);
    expect(result).toMatchObject({ status: 'succeeded', user: 'admin' });

    const usersOf = (part) => [
      ...new Set(seen.filter(({ url }) => url.includes(part)).map(({ user }) => user)),
    ];
    expect(usersOf(index)).toEqual(['admin']);
    expect(usersOf(`${host.ledger}/`)).toEqual(['admin']);

    const kept = JSON.stringify([await openedRecords(host.ledger), result, host.log()]);
    expect(kept).toContain('"kind":"request"');
    for (const secret of [PASSWORD, basic('admin', PASSWORD).slice(6)]) expect(kept).not.toContain(secret);
  });
});

async function openedRecords(index) {
  const cluster = new Cluster(new Client({ node: OPENSEARCH_URL }));
  const ledger = openLedger({ cluster }, index, briefRetries());
  await ledger.refresh();
  return ledger.search([], { size: 1000 });
}

test('allowedRoles names who is let in', async () => {
  const host = await standalone.start({
    opensearchUrl: guard.url,
    settings: { allowedRoles: ['kibana_user'] },
  });
  const replies = await Promise.all(['reader', 'admin'].map((user) => request(host, 'status', {}, as(user))));
  await host.stop();
  expect(replies.map(({ status }) => status)).toEqual([200, 403]);
});

test('serve refuses other sites and foreign host names', async () => {
  const host = await standalone.start();
  const statusOf = (headers, method = 'GET', url = `${host.apiUrl}/runs`) =>
    new Promise((resolve) =>
      httpRequest(url, { method, headers }, (reply) => resolve(reply.resume().statusCode)).end(),
    );
  const statuses = {
    own: await statusOf({ origin: new URL(host.apiUrl).origin, 'sec-fetch-site': 'same-origin' }),
    origin: await statusOf({ origin: 'https://other.example' }),
    sandboxed: await statusOf({ origin: 'null' }),
    crossSite: await statusOf({ 'sec-fetch-site': 'cross-site' }),
    otherPort: await statusOf({ 'sec-fetch-site': 'same-site' }),
    form: await statusOf({}, 'POST'),
    host: await statusOf({ host: 'other.example' }),
    hostOfPanel: await statusOf({ host: 'other.example' }, 'GET', host.panelUrl),
  };
  await host.stop();
  expect(Object.entries(statuses).filter(([, status]) => status !== 403)).toEqual([['own', 200]]);
});

test('the command line logs in, and names wrong credentials without repeating them', async () => {
  const env = { OPENSEARCH_URL: guard.url, OPENSEARCH_USERNAME: 'admin', OPENSEARCH_PASSWORD: PASSWORD };
  const { json: loaded } = await cli(['load', IRIS, '--index', newName(), '--json'], { env });
  expect(loaded).toMatchObject({ status: 'succeeded', user: 'admin' });
  const { code, stdout, stderr } = await cli(['load', IRIS, '--url', urlAs('admin', 'wrong-horse')]);
  expect([code, stdout + stderr]).toEqual([
    1,
    expect.stringMatching(/^OpenSearch did not accept the credentials.*\n$/),
  ]);
  expect(stderr).not.toContain('horse');
});
