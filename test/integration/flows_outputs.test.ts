import { readFileSync, rmSync, statSync, symlinkSync, unlinkSync } from 'fs';
import { basename, join } from 'path';
import { request } from '../support/api';
import { cli, spawnCli } from '../support/cli';
import { startFaultProxy } from '../support/fault_proxy';
import { eventually, flowScenes, folderFlow, saveFlow } from '../support/flows';
import { ask, newFolder, newName, parquet, put, upTo, valuesOf } from '../support/loading';
import { needs } from '../support/needs';
import { OPENSEARCH_URL } from '../support/opensearch';
import { filesIn, readByPeers, textsIn } from '../support/outputs';

const linesIn = (folder) => textsIn(folder).map((text) => text.trimEnd().split('\n'));

describe('on a server', () => {
  const { scene, top, inbox, host } = flowScenes();

  needs('python').test(
    'rows pass through processors into partitions, and the sizes are reported',
    async () => {
      const text = 'zip;n\n01234;1\n90210;2\n01234;3\n';
      const processors = [
        { type: 'filter_rows', properties: { column: 'n', operator: '!=', value: '2' } },
        { type: 'add_field', properties: { name: 'from', value: '${filename}' } },
      ];
      const flow = await scene(
        { 'a.csv': text, 'b.txt': 'other' },
        { format: 'parquet', partitionBy: ['zip'] },
        { source: { fileFilter: undefined }, read: { format: 'csv' }, processors },
      );
      const { body: tried } = await request(host(), 'dryRunFlow', { flow: flow.definition });
      const { counts } = await flow.once();
      const path = join(flow.to, 'zip=01234/a.parquet');
      const sizes = { bytesBefore: text.length, bytesAfter: statSync(path).size };
      const written = { path: 'a.parquet', files: 1, rows: 2, ...sizes };
      expect([
        counts.sizes,
        tried.files[0].copies[0].targets[0].written,
        (await flow.files())[0].outputs,
      ]).toEqual([[sizes], written, [{ destination: 0, folder: `top/${flow.name}/out`, ...written }]]);
      expect([filesIn(flow.from), ...(await readByPeers(path))]).toEqual([
        ['b.txt'],
        ['1', '3'].map((n) => ({ n, from: "'a.csv'" })),
      ]);
    },
  );

  test.each([[{}], [{ merge: {} }]])(
    'a file with a rejected row stays, and none of it is written: %j',
    async (more) => {
      const flow = await scene(
        { 'bad.csv': 'a,b\n1,2\n3,4,5\n6,7\n', 'good.csv': 'a,b\n8,9\n' },
        { format: 'ndjson', ...more },
      );
      await flow.once();
      expect((await flow.files('failed'))[0].reason).toMatch(/1 row is rejected.*line 3/);
      expect([filesIn(flow.from), linesIn(flow.to)]).toEqual([['bad.csv'], [['{"a":8,"b":9}']]]);
    },
  );

  test('a taken name fails, is replaced, or is skipped without the loss of the source', async () => {
    const outcomes = [];
    for (const ifTaken of ['fail', 'replace', 'skip']) {
      const flow = await scene({ 'a.txt': 'new' }, { ifTaken });
      put(join(flow.to, 'a.txt'), 'old');
      outcomes.push([(await flow.once()).queue.done, textsIn(flow.to), filesIn(flow.from)]);
    }
    expect(outcomes).toEqual([
      [0, ['old'], ['a.txt']],
      [1, ['new'], []],
      [1, ['old'], ['a.txt']],
    ]);
  });

  test('a source goes only when all have it, and a retry merges nothing twice', async () => {
    const [index, blocked] = [newName(), newName()];
    const others = [
      { type: 'index', index },
      { type: 'folder', root: 'top', path: `/${blocked}/all`, merge: {} },
    ];
    const flow = await scene(
      { 'a.ndjson': '{"v":1}\n', 'b.ndjson': '{"v":2}' },
      { format: 'ndjson', merge: {} },
      { others },
    );
    const obstacle = join(top, blocked);
    symlinkSync(newFolder(), obstacle);
    expect((await flow.once()).queue).toMatchObject({ failed: 2 });
    expect(filesIn(flow.from)).toHaveLength(2);
    unlinkSync(obstacle);
    await flow.call('retryFlowFiles');
    expect((await flow.once()).queue).toMatchObject({ done: 2 });
    const both = '{"v":1}\n{"v":2}';
    const sorted = (folder) => linesIn(folder).map((lines) => lines.sort().join('\n'));
    expect([
      filesIn(flow.from),
      sorted(flow.to),
      sorted(join(top, blocked)),
      await valuesOf(index, 'v'),
    ]).toEqual([[], [both], [both], [1, 2]]);
  });

  test('a merge that has written a part keeps its files until it can write the rest', async () => {
    const destination = { format: 'ndjson', partitionBy: ['k'], merge: {} };
    const flow = await scene({ 'a.csv': 'k,v\nx,1\n', 'b.csv': 'k,v\ny,2\n' }, destination);
    const obstacle = put(join(flow.to, 'k=y'), 'a file where the folder belongs');
    expect(await flow.once()).toMatchObject({
      queue: { merging: 2 },
      lastError: { message: expect.stringContaining('merge waits') },
    });
    rmSync(obstacle);
    expect((await flow.once()).queue).toMatchObject({ done: 2 });
    expect([filesIn(flow.from), textsIn(flow.to)]).toEqual([[], ['{"v":1}\n', '{"v":2}\n']]);
  });

  test('a merge that is given up loses no file, and its files are held until the operator has looked', async () => {
    const destination = { format: 'ndjson', partitionBy: ['k'], merge: {} };
    const flow = await scene({ 'a.csv': 'k,v\nx,1\n', 'b.csv': 'k,v\ny,2\n' }, destination);
    const obstacle = put(join(flow.to, 'k=y'), 'a file where the folder belongs');
    await flow.once();
    const [{ id, reason }] = await flow.files('merging');
    expect(reason).toMatch(/To give the merge up, discard/);
    await flow.call('discardFlowFiles', { ids: [id] });
    expect((await flow.status()).lastError.message).toContain('was given up');
    rmSync(obstacle);
    await flow.call('retryFlowFiles');
    await flow.once();
    const [written] = filesIn(flow.to);
    const held = { held: true, reason: expect.stringContaining(`may be in ${basename(written)}`) };
    expect([await flow.files('failed'), filesIn(flow.from)]).toMatchObject([
      [held, held],
      ['a.csv', 'b.csv'],
    ]);
    rmSync(join(flow.to, written));
    await flow.call('retryFlowFiles', { onChange: 'append' });
    await flow.once();
    expect([filesIn(flow.from), textsIn(flow.to)]).toEqual([[], ['{"v":1}\n', '{"v":2}\n']]);
  });

  test('no merge takes the name of another, whatever the path says', async () => {
    const destination = { path: "${now():format('yyyy')}.log", ifTaken: 'replace', merge: { files: 1 } };
    const flow = await scene({ 'a.log': 'one\n', 'b.log': 'one\n', 'c.log': 'two\n' }, destination);
    await flow.once();
    expect([filesIn(flow.from), textsIn(flow.to).sort()]).toEqual([[], ['one\n', 'one\n', 'two\n']]);
  });

  test('of two sources with one name, the second stays whole, also where a partition is the same', async () => {
    const flow = await scene(
      { 'a.csv': 'k,v\nx,1\n', 'a.tsv': 'k\tv\nw,\t2\nx\t1\n', 'sub/a.csv': 'k,v\nx,1\n' },
      { format: 'ndjson', partitionBy: ['k'] },
    );
    await flow.once();
    expect([filesIn(flow.from), filesIn(flow.to)]).toEqual([['a.tsv', 'sub/a.csv'], ['k=x/a.ndjson']]);
  });

  test('a source is not deleted with values that only its folders hold', async () => {
    const flow = await scene(
      { 'site=north/flat.log': 'one', 'site=north/deep.log': 'two' },
      { path: "${filename:equals('deep.log'):ifElse(${path}, '')}${filename}" },
    );
    await flow.once();
    expect([filesIn(flow.from), filesIn(flow.to)]).toEqual([
      ['site=north/flat.log'],
      ['site=north/deep.log'],
    ]);
  });

  needs('python').test('schemas merge without loss, and files that cannot go together go apart', async () => {
    const bytes = (columns) => readFileSync(parquet(columns));
    const flow = await scene(
      {
        'a.csv': 'zip,n\n90210,1\n',
        'b.csv': 'zip,more,n\n01234,x,1.5\n',
        'c.parquet': bytes({ n: ['text'] }),
      },
      { format: 'parquet', merge: {} },
    );
    await flow.once();
    expect(await readByPeers(...filesIn(flow.to).map((path) => join(flow.to, path)))).toEqual([
      [
        { zip: "'90210'", n: "'1'", more: 'None' },
        { zip: "'01234'", n: "'1.5'", more: "'x'" },
        { zip: 'None', n: "'text'", more: 'None' },
      ],
    ]);

    const apart = await scene(
      {
        'a.csv': 'n\n5e-300\n',
        'b.csv': 'n\n1\n',
        'c.parquet': bytes({ n: [9007199254740993n] }),
        'd.parquet': bytes({ n: [new Date(0)] }),
      },
      { format: 'avro', merge: {} },
    );
    await apart.once();
    expect(await readByPeers(...filesIn(apart.to).map((path) => join(apart.to, path)))).toEqual([
      [{ n: '5e-300' }, { n: '1.0' }],
      [{ n: '9007199254740993' }],
      [{ n: expect.stringContaining('datetime(1970, 1, 1') }],
    ]);
  });

  test('columns merge by name, and a file with no rows changes no type', async () => {
    const files = {
      'a.csv': 'n,v\n1,x\n',
      'b.csv': 'v,n\ny,2\n',
      'c.csv': 'n,v\n',
      'd.csv': '',
      'e.csv': 'n,v\n,\n3,\n',
    };
    const flow = await scene(files, { format: 'ndjson', merge: {} });
    await flow.once();
    expect([filesIn(flow.from), textsIn(flow.to)]).toEqual([
      ['d.csv'],
      ['{"n":1,"v":"x"}\n{"n":2,"v":"y"}\n{"n":3}\n'],
    ]);
  });

  test('a file with neither columns nor rows is done, but rows with no columns stay', async () => {
    const others = [{ type: 'folder', root: 'top', directory: newName(), format: 'avro' }];
    const flow = await scene(
      { 'a.json': '[]', 'b.json': '[{}]', 'c.json': '[{"k":"x","v":1}]' },
      { format: 'ndjson', partitionBy: ['k'], merge: {} },
      { others },
    );
    await flow.once();
    expect([filesIn(flow.from), textsIn(flow.to)]).toEqual([['b.json'], ['{"v":1}\n']]);
  });

  test('original bytes are joined line by line, with one header, or refused', async () => {
    const flow = await scene(
      {
        'a.csv': '\ufeffid,name\r\n1,a',
        'b.csv': '\ufeffid,name\r\n2,"b\r\nb"\r\n',
        'c.csv': 'id,other\n3,c\n',
        'd.log': 'same, line',
        'e.log': 'same, line\n',
        'f.json': '[{"a":1}]',
        'g.parquet': readFileSync(parquet({ v: [1] })),
        'h.csv': 'id,name\n4,d\n5,"open\n',
      },
      { merge: {} },
    );
    await flow.once();
    expect(textsIn(flow.to)).toEqual([
      '\ufeffid,name\r\n1,a\r\n2,"b\r\nb"\r\n',
      'id,other\n3,c\n',
      'same, line\nsame, line\n',
    ]);
    expect(filesIn(flow.from)).toEqual(['f.json', 'g.parquet', 'h.csv']);
    expect((await flow.files('failed')).map(({ reason }) => reason).join()).toMatch(
      /Parquet, whose bytes cannot be merged/,
    );
  });

  test('a path from the top of the root may lead into the watched folder, and is not watched', async () => {
    const name = newName();
    put(join(top, name, 'a.log'), 'one\n');
    const flow = await scene(
      {},
      { directory: '', path: `/${name}/merged/\${filename}`, merge: {} },
      { source: { directory: name, after: 'keep' } },
    );
    await flow.once();
    await flow.once();
    expect(textsIn(join(top, name, 'merged'))).toEqual(['one\n']);
  });

  test('a kept file that grows is held, since its first rows are merged already', async () => {
    const flow = await scene({ 'a.log': 'one\n' }, { merge: {} }, { source: { after: 'keep' } });
    await flow.once();
    put(join(flow.from, 'a.log'), 'one\ntwo\n');
    await flow.once();
    expect([await flow.files('failed'), textsIn(flow.to)]).toMatchObject([[{ held: true }], ['one\n']]);
  });

  test('posts are merged by count, size and age into a dated tree, and wait through a kill', async () => {
    const name = newName();
    const folder = (feed, merge) => ({
      type: 'folder',
      root: 'top',
      when: `\${http.header.feed:equals('${feed}')}`,
      path: `/${name}/\${http.header.feed}/\${now():format('yyyy')}/\${filename}`,
      merge,
    });
    const destinations = [
      folder('count', { files: 3 }),
      folder('size', { size: 4 }),
      folder('age', { age: '100ms' }),
    ];
    const flow = await saveFlow(host(), { source: { type: 'http' }, destinations });
    const post = (feed, body) => flow.post(body, { feed, filename: 'site.log', 'x-edge-nonce': newName() });
    await flow.call('startFlow');
    for (const [feed, body] of [
      ['count', 'a'],
      ['count', 'b'],
      ['size', 'abc'],
    ])
      await post(feed, body);
    await flow.reaches({ queue: { merging: 3 } });
    await host().kill();
    await host().restart();
    expect(await post('count', 'a')).toMatchObject({ repeated: true });
    for (const [feed, body] of [
      ['count', 'c'],
      ['size', 'd'],
      ['age', 'e'],
    ])
      await post(feed, body);
    await flow.reaches({ queue: { done: 6 } });
    expect(textsIn(join(top, name))).toEqual(['e', 'a\nb\nc', 'abc\nd']);
    expect(filesIn(join(top, name))[1]).toMatch(/^count\/\d{4}\/site-[\da-f]{12}\.log$/);
    await eventually(
      () => filesIn(inbox).filter((path) => path.startsWith(flow.name)),
      (left) => expect(left).toEqual([]),
    );
  });

  test('a post that ends after its flow is removed is refused, and leaves nothing', async () => {
    const flow = await saveFlow(host(), { source: { type: 'http' }, destinations: [{ type: 'index' }] });
    const { readable, writable } = new TransformStream();
    const [reply, body] = [flow.post(readable), writable.getWriter()];
    await body.write(Buffer.from('a,b\n'));
    await eventually(
      () => filesIn(inbox).join(),
      (all) => expect(all).toContain(flow.name),
    );
    await flow.call('removeFlow');
    await body.close();
    expect((await reply).status).not.toBe(200);
    await ask('POST', `${host().ledger}/_refresh`);
    expect(
      (
        await ask('POST', `${host().ledger}/_count`, {
          query: {
            bool: { filter: { term: { flow: flow.name } }, must_not: { term: { kind: 'flow_change' } } },
          },
        })
      ).count,
    ).toBe(0);
  });
});

