import { hosts } from '../support/hosts';
import { cluster, documentsIn, Panel, parquet } from './support/panel';

describe.each(hosts)('choices in $name', (host) => {
  const panel = new Panel(host);
  const sourcesIn = async (index) => (await documentsIn(index)).map((hit) => hit._source);
  const loadIsOff = () =>
    panel.page.locator('button:disabled:not(:has(.euiLoadingSpinner))', { hasText: /^Load$/ }).waitFor();

  test('a name and a column that is left out survive more files, a late upload and one index', async () => {
    const index = panel.index('private');
    const rows = (n) => parquet({ n: [n], secret: ['hush'] });
    panel.add('kept', rows(1));
    panel.write('kept/second.parquet', rows(2));
    await panel.open('#/pick?path=kept');
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await panel.page.route(/offset=0$/, (route) => held.then(() => route.continue()));
    await panel.upload('third.parquet', rows(3));
    await panel.button(`${panel.index('kept')}.parquet`).click();
    await panel.field('Index name').fill(index);
    await panel.field('Load secret').uncheck();
    await panel.sees('1 upload has not finished');
    release();
    await panel.section('2 indices').waitFor();
    await panel.page.getByRole('link', { name: 'Change files' }).click();
    await panel.button('second.parquet').click();
    await panel.section('3 indices').getByRole('switch').click();
    await panel.section('1 index').waitFor();
    expect(await panel.field('Index name').inputValue()).toBe(index);
    await panel.start();
    expect((await sourcesIn(index)).sort((a, b) => a.n - b.n)).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
  });

  test('a corrected upload takes the place of the first, and another can be removed', async () => {
    const name = `${panel.index('corrected')}.parquet`;
    for (const [file, content] of [
      ['broken.parquet', Buffer.from('no table')],
      [name, parquet({ n: [1] })],
    ]) {
      await panel.open('#/pick');
      await panel.upload(file, content);
      await panel.alert('will not load').waitFor();
    }
    await panel.open('#/pick');
    await panel.upload(name, parquet({ n: [2] }));
    await panel.section('2 indices').waitFor();
    await panel.button('Remove broken.parquet').click();
    await panel.start();
    await panel.sees('Every row is in');
    expect(await sourcesIn(panel.index('corrected'))).toEqual([{ n: 2 }]);
  });

  test('two files with one index name merge their types', async () => {
    const index = panel.add('joined', 'v\n1\n', 'csv');
    panel.write('joined/z.csv', 'v\n1.5\n');
    await panel.open('#/pick?path=joined');
    await panel.page.getByRole('checkbox', { name: 'Pick all on this page' }).check();
    await panel.button('Preview').click();
    await panel.button('z').click();
    await panel.field('Index name').fill(index);
    await panel.sees('2 files share the index');
    expect(await panel.start()).toMatchObject({ Created: 2 });
    expect((await sourcesIn(index)).map(({ v }) => v).sort()).toEqual([1, 1.5]);
  });

  test('a taken name, and no field at all, are errors at the field', async () => {
    panel.add('taken', parquet({ id: [1], name: ['a'] }));
    await panel.preview('taken');
    await panel.field('Name of name').fill('id');
    await panel.section('2 fields').getByText('another field has that name').waitFor();
    await loadIsOff();
    await panel.field('Load id').uncheck();
    await panel.field('Load name').uncheck();
    await panel.section('2 fields').getByText('Every field is left out').waitFor();
    await loadIsOff();
  });

  test('a clash marks its row, with the ways out', async () => {
    const index = panel.add('clash', parquet({ price: [1.9], item: ['tea'] }));
    await cluster('PUT', `/${index}`, { mappings: { properties: { price: { type: 'long' } } } });
    await panel.preview('clash');
    await panel.button('Show the field').click();
    await panel.section('2 fields').getByRole('button', { name: 'Choose another index' }).waitFor();
    expect(await panel.field('Type of price').count()).toBe(0);
    await panel.section('2 fields').getByText('long', { exact: true }).waitFor();
    expect(await panel.barriers()).toEqual([]);
    await panel.field('Name of price').fill('cost');
    await panel.start();
    expect(await sourcesIn(index)).toEqual([{ cost: 1.9, item: 'tea' }]);
  });

  test('rows that a chosen type rejects lead back to the options, and Retry says that it failed', async () => {
    panel.add('typed', parquet({ host: ['10.0.0.1', '10.0.0.2', 'none'] }));
    await panel.preview('typed');
    await panel.field('Type of host').selectOption('ip');
    expect(await panel.start()).toMatchObject({ Rejected: 1 });
    await panel.button('Retry').click();
    await panel.sees('were rejected again');
    await panel.button('Change the options').click();
    await panel.section('1 field').getByText('ip', { exact: true }).waitFor();
  });

  test('one partition of a data set loads, and the history finds it as it is shown', async () => {
    const set = panel.index('set');
    for (const year of [2023, 2024])
      panel.write(`${set}/year=${year}/part-0.parquet`, parquet({ n: [year] }));
    await panel.open('#/pick');
    await panel.page.getByRole('row', { name: set }).getByRole('link', { name: '(look inside)' }).click();
    await panel.field('Pick year=2024').check();
    await panel.button('Preview').click();
    await panel.field('Index name').fill(set);
    await panel.start();
    expect(await sourcesIn(set)).toEqual([{ n: 2024, year: '2024' }]);
    for (const file of ['part-0.parquet', `data/${set}/year=2024`, ` ${set} `]) {
      await panel.open(`#/runs?${new URLSearchParams({ file })}`);
      await panel.page.reload();
      await panel.section('History').getByRole('cell', { name: set }).first().waitFor();
    }
  });
});
