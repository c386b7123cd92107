/** Loads and deliveries on each kind of server, next to it and from afar. */
const { randomBytes } = require('crypto');
const { once } = require('events');
const fs = require('fs');
const net = require('net');
const path = require('path');
const { buildSync } = require('esbuild');
const { scratchFolder } = require('../../scripts/lib/cache');
const { inProject } = require('../../scripts/lib/project');
const { buildRelease } = require('../../test/support/release');
const { generated } = require('../data');
const { interleaved } = require('../measure');
const { cli } = require('../programs');
const { decimal, table, whole } = require('../tables');

/** @import { DataSet, SuiteOptions, Task } from '../types' */

/**
 * @typedef {{ config: object, put(path: string, content: Buffer): Promise<void>, files(): Promise<string[]> }} Root
 * @typedef {{ server: any, newRoot(): Promise<Root>, stop(): Promise<void> }} Host
 * @typedef {Record<'startHdfs' | 'startSftp' | 'startS3' | 'startAzure', (options?: object) => Promise<Host>>} Servers
 * @typedef {(config: string[]) => Promise<{ seconds: number, cpu: number }>} Run
 * @typedef {[name: string, prepare: (root: Root) => Promise<Run>]} StoreTask
 */

const ROUND_TRIP_MS = 20;
const SIZES = { rows: 5000, files: 50, delivered: 10, deliveredBytes: 20_000_000, remoteFiles: 200 };

/**
 * A module of the tests' support. Its bundle lies as deep as its source, so that it finds the scripts.
 * @param {string} name
 */
function testSupport(name) {
  const outfile = inProject(`build/bench/${name}.js`);
  const entryPoints = [inProject(`test/support/${name}.ts`)];
  const external = ['../../scripts/*'];
  buildSync({ entryPoints, outfile, external, bundle: true, packages: 'external', platform: 'node' });
  return require(outfile);
}

/** The way to some servers. An exchange starts whenever a client speaks after its server has. */
class Line {
  delayMs = 0;
  exchanges = 0;

  /** @param {number} port */
  async toPort(port) {
    const server = net.createServer({ noDelay: true }, (near) => {
      const far = net.connect({ host: '127.0.0.1', port, noDelay: true });
      let answered = true;
      far.on('data', () => (answered = true));
      near.on('data', () => {
        if (answered) this.exchanges++;
        answered = false;
      });
      this.#carry(near, far);
      this.#carry(far, near);
    });
    await once(server.unref().listen(0, '127.0.0.1'), 'listening');
    return /** @type {net.AddressInfo} */ (server.address()).port;
  }

  /** @param {string} url */
  async toUrl(url) {
    return `http://127.0.0.1:${await this.toPort(Number(new URL(url).port))}`;
  }

  /**
   * @param {net.Socket} from
   * @param {net.Socket} to
   */
  #carry(from, to) {
    /** @param {() => void} act */
    const later = (act) => (this.delayMs ? setTimeout(act, this.delayMs / 2) : act());
    from.on('data', (bytes) => later(() => to.write(bytes)));
    from.on('close', () => later(() => to.end())).on('error', () => to.destroy());
  }
}

/**
 * Each starts a server, and gives the settings that reach it over the line. S3 is last, as it wakes slowly.
 * @type {Record<string, (servers: Servers, line: Line) => Promise<{ host: Host, way: object }>>}
 */
const KINDS = {
  async WebHDFS({ startHdfs }, line) {
    const host = await startHdfs({ pageSize: 1000 });
    const { headers } = await fetch(`${host.server.endpoint}/webhdfs/v1/a?op=CREATE&user.name=hdfs`, {
      method: 'PUT',
      redirect: 'manual',
    });
    const { origin } = new URL(String(headers.get('location')));
    const [relay, dataNode] = [
      await testSupport('relay').startRelay(host.server.endpoint),
      await line.toUrl(origin),
    ];
    relay.redirect = (/** @type {string} */ location) => location.replace(origin, dataNode);
    const stop = () => host.stop().then(relay.stop);
    return { host: { ...host, stop }, way: { endpoint: await line.toUrl(relay.url) } };
  },
  async Azure({ startAzure }, line) {
    const host = await startAzure();
    return { host, way: { endpoint: `${await line.toUrl(host.server.endpoint)}/${host.server.account}` } };
  },
  async SFTP({ startSftp }, line) {
    const host = await startSftp();
    return { host, way: { port: await line.toPort(host.server.port) } };
  },
  async S3({ startS3 }, line) {
    const host = await startS3();
    return { host, way: { endpoint: await line.toUrl(host.server.endpoint) } };
  },
};

