const os = require('os');
const { InvalidArgumentError, program } = require('commander');
const { buildDist } = require('../scripts/bundles/dist');
const { withCleanUp } = require('../scripts/lib/clean_up');
const { startOpenSearch } = require('../scripts/servers/opensearch');
const { Cluster } = require('./cluster');
const { SHAPES, WHOLE_FLIGHTS } = require('./data');
const { convert } = require('./suites/convert');
const { health } = require('./suites/health');
const { CONTENDERS, load } = require('./suites/load');
const { memory } = require('./suites/memory');
const { small } = require('./suites/small');

const SUITES = { load, convert, small, health, memory };

function positive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

const someOf = (known) => (text) => {
  if (text.split(',').every((name) => known.includes(name))) return text.split(',');
  throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`);
};

function readOptions() {
  const [suites, contenders] = [SUITES, CONTENDERS].map(Object.keys);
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
      suites,
    )
    .option('--url <url>', 'a cluster to use, in place of starting one')
    .parse()
    .opts();
  const chosen = contenders.filter((name) => only.includes(name));
  const isWhole = chosen.length === 0 && options.scale >= 1 && options.shapes.length >= SHAPES.length;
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
    const cluster = new Cluster(options.url ?? (await startOpenSearch({ heap: '2g' })).url);
    const { version } = await cluster.call('GET', '');
    const machine = `${os.cpus().length} cores (${os.cpus()[0].model}), ${Math.round(os.totalmem() / 2 ** 30)} GB`;
    console.log(
      `${machine}, Node ${process.version}, OpenSearch ${version.number}. Medians of ${options.rounds}.\n`,
    );
    try {
      for (const name of options.suites)
        console.log((await SUITES[name]({ ...options, cluster })).join('\n'));
    } finally {
      await cluster.cleanUp();
    }
  });
}

module.exports = { bench };
