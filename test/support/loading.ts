/** Makes small Parquet files, loads them as a user would, and reads indices back. */
import { randomBytes } from 'crypto';
import { mkdirSync, writeFileSync } from 'fs';
import { dirname, join } from 'path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { scratchFolder } from '../../scripts/lib/cache';
import { inProject } from '../../scripts/lib/project';
import { cli } from './cli';
import { byValue } from './documents';
import { OPENSEARCH_URL } from './opensearch';

export const IRIS = inProject('data/demo/iris.parquet');
export const CASES = inProject('test/fixtures/cases');

const PREFIX = `load${randomBytes(4).toString('hex')}`;
let names = 0;
/** For an index, alias, data stream, template or pipeline. All are deleted when the test file ends. */
export const newName = () => `${PREFIX}-${names++}-x`;
export const newFolder = (): string => scratchFolder('files');

/** The cluster's answer as text, with every digit. */
export async function askText(method, path, body?) {
  const headers = { 'content-type': 'application/json' };
  const reply = await fetch(`${OPENSEARCH_URL}/${path}`, { method, headers, body: JSON.stringify(body) });
  const text = await reply.text();
  if (!reply.ok && reply.status !== 404) throw new Error(text);
  return text;
}

export const ask = async (method, path, body?) => JSON.parse(await askText(method, path, body));
export const exists = async (index) => (await fetch(`${OPENSEARCH_URL}/${index}`, { method: 'HEAD' })).ok;

afterAll(async () => {
  for (const kind of ['_data_stream/', '', '_index_template/', '_ingest/pipeline/'])
    await ask('DELETE', `${kind}${PREFIX}*`);
});

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const TYPES = { string: 'STRING', number: 'INT32', bigint: 'INT64', object: 'TIMESTAMP' };

/** Writes columns, given as arrays by name. With no path, the file gets a folder of its own. */
export function parquet(columns, path = join(newFolder(), 'rows.parquet')) {
  const columnData = Object.entries<unknown[]>(columns).map(([name, data]) => ({
    name,
    data,
    type: TYPES[typeof data[0]],
  }));
  return put(path, Buffer.from(parquetWriteBuffer({ columnData })));
}

export const upTo = (count) => Array.from({ length: count }, (_, n) => n);

/** A command's JSON report, with its exit code. `file` is the first of its files. */
export async function report(...args) {
  const { code, json, stderr } = await cli([...args, '--json']);
  if (!json) throw new Error(stderr);
  return { code, file: json.files?.[0], ...json };
}

export const load = (index, ...args) => report('load', '--index', index, ...args);

/** Every hit of an index, by value. */
export async function hitsOf(index) {
  await ask('POST', `${index}/_refresh`);
  const page = async (search_after?) =>
    byValue(await askText('POST', `${index}/_search`, { size: 10_000, sort: ['_id'], search_after })).hits
      .hits;
  let hits = [];
  for (let more = await page(); more.length > 0; more = await page([more.at(-1)._id]))
    hits = hits.concat(more);
  return hits;
}

/** The values of one field, in order; or, by id, in an object. */
export async function valuesOf(index, field) {
  return Object.values(await valuesById(index, field)).sort();
}

export async function valuesById(index, field) {
  const { hits } = await ask('POST', `${index}/_refresh`).then(() =>
    ask('GET', `${index}/_search?size=10000`),
  );
  return Object.fromEntries(hits.hits.map(({ _id, _source }) => [_id, _source[field]]));
}
