/** Real, private OpenSearch nodes on loopback. */
const { once } = require('events');
const fs = require('fs');
const http = require('http');
const https = require('https');
const path = require('path');
const { text } = require('stream/consumers');
const YAML = require('yaml');
const { IS_ROOT, remove, scratchFolder } = require('../lib/cache');
const { dropRoot } = require('../lib/drop_root');
const { Child, freePort, service } = require('../lib/processes');
const { ADMIN_PASSWORD, installOpenSearch } = require('./opensearch_install');

/**
 * @typedef {{ username: string, password: string }} Login
 * @typedef {object} NodeOptions
 * @property {import('./opensearch_install').Plugin[]} [plugins]
 * @property {Record<string, unknown>} [settings] Those of opensearch.yml.
 * @property {string} [heap]
 * @property {boolean} [quickStart] Starts with less work, and never reaches full speed.
 */

const SETTINGS = {
  'discovery.type': 'single-node',
  'network.host': '127.0.0.1',
  'http.port': 0,
  'transport.port': 0,
  'node.portsfile': true,
  // The watermarks are percentages: a big disk trips them with many gigabytes free, and blocks every write.
  'cluster.routing.allocation.disk.threshold_enabled': false,
};

const QUICK_START = '-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote';

/** @type {Login} */
const ADMIN = { username: 'admin', password: ADMIN_PASSWORD };

/**
 * The stock configuration, less the logs and dumps that it would write into the shared installation.
 * @param {string} home
 * @param {string} config
 */
function copyConfig(home, config) {
  fs.cpSync(path.join(home, 'config'), config, { recursive: true });
  const file = path.join(config, 'jvm.options');
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/^.*(logs\/|HeapDump).*$/gm, ''));
}

/**
 * A new folder that nodes may write in.
 * @param {string} name
 * @param {import('./opensearch_install').Installation} installation
 * @param {(folder: string) => void} [fill]
 */
async function nodeFolder(name, installation, fill) {
  const folder = scratchFolder(name);
  fill?.(folder);
  return { folder, user: IS_ROOT ? await dropRoot(installation.folders, folder) : {} };
}

/**
 * One request, which never throws over a status. Node's `fetch` cannot be given a certificate authority.
 * @param {string} url
 * @param {{ method: string, body?: unknown, login?: Login, ca?: string }} options A `body` that is not text goes as JSON.
 * @returns {Promise<{ status: number, body: any }>}
 */
async function send(url, { method, body, login, ca }) {
  const content = typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
  const request = (ca ? https : http).request(url, {
    method,
    agent: false,
    ca: ca && fs.readFileSync(ca),
    auth: login && `${login.username}:${login.password}`,
    headers: { 'content-type': 'application/json', 'content-length': Buffer.byteLength(content) },
  });
  const [reply] = await once(request.end(content), 'response');
  const answer = await text(reply);
  const isJson = answer && reply.headers['content-type']?.startsWith('application/json');
  return { status: reply.statusCode, body: isJson ? JSON.parse(answer) : answer };
}

/**
 * The data and the port last through `stop()`, `kill()` and `restart()`. Snapshots may go under `repository`. With the
 * security plugin, `url` is HTTPS and `ca` is the file of its certificate's authority.
 * @param {NodeOptions} [options]
 */
async function startOpenSearch({ plugins = [], settings, heap = '1g', quickStart = false } = {}) {
  const installation = await installOpenSearch(plugins);
  const { home, java } = installation;
  const { folder, user } = await nodeFolder('opensearch', installation, (to) =>
    copyConfig(home, path.join(to, 'config')),
  );
  const [config, data, logs, snapshots] = ['config', 'data', 'logs', 'snapshots'].map((name) =>
    path.join(folder, name),
  );
  const [settingsFile, portsFile] = [path.join(config, 'opensearch.yml'), path.join(logs, 'http.ports')];
  const paths = { 'path.data': data, 'path.logs': logs, 'path.repo': snapshots };
  const yml = { ...YAML.parse(fs.readFileSync(settingsFile, 'utf8')), ...SETTINGS, ...paths, ...settings };
  const env = {
    OPENSEARCH_HOME: home,
    OPENSEARCH_JAVA_HOME: java,
    OPENSEARCH_PATH_CONF: config,
    OPENSEARCH_TMPDIR: folder,
    OPENSEARCH_JAVA_OPTS: `-Xms${heap} -Xmx${heap} -XX:-AlwaysPreTouch ${quickStart ? QUICK_START : ''}`,
    TMPDIR: folder,
  };
  const ca = plugins.includes('security') ? path.join(config, 'root-ca.pem') : undefined;
  const url = () => `${ca ? 'https' : 'http'}://127.0.0.1:${yml['http.port']}`;

  /**
   * With the security plugin, it is `admin` who asks unless there is another `login`.
   * @param {string} method
   * @param {string} target Such as `_cluster/health`.
   * @param {unknown} [body]
   * @param {Login} [login]
   */
  const request = (method, target, body, login = ca ? ADMIN : undefined) =>
    send(`${url()}/${target.replace(/^\//, '')}`, { method, body, login, ca });

  const node = await service(
    () => {
      fs.writeFileSync(settingsFile, YAML.stringify(yml));
      remove(portsFile);
      return new Child('OpenSearch', [path.join(home, 'bin/opensearch')], { cwd: folder, env, ...user });
    },
    async () => {
      yml['http.port'] = Number(fs.readFileSync(portsFile, 'utf8').trim().split(':').pop());
      return (await request('GET', '_cluster/health?wait_for_status=yellow')).status === 200;
    },
  );
  return { ...node, url: url(), ca, repository: String(yml['path.repo']), request };
}

/**
 * Two data nodes and a small third that holds no data. All three can manage the cluster, so it goes on without any one.
 * @param {NodeOptions} [options]
 */
async function startCluster({ settings, ...options } = {}) {
  const names = ['data-0', 'data-1', 'manager'];
  const { folder: repository } = await nodeFolder('snapshots', await installOpenSearch(options.plugins));
  // Asked for together, they differ.
  const ports = await Promise.all(names.map(() => freePort()));
  const common = {
    'cluster.name': path.basename(repository),
    'cluster.initial_cluster_manager_nodes': names,
    'discovery.type': 'zen',
    'discovery.seed_hosts': ports.map((port) => `127.0.0.1:${port}`),
    'path.repo': repository,
    ...settings,
  };
  const all = await Promise.all(
    names.map(async (name, at) => {
      const own = { ...common, 'node.name': name, 'transport.port': ports[at] };
      const small = { heap: '256m', settings: { ...own, 'node.roles': ['cluster_manager'] } };
      return {
        name,
        ...(await startOpenSearch({ ...options, settings: own, ...(name === 'manager' && small) })),
      };
    }),
  );
  const [nodes, manager] = [all.slice(0, -1), all[all.length - 1]];

  /** Waits until all three are in the cluster, and every shard and replica is in its place. */
  async function green() {
    const conditions = 'wait_for_nodes=3&wait_for_status=green&wait_for_no_relocating_shards=true';
    const { status, body } = await manager.request('GET', `_cluster/health?${conditions}&timeout=100s`);
    if (status !== 200) throw new Error(`The cluster did not turn green: ${JSON.stringify(body)}`);
  }
  await green();
  const stop = async () => void (await Promise.all(all.map((node) => node.kill())));
  return { nodes, manager, repository, green, stop };
}

module.exports = { ADMIN, startCluster, startOpenSearch };
