/**
 * What the proof may not take for granted: pipelines, snapshots, reindexing, closed indices and other writers.
 * @needs opensearch
 */
import { existsSync } from 'fs';
import { join } from 'path';
import { call } from '../../scripts/lib/api';
import { cli, spawnCli } from '../support/cli';
import { pass, startFaultProxy } from '../support/fault_proxy';
import { flowFile, QUICK } from '../support/flows';
import { newFolder, newName, parquet, put, upTo } from '../support/loading';
import { startOpenSearch } from '../support/opensearch';

let node, index, path;
beforeAll(async () => {
  node = await startOpenSearch({
    settings: {
      'cluster.default.index.refresh_interval': '10s',
      'cluster.minimum.index.refresh_interval': '10s',
    },
  });
  await ask('PUT', '_snapshot/backup', { type: 'fs', settings: { location: node.repository } });
}, 300_000);
afterAll(() => node?.kill());
beforeEach(() => ([index, path] = [newName(), join(newFolder(), 'rows.parquet')]));

const ask = (method, route, body?) => call(method, `${node.url}/${route}`, body);
async function report(...args) {
  const { code, json } = await cli([...args, '--json'], { env: { OPENSEARCH_URL: node.url } });
  return { code, file: json.files?.[0], ...json };
}
const write = (rows) => parquet({ id: Object.keys(rows), v: Object.values(rows) }, path);
const load = (rows, ...flags) => report('load', write(rows), '--index', index, ...flags);
const undo = async ({ run }) => (await report('undo', run, '--yes')).undo;
const REPLACE = ['--on-change', 'replace'];

async function values(name = index) {
  await ask('POST', `${name}/_refresh?ignore_unavailable=true`);
  const { hits } = await ask('GET', `${name}/_search?search_pipeline=_none&ignore_unavailable=true`);
  return hits.hits.map(({ _source }) => _source.v).sort();
}

async function withPipeline(...processors) {
  await ask('PUT', `_ingest/pipeline/${index}`, { processors });
  await ask('PUT', index, { settings: { default_pipeline: index, number_of_shards: 2 } });
}

test('a pipeline that sets ids fails the load, leaves nothing, and the flow keeps its file', async () => {
  await withPipeline({ script: { source: "def key = '_' + 'id'; ctx[key] = ctx.v" } });
  write({ a: 'x', b: 'x', c: 'y' });
  const source = { ...QUICK, directory: join(path, '..'), after: 'delete' };
  const { code } = await report(
    'run',
    flowFile({ source, destinations: [{ type: 'index', index }] }),
    '--once',
  );
  expect([code, existsSync(path), await values()]).toEqual([1, true, []]);
  expect(await load({ a: 'x' })).toMatchObject({
    code: 1,
    proofs: [],
    diagnostic: { code: 'pipeline_redirects' },
  });
});

test.each([
  [
    'date_index_name',
    () => ({ date_index_name: { field: 'v', index_name_prefix: `${index}-`, date_rounding: 'M' } }),
  ],
  ['a script', () => ({ script: { source: "def key = '_' + 'index'; ctx[key] = ctx[key] + '-other'" } })],
])('a pipeline that sends rows elsewhere by %s is refused', async (_, processor) => {
  await withPipeline(processor());
  const { code, reason, file } = await load({ a: '2024-01-01T00:00:00.000Z' });
  expect([code, reason ?? file.reason]).toEqual([1, expect.stringMatching(/pipeline.*_index/)]);
  expect(await values(`${index}*`)).toEqual([]);
});

test('rows that a pipeline routes are undone', async () => {
  await withPipeline({ set: { field: '_routing', value: 'one' } });
  const loaded = await load({ a: 'a', b: 'b', c: 'c', d: 'd' });
  expect([loaded.code, (await undo(loaded)).documents, await values()]).toEqual([0, 4, []]);
});

const COPIES = {
  async 'restored from a snapshot'() {
    const snapshot = `_snapshot/backup/${newName()}`;
    await ask('PUT', `${snapshot}?wait_for_completion=true`, { indices: index });
    await ask('DELETE', index);
    await ask('POST', `${snapshot}/_restore?wait_for_completion=true`);
  },
  async 'reindexed behind an alias'() {
    const copy = newName();
    await ask('PUT', copy, { settings: { number_of_shards: 3 } });
    await ask('POST', '_reindex?refresh=true', { source: { index }, dest: { index: copy } });
    const [old] = Object.keys(await ask('GET', `${index}/_settings`));
    await ask('POST', '_aliases', {
      actions: [{ add: { index: copy, alias: index } }, { remove_index: { index: old } }],
    });
  },
};

describe.each(Object.entries(COPIES))('an index that is %s', (_, copy) => {
  test.each([[[]], [['--id', 'id']]])('keeps its rows for verify, replace and undo %j', async (flags) => {
    const other = await report('load', parquet({ id: ['o'], v: ['other'] }), '--index', index, ...flags);
    await load({ a: 'a', b: 'b' }, ...flags);
    await copy();
    expect((await load({ a: 'a2', c: 'c' }, ...flags)).file.status).toBe('held');
    const replaced = await load({ a: 'a2', c: 'c' }, ...flags, ...REPLACE);
    expect(await values()).toEqual(['a2', 'c', 'other']);
    expect(await report('verify', index)).toMatchObject({ code: 0, expected: 3 });
    await copy();
    expect(await undo(other)).toMatchObject({ documents: 1 });
    await undo(replaced);
    expect(await values()).toEqual(flags.length > 0 ? ['a2'] : []);
  });

  test('keeps a document that an application had overwritten', async () => {
    const loaded = await load({ a: 'a', b: 'b' }, '--id', 'id');
    await ask('PUT', `${index}/_doc/a?refresh=true`, { v: 'theirs' });
    await copy();
    expect(await undo(loaded)).toMatchObject({ documents: 1, changedSince: 1 });
    expect(await values()).toEqual(['theirs']);
  });
});

