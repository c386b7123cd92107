/** Writes exports, syncs them as a user would, and reads indices back. */
import { join } from 'path';
import { inProject } from '../../scripts/lib/project';
import { hitsOf, newFolder, put, report, upTo } from './loading';

/** With no path, the file gets a folder of its own, as a dated export would. */
export const ndjson = (rows, path = join(newFolder(), 'rows.ndjson')) =>
  put(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));

export const table = (count) => upTo(count).map((k) => ({ k, v: `v${k}` }));

export const sync = (index, ...args) => report('sync', '--index', index, ...args);

export const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

export const documentsOf = async (index) =>
  sorted((await hitsOf(index)).map(({ _source }) => ({ ..._source, k: Number(_source.k) })));

export async function expectRows(index, rows) {
  expect(await documentsOf(index)).toEqual(sorted(rows));
}

/** The environment of a command line that is killed at the nth answer to a request whose path matches. */
export const killedAt = (nth, path = '') => ({
  NODE_OPTIONS: `--require ${JSON.stringify(inProject('test/support/kill_at_answer.js'))}`,
  KILL_AT_ANSWER: String(nth),
  KILL_AT_PATH: path,
});

export const KEYS: Array<[string, string[]]> = [
  ['a key', ['--id', 'k']],
  ['no key', []],
];
