/** From a file to searchable rows. */
const os = require('os');
const { writeFiles } = require('../../scripts/bundles/bundle');
const { barChart } = require('../chart');
const { comesAs, dataSet } = require('../data');
const { prepareLimit } = require('../limit');
const { interleaved } = require('../measure');
const { cli, peer } = require('../programs');
const { cpuColumn, decimal, leadColumn, shapeTable, speedColumn, table } = require('../tables');

/** @import { Column, DataSet, Figures, Load, Race, SuiteOptions, Task } from '../types' */

/**
 * @typedef {SuiteOptions['cluster']} Cluster
 * @typedef {{ cluster: Cluster, host: Awaited<ReturnType<Cluster['startHost']>> }} Bench
 * @typedef {(bench: Bench, data: DataSet) => Load | Promise<Load>} Prepare
 */

const WARM_UP_SCALE = 0.2;
/** @type {Record<string, string>} */
const FORMATS = { parquet: 'Parquet', csv: 'CSV' };

/** @type {(name: string) => Prepare} */
const pythonPeer =
  (name) =>
  ({ cluster }, { file }) =>
  (index) =>
    peer(name, file, cluster.url, index);

/** @type {Record<string, { label: string, colour: string, prepare: Prepare }>} */
const CONTENDERS = {
  flow: { label: 'Flow’s steps', colour: '#b4bac4', prepare: pythonPeer('flow') },
  parallel_bulk: { label: 'parallel_bulk', colour: '#8a92a0', prepare: pythonPeer('parallel_bulk') },
  cli: {
    label: 'Command line',
    colour: '#005eb8',
    prepare:
      ({ cluster }, { file }) =>
      (index) =>
        cli(['load', file, '--index', index], cluster),
  },
  routes: {
    label: 'HTTP routes',
    colour: '#3d94e6',
    prepare:
      ({ host }, { file }) =>
      (index) =>
        host.load(file, index),
  },
  limit: {
    label: 'The limit',
    colour: '#e0a526',
    prepare: ({ cluster }, data) => prepareLimit(cluster, data),
  },
};

/**
 * @param {Bench} bench
 * @param {DataSet} data
 * @param {string[]} names
 * @param {number} rounds
 * @returns {Promise<Race>}
 */
async function race(bench, data, names, rounds) {
  /** @type {Record<string, Task>} */
  const tasks = {};
  for (const name of names) {
    const load = await CONTENDERS[name].prepare(bench, data);
    tasks[name] = () => bench.cluster.timeLoad(data, load);
  }
  return { ...data, figures: await interleaved(`${data.shape} (${data.rows} rows)`, tasks, rounds) };
}

/** @param {Figures} figures */
const idle = ({ seconds, clusterCpu, cpu }) => seconds * os.cpus().length - clusterCpu - cpu;

/**
 * Where the machine's time goes. It is known only where the benchmark started the cluster.
 * @param {Race[]} results
 * @param {string} subject
 */
function coreSeconds(results, subject) {
  /** @param {Figures} run */
  const parts = (run) => [run.clusterCpu, run.cpu, idle(run)].map(decimal);
  const head = ['Ours', 'The limit'].flatMap((who) =>
    ['cluster', 'loader', 'idle'].map((part) => `${who}: ${part}`),
  );
  const rows = results.map(({ shape, figures: { cli, limit } }) => [shape, ...parts(cli), ...parts(limit)]);
  return table(`${subject}, core-seconds`, ['Data', ...head], rows);
}

/**
 * @param {Race[]} results
 * @param {string[]} names
 * @param {string} subject
 */
function tables(results, names, subject) {
  /** @param {string[]} some */
  const among = (...some) => some.filter((name) => names.includes(name));
  /** @type {(column: typeof speedColumn, some: string[]) => Column[]} */
  const columns = (column, some) => some.map((name) => column(CONTENDERS[name].label, name));
  const leads = among('cli', 'routes').flatMap((ours) =>
    among('flow', 'parallel_bulk', 'limit').map((theirs) => leadColumn(`${ours} / ${theirs}`, ours, theirs)),
  );
  /** @type {[title: string, columns: Column[]][]} */
  const all = [
    [`${subject}, rows a second`, columns(speedColumn, names)],
    [`${subject}, our speed over theirs`, leads],
    [`${subject}, CPU seconds of the loader`, columns(cpuColumn, among('flow', 'parallel_bulk', 'cli'))],
  ];
  const { cli, limit } = results[0].figures;
  return all
    .flatMap(([title, some]) => (some.length > 0 ? shapeTable(title, results, some) : []))
    .concat(cli?.clusterCpu && limit ? coreSeconds(results, subject) : []);
}

/** @param {SuiteOptions} options */
async function load({ cluster, format, scale, rounds, contenders, chartFile, ...chosen }) {
  const shapes = chosen.shapes.filter((shape) => comesAs(shape, format));
  const bench = { cluster, host: await cluster.startHost() };
  // The JVM compiles its hot paths in the first minute, which should not count against whoever runs first.
  const warmUp = contenders.filter((name) => name !== 'limit');
  for (const shape of shapes)
    await race(bench, await dataSet(shape, scale * WARM_UP_SCALE, format), warmUp, 1);

  const results = [];
  for (const shape of shapes)
    results.push(await race(bench, await dataSet(shape, scale, format), contenders, rounds));
  await bench.host.stop();

  const groups = results.map((result) => ({
    name: result.shape,
    bars: contenders.map((name) => ({
      ...CONTENDERS[name],
      value: result.rows / result.figures[name].seconds,
    })),
  }));
  writeFiles({ [chartFile]: barChart('Rows a second, until all are searchable', groups) });
  return tables(results, contenders, FORMATS[format]);
}

module.exports = { CONTENDERS, FORMATS, load };