describe('on the command line', () => {
  const env = { XDG_STATE_HOME: newFolder() };

  function merging(count, files) {
    const out = newFolder();
    const flow = folderFlow({
      source: { after: 'delete' },
      destinations: [{ type: 'folder', directory: out, format: 'ndjson', merge: { files } }],
    });
    for (const n of upTo(count)) parquet({ n: [n] }, flow.at(`${n}.parquet`));
    const args = ['run', flow.file, '--once', '--json'];
    const expectEachRowOnce = () => {
      expect(linesIn(out).flat().sort()).toEqual(
        upTo(count)
          .map((n) => `{"n":${n}}`)
          .sort(),
      );
      expect(filesIn(flow.directory)).toEqual([]);
    };
    return { ...flow, out, args, expectEachRowOnce };
  }

  test.concurrent.each(
    ['claim', 'membership', 'result', 'release', 'removal of the sources'].map((step, n) => [step, n + 2]),
  )('a merge that is killed before its %s is stored ends with each row once', async (_, nth) => {
    const [flow, proxy] = [merging(3, 3), await startFaultProxy(OPENSEARCH_URL)];
    let writes = 0;
    const isStep = ({ path, body }) =>
      path === '/_bulk' &&
      (writes > 0 ? /flow_(merge|file)/ : /flow_merge/).test(String(body)) &&
      ++writes === nth;
    const reached = proxy.next(isStep);
    const { child, result } = spawnCli(flow.args, { env: { ...env, OPENSEARCH_URL: proxy.url } });
    await reached;
    child.kill('SIGKILL');
    await result;
    await proxy.stop();
    // One more would change the merge, had it not been recorded.
    parquet({ n: [-1] }, flow.at('late.parquet'));
    expect((await cli(flow.args, { env })).code).toBe(0);
    const late = filesIn(flow.out).find((name) => name.startsWith('late'));
    rmSync(join(flow.out, late));
    flow.expectEachRowOnce();
    expect(filesIn(flow.out)).toHaveLength(1);
  });

  test.concurrent('two instances share the merges', async () => {
    const flow = merging(30, 4);
    const results = await Promise.all([cli(flow.args, { env }), cli(flow.args, { env })]);
    const outputs = results.flatMap(({ json }) => json.outputs);
    expect(results.map(({ code }) => code)).toEqual([0, 0]);
    expect(outputs.map(({ path }) => path).sort()).toEqual(filesIn(flow.out));
    flow.expectEachRowOnce();
  });

  test.concurrent('files that have left are forgotten in time, and kept ones never', async () => {
    const config = put(join(newFolder(), 'config.yml'), 'retentionDays: 0.000000001');
    const done = async (after) => {
      const flow = folderFlow({
        source: { after },
        destinations: [{ type: 'folder', directory: newFolder() }],
      });
      put(flow.at('a.parquet'), 'bytes');
      await flow.once();
      return (await flow.once('--config', config)).status.queue.done;
    };
    expect(await Promise.all(['delete', 'keep'].map(done))).toEqual([0, 1]);
  });
});
