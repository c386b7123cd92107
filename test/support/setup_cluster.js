const { randomBytes } = require('crypto');
const fs = require('fs');
const { buildDist } = require('../../scripts/bundles/dist');
const { inProject } = require('../../scripts/lib/project');
const { startHadoop } = require('../../scripts/servers/hadoop');
const { startOpenSearch } = require('../../scripts/servers/opensearch');
const { startSeaweedFs } = require('../../scripts/servers/seaweedfs');
const { whyMissing } = require('./needs/set_up');

/** Stores that are slow to start, so test files share one. `helper` is what a file that needs it calls. */
const SHARED_STORES = [
  { need: 's3', helper: 'startS3', variable: 'TEST_S3', start: startSeaweedFs },
  { need: 'hadoop', helper: 'startHdfs', variable: 'TEST_HADOOP', start: startHadoop },
];

async function share({ need, helper, variable, start }, { testPathPatterns, rootDir }) {
  const chosen = testPathPatterns.toExecutor({ rootDir });
  const isWanted = fs
    .readdirSync(inProject('test/integration'))
    .map((name) => inProject('test/integration', name))
    .some((file) => file.endsWith('.ts') && chosen.isMatch(file) && fs.readFileSync(file).includes(helper));
  if (!isWanted || whyMissing(need)) return;
  const { address, stop } = await start();
  process.env[variable] = JSON.stringify(address);
  (globalThis.stopStores ??= []).push(stop);
}

const warn = (error) => console.warn(`\n${error.message}`);

module.exports = async (settings) => {
  if (whyMissing('cluster')) return;
  // A part that does not build or start should fail only the tests that need it.
  await Promise.all([
    ...SHARED_STORES.map((store) => share(store, settings).catch(warn)),
    buildDist().catch(warn),
  ]);
  process.env.TEST_INDEX_PREFIX = `.test_${randomBytes(4).toString('hex')}`;
  process.env.TEST_OPENSEARCH_URL ||= (await startOpenSearch({ heap: '2g', quickStart: true })).url;
};
