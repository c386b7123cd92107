import { hosts } from '../support/hosts';
import { cluster, documentsIn, IRIS, Panel, parquet } from './support/panel';

describe.each(hosts)('runs in $name', (host) => {
  const panel = new Panel(host);
  const wordsIn = async (index) => (await documentsIn(index)).map((hit) => hit._source.word).sort();

  /** Leaves a load of iris waiting on the cluster, and returns the function that lets it go on. */
  async function startMidway(name: string) {
    const release = panel.gate.hold(panel.add(name, IRIS));
    await panel.preview(name);
    await panel.button('Load 150 rows').click();
    await panel.page.locator('[aria-current=step]', { hasText: 'Load rows' }).waitFor();
    return release;
  }

  test('with no runs yet, the history says so', async () => {
    await panel.open('#/runs');
    await panel.sees('Nothing has been loaded yet');
    await panel.open('#/run?id=unknown');
    expect(await panel.alert('Could not get the run').innerText()).toContain('unknown');
  });

  test('Verify offers to restore missing rows, and no green stands above it', async () => {
    const index = panel.add('restored', parquet({ word: ['one', 'two'] }));
    await panel.load('restored');
    const [{ _id }] = await documentsIn(index);
    await cluster('DELETE', `/${index}/_doc/${_id}`);
    await panel.button('Verify').click();
    await panel.alert('lacks 1 of 2').waitFor();
    await panel.page.getByText(/^Every row is in/).waitFor({ state: 'detached' });
    await panel.button('Restore').click();
    await panel.sees(/^Every row is in/);
    expect(await wordsIn(index)).toEqual(['one', 'two']);
  });

  test('the preview says that a file has grown, and only its end loads', async () => {
    panel.add('grown', 'n,word\n1,one\n', 'csv');
    await panel.load('grown');
    panel.add('grown', 'n,word\n1,one\n2,two\n', 'csv');
    await panel.preview('grown');
    await panel.sees(/It has grown, and only 1 new row will load/);
    expect(await panel.start()).toMatchObject({ Created: 1, 'In the index now': 2 });
  });

  test('a reload midway loses nothing', async () => {
    const release = await startMidway('reloaded');
    await panel.page.reload();
    await panel.sees('0 of 150 rows');
    expect(await panel.barriers()).toEqual([]);
    release();
    expect(await panel.counts()).toMatchObject({ Created: 150, 'In the index now': 150 });
  });

  test('a cancelled run can be resumed', async () => {
    const release = await startMidway('cancelled');
    await Promise.all([panel.page.waitForResponse(/\/cancel$/), panel.button('Cancel').click()]);
    release();
    await panel.sees('The run was cancelled');
    await panel.button('Resume').click();
    await panel.sees(/^Every row is in/);
    expect(await panel.counts()).toMatchObject({ Created: 150, 'In the index now': 150 });
  });

  test('progress does not fall back to 0 when a run goes on, also after a reload', async () => {
    const first = panel.add('halves', 'word\none\n', 'csv');
    panel.write(`halves/${panel.index('later')}.parquet`, IRIS);
    async function loadBoth() {
      await panel.open('#/pick?path=halves');
      await panel.page.getByRole('checkbox', { name: 'Pick all on this page' }).check();
      await panel.button('Preview').click();
      return panel.start();
    }
    await loadBoth();
    panel.add('halves', 'word\ntwo\n', 'csv');
    expect(await loadBoth()).toMatchObject({ 'Already there': 150 });
    // The run waits on its first file, and has not counted the second anew.
    const release = panel.gate.hold(first);
    await panel.button('Replace the old rows').click();
    await panel.page.locator('[aria-current=step]', { hasText: 'Load rows' }).waitFor();
    await panel.page.reload();
    expect(await panel.section('Progress').innerText()).toContain('150 of 151 rows');
    release();
    expect(await panel.counts()).toMatchObject({ Created: 1, 'Already there': 150 });
  });

  test('a blocked index pauses the run, with the cause and Resume in one message', async () => {
    const index = panel.add('blocked', IRIS);
    await cluster('PUT', `/${index}`, { settings: { 'index.blocks.write': true } });
    expect(await panel.load('blocked')).toMatchObject({ Created: 0, Rejected: 0 });
    const message = panel.page.getByRole('status').filter({ hasText: 'The run is paused' });
    expect(await message.innerText()).toMatch(/block/i);
    expect(await panel.barriers()).toEqual([]);
    await cluster('PUT', `/${index}/_settings`, { 'index.blocks.write': false });
    await message.getByRole('button', { name: 'Resume' }).click();
    await panel.sees(/^Every row is in/);
    expect(await panel.counts()).toMatchObject({ Created: 150 });
  });

  test('rows that OpenSearch rejects show its response, and Retry sends them alone', async () => {
    const index = panel.add('retried', parquet({ word: ['fine', 'refused'] }));
    const pipeline = (processors) => cluster('PUT', `/_ingest/pipeline/${index}`, { processors });
    await pipeline([{ fail: { if: "ctx.word == 'refused'", message: 'not this word' } }]);
    try {
      await panel.preview('retried');
      await panel.button('Advanced').click();
      await panel.field('Ingest pipeline').fill(index);
      expect(await panel.start()).toMatchObject({ Created: 1, Rejected: 1 });
      const cells = panel.section('1 rejected row').getByRole('row', { name: /"word": "refused"/ });
      expect(await cells.innerText()).toMatch(/^\s*2\s[^]*"reason": "not this word"/);
      await pipeline([]);
      await panel.button('Retry').click();
      await panel.sees(/^Every row is in/);
      expect(await wordsIn(index)).toEqual(['fine', 'refused']);
    } finally {
      await cluster('DELETE', `/_ingest/pipeline/${index}`);
    }
  });

  test.each([
    ['Replace', ['new']],
    ['Append', ['new', 'old', 'older']],
  ])('a changed file is held until %s', async (choice, words) => {
    const name = choice.toLowerCase();
    const index = panel.add(name, parquet({ word: ['old', 'older'] }));
    await panel.load(name);
    panel.add(name, parquet({ word: ['new'] }));
    await panel.load(name);
    await panel.sees('1 file is held');
    expect(await panel.button('Undo').count()).toBe(0);
    expect(await wordsIn(index)).toEqual(['old', 'older']);
    await panel.button(choice === 'Replace' ? 'Replace the old rows' : /^Add all its rows/).click();
    await panel.sees(/^Every row is in/);
    expect(await wordsIn(index)).toEqual(words);
  });

  test('undo gives the number first, and removes only what the run created', async () => {
    const index = panel.add('undone', parquet({ word: ['kept'] }));
    await panel.load('undone');
    panel.add('second', parquet({ word: ['one', 'two'] }));
    await panel.preview('second');
    await panel.field('Index name').fill(index);
    await panel.start();
    await panel.button('Undo').click();
    await panel.button('Remove 2 documents').click();
    await panel.sees('Undone: 2 documents removed');
    expect(await panel.counts()).toMatchObject({ 'In the index now': 1 });
    expect(await wordsIn(index)).toEqual(['kept']);
  });

  test('an undo that fails offers to undo again, not to resume', async () => {
    const index = panel.add('stuck', parquet({ word: ['one'] }));
    await panel.load('stuck');
    await cluster('PUT', `/${index}/_settings`, { 'index.blocks.write': true });
    await panel.button('Undo').click();
    await panel.button('Remove 1 document').click();
    await panel.button('Undo again').waitFor();
    expect(await panel.button('Resume').count()).toBe(0);
    await cluster('PUT', `/${index}/_settings`, { 'index.blocks.write': false });
    await panel.button('Undo again').click();
    await panel.sees('Undone: 1 document removed');
  });

  test('the history finds a run, a document leads to its row, and verify names a missing one', async () => {
    const index = panel.add('traced', parquet({ word: ['first', 'second', 'third'] }));
    await panel.load('traced');
    const { _id } = (await documentsIn(index)).find((hit) => hit._source.word === 'second');
    await panel.page.getByRole('tab', { name: 'Runs' }).click();

    await panel.field('Search by file').fill('traced');
    await panel.field('Status').selectOption('failed');
    await panel.sees('No run matches.');
    await panel.field('Status').selectOption('succeeded');
    await panel.page.reload();
    await panel.section('History').getByText(`${index}.parquet`).waitFor();
    expect(await panel.section('History').getByRole('link').count()).toBe(1);

    await panel.field('Document id').fill(_id);
    await panel.page.keyboard.press('Enter');
    await panel.sees(new RegExp(`Row 2 of .*${index}.parquet`));

    await cluster('DELETE', `/${index}/_doc/${_id}`);
    await cluster('POST', `/${index}/_doc?refresh=true`, { word: 'foreign' });
    await panel.field('Index to verify').fill(index);
    await panel.page.keyboard.press('Enter');
    await panel.sees('lacks 1 of 3 recorded rows');
    expect(await panel.barriers()).toEqual([]);
    expect(await panel.section('Verify an index').getByRole('row', { name: _id }).innerText()).toMatch(
      /\s2\s/,
    );
  });

  test('while the host is down the panel says so, and recovers', async () => {
    await panel.open();
    await panel.sees('Permissions');
    await panel.page.route(/\/runs\?/, (route) => route.abort(), { times: 1 });
    await panel.page.getByRole('tab', { name: 'Runs' }).click();
    expect(await panel.alert('the runs').innerText()).toContain('cannot be reached');
    await panel.button('Try again').click();
    await panel.section('History').getByRole('link').first().waitFor();
  });
});
