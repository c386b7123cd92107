/** No source is lost, and no copy of it leaks, whatever its writer, an edit or another flow does. */
import { appendFileSync, chmodSync, readFileSync, statSync, utimesSync } from 'fs';
import { join } from 'path';
import { request } from '../support/api';
import { eventually, flowScenes, folderFlow } from '../support/flows';
import { ask, newName, parquet, put, valuesOf } from '../support/loading';
import { filesIn, textsIn } from '../support/outputs';

const { scene, inbox, host } = flowScenes();
const aged = (path, minutes) => utimesSync(path, new Date(), Date.now() / 1000 - minutes * 60);
const STOCK = { source: { quietTime: undefined } };

describe('a file that cannot show that it is whole', () => {
  test('is not taken while it is empty, and all its rows arrive', async () => {
    const index = newName();
    const flow = await scene({}, { type: 'index', index }, STOCK);
    const path = put(join(flow.from, 'out.ndjson'), '');
    expect((await flow.once()).queue).toMatchObject({ settling: 1, done: 0, failed: 0 });
    aged(path, 120);
    await flow.once();
    expect(filesIn(flow.from)).toEqual(['out.ndjson']);
    appendFileSync(path, '{"v":1}\n');
    aged(path, 16);
    await flow.once();
    expect([await valuesOf(index, 'v'), filesIn(flow.from)]).toEqual([[1], []]);
  });

  test('waits while its last line is unfinished, and is removed only after a long quiet', async () => {
    const flow = await scene({}, { format: 'ndjson' }, STOCK);
    const path = put(join(flow.from, 'a.csv'), 'v\n1\n12');
    await flow.call('startFlow');
    await flow.reaches({ queue: { settling: 1, done: 0 } });
    appendFileSync(path, '345\n');
    await flow.reaches({ queue: { done: 1 } });
    expect(await flow.files('done')).toMatchObject([{ reason: expect.stringContaining('quietTime') }]);
    expect([textsIn(flow.to), filesIn(flow.from)]).toEqual([['{"v":1}\n{"v":12345}\n'], ['a.csv']]);
    aged(path, 16);
    await flow.reaches({ counts: { after: 1, destinations: [1] } });
    await flow.call('stopFlow');
    expect(filesIn(flow.from)).toEqual([]);
  });

  test('is removed by itself once the quiet is over, with no second run', async () => {
    const flow = await scene({}, { type: 'index', index: newName() }, { source: { quietTime: '3s' } });
    await flow.call('startFlow');
    put(join(flow.from, 'a.csv'), 'v\n1\n');
    await flow.reaches({ counts: { after: 1, rows: { created: 1, existing: 0 } } });
    await flow.call('stopFlow');
    const [{ run }] = await flow.files('done');
    expect((await request(host(), 'getRun', { run })).body.files[0].events.at(-1).event).toBe('deleted');
  });

  test('loads in a single pass with no last line break, while Parquet is removed at once', async () => {
    const source = { fileFilter: '.*', after: 'delete', quietTime: undefined };
    const { at, directory, index, once } = folderFlow({ source });
    aged(put(at('a.csv'), 'v\ntext'), 0.14);
    parquet({ v: ['parquet'] }, at('b.parquet'));
    expect([(await once()).code, await valuesOf(index, 'v')]).toEqual([0, ['parquet', 'text']]);
    expect(filesIn(directory)).toEqual(['a.csv']);
  });

  describe.each([
    ['load', {}],
    ['sync', { sync: { to: 'newest' } }],
  ])('and has waited since its %s', (_, destination) => {
    /** What is left once the quiet is over: the files, and why. */
    async function leftAfter(change) {
      const index = newName();
      const flow = await scene({}, { type: 'index', index, ...destination }, STOCK);
      const path = put(join(flow.from, 'a.csv'), 'v\n1\n');
      await flow.once();
      const [{ run }] = await flow.files('done');
      await change({ flow, index, run });
      aged(path, 16);
      await flow.once();
      return [filesIn(flow.from), (await flow.files('done'))[0].reason];
    }

    test('is removed if its rows are still there', async () => {
      expect(await leftAfter(() => undefined)).toEqual([[], undefined]);
    });

    test.each(
      Object.entries({
        'its run is undone': async ({ run }) => {
          await request(host(), 'undoRun', { run });
          await eventually(
            () => request(host(), 'getRun', { run }),
            ({ body }) => expect(body.status).toBe('undone'),
          );
        },
        'an undo has begun, and has removed nothing yet': ({ flow, run }) =>
          flow.editRecord(`run:${run}`, (record) => (record.status = 'undoing')),
        'its index is deleted': ({ index }) => ask('DELETE', index),
        'its index is made anew': async ({ index }) => {
          await ask('DELETE', index);
          await ask('POST', `${index}/_doc?refresh`, { v: 2 });
        },
      }),
    )('is kept if %s', async (_, change) => {
      expect(await leftAfter(change)).toEqual([['a.csv'], expect.stringContaining('rows have gone')]);
    });
  });
});

