/** Two real clusters: the local one, and another behind data sources. Stand-ins say who each login is. */
import { ENDPOINTS, FLOWS_ARE_LOCAL } from '../../common/api';
import { call, settled } from '../../scripts/lib/api';
import { request } from '../support/api';
import { addDataSource } from '../support/dashboards';
import { dashboards } from '../support/hosts';
import { exists } from '../support/loading';
import { needs } from '../support/needs';
import { startOpenSearch } from '../support/opensearch';
import { AUTHINFO, basic, json, startGuard } from '../support/secured';
import { IRIS, Panel, parquet } from './support/panel';

const ROLES = { admin: ['all_access'], loader: ['all_access'], reader: ['kibana_user'] };
const login = (username) => ({ username, password: 'secret' });
const userOf = ({ headers }) =>
  Object.keys(ROLES).find((name) => headers.authorization === basic(name, 'secret'));
const authinfo = (user) => json(200, { user_name: user, roles: ROLES[user] });

needs('dashboards', process.env.TEST_OTHER_OPENSEARCH_URL ? 'cluster' : 'opensearch').describe(
  'with data sources',
  () => {
    let node, otherUrl, localGuard, otherGuard, other;
    let bulkMayPass: Promise<unknown> | undefined;
    const onOther = (path) => fetch(`${otherUrl}/${path}`).then((reply) => reply.json());

    beforeAll(async () => {
      otherUrl = process.env.TEST_OTHER_OPENSEARCH_URL ?? (node = await startOpenSearch()).url;
      localGuard = await startGuard((asked) => asked.url === AUTHINFO && authinfo(userOf(asked) ?? 'admin'));
      const guard = async (asked) => {
        if (!userOf(asked)) return { status: 401, type: 'text/plain', body: 'Unauthorized' };
        if (asked.url === AUTHINFO) return authinfo(userOf(asked));
        if (/^\/panel-.*_bulk/.test(asked.url)) await bulkMayPass;
      };
      otherGuard = await startGuard(guard, undefined, otherUrl);
    }, 300_000);

    // With room for one client, using a second address closes the first one's.
    const hostSettings = { data_source: { enabled: true, clientPool: { size: 1 } } };
    const panel = new Panel({
      start: (options) => dashboards.start({ ...options, opensearchUrl: localGuard.url, hostSettings }),
    });
    beforeAll(
      async () => (other = await addDataSource(panel.host, 'Other', otherGuard.url, login('loader'))),
    );
    afterAll(async () => {
      const made = `${panel.index('*')},${panel.host.ledger}*`;
      await fetch(`${otherUrl}/${made}?expand_wildcards=all`, { method: 'DELETE' });
      [localGuard, otherGuard].forEach((guard) => guard.stop());
      await node?.stop();
    });

    const start = async (where, name) =>
      (await request(where, 'startRun', { sources: [{ root: 'data', path: name }] })).body.run;
    const runsIn = async (where, index) => (await request(where, 'listRuns', { index })).body.runs;

    async function choose(title) {
      await panel.page.locator('[data-test-subj=dataSourceSelectableButton]').click();
      const option = panel.page.getByRole('option', { name: title });
      await option.waitFor();
      await panel.page.waitForFunction(
        'document.querySelector(".euiPopover__panel-isOpen")?.getAnimations().length === 0',
      );
      // Playwright's own click scrolls the page first, and the menu then moves from under the pointer.
      const { x, y, width, height } = await option.boundingBox();
      await panel.page.mouse.click(x + width / 2, y + height / 2);
    }

    test('rows, ledger, history and undo are those of the cluster that is asked', async () => {
      const index = panel.add('both', IRIS);
      const there = await settled(other.apiUrl, await start(other, 'both'));
      expect(there).toMatchObject({ status: 'succeeded', user: 'admin', totals: { created: 150 } });
      expect([await exists(index), await exists(panel.host.ledger)]).toEqual([false, false]);
      expect(await onOther(`${panel.host.ledger}/_doc/run:${there.run}`)).toMatchObject({ found: true });

      const here = await settled(panel.host.apiUrl, await start(panel.host, 'both'));
      expect(here.totals).toMatchObject({ created: 150, existing: 0 });
      expect(await runsIn(other, index)).toMatchObject([{ run: there.run }]);
      expect(await runsIn(panel.host, index)).toMatchObject([{ run: here.run }]);

      expect((await request(panel.host, 'undoRun', { run: there.run })).status).toBe(404);
      await request(other, 'undoRun', { run: there.run });
      expect((await settled(other.apiUrl, there.run)).status).toBe('undone');
      const countOn = async (where) => (await request(where, 'viewIndex', { index })).body.count;
      expect([await countOn(other), await countOn(panel.host)]).toEqual([0, 150]);
    });

    test('a run at work is out of reach from another cluster, and outlasts its closed client', async () => {
      let letPass;
      bulkMayPass = new Promise((resolve) => (letPass = resolve));
      panel.add('held', IRIS);
      const run = await start(other, 'held');
      const third = await addDataSource(panel.host, 'Third', localGuard.url);
      for (const where of [panel.host, third])
        for (const endpoint of ['getRun', 'cancelRun', 'listRejected'])
          expect((await request(where, endpoint, { run })).status).toBe(404);
      letPass();
      expect(await settled(other.apiUrl, run)).toMatchObject({
        status: 'succeeded',
        totals: { created: 150 },
      });
    });

    test("both the caller and the data source's account must pass the gate", async () => {
      const weak = await addDataSource(panel.host, 'Weak', otherGuard.url, login('reader'));
      const unknown = await addDataSource(panel.host, 'Unknown', otherGuard.url, login('stranger'));
      const asReader = { headers: { authorization: basic('reader', 'secret') } };
      for (const endpoint of Object.keys(ENDPOINTS)) {
        const replies = [
          request(other, endpoint, {}, asReader),
          request(weak, endpoint),
          request(unknown, endpoint),
        ];
        const statuses = (await Promise.all(replies)).map(({ status }) => status);
        expect([endpoint, statuses]).toEqual([endpoint, [403, 403, 403]]);
      }
      expect((await request(weak, 'status')).body.message).toMatch(
        /^The account of this data source .* roles/,
      );
    });

    test('flows, and a data source that is gone, are refused by name', async () => {
      expect(await request(other, 'listFlows')).toMatchObject({
        status: 400,
        body: { message: FLOWS_ARE_LOCAL },
      });
      const gone = await addDataSource(panel.host, 'Gone', localGuard.url);
      await call('DELETE', `${panel.host.url}/api/saved_objects/data-source/${gone.id}`);
      const message = `There is no data source "${gone.id}".`;
      expect(await request(gone, 'status')).toMatchObject({ status: 404, body: { message } });
    });

    test('the menu chooses the cluster, which a reload, Back and Discover all keep to', async () => {
      const index = panel.add('chosen', parquet({ where: ['local'] }));
      await panel.load('chosen');
      expect(await panel.hitsInDiscover()).toBe('1');

      panel.add('chosen', parquet({ where: ['other', 'other'] }));
      await panel.preview('chosen');
      await choose('Other');
      await panel.page.waitForURL(new RegExp(`dataSourceId=${other.id}`));
      expect(await panel.start()).toMatchObject({ Created: 2, 'In the index now': 2 });
      await panel.page.reload();
      expect(await panel.counts()).toMatchObject({ 'In the index now': 2 });
      expect(await panel.page.getByText('Keep watching').count()).toBe(0);

      const [[there], [here]] = [await runsIn(other, index), await runsIn(panel.host, index)];
      await choose('Local cluster');
      await panel.page.locator(`a[href*="${here.run}"]`).first().waitFor();
      expect(await panel.page.locator(`a[href*="${there.run}"]`).count()).toBe(0);
      await panel.page.goBack();
      expect(await panel.counts()).toMatchObject({ 'In the index now': 2 });
      expect(await panel.hitsInDiscover()).toBe('2');

      await panel.open(`?dataSourceId=${other.id}#/flows`);
      await panel.sees(FLOWS_ARE_LOCAL);
    });
  },
);
