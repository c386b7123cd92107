const { randomBytes } = require('crypto');
const fs = require('fs');
const { buildDist } = require('../../scripts/bundles/dist');
const { inProject } = require('../../scripts/lib/project');
const { startOpenSearch } = require('../../scripts/servers/opensearch');
const { startSeaweedFs } = require('../../scripts/servers/seaweedfs');
const { whyMissing } = require('./needs/set_up');

/** SeaweedFS takes no writes at first. That time passes here, during the build and the cluster's start. */
async function shareS3({ testPathPatterns, rootDir }) {
  const chosen = testPathPatterns.toExecutor({ rootDir });
  const isWanted = fs
    .readdirSync(inProject('test/integration'))
    .map((name) => inProject('test/integration', name))
    .some(
      (file) => file.endsWith('.ts') && chosen.isMatch(file) && fs.readFileSync(file).includes('startS3'),
    );
  if (!isWanted || whyMissing('s3')) return;
  const { address, stop } = await startSeaweedFs();
  process.env.TEST_S3 = JSON.stringify(address);
  globalThis.stopS3 = stop;
}

const warn = (error) => console.warn(`\n${error.message}`);

module.exports = async (settings) => {
  if (whyMissing('cluster')) return;
  // A part that does not build or start should fail only the tests that need it.
  await Promise.all([shareS3(settings).catch(warn), buildDist().catch(warn)]);
  process.env.TEST_INDEX_PREFIX = `.test_${randomBytes(4).toString('hex')}`;
  process.env.TEST_OPENSEARCH_URL ||= (await startOpenSearch({ heap: '2g', quickStart: true })).url;
};
