/** The cluster under test, and the product's hosts in front of it. */
const path = require('path');
const { call, loadThroughApi } = require('../scripts/lib/api');
const { scratchFolder } = require('../scripts/lib/cache');
const { startDashboards } = require('../scripts/servers/dashboards');
const { startStandalone } = require('../scripts/servers/standalone');
const { DATA, touch } = require('./data');
const { timed } = require('./measure');
const { cpuSecondsOf } = require('./proc');

/** @import { Load } from './types' */

const PREFIX = `bench-${Date.now().toString(36)}`;

class Cluster {
  ledger = `.${PREFIX}-ledger`;
  #indices = 0;

  /**
   * With the `pid` of a node on this machine, a load also tells the `clusterCpu` that it took.
   * @param {string} url
   * @param {number} [pid]
   */
  constructor(url, pid) {
    this.url = url;
    this.cpu = () => (pid ? cpuSecondsOf(pid) : NaN);
  }

  /**
   * @param {string} method
   * @param {string} route
   * @param {object} [body]
   */
  call(method, route, body) {
    return call(method, `${this.url}/${route}`, body);
  }

  /**
   * Lends the name of an index that does not exist, and deletes the index afterwards.
   * @template T
   * @param {Load<T>} work
   */
  async withIndex(work) {
    const index = `${PREFIX}-${this.#indices++}`;
    try {
      return await work(index);
    } finally {
      await this.call('DELETE', `${index}?ignore_unavailable=true`);
    }
  }

  /**
   * Times `load(index)`, which tells its own `seconds`, up to the moment when every row can be searched.
   * @template {{ seconds: number }} T
   * @param {{ file: string, rows: number }} data
   * @param {Load<T>} load
   */
  timeLoad({ file, rows }, load) {
    touch(file);
    return this.withIndex(async (index) => {
      const cpuBefore = this.cpu();
      const result = await load(index);
      const { count, seconds } = await timed(async () => {
        await this.call('POST', `${index}/_refresh`);
        return this.call('GET', `${index}/_count`);
      });
      if (count !== rows) throw new Error(`${file} has ${rows} rows, but its index has ${count}.`);
      return { ...result, seconds: result.seconds + seconds, clusterCpu: this.cpu() - cpuBefore };
    });
  }

  /** @param {'serve' | 'Dashboards'} [kind] */
  async startHost(kind = 'serve') {
    const settings = {
      roots: { data: DATA },
      ledgerIndex: this.ledger,
      uploads: { directory: scratchFolder('uploads') },
    };
    const start = kind === 'Dashboards' ? startDashboards : startStandalone;
    const host = await start({ opensearchUrl: this.url, settings, index: `.${PREFIX}-dashboards` });
    /**
     * @param {string} file
     * @param {string} index
     */
    const load = (file, index) => {
      const sources = [{ root: 'data', path: path.relative(DATA, file) }];
      return timed(() => loadThroughApi(host.apiUrl, { sources, options: { index } }));
    };
    return { ...host, load };
  }

  cleanUp() {
    return this.call('DELETE', `${PREFIX}-*,.${PREFIX}-*?expand_wildcards=all`);
  }
}

module.exports = { Cluster };
