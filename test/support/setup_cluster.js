const { buildWorker } = require('../../scripts/build/dist');

module.exports = () => buildWorker().catch((error) => console.warn(`\n${error.message}`));
