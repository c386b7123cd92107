const { buildWorker } = require('../../scripts/build/dist');

/** Few unit tests need the worker bundle, so a failed build should fail only those. */
module.exports = () => buildWorker().catch((error) => console.warn(`\n${error.message}`));
