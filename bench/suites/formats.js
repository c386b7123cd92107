/** Each reader and writer beside its usual peer in Python. Both sides do the same job, from a file to a file. */
const { comesAs, dataSet } = require('../data');
const { interleaved } = require('../measure');
const { peer } = require('../programs');
const { decimal, table, times, whole } = require('../tables');
const { checked, convertOurs, MORE_ROWS } = require('./convert');

/** @import { SuiteOptions } from '../types' */

/** From, to, and who does the part that is not Parquet for the peer. */
const JOBS = [
  ['csv', 'parquet', 'pyarrow'],
  ['csv.gz', 'parquet', 'pyarrow'],
  ['csv.zst', 'parquet', 'pyarrow'],
  ['csv.zip', 'parquet', '`zipfile`, pyarrow'],
  ['xlsx', 'parquet', 'openpyxl'],
  ['ndjson', 'parquet', 'pyarrow'],
  ['json', 'parquet', '`json.load`'],
  ['avro', 'parquet', 'fastavro'],
  ['arrow', 'parquet', 'pyarrow'],
  ['feather', 'parquet', 'pyarrow'],
  ['parquet', 'parquet', 'pyarrow'],
  ['parquet', 'orc', 'pyarrow'],
  ['parquet', 'avro', 'fastavro'],
  ['parquet', 'ndjson', '`json.dumps`'],
];

const JOB_NAMES = JOBS.map(([from, to]) => `${from}:${to}`);

/** A sheet holds only a million rows, and is far slower to read. */
const SHEET_SHARE = 0.1;

const HEAD = [
  'Job',
  'Peer',
  'Its rows a second',
  'Ours',
  'Ours / peer',
  'Its CPU seconds',
  'Ours',
  'Our peak MB',
];

/** @param {SuiteOptions} options */
async function formats({ shapes, scale, rounds, jobs }) {
  const tables = [];
  for (const shape of shapes) {
    const rows = [];
    let count = 0;
    for (const [from, to, who] of JOBS.filter(
      ([format], at) => jobs.includes(JOB_NAMES[at]) && comesAs(shape, format),
    )) {
      const data = await dataSet(shape, scale * MORE_ROWS * (from === 'xlsx' ? SHEET_SHARE : 1), from);
      count = Math.max(count, data.rows);
      const tasks = {
        theirs: () => checked(data, (out) => peer('convert', data.file, from, out, to), to),
        ours: () => convertOurs(data, to),
      };
      const { theirs, ours } = await interleaved(`${shape}, ${from} to ${to}`, tasks, rounds);
      rows.push([
        `${from} to ${to}${data.rows < count ? `, ${whole(data.rows)} rows` : ''}`,
        who,
        ...[theirs, ours].map(({ seconds }) => whole(data.rows / seconds)),
        times(theirs.seconds / ours.seconds),
        ...[theirs.cpu, ours.cpu].map(decimal),
        whole(ours.peak),
      ]);
    }
    tables.push(table(`Readers and writers, ${whole(count)} rows of ${shape}`, HEAD, rows));
  }
  return tables;
}

module.exports = { formats, JOB_NAMES };
