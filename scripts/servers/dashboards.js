/** A real OpenSearch Dashboards with the plugin's zip installed. */
const { execFileSync } = require('child_process');
const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const manifest = require('../../opensearch_dashboards.json');
const { buildPluginZip } = require('../bundles/plugin_zip');
const { IS_ROOT, scratchFolder } = require('../lib/cache');
const { officialRelease } = require('../lib/download');
const { mirror } = require('../lib/mirror');
const { Child, freePort, run, service } = require('../lib/processes');

/**
 * @typedef {object} DashboardsOptions
 * @property {object} [hostSettings] Further settings of Dashboards itself.
 * @property {Record<string, string>} [secrets] These go into its keystore.
 * @property {string} [index] Holds the saved objects, apart from those of any other Dashboards.
 * @property {string} [basePath]
 */

const ALLOW_ROOT = IS_ROOT ? ['--allow-root'] : [];
const LEFT_EMPTY = ['config', 'data', 'plugins'];

function findDashboards() {
  if (process.env.OSD_HOME) return path.resolve(process.env.OSD_HOME);
  if (process.platform !== 'linux')
    throw new Error('Dashboards is released for Linux: set OSD_HOME to your own.');
  return officialRelease(
    'opensearch-dashboards',
    process.env.OSD_VERSION || manifest.opensearchDashboardsVersion,
  );
}

/**
 * Installs into a private twin, so the original stays as it is and any number of runs can share it.
 * @param {string} original
 */
async function installPlugin(original) {
  if (!fs.existsSync(path.join(original, 'bin/opensearch-dashboards'))) {
    throw new Error(`${original} is not a Dashboards distribution: it has no bin/opensearch-dashboards.`);
  }
  const home = scratchFolder('dashboards');
  mirror(original, home, LEFT_EMPTY);
  fs.writeFileSync(path.join(home, 'config/opensearch_dashboards.yml'), '{}');
  const { version } = JSON.parse(fs.readFileSync(path.join(home, 'package.json'), 'utf8'));
  const zip = process.env.PLUGIN_ZIP || (await buildPluginZip(version, home));
  await run([
    path.join(home, 'bin/opensearch-dashboards-plugin'),
    'install',
    pathToFileURL(zip).href,
    ...ALLOW_ROOT,
  ]);
  return home;
}

/**
 * @param {string} home
 * @param {Record<string, string>} secrets
 */
function fillKeystore(home, secrets) {
  /** @type {(args: string[], input?: string) => unknown} */
  const keystore = (args, input) =>
    execFileSync(path.join(home, 'bin/opensearch-dashboards-keystore'), [...args, ...ALLOW_ROOT], { input });
  keystore(['create']);
  for (const [name, value] of Object.entries(secrets)) keystore(['add', name, '--stdin'], value);
}

/** @param {import('./standalone').HostOptions & DashboardsOptions} options */
async function startDashboards(options) {
  const {
    opensearchUrl,
    ca,
    settings,
    hostSettings,
    secrets,
    index,
    port: wantedPort,
    basePath = '',
  } = options;
  const home = await installPlugin(await findDashboards());
  if (secrets) fillKeystore(home, secrets);
  const port = await freePort(wantedPort);
  const cluster = new URL(opensearchUrl);
  const [username, password] = [cluster.username, cluster.password].map(decodeURIComponent);
  cluster.username = cluster.password = '';
  const config = {
    server: { host: '127.0.0.1', port, ...(basePath && { basePath, rewriteBasePath: true }) },
    opensearch: {
      hosts: [cluster.href],
      ignoreVersionMismatch: true,
      ...(username && { username, password }),
      ...(ca && { ssl: { certificateAuthorities: [ca] } }),
    },
    opensearchDashboards: { index },
    logging: { quiet: true },
    parquet_ingest: settings,
    ...hostSettings,
  };
  const file = path.join(home, 'config/opensearch_dashboards.yml');
  fs.writeFileSync(file, JSON.stringify(config));

  const url = `http://127.0.0.1:${port}${basePath}`;
  const apiUrl = `${url}/api/parquet_ingest`;
  const command = [path.join(home, 'bin/opensearch-dashboards'), '--config', file, ...ALLOW_ROOT];
  const host = await service(
    () => new Child('Dashboards', command),
    async () => (await fetch(`${url}/api/status`)).status !== 503,
  );
  return { ...host, url, apiUrl, panelUrl: `${url}/app/${manifest.id}` };
}

module.exports = { startDashboards };
