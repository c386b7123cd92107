import { hosts } from '../support/hosts';
import { cluster, documentsIn, Panel } from './support/panel';

const csv = (rows) => `k,v\n${rows.map((row) => `${row.join()}\n`).join('')}`;

describe.each(hosts)('syncing in $name', (host) => {
  const panel = new Panel(host);

  async function chooseSync(name) {
    await panel.preview(name);
    await panel.page.getByText('Make the index match: add, change and remove rows').click();
    await panel.field('Id column').selectOption('k');
  }

  test('the difference is shown before the index is made to match, or swapped', async () => {
    const index = panel.add(
      'synced',
      csv([
        [1, 'one'],
        [2, 'two'],
        [3, 'three'],
      ]),
      'csv',
    );
    await chooseSync('synced');
    await panel.sees('3 to add, 0 to change, 0 to remove, 0 unchanged');
    await panel.button('Make the index match').click();
    await panel.sees('The index matches: 3 added, 0 changed, 0 removed, 0 unchanged');

    panel.write(
      `synced/${index}.csv`,
      csv([
        [1, 'one'],
        [2, 'second'],
        [4, 'four'],
      ]),
    );
    await chooseSync('synced');
    await panel.sees('1 to add, 1 to change, 1 to remove, 1 unchanged');
    expect(await panel.section('What to do').innerText()).toMatch(/"two"\s+"second"[^]*three/);
    expect(await panel.barriers()).toEqual([]);
    await panel.page.getByText('Build a new index, and switch to it in one step').click();
    await panel.button('Make the index match').click();
    await panel.sees(`The index matches: its name now leads to ${index}-`);
    expect(await panel.counts()).toMatchObject({ 'In the index now': 3 });
    await panel.button('Undo').click();
    await panel.sees(`The alias ${index} goes back to`);
    await panel.button('Remove 3 documents').click();
    await panel.sees('Undone: 3 documents removed');
    expect((await cluster('GET', `/${index}/_doc/3`)).found).toBe(true);
  });

  test('a file of changes overwrites and deletes, in the order of a column', async () => {
    const index = panel.add('changes', 'k,v,at,op\n1,one,1,I\n2,two,1,I\n', 'csv');
    async function chooseId() {
      await panel.button('Advanced').click();
      expect(await panel.field('If the id is in the index').isDisabled()).toBe(true);
      await panel.field('Id column').selectOption('k');
    }
    await panel.preview('changes');
    await chooseId();
    await panel.start();

    panel.write('changes/day2.csv', 'k,v,at,op\n1,latest,3,U\n1,older,2,U\n2,two,2,D\n3,three,2,I\n');
    await panel.open('#/pick?path=changes');
    await panel.button('day2.csv').click();
    await panel.field('Index name').fill(index);
    await panel.sees('This index exists');
    await chooseId();
    expect(await panel.field('Order by').count()).toBe(0);
    await panel.field('If the id is in the index').selectOption('Overwrite it (upsert)');
    await panel.field('Order by').selectOption('at');
    await panel.field('Column that marks deletions').selectOption('op');
    await panel.field('Value that deletes').fill('D');
    expect(await panel.barriers()).toEqual([]);
    expect(await panel.start()).toMatchObject({ Created: 1, Updated: 1, Superseded: 1, Deleted: 1 });
    await panel.sees('Every change is applied: 4 rows');
    const rows = (await documentsIn(index)).map(({ _id, _source }) => [_id, _source.v]);
    expect(Object.fromEntries(rows)).toEqual({ 1: 'latest', 3: 'three' });
  });
});
