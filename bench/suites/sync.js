/** Keeping an index equal to a table's exports, against loading each export anew. */
const path = require('path');
const { cached } = require('../../scripts/lib/cache');
const { generated, touch, WHOLE_FLIGHTS } = require('../data');
const { interleaved } = require('../measure');
const { cli, peer, python } = require('../programs');
const { decimal, leadColumn, shapeTable, table, times, whole } = require('../tables');

/** @import { Cluster } from '../cluster' */
/** @import { Column, DataSet, Race, SuiteOptions, Task } from '../types' */

const ROWS = 1_000_000;
const MEMORY_ROWS = 10_000_000;
const WARM_UP_ROWS = 30_000;
/** Each export differs from the one before it by so many percent of its rows. */
const CHANGES = ['0', '1', '10', '100'];
/** @type {Record<string, string[]>} */
const KEYS = { key: ['--id', 'key'], content: [] };

/**
 * The first export, and one for each change.
 * @param {string} shape
 * @param {number} count
 * @param {string[]} changes
 * @returns {Promise<DataSet[]>}
 */
async function exportsOf(shape, count, changes) {
  const large = ['text', 'notes'].includes(shape) && count > 100_000;
  let data = await generated(shape, count, large ? { repeat: 10 } : {});
  const exports = [];
  for (const percent of [0, ...changes]) {
    const { file } = data;
    const name = `bench/data/${path.basename(file, '.parquet')}-then-${percent}.parquet`;
    data = {
      ...data,
      file: await cached(
        name,
        async (out) => void (await python('change.py', file, Number(percent) / 100, out)),
      ),
    };
    exports.push(data);
  }
  return exports;
}

/**
 * A sync ends with a refresh, and fails unless the index then has every row.
 * @param {Cluster} cluster
 * @param {DataSet} data
 * @param {string} index
 * @param {string[]} key
 */
async function timeSync(cluster, { file, rows }, index, key) {
  touch(file);
  const run = await cli(['sync', file, '--index', index, ...key], cluster);
  const { count } = await cluster.call('GET', `${index}/_count`);
  if (count !== rows) throw new Error(`${file} has ${rows} rows, but its index has ${count}.`);
  return run;
}

/**
 * @param {Cluster} cluster
 * @param {DataSet[]} exports
 * @param {Pick<SuiteOptions, 'rounds' | 'changes' | 'keys'>} options
 * @returns {Promise<Race>}
 */
async function race(cluster, [first, ...later], { rounds, changes, keys }) {
  /** @type {Record<string, Task>} */
  const tasks = {
    reload: () => cluster.timeLoad(first, (index) => peer('parallel_bulk', first.file, cluster.url, index)),
  };
  for (const name of keys) {
    const key = KEYS[name];
    tasks[`load ${name}`] = () =>
      cluster.timeLoad(first, (index) => cli(['load', first.file, '--index', index, ...key], cluster));
    tasks[name] = () =>
      cluster.withIndex(async (index) => {
        const figures = await timeSync(cluster, first, index, key);
        for (const [n, data] of later.entries())
          Object.assign(figures, { [`${changes[n]}%`]: (await timeSync(cluster, data, index, key)).seconds });
        return figures;
      });
  }
  return {
    ...first,
    figures: await interleaved(`sync of ${first.shape} (${first.rows} rows)`, tasks, rounds),
  };
}

/** @param {SuiteOptions} options */
async function sync(options) {
  const { cluster, scale, changes, keys, shapes: all } = options;
  const shapes = all.filter((shape) => shape !== WHOLE_FLIGHTS);
  for (const shape of shapes)
    await race(cluster, await exportsOf(shape, WARM_UP_ROWS * scale, changes), { ...options, rounds: 1 });
  /** @type {Race[]} */
  const results = [];
  for (const shape of shapes)
    results.push(await race(cluster, await exportsOf(shape, ROWS * scale, changes), options));

  return keys.flatMap((name) => {
    /** @type {Column[]} */
    const seconds = [
      ['parallel_bulk', ({ figures }) => figures.reload.seconds, decimal],
      ['First load', ({ figures }) => figures[`load ${name}`].seconds, decimal],
      ['First sync', ({ figures }) => figures[name].seconds, decimal],
    ];
    const leads = [leadColumn('First sync over first load, in time', `load ${name}`, name)];
    for (const heading of changes.map((percent) => `${percent}%`)) {
      seconds.push([heading, ({ figures }) => figures[name][heading], decimal]);
      leads.push([heading, ({ figures }) => figures.reload.seconds / figures[name][heading], times]);
    }
    return [
      shapeTable(`Sync by ${name}, seconds by the share of changed rows`, results, seconds),
      shapeTable(`Sync by ${name}, its speed over a reload by parallel_bulk`, results, leads),
    ];
  });
}

/**
 * The bytes of the ledger's records for an index, as JSON.
 * @param {Cluster} cluster
 * @param {string} index
 */
async function stateBytes(cluster, index) {
  await cluster.call('POST', `${cluster.ledger}/_refresh`);
  /** @type {unknown} */
  let after;
  for (let bytes = 0; ;) {
    /** @type {object} */
    const page = { query: { term: { index } }, size: 50, sort: ['id'], search_after: after };
    const { hits } = (await cluster.call('POST', `${cluster.ledger}/_search`, page)).hits;
    if (hits.length === 0) return bytes;
    for (const { _source } of hits) bytes += JSON.stringify(_source).length;
    after = hits.at(-1).sort;
  }
}

/** @param {SuiteOptions} options */
async function syncMemory({ cluster, scale, keys }) {
  const [first, second] = await exportsOf('flights', MEMORY_ROWS * scale, ['1']);
  const rows = [];
  for (const name of keys) {
    const key = KEYS[name];
    const cells = await cluster.withIndex(async (index) => {
      const runs = [await timeSync(cluster, first, index, key), await timeSync(cluster, second, index, key)];
      const state = (await stateBytes(cluster, index)) / first.rows;
      return [...runs.flatMap(({ seconds, peak }) => [decimal(seconds), whole(peak)]), decimal(state)];
    });
    rows.push([`by ${name}`, ...cells]);
  }
  const head = [
    'Sync',
    'First: seconds',
    'Peak MB',
    '1% changed: seconds',
    'Peak MB',
    'Bytes of state a row, with its id',
  ];
  return [table(`Sync of ${whole(first.rows)} flights`, head, rows)];
}

module.exports = { CHANGES, KEYS, sync, syncMemory };
