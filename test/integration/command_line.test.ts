import { cpSync, existsSync, readFileSync, statSync } from 'fs';
import { join } from 'path';
import { freePort } from '../../scripts/lib/processes';
import { cli } from '../support/cli';
import { byValue, expectedDocuments } from '../support/documents';
import { ask, CASES, exists, hitsOf, IRIS, load, newFolder, newName, parquet, put } from '../support/loading';
import { report, valuesOf } from '../support/loading';

const eventsOf = (file) => file.events.map(({ event }) => event);

test('iris loads once, and again only when its index is deleted or recreated', async () => {
  const index = newName();
  const path = put(join(newFolder(), `${index.toUpperCase()}.parquet`), readFileSync(IRIS));
  const { mtimeMs } = statSync(path);

  const first = await report('load', path);
  expect(first).toMatchObject({ code: 0, proofs: [{ index, expected: 150, found: 150, count: 150 }] });
  expect(first.file).toMatchObject({ path, index, status: 'loaded', rows: 150, created: 150, existing: 0 });
  expect(eventsOf(first.file)).toEqual(['found', 'read', 'sent', 'verified']);

  const again = await cli(['load', path]);
  expect(again.code).toBe(0);
  expect(again.stdout).toContain('150 rows, 0 created, 150 already there');
  const shown = await report('runs', /Run (\S+)/.exec(again.stdout)[1]);
  expect(eventsOf(shown.file)).toEqual(['found', 'verified']);
  expect([statSync(path).mtimeMs, readFileSync(path)]).toEqual([mtimeMs, readFileSync(IRIS)]);

  for (const recreate of [false, true]) {
    await ask('DELETE', index);
    if (recreate) await ask('PUT', index);
    expect((await report('load', path)).totals).toMatchObject({ created: 150, existing: 0 });
  }
  expect(await hitsOf(index)).toHaveLength(150);
});

test('files of one name share an index, and an identical copy adds nothing', async () => {
  const [index, folder] = [newName(), newFolder()];
  const at = (name) => join(folder, name, `${index}.parquet`);
  cpSync(parquet({ v: ['a', 'b'] }, at('one')), at('two'));
  parquet({ v: ['c'] }, at('three'));

  const { plans } = await report('preview', folder);
  expect(plans).toMatchObject([{ key: index, target: 'new_index', fileCount: 3, rows: 5 }]);
  expect(plans[0].notices.join()).toMatch(/share/);
  expect(await exists(index)).toBe(false);

  expect(await report('load', folder)).toMatchObject({
    code: 0,
    totals: { rows: 5, created: 3, existing: 2 },
  });
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'c']);
});

test('overrides reach the documents, the mapping and the settings', async () => {
  const index = newName();
  const path = parquet({ 'a=b': ['10.0.0.1'], n: [7], secret: ['x'], ['__proto__']: ['y'] });
  const { code } = await load(
    index,
    path,
    ...['--rename', 'a=b=address', '--type', 'a=b=ip', '--exclude', 'secret', '--exclude', '__proto__'],
    ...['--mappings', '{"properties":{"n":{"type":"keyword"}}}'],
    ...['--settings', put(`${path}.yml`, 'number_of_shards: 2')],
  );
  expect(code).toBe(0);
  const { hits } = await ask('GET', `${index}/_search`);
  expect(JSON.stringify(hits.hits[0]._source)).toBe('{"address":"10.0.0.1","n":7}');
  expect((await ask('GET', index))[index]).toMatchObject({
    mappings: { properties: { address: { type: 'ip' }, n: { type: 'keyword' } } },
    settings: { index: { number_of_shards: '2' } },
  });
});

test('a column that an existing index would bend stops the file before any write', async () => {
  const index = newName();
  await ask('PUT', index, {
    mappings: { properties: { sepal: { properties: { length: { type: 'long' } } } } },
  });
  const { code, file } = await load(index, IRIS);
  expect([code, file.status, file.reason]).toEqual([
    1,
    'failed',
    expect.stringMatching(/sepal\.length.*long/),
  ]);
  expect(await hitsOf(index)).toEqual([]);
});

describe('with no cluster', () => {
  const offline = (...args) => cli(args, { env: { OPENSEARCH_URL: undefined } });

  test('preview prints the plan and documents', async () => {
    const { code, stdout } = await offline('preview', IRIS);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /Index iris: 150 rows from 1 file[^]*sepal\.length +float64 +double[^]*"sepal.length":5.1/,
    );
  });

  test('convert writes the documents to standard output or a file', async () => {
    const [path, out] = [join(CASES, 'integers.parquet'), join(newFolder(), 'out.ndjson')];
    const { code, stdout } = await offline('convert', path, '--to', 'ndjson');
    expect([code, stdout.trimEnd().split('\n').map(byValue)]).toEqual([0, expectedDocuments(path)]);
    const { json } = await offline('convert', path, '--to', 'ndjson', '--out', out, '--json');
    expect([json.files[0].rejected, readFileSync(out, 'utf8')]).toEqual([0, stdout]);
  });

  test('convert leaves no file after a failure', async () => {
    const out = join(newFolder(), 'out.ndjson');
    const { code, stderr } = await offline(
      'convert',
      join(CASES, 'half_copied.parquet'),
      '--to',
      'ndjson',
      '--out',
      out,
    );
    expect([code, stderr, existsSync(out)]).toEqual([1, expect.stringMatching(/incomplete/), false]);
  });
});

test.each([
  [['load'], /missing required argument/],
  [['load', IRIS, '--on-change', 'guess'], /hold, replace, append/],
  [['load', IRIS, '--index', '.hidden'], /starts with a dot/],
  [['load', IRIS, '--upsert'], /needs --id/],
  [['load', IRIS, '--type', 'a=banana'], /options\.fields\.a\.type/],
  [['load', IRIS, '--time-zone', 'Mars/Olympus'], /not a time zone/],
  [['load', IRIS, '--mappings', '{oops'], /not JSON/],
  [['load', CASES, '--filter', '('], /filter/],
  [['load', IRIS, '--url', 'localhost:9200'], /must look like/],
  [['load', IRIS, '--url', 'http://me:100%@127.0.0.1:1'], /percent-encoded/],
  [['verify', '*'], /index name/i],
])('wrong usage exits 2: %j', async (args, message) => {
  expect(await cli(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('an address in place of a path is told how to name a root', async () => {
  expect(await report('load', 's3://bucket/a.parquet')).toMatchObject({
    code: 2,
    message: expect.stringContaining('NAME:path'),
  });
});

test('an unreachable cluster, an unknown run and an empty folder each exit 1 with the cause', async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  expect(await report('load', IRIS, '--url', url)).toMatchObject({
    code: 1,
    message: expect.stringMatching(/^Cannot reach the cluster.*ECONNREFUSED/),
  });
  expect(await report('retry', 'nope')).toMatchObject({ code: 1, message: 'There is no run nope.' });
  expect(await report('load', newFolder())).toMatchObject({
    code: 1,
    reason: 'No file was found to read.',
  });
});
