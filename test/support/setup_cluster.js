const { buildDist } = require('../../scripts/bundles/dist');

module.exports = () => buildDist().catch((error) => console.warn(`\n${error.message}`));
