/** The admin gate under answers that the real security plugin does not give. For those it gives, see security.test.ts. */
import { request as httpRequest } from 'http';
import { ENDPOINTS } from '../../common/api';
import { request } from '../support/api';
import { hosts, standalone } from '../support/hosts';
import { AUTHINFO, basic, json, startGuard } from '../support/secured';

const PASSWORD = 'correct-horse';
const UNAUTHORIZED = { status: 401, type: 'text/plain', body: 'Unauthorized' };
const failure = (status, type) => json(status, { error: { type, reason: 'no' }, status });

/** What `authinfo` says of each user, and the status that the routes should give. */
const USERS = {
  reader: [json(200, { user_name: 'reader', roles: ['kibana_user'], backend_roles: ['all_access'] }), 403],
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
    const user = [...Object.keys(USERS), 'server'].find((name) => authorization === basic(name, PASSWORD));
    // A server looks for running flows by itself.
    if (!String(body).includes('{"kind":"flow"}')) seen.push({ user, url });
    if (!user) return UNAUTHORIZED;
    if (url.startsWith(AUTHINFO)) return USERS[user]?.[0];
  });
});
afterAll(() => guard.stop());

const as = (user) => ({ headers: { authorization: basic(user, PASSWORD) } });
const urlAs = (user) => guard.url.replace('//', `//${user}:${PASSWORD}@`);

describe.each(hosts)('$name', ({ start }) => {
  let host;
  beforeAll(async () => (host = await start({ opensearchUrl: urlAs('server') })));
  afterAll(() => host?.stop());

  test.each(Object.keys(USERS))('every route refuses %s, and does nothing else', async (user) => {
    seen = [];
    for (const endpoint of Object.keys(ENDPOINTS)) {
      const { status } = await request(host, endpoint, {}, as(user));
      expect([endpoint, status]).toEqual([endpoint, USERS[user][1]]);
    }
    // Dashboards checks the health of the cluster by itself.
    expect(seen.filter(({ url }) => url !== AUTHINFO && !url.startsWith('/_nodes'))).toEqual([]);
  });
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
