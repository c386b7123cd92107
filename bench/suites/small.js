/** Everything around the big load that a person waits for. */
const fs = require('fs');
const path = require('path');
const { call } = require('../../scripts/lib/api');
const { inProject } = require('../../scripts/lib/project');
const { dataSet, emptyFiles, generated } = require('../data');
const { interleaved, timed } = require('../measure');
const { cli } = require('../programs');
const { decimal, table, whole } = require('../tables');

/** @import { SuiteOptions, Task } from '../types' */

const IRIS = { file: inProject('data/demo/iris.parquet'), rows: 150 };
const ROWS_IN_A_SMALL_FILE = 100;
const PART_BYTES = 960 * 1024;

/**
 * @param {string} apiUrl
 * @param {string} file
 */
async function upload(apiUrl, file) {
  const content = fs.readFileSync(file);
  const description = { name: path.basename(file), bytes: content.length, modifiedAt: Date.now() };
  const url = `${apiUrl}/uploads/${(await call('POST', `${apiUrl}/uploads`, description)).id}`;
  const result = await timed(async () => {
    for (let offset = 0; offset < content.length;) {
      offset = (await call('PUT', `${url}?offset=${offset}`, content.subarray(offset, offset + PART_BYTES)))
        .received;
    }
  });
  await call('DELETE', url);
  return result;
}

/** @param {SuiteOptions} options */
async function small({ cluster, scale, rounds }) {
  const [files, listed] = [2000, 100_000].map((count) => Math.ceil(count * scale));
  const many = await generated('logs', files * ROWS_IN_A_SMALL_FILE, { files });
  const one = await generated('logs', many.rows);
  const logs = await dataSet('logs', scale);
  const folder = path.basename(await emptyFiles(listed));
  const { apiUrl, stop } = await cluster.startHost();

  /**
   * @param {string} index
   * @param {{ file: string }} data
   */
  const loadInto = (index, { file }) => cli(['load', file, '--index', index, '--json'], cluster);
  /** @type {(data: { file: string, rows: number }) => Task} */
  const load = (data) => () => cluster.timeLoad(data, (index) => loadInto(index, data));
  /** @type {(command: (loaded: { index: string, run: string }) => string[]) => Task} */
  const afterLoad = (command) => () =>
    cluster.withIndex(async (index) => {
      const { run } = JSON.parse((await loadInto(index, logs)).stdout);
      return cli(command({ index, run }), cluster);
    });
  /** @type {(query: string) => Task} */
  const list = (query) => () => timed(() => call('GET', `${apiUrl}/files?root=data&path=${folder}&${query}`));
  const size = `${whole(logs.rows)} rows, ${whole(fs.statSync(logs.file).size / 1e6)} MB`;

  const tasks = {
    '`load` of iris': load(IRIS),
    [`\`load\` of ${whole(files)} small files`]: load(many),
    [`\`load\` of one file with the same ${whole(one.rows)} rows`]: load(one),
    [`First page of a folder of ${whole(listed)} files`]: list('limit=100'),
    'Search in that folder': list('limit=100&search=99'),
    [`\`preview\` (${size})`]: () => cli(['preview', logs.file], cluster),
    'Upload of that file': () => upload(apiUrl, logs.file),
    '`verify` of its rows': afterLoad(({ index }) => ['verify', index]),
    '`undo` of its rows': afterLoad(({ run }) => ['undo', run, '--yes']),
  };
  const results = await interleaved('small things', tasks, rounds);
  await stop();
  const rows = Object.entries(results).map(([name, { seconds }]) => [name, decimal(seconds)]);
  return [table('Small things', ['Task', 'Seconds'], rows)];
}

module.exports = { small };
