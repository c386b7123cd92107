/** What each choice costs the cluster: the limit's replay, with one thing changed. */
const { createHash } = require('crypto');
const { dataSet } = require('../data');
const { prepareReplays } = require('../limit');
const { interleaved } = require('../measure');
const { table } = require('../tables');

/** @import { Changes, Figures, SuiteOptions, Task } from '../types' */

const MB = 1024 * 1024;
const CONCURRENCY = 4;

/** @type {(name: string, value: unknown) => Changes} */
const setting = (name, value) => ({ settings: { [`index.${name}`]: value } });
/** @param {number} row */
const hashOf = (row) => createHash('sha1').update(String(row)).digest('base64url').slice(0, 20);

/** @type {Record<string, [label: string, changes: Changes]>} */
const LEVERS = {
  again: ['Nothing, to show the noise', {}],
  dynamic: ['Dynamic mapping', { mappings: {} }],
  hashed_ids: ['Hashes as ids', { framing: { idOf: hashOf } }],
  own_ids: ['OpenSearch’s own ids', { framing: { idOf: () => undefined } }],
  small_requests: ['Requests of 1 MB', { framing: { bytes: MB } }],
  large_requests: ['Requests of 16 MB', { framing: { bytes: 16 * MB, rows: Infinity } }],
  two_at_once: ['2 requests at once', { concurrency: 2 }],
  eight_at_once: ['8 requests at once', { concurrency: 8 }],
  statuses: ['Replies with each row’s status', { reply: 'items.*.status,items.*.error' }],
  results: ['Replies with its result too', { reply: 'items.*.status,items.*.error,items.*.result' }],
  usual_refresh: ['Refresh every second', setting('refresh_interval', '1s')],
  no_refresh: ['No refresh until the end', setting('refresh_interval', '-1')],
  two_shards: ['Two shards', setting('number_of_shards', 2)],
  routed: ['Two shards, one to a request', { ...setting('number_of_shards', 2), routed: true }],
  no_replicas: ['No replicas', setting('number_of_replicas', 0)],
  codec: ['`best_compression`', setting('codec', 'best_compression')],
  early_flush: ['Translog flushed at 16 MB', setting('translog.flush_threshold_size', '16mb')],
  late_flush: ['Translog flushed at 4 GB', setting('translog.flush_threshold_size', '4gb')],
  async_translog: ['An asynchronous translog', setting('translog.durability', 'async')],
  loose_files: ['No compound files', setting('use_compound_file', false)],
};

/** @type {(value: number, usual: number) => string} */
const change = (value, usual) =>
  (value / usual - 1).toLocaleString('en', { style: 'percent', signDisplay: 'exceptZero' });

/** @param {SuiteOptions} options */
async function levers({ cluster, shapes, scale, rounds, levers: chosen }) {
  /** @type {Record<string, Figures>[]} */
  const results = [];
  for (const shape of shapes) {
    const data = await dataSet(shape, scale);
    const replay = await prepareReplays(cluster, data);
    /** @type {(changes: Changes) => Task} */
    const task = (changes) => () => cluster.timeLoad(data, replay({ concurrency: CONCURRENCY, ...changes }));
    const tasks = {
      usual: task({}),
      ...Object.fromEntries(chosen.map((name) => [name, task(LEVERS[name][1])])),
    };
    await interleaved(`warm-up on ${shape}`, { usual: tasks.usual }, 2);
    results.push(await interleaved(shape, tasks, rounds));
  }
  /** @type {(title: string, figure: string) => string} */
  const tableOf = (title, figure) =>
    table(
      title,
      ['Change', ...shapes],
      chosen.map((name) => [
        LEVERS[name][0],
        ...results.map((result) => change(result[name][figure], result.usual[figure])),
      ]),
    );
  return [tableOf('Levers, time', 'seconds'), tableOf('Levers, the cluster’s CPU time', 'clusterCpu')];
}

module.exports = { LEVERS, levers };
