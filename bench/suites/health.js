/** What a load costs the host that it runs in. */
const { setTimeout: sleep } = require('timers/promises');
const { dataSet } = require('../data');
const { percentile, timed } = require('../measure');
const { megabytesOf } = require('../proc');
const { decimal, table, whole } = require('../tables');

/** @import { SuiteOptions } from '../types' */

const PAUSE_MS = 20;
const IDLE_MS = 3000;

/**
 * Samples the host until `work` ends. A page that does not exist needs nothing but the event loop.
 * @template T
 * @param {{ apiUrl: string, pid(): number }} host
 * @param {Promise<T>} work
 */
async function watch(host, work) {
  const url = new URL('nothing', host.apiUrl);
  /** @type {number[][]} */
  const [delays, sizes] = [[], []];
  let working = true;
  const sample = async () => {
    while (working) {
      delays.push((await timed(async () => ({ page: await (await fetch(url)).text() }))).seconds * 1000);
      sizes.push(megabytesOf(host.pid(), 'VmRSS'));
      await sleep(PAUSE_MS);
    }
  };
  const [result] = await Promise.all([work.finally(() => (working = false)), sample()]);
  return {
    ...result,
    p99: percentile(delays, 0.99),
    peak: percentile(sizes, 1),
    last: sizes[sizes.length - 1],
  };
}

/** @param {SuiteOptions} options */
async function health({ cluster, scale }) {
  const kind = process.env.OSD_HOME ? 'Dashboards' : 'serve';
  const rows = [];
  for (const factor of [1, 10]) {
    const data = await dataSet('logs', scale * factor);
    const host = await cluster.startHost(kind);
    const idle = await watch(host, sleep(IDLE_MS));
    const busy = await cluster.timeLoad(data, (index) => watch(host, host.load(data.file, index)));
    await host.stop();
    rows.push([
      whole(data.rows),
      decimal(busy.seconds),
      whole(idle.p99),
      whole(busy.p99),
      whole(busy.peak - idle.last),
    ]);
  }
  const head = ['Rows of logs', 'Seconds', 'Idle p99, ms', 'Loading p99, ms', 'Resident MB added'];
  return [table(`The host (${kind}) during a load`, head, rows)];
}

module.exports = { health };