test('an archive and an output folder stay finished after edits, and after the flow is made again', async () => {
  const index = newName();
  const flow = await scene({ 'a.csv': 'v\n1\n' }, { type: 'index', index });
  const { source, destinations } = flow.definition;
  const within = (name) => ({ root: 'top', directory: `${source.directory}/${name}` });
  await flow.edit({
    source: { ...source, after: 'move', moveTo: within('done') },
    destinations: [...destinations, { type: 'folder', ...within('copies') }],
  });
  await flow.once();
  for (const change of [{ source: { ...source, after: 'move', moveTo: within('other') } }, {}]) {
    await flow.edit(change);
    await flow.once();
  }
  await flow.call('removeFlow');
  await request(host(), 'saveFlow', { flow: flow.definition });
  expect((await flow.once()).counts.source).toBe(0);
  expect(filesIn(flow.from)).toEqual(['copies/a.csv', 'done/a.csv']);
});

describe('two flows on one folder', () => {
  const beside = (flow, source) =>
    scene({}, {}, { source: { directory: flow.definition.source.directory, ...source } });

  test('a file is deleted only once both have it, or if the other does not want it', async () => {
    const fast = await scene({ 'a.log': 'a\n', 'b.txt': 'b\n' }, {});
    const slow = await beside(fast, { after: 'keep', fileFilter: '.*log' });
    await fast.once();
    expect(filesIn(fast.from)).toEqual(['a.log']);
    expect((await fast.files('done')).map(({ reason }) => reason)).toContainEqual(
      expect.stringContaining(slow.name),
    );
    await slow.once();
    await fast.once();
    expect([filesIn(fast.from), filesIn(fast.to), filesIn(slow.to)]).toEqual([
      [],
      ['a.log', 'b.txt'],
      ['a.log'],
    ]);
  });

  test('where one deletes and one moves, the file is moved, and both finish', async () => {
    const deleting = await scene({ 'a.log': 'a\n' }, {});
    const moveTo = { root: 'top', directory: `${deleting.definition.source.directory}/done` };
    const moving = await beside(deleting, { after: 'move', moveTo, recursive: false });
    await deleting.edit({ source: { ...deleting.definition.source, recursive: false } });
    for (const flow of [deleting, moving, deleting]) await flow.once();
    expect([filesIn(deleting.from), filesIn(deleting.to), filesIn(moving.to)]).toEqual([
      ['done/a.log'],
      ['a.log'],
      ['a.log'],
    ]);
    expect(await deleting.files()).toMatchObject([{ state: 'done', after: 'deleted' }]);
  });
});

