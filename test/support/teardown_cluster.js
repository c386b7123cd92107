const { sweepScratch } = require('../../scripts/lib/cache');
const { stopAll } = require('../../scripts/lib/processes');

module.exports = async () => {
  const { TEST_OPENSEARCH_URL, TEST_INDEX_PREFIX } = process.env;
  if (!TEST_OPENSEARCH_URL) return;
  try {
    await fetch(`${TEST_OPENSEARCH_URL}/${TEST_INDEX_PREFIX}_*?expand_wildcards=all`, { method: 'DELETE' });
  } finally {
    for (const stop of globalThis.stopStores ?? []) await stop();
    await stopAll();
    sweepScratch();
  }
};
