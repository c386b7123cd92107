/** A file, an index and a faulty proxy, with the checks that every fault test ends in. */
import { randomBytes } from 'crypto';
import { writeFileSync } from 'fs';
import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { call, settled } from '../../scripts/lib/api';
import { scratchFolder } from '../../scripts/lib/cache';
import { spawnCli } from './cli';
import { startFaultProxy } from './fault_proxy';
import { standalone } from './host';
import { audit, documentsIn, rowOf, writeRows } from './numbered_rows';
import { OPENSEARCH_URL, systemIndexName } from './opensearch';

const IDS = {
  'derived ids': { flags: [], options: {} },
  'an id column': { flags: ['--id', 'key'], options: { id: 'key' } },
  upserts: { flags: ['--id', 'key', '--upsert'], options: { id: 'key', operation: 'index' } },
};

export const ID_KINDS = Object.keys(IDS);

export const WAYS = ID_KINDS.flatMap((ids) =>
  [false, true].map((filled) => ({ ids, filled, name: `${ids}, into a ${filled ? 'filled' : 'new'} index` })),
);

const EXACT = { lost: 0, doubled: 0, strangers: 0 };

/** In a filled index, every seventh row has an older self under its key. */
const isOld = (n) => n % 7 === 0;
const oldRow = (n) => ({ ...rowOf(n), text: 'old' });

// Waits grow with each failure, and a node or a host may have to start on a busy machine.
jest.setTimeout(600_000);

const cleanUps = [];

afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

export async function until(test: () => Promise<unknown>) {
  while (!(await test())) await sleep(100);
}

export async function scene({
  ids = 'derived ids',
  filled = false,
  rows = 3000,
  row = rowOf,
  bulk = {},
  url = OPENSEARCH_URL,
} = {}) {
  const folder = scratchFolder('faults');
  const index = `faults-${randomBytes(4).toString('hex')}`;
  const file = await writeRows(join(folder, 'rows.parquet'), rows, row);
  const settings = { bulk: { bytes: 20_000, ...bulk } };
  const config = join(folder, 'config.json');
  writeFileSync(config, JSON.stringify(settings));
  const ledger = systemIndexName();
  const proxy = await startFaultProxy(url);
  const env = { OPENSEARCH_URL: proxy.url, PARQUET_INGEST_LEDGER: ledger };
  const cluster = (method, path, body?) => call(method, `${url}/${path}`, body);
  cleanUps.push(proxy.stop, () =>
    cluster('DELETE', `${index},${ledger}*?expand_wildcards=all&ignore_unavailable=true`).catch(
      () => undefined,
    ),
  );

  const old = filled ? [...Array(rows).keys()].filter(isOld) : [];
  if (filled) {
    const properties = { n: { type: 'long' }, key: { type: 'keyword' }, text: { type: 'keyword' } };
    await cluster('PUT', index, { settings: { number_of_shards: 2 }, mappings: { properties } });
    const lines = old.flatMap((n) => [{ create: { _id: rowOf(n).key } }, oldRow(n)]);
    const body = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    await call('POST', `${url}/${index}/_bulk`, Buffer.from(body), { 'content-type': 'application/json' });
  }
  const met = ids === 'derived ids' ? 0 : old.length;
  const totals = {
    rows,
    created: rows - met,
    updated: ids === 'upserts' ? met : 0,
    existing: ids === 'upserts' ? 0 : met,
    filtered: 0,
    rejected: 0,
  };

  function start(...args: string[]) {
    const running = spawnCli([...args, '--json', '--config', config], { env });
    const kill = () => running.child.kill('SIGKILL') && running.result.then(proxy.drained);
    cleanUps.push(kill);
    return { ...running, kill };
  }

  async function documents() {
    const all = [];
    for await (const document of documentsIn(url, index)) all.push(document);
    return all;
  }

  /** Each row is there once, and what was there before is as it should be. */
  async function expectRows() {
    let found = await documents();
    if (ids === 'derived ids') {
      expect(found.filter(({ text }) => text === 'old')).toHaveLength(old.length);
      found = found.filter(({ text }) => text !== 'old');
    }
    const kept = (n) => (totals.existing > 0 && isOld(n) ? oldRow(n) : row(n));
    expect(await audit(found, rows, kept)).toEqual(EXACT);
  }

  async function expectLoaded(report) {
    expect(report).toMatchObject({ status: 'succeeded', totals, proofs: [{ expected: rows, found: rows }] });
    await expectRows();
  }

  async function expectNothingOfOurs() {
    const left = (await documents()).sort((a, b) => a.n - b.n);
    expect(left).toEqual(old.map(ids === 'upserts' ? row : oldRow));
  }

  async function expectUndone(report) {
    const undo = { documents: totals.created, overwritten: totals.updated, changedSince: 0 };
    expect(report).toMatchObject({ status: 'undone', undo });
    await expectNothingOfOurs();
  }

  const command = async (...args: string[]) => {
    const { json, stderr } = await start(...args).result;
    return json ?? { stderr };
  };
  const load = (...flags: string[]) => start('load', file, '--index', index, ...IDS[ids].flags, ...flags);
  const undo = (run) => command('undo', run, '--yes');

  return {
    ...{ file, index, env, proxy, cluster, totals, documents, command, load, undo },
    ...{ expectRows, expectLoaded, expectUndone, expectNothingOfOurs },

    /** The report of a load. */
    loaded: async (...flags: string[]) => (await load(...flags).result).json,

    async expectLoadedThenUndone(report) {
      await expectLoaded(report);
      await expectUndone(await undo(report.run));
    },

    async startHost(kind = standalone) {
      const host = await kind.start({ roots: { data: folder }, opensearchUrl: proxy.url, settings });
      cleanUps.push(host.kill);
      const post = async (path, body = {}) => (await call('POST', `${host.apiUrl}/${path}`, body)).run;
      const sources = [{ root: 'data', path: 'rows.parquet' }];
      const ended = (run) => settled(host.apiUrl, run);
      return {
        ...host,
        kill: () => host.kill().then(proxy.drained),
        post,
        ended,
        load: () => post('runs', { sources, options: { index, ...IDS[ids].options } }),
        resume: async (run) => ended(await post(`runs/${run}/resume`)),
        undo: async (run) => ended(await post(`runs/${run}/undo`)),
      };
    },
  };
}
