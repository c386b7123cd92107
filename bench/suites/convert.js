/** From a file to NDJSON, with no cluster. */
const path = require('path');
const { remove, scratchFolder } = require('../../scripts/lib/cache');
const { dataSet } = require('../data');
const { interleaved } = require('../measure');
const { cli, peer } = require('../programs');
const { cpuColumn, leadColumn, shapeTable, speedColumn } = require('../tables');

/** @import { DataSet, Race, SuiteOptions } from '../types' */

/** Conversion is several times quicker than a load, so it takes more rows to measure. */
const MORE_ROWS = 3;
const LABELS = { duckdb: 'DuckDB', ours: 'Ours' };

/**
 * Runs `write(out)`, and checks that it wrote every row.
 * @template T
 * @param {DataSet} data
 * @param {(out: string) => Promise<T>} write
 */
async function checked({ file, rows }, write, format = 'ndjson') {
  const out = path.join(scratchFolder('convert'), `out.${format}`);
  const result = await write(out);
  const written = await peer('count', out, format);
  remove(out);
  if (written.rows !== rows) throw new Error(`${file} has ${rows} rows, but became ${written.rows}.`);
  return result;
}

/** @param {DataSet} data */
const convertOurs = (data, format = 'ndjson') =>
  checked(data, (out) => cli(['convert', data.file, '--to', format, '--out', out]), format);

/** @param {SuiteOptions} options */
async function convert({ shapes, scale, rounds }) {
  /** @type {Race[]} */
  const results = [];
  for (const shape of shapes) {
    const data = await dataSet(shape, scale * MORE_ROWS);
    const tasks = {
      duckdb: () => checked(data, (out) => peer('duckdb_json', data.file, out)),
      ours: () => convertOurs(data),
    };
    results.push({ ...data, figures: await interleaved(`convert ${shape}`, tasks, rounds) });
  }
  /** @param {typeof speedColumn} column */
  const columns = (column) => Object.entries(LABELS).map(([name, label]) => column(label, name));
  const leads = [leadColumn('Ours / DuckDB', 'ours', 'duckdb')];
  return [
    shapeTable('Conversion alone, rows a second', results, [...columns(speedColumn), ...leads]),
    shapeTable('Conversion alone, CPU seconds', results, columns(cpuColumn)),
  ];
}

module.exports = { checked, convert, convertOurs, MORE_ROWS };