/**
 * @param {Line} line
 * @param {string[]} kinds
 */
function startServers(line, kinds = Object.keys(KINDS)) {
  const servers = testSupport('stores');
  return Promise.all(kinds.map(async (kind) => ({ kind, ...(await KINDS[kind](servers, line)) })));
}

/**
 * @param {object} source
 * @param {object} destination
 */
const flowFile = (source, destination) =>
  writeJson({
    name: `bench-${randomBytes(4).toString('hex')}`,
    source: { type: 'folder', fileFilter: '.*', settleTime: '0s', ...source },
    destinations: [{ type: 'folder', ...destination }],
  });

/**
 * @param {Root} root
 * @param {object} way
 */
const configFor = (root, way) => [
  '--config',
  writeJson({ roots: { store: { ...root.config, ...way } }, writableRoots: ['store'] }),
];

const OUT = { root: 'store', directory: 'out' };

/** @param {object} content */
function writeJson(content) {
  const file = path.join(scratchFolder('settings'), 'settings.yml');
  fs.writeFileSync(file, JSON.stringify(content));
  return file;
}

/** @param {string} file */
function filesAt(file) {
  const inside = fs.statSync(file).isDirectory() && fs.readdirSync(file);
  return inside ? inside.map((name) => path.join(file, name)) : [file];
}

/** @param {string} file */
function described(file) {
  const files = filesAt(file);
  const megabytes = files.reduce((sum, each) => sum + fs.statSync(each).size, 0) / 1e6;
  return files.length > 1 ? `${whole(files.length)} small files` : `${whole(megabytes)} MB`;
}

/**
 * @param {number} files
 * @param {number} bytes
 */
function noise(files, bytes) {
  const folder = scratchFolder('noise');
  for (let n = 0; n < files; n++) fs.writeFileSync(path.join(folder, `${n}.bin`), randomBytes(bytes));
  return folder;
}

/**
 * A task prepares an empty root, and gives what runs the command line with that root's config.
 * @param {number} scale
 * @param {SuiteOptions['cluster']} cluster
 */
async function tasksAt(scale, cluster) {
  /** @param {keyof typeof SIZES} name */
  const size = (name) => Math.ceil(SIZES[name] * scale);
  /** @type {(data: DataSet, format: string) => StoreTask} */
  const load = (data, format) => [
    `Load of ${format}, ${described(data.file)}`,
    async (root) => {
      for (const file of filesAt(data.file))
        await root.put(`in/${path.basename(file)}`, fs.readFileSync(file));
      const args = ['load', 'store:in', '--format', format.toLowerCase(), '--json'];
      return (config) =>
        cluster.timeLoad(data, (index) => cli([...args, '--index', index, ...config], cluster));
    },
  ];
  /** @type {(directory: string) => StoreTask} */
  const delivery = (directory) => [
    `Delivery of ${described(directory)}`,
    async () => (config) =>
      cli(['run', flowFile({ directory, quietTime: '0s' }, OUT), '--once', ...config], cluster),
  ];
  return [
    load(await generated('text', size('rows')), 'Parquet'),
    load(await generated('text', size('rows'), { format: 'csv' }), 'CSV'),
    load(await generated('logs', size('files') * 10, { files: size('files') }), 'Parquet'),
    delivery(noise(1, size('deliveredBytes'))),
    delivery(noise(size('delivered'), 1000)),
  ];
}

