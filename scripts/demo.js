/** `npm start`: loads iris into a real cluster, and goes on serving data/. */
const { buildDist } = require('./bundles/dist');
const { loadThroughApi } = require('./lib/api');
const { withCleanUp } = require('./lib/clean_up');
const { run } = require('./lib/processes');
const { inProject, ROOT } = require('./lib/project');
const { startDashboards } = require('./servers/dashboards');
const { startOpenSearch } = require('./servers/opensearch');
const { CLI, startStandalone } = require('./servers/standalone');

const IRIS = 'demo/iris.parquet';
const HOST = { settings: { roots: { data: inProject('data') } }, port: Number(process.env.PORT || 5601) };

async function startCluster() {
  console.log('Starting OpenSearch');
  const { url } = await startOpenSearch({ settings: { 'http.port': '9200-9299' } });
  console.log(`OpenSearch is at ${url}. It is for trying things out: its indices go when it stops.`);
  return url;
}

/** @param {string} opensearchUrl */
async function standaloneDemo(opensearchUrl) {
  const env = { OPENSEARCH_URL: opensearchUrl };
  await run([...CLI, 'load', `data/${IRIS}`], { cwd: ROOT, env, stdio: ['pipe', 'inherit', 'inherit'] });
  return startStandalone({ ...HOST, opensearchUrl });
}

/**
 * @param {string} url
 * @returns {Record<string, string>}
 */
function authorization(url) {
  const { username, password } = new URL(url);
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return username ? { authorization: `Basic ${credentials}` } : {};
}

/** @param {string} opensearchUrl */
async function dashboardsDemo(opensearchUrl) {
  console.log('Installing the plugin and starting Dashboards');
  const host = await startDashboards({ ...HOST, opensearchUrl, index: '.opensearch_dashboards_demo' });
  const request = { sources: [{ root: 'data', path: IRIS }] };
  const { proofs } = await loadThroughApi(host.apiUrl, request, authorization(opensearchUrl));
  for (const { index, found, expected } of proofs) {
    console.log(`Verified: ${found} of ${expected} rows of data/${IRIS} are in the index "${index}".`);
  }
  return host;
}

/** @param {{ inDashboards: boolean }} options */
const demo = ({ inDashboards }) =>
  withCleanUp(async () => {
    const [opensearchUrl] = await Promise.all([
      process.env.OPENSEARCH_URL || startCluster(),
      inDashboards || buildDist(),
    ]);
    const host = await (inDashboards ? dashboardsDemo : standaloneDemo)(opensearchUrl);
    console.log(`\nThe panel is at ${host.panelUrl}\nIt serves data/. Press Ctrl-C to stop.`);
    await host.ended();
    throw new Error(`The panel's server ended.\n${host.log()}`);
  });

module.exports = { demo };
