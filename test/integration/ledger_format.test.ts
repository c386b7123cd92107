/** Users keep their ledgers for good. The fixture is what version 1 stored for two loads: never make it anew. */
import { randomBytes } from 'crypto';
import { call } from '../../scripts/lib/api';
import { recordId } from '../../server/engine/ledger/records';
import { keyIndexOf } from '../../server/engine/ledger/migration/sealed';
import stored from '../fixtures/ledger/version_1.json';
import { cli, LEDGER } from '../support/cli';
import { OPENSEARCH_URL, systemIndexName } from '../support/opensearch';

const IRIS_RUN = '20270102-081733-15eceebe';
const KEYS_RUN = '20270102-081738-2f4a00f9';
const IRIS_IDS = { first: 'dC7Ap-y07KXP-WAAAAAA', last: 'dC7Ap-y07KXP-WAAAACV' };

const cluster = (method, path, body?) => call(method, `${OPENSEARCH_URL}/${path}`, body);
const json = async (...args) => (await cli([...args, '--json'])).json;

beforeAll(async () => {
  await cluster('PUT', LEDGER, { mappings: stored.mappings });
  await cluster('PUT', `${keyIndexOf(LEDGER)}/_doc/key`, stored.key.key);
  for (const [id, record] of Object.entries(stored.records))
    await cluster('PUT', `${LEDGER}/_doc/${id}`, record);
});

test('its runs open', async () => {
  expect(await json('runs', IRIS_RUN)).toMatchObject({
    status: 'succeeded',
    files: [{ path: 'iris.parquet', index: 'v1-iris', created: 150 }],
  });
});

test('its rows keep their ids', async () => {
  const { files } = await json('verify', 'v1-iris');
  expect(files[0].rows).toHaveLength(150);
  expect(files[0].rows.at(-1)).toEqual({ row: 150, id: IRIS_IDS.last });
  expect(await json('trace', 'b', '--index', 'v1-keys')).toEqual({
    origins: [{ path: 'keys.parquet', row: 2, index: 'v1-keys', run: KEYS_RUN }],
  });
});

test('its rejected rows keep their reasons and responses', async () => {
  const { stdout } = await cli(['rejected', KEYS_RUN]);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { row: 3, reason: expect.stringMatching(/^repeated id/) },
    { row: 4, response: { error: { reason: 'negative' } } },
  ]);
});

test('its facts are looked for under the same ids', () => {
  expect(stored.records).toHaveProperty([recordId.block(recordId.load('v1-iris', 'dC7Ap-y07KXP-W'), 0)]);
  expect(stored.records).toHaveProperty([recordId.load('v1-keys', 'U2gNYp7yVc-PtT', 'key')]);
});

test('iris gets the document ids that it got then', async () => {
  const index = `iris-${randomBytes(4).toString('hex')}`;
  await cli(['load', 'data/demo/iris.parquet', '--index', index], {
    env: { PARQUET_INGEST_LEDGER: systemIndexName() },
  });
  const { docs } = await cluster('POST', `${index}/_mget`, { ids: Object.values(IRIS_IDS) });
  await cluster('DELETE', index);
  expect(docs.map(({ _source }) => _source['sepal.length'])).toEqual([5.1, 5.9]);
});
