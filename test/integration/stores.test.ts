/** @needs s3 hadoop sftp python */
import { randomBytes } from 'crypto';
import { readdirSync, readFileSync } from 'fs';
import { dirname, join } from 'path';
import { stringify } from 'yaml';
import { request } from '../support/api';
import { cli, spawnCli } from '../support/cli';
import { countOf, eventually, flowFile, QUICK, saveFlow } from '../support/flows';
import { hosts } from '../support/hosts';
import { IRIS, load, newFolder, newName, parquet, put, upTo } from '../support/loading';
import { readByPeers } from '../support/outputs';
import { startRelay } from '../support/relay';
import { startHdfs, startS3, startSftp } from '../support/stores';

const iris = readFileSync(IRIS);
const configFile = (settings) => put(join(newFolder(), 'config.yml'), stringify(settings));

const servers = { S3: startS3(), HDFS: startHdfs(), SFTP: startSftp() };
let s3, hdfs, sftp;
beforeAll(async () => ([s3, hdfs, sftp] = await Promise.all(Object.values(servers))));
afterAll(() => Promise.all([s3, hdfs, sftp].map((each) => each.stop())));

test('a flow takes files by SFTP through a custom processor to HDFS, and the processor sees no secret', async () => {
  const [from, to, directory] = [await sftp.newRoot(), await hdfs.newRoot(), newFolder()];
  put(
    join(directory, 'tell.js'),
    `module.exports = { name: 'tell', content: () =>
      require('fs').readFileSync(process.argv[2] + '/task.json', 'utf8') + JSON.stringify(process.env) };`,
  );
  await from.put('in/a +#.txt', 'text');
  const roots = { from: { ...from.config, passphrase: { env: 'PHRASE' } }, to: to.config };
  const config = configFile({ roots, writableRoots: ['from', 'to'], processors: { directory } });
  const flow = flowFile({
    source: { ...QUICK, root: 'from', directory: 'in', fileFilter: '.*', after: 'delete' },
    processors: [{ type: 'tell' }],
    destinations: [{ type: 'folder', root: 'to', directory: 'out' }],
  });
  const ran = await cli(['run', flow, '--once', '--config', config], {
    env: { PHRASE: from.config.passphrase },
  });
  expect([ran.code, await from.files(), await to.files()]).toEqual([0, [], ['out/a +#.txt']]);
  const seen = `${await to.read('out/a +#.txt')}`;
  expect(seen).toContain('a +#.txt');
  expect(seen).not.toMatch(new RegExp(`PRIVATE KEY|${from.config.passphrase}`));
});

test('convert reads from one root and writes to another', async () => {
  const [from, to] = [await sftp.newRoot(), await hdfs.newRoot()];
  await from.put('rows.parquet', readFileSync(parquet({ n: [1, 2], day: ['a', 'b'] })));
  const config = configFile({ roots: { from: from.config, to: to.config }, writableRoots: ['to'] });
  const convert = (input, ...args) => cli(['convert', input, '--to', 'ndjson', '--config', config, ...args]);
  expect((await convert('from:rows.parquet', '--out', 'to:x/all.ndjson')).code).toBe(0);
  expect(`${await to.read('x/all.ndjson')}`).toBe('{"n":1,"day":"a"}\n{"n":2,"day":"b"}\n');
  const partitioned = () => convert('from:rows.parquet', '--out', 'to:days', '--partition-by', 'day');
  expect((await partitioned()).code).toBe(0);
  expect((await partitioned()).stderr).toContain('new or empty folder');
  expect((await convert('to:x', '--out', 'to:x/more.ndjson')).stderr).toContain('lies in the folder');
  expect((await convert('to:x/all.ndjson', '--out', 'from:a.ndjson')).stderr).toContain('writableRoots');
  expect(await to.files()).toEqual(['days/day=a/rows.ndjson', 'days/day=b/rows.ndjson', 'x/all.ndjson']);
});

describe('a folder that two roots reach by different names', () => {
  const ROWS = '{"n":1}\n';
  test.each([
    ['copied', { after: 'delete' }, { root: 'disk', directory: 'in' }],
    [
      'converted',
      { after: 'delete' },
      { root: 'disk', directory: 'in', format: 'ndjson', ifTaken: 'replace' },
    ],
    ['moved', { after: 'move', moveTo: { root: 'disk', directory: 'in' } }, { directory: newFolder() }],
  ])('keeps a file that would be %s onto itself', async (_, source, destination) => {
    const root = await sftp.newRoot();
    await root.put('in/a.ndjson', ROWS);
    const config = configFile({
      roots: { server: root.config, disk: root.path },
      writableRoots: ['server', 'disk'],
    });
    const flow = flowFile({
      source: { ...QUICK, root: 'server', directory: 'in', fileFilter: '.*', ...source },
      destinations: [{ type: 'folder', ...destination }],
    });
    const { json } = await cli(['run', flow, '--once', '--json', '--config', config]);
    expect(await root.files()).toEqual(['in/a.ndjson']);
    expect(json.setAside).toMatchObject([{ reason: expect.stringContaining('onto itself') }]);
  });
});

