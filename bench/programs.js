/** Runs the product's command line and the Python peers. Both tell their `seconds` and their `cpu`. */
const { execFile } = require('child_process');
const { createHash } = require('crypto');
const path = require('path');
const { promisify } = require('util');
const { condaEnvironment } = require('../scripts/lib/conda');
const { inProject } = require('../scripts/lib/project');
const { timed } = require('./measure');

/** @typedef {{ seconds: number, cpu: number }} Usage */

const PEERS = ['python=3.12', 'numpy', 'pyarrow', 'opensearch-py', 'python-duckdb', 'fastavro', 'openpyxl'];

/**
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
const execute = (program, args, env) =>
  promisify(execFile)(program, args, { env: { ...process.env, ...env }, maxBuffer: 1 << 30 });

/**
 * @param {string} script
 * @param {(string | number)[]} args
 */
async function python(script, ...args) {
  const prefix = await condaEnvironment(
    `bench/peers-${createHash('sha256').update(PEERS.join()).digest('hex').slice(0, 8)}`,
    PEERS,
  );
  const file = path.join(__dirname, 'python', script);
  return (await execute(path.join(prefix, 'bin/python'), ['-B', file, ...args.map(String)])).stdout;
}

/** @type {(...args: string[]) => Promise<Usage & { rows?: number }>} */
const peer = async (...args) => JSON.parse(await python('peers.py', ...args));

/**
 * Timed from outside, so the start of the process counts.
 * @param {string[]} args
 * @param {{ url: string, ledger: string }} [cluster]
 * @returns {Promise<Usage & { stdout: string, peak: number }>}
 */
function cli(args, cluster, program = inProject('dist/cli.js')) {
  const env = cluster && { OPENSEARCH_URL: cluster.url, PARQUET_INGEST_LEDGER: cluster.ledger };
  const node = ['--require', require.resolve('./usage'), program];
  return timed(async () => {
    const { stdout, stderr } = await execute(process.execPath, [...node, ...args], env);
    return { stdout, ...JSON.parse(stderr.slice(stderr.lastIndexOf('\n'))) };
  });
}

module.exports = { cli, execute, peer, python };
