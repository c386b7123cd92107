/** A flow calls the same job as a person: posts that are mended or repeated, copies, and data sets that change. */
import { appendFileSync, existsSync, rmSync } from 'fs';
import { join } from 'path';
import { add, commit, inlineVector, protocol, remove, schema } from '../support/delta';
import { flowScenes, saveFlow } from '../support/flows';
import { ask, newName, parquet, put, report, valuesById, valuesOf } from '../support/loading';

const { scene, host } = flowScenes();
let index;
beforeEach(() => (index = newName()));

describe('a post', () => {
  const stamped = [{ type: 'add_field', properties: { name: 'uuid', value: '${uuid}' } }];
  async function postFlow(destination = {}, processors = []) {
    const flow = await saveFlow(host(), {
      source: { type: 'http' },
      processors,
      destinations: [{ type: 'index', index, ...destination }],
    });
    const once = () => flow.call('runFlowOnce').then(() => flow.reaches({ once: false, instances: 0 }));
    return {
      ...flow,
      once,
      send: (rows, filename = 'a.csv') => flow.post(`k,v\n${rows.join('\n')}\n`, { filename }),
    };
  }
  const [BAD, MENDED] = [
    ['1,a', '2,b,oops', '3,c', '4,d'],
    ['1,a', '2,b', '3,c', '4,d'],
  ];

  test.each([
    ['later, under another name', {}, stamped, true],
    ['before the first was loaded', {}, [], false],
    ['with an id column', { id: 'k' }, [], true],
  ])('that is mended %s replaces the one that failed', async (_, destination, processors, inBetween) => {
    const flow = await postFlow(destination, processors);
    await flow.send(BAD);
    if (inBetween) await flow.once();
    await flow.send(['5,x', '6,y', '7,z', '8,w']);
    await flow.send(MENDED, 'fixed.csv');
    expect((await flow.once()).queue).toMatchObject({ done: 2, failed: 1 });
    expect((await flow.files('failed'))[0].reason).toMatch(/mended/);
    const all = ['a', 'b', 'c', 'd', 'w', 'x', 'y', 'z'];
    expect(await valuesOf(index, 'v')).toEqual(all);

    await flow.call('retryFlowFiles');
    await flow.once();
    expect(await valuesOf(index, 'v')).toEqual(all);
  });

  test('that gets in on its retry is not replaced by a similar one of the same pass', async () => {
    const pipeline = newName();
    const refuse = (v) =>
      ask('PUT', `_ingest/pipeline/${pipeline}`, {
        processors: [{ fail: { if: `ctx.v == '${v}'`, message: 'no' } }],
      });
    await refuse('b');
    const flow = await postFlow({ pipeline });
    await flow.send(['1,a', '2,b']);
    await flow.once();
    await refuse('nothing');
    await flow.call('retryFlowFiles');
    await flow.send(['1,a', '3,c'], 'other.csv');
    expect((await flow.once()).queue).toMatchObject({ done: 2, failed: 0 });
    expect(await valuesOf(index, 'v')).toEqual(['a', 'a', 'b', 'c']);
  });

  test('that is mended after the failed one was discarded has each row once', async () => {
    const flow = await postFlow();
    const { id } = await flow.send(BAD);
    await flow.once();
    await flow.call('discardFlowFiles', { ids: [id] });
    await flow.send(MENDED);
    await flow.once();
    expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'c', 'd']);
  });

  test('that is repeated loads again only if its rows have gone', async () => {
    const flow = await postFlow({}, stamped);
    await flow.send(MENDED);
    await flow.once();
    expect((await flow.send(MENDED)).repeated).toBe(true);
    const undo = async () => report('undo', (await flow.files())[0].run, '--yes', '--ledger', host().ledger);
    for (const lose of [() => ask('DELETE', index), undo]) {
      await lose();
      expect((await flow.send(MENDED)).repeated).toBe(false);
      await flow.once();
      expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'c', 'd']);
    }
  });
});

test.each([
  [undefined, true],
  [true, false],
])('with dropCopies %s, a copy is kept: %s', async (dropCopies, kept) => {
  const row = '{"v":"a"}\n';
  const flow = await scene(
    { 'a.ndjson': row, 'b.ndjson': row },
    { type: 'index', index },
    { source: { dropCopies } },
  );
  await flow.once();
  put(join(flow.from, 'c.ndjson'), row);
  await flow.once();
  expect(['a', 'b', 'c'].map((name) => existsSync(join(flow.from, `${name}.ndjson`)))).toEqual([
    false,
    kept,
    kept,
  ]);
  expect(await valuesOf(index, 'v')).toEqual(['a']);
});

