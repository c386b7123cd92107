import fs from 'fs';
import { inProject } from '../../scripts/lib/project';
import { hosts } from '../support/hosts';
import { FlowsPanel } from './support/flows';
import { documentsIn, IRIS, parquet } from './support/panel';

describe.each(hosts)('editing flows in $name', (host) => {
  const panel = new FlowsPanel(host);
  const inside = (group: string, label: string) => panel.group(group).getByLabel(label, { exact: true });
  const sourcesIn = async (index) => (await documentsIn(index)).map((hit) => hit._source);

  async function addProcessor(name: string) {
    await panel.field('Processor to add').selectOption(name);
    await panel.button('Add processor').click();
  }

  test('a flow made in the form survives a reload, and does what the form said', async () => {
    panel.write('formed/north.parquet', parquet({ word: ['cold'], secret: ['x'], card: ['123456'] }));
    await panel.open('#/flows');
    await panel.link('New flow').click();
    await panel.field('Name').fill('formed');
    await panel.field('Directory').fill('formed');
    await panel.field('Afterwards').selectOption('move');
    await panel.button('Add rule').click();
    await panel.field('condition 1').fill("${filename:startsWith('north')}");
    await panel.button('Add attribute').click();
    await panel.field('Name of attribute 1').fill('site');
    await panel.field('Value of attribute 1').fill('oslo');
    await addProcessor('add_field');
    await inside('Step 1: add_field', 'Name').fill('city');
    await inside('Step 1: add_field', 'Value').fill('${site:toUpper()}');
    await addProcessor('drop_columns');
    await panel.button('Add entry').click();
    await panel.field('entry 1').fill('secret');
    await panel.button('Move Step 2: drop_columns up').press('Enter');
    await addProcessor('mask');
    await panel.group('Step 3: mask').getByRole('button', { name: 'Add entry' }).click();
    await inside('Step 3: mask', 'entry 1').fill('card');
    await inside('Step 3: mask', 'Method').selectOption('last');
    await panel.field('Index name').fill(panel.index('${site}'));
    await panel.field('Condition').fill('${site:isEmpty():not()}');

    await panel.page.reload();
    expect(await inside('Step 1: drop_columns', 'entry 1').inputValue()).toBe('secret');
    await panel.save('formed');
    await panel.button('Run once').click();
    await panel.stageShows('Move', '1 file');
    await panel.stageShows('Rules', '1 file');
    await panel.stageShows('Processors', '1 file');
    expect(await sourcesIn(panel.index('oslo'))).toEqual([{ word: 'cold', card: '**3456', city: 'OSLO' }]);
  });

  test('every setting passes through the form and the YAML unchanged', async () => {
    const { flow } = await panel.saveFlow('whole', {
      source: {
        ...{ type: 'folder', root: 'data', directory: 'in', recursive: false, hiddenFiles: true },
        ...{
          fileFilter: 'a.*',
          pathFilter: 'b.*',
          minAge: '1m',
          maxAge: '2d',
          minSize: '1KB',
          maxSize: '1GB',
        },
        ...{ filesPerPoll: 3, order: 'newest', after: 'move', moveTo: { root: 'data', directory: 'out' } },
      },
      read: { format: 'csv', delimiter: '\t', header: false, skipLines: 0, encoding: 'latin2', nulls: ['-'] },
      rules: {
        policy: 'clone',
        defaults: { constructor: 'two\nlines', no: '007' },
        rules: [{ name: 'a: b', when: ["${path:equals('#')}"], set: { site: 'null' } }],
      },
      processors: [
        { type: 'filter_rows', properties: { column: 'n', operator: 'in', values: ['1', 'true'] } },
      ],
      destinations: [
        { type: 'index', id: 'n', operation: 'index', fields: { n: { name: 'm' } }, timeZone: 'Asia/Tokyo' },
        {
          type: 'index',
          name: 'copy',
          index: 'copies',
          when: 'true',
          onChange: 'append',
          settings: { codec: 'zlib' },
        },
        {
          type: 'folder',
          root: 'data',
          format: 'orc',
          stripeSize: '8MB',
          partitionBy: ['n'],
          merge: { age: '1h' },
        },
      ],
    });
    await panel.open('#/flow_editor?name=whole');
    expect(await panel.field('Value of default 1').inputValue()).toBe('two\nlines');
    expect(await panel.barriers()).toEqual([]);
    await panel.field('Description').fill('from the form');
    await panel.editAs('YAML');
    const yaml = panel.field('The flow as YAML');
    const edited = `# Mine\n${(await yaml.inputValue()).replace('filesPerPoll: 3', 'filesPerPoll: 4')}`;
    await yaml.fill(edited);
    await panel.editAs('Form');
    expect(await panel.field('Files per poll').inputValue()).toBe('4');
    await panel.editAs('YAML');
    expect(await yaml.inputValue()).toBe(edited);
    await panel.editAs('Form');
    await panel.field('Files come from').selectOption('http');
    await panel.field('Files come from').selectOption('folder');
    expect(await panel.save('whole')).toEqual({
      ...flow,
      description: 'from the form',
      source: { ...flow.source, filesPerPoll: 4 },
    });
  });

  test("a custom processor's form comes from its properties", async () => {
    await panel.open('#/flow_editor');
    await addProcessor('shout');
    await panel.sees('<b id="injected">What</b> to append.');
    expect(await panel.field('Marks').getAttribute('placeholder')).toBe('!!!');
    await panel.field('Times').fill('2');
    expect((await panel.save('new-flow')).processors).toEqual([{ type: 'shout', properties: { times: 2 } }]);
  });

  test('what is wrong is named, and nothing typed is lost', async () => {
    await panel.open('#/flow_editor');
    await panel.field('Name').fill('faulty');
    await panel.field('Index name').fill('${filename:shout()}');
    await panel.button('Save').click();
    expect(await panel.alert('The flow was not saved').innerText()).toContain('shout');

    for (const line of [1, 2]) {
      await panel.button('Add default').click();
      await panel.field(`Name of default ${line}`).fill('site');
    }
    await panel.sees('The name "site" is given twice.');
    await panel.button('Save').and(panel.page.locator(':disabled')).waitFor();
    await panel.button('Remove default 2').click();

    await panel.editAs('YAML');
    await panel.field('The flow as YAML').fill('name: [');
    await panel.editAs('Form');
    expect(await panel.alert('to see the form').innerText()).toContain('not YAML');
    await panel.page.reload();
    expect(await panel.field('The flow as YAML').inputValue()).toBe('name: [');
  });

  test("somebody else's edit is not overwritten", async () => {
    const { flow, revision } = await panel.saveFlow('shared');
    await panel.open('#/flow_editor?name=shared');
    await panel.field('Description').fill('mine');
    await panel.api('/flows', { flow: { ...flow, description: 'theirs' }, revision });
    await panel.button('Save').click();
    await panel.alert('The flow was not saved').waitFor();
    await panel.button('Discard changes').click();
    await panel.link('Edit').click();
    expect(await panel.field('Description').inputValue()).toBe('theirs');
  });

  test('"Keep watching this folder" carries the options of a load, and adds no row twice', async () => {
    const index = panel.index('renamed');
    panel.add('kept', parquet({ word: ['first'] }));
    await panel.preview('kept');
    await panel.field('Index name').fill(index);
    await panel.field('Name of word').fill('term');
    await panel.start();
    await panel.link('Keep watching this folder').click();
    expect(await panel.field('Index name').inputValue()).toBe(index);
    await panel.save('kept');
    panel.write('kept/next.parquet', parquet({ word: ['second'] }));
    await panel.button('Run once').click();
    await panel.stageShows('Index 1', '2 files');
    expect((await sourcesIn(index)).map(({ term }) => term).sort()).toEqual(['first', 'second']);
  });

  test('options chosen for one data set of a folder stay with it', async () => {
    const other = panel.add('several', parquet({ word: ['plain'] }));
    panel.write("several/+It's one, two/day=1/part-0.parquet", parquet({ word: ['special'] }));
    const index = panel.index('special');
    const sources = [{ root: 'data', path: 'several' }];
    const { run } = await panel.api('/runs', { sources, plans: { "it's_one_two": { index } } });
    await panel.open(`#/run?id=${run}`);
    await panel.link('Keep watching this folder').click();
    await panel.button('Dry run').click();
    await panel.sees('Dry run of 2 files');
    const targets = await panel.page.getByText(/^Goes to/).allInnerTexts();
    expect(targets.sort()).toEqual([`Goes to ${other} (Other files)`, `Goes to ${index} (it's_one_two)`]);
  });

  test('a NiFi export opens with what was not carried over, and loads once it has a root', async () => {
    const index = panel.add('nifi', IRIS);
    const definition = JSON.parse(
      fs.readFileSync(inProject('test/fixtures/nifi/folder_to_index.json'), 'utf8'),
    );
    definition.flowContents.processors.push({
      identifier: 'mail',
      name: '<b>Tell us</b>',
      type: 'org.apache.nifi.processors.standard.PutEmail',
      properties: {},
    });
    const choose = (text: string) =>
      panel
        .field('NiFi flow definition')
        .setInputFiles({ name: 'flow.json', mimeType: 'application/json', buffer: Buffer.from(text) });
    await panel.open('#/flows');
    await panel.link('Import from NiFi').click();
    await choose('<template/>');
    await panel.alert('Could not import the file').waitFor();
    expect(await panel.barriers()).toEqual([]);
    await choose(JSON.stringify(definition));
    await panel.sees('1 thing was not carried over');
    await panel.page.reload();
    await panel.sees('<b>Tell us</b>: PutEmail');

    await panel.field('Root').selectOption('data');
    await panel.field('Directory').fill('nifi');
    await panel.save('parquet-folder-to-opensearch');
    await panel.button('Run once').click();
    await panel.sees('150 rows created');
    expect(await documentsIn(index)).toHaveLength(150);
  });
});
