import { gzipSync } from 'zlib';
import { hosts } from '../support/hosts';
import { workbook, zipOf } from '../support/xlsx';
import { FlowsPanel } from './support/flows';
import { documentsIn, parquet } from './support/panel';

describe.each(hosts)('other formats in $name', (host) => {
  const panel = new FlowsPanel(host);
  const sourcesIn = async (index) => (await documentsIn(index)).map((hit) => hit._source);

  test('the order of dates is settled inside the error, and a flow keeps it', async () => {
    const index = panel.add('dates', 'day,zip\n01/02/2024,00501\n', 'csv');
    await panel.preview('dates');
    expect(await panel.button('Load').isDisabled()).toBe(true);
    expect(await panel.alert('will not load').innerText()).toMatch(/month comes first\.\s+Day first/);
    await panel.alert('will not load').getByRole('button', { name: 'Day first' }).click();
    await panel.start();
    await panel.link('Keep watching this folder').click();
    expect(await panel.field('Order of dates').inputValue()).toBe('dmy');
    await panel.save('dates');
    panel.write(`dates/more/${index}.csv`, 'day,zip\n03/04/2024,02134\n');
    await panel.link('Edit').click();
    await panel.page.getByRole('switch', { name: 'Include subfolders' }).click();
    await panel.save('dates');
    await panel.button('Run once').click();
    await panel.sees('1 row created, 1 already there');
    expect((await sourcesIn(index)).sort((a, b) => a.zip.localeCompare(b.zip))).toEqual([
      { day: '2024-02-01', zip: '00501' },
      { day: '2024-04-03', zip: '02134' },
    ]);
  });

  test('an encoding is picked inside the error, and a ragged row shows its line', async () => {
    const index = panel.add(
      'latin',
      Buffer.from('name;price\nCafé;1,5\n\nTea;2;3\nMüsli;2,25\n', 'latin1'),
      'csv',
    );
    await panel.preview('latin');
    await panel.page.getByRole('row', { name: /Windows-1252.* Café;1,5/ }).waitFor();
    await panel.alert('will not load').getByLabel('Encoding').selectOption('windows-1252');
    await panel.section('First rows').getByText('Café').waitFor();
    await panel.sees('Some rows will be rejected, such as line 4');
    expect(await panel.start()).toMatchObject({ Created: 2, Rejected: 1 });
    const row = panel.section('1 rejected row').getByRole('row', { name: 'Line 4' });
    expect(await row.innerText()).toContain('Tea;2;3');
    expect(await sourcesIn(index)).toContainEqual({ name: 'Müsli', price: 2.25 });
  });

  test('an uploaded file takes its names and types from a chosen schema', async () => {
    const index = panel.index('typed');
    const fields = [
      { name: 'code', type: 'string' },
      { name: 'visits', type: 'long' },
    ];
    const choose = (label: string, name: string, buffer: Buffer) =>
      panel.field(label).setInputFiles({ name, mimeType: 'application/octet-stream', buffer });
    await panel.open();
    await panel.sees(/CSV, TSV, NDJSON and JSON/);
    await choose('Files to upload', `${index}.tsv.gz`, gzipSync('12\t3\n45\t6\n'));
    await panel.button('Advanced').click();
    await choose(
      'Avro schema file',
      'visits.avsc',
      Buffer.from(JSON.stringify({ type: 'record', name: 'Visit', fields })),
    );
    await panel.field('Name of visits').waitFor();
    expect(await panel.barriers()).toEqual([]);
    await panel.page.reload();
    expect(await panel.start()).toMatchObject({ Created: 2 });
    expect(await sourcesIn(index)).toContainEqual({ code: '12', visits: 3 });
  });

  test('the rows of a text file that is too large to count are shown as an estimate', async () => {
    panel.add('large', `n,words\n${`1,${'word '.repeat(200)}\n`.repeat(40_000)}`, 'csv');
    await panel.preview('large');
    await panel.button('Load about 40,000 rows').waitFor();
  });

  test('a folder gives its Parquet files until another format is chosen', async () => {
    panel.add('both', parquet({ n: [1] }));
    panel.write(`both/${panel.index('lines')}.ndjson`, '{"n":2}\n{"n":3}\n');
    panel.write(`both/text/${panel.index('array')}.json`, '[{"n":4},{"n":5},{"n":6},{"n":7}]');
    await panel.open('#/pick?path=both');
    await panel.button('Preview this folder').click();
    await panel.button('Load 1 row').waitFor();

    await panel.open('#/pick?path=both/text');
    await panel.button('Clear').click();
    await panel.button('Preview this folder').click();
    await panel.button('Look for all formats').click();
    await panel.button('Load 4 rows').waitFor();

    await panel.open('#/pick?path=both');
    await panel.button('Clear').click();
    await panel.field('From folders, take').selectOption('NDJSON files');
    await panel.page.getByRole('switch', { name: 'Include subfolders' }).click();
    await panel.button('Preview this folder').click();
    expect(await panel.start()).toMatchObject({ Created: 2 });
  });

  test('the preview names what a folder does not give, and takes it at a click', async () => {
    panel.add('mixed', parquet({ n: [1] }));
    panel.write('mixed/more.zip', zipOf({ [`${panel.index('member')}.csv`]: 'n\n2\n3\n' }));
    await panel.open('#/pick?path=mixed');
    await panel.button('Preview this folder').click();
    await panel.sees(/1 file was passed over: .*more\.zip/);
    await panel.button('Look for all formats').click();
    await panel.button('Load 3 rows').waitFor();

    await panel.open('#/pick?path=mixed');
    await panel.link('(look inside)').click();
    await panel.sees(`${panel.index('member')}.csv`);
  });

  test('the sheet of an uploaded workbook is chosen inside the error', async () => {
    const index = panel.index('book');
    const buffer = workbook({ Jan: [['n'], [1]], Feb: [['n'], [2]] });
    await panel.open();
    await panel
      .field('Files to upload')
      .setInputFiles({ name: `${index}.xlsx`, mimeType: 'application/octet-stream', buffer });
    await panel.alert('will not load').getByRole('button', { name: 'Read "Jan"' }).click();
    await panel.sees('The sheet "Jan" is read');
    await panel.button('Read "Feb"').click();
    await panel.sees('The sheet "Feb" is read');
    expect(await panel.start()).toMatchObject({ Created: 1 });
    expect(await sourcesIn(index)).toEqual([{ n: 2 }]);
  });

  test('a folder destination converts, partitions and merges, and shows the sizes', async () => {
    panel.write('sites/a.csv', 'site,n\noslo,1\nrome,2\n');
    panel.write('sites/b.csv', 'site,n\noslo,3\n');
    const destinations = [{ type: 'folder', root: 'data', directory: 'lake' }];
    await panel.saveFlow('sites', { destinations });
    await panel.open('#/flow_editor?name=sites');
    await panel.button('How to read').click();
    await panel.field('Format').selectOption('CSV');
    await panel.field('Write as').selectOption('ORC');
    await panel.field('Stripe size').fill('8MB');
    await panel.field('Write as').selectOption('Parquet');
    await panel.field('Compression').selectOption('zstd');
    await panel.button('Add column').click();
    await panel.field('column 1').fill('site');
    await panel.page.getByRole('switch', { name: 'Merge small files' }).click();
    await panel.field('Waiting files').fill('2');
    await panel.button('Dry run').click();
    await panel.sees(/^2 rows, in 2 partitions, 21 B before, [\d.]+ K?B after$/);

    expect((await panel.save('sites')).destinations[0]).toMatchObject({
      format: 'parquet',
      compression: 'zstd',
      partitionBy: ['site'],
      merge: { files: 2, age: '5m' },
    });
    await panel.stageShows('Folder source', 'CSV');
    await panel.stageShows('Folder 1', 'As Parquet (zstd)');
    await panel.button('Run once').click();
    await panel
      .group('Folder 1')
      .getByText(/^35 B before, /)
      .waitFor();
    await panel.sees(/^3 rows, merged from 2 files, in 2 partitions/);
  });
});