test.concurrent.each([
  ['S3', 'parquet', /^PUT .*day%3Db/],
  ['HDFS', 'orc', /^PUT .*day%3Db.*op=RENAME/],
  ['HDFS', 'avro', /^PUT .*day%3Db.*op=CREATE/],
])(
  'a merge into %s that is killed between its %s partitions ends with each row once',
  async (kind, format, step) => {
    const host = await servers[kind];
    const [to, directory] = [await host.newRoot(), newFolder()];
    const relay = await startRelay(host.server.endpoint);
    const config = configFile({
      roots: { to: { ...to.config, endpoint: relay.url } },
      writableRoots: ['to'],
    });
    for (const n of [0, 2]) parquet({ n: [n, n + 1], day: ['a', 'b'] }, join(directory, `${n}.parquet`));
    const flow = flowFile({
      source: { ...QUICK, directory, after: 'delete' },
      destinations: [
        { type: 'folder', root: 'to', directory: 'out', format, partitionBy: ['day'], merge: {} },
      ],
    });
    const run = () => spawnCli(['run', flow, '--once', '--config', config], { env });
    const env = { XDG_STATE_HOME: newFolder() };
    try {
      const first = run();
      relay.fault = ({ method, url }) => {
        if (!step.test(`${method} ${url}`)) return undefined;
        first.child.kill('SIGKILL');
        return 'cut';
      };
      expect([(await first.result).code, readdirSync(directory).length]).toEqual([null, 2]);
      relay.fault = () => undefined;
      expect([(await run().result).code, readdirSync(directory)]).toEqual([0, []]);
    } finally {
      relay.stop();
    }
    const paths = await to.files();
    expect(paths.map(dirname)).toEqual(['out/day=a', 'out/day=b']);
    const copies = paths.map(async (path) => put(join(newFolder(), `copy.${format}`), await to.read(path)));
    const tables = await readByPeers(...(await Promise.all(copies)));
    expect(tables.map((rows) => rows.map(({ n }) => n).sort())).toEqual([
      ['0', '2'],
      ['1', '3'],
    ]);
  },
);

test('a config that is not YAML is refused without quoting it', async () => {
  const config = put(join(newFolder(), 'config.yml'), 'roots:\n  a:\n    password: s3cret: x');
  const { code, stderr } = await cli(['preview', IRIS, '--config', config]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('line 3')]);
  expect(stderr).not.toContain('s3cret');
});

describe.each(hosts)('$name', ({ name, start }) => {
  let host, from, to, relay;
  beforeAll(async () => {
    [from, to, relay] = [await sftp.newRoot(), await hdfs.newRoot(), await startRelay(hdfs.server.endpoint)];
    const { passphrase, ...rest } = from.config;
    const keystore = name === 'dashboards';
    host = await start({
      roots: { from: keystore ? rest : from.config, to: { ...to.config, endpoint: relay.url } },
      settings: { writableRoots: ['from', 'to'] },
      ...(keystore && { secrets: { 'parquet_ingest.roots.from.passphrase': passphrase } }),
    });
    await from.put('in/iris.parquet', iris);
  });
  afterAll(() => host.stop().then(relay.stop));

  test("a flow's file waits while its destination is down, and no reply or log has a secret", async () => {
    const listing = await request(host, 'listFiles', { root: 'from', path: 'in' });
    expect(listing.body.entries).toMatchObject([{ name: 'iris.parquet', bytes: iris.length }]);

    const index = newName();
    const flow = await saveFlow(host, {
      source: {
        ...QUICK,
        root: 'from',
        directory: 'in',
        after: 'move',
        moveTo: { root: 'from', directory: 'done' },
      },
      destinations: [
        { type: 'index', index },
        { type: 'folder', root: 'to', directory: '' },
      ],
    });
    relay.fault = ({ url }) => (url.includes('op=CREATE') ? 'cut' : undefined);
    await flow.call('startFlow');
    const waiting = [{ state: 'queued', reason: expect.stringContaining('"to" is out of reach') }];
    await eventually(flow.files, (files) => expect(files).toMatchObject(waiting));
    expect([await from.files(), await to.files()]).toEqual([['in/iris.parquet'], []]);
    relay.fault = () => undefined;
    const files = await eventually(flow.files, (now) => expect(now).toMatchObject([{ state: 'done' }]));
    expect([await from.files(), await to.files(), await countOf(index)]).toEqual([
      ['done/iris.parquet'],
      ['iris.parquet'],
      150,
    ]);

    const run = await request(host, 'getRun', { run: files[0].run });
    expect(run.body.files).toMatchObject([{ status: 'loaded' }]);
    const shown = JSON.stringify([
      run.body,
      files,
      await flow.status(),
      (await request(host, 'flowSetup', {})).body,
      host.log(),
    ]);
    expect(shown).not.toMatch(new RegExp(`PRIVATE KEY|${from.config.passphrase}`));
  });
});

