import fs from 'fs';
import { hosts } from '../support/hosts';
import { cluster, documentsIn, fixture, IRIS, Panel, parquet } from './support/panel';

describe.each(hosts)('loading in $name', (host) => {
  const panel = new Panel(host);
  const inDashboards = host.name === 'dashboards';

  test('iris takes three clicks to a verified count, and a second load adds nothing', async () => {
    const index = panel.add('iris', IRIS);
    await panel.open();
    await panel.sees('Permissions');
    expect(await panel.barriers()).toEqual([]);
    await panel.page.evaluate('clicks = 0; addEventListener("click", () => clicks++, true)');
    await panel.page.getByRole('link', { name: 'iris', exact: true }).click();
    await panel.button(`${index}.parquet`).click();
    await panel.sees('A new index will be created.');
    expect(await panel.field('Index name').inputValue()).toBe(index);
    expect(await panel.section('First rows').innerText()).toMatch(/sepal\.length[^]*5\.1/);
    expect(
      await panel
        .section('5 fields')
        .getByRole('img', { name: /^Values/ })
        .count(),
    ).toBe(4);
    expect((await cluster('GET', `/${index}`)).status).toBe(404);

    expect(await panel.start()).toEqual({
      'Source rows': 150,
      Created: 150,
      'Already there': 0,
      Updated: 0,
      Rejected: 0,
      'In the index now': 150,
    });
    await panel.sees('Every row is in: 150 loaded and verified');
    expect(await panel.page.evaluate('clicks')).toBe(3);
    expect(await panel.barriers()).toEqual([]);

    await panel.preview('iris');
    await panel.sees('This index exists, with 150 documents.');
    expect(await panel.start()).toMatchObject({ Created: 0, 'Already there': 150, 'In the index now': 150 });
    await panel.sees('150 rows were already there');

    expect(await panel.button('Open in Discover').count()).toBe(Number(inDashboards));
    if (inDashboards) expect(await panel.hitsInDiscover()).toBe('150');
  });

  test('a load and its undo take only the keyboard, and the focus is never lost', async () => {
    const index = panel.add('typed', IRIS);
    const { keyboard } = panel.page;
    const screen = (name: string) => panel.page.getByRole('tabpanel', { name, exact: true });
    async function press(target, key?) {
      await panel.tabTo(target, key);
      await keyboard.press('Enter');
    }
    await panel.open();
    await panel.tabTo(panel.field('Search this folder'));
    await keyboard.type('typed');
    await panel.page.getByRole('link', { name: 'iris', exact: true }).waitFor({ state: 'detached' });
    await press(panel.page.getByRole('link', { name: 'typed', exact: true }));
    await panel.hasFocus(screen('Pick files'));
    await press(panel.button(`${index}.parquet`));
    await panel.hasFocus(screen('Preview'));
    await panel.tabTo(panel.field('Index name'));
    await keyboard.press('End');
    await keyboard.type('-2');
    await panel.button('Reset changes').waitFor();
    await press(panel.button('Load 150 rows').and(panel.page.locator(':enabled')), 'Shift+Tab');
    await panel.hasFocus(screen('Run'));
    await panel.sees('Every row is in');
    expect(await documentsIn(`${index}-2`)).toHaveLength(150);

    await press(panel.button('Verify'));
    await panel.sees('Every recorded row is in');
    await panel.hasFocus(panel.button('Verify'));
    await press(panel.button('Undo'), 'Shift+Tab');
    await panel.hasFocus(panel.button('Keep it'));
    await keyboard.press('Escape');
    await panel.hasFocus(panel.button('Undo'));
    await keyboard.press('Enter');
    await panel.hasFocus(panel.button('Keep it'));
    await panel.tabTo(panel.button('Remove 150 documents'));
    expect(await panel.barriers()).toEqual([]);
    await keyboard.press('Enter');
    await panel.sees('Undone: 150 documents removed');
    await panel.hasFocus(screen('Run'));
  });

  if (inDashboards)
    test('Discover shows every document, as the time field comes and goes', async () => {
      const seen = ['1999-01-01T00:00:00Z', '2011-11-11T11:11:11.111Z'].map((time) => new Date(time));
      const index = panel.add('dated', parquet({ seen, note: ['a', 'b'] }));
      await panel.load('dated');
      expect(await panel.hitsInDiscover()).toBe('2');
      expect(decodeURIComponent(panel.page.url())).toContain("from:'1999-01-01T00:00:00.000Z'");

      await cluster('POST', `/${index}/_doc?refresh=true`, { note: 'undated' });
      await panel.load('dated');
      expect(await panel.hitsInDiscover()).toBe('3');
    });

  if (inDashboards)
    test("on an index's screen, the chosen time field sets Discover's range", async () => {
      const [born, seen] = ['1980-05-05', '2020-02-02'].map((day) => [new Date(day)]);
      const index = panel.add('timed', parquet({ born, seen }));
      await panel.load('timed');
      await panel.open(`#/index?name=${index}`);
      await panel.field('Time field').selectOption('seen');
      expect(await panel.hitsInDiscover()).toBe('1');
      expect(decodeURIComponent(panel.page.url())).toContain("from:'2020-02-02");
    });

  if (inDashboards)
    test('with query enhancements, Discover keeps the index through a reload', async () => {
      const enhance = (on) =>
        fetch(`${panel.host.url}/api/opensearch-dashboards/settings`, {
          method: 'POST',
          headers: { 'osd-xsrf': 'true', 'content-type': 'application/json' },
          body: JSON.stringify({ changes: { 'query:enhancements:enabled': on } }),
        });
      expect((await enhance(true)).status).toBe(200);
      try {
        // The first becomes the default pattern, if there is none yet.
        for (const n of [[1], [1, 2]]) {
          panel.add(`enhanced${n.length}`, parquet({ n }));
          await panel.load(`enhanced${n.length}`);
          expect(await panel.hitsInDiscover()).toBe(String(n.length));
        }
        await panel.page.reload();
        expect(await panel.page.locator('[data-test-subj=discoverQueryHits]').innerText()).toBe('2');
      } finally {
        await enhance(null);
      }
    });

  test('overrides survive a reload, and the load obeys them', async () => {
    panel.add('overrides', fixture('times'));
    const index = panel.index('renamed');
    await panel.preview('overrides');
    await panel.field('Index name').fill('.hidden');
    await panel.section('Destination').locator('.euiFormErrorText').waitFor();
    await panel.page
      .locator('button:disabled:not(:has(.euiLoadingSpinner))', { hasText: /^Load$/ })
      .waitFor();

    await panel.field('Index name').fill(index);
    await panel.field('Name of took_ms').fill('elapsed');
    await panel.field('Type of took_ms').selectOption('keyword');
    await panel.field('Time zone of wall_ns').selectOption('Asia/Tokyo');
    await panel.field('Load day').uncheck();
    await panel.button('Advanced').click();
    await panel.field('Settings as JSON').fill('{ "number_of_shards": ');
    await panel.page
      .locator('button:disabled:not(:has(.euiLoadingSpinner))', { hasText: /^Load$/ })
      .waitFor();
    await panel.field('Settings as JSON').fill('{ "number_of_shards": 2 }');
    await panel.page.reload();
    expect(await panel.field('Name of took_ms').inputValue()).toBe('elapsed');
    expect(await panel.barriers()).toEqual([]);
    await panel.start();

    const { mappings, settings } = (await cluster('GET', `/${index}`))[index];
    expect(mappings.properties.elapsed.type).toBe('keyword');
    expect(settings.index.number_of_shards).toBe('2');
    const { _source } = (await documentsIn(index)).find((hit) => hit._source.elapsed === 1500);
    expect(_source.wall_ns).toBe('2023-11-14T22:13:20.123456789+09:00');
    expect(_source).not.toHaveProperty('day');
  });

  test('64-bit numbers keep every digit, before and after the load', async () => {
    const index = panel.add('digits', fixture('integers'));
    const extremes =
      /-9223372036854775808[^]*18446744073709551615|18446744073709551615[^]*-9223372036854775808/;
    await panel.preview('digits');
    expect(await panel.section('First rows').innerText()).toMatch(extremes);
    await panel.section('First rows').getByRole('radio', { name: 'JSON' }).press('Space');
    await panel.sees('"uint64": 18446744073709551615');
    await panel.start();
    expect(await panel.section(`Index ${index}`).innerText()).toMatch(extremes);
  });

  test('markup in names and values stays text', async () => {
    const markup = '<b id="injected">bold</b>';
    panel.add('markup', parquet({ [markup]: [markup], constructor: ['built'] }));
    await panel.preview('markup');
    await panel.field('Name of constructor').fill('maker');
    await panel.section('First rows').getByText('maker').waitFor();
    expect(await panel.section('First rows').getByText(markup).count()).toBe(2);
    expect(await panel.page.locator('#injected').count()).toBe(0);
  });

  test('members of nested fields can be left out', async () => {
    const index = panel.add('nested', fixture('nested'));
    await panel.preview('nested');
    await panel.field('Load customer.address').uncheck();
    expect(await panel.field('Name of customer.address.zip').isDisabled()).toBe(true);
    await panel.start();
    const sources = JSON.stringify((await documentsIn(index)).map((hit) => hit._source));
    expect(sources).toContain('"customer":{"name"');
    expect(sources).not.toContain('address');
  });

  test('a wide file is shown by pages, and can be searched', async () => {
    panel.add(
      'wide',
      parquet(Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`c${at}`, [at + 0.5]]))),
    );
    await panel.preview('wide');
    await panel.sees('Fields 1 to 20 of 1,500');
    await panel.sees('Columns 1 to 12 of 1,500');
    await panel.field('Search fields').fill('c1499');
    await panel.field('Name of c1499').waitFor();
    expect(await panel.section('1,500 fields').getByRole('textbox').count()).toBe(1);
  });

  test('a long folder is paged and searched, and picked files can share an index', async () => {
    for (let at = 10; at < 35; at++) panel.write(`many/part${at}.parquet`, parquet({ at: [at] }));
    await panel.open('#/pick?path=many');
    await panel.sees('Entries 1 to 20 of 25');
    await panel.field('Pick part10.parquet').check();
    await panel.field('Search this folder').fill('part34');
    await panel.field('Pick part34.parquet').check();
    await panel.button('Preview').click();
    await panel.section('2 indices').getByRole('switch').click();
    await panel.section('1 index').waitFor();
    await panel.field('Index name').fill(panel.index('many'));
    expect(await panel.start()).toMatchObject({ Created: 2 });
    expect((await documentsIn(panel.index('many'))).map((hit) => hit._source.at).sort()).toEqual([10, 34]);
  });

  test('a damaged file is named with its cause, and fails alone', async () => {
    panel.add('mixed', IRIS);
    panel.write(`mixed/${panel.index('damaged')}.parquet`, fixture('really_csv'));
    await panel.open('#/pick?path=mixed');
    await panel.button('Preview this folder').click();
    await panel.button(panel.index('mixed')).click();
    await panel.button('Show why').click();
    await panel.page.reload();
    const cause = /damaged\.parquet: .*not a Parquet file/i;
    await panel.section('Load bar').getByText(cause).waitFor();
    expect(await panel.barriers()).toEqual([]);
    expect(await panel.start()).toMatchObject({ [`In ${panel.index('mixed')} now`]: 150 });
    expect(await panel.alert('1 file failed').innerText()).toMatch(cause);
    expect(await panel.section('Files').innerText()).toMatch(/not a Parquet file/i);
    await panel.button('Change the options').click();
    await panel.section('2 indices').waitFor();
  });

  test('a column that an existing index would bend stops the load, with its remedy', async () => {
    const index = panel.add('bent', parquet({ price: [1.9], item: ['tea'] }));
    await cluster('PUT', `/${index}`, { mappings: { properties: { price: { type: 'long' } } } });
    await panel.preview('bent');
    expect(await panel.button('Load').isDisabled()).toBe(true);
    await panel.alert('price').getByRole('button', { name: 'Leave it out' }).click();
    await panel.start();
    expect((await documentsIn(index)).map((hit) => hit._source)).toEqual([{ item: 'tea' }]);
  });

  test('rejected rows are grouped and downloaded, with nothing green beside them', async () => {
    panel.add('ids', fixture('ids'));
    await panel.preview('ids');
    await panel.button('Advanced').click();
    await panel.field('Id column').selectOption({ label: 'docid' });
    expect(await panel.start()).toMatchObject({ Created: 2, Rejected: 3 });

    const rejected = panel.section('3 rejected rows');
    await rejected.getByText('Refused before it was sent.').waitFor();
    expect(await rejected.getByRole('button', { name: /^1 row: / }).count()).toBe(3);
    await panel.button('Verify').click();
    await panel.sees('Every recorded row is in');
    expect(await panel.barriers()).toEqual([]);
    expect(await panel.page.locator('.euiCallOut--success').count()).toBe(0);

    const download = panel.page.waitForEvent('download');
    await rejected.getByRole('link', { name: 'Download' }).click();
    const lines = fs
      .readFileSync(await (await download).path(), 'utf8')
      .trim()
      .split('\n');
    expect(lines.map((line) => JSON.parse(line).row).sort()).toEqual([3, 4, 5]);
  });
});
