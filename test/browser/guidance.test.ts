import { hosts } from '../support/hosts';
import { cluster, documentsIn, Panel, parquet } from './support/panel';

describe.each(hosts)('guidance in $name', (host) => {
  const panel = new Panel(host);

  test('the drop zone comes first, the steps follow, and Load and its error stay in view', async () => {
    const step = () => panel.field('Steps').locator('[aria-current=step]').innerText();
    const columns = Array.from({ length: 20 }, (_, at) => [`c${at}`, [at]]);
    panel.add('tall', parquet(Object.fromEntries(columns)));
    await panel.open();
    const zone = await panel.field('Drop zone').boundingBox();
    const limits = await panel.section('What can be loaded').boundingBox();
    expect(zone.y + zone.height).toBeLessThan(limits.y);
    expect(zone.width).toBeGreaterThan(1000);
    expect(await step()).toBe('1. Pick files');

    await panel.preview('tall');
    expect(await step()).toBe('2. Preview and adjust');
    await panel.field('Name of c19').fill('c0');
    const bar = panel.section('Load bar');
    await bar.getByText('another field has that name').waitFor();
    await panel.page.evaluate('scrollTo(0, 0)');
    const { y, height } = await bar.boundingBox();
    expect(Math.floor(y + height)).toBeLessThanOrEqual(panel.page.viewportSize().height);
    await panel.button('Reset changes').click();
    await panel.start();
    expect(await step()).toBe('3. Load and verify');
  });

  test('a user without the role is told so, and not that the server is at fault', async () => {
    const message = 'Parquet Ingest needs one of these roles: all_access.';
    await panel.page.route('**/api/parquet_ingest/status*', (route) =>
      route.fulfill({ status: 403, json: { message } }),
    );
    await panel.open();
    expect(
      await panel.page.getByRole('status').filter({ hasText: 'You have no access' }).innerText(),
    ).toContain(message);
  });

  test('raw lines stand beside each answer, until a column is left out', async () => {
    panel.add('raw', 'day;secret\n01/02/2024;hush\n01/03/2024;hush\n01/04/2024\n', 'csv');
    await panel.preview('raw');
    await panel.sees('01/02/2024;hush');
    await panel.field('With Day first').getByText('2024-02-01').waitFor();
    await panel.field('With Month first').getByText('2024-01-02').waitFor();
    expect(await panel.barriers()).toEqual([]);
    await panel.button('Day first').click();
    await panel.sees('Some rows will be rejected');
    expect(await panel.section('Destination').innerText()).not.toMatch(/--\w/);
    await panel.button('Advanced').click();
    await panel.page.getByPlaceholder('Detected: Semicolon').waitFor();
    const answer = panel.page.waitForResponse(/\/preview$/);
    await panel.field('Load secret').uncheck();
    expect(await (await answer).text()).not.toContain('hush');
  });

  test('a first line that may be data is shown, with what it would give', async () => {
    const index = panel.add('headless', 'tea,green\ncoffee,black\n', 'csv');
    await panel.preview('headless');
    await panel.sees('tea,green');
    await panel.field('With The first row is data').getByRole('cell', { name: 'tea' }).waitFor();
    await panel.button('The first row is data').click();
    await panel.button('Load 2 rows').waitFor();
    await panel.start();
    expect(await documentsIn(index)).toHaveLength(2);
  });

  test('an existing alias and an analyzer are chosen, and the values are summed up', async () => {
    const index = panel.index('target');
    await cluster('PUT', `/${index}`, { aliases: { [`${index}-alias`]: {} } });
    const n = Array.from({ length: 21 }, (_, at) => at % 7);
    panel.add('words', parquet({ n, note: n.map(() => 'running dogs') }));
    await panel.preview('words');
    await panel.sees('Rows 1 to 10 of 21');
    await panel.section('First rows').getByLabel('Next page').click();
    await panel.sees('Rows 11 to 20 of 21');
    await panel.sees('7 distinct · median 3');
    await panel.sees('running dogs (100%)');
    expect(await panel.field('Values. 0: 3; 1: 3; 2: 3; 3: 3; 4: 3; 5: 3; 6: 3').count()).toBe(1);
    await panel.field('Or an existing one').selectOption(`${index}-alias`);
    await panel.field('Type of note').selectOption('text');
    await panel.field('Language of note').selectOption('english');
    await panel.start();
    expect((await cluster('GET', `/${index}/_count?q=note:dog`)).count).toBe(21);
  });

  test('an index that a swap fills is listed once, under its alias', async () => {
    const index = panel.add('swapped', parquet({ n: [1, 2, 3] }));
    await panel.preview('swapped');
    await panel.page.getByText('Make the index match: add').click();
    await panel.page.getByText('Build a new index').click();
    await panel.button('Make the index match').click();
    await panel.sees('The index matches');
    await panel.open('#/indices');
    await panel.page.getByRole('row', { name: /swapped.* 3 3/ }).waitFor();
    expect(await panel.page.getByRole('link', { name: index }).allInnerTexts()).toEqual([index]);
  });

  if (host.name === 'standalone')
    test("the theme follows the system's", async () => {
      await panel.page.emulateMedia({ colorScheme: 'dark' });
      await panel.open();
      const paint = await panel
        .section('Picked')
        .evaluate((element) => getComputedStyle(element).backgroundColor);
      expect(Math.max(...paint.match(/\d+/g).map(Number))).toBeLessThan(64);
    });

  test('the Indices screen compares the counts, restores, and loads again with the same options', async () => {
    const index = panel.add('listed', parquet({ n: [1, 2], secret: ['a', 'b'] }));
    await panel.preview('listed');
    await panel.field('Load secret').uncheck();
    await panel.start();
    await cluster('DELETE', `/${index}/_doc/${(await documentsIn(index))[0]._id}?refresh=true`);
    await panel.page.getByRole('tab', { name: 'Indices' }).click();
    await panel.page
      .getByRole('row', { name: /listed.* 2 Only 1/ })
      .getByRole('link')
      .click();
    expect(await panel.counts()).toEqual({ 'In the ledger': 2, 'In the index now': 1 });
    await panel.section('Rows over runs').getByRole('link', { name: 'succeeded: 2 documents' }).waitFor();
    expect(await panel.section('Sources').innerText()).toMatch(/listed\.parquet\s+Load\s+2/);
    await panel.sees(/^Last proven on /);
    await panel.button('Mapping').click();
    await panel
      .section('Content')
      .locator('code', { hasText: /"n": {\s+"type"/ })
      .waitFor();
    expect(await panel.button('Open in Discover').count()).toBe(Number(host.name === 'dashboards'));
    expect(await panel.barriers()).toEqual([]);
    await panel.button('Verify').click();
    await panel.button('Restore').click();
    await panel.sees(/^Every row is in/);
    await panel.open(`#/index?name=${index}`);
    await panel.button('Load again').click();
    await panel.sees('Left out: secret');
  });
});