test('a watched file that grows gives only its new rows, and a run can be restored', async () => {
  const processors = [{ type: 'add_field', properties: { name: 'uuid', value: '${uuid}' } }];
  const flow = await scene(
    { 'a.csv': 'k,v\n1,a\n' },
    { type: 'index', index },
    { source: { after: 'keep' }, processors },
  );
  await flow.once();
  appendFileSync(join(flow.from, 'a.csv'), '2,b\n');
  expect((await flow.once()).queue).toMatchObject({ done: 1, failed: 0 });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);

  await ask('DELETE', `${index}/_doc/${Object.keys(await valuesById(index, 'v'))[0]}`);
  const { file } = await report('verify', index, '--ledger', host().ledger);
  expect(file.flow).toBe(flow.name);
  expect(await report('restore', file.run, '--ledger', host().ledger)).toMatchObject({ code: 0, files: 1 });
  await flow.once();
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b']);
});

test('a replace that is held for shrinking offers to go on anyway', async () => {
  const flow = await scene(
    { 'a.csv': 'k,v\n1,a\n2,b\n3,c\n' },
    { type: 'index', index, onChange: 'replace' },
    { source: { after: 'keep' } },
  );
  await flow.once();
  put(join(flow.from, 'a.csv'), 'k,v\n9,z\n');
  await flow.once();
  const [{ id, remedies }] = await flow.files();
  expect(remedies).toContainEqual(expect.objectContaining({ option: 'allowShrink' }));
  await flow.call('retryFlowFiles', { ids: [id], onChange: 'replace', allowShrink: true });
  await flow.once();
  expect(await valuesOf(index, 'v')).toEqual(['z']);
});

describe('a watched Delta table', () => {
  async function table(destination, filesPerPoll = 10) {
    const source = { after: 'keep', fileFilter: '.*\\.parquet', filesPerPoll };
    const flow = await scene({}, { type: 'index', index, ...destination }, { source });
    let version = 0;
    const log = (...actions) =>
      Object.entries(commit(version++, ...actions)).forEach(([path, text]) =>
        put(join(flow.from, path), text),
      );
    const part = (name, rows) => {
      parquet({ k: Object.keys(rows), v: Object.values(rows) }, join(flow.from, 't', `${name}.parquet`));
      return add(`${name}.parquet`);
    };
    part('never', { z: 'z' });
    log(
      protocol('deletionVectors'),
      schema({ k: 'string', v: 'string' }),
      part('1', { a: 'a', b: 'b' }),
      part('2', { c: 'c' }),
      part('3', { d: 'd', e: 'e' }),
    );
    expect((await flow.once()).queue).toMatchObject({ failed: 0 });
    return { ...flow, log, part };
  }

  test.each([
    [{}, 10],
    [{}, 1],
    [{ id: 'k' }, 1],
  ])('is followed with onChange: replace %j, %d a poll', async (ids, filesPerPoll) => {
    const { log, part, once } = await table({ onChange: 'replace', ...ids }, filesPerPoll);
    const follows = async (...values) => {
      expect((await once()).queue).toMatchObject({ failed: 0, queued: 0 });
      expect(await valuesOf(index, 'v')).toEqual(values);
    };
    log(remove('2.parquet'));
    await follows('a', 'b', 'd', 'e');
    log(remove('1.parquet'), part('4', { a: 'a2' }), part('5', { b: 'b', f: 'f' }));
    await follows('a2', 'b', 'd', 'e', 'f');
    log(remove('3.parquet'), add('3.parquet', inlineVector([0])), part('6', { d: 'd2' }));
    await follows('a2', 'b', 'd2', 'e', 'f');
  });

  test('is held otherwise, until a retry chooses', async () => {
    const flow = await table({});
    flow.log(remove('2.parquet'));
    await flow.once();
    expect(await flow.files('failed')).toMatchObject([{ path: 't/2.parquet', held: true }]);
    flow.log(remove('1.parquet'), flow.part('4', { a: 'a2', b: 'b' }));
    expect((await flow.once()).queue.failed).toBe(3);
    expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'c', 'd', 'e']);
    await flow.call('retryFlowFiles', { onChange: 'replace' });
    expect((await flow.once()).queue.failed).toBe(0);
    expect(await valuesOf(index, 'v')).toEqual(['a2', 'b', 'd', 'e']);
  });
});

test('a watched folder of parts that is overwritten is held, and can be replaced', async () => {
  const flow = await scene({}, { type: 'index', index }, { source: { after: 'keep' } });
  const first = parquet({ v: ['a'] }, join(flow.from, 'part-00000-aa.parquet'));
  await flow.once();
  rmSync(first);
  parquet({ v: ['b'] }, join(flow.from, 'part-00000-bb.parquet'));
  expect((await flow.once()).queue.failed).toBe(1);
  await flow.call('retryFlowFiles', { onChange: 'replace' });
  await flow.once();
  expect(await valuesOf(index, 'v')).toEqual(['b']);
});
