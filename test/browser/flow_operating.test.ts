import { standalone } from '../support/host';
import { FlowsPanel } from './support/flows';
import { parquet } from './support/panel';

const panel = new FlowsPanel(standalone);

test('an edit that was left is gone, and one that a reload brings back says that it is not saved', async () => {
  panel.write('left/a.parquet', parquet({ word: ['a'] }));
  await panel.saveFlow('left');
  await panel.open('#/flow?name=left');
  await panel.link('Edit').click();
  await panel.field('Afterwards').selectOption('delete');
  await panel.page.reload();
  await panel.sees('These changes are not saved');
  await panel.page.goBack();
  await panel.link('Edit').click();
  expect(await panel.field('Afterwards').inputValue()).toBe('keep');

  await panel.field('Schedule').fill('0 2 * * *');
  await panel.field('Schedule: time zone').fill('Europe/Oslo');
  await panel.field('Expect a file every').fill('26h');
  expect(await panel.save('left')).toMatchObject({
    source: { after: 'keep', schedule: { cron: '0 2 * * *', timeZone: 'Europe/Oslo' } },
    alerts: { expectEvery: '26h' },
  });
  await panel.button('Who changed the flow').click();
  await panel.button('Revision 1').click();
  expect(await panel.field('YAML of revision 1').inputValue()).not.toContain('Oslo');
});

test('a waiting post keeps its flow from being deleted, until it is discarded', async () => {
  await panel.saveFlow('posted', { source: { type: 'http' } });
  await fetch(`${panel.host.apiUrl}/intake/posted`, { method: 'POST', body: 'v\n1\n' });
  await panel.open('#/flow?name=posted&files=queued');
  await panel.sees('Waiting (1)');
  await panel.button('Delete').click();
  await panel.sees('Run the flow or discard them first');
  expect(await panel.button('Delete the flow').isDisabled()).toBe(true);
  await panel.button('Keep it').click();
  await panel.button('Discard posted').click();
  await panel.button('Discard it').click();
  await panel.sees('Waiting (0)');
  await panel.button('Delete').click();
  await panel.button('Delete the flow').click();
  await panel.link('New flow').waitFor();
});

test("the chart, a file's events and the dry run of a failed file", async () => {
  panel.write('charted/good.parquet', parquet({ word: ['a', 'b'] }));
  panel.write('charted/bad.parquet', 'not parquet');
  await panel.saveFlow('charted', {
    destinations: [{ type: 'folder', root: 'data', directory: 'out', format: 'orc' }],
  });
  await panel.open('#/flow?name=charted&files=failed');
  await panel.button('Run once').click();
  await panel.page.getByRole('img', { name: 'Rows written: 2' }).waitFor();
  await panel.button('What became of a file').click();
  await panel.field('Part of its name').fill('GOOD');
  await panel
    .section('History')
    .getByRole('row', { name: /good.parquet.*to data\/out\/good.orc/ })
    .waitFor();
  panel.write('charted/bad.parquet', parquet({ word: ['c'] }));
  await panel.button('Dry run bad.parquet').click();
  await panel.sees('word: string');
  await panel.sees('in data/out');
});

test('"Keep watching" after a load of one file sends later files to the same index', async () => {
  const index = panel.index('single');
  panel.write(`single/${index}.parquet`, parquet({ word: ['a'] }));
  const { run } = await panel.api('/runs', { sources: [{ root: 'data', path: `single/${index}.parquet` }] });
  await panel.open(`#/run?id=${run}`);
  await panel.link('Keep watching this folder').click();
  expect(await panel.field('Index name').inputValue()).toBe(index);
});
