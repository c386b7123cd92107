import { exec } from 'child_process';
import fs from 'fs';
import path from 'path';
import { promisify } from 'util';
import { scratchFolder } from '../../scripts/lib/cache';
import { hosts } from '../support/hosts';
import { needs } from '../support/needs';
import { FlowsPanel } from './support/flows';
import { documentsIn, fixture, IRIS, parquet } from './support/panel';

describe.each(hosts)('operating flows in $name', (host) => {
  const panel = new FlowsPanel(host);
  const wordsIn = async (index) => (await documentsIn(index)).map((hit) => hit._source.word).sort();

  async function runOnce() {
    const answered = panel.page.waitForResponse(/\/once$/);
    await panel.button('Run once').click();
    await answered;
  }

  test('with no flows yet it says so, and an unknown one leads back to the list', async () => {
    await panel.open('#/flow?name=unknown');
    expect(await panel.alert('Could not get the flow').innerText()).toContain('unknown');
    await panel.button('Show all flows').click();
    await panel.sees('There are no flows yet');
  });

  test('a flow is checked, tried, started, counted live, stopped and deleted', async () => {
    const index = panel.add('watched', IRIS);
    await panel.saveFlow('watched', { description: '<b id="injected">Flowers</b>' });
    await panel.open('#/flow?name=watched');
    await panel.sees('<b id="injected">Flowers</b>');
    await panel.button('Check').click();
    await panel.sees('The flow is ready to start');
    await panel.button('Dry run').click();
    await panel.sees(`Goes to ${index}`);
    expect(await panel.section('Try it out').innerText()).toMatch(/sepal\.length[^]*5\.1/);
    expect(await panel.api(`/index?index=${index}`)).toMatchObject({ exists: false });

    await panel.page.getByRole('tab', { name: 'Flows' }).click();
    await panel.link('Open').waitFor();
    await panel.button('Start').press('Enter');
    await panel.sees('150 rows created');
    expect(await panel.barriers()).toEqual([]);
    const release = panel.gate.hold(panel.index('later'));
    panel.write(`watched/${panel.index('later')}.parquet`, parquet({ word: ['late'] }));
    await panel.stageShows('Queue', '1 in progress');
    release();
    await panel.stageShows('Index 1', '2 files');
    await panel.stageShows('Folder source', '2 files');
    expect(await wordsIn(panel.index('later'))).toEqual(['late']);

    await panel.link('Open').click();
    await panel.button('Delete').click();
    expect(await panel.button('Delete the flow').isDisabled()).toBe(true);
    await panel.button('Keep it').click();
    await panel.button('Stop').click();
    await panel.button('Start').waitFor();
    await panel.button('Delete').click();
    await panel.button('Delete the flow').click();
    await panel.sees('There are no flows yet');
    expect(await documentsIn(index)).toHaveLength(150);
  });

  test('a flow that fails its check says why, and does not start', async () => {
    await panel.saveFlow('nowhere');
    await panel.open('#/flow?name=nowhere');
    await panel.button('Check').click();
    await panel.sees('source: 1 problem');
    await panel.button('Start').click();
    expect(await panel.alert('The flow was left as it was').innerText()).toContain('nowhere');
    expect((await panel.api('/flows/nowhere')).status.state).toBe('stopped');
  });

  test('the failure queue names the cause, and a file can be retried or discarded', async () => {
    const index = panel.add('failing', parquet({ word: ['rescued'] }));
    panel.write('failing/<img src=x>.parquet', fixture('really_csv'));
    const processors = [{ type: 'drop_columns', properties: { columns: ['absent'] } }];
    const { revision, flow } = await panel.saveFlow('failing', { processors });
    await panel.open('#/flow?name=failing');
    await runOnce();
    await panel.link('2 files failed').click();
    await panel.sees(/^Last error/);
    await panel.page.reload();
    const row = (name) => panel.section('Files').getByRole('row', { name });
    expect(await row('<img src=x>.parquet').innerText()).toMatch(/not a Parquet file/i);
    expect(await row(index).innerText()).toContain('absent');
    expect(await panel.barriers()).toEqual([]);

    await panel.button(/^Discard .*<img/).click();
    await panel.button('Discard it').click();
    await panel.button('Start').waitFor();
    await panel.api('/flows', { flow: { ...flow, processors: [] }, revision });
    await panel.button(new RegExp(`^Retry .*${index}`)).click();
    await panel.sees('The failure queue is empty.');
    await runOnce();
    await panel.page.getByRole('tab', { name: 'Done (1)' }).click();
    await panel.link('Show its run').click();
    expect(await panel.counts()).toMatchObject({ Created: 1 });
    expect(await panel.link('Keep watching this folder').count()).toBe(0);
  });

  test('a changed file waits in the failure queue for Replace', async () => {
    const index = panel.add('changed', parquet({ word: ['old', 'older'] }));
    await panel.saveFlow('changed');
    await panel.open('#/flow?name=changed');
    await panel.button('Start').click();
    await panel.stageShows('Index 1', '1 file');
    panel.add('changed', parquet({ word: ['new'] }));
    await panel.link('1 file failed').click();
    await panel.button(/^Replace /).click();
    await panel.stageShows('Index 1', '2 files');
    expect(await wordsIn(index)).toEqual(['new']);
  });

  test('a file that is discarded while it waits to merge stays out of the merge', async () => {
    const write = (word: string) => panel.write(`merged/${word}.parquet`, parquet({ word: [word] }));
    ['kept', 'unwanted'].forEach(write);
    const lake = { type: 'folder', root: 'data', directory: 'lake', format: 'parquet', merge: { files: 3 } };
    await panel.saveFlow('merged', { destinations: [lake] });
    await panel.open('#/flow?name=merged');
    await panel.button('Start').click();
    await panel.page.getByRole('tab', { name: 'Waiting to merge (2)' }).click();
    await panel.button('Discard unwanted.parquet').click();
    expect(await panel.barriers()).toEqual([]);
    await panel.button('Discard it').click();
    await panel.sees('1 file discarded');
    await panel.stageShows('Queue', '1 waiting to merge');

    ['third', 'fourth'].forEach(write);
    await panel.page.getByRole('tab', { name: 'Done (3)' }).click();
    await panel.sees(/^3 rows, merged from 3 files/);
    await panel.button('Stop').click();
    await panel.button('Start').waitFor();
    await panel.open('#/pick?path=lake');
    await panel.button('Preview this folder').click();
    await panel.field('Index name').fill(panel.index('lake'));
    await panel.start();
    expect(await wordsIn(panel.index('lake'))).toEqual(['fourth', 'kept', 'third']);
  });

  test('discarding a file of a merge that cannot finish fails all its files, and says so', async () => {
    ['x', 'y'].forEach((k) => panel.write(`blocked/${k}.parquet`, parquet({ k: [k], n: [1] })));
    panel.write('parts/k=y', 'a file where the folder belongs');
    const parts = { type: 'folder', root: 'data', directory: 'parts', format: 'orc', partitionBy: ['k'] };
    await panel.saveFlow('blocked', { destinations: [{ ...parts, merge: {} }] });
    await panel.open('#/flow?name=blocked&files=merging');
    await runOnce();
    await panel.sees('To give the merge up');
    await panel.button('Start').waitFor();
    await panel.button('Discard x.parquet').click();
    await panel.button('Discard it').click();
    await panel.sees('Its merge has ended.');
    await panel.link('2 files failed').click();
    await panel.button('Append x.parquet').waitFor();
  });

  needs('curl').test(
    'the curl command posts a file, which is shown as unmatched until a destination takes it',
    async () => {
      const index = panel.index('posted');
      const destinations = [{ type: 'index', index, when: "${http.header.feed:equals('words')}" }];
      await panel.saveFlow('posted', { source: { type: 'http' }, destinations });
      await panel.open('#/flow?name=posted');
      await panel.button('Dry run').click();
      await panel.sees('It matches no destination');
      await panel.button('Add header').click();
      await panel.field('Name of header 2').fill('feed');
      await panel.field('Value of header 2').fill('words');
      await panel.button('Dry run').click();
      await panel.sees(`Goes to ${index}`);

      const text = (label) => panel.group(label).locator('code').innerText();
      expect(await panel.barriers()).toEqual([]);
      const address = `${panel.host.apiUrl}/intake/posted`;
      expect(await text('Address')).toBe(address);
      expect(await text('PowerShell')).toContain(`-Uri '${address}'`);
      const cwd = scratchFolder('sender');
      fs.writeFileSync(path.join(cwd, 'data.parquet'), parquet({ word: ['sent'] }));
      const { stdout } = await promisify(exec)(await text('curl'), { cwd });
      expect(JSON.parse(stdout)).toMatchObject({ repeated: false });

      await panel.stageShows('Queue', '1 waiting');
      await panel.button('Start').click();
      await panel.link('1 file matched no destination').click();
      await panel.section('Files').getByRole('button', { name: 'Attributes' }).click();
      await panel.sees('http.header.filename: data.parquet');
      await panel.link('Edit').click();
      await panel.field('Condition').fill('');
      await panel.save('posted');
      await panel.link('1 file matched no destination').click();
      await panel.button(/^Retry all/).click();
      await panel.sees('1 row created');
      expect(await wordsIn(index)).toEqual(['sent']);
    },
  );
});
