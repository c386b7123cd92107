const { randomBytes } = require('crypto');
const { buildDist } = require('../../scripts/bundles/dist');
const { startOpenSearch } = require('../../scripts/servers/opensearch');

module.exports = async () => {
  // A part that does not build should fail only the tests that need it.
  await buildDist().catch((error) => console.warn(`\n${error.message}`));
  process.env.TEST_INDEX_PREFIX = `.test_${randomBytes(4).toString('hex')}`;
  process.env.TEST_OPENSEARCH_URL ||= (await startOpenSearch({ heap: '2g' })).url;
};