/**
 * Each is run once: the count of exchanges, which sets the pace, hardly varies.
 * @param {SuiteOptions} options
 */
async function stores({ cluster, scale }) {
  const line = new Line();
  const rows = [];
  const started = await startServers(line);
  const tasks = await tasksAt(scale, cluster);
  for (const { kind, host, way } of started) {
    for (const [name, prepare] of tasks) {
      /** @param {number} delayMs */
      const measure = async (delayMs) => {
        line.delayMs = 0;
        const root = await host.newRoot();
        const run = await prepare(root);
        Object.assign(line, { delayMs, exchanges: 0 });
        const { seconds, cpu } = await run(configFor(root, way));
        console.error(`${kind}, ${name}, ${delayMs} ms: ${decimal(seconds)} s`);
        return { seconds, cpu, exchanges: line.exchanges };
      };
      const [near, far] = [await measure(0), await measure(ROUND_TRIP_MS)];
      rows.push([
        `${kind}: ${name}`,
        whole(far.exchanges),
        ...[near.cpu, near.seconds, far.seconds].map(decimal),
      ]);
    }
    await host.stop();
  }
  const head = ['Task', 'Exchanges', 'CPU seconds', 'Seconds', `Seconds at ${ROUND_TRIP_MS} ms`];
  return [table('Stores', head, rows)];
}

/**
 * Flows of many small files, from afar, beside the last release. That one has no Azure.
 * @param {SuiteOptions} options
 */
async function remoteFiles({ cluster, scale, rounds }) {
  const [line, release] = [new Line(), await buildRelease()];
  const directory = noise(Math.ceil(SIZES.remoteFiles * scale), 1000);
  const files = filesAt(directory);
  const IN = { root: 'store', directory: 'in' };
  /** @type {Record<string, { source: object, left: number }>} */
  const tasks = {
    Deliver: { source: { directory }, left: files.length },
    'Fetch and delete': { source: { ...IN, after: 'delete' }, left: 0 },
    'Fetch and move': { source: { ...IN, after: 'move', moveTo: OUT }, left: files.length },
  };
  const rows = [];
  for (const { kind, host, way } of await startServers(line, ['WebHDFS', 'SFTP', 'S3'])) {
    for (const [name, { source, left }] of Object.entries(tasks)) {
      /** @type {(ledger: string, program?: string) => Task} */
      const task = (ledger, program) => async () => {
        const [root, isRemote] = [await host.newRoot(), 'root' in source];
        for (const file of isRemote ? files : [])
          await root.put(`in/${path.basename(file)}`, fs.readFileSync(file));
        // The release removes a new file at once, and has no such setting.
        const quiet = program ? {} : { quietTime: '0s' };
        const flow = flowFile(
          { ...source, ...quiet },
          isRemote ? { directory: scratchFolder('fetched') } : OUT,
        );
        line.delayMs = ROUND_TRIP_MS;
        const { seconds, cpu } = await cli(
          ['run', flow, '--once', ...configFor(root, way)],
          { ...cluster, ledger },
          program,
        );
        const found = await root.files();
        if (found.length !== left || found.some((file) => !file.startsWith('out/')))
          throw new Error(`${kind}: ${name} is not complete.`);
        return { seconds, cpu };
      };
      const contenders = { now: task(cluster.ledger), release: task(`${cluster.ledger}-release`, release) };
      const { now, release: before } = await interleaved(`${kind}, ${name}`, contenders, rounds);
      rows.push([
        `${kind}: ${name}`,
        ...[now.cpu, before.cpu, now.seconds, before.seconds].map(decimal),
        `${decimal(before.seconds / now.seconds)}x`,
      ]);
    }
    await host.stop();
  }
  const title = `${described(directory)} at ${ROUND_TRIP_MS} ms a round trip`;
  return [table(title, ['Task', 'CPU seconds', 'Of 0.1.0', 'Seconds', 'Of 0.1.0', 'Faster by'], rows)];
}

module.exports = { remoteFiles, stores };
