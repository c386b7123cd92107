const os = require('os');
const { InvalidArgumentError, Option, program } = require('commander');
const prettier = require('prettier');
const { buildDist } = require('../scripts/bundles/dist');
const { withCleanUp } = require('../scripts/lib/clean_up');
const { startOpenSearch } = require('../scripts/servers/opensearch');
const { Cluster } = require('./cluster');
const { SHAPES, WHOLE_FLIGHTS } = require('./data');
const { convert } = require('./suites/convert');
const { formats, JOB_NAMES } = require('./suites/formats');
const { health } = require('./suites/health');
const { LEVERS, levers } = require('./suites/levers');
const { CONTENDERS, FORMATS, load } = require('./suites/load');
const { idleFlow, many } = require('./suites/many');
const { memory } = require('./suites/memory');
const { sink } = require('./suites/sink');
const { small } = require('./suites/small');
const { remoteFiles, stores } = require('./suites/stores');
const { CHANGES, KEYS, sync, syncMemory } = require('./suites/sync');

/** @import { SuiteOptions } from './types' */

/** @type {Record<string, (options: SuiteOptions) => Promise<string[]>>} */
const SUITES = {
  load,
  sink,
  sync,
  'sync-memory': syncMemory,
  convert,
  formats,
  small,
  many,
  'idle-flow': idleFlow,
  stores,
  'remote-files': remoteFiles,
  health,
  memory,
  levers,
};

/** @param {string} text */
function positive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

/** @type {(known: string[]) => (text: string) => string[]} */
const someOf = (known) => (text) => {
  if (text.split(',').every((name) => known.includes(name))) return text.split(',');
  throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`);
};

/** @returns {Omit<SuiteOptions, 'cluster'> & { suites: string[], url?: string }} */
function readOptions() {
  const [suites, contenders] = [SUITES, CONTENDERS].map(Object.keys);
  /** @type {Omit<SuiteOptions, 'cluster'> & { only: string[], url?: string }} */
  const { only, ...options } = program
    .name('npm run bench --')
    .option('--scale <factor>', 'multiplies the rows of every data set', positive, 1)
    .option('--rounds <count>', 'runs of each contender, of which the median counts', positive, 3)
    .option(
      '--shapes <names>',
      `data sets; ${WHOLE_FLIGHTS} is all of flights`,
      someOf([...SHAPES, WHOLE_FLIGHTS]),
      SHAPES,
    )
    .option(
      '--only <names>',
      `suites, or contenders of the load suite: ${contenders}`,
      someOf([...suites, ...contenders]),
      suites.filter((name) => name !== 'levers'),
    )
    .addOption(
      new Option('--format <name>', 'what the load suite reads')
        .choices(Object.keys(FORMATS))
        .default('parquet'),
    )
    .option(
      '--levers <names>',
      'what the levers suite changes',
      someOf(Object.keys(LEVERS)),
      Object.keys(LEVERS),
    )
    .option('--jobs <names>', 'what the formats suite converts, as FROM:TO', someOf(JOB_NAMES), JOB_NAMES)
    .option('--changes <percents>', 'the rows that differ in each export of a sync', someOf(CHANGES), CHANGES)
    .option('--keys <names>', 'how a sync knows its rows', someOf(Object.keys(KEYS)), Object.keys(KEYS))
    .option('--url <url>', 'a cluster to use, in place of starting one')
    .parse()
    .opts();
  const chosen = contenders.filter((name) => only.includes(name));
  const isWhole =
    chosen.length === 0 &&
    options.format === 'parquet' &&
    options.scale >= 1 &&
    options.shapes.length >= SHAPES.length;
  return {
    ...options,
    suites: suites.filter((name) => only.includes(name) || (name === 'load' && chosen.length > 0)),
    contenders: chosen.length > 0 ? chosen : contenders,
    chartFile: `${isWhole ? 'docs/images' : 'build'}/load_speed.svg`,
  };
}

/** Markdown goes to standard output, and progress to standard error. */
async function bench() {
  const options = readOptions();
  await buildDist();
  await withCleanUp(async () => {
    const node = options.url ? { url: options.url, pid: undefined } : await startOpenSearch({ heap: '2g' });
    const cluster = new Cluster(node.url, node.pid?.());
    const { version } = await cluster.call('GET', '');
    const machine = `${os.cpus().length} cores (${os.cpus()[0].model}), ${Math.round(os.totalmem() / 2 ** 30)} GB`;
    console.log(
      `${machine}, Node ${process.version}, OpenSearch ${version.number}. Medians of ${options.rounds}.\n`,
    );
    try {
      for (const name of options.suites) {
        const tables = await SUITES[name]({ ...options, cluster });
        console.log(await prettier.format(tables.join('\n'), { parser: 'markdown' }));
      }
    } finally {
      await cluster.cleanUp();
    }
  });
}

module.exports = { bench };
