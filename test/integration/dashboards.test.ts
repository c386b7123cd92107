/** What the plugin takes from Dashboards: its settings, its keystore and its log. */
import { readFileSync } from 'fs';
import { loadThroughApi } from '../../scripts/lib/api';
import { request } from '../support/api';
import { dashboards } from '../support/hosts';
import { IRIS, newFolder, newName, parquet } from '../support/loading';
import { needs } from '../support/needs';
import { AUTHINFO, basic, json, startGuard } from '../support/secured';
import { startSftp } from '../support/stores';

const PASSWORD = '73019284650918273645';
const SECRET = 'parquet_ingest.flows.serviceAccount.password';
const settings = { flows: { serviceAccount: { username: 'flows' } } };

needs('dashboards', 'sftp').describe('Dashboards', () => {
  const root = newFolder();
  let guard, sftp, host;
  beforeAll(async () => {
    guard = await startGuard(({ url, headers: { authorization } }) => {
      if (url !== AUTHINFO) return undefined;
      if (authorization && authorization !== basic('flows', PASSWORD)) return json(401, {});
      return json(200, { user_name: authorization ? 'flows' : 'admin', roles: ['all_access'] });
    });
    sftp = await startSftp();
    const remote = await sftp.newRoot();
    await remote.put('iris.parquet', readFileSync(IRIS));
    const { privateKey, passphrase, ...partner } = remote.config;
    host = await dashboards.start({
      roots: { data: root, partner },
      opensearchUrl: guard.url,
      settings,
      secrets: {
        [SECRET]: `"${PASSWORD}"`,
        'parquet_ingest.roots.partner.privateKey': privateKey,
        'parquet_ingest.roots.partner.passphrase': passphrase,
      },
      hostSettings: { logging: { json: true, events: { response: 'none' } } },
    });
  });
  afterAll(() => Promise.all([host?.stop(), sftp?.stop()]).then(guard.stop));

  test('joins a secret from its keystore to the settings', async () => {
    const flow = { name: 'a', source: { type: 'http' }, destinations: [{ type: 'index', index: newName() }] };
    const { body } = await request(host, 'checkFlow', { flow });
    expect(body.checks.flatMap(({ problems }) => problems)).toEqual([]);
  });

  test('reads a root whose key is in its keystore', async () => {
    const asked = { sources: [{ root: 'partner', path: '' }], options: { index: newName() } };
    expect((await loadThroughApi(host.apiUrl, asked)).totals.created).toBe(150);
  });

  test('shows no setting in its pages, which users of any role get', async () => {
    const page = await (await fetch(`${host.url}/app/home`)).text();
    expect(page).toContain('parquetIngest');
    expect([PASSWORD, root, host.ledger].filter((setting) => page.includes(setting))).toEqual([]);
  });

  test('refuses a secret that the keystore took for a number, and says how to enter it', async () => {
    const failure = await dashboards.start({ settings, secrets: { [SECRET]: '424242' } }).catch(String);
    expect(failure).toMatch(/flows\.serviceAccount\.password: .*double quotes/);
    expect(failure).not.toContain('424242');
  });

  test("has runs in its log, under the plugin's tag", async () => {
    parquet({ v: ['a'] }, `${root}/rows.parquet`);
    const asked = { sources: [{ root: 'data', path: '' }], options: { index: newName() } };
    const { run } = await loadThroughApi(host.apiUrl, asked);
    expect(host.log()).not.toContain(PASSWORD);
    const line = host
      .log()
      .split('\n')
      .find((each) => each.includes(`Run ${run} by`));
    expect(JSON.parse(line)).toMatchObject({
      tags: ['info', 'plugins', 'parquetIngest'],
      message: `Run ${run} by "admin": queued`,
    });
  });

  test('leaves the plugin out when it is not enabled', async () => {
    const without = await dashboards.start({ settings: { enabled: false } });
    const { status } = await request(without, 'status');
    await without.stop();
    expect(status).toBe(404);
  });

  test('says that data sources are off', async () => {
    const reply = await request({ apiUrl: `${host.apiUrl}/data_sources/any` }, 'status');
    expect(reply).toMatchObject({
      status: 404,
      body: { message: expect.stringContaining('data_source.enabled') },
    });
  });
});
