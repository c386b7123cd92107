/** @needs knn */
import { join } from 'path';
import { cli } from '../support/cli';
import { newFolder, put, upTo } from '../support/loading';
import { startOpenSearch } from '../support/opensearch';

const AMOUNT = '1234567890123456789.123456789';
const DERIVED = 'index.knn.derived_source.enabled';
const VECTOR = { type: 'knn_vector', dimension: 32, method: { name: 'hnsw', engine: 'lucene' } };
const vectorOf = (row) => upTo(32).map((at) => row + 1 / (at + 3));
const lines = upTo(5).map((row) => `{"n":${row},"amount":${AMOUNT},"v":${JSON.stringify(vectorOf(row))}}`);
const file = put(join(newFolder(), 'rows.ndjson'), lines.join('\n'));

let node;
beforeAll(async () => (node = await startOpenSearch({ plugins: ['knn'] })));
afterAll(() => node?.kill());

const run = (command, index, ...args) => cli([command, file, '--index', index, '--url', node.url, ...args]);

async function expectNearestAndExact(index) {
  const query = { knn: { v: { vector: vectorOf(3.1), k: 1 } } };
  const init = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const reply = await fetch(`${node.url}/${index}/_search`, { ...init, body: JSON.stringify({ query }) });
  expect(await reply.text()).toContain(`"_source":${lines[3]}}]`);
}

test('lists of doubles are offered as vectors, found by k-NN, and keep every digit', async () => {
  expect((await run('preview', 'chosen')).stdout).toContain('Search it by k-NN: add --type v=knn_vector.');
  for (const created of [5, 0]) {
    const { code, json } = await run('load', 'chosen', '--type', 'v=knn_vector', '--json');
    expect([code, json.totals.created]).toEqual([0, created]);
  }
  await expectNearestAndExact('chosen');
});

test("an index that is made from a template's vectors keeps every digit", async () => {
  const template = { settings: { knn: true }, mappings: { properties: { v: VECTOR } } };
  await node.request('PUT', '_index_template/vectors', { index_patterns: ['templated'], template });
  expect((await run('load', 'templated')).code).toBe(0);
  await expectNearestAndExact('templated');
});

test('an index that would round takes only the columns that it keeps, and says what it does', async () => {
  await node.request('PUT', 'derived', { settings: { knn: true }, mappings: { properties: { v: VECTOR } } });
  for (const [column, other] of [
    ['amount', 'v'],
    ['v', 'amount'],
  ]) {
    const { code, stdout } = await run('load', 'derived', '--exclude', other);
    expect([code, stdout]).toEqual([1, expect.stringMatching(`"${column}".* would lose digits.*${DERIVED}`)]);
  }
  const { code, stdout } = await run('load', 'derived', '--exclude', 'v', '--exclude', 'amount');
  expect([code, stdout]).toEqual([0, expect.stringContaining('1.50 comes back as 1.5')]);
});

test.each([
  ['asks', { [DERIVED]: true }, {}],
  ['stream', {}, { data_stream: {} }],
])('the template "%s", whose rounding a load cannot turn off, is refused', async (name, settings, more) => {
  const template = { settings: { knn: true, ...settings }, mappings: { properties: { v: VECTOR } } };
  await node.request('PUT', `_index_template/${name}`, { index_patterns: [name], template, ...more });
  const { code, stdout } = await run('preview', name);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(`would lose digits: the index template "${name}"`),
  ]);
});

test('vectors are refused where no k-NN query would find them', async () => {
  await node.request('PUT', 'plain');
  expect((await run('preview', 'plain', '--type', 'v=knn_vector')).stdout).toContain('lacks index.knn');
  const ragged = put(join(newFolder(), 'ragged.ndjson'), '{"v":[0.5,1.5]}\n{"v":[0.5]}');
  expect((await cli(['preview', ragged, '--type', 'v=knn_vector', '--url', node.url])).stdout).toContain(
    'all of one length',
  );
});
