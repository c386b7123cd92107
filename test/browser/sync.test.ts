import { hosts } from '../support/hosts';
import { cluster, Panel } from './support/panel';

const csv = (rows) => `k,v\n${rows.map((row) => `${row.join()}\n`).join('')}`;

describe.each(hosts)('syncing in $name', (host) => {
  const panel = new Panel(host);

  async function chooseSync(name) {
    await panel.preview(name);
    await panel.page.getByText('Make the index match: add, change and remove rows').click();
    await panel.button('Advanced').click();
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
});