test('rows that a snapshot brings back after a replace are not doubled', async () => {
  await load({ a: 'old' });
  await ask('PUT', `_snapshot/backup/${index}?wait_for_completion=true`, { indices: index });
  await load({ a: 'new' }, ...REPLACE);
  await ask('DELETE', index);
  await ask('POST', `_snapshot/backup/${index}/_restore?wait_for_completion=true`);
  expect((await load({ a: 'new' })).file.status).toBe('held');
  await load({ a: 'new' }, ...REPLACE);
  expect(await values()).toEqual(['new']);
});

test('a copy of the index under another name is known too', async () => {
  await load({ a: 'old' });
  const original = index;
  await ask('POST', '_reindex?refresh=true', { source: { index }, dest: { index: (index = newName()) } });
  expect((await load({ a: 'new' })).file.status).toBe('held');
  await load({ a: 'new' }, ...REPLACE);
  expect([await values(), await values(original)]).toEqual([['new'], ['old']]);
  expect((await report('verify', original)).code).toBe(0);
});

test('a default search pipeline hides nothing from the proof or the undo', async () => {
  await ask('PUT', `_search/pipeline/${index}`, {
    request_processors: [{ filter_query: { query: { match: { v: 'a' } } } }],
  });
  await ask('PUT', index, { settings: { 'index.search.default_pipeline': index } });
  const loaded = await load({ a: 'a', b: 'b' });
  expect(loaded).toMatchObject({ code: 0, proofs: [{ found: 2, count: 2 }] });
  expect(await report('verify', index)).toMatchObject({ code: 0, expected: 2 });
  expect([(await undo(loaded)).documents, await values()]).toEqual([2, []]);
});

test("a large file loads within the cluster's minimum refresh interval", async () => {
  const large = put(
    `${path}.ndjson`,
    upTo(500)
      .map((n) => `{"n":${n},"v":"${'x '.repeat(5000)}"}\n`)
      .join(''),
  );
  expect(await report('load', large, '--index', index)).toMatchObject({ code: 0, totals: { created: 500 } });
});

test('a closed index behind a rollover alias stops only what needs its rows, and is named', async () => {
  const [old, oldFile] = [`${index}-000001`, parquet({ v: ['old'] })];
  await ask('PUT', old, { aliases: { [index]: { is_write_index: true } } });
  const first = await report('load', oldFile, '--index', index);
  await ask('POST', `${index}/_rollover`);
  await ask('POST', `${old}/_close`);

  const second = await load({ a: 'new' });
  expect(second).toMatchObject({ code: 0, totals: { created: 1 } });
  const closed = expect.stringContaining(`${old} is closed`);
  expect(await report('load', oldFile, '--index', index)).toMatchObject({ status: 'paused', reason: closed });
  expect(await report('undo', first.run, '--yes')).toMatchObject({ code: 1, reason: closed });
  expect(await undo(second)).toMatchObject({ documents: 1 });
  await ask('POST', `${old}/_open`);
  expect(await values()).toEqual(['old']);
  expect(await undo(first)).toMatchObject({ documents: 1 });
});

describe('with an id column, the undo leaves what an application writes during the load', () => {
  const theirs = () => ask('PUT', `${index}/_doc/a`, { v: 'theirs' });
  const moments = {
    'before the row arrives': async (exchange) => theirs().then(() => pass(exchange)),
    'after the row': async ({ forward, reply }) => reply(await forward().finally(theirs)),
    'after the row, whose answer is lost': async ({ forward, response }) =>
      forward()
        .then(theirs)
        .then(() => response.destroy()),
  };

  test.each([...Object.keys(moments).map((moment) => [moment, false]), ['after the row', true]])(
    '%s (pipeline: %s)',
    async (moment: string, piped) => {
      if (piped) await withPipeline({ set: { field: 'seen', value: true } });
      const proxy = await startFaultProxy(node.url);
      void proxy.atRows(1, moments[moment]);
      const { json } = await spawnCli([
        'load',
        write({ a: 'a', b: 'b' }),
        '--index',
        index,
        '--id',
        'id',
        '--json',
        '--url',
        proxy.url,
      ]).result;
      proxy.stop();
      expect([(await undo(json)).documents, await values()]).toEqual([1, ['theirs']]);
    },
  );
});

test.each([[[]], [['--id', 'id']], [['--id', 'id', '--upsert']]])(
  'a request that the cluster repeats by itself counts once %j',
  async (flags) => {
    const proxy = await startFaultProxy(node.url);
    void proxy.atRows(1, (exchange) => exchange.forward().then(() => pass(exchange)));
    const { json } = await spawnCli([
      'load',
      write({ a: 'a', b: 'b' }),
      '--index',
      index,
      ...flags,
      '--json',
      '--url',
      proxy.url,
    ]).result;
    proxy.stop();
    expect(json.totals).toMatchObject({ created: 2, updated: 0, existing: 0 });
    expect([(await undo(json)).documents, await values()]).toEqual([2, []]);
  },
);
