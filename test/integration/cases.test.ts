import { cpSync, existsSync, readdirSync, readFileSync } from 'fs';
import { basename, join } from 'path';
import { stringify } from 'lossless-json';
import { inProject } from '../../scripts/lib/project';
import { CASE_FOLDERS } from '../support/cases';
import { expectedDocuments } from '../support/documents';
import { ask, CASES, exists, hitsOf, IRIS, load, newFolder, newName, put } from '../support/loading';
import { report, upTo, valuesById, valuesOf } from '../support/loading';

const EXPECTED = '.expected.ndjson.gz';
const sources = CASE_FOLDERS.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
  .filter((path) => path.endsWith(EXPECTED))
  .map((path) => path.slice(0, -EXPECTED.length))
  .map((path) => (existsSync(path) ? path : `${path}.parquet`))
  .filter((path) => existsSync(path));

/** An index keeps no order, so documents are compared as sorted text with sorted keys. */
const sortKeys = (_, value) =>
  value && Object.getPrototypeOf(value) === Object.prototype
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
const inAnyOrder = (documents) => documents.map((document) => stringify(document, sortKeys)).sort();

describe('a folder of files from many writers', () => {
  const indices = new Map(sources.map((path) => [path, newName()]));
  let loaded;
  beforeAll(async () => {
    const folder = newFolder();
    for (const [path, index] of indices) cpSync(path, join(folder, `${index}.parquet`), { recursive: true });
    loaded = await report('load', folder);
  }, 400_000);

  test.each(sources.map((path) => [basename(path), path]))('%s is in its index by value', async (_, path) => {
    const index = indices.get(path);
    const expected = expectedDocuments(path);
    const file = loaded.files.find((candidate) => candidate.index === index);
    expect(file.reason).toBeUndefined();
    expect(file).toMatchObject({ status: 'loaded', rows: expected.length, created: expected.length });
    expect(inAnyOrder((await hitsOf(index)).map((hit) => hit._source))).toEqual(inAnyOrder(expected));
    await ask('DELETE', index);
  });

  test('ends well', () => expect(loaded).toMatchObject({ code: 0, status: 'succeeded' }));
});

test('names that OpenSearch cannot take lose no value', async () => {
  const index = newName();
  expect(await load(index, join(CASES, 'names.parquet'))).toMatchObject({ code: 0, totals: { created: 1 } });
  const [{ _source }] = await hitsOf(index);
  expect(new Set(Object.values(_source).map(String)).size).toBe(10);
});

test('a repeated, missing or long id rejects its row alone', async () => {
  const index = newName();
  const { code, file } = await load(index, join(CASES, 'ids.parquet'), '--id', 'docid');
  expect({ code, ...file }).toMatchObject({
    code: 1,
    status: 'partial',
    created: 2,
    existing: 0,
    rejected: 3,
  });
  expect(file.reasons.map(({ reason }) => reason).sort()).toEqual(
    [/^no id/, /^repeated id/, /over 512 bytes/].map((reason) => expect.stringMatching(reason)),
  );
  expect(await valuesById(index, 'n')).toEqual({ a: 1, b: 2 });
});

test('a Delta table gives only its live rows', async () => {
  const index = newName();
  expect((await load(index, join(CASES, 'delta'))).code).toBe(0);
  expect(await valuesOf(index, 'state')).toEqual(['new']);
});

test.each([
  ['half_copied.parquet', /incomplete/],
  ['really_csv.parquet', /not a Parquet file/],
])('%s fails, writes nothing, and loads once it is whole', async (name, reason) => {
  const [index, path] = [newName(), put(join(newFolder(), name), readFileSync(join(CASES, name)))];
  expect(await load(index, path)).toMatchObject({
    code: 1,
    file: { status: 'failed', reason: expect.stringMatching(reason) },
  });
  expect(await exists(index)).toBe(false);
  cpSync(IRIS, path);
  expect(await load(index, path)).toMatchObject({ code: 0, totals: { created: 150 } });
});

test('cut and flipped files fail alone, and every row of the others is accounted for', async () => {
  const [index, folder] = [newName(), newFolder()];
  const whole = readFileSync(inProject('test/fixtures/parquet/rows_v1_checksums.parquet'));
  for (const n of upTo(40)) {
    const at = Math.floor((whole.length * (n + 0.5)) / 40);
    const flipped = Buffer.from(whole);
    flipped[at] ^= 0xff;
    put(join(folder, `damaged${n}.parquet`), n % 5 === 0 ? whole.subarray(0, at) : flipped);
  }
  const good = put(join(folder, 'good.parquet'), whole);
  const { code, status, files } = await load(index, folder, join(folder, 'absent.parquet'));
  expect({ code, status, files: files.length }).toEqual({ code: 1, status: 'incomplete', files: 42 });
  expect(files.find(({ path }) => path === good).status).toBe('loaded');
  const failed = files.filter((file) => file.status === 'failed');
  expect(failed.length).toBeGreaterThan(20);
  for (const { reason } of failed) expect(reason).toMatch(/\w+ \w+/);
  expect(await report('verify', index)).toMatchObject({ code: 0, missing: 0 });
});
