const { buildDist, bundleWorker } = require('../../scripts/bundles/dist');

/** Few unit tests need the worker, so a failed build should fail only those. */
module.exports = () => buildDist([bundleWorker]).catch((error) => console.warn(`\n${error.message}`));
