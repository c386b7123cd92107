/** Cached installations of OpenSearch, which any number of nodes share. */
const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const { cached } = require('../lib/cache');
const { condaEnvironment, hasConda } = require('../lib/conda');
const { officialRelease } = require('../lib/download');
const { mavenZip } = require('../lib/maven');
const { mirror } = require('../lib/mirror');
const { run } = require('../lib/processes');

/**
 * @typedef {'security' | 'knn'} Plugin
 * @typedef {object} Installation
 * @property {string} home
 * @property {string} java
 * @property {string[]} folders All that a node reads.
 */

/** As public as the demo certificates. The demo tool refuses a weak one. */
const ADMIN_PASSWORD = 'Sepal-Petal-150-rows';

/**
 * The security plugin's zip could not be had for 3.5.0.
 * @param {Plugin[]} plugins
 */
const versionFor = (plugins) =>
  process.env.OPENSEARCH_VERSION || (plugins.includes('security') ? '2.19.1' : '3.5.0');

/**
 * @param {string} version
 * @returns {Promise<Installation>}
 */
async function installRelease(version) {
  if (hasConda()) {
    const jdk = version.startsWith('2.') ? 'openjdk=21' : 'openjdk=25';
    const prefix = await condaEnvironment(`opensearch-${version}`, [`opensearch=${version}`, jdk]);
    return {
      home: path.join(prefix, 'libexec/opensearch'),
      java: path.join(prefix, 'lib/jvm'),
      folders: [prefix],
    };
  }
  const isLinux = process.platform === 'linux';
  const { JAVA_HOME = '' } = process.env;
  if (!isLinux && !JAVA_HOME) {
    throw new Error('OpenSearch brings Java only for Linux. Install micromamba, or set JAVA_HOME.');
  }
  const home = await officialRelease('opensearch', version).catch((error) => {
    throw new Error(
      `${error.message}. With micromamba or conda on the PATH, it would come from conda-forge.`,
    );
  });
  return { home, java: isLinux ? path.join(home, 'jdk') : JAVA_HOME, folders: [home] };
}

/**
 * Plugins go into a twin of the release, so that they reach no other node. The security plugin gets its demo
 * configuration from its own tool, as in an official installation.
 * @param {Plugin[]} [plugins]
 * @returns {Promise<Installation>}
 */
async function installOpenSearch(plugins = []) {
  const version = versionFor(plugins);
  /** @type {string[]} */
  const zips = [];
  for (const name of plugins)
    zips.push(await mavenZip('org.opensearch.plugin', `opensearch-${name}`, `${version}.0`));
  const release = await installRelease(version);
  fs.mkdirSync(path.join(release.home, 'plugins'), { recursive: true });
  if (plugins.length === 0) return release;

  const urls = zips.map((zip) => pathToFileURL(zip).href);
  const home = await cached([path.basename(release.folders[0]), ...plugins].join('-'), async (twin) => {
    const config = path.join(twin, 'config');
    mirror(release.home, twin, ['config', 'logs', 'plugins']);
    fs.cpSync(path.join(release.home, 'config'), config, { recursive: true });
    const env = {
      OPENSEARCH_HOME: twin,
      OPENSEARCH_JAVA_HOME: release.java,
      OPENSEARCH_PATH_CONF: config,
      OPENSEARCH_INITIAL_ADMIN_PASSWORD: ADMIN_PASSWORD,
    };
    await run([path.join(twin, 'bin/opensearch-plugin'), 'install', '--batch', ...urls], { env });
    if (!plugins.includes('security')) return;
    const tool = path.join(twin, 'plugins/opensearch-security/tools/install_demo_configuration.sh');
    await run(['bash', tool, '-y', '-i', '-s'], { env });
  });
  return { ...release, home, folders: [...release.folders, home] };
}

module.exports = { ADMIN_PASSWORD, installOpenSearch };
