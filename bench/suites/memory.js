/** Files far larger than the memory that they may take. */
const fs = require('fs');
const { generated } = require('../data');
const { interleaved } = require('../measure');
const { cli } = require('../programs');
const { decimal, table, whole } = require('../tables');
const { convertOurs } = require('./convert');

/** @import { SuiteOptions, Task } from '../types' */

/**
 * A note is about 2 kB, and pyarrow puts up to a million rows into one row group.
 * @param {number} scale
 */
async function largeFiles(scale) {
  return {
    twin: await generated('text', 100_000 * scale),
    group: await generated('text', 1_000_000 * scale, { repeat: 10 }),
    huge: await generated('text', 2_500_000 * scale, { repeat: 25, compression: 'none' }),
  };
}

/** @param {SuiteOptions} options */
async function memory({ cluster, scale, rounds }) {
  const { twin, group, huge } = await largeFiles(scale);
  /** @type {Record<string, Task>} */
  const loadsOfCsv = {};
  for (const rows of [100_000, 1_000_000]) {
    const data = await generated('logs', rows * scale, { format: 'csv' });
    loadsOfCsv[`\`load\` of ${whole(data.rows)} rows of logs as CSV`] = () =>
      cluster.timeLoad(data, (index) => cli(['load', data.file, '--index', index], cluster));
  }
  const tasks = {
    [`\`convert\` of one row group of ${whole(twin.rows)} notes`]: () => convertOurs(twin),
    [`\`convert\` of one row group of ${whole(group.rows)} notes`]: () => convertOurs(group),
    [`\`preview\` of a ${decimal(fs.statSync(huge.file).size / 1e9)} GB file`]: () =>
      cli(['preview', huge.file], cluster),
    ...loadsOfCsv,
  };
  const results = await interleaved('memory', tasks, rounds);
  const rows = Object.entries(results).map(([name, { seconds, peak }]) => [
    name,
    decimal(seconds),
    whole(peak),
  ]);
  return [table('Large files', ['Task', 'Seconds', 'Peak resident MB'], rows)];
}

module.exports = { memory };
