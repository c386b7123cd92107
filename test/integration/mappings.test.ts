import { pathsOf } from '../../server/engine/plan/mappings';
import { call, count, load, newName, planFor, stateOf } from '../support/targets';

const CASES =
  'decimals duckdb embeddings events floats geoparquet int96 integers map_keys names nested no_rows polars strings times wide';
const HARD = 'extremes maps long_entries deep names shapes';
const FILES = [
  ...CASES.split(' ').map((name) => `cases/${name}.parquet`),
  ...HARD.split(' ').map((name) => `plans/${name}.parquet`),
  'cases/drift',
];

test.each(FILES)(
  '%s loads whole, leaves nothing to dynamic mapping, and fits its own index',
  async (file) => {
    const index = newName();
    const { rejected, plan } = await load(index, [file]);
    expect(rejected).toEqual([]);
    const types = (mappings) => new Map([...pathsOf(mappings)].map(([path, { type }]) => [path, type]));
    expect(types((await stateOf(index)).mappings)).toEqual(types(plan.mappings));

    const again = await planFor(index, [file]);
    expect([again.messages, again.fileProblems, again.plan.mappings]).toEqual([
      [],
      [undefined],
      { properties: {} },
    ]);
    expect(again.notices.join()).not.toMatch(/rejected/);
  },
);

test('values are found as they are', async () => {
  const index = newName();
  await load(index, ['cases/integers.parquet', 'plans/extremes.parquet', 'cases/map_keys.parquet']);
  expect(await count(index, { term: { order_id: '9007199254740993' } })).toBe(1);
  expect(await count(index, { term: { order_id: '9007199254740992' } })).toBe(0);
  expect(await count(index, { term: { uint64: '18446744073709551615' } })).toBe(1);
  expect(await count(index, { range: { far_us: { gt: '9999-12-31' } } })).toBe(1);
  expect(await count(index, { exists: { field: 'ratio' } })).toBe(1);
  expect(await count(index, { term: { 'phrase.keyword': 'two words' } })).toBe(1);
  expect(await count(index, { term: { 'tags.key7': '7' } })).toBe(1);
});

test('one long entry anywhere keeps a map out of flat_object', async () => {
  const { field } = await planFor(newName(), ['plans/long_entries.parquet']);
  expect(['value', 'key', 'short'].map((key) => field(key).mapping.type)).toEqual([
    'object',
    'object',
    'flat_object',
  ]);
});

test('long entries for an existing flat_object are announced', async () => {
  const index = newName();
  await load(index, ['plans/short_entries.parquet']);
  const { notices } = await planFor(index, ['plans/long_entries.parquet']);
  expect(notices.join()).toMatch(/"value" has very long entries/);
});

test.each([
  ['words', 'prose', 'text', 'text', 'k'],
  ['prose', 'words', 'text', 'base64', 'aw=='],
])('after %s, %s fits and is written the same way', async (first, second, type, bytes, mapKey) => {
  const index = newName();
  await load(index, [`plans/${first}.parquet`]);
  const { rejected, field, documents } = await load(index, [`plans/${second}.parquet`]);
  expect([rejected, field('s').mapping.type, field('b').bytes]).toEqual([[], type, bytes]);
  expect(Object.keys(JSON.parse(documents[0]).m)).toEqual([mapKey]);
});

test('a decimal that outgrows the statistics of the first file keeps its row', async () => {
  const index = newName();
  expect((await load(index, ['plans/keys_small.parquet'])).field('key').mapping.type).toBe('long');
  const { rejected, notices } = await load(index, ['plans/keys_large.parquet']);
  expect(rejected).toEqual([]);
  expect(notices).toContain('In "key", numbers outside its range are kept, but not indexed.');
});

test.each([{ fields: { n: { type: 'long' } } }, { mappings: { properties: { n: { type: 'long' } } } }])(
  'with %j, a fraction is rejected and not cut off',
  async (options) => {
    const index = newName();
    const { rejected } = await load(index, ['plans/fractions.parquet'], options);
    expect(rejected).toEqual([expect.stringContaining('1.9')]);
    expect([await count(index, { term: { n: 1 } }), await count(index, { term: { n: 2 } })]).toEqual([0, 1]);
  },
);

test('OpenSearch takes every type that is offered', async () => {
  const files = ['times', 'integers', 'decimals', 'strings', 'nested', 'floats', 'geoparquet'].map(
    (name) => `cases/${name}.parquet`,
  );
  const { plan } = await planFor(newName(), files);
  const most = Math.max(...plan.fields.map(({ choices }) => choices.length));
  for (let turn = 0; turn < most; turn++) {
    const fields = plan.fields.map(({ key, choices }) => [key, { type: choices[turn % choices.length] }]);
    const chosen = await planFor(newName(), files, { fields: Object.fromEntries(fields) });
    expect(chosen.messages).toEqual([]);
    await call('PUT', chosen.index, { mappings: chosen.plan.mappings });
  }
});

test('a time zone, a new name, nested and raw settings reach the index', async () => {
  const index = newName();
  await load(index, ['plans/events.parquet', 'cases/nested.parquet'], {
    timeZone: 'Europe/Berlin',
    fields: { at: { name: 'when' }, lines: { type: 'nested' }, size: { include: false } },
    settings: { number_of_shards: 2 },
  });
  expect(await count(index, { terms: { when: ['2024-07-01T10:00:00Z', '2024-01-01T11:00:00Z'] } })).toBe(2);
  const both = (sku, n) => ({
    bool: { filter: [{ term: { 'lines.sku': sku } }, { term: { 'lines.n': n } }] },
  });
  expect(await count(index, { nested: { path: 'lines', query: both('a', 1) } })).toBe(1);
  expect(await count(index, { nested: { path: 'lines', query: both('a', 2) } })).toBe(0);
  const { mappings, settings } = await stateOf(index);
  expect([mappings.properties.size, settings['index.number_of_shards']]).toEqual([undefined, '2']);
});

test('knn_vector is offered only where the cluster has it', async () => {
  const plugins = await call('GET', '_cat/plugins?format=json');
  const { field } = await planFor(newName(), ['cases/embeddings.parquet']);
  expect(field('embedding').choices.includes('knn_vector')).toBe(
    plugins.some(({ component }) => component === 'opensearch-knn'),
  );
});
