/** The data sets, each made once and kept in the cache folder. */
const fs = require('fs');
const path = require('path');
const { cached, CACHE } = require('../scripts/lib/cache');
const { execute, python } = require('./programs');

/** @import { DataSet } from './types' */

const DATA = path.join(CACHE, 'bench/data');

/**
 * At scale 1, each takes some seconds to load on two cores.
 * @type {Record<string, number>}
 */
const ROWS = {
  flights: 900_000,
  mixed: 300_000,
  wide: 100_000,
  logs: 300_000,
  text: 100_000,
  notes: 50_000,
  nested: 300_000,
};
const WHOLE_FLIGHTS = 'flights-3m';

const flightsFile = () =>
  cached(`bench/data/${WHOLE_FLIGHTS}.parquet`, async (file) => {
    const packed = await execute('npm', [
      'pack',
      'vega-datasets@3.3.1',
      '--silent',
      '--pack-destination',
      DATA,
    ]);
    const tarball = path.join(DATA, packed.stdout.trim());
    await execute('tar', [
      '-xzf',
      tarball,
      '-C',
      DATA,
      '--strip-components=2',
      `package/data/${path.basename(file)}`,
    ]);
    fs.rmSync(tarball);
  });

/**
 * `format` is the file's ending. The other options are those of generate.py.
 * @param {string} shape
 * @param {number} count
 * @param {{ format?: string, files?: number, repeat?: number, compression?: string }} [options]
 * @returns {Promise<DataSet>}
 */
async function generated(shape, count, { format = 'parquet', ...options } = {}) {
  const rows = Math.ceil(count);
  const name =
    [shape, rows, ...Object.entries(options).flat()].join('-') + (options.files ? '' : `.${format}`);
  const file = await cached(`bench/data/${name}`, async (out) => {
    console.error(`Generating ${out}`);
    const all = { ...options, format, ...(shape === 'flights' && { source: await flightsFile() }) };
    await python(
      'generate.py',
      shape,
      rows,
      out,
      ...Object.entries(all).map(([key, value]) => `--${key}=${value}`),
    );
  });
  return { shape, rows, file };
}

/** @type {(shape: string, scale: number, format?: string) => Promise<DataSet>} */
const dataSet = async (shape, scale, format) =>
  shape === WHOLE_FLIGHTS
    ? { shape, rows: 3_000_000, file: await flightsFile() }
    : generated(shape, ROWS[shape] * scale, { format });

/**
 * CSV and Excel have no nesting, and the whole of flights comes only as Parquet.
 * @param {string} shape
 * @param {string} format
 */
const comesAs = (shape, format) =>
  shape === WHOLE_FLIGHTS ? format === 'parquet' : !(shape === 'nested' && /^(csv|xlsx)/.test(format));

/** @param {number} count */
const emptyFiles = (count) =>
  cached(`bench/data/empty-${count}`, async (folder) => {
    fs.mkdirSync(folder);
    for (let n = 0; n < count; n++) await fs.promises.writeFile(path.join(folder, `file-${n}.parquet`), '');
  });

/**
 * Makes a file look new, so that no load gains from what the ledger remembers of it.
 * @param {string} file
 */
function touch(file) {
  const files = fs.statSync(file).isDirectory()
    ? fs.readdirSync(file).map((name) => path.join(file, name))
    : [file];
  for (const one of files) fs.utimesSync(one, new Date(), new Date());
}

module.exports = {
  comesAs,
  DATA,
  dataSet,
  emptyFiles,
  generated,
  SHAPES: Object.keys(ROWS),
  touch,
  WHOLE_FLIGHTS,
};