describe('a file that changes', () => {
  test('stays listed when it is mended and retried, and its error clears', async () => {
    const flow = await scene(
      { 'a.csv': 'a,b\n1,2,3\n4,5\n' },
      { format: 'ndjson' },
      { source: { interval: '1h', settleTime: '300ms' } },
    );
    await flow.call('startFlow');
    await flow.reaches({ queue: { failed: 1 }, lastError: { message: expect.stringContaining('a.csv') } });
    put(join(flow.from, 'a.csv'), 'a,b\n1,2\n');
    await flow.call('retryFlowFiles');
    const lengths = new Set();
    const files = () => flow.files().then((all) => (lengths.add(all.length), all));
    await eventually(files, (all) => expect(all).toMatchObject([{ state: 'done' }]));
    expect([[...lengths], (await flow.call('stopFlow')).status.lastError]).toEqual([[1], undefined]);
  });

  test("replaces the flow's own copy of its bad content, in every partition", async () => {
    const others = [
      { type: 'folder', root: 'top', directory: newName(), format: 'avro', partitionBy: ['v'] },
    ];
    const flow = await scene(
      { 'a.csv': 'k,typo\nx,1\ny,2\n' },
      { format: 'ndjson', partitionBy: ['k'] },
      { others },
    );
    expect((await flow.once()).queue.failed).toBe(1);
    put(join(flow.from, 'a.csv'), 'k,v\nx,3\n');
    expect((await flow.once()).queue).toMatchObject({ done: 1, failed: 0 });
    expect([filesIn(flow.to), textsIn(flow.to)]).toEqual([['k=x/a.ndjson'], ['{"v":3}\n']]);
  });

  test('replaces its copy when it grows, is held otherwise, and never replaces what another wrote', async () => {
    const flow = await scene({ 'a.log': 'one\n' }, {}, { source: { after: 'keep' } });
    const after = async (text) => {
      if (text) put(join(flow.from, 'a.log'), text);
      await flow.once();
      return [textsIn(flow.to)[0], (await flow.files())[0].held];
    };
    await after('');
    expect(await after('one\ntwo\n')).toEqual(['one\ntwo\n', undefined]);
    expect(await after('other\n')).toEqual(['one\ntwo\n', true]);
    await flow.call('retryFlowFiles', { onChange: 'replace' });
    expect(await after('')).toEqual(['other\n', undefined]);
    put(join(flow.to, 'a.log'), 'theirs\n');
    expect(await after('other\nmore\n')).toEqual(['theirs\n', undefined]);
  });
});

describe('merges', () => {
  test('a flow that is removed and made again merges only what is new', async () => {
    const flow = await scene({ 'a.log': 'one\n' }, { merge: {} }, { source: { after: 'keep' } });
    await flow.once();
    await flow.call('removeFlow');
    await request(host(), 'saveFlow', { flow: flow.definition });
    put(join(flow.from, 'b.log'), 'two\n');
    expect([(await flow.once()).queue.done, textsIn(flow.to)]).toEqual([2, ['one\n', 'two\n']]);
  });

  test('a copy that waits is private and unreadable, and goes when its file is discarded', async () => {
    const processors = [{ type: 'drop_columns', properties: { columns: ['pin'] } }];
    const flow = await scene(
      { 'a.csv': 'v,pin\n1,MARKER\n' },
      { format: 'ndjson', merge: {} },
      { processors },
    );
    chmodSync(inbox, 0o755);
    await flow.call('startFlow');
    await flow.reaches({ queue: { merging: 1 } });
    await flow.call('stopFlow');
    const copies = () => filesIn(inbox).filter((path) => path.startsWith(flow.name));
    const copy = join(inbox, copies()[0]);
    expect([copy, join(copy, '..')].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    expect(readFileSync(copy).includes('MARKER')).toBe(false);
    await flow.call('discardFlowFiles', { ids: (await flow.files()).map(({ id }) => id) });
    expect(copies()).toEqual([]);
  });

  test('a claim by a merge that has ended does not leave its file stuck', async () => {
    const flow = await scene({ 'a.log': 'one\n' }, { merge: {} });
    await flow.call('startFlow');
    await flow.reaches({ queue: { merging: 1 } });
    await flow.call('stopFlow');
    const [{ id }] = await flow.files();
    await flow.editRecord(`flow_file:${id}`, ({ sent }) => (sent.mergeInputs[0].merge = 'flow_merge:ended'));
    expect([(await flow.once()).queue.done, textsIn(flow.to)]).toEqual([1, ['one\n']]);
  });
});
