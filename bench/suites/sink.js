/** How fast a load can go when the cluster is no limit: rows go to a sink that answers at once. */
const { spawn } = require('child_process');
const { once } = require('events');
const http = require('http');
const { inProject } = require('../../scripts/lib/project');
const { buildRelease } = require('../../test/support/release');
const { dataSet, touch } = require('../data');
const { interleaved } = require('../measure');
const { cpuSecondsOf } = require('../proc');
const { cpuColumn, leadColumn, shapeTable, speedColumn } = require('../tables');
const { MORE_ROWS } = require('./convert');

/** @import { Column, DataSet, Race, SuiteOptions } from '../types' */

const CREATED = '{"create":{"status":201}}';

/**
 * Answers the index's bulk requests itself, and passes all others to the cluster.
 * @param {string} url
 * @param {string} index
 * @param {(rows: number) => void} onRows
 */
function startSink(url, index, onRows) {
  return http
    .createServer((request, response) => {
      if (!request.url?.startsWith(`/${index}/_bulk`)) {
        const { method, headers } = request;
        const passed = http.request(url + request.url, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
        );
        return void request.pipe(passed).on('error', () => response.destroy());
      }
      let lines = 0;
      request.on('data', (bytes) => {
        for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0;) lines++;
      });
      request.on('end', () => {
        response.setHeader('content-type', 'application/json');
        response.end(`{"items":[${`${CREATED},`.repeat(lines / 2 - 1)}${CREATED}]}`);
        onRows(lines / 2);
      });
    })
    .listen(0, '127.0.0.1');
}

/**
 * From the start of the process to the last row. It is stopped there, since its proof would find the index empty.
 * @param {string} program
 * @param {SuiteOptions['cluster']} cluster
 * @param {DataSet} data
 */
const timeIntoSink = (program, cluster, { file, rows }) =>
  cluster.withIndex(async (index) => {
    touch(file);
    let left = rows;
    const sink = startSink(cluster.url, index, (count) => (left -= count) === 0 && sink.emit('full'));
    await once(sink, 'listening');
    const { port } = /** @type {import('net').AddressInfo} */ (sink.address());
    const env = {
      ...process.env,
      OPENSEARCH_URL: `http://127.0.0.1:${port}`,
      PARQUET_INGEST_LEDGER: `${cluster.ledger}-${program === inProject('dist/cli.js') ? 'sink' : 'release'}`,
    };
    const started = performance.now();
    const child = spawn(process.execPath, [program, 'load', file, '--index', index], {
      env,
      stdio: 'ignore',
    });
    const exit = once(child, 'exit');
    try {
      await Promise.race([once(sink, 'full'), exit]);
      if (left !== 0) throw new Error(`The load of ${file} ended with ${left} rows to go.`);
      const pid = /** @type {number} */ (child.pid);
      const seconds = (performance.now() - started) / 1000;
      return { seconds, cpu: cpuSecondsOf(pid), mainCpu: cpuSecondsOf(`${pid}/task/${pid}`) };
    } finally {
      child.kill('SIGKILL');
      await exit;
      sink.close().closeAllConnections();
    }
  });

/** @param {SuiteOptions} options */
async function sink({ cluster, shapes, scale, rounds }) {
  const [ours, release] = [inProject('dist/cli.js'), await buildRelease()];
  /** @type {Race[]} */
  const results = [];
  for (const shape of shapes) {
    const data = await dataSet(shape, scale * MORE_ROWS);
    const tasks = {
      release: () => timeIntoSink(release, cluster, data),
      ours: () => timeIntoSink(ours, cluster, data),
    };
    if (results.length === 0) await interleaved('sink, warm-up', tasks, 2);
    results.push({ ...data, figures: await interleaved(`sink, ${shape}`, tasks, rounds) });
  }
  /** @type {Column[]} */
  const columns = [
    speedColumn('0.1.0', 'release'),
    speedColumn('Ours', 'ours'),
    leadColumn('Ours / 0.1.0', 'ours', 'release'),
    cpuColumn('Its CPU seconds', 'release'),
    cpuColumn('Ours', 'ours'),
    [
      'On the main thread',
      ({ figures: { ours } }) => ours.mainCpu / ours.cpu,
      (share) => `${Math.round(100 * share)}%`,
    ],
  ];
  return [shapeTable('Into a sink that answers at once, rows a second', results, columns)];
}

module.exports = { sink };