describe('S3', () => {
  let root, relay, config;
  beforeEach(async () => {
    [root, relay] = [await s3.newRoot(), await startRelay(s3.server.endpoint)];
    config = configFile({ roots: { lake: { ...root.config, endpoint: relay.url } } });
  });
  afterEach(() => relay.stop());

  test('an outage while rows are read pauses the load, blames no file, and loses nothing', async () => {
    const index = newName();
    await root.put('a.parquet', iris);
    await root.put('b.parquet', iris);
    // A new file's last request to the store is for its rows.
    await load(index, 'lake:b.parquet', '--config', config);
    const last = relay.requests.length;
    relay.requests.length = 0;
    relay.fault = () => (relay.requests.length >= last ? 'cut' : undefined);
    const other = newName();
    const { code, json } = await cli([
      'load',
      'lake:a.parquet',
      '--index',
      other,
      '--json',
      '--config',
      config,
    ]);
    expect([code, json]).toMatchObject([1, { status: 'paused', files: [{ status: 'stopped' }] }]);
    relay.fault = () => undefined;
    expect((await load(other, 'lake:a.parquet', '--config', config)).file.created).toBe(150);
  });

  test('a flow delivers and deletes files side by side, in order where they share a name, and one fails alone', async () => {
    const names = ['a_1', 'b_1', 'c_1', 'd_1', 'e_1', 'e_2', 'e_3'];
    for (const name of names) await root.put(`in/${name}`, name);
    // Each of these is answered only once all four have been asked for.
    const barriers = [/^PUT .*out\/[a-d]$/, /^DELETE .*in\/([abd]_1|e_1)$/].map((pattern) => ({
      pattern,
      held: [],
    }));
    relay.fault = async ({ method, url }) => {
      const { held } = barriers.find(({ pattern }) => pattern.test(`${method} ${url}`)) ?? {};
      if (held) await new Promise((go) => held.push(go) >= 4 && held.forEach((each) => each()));
      return method === 'PUT' && url.endsWith('/c') ? { status: 403 } : undefined;
    };
    const flow = flowFile({
      source: { ...QUICK, root: 'lake', directory: 'in', fileFilter: '.*', after: 'delete' },
      destinations: [
        {
          type: 'folder',
          root: 'lake',
          directory: 'out',
          path: "${filename:substringBefore('_')}",
          ifTaken: 'replace',
        },
      ],
    });
    const writable = configFile({
      roots: { lake: { ...root.config, endpoint: relay.url } },
      writableRoots: ['lake'],
    });
    const { json } = await cli(['run', flow, '--once', '--json', '--config', writable]);
    expect(json.setAside).toMatchObject([{ path: 'c_1', reason: expect.stringContaining('HTTP 403') }]);
    expect([await root.files(), `${await root.read('out/e')}`]).toEqual([
      ['in/c_1', 'out/a', 'out/b', 'out/d', 'out/e'],
      'e_3',
    ]);
  });

  test('Parquet goes to an index by a few ranged reads, once', async () => {
    const [rows, index] = [upTo(3000), newName()];
    const noise = rows.map(() => randomBytes(500).toString('hex'));
    await root.put('sales/day=1/part-0.parquet', readFileSync(parquet({ n: rows, noise })));
    const first = await load(index, 'lake:sales', '--config', config);
    expect(first).toMatchObject({ code: 0, file: { path: 'lake:sales', rows: 3000, created: 3000 } });
    const reads = relay.requests.filter(({ method, url }) => method === 'GET' && url.endsWith('.parquet'));
    expect(reads.filter(({ headers }) => !headers.range || !headers['if-match'])).toEqual([]);
    expect([reads.length > 3, reads.length < 30]).toEqual([true, true]);

    const again = await load(index, 'lake:sales/day=1/part-0.parquet', '--config', config);
    expect([again.file.existing, await countOf(index)]).toEqual([3000, 3000]);
    await root.put('sales/day=1/part-0.parquet', iris);
    expect((await load(index, 'lake:sales', '--config', config)).file.status).toBe('held');
  });
});
