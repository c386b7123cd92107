/** One long load that is killed again and again, and then checked row by row against its source. */
const assert = require('assert');
const path = require('path');
const { setTimeout: sleep } = require('timers/promises');
const { parseArgs } = require('util');
const { script } = require('../scripts/lib/project');

const OPTIONS = /** @type {const} */ ({
  rows: { type: 'string', default: '5000000' },
  kills: { type: 'string', default: '50' },
  seed: { type: 'string', default: '1' },
  id: { type: 'string' },
});

/** This share of the kills comes while a process starts up and works out what the last one left. */
const EARLY_KILLS = 0.2;
const START_UP_MS = 1500;

script(async () => {
  const { buildDist } = require('../scripts/bundles/dist');
  const { scratchFolder, sweepScratch } = require('../scripts/lib/cache');
  const { stopAll } = require('../scripts/lib/processes');
  const { startOpenSearch } = require('../scripts/servers/opensearch');
  const { Cluster } = require('./cluster');

  const given = parseArgs({ options: OPTIONS }).values;
  await buildDist();
  const cluster = new Cluster(process.env.OPENSEARCH_URL || (await startOpenSearch({ heap: '2g' })).url);
  try {
    const file = path.join(scratchFolder('soak'), 'rows.parquet');
    await cluster.withIndex((index) => soak(cluster, index, file, given));
  } finally {
    await cluster.cleanUp();
    await stopAll();
    sweepScratch();
  }
});

/**
 * @param {import('./cluster').Cluster} cluster
 * @param {string} index
 * @param {string} file
 * @param {{ rows?: string, kills?: string, seed?: string, id?: string }} given
 */
async function soak(cluster, index, file, given) {
  const { Child } = require('../scripts/lib/processes');
  const { CLI } = require('../scripts/servers/standalone');
  const { audit, documentsIn, seeded, writeRows } = require('../test/support/numbered_rows');
  const { cli } = require('./programs');

  const { seed, id } = given;
  const [rows, kills] = [given.rows, given.kills].map(Number);
  const random = seeded(seed);
  const load = ['load', await writeRows(file, rows), '--index', index, '--json', ...(id ? ['--id', id] : [])];
  const env = { OPENSEARCH_URL: cluster.url, PARQUET_INGEST_LEDGER: cluster.ledger };
  const written = async () => {
    const { _all } = await cluster.call('GET', `${index}*/_stats/indexing`);
    return _all.primaries.indexing?.index_total ?? 0;
  };

  for (let kill = 1; kill <= kills; kill++) {
    const child = new Child('The load', [...CLI, ...load], { env });
    if (random() < EARLY_KILLS) await sleep(random() * START_UP_MS);
    else {
      const done = await written();
      const at = done + (random() * 2 * (rows - done)) / (kills - kill + 4);
      await child.ready(async () => (await written()) > at);
    }
    await child.stop('SIGKILL');
    if ((await child.ended) !== null) throw child.failure('ended before it was killed');
    console.error(`Kill ${kill} of ${kills}, at ${await written()} rows`);
  }

  const { status, totals } = JSON.parse((await cli(load, cluster)).stdout);
  const found = await audit(documentsIn(cluster.url, index), rows);
  console.log(JSON.stringify({ seed, kills, status, ...totals, ...found }));
  assert.deepStrictEqual(found, { lost: 0, doubled: 0, strangers: 0 });
  assert.deepStrictEqual(totals, { rows, created: rows, updated: 0, existing: 0, filtered: 0, rejected: 0 });
}
