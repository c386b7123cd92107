/** Thousands of small files in one folder: how a load's cost grows with their number, and what watching them costs. */
const { spawn } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const path = require('path');
const { setTimeout: sleep } = require('timers/promises');
const { cached, scratchFolder } = require('../../scripts/lib/cache');
const { inProject } = require('../../scripts/lib/project');
const { cpuSecondsOf } = require('../proc');
const { cli } = require('../programs');
const { decimal, table, times, whole } = require('../tables');

/** @import { SuiteOptions } from '../types' */

const [FEWER, MORE] = [5000, 50_000];
const ROWS_IN_A_FILE = 10;
const IDLE = { intervalSeconds: 5, pollsBefore: 3, polls: 4 };

/** @type {(format: string, count: number) => Promise<string>} */
const smallFiles = (format, count) =>
  cached(`bench/data/visits-${count}-${format}`, async (folder) => {
    const { parquetWriteBuffer } = await import('hyparquet-writer');
    fs.mkdirSync(folder);
    for (let n = 0; n < count; n++) {
      const visits = Array.from({ length: ROWS_IN_A_FILE }, (_, row) => n * ROWS_IN_A_FILE + row);
      const columnData = [
        { name: 'visit', data: visits },
        { name: 'ward', data: visits.map((visit) => `ward ${visit % 40}`) },
        { name: 'hours', data: visits.map((visit) => (visit % 97) + 0.25) },
      ];
      const lines = visits.map((_, row) => columnData.map(({ data }) => data[row]));
      const content =
        format === 'csv'
          ? `${[columnData.map(({ name }) => name), ...lines].join('\n')}\n`
          : Buffer.from(parquetWriteBuffer({ columnData }));
      await fs.promises.writeFile(path.join(folder, `visits-${n}.${format}`), content);
    }
  });

/** @type {(cluster: SuiteOptions['cluster'], ledger: string) => Promise<number>} */
async function mergedBytes(cluster, ledger) {
  await cluster.call('POST', `${ledger}/_forcemerge?max_num_segments=1`);
  await cluster.call('POST', `${ledger}/_refresh`);
  /** @type {{ size: string }[]} */
  const segments = await cluster.call('GET', `_cat/segments/${ledger}?format=json&bytes=b`);
  return Math.max(...segments.map(({ size }) => Number(size)));
}

/** @type {(options: SuiteOptions, format: string, files: number) => Promise<{ loads: { cpu: number, peak: number }[], ledgerBytes: number }>} */
const loadTwice = ({ cluster }, format, files) =>
  cluster.withIndex(async (index) => {
    const folder = await smallFiles(format, files);
    const own = { url: cluster.url, ledger: `.${index}-ledger` };
    /** @param {number} created */
    const load = async (created) => {
      const { stdout, ...usage } = await cli(
        ['load', folder, '--format', format, '--index', index, '--json'],
        own,
      );
      const { totals, proofs } = JSON.parse(stdout);
      if (totals.created !== created || proofs[0].count !== files * ROWS_IN_A_FILE)
        throw new Error(`${folder} did not load once: ${JSON.stringify({ totals, proofs })}`);
      console.error(`${files} files of ${format}: ${usage.seconds.toFixed(2)} s`);
      return usage;
    };
    const first = await load(files * ROWS_IN_A_FILE);
    // Merging a large ledger would take longer than it is worth.
    const ledgerBytes = files <= FEWER ? await mergedBytes(cluster, own.ledger) : NaN;
    return { loads: [first, await load(0)], ledgerBytes };
  });

/**
 * Each load runs once, whatever the rounds.
 * @param {SuiteOptions} options
 */
async function many(options) {
  const [fewer, more] = [FEWER, MORE].map((files) => Math.ceil(files * options.scale));
  const rows = [];
  for (const format of ['parquet', 'csv']) {
    const [small, large] = [await loadTwice(options, format, fewer), await loadTwice(options, format, more)];
    for (const [n, time] of ['first', 'second'].entries()) {
      const [{ cpu: least }, { cpu, peak }] = [small.loads[n], large.loads[n]];
      const ledger = n === 0 ? whole(small.ledgerBytes / fewer) : '';
      rows.push([
        `${format}, ${time} time`,
        decimal(least),
        decimal(cpu),
        times(cpu / least),
        whole(peak),
        ledger,
      ]);
    }
  }
  const cpu = [fewer, more].map((files) => `CPU seconds, ${whole(files)} files`);
  const headings = ['Load', ...cpu, 'Growth', 'Peak resident MB', 'Ledger bytes a file'];
  return [table(`Many files of ${ROWS_IN_A_FILE} rows`, headings, rows)];
}

/**
 * The files are under the flow's `minSize`, so each poll looks at every one, and none has to be loaded first.
 * @param {SuiteOptions} options
 */
async function idleFlow({ cluster, scale }) {
  const files = Math.ceil(MORE * scale);
  const { intervalSeconds, pollsBefore, polls } = IDLE;
  const directory = await smallFiles('parquet', files);
  const source = { type: 'folder', directory, interval: `${intervalSeconds}s`, minSize: '1MB' };
  const file = path.join(scratchFolder('idle'), 'flow.json');
  fs.writeFileSync(file, JSON.stringify({ name: 'idle', source, destinations: [{ type: 'index' }] }));
  const args = [inProject('dist/cli.js'), 'run', file, '--url', cluster.url, '--ledger', cluster.ledger];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const ended = once(child, 'exit');
  /** @param {number} count */
  const cpuAfterPolls = (count) =>
    sleep(count * intervalSeconds * 1000).then(() => cpuSecondsOf(Number(child.pid)));
  try {
    const before = await cpuAfterPolls(pollsBefore);
    const share = ((await cpuAfterPolls(polls)) - before) / (polls * intervalSeconds);
    const row = [whole(files), `${intervalSeconds} s`, decimal(100 * share)];
    return [table('An idle flow', ['Files', 'Interval', 'Percent of a core'], [row])];
  } finally {
    child.kill();
    await ended;
  }
}

module.exports = { idleFlow, many };
