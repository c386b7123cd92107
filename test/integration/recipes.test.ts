/**
 * Follows docs/recipes.md on a node of its own, so that every name is as the page has it. Only the webhook's address
 * and the snapshots' folder are replaced.
 * @needs opensearch
 */
import { spawn } from 'child_process';
import { once } from 'events';
import { cpSync, readFileSync, symlinkSync } from 'fs';
import { createServer } from 'http';
import type { AddressInfo } from 'net';
import { delimiter, join } from 'path';
import { json, text } from 'stream/consumers';
import { inProject } from '../../scripts/lib/project';
import { newFolder } from '../support/loading';
import { blocks, commandsOf } from '../support/manual';
import { needs } from '../support/needs';
import { startOpenSearch } from '../support/opensearch';

const knn = needs('knn');
const [bin, cwd, state] = [newFolder(), newFolder(), newFolder()];
symlinkSync(inProject('dist/cli.js'), join(bin, 'parquet-ingest'));
cpSync(inProject('examples/recipes'), cwd, { recursive: true });

const alerts = [];
const webhook = createServer(async (request, response) => {
  alerts.push(await json(request));
  response.end();
});

let node;
beforeAll(async () => {
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  node = await startOpenSearch({ plugins: knn.met ? ['knn'] : [] });
});
afterAll(() => {
  webhook.close();
  return node?.kill();
});

/** Runs a recipe's commands. Each must print what its comment says, and exit with 1 only if that is a failure. */
async function follow(recipe) {
  const ours = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
  const { variables, commands } = commandsOf(blocks.get(`recipes#${recipe} sh`).replace(/https:\S+/g, ours));
  const env = { PATH: bin + delimiter + process.env.PATH, OPENSEARCH_URL: node.url, XDG_STATE_HOME: state };
  for (const line of commands) {
    const [command, promised = ''] = line.split(/ +# /);
    const child = spawn('sh', ['-c', ['exec 2>&1', ...variables, command].join('\n')], { cwd, env });
    const [[code], printed] = await Promise.all([once(child, 'close'), text(child.stdout)]);
    expect({ command, code, printed }).toEqual({
      command,
      code: promised.includes('failed') ? 1 : 0,
      printed: expect.stringContaining(promised),
    });
  }
}

/** Sends a block's requests as Dev Tools would, and gives the last answer. */
async function send(name) {
  let answer;
  for (const request of blocks.get(`recipes#${name}`).trim().split('\n\n')) {
    const [, method, target, body] = /^(\w+) (\S+)\s*(.*)/s.exec(
      request.replace('/mnt/snapshots', node.repository),
    );
    answer = await node.request(method, target, body ? JSON.parse(body) : undefined);
    expect(answer).toMatchObject({ status: 200 });
  }
  return answer.body;
}

const sourcesOf = ({ hits }) => hits.hits.map(({ _source }) => _source);

/** These fields of each document, in the order of the first. */
async function rowsOf(index, ...fields) {
  const documents = sourcesOf((await node.request('GET', `${index}/_search`)).body);
  return documents.map((document) => fields.map((field) => document[field]).join(' ')).sort();
}

const TUESDAY = ['1 north', '2 east', '4 east', '5 south'];

test('a spreadsheet', async () => {
  await follow('load-a-spreadsheet');
  expect(await rowsOf('visits', 'day', 'zip', 'fee')).toEqual([
    '2024-03-04 01234 80.5',
    '2024-03-05 90210 ',
    '2024-03-06 00501 120',
  ]);
});

test('a nightly export, and then its backup', async () => {
  await follow('follow-a-nightly-export');
  expect(await rowsOf('patients', 'patient_id', 'ward')).toEqual(TUESDAY);

  await send('back-up-and-upgrade http');
  await node.request('DELETE', 'patients,.parquet_ingest*?expand_wildcards=all');
  await send('back-up-and-upgrade http 2');
  await follow('back-up-and-upgrade');
  expect(await rowsOf('patients', 'patient_id', 'ward')).toEqual(TUESDAY);
});

test('a change feed', async () => {
  await follow('apply-a-change-feed');
  expect(await rowsOf('beds', 'bed', 'state')).toEqual(['A1 free', 'A2 free']);
});

test('a Delta table', async () => {
  await follow('mirror-a-delta-table');
  expect(await rowsOf('orders', 'order_id', 'item')).toEqual(['1 gloves', '3 gauze', '4 splints']);
});

test('searchable notes', async () => {
  await follow('make-notes-searchable');
  expect(sourcesOf(await send('make-notes-searchable http'))).toEqual([
    { note_id: 1, note: expect.stringContaining('fractures') },
  ]);
});

knn.test('embeddings', async () => {
  await follow('search-embeddings');
  expect(sourcesOf(await send('search-embeddings http'))).toMatchObject([{ title: 'Hip replacement' }]);
});

test('a watched folder with alerts', async () => {
  const recipe = 'watch-a-folder-with-alerts';
  expect(blocks.get(`recipes#${recipe} yaml`)).toBe(readFileSync(join(cwd, 'inbox.yml'), 'utf8'));
  expect(blocks.get(`recipes#${recipe} yaml 2`)).toBe(readFileSync(join(cwd, 'alerts.yml'), 'utf8'));
  await follow(recipe);
  expect(await rowsOf('arrivals', 'patient_id')).toEqual(['1', '2', '3', '4']);
  expect([alerts[0], alerts.at(-1)]).toMatchObject([
    { kind: 'failed', status: 'firing', files: [{ path: 'broken.parquet' }] },
    { kind: 'failed', status: 'resolved' },
  ]);
});

test('moving from NiFi', async () => {
  await follow('move-from-nifi');
  expect(await rowsOf('invoices', 'invoice')).toEqual(['1001', '1002', '1003']);
});

test('each recipe of the page is followed here', () => {
  const tests = readFileSync(__filename, 'utf8');
  const recipes = [...blocks.keys()].flatMap((name) => /^recipes#(\S+)/.exec(name)?.[1] ?? []);
  expect(recipes.filter((recipe) => !tests.includes(`'${recipe}'`))).toEqual([]);
});
