import { execFileSync } from 'child_process';
import fs from 'fs';
import { join } from 'path';
import { setImmediate as nextTurn } from 'timers/promises';
import { limits } from '../../common/limits';
import { scan } from '../../server/engine/worker/thread/scan';
import { openStore } from '../../server/engine/stores';
import { prefetchingOpener } from '../../server/engine/stores/prefetch';
import { deleteFile, deliverFile, moveFile, writeProblem } from '../../server/engine/stores/transfers';
import { needs } from '../support/needs';
import { startRelay } from '../support/relay';
import { startHdfs } from '../support/stores';
import { startWebHdfs } from '../support/webhdfs_server';
import { addressFor, conformsToStore, known, localFile } from '../unit/stores/conformance';
import { folderWith, problem } from '../unit/stores/folders';

const { WEBHDFS_URL } = process.env;

describe.each(['a stand-in', ...(WEBHDFS_URL ? ['a real cluster'] : [])])('on %s', (kind) => {
  let host;
  beforeAll(async () => (host = await startHdfs(kind === 'a stand-in' ? undefined : WEBHDFS_URL)));
  afterAll(() => host.stop());
  conformsToStore('WebHDFS', () => host.newRoot());
});

describe('WebHDFS', () => {
  let host, root, relay, top, state;
  beforeEach(async () => {
    host = await startHdfs();
    [root, relay, { state }] = [
      await host.newRoot(),
      await startRelay(host.server.nameNodes[1]),
      host.server,
    ];
    top = { store: addressFor({ ...root.config, endpoint: relay.url }), path: '' };
  });
  afterEach(() => Promise.all([host.stop(), relay.stop()]));

  test.each([[[]], [['LISTSTATUS_BATCH']]])(
    'lists all of a folder on a server that lacks %j',
    async (lacks) => {
      Object.assign(state, { batch: 2, lacks });
      const names = ['a', 'b', 'c', 'd=%3A', 'd=1', 'e +&%', 'f'];
      for (const name of names) await root.put(name, '');
      expect((await openStore(top.store).list('')).map(({ name }) => name)).toEqual(names);
    },
  );

  test('follows the active name node past one that is down, and waits while there is none', async () => {
    relay.fault = () => 'cut';
    const store = openStore(addressFor({ ...root.config, endpoint: [relay.url, ...root.config.endpoint] }));
    for (state.active of [1, 1, 0]) expect(await store.list('')).toEqual([]);
    expect(relay.requests).toHaveLength(2);
    state.active = -1;
    await expect(store.list('')).rejects.toMatchObject(problem('unavailable', 'out of reach'));
  });

  test.each(['RENAME', 'DELETE', 'CREATE'])('is not misled when the answer to %s is lost', async (op) => {
    const losing = (work) => (relay.once(new RegExp(`op=${op}`), 'lose'), work());
    const [first, second] = [await localFile('first'), await localFile('second')];
    expect(await losing(() => deliverFile(first, top, 'a', 't'))).toBe('written');
    expect(await losing(() => deliverFile(second, top, 'a', 't', 'replace'))).toBe('written');
    expect(await losing(async () => moveFile(await known(top.store, 'a'), top, 'b', 't'))).toBe(true);
    expect([await root.files(), `${await root.read('b')}`]).toEqual([['b'], 'second']);
    expect(await losing(async () => deleteFile(await known(top.store, 'b'), 't'))).toBe(true);
    expect(await root.files()).toEqual([]);
  });

  test('replaces a file on a server that cannot rename over one', async () => {
    state.lacks = ['renameoptions'];
    await root.put('a', 'old');
    await deliverFile(await localFile('new'), top, 'a', 't', 'replace');
    expect([await root.files(), `${await root.read('a')}`]).toEqual([['a'], 'new']);
  });

  test('puts back a file that took the name just before it was set aside', async () => {
    await root.put('a', 'read');
    const file = await known(top.store, 'a');
    relay.fault = ({ url }) => {
      if (url.includes('/a?op=RENAME')) host.server.files.add(`${root.path}/a`, Buffer.from('unread'));
    };
    expect(await deleteFile(file, 't')).toBe(false);
    expect([await root.files(), `${await root.read('a')}`]).toEqual([['a'], 'unread']);
  });

  test('neither reads, moves nor deletes a file that is open for writing, though it looks still', async () => {
    await root.put('a', '');
    const file = await known(top.store, 'a');
    host.server.files.get(`${root.path}/a`).hasWriter = true;
    await expect(deliverFile(file, top, 'b', 't')).rejects.toThrow('still open for writing');
    expect([await deleteFile(file, 't'), await moveFile(file, top, 'b', 't')]).toEqual([false, false]);
    expect(await root.files()).toEqual(['a']);
    state.lacks = ['GET_BLOCK_LOCATIONS'];
    expect(await deliverFile(file, top, 'b', 't')).toBe('written');
  });

  test('puts no file into a folder that takes its name at the last moment', async () => {
    relay.fault = ({ url }) =>
      void (url.includes('op=RENAME') && host.server.files.makeFolder(`${root.path}/a`));
    await expect(deliverFile(await localFile('x'), top, 'a', 't')).rejects.toThrow('refused');
    expect(await root.files()).toEqual([]);
  });

  test('takes an escaped time as a partition, and says why it cannot take a bare one', async () => {
    const [file, path] = [await localFile('x'), 'at=2024-05-01 10%3A00%3A00+02;x/a'];
    for (const result of ['written', 'already_there'])
      expect(await deliverFile(file, top, path, 't')).toBe(result);
    await expect(deliverFile(file, top, '10:00/a', 't')).rejects.toMatchObject(problem('forbidden', 'colon'));
    expect(await root.files()).toEqual([path]);
  });

  test('fetches small files ahead of their turn, and again where that failed', async () => {
    const files = ['a', 'b', 'c', 'missing'].map((path) => ({ store: top.store, path }));
    for (const name of 'abc') await root.put(name, name);
    relay.once(/\/c\?op=OPEN/, { status: 403 });
    const open = prefetchingOpener(files);
    const textAt = async (at) => `${Buffer.from(await (await open(at)).read(0, 1))}`;
    expect(await textAt(0)).toBe('a');
    const fetches = (name) => relay.requests.filter(({ url }) => url.includes(`/${name}?op=OPEN`)).length;
    while (fetches('b') === 0) await nextTurn();
    expect([await textAt(1), await textAt(2), fetches('b'), fetches('c')]).toEqual(['b', 'c', 1, 2]);
    await expect(open(3)).rejects.toMatchObject(problem('not_found'));
  });

  test('does not take an outage for a damaged Delta log', async () => {
    await root.put(`t/_delta_log/${'0'.repeat(20)}.json`, '{}');
    relay.fault = ({ url }) => (url.includes('op=OPEN') ? 'cut' : undefined);
    const scanning = scan({ ...top, path: 't', label: '', recursive: true, limits: limits.parse({}) });
    await expect(scanning).rejects.toMatchObject(problem('unavailable'));
  });

  test('tells of a folder that takes no files', async () => {
    await root.put('locked/a', '');
    expect(await writeProblem({ ...top, path: 'locked/new' })).toBe(
      'The store "tested" refused the request: AccessControlException.',
    );
  });

  needs('openssl').test(
    'uses a delegation token, only with a server whose certificate it trusts',
    async () => {
      const [key, caFile] = ['key', 'cert'].map((name) => join(folderWith(), name));
      const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext';
      execFileSync(
        'openssl',
        [...request.split(' '), 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', caFile],
        { stdio: 'ignore' },
      );
      const server = await startWebHdfs({
        token: 't0k+n=',
        tls: { key: fs.readFileSync(key), cert: fs.readFileSync(caFile) },
      });
      const deliver = async (settings, name = 'a') => {
        const config = {
          type: 'webhdfs',
          endpoint: server.nameNodes,
          path: '/',
          delegationToken: 't0k+n=',
          caFile,
        };
        return deliverFile(
          await localFile('x'),
          { store: addressFor({ ...config, ...settings }), path: '' },
          name,
          't',
        );
      };
      try {
        await expect(deliver({ caFile: undefined })).rejects.toMatchObject(
          problem('bad_source', 'not trusted'),
        );
        await expect(deliver({ delegationToken: 'old' })).rejects.toThrow(
          /^The store "tested" refused the request: SecurityException. Check its user or delegationToken.$/,
        );
        expect(await deliver({})).toBe('written');
        server.state.dataNode = relay.url;
        await expect(deliver({}, 'b')).rejects.toThrow('redirects from HTTPS');
        expect(relay.requests).toEqual([]);
      } finally {
        await server.stop();
      }
    },
  );
});
