/**
 * All that a test may need besides Node. Each is a function that sets it up, or throws the reason why it cannot.
 * As a program, this sets up the one that it is given, and prints that reason.
 */
const fs = require('fs');
const { condaEnvironment } = require('../../../scripts/lib/conda');
const { requireProgram } = require('../../../scripts/lib/programs');
const { inProject } = require('../../../scripts/lib/project');
const { installAzurite } = require('../../../scripts/servers/azurite');
const { installHadoop, installHttpFs } = require('../../../scripts/servers/hadoop');
const { installOpenSearch } = require('../../../scripts/servers/opensearch_install');
const { installOpenSsh } = require('../../../scripts/servers/openssh');
const { installSeaweedFs } = require('../../../scripts/servers/seaweedfs');
const { buildRelease } = require('../release');

const SHARED = '../shared/parquet-testing';
const PYTHON_PACKAGES = ['python=3.12', 'pyarrow', 'fastavro', 'cramjam', 'zstandard', 'tzdata'];

function insist(condition, reason) {
  if (!condition) throw new Error(reason);
}

const prerequisites = {
  /** The one that all tests share. */
  cluster: () => process.env.TEST_OPENSEARCH_URL || installOpenSearch(),
  /** Nodes of the test's own. */
  opensearch: () => installOpenSearch(),
  security: () => installOpenSearch(['security']),
  knn: () => installOpenSearch(['knn']),
  s3: installSeaweedFs,
  azure: installAzurite,
  hadoop: installHadoop,
  httpfs: installHttpFs,
  sftp: installOpenSsh,
  python: () => condaEnvironment('test/python', PYTHON_PACKAGES),
  browser: () => process.env.CHROMIUM_PATH ?? requireProgram('chromium', 'chromium-browser', 'google-chrome'),
  dashboards: () => insist(process.env.OSD_HOME, 'OSD_HOME does not name an unpacked Dashboards.'),
  shared: () => insist(fs.existsSync(inProject(SHARED)), `There is no folder ${SHARED}.`),
  /** It needs git, and the history up to the released commit. */
  release: buildRelease,
  linux: () => insist(process.platform === 'linux', 'This machine does not run Linux.'),
  curl: () => requireProgram('curl'),
  openssl: () => requireProgram('openssl'),
};

if (require.main === module) {
  Promise.resolve()
    .then(prerequisites[process.argv[2]])
    .catch((error) => console.log(error.message));
}

module.exports = { prerequisites };
