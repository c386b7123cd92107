/**
 * The shipped flows run as they are. Only their roots are others: servers that the test starts.
 * @needs s3 hadoop sftp python
 */
import { readdirSync, readFileSync, utimesSync } from 'fs';
import { join } from 'path';
import { parse, stringify } from 'yaml';
import { config as configSchema } from '../../common/config';
import { inProject } from '../../scripts/lib/project';
import { cli, spawnCli } from '../support/cli';
import { countOf, eventually } from '../support/flows';
import { ask, IRIS, newFolder, newName, put } from '../support/loading';
import { readByPeers } from '../support/outputs';
import { startHdfs, startLocal, startS3, startSftp } from '../support/stores';

const FLOWS = inProject('examples/flows');
const shipped = parse(readFileSync(join(FLOWS, 'config.yml'), 'utf8'));
const starting = { local: startLocal(), webhdfs: startHdfs(), sftp: startSftp(), s3: startS3() };

afterAll(() => Promise.all(Object.values(starting).map(async (server) => (await server).stop())));

/** New, empty roots of these names, each of the kind that the shipped config gives it. */
async function setUp(...names) {
  const roots: any = {};
  for (const name of names)
    roots[name] = await (await starting[shipped.roots[name].type ?? 'local']).newRoot();
  const config = {
    ...shipped,
    roots: Object.fromEntries(names.map((name) => [name, roots[name].config])),
    writableRoots: shipped.writableRoots.filter((name) => names.includes(name)),
  };
  const args = ['--config', put(join(newFolder(), 'config.yml'), stringify(config))];
  const how = { cwd: FLOWS, env: { XDG_STATE_HOME: newFolder() } };
  return {
    ...roots,
    start: (file) => spawnCli(['run', file, '--port', '0', ...args], how),
    async once(file) {
      const { code, json, stderr } = await cli(['run', file, '--once', '--json', ...args], how);
      expect({ code, setAside: json?.setAside ?? stderr }).toEqual({ code: 0, setAside: [] });
      return json;
    },
  };
}

const textsIn = async (root) =>
  Object.fromEntries(
    await Promise.all((await root.files()).map(async (path) => [path, `${await root.read(path)}`])),
  );

test('the config is valid, and each flow has a test here', () => {
  expect(configSchema.safeParse(shipped).error).toBeUndefined();
  const tests = readFileSync(__filename, 'utf8');
  expect(readdirSync(FLOWS).filter((name) => !tests.includes(`'${name}'`))).toEqual([]);
});

test.concurrent('a folder goes to HDFS, and is emptied afterwards', async () => {
  const { landing, hadoop, once } = await setUp('landing', 'hadoop');
  await landing.put('scan 1.bin', 'one\0');
  await landing.put('2026/notes.txt', 'two');
  // Such files cannot show that they are whole, so they are removed only after a long quiet.
  for (const path of await landing.files()) utimesSync(join(landing.config, path), 1e9, 1e9);
  await once('folder_to_hdfs.yml');
  expect(await textsIn(hadoop)).toEqual({ 'data/raw/scan 1.bin': 'one\0', 'data/raw/2026/notes.txt': 'two' });
  expect(await landing.files()).toEqual([]);
});

test.concurrent('the !!! processor writes to HDFS', async () => {
  const { landing, hadoop, once } = await setUp('landing', 'hadoop');
  await landing.put('greeting.txt', 'Hello\r\nworld');
  await once('exclaim_to_hdfs.yml');
  expect(await textsIn(hadoop)).toEqual({ 'data/exclaimed/greeting.txt': 'Hello!!!\r\nworld!!!' });
  expect(await landing.files()).toEqual(['greeting.txt']);
});

test.concurrent('tab-separated text becomes partitioned ORC in HDFS', async () => {
  const { landing, hadoop, once } = await setUp('landing', 'hadoop');
  await landing.put('may.tsv', 'north\t01234\t2024-05-01\t12\nsouth\t90210\t2024-05-02\t\n');
  await once('tsv_to_orc.yml');
  const paths = ['north', 'south'].map((site) => `warehouse/visits/site=${site}/may.orc`);
  expect(await hadoop.files()).toEqual(paths);
  const copies = await Promise.all(
    paths.map(async (path) => put(join(newFolder(), 'may.orc'), await hadoop.read(path))),
  );
  expect(await readByPeers(...copies)).toEqual([
    [{ zip: "'01234'", day: 'datetime.date(2024, 5, 1)', minutes: '12' }],
    [{ zip: "'90210'", day: 'datetime.date(2024, 5, 2)', minutes: 'None' }],
  ]);
});

test.concurrent('three sites post, and are merged into HDFS, renamed on disk and sent by SFTP', async () => {
  const { hadoop, archive, partner, start } = await setUp('hadoop', 'archive', 'partner');
  const { child, result } = start('three_sites.yml');
  try {
    let log = '';
    child.stderr.on('data', (text) => (log += text));
    const [url] = await eventually(
      () => /http:\S+/.exec(log),
      (found) => expect(found).not.toBeNull(),
    );
    const post = async (site, filename, body) => {
      const reply = await fetch(url, {
        method: 'POST',
        body,
        headers: { 'site.id': site, feed: 'labs', filename },
      });
      expect(reply.status).toBe(200);
    };
    const results = Array.from({ length: 10 }, (_, n) => `${n},0${n}`);
    for (const [n, line] of results.entries()) await post('1', `labs-${n}.csv`, `id,code\n${line}`);
    await post('2', 'second.csv', 'id\n2\n');
    await post('2', 'second.csv', 'id\n2\n');
    await post('3', 'third.csv', 'id\n3\n');

    const only = (root, pattern) =>
      eventually(
        () => root.files(),
        (paths) => expect(paths).toEqual([expect.stringMatching(pattern)]),
      ).then(async ([path]) => `${await root.read(path)}`);
    const merged = await only(hadoop, /^data\/labs\/\d{4}(-\d\d){4}\/labs-\d-\w+\.csv$/);
    const [header, ...lines] = merged.trimEnd().split('\n');
    expect([header, ...lines.sort()]).toEqual(['id,code', ...results]);
    expect(await only(partner, /^labs\/third\.csv$/)).toBe('id\n3\n');
    expect(await only(archive, /^\d{8}-\d{6}-[\da-f-]{36}\.csv$/)).toBe('id\n2\n');
  } finally {
    child.kill('SIGINT');
  }
  expect((await result).code).toBe(0);
});

test.concurrent('Parquet on S3 goes to an index, once', async () => {
  const { lake, once } = await setUp('lake');
  const name = newName();
  await lake.put(`exports/${name}.parquet`, readFileSync(IRIS));
  try {
    expect((await once('s3_to_index.yml')).files).toMatchObject([{ index: `lake-${name}`, created: 150 }]);
    expect((await once('s3_to_index.yml')).files).toEqual([]);
    expect(await countOf(`lake-${name}`)).toBe(150);
  } finally {
    await ask('DELETE', `lake-${name}`);
  }
});
