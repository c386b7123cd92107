/** The zip that `opensearch-dashboards-plugin install` takes. */
const fs = require('fs');
const { zipSync } = require('fflate');
const manifest = require('../../opensearch_dashboards.json');
const { name, version, license } = require('../../package.json');
const { inProject } = require('../lib/project');
const { bundleBrowserPlugin } = require('./browser_plugin');
const { bundle, FOR_NODE, merge, writeFiles } = require('./bundle');
const { bundleWorker } = require('./dist');
const { notices } = require('./notices');

/** Without a Unix mode, an entry is installed unreadable. */
const READABLE_BY_ALL = { os: 3, attrs: 0o100644 << 16 };

const bundleServer = () =>
  bundle({ ...FOR_NODE, entryPoints: ['server/index.ts'], outfile: 'server/index.js' });

/** Returns the zip's path. */
async function buildPluginZip(
  dashboardsVersion = manifest.opensearchDashboardsVersion,
  folder = inProject('build'),
) {
  if (!/^\d+\.\d+\.\d+(-\w+)?$/.test(dashboardsVersion)) {
    throw new Error(`"${dashboardsVersion}" is not a Dashboards version; give all of it, such as 2.19.2`);
  }
  const { files, inputs } = merge(await Promise.all([bundleServer(), bundleWorker(), bundleBrowserPlugin()]));
  /** @param {object} value */
  const json = (value) => JSON.stringify(value, null, 2);
  const contents = {
    'opensearch_dashboards.json': json({
      ...manifest,
      version,
      opensearchDashboardsVersion: dashboardsVersion,
    }),
    'package.json': json({ name, version, license }),
    LICENSE: fs.readFileSync(inProject('LICENSE')),
    'THIRD_PARTY_NOTICES.txt': notices(inputs),
    ...files,
  };
  const entries = Object.entries(contents).map(([file, content]) => [
    `opensearch-dashboards/${manifest.id}/${file}`,
    Buffer.from(content),
  ]);
  const zip = `${folder}/${manifest.id}-${dashboardsVersion}.zip`;
  writeFiles({ [zip]: zipSync(Object.fromEntries(entries), READABLE_BY_ALL) });
  return zip;
}

module.exports = { buildPluginZip, bundleServer };
