import { execFileSync } from 'child_process';
import fs from 'fs';
import { delimiter, dirname, join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { scratchFolder } from '../../scripts/lib/cache';
import { inProject, ROOT } from '../../scripts/lib/project';
import { LEDGER } from '../support/cli';
import { hosts } from '../support/hosts';
import { OPENSEARCH_URL } from '../support/opensearch';
import { call, newName } from '../support/targets';

function write(file, content) {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

test('the example runs from the docs as written, with the packed package', () => {
  const docs = fs.readFileSync(inProject('docs/processors.md'), 'utf8');
  const cwd = scratchFolder('example');
  const installed = join(cwd, 'node_modules/parquet-ingest');
  const PATH = [join(cwd, 'bin'), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, OPENSEARCH_URL, PARQUET_INGEST_LEDGER: LEDGER, XDG_STATE_HOME: cwd };
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  for (const folder of [installed, join(cwd, 'bin')]) fs.mkdirSync(folder, { recursive: true });
  const archive = run('npm', 'pack', ROOT, '--ignore-scripts', '--silent').trim();
  run('tar', '-xzf', archive, '--strip-components=1', '-C', installed);
  fs.symlinkSync(join(installed, 'dist/cli.js'), join(cwd, 'bin/parquet-ingest'));

  const files = [...docs.matchAll(/^`([\w./]+)`\n\n```\w+\n(.*?)```/gms)];
  expect(files).toHaveLength(4);
  for (const [, name, content] of files) {
    expect(fs.readFileSync(join(installed, 'examples', name), 'utf8')).toBe(content);
    write(join(cwd, name), content);
  }
  const [flow, ownTest] = [...docs.matchAll(/```sh\n(.*?)```/gs)].map(([, script]) =>
    run('sh', '-ec', script),
  );
  expect(/```text\n(.*?)```/s.exec(docs)[1]).toBe('Hello!!!\nworld!!!\n');
  expect(flow).toMatch(/Hello!!!\nworld!!!\n$/);
  expect(ownTest).toMatch(/pass 1\b/);

  const types = ['--noEmit', '--strict', '--allowJs', '--checkJs', '--module', 'node16', '--lib', 'es2022'];
  expect(run(inProject('node_modules/.bin/tsc'), ...types, 'processors/exclaim.js')).toBe('');
});

describe.each(hosts)('$name', ({ start }) => {
  const ROWS = 12_000;
  const root = scratchFolder('root');
  const directory = scratchFolder('processors');
  const id = Array.from({ length: ROWS }, (_, n) => 2n ** 53n + BigInt(n));
  const columnData = [
    { name: 'id', data: id },
    { name: 'tag', data: id.map((_, n) => ['a', 'b', ''][n % 3]) },
  ];
  const content = Buffer.from(parquetWriteBuffer({ columnData }));
  let host;

  beforeAll(async () => {
    write(
      join(directory, 'price.js'),
      `module.exports = {
        name: 'price',
        properties: [{ name: 'exitAt' }],
        record({ id, ...rest }, { properties, decimal }) {
          if (String(id) === properties.exitAt) process.exit(0);
          return id % 2n ? { ...rest, id, price: decimal(id + '.10') } : null;
        },
      };`,
    );
    const flows = { directory: scratchFolder('inbox') };
    host = await start({
      roots: { root },
      settings: { writableRoots: ['root'], processors: { directory }, flows },
    });
  });
  afterAll(() => host?.stop());

  async function api(path, body?) {
    const headers = { 'osd-xsrf': 'true', 'content-type': 'application/json' };
    const method = body ? 'POST' : 'GET';
    const response = await fetch(host.apiUrl + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** A flow from a folder with one file to an index, all three of one name. */
  function newFlow({ source = {}, destination = {} } = {}) {
    const name = newName();
    const file = join(root, name, 'rows.parquet');
    let revision;
    write(file, content);
    return {
      name,
      file,
      async save(...processors) {
        const flow = {
          name,
          source: { type: 'folder', root: 'root', directory: name, settleTime: '0s', ...source },
          processors,
          destinations: [{ type: 'index', index: name, ...destination }],
        };
        ({ revision } = await api('/flows', { flow, revision }));
      },
      retry: (how = {}) => api(`/flows/${name}/retry`, how),
      async once() {
        await api(`/flows/${name}/once`, {});
        while ((await api(`/flows/${name}`)).status.once) await sleep(50);
        const [state] = (await api(`/flows/${name}/files`)).files;
        return { ...state, report: state.run && (await api(`/runs/${state.run}`)).files[0] };
      },
      count: async () => (await call('GET', `${name}/_count?ignore_unavailable=true`)).count,
    };
  }

  const notB = { type: 'filter_rows', properties: { column: 'tag', operator: '!=', value: 'b' } };
  const site = (value) => ({ type: 'add_field', properties: { name: 'site', value } });

  test('a processor that exits writes no row, and after its repair every row is exact and proven', async () => {
    const flow = newFlow();
    await flow.save(notB, { type: 'price', properties: { exitAt: `${id.at(-1)}` } });
    expect(await flow.once()).toMatchObject({
      state: 'failed',
      stage: 'processors',
      reason: 'Processor 2 (price): it ended its process, with exit code 0.',
    });
    expect(await flow.count()).toBe(0);
    expect(fs.readFileSync(flow.file).equals(content)).toBe(true);

    await flow.save(notB, { type: 'price' }, { type: 'drop_empty' }, site('${filename}'));
    await flow.retry();
    const { state, report } = await flow.once();
    expect([state, report]).toMatchObject(['done', { rows: ROWS, created: 4000, filtered: 8000 }]);
    expect(await api(`/verify?index=${flow.name}`)).toMatchObject({
      expected: 4000,
      missing: 0,
      count: 4000,
    });

    const last = await (await fetch(`${OPENSEARCH_URL}/${flow.name}/_search?q=id:${id.at(-1)}`)).text();
    expect(last).toContain(`"_source":{"id":${id.at(-1)},"price":${id.at(-1)}.10,"site":"rows.parquet"}`);
    const [{ _id }] = JSON.parse(last).hits.hits;
    expect(JSON.stringify(await api(`/trace?index=${flow.name}&id=${_id}`))).toContain(`"row":${ROWS}`);
    expect((await call('GET', `${flow.name}/_mapping`))[flow.name].mappings.properties).toMatchObject({
      id: { type: 'long' },
      price: { type: 'double' },
    });
  });

  test('a retry sends only what is missing, with the time and uuid of the first attempt', async () => {
    const pipeline = newName();
    const refuse = (test) =>
      call('PUT', `_ingest/pipeline/${pipeline}`, { processors: [{ fail: { if: test, message: 'no' } }] });
    const flow = newFlow({ destination: { pipeline } });
    await refuse(`ctx.id == ${id[3]}L`);
    await flow.save(notB, { type: 'price' }, site('${uuid} ${now():toNumber()}'));
    const first = await flow.once();
    expect(first).toMatchObject({ state: 'failed', report: { created: 3999, filtered: 8000, rejected: 1 } });
    expect((await api(`/runs/${first.run}/rejected`)).rows).toMatchObject([{ row: 4 }]);

    await refuse('false');
    await flow.retry();
    expect((await flow.once()).report).toMatchObject({ created: 1, existing: 3999, filtered: 8000 });
    expect(await flow.count()).toBe(4000);
  });

  test('a rejected row is shown as the built-in steps left it', async () => {
    const flow = newFlow({ destination: { id: 'key' } });
    const two = {
      type: 'filter_rows',
      properties: { column: 'id', operator: 'in', values: [`${id[1]}`, `${id[4]}`] },
    };
    await flow.save(two, { type: 'rename_column', properties: { column: 'tag', name: 'key' } });
    const { run, report } = await flow.once();
    expect(report).toMatchObject({ created: 1, rejected: 1, filtered: ROWS - 2 });
    expect((await api(`/runs/${run}/rejected`)).rows).toMatchObject([
      { row: 5, document: `{"id":${id[4]},"key":"b"}` },
    ]);
  });

  test('a file that is put back after an edit is held, even under append, until it replaces its rows', async () => {
    const flow = newFlow({ source: { after: 'delete' }, destination: { onChange: 'append' } });
    await flow.save(notB);
    expect(await flow.once()).toMatchObject({ state: 'done', report: { created: 8000 } });

    await flow.save(notB, { type: 'price' });
    write(flow.file, content);
    expect((await flow.once()).report).toMatchObject({
      status: 'held',
      reason: expect.stringContaining('processors'),
    });
    expect(await flow.count()).toBe(8000);

    await flow.retry({ onChange: 'replace' });
    expect(await flow.once()).toMatchObject({ state: 'done', report: { created: 4000, removed: 8000 } });
    expect(await flow.count()).toBe(4000);
  });
});
