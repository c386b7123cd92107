/** @needs hadoop */
import { execFileSync } from 'child_process';
import { once } from 'events';
import fs from 'fs';
import http from 'http';
import { join } from 'path';
import { setImmediate as nextTurn } from 'timers/promises';
import { limits } from '../../common/limits';
import { startHttpFs } from '../../scripts/servers/hadoop';
import { scan } from '../../server/engine/worker/thread/scan';
import { openStore } from '../../server/engine/stores';
import { prefetchingOpener } from '../../server/engine/stores/prefetch';
import { deleteFile, deliverFile, moveFile, writeProblem } from '../../server/engine/stores/transfers';
import { eventually } from '../support/flows';
import { needs } from '../support/needs';
import { startRelay } from '../support/relay';
import { newHdfsRoot, startHdfs } from '../support/stores';
import { addressFor, conformsToStore, known, localFile } from '../unit/stores/conformance';
import { folderWith, problem } from '../unit/stores/folders';

let host;
beforeAll(async () => (host = await startHdfs()));
afterAll(() => host.stop());

const { WEBHDFS_URL, WEBHDFS_USER } = process.env;
conformsToStore('WebHDFS', () => (WEBHDFS_URL ? newHdfsRoot(WEBHDFS_URL, WEBHDFS_USER) : host.newRoot()));

const exception = (status, name) => ({
  status,
  body: JSON.stringify({ RemoteException: { exception: name } }),
});
const withOrigin = (location, origin) => location.replace(/^\w+:\/\/[^/]+/, origin);

/** A page has four names, so each of these ends one in some folder. */
async function listsEscapedNames(root) {
  const odd = ['d=10%3A00', 'd=10%3A30', 'd=11%2500', 'd=11+00', 'd=12 &%', 'd=12é'];
  for (const [n, last] of odd.entries()) {
    const names = ['a', 'b', 'c', last, `${last}0`, 'd=13', 'e', 'f', 'g'];
    for (const name of names) await root.request('PUT', `${n}/${name}`, 'MKDIRS');
    expect((await openStore(addressFor(root.config)).list(`${n}`)).map(({ name }) => name)).toEqual(names);
  }
}

async function refusesOneFile(root) {
  for (const name of ['private', 'public']) await root.put(name, name);
  await root.request('PUT', 'private', 'SETPERMISSION&permission=600');
  const [store, to] = [
    addressFor({ ...root.config, user: 'guest' }),
    { store: addressFor(folderWith()), path: '' },
  ];
  const refusal = 'The store "tested" refused the request: AccessControlException.';
  await expect(deliverFile(await known(store, 'private'), to, 'a', 't')).rejects.toMatchObject(
    problem('bad_source', refusal),
  );
  expect(await deliverFile(await known(store, 'public'), to, 'a', 't')).toBe('written');
  await expect(deleteFile(await known(store, 'public'), 't')).rejects.toMatchObject(
    problem('bad_source', refusal),
  );
  expect(await writeProblem({ store, path: 'new' })).toBe(refusal);
}

/** Runs `check` while another program has the file `a` open. */
async function whileOpen(root, check) {
  const writer = http.request(await root.uploadUrl('a'), { method: 'PUT' });
  const closed = once(writer, 'response');
  writer.write('x');
  await eventually(root.files, (files) => expect(files).toEqual(['a']));
  await check().finally(() => writer.end());
  (await closed)[0].resume();
}

async function leavesOpenFile(root) {
  const top = { store: addressFor(root.config), path: '' };
  await whileOpen(root, async () => {
    const file = await known(top.store, 'a');
    await expect(deliverFile(file, top, 'b', 't')).rejects.toThrow('still open for writing');
    expect([await deleteFile(file, 't'), await moveFile(file, top, 'b', 't')]).toEqual([false, false]);
  });
  expect(await moveFile(await known(top.store, 'a'), top, 'b', 't')).toBe(true);
}

function actsAsHdfs(newRoot) {
  test('lists names with escapes past the end of a page', async () => listsEscapedNames(await newRoot()));
  test('refuses a file that the user may not read, and goes on', async () => refusesOneFile(await newRoot()));
  test('neither reads, moves nor deletes a file that is open for writing', async () =>
    leavesOpenFile(await newRoot()));
}

needs('httpfs').describe('HttpFS', () => {
  let gateway;
  beforeAll(async () => (gateway = await startHttpFs(host.server)));
  afterAll(() => gateway.stop());
  async function newRoot() {
    const root = await host.newRoot();
    return { ...root, config: { ...root.config, endpoint: gateway.endpoint } };
  }
  conformsToStore('HttpFS', newRoot);
  actsAsHdfs(newRoot);
});

describe('WebHDFS', () => {
  let root, relay, top;
  const others = [];
  const anotherRelay = async (...args: Parameters<typeof startRelay>) =>
    others[others.push(await startRelay(...args)) - 1];
  beforeEach(async () => {
    [root, relay] = [await host.newRoot(), await anotherRelay(host.server.endpoint)];
    top = { store: addressFor({ ...root.config, endpoint: relay.url }), path: '' };
  });
  afterEach(() => others.splice(0).forEach((each) => each.stop()));

  actsAsHdfs(() => root);

  test('lists and reads on a server that lacks the newer operations', async () => {
    const names = ['a', 'b', 'c', 'd', 'e'];
    for (const name of names) await root.put(name, '');
    relay.fault = ({ url }) =>
      /LISTSTATUS_BATCH|BLOCK_?LOCATIONS/.test(url) ? exception(400, 'IllegalArgumentException') : undefined;
    expect((await openStore(top.store).list('')).map(({ name }) => name)).toEqual(names);
    expect(await deliverFile(await known(top.store, 'a'), top, 'f', 't')).toBe('written');
  });

  test('follows the active name node past one that is down, and waits while there is none', async () => {
    relay.fault = () => 'cut';
    const nameNodes = [await anotherRelay(host.server.endpoint), await anotherRelay(host.server.endpoint)];
    let active;
    for (const [at, each] of nameNodes.entries())
      each.fault = () => (at === active ? undefined : exception(403, 'StandbyException'));
    const store = openStore(
      addressFor({ ...root.config, endpoint: [relay, ...nameNodes].map(({ url }) => url) }),
    );
    for (active of [1, 1, 0]) expect(await store.list('')).toEqual([]);
    expect(relay.requests).toHaveLength(2);
    active = -1;
    await expect(store.list('')).rejects.toMatchObject(problem('unavailable', 'out of reach'));
  });

  describe('with a dead data node', () => {
    let dead;
    beforeEach(async () => {
      dead = await anotherRelay(host.server.endpoint);
      dead.fault = () => 'cut';
      await root.put('a', 'x');
    });
    const copy = async () => deliverFile(await known(top.store, 'a'), top, 'b', 't');

    test('reads and writes through another', async () => {
      // The cluster has one data node. The relay adds a second, which is chosen unless it is excluded.
      relay.fault = (request) => {
        const url = request.url.replace('&excludedatanodes=127.0.0.1', '');
        const location = dead.url.replace('127.0.0.1', 'localhost') + url;
        if (url === request.url && /op=(OPEN|CREATE)/.test(url))
          return { status: 307, headers: { location } };
        request.url = url;
      };
      expect([await copy(), `${await root.read('b')}`]).toEqual(['written', 'x']);
    });

    test('waits where no other has the block', async () => {
      relay.redirect = (location) =>
        location.includes('op=OPEN') ? withOrigin(location, dead.url) : location;
      await expect(copy()).rejects.toMatchObject(problem('unavailable'));
      // The name node has understood each exclusion: it named the node only when it was asked without.
      const opens = relay.requests.filter(({ url }) => url.includes('op=OPEN'));
      expect(opens.map(({ url }) => url.includes('excludedatanodes'))).toEqual([
        false,
        true,
        false,
        true,
        false,
        true,
        false,
      ]);
    });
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
    relay.fault = (request) => void (request.url = request.url.replace(/&renameoptions=\w+/, ''));
    await root.put('a', 'old');
    await deliverFile(await localFile('new'), top, 'a', 't', 'replace');
    expect([await root.files(), `${await root.read('a')}`]).toEqual([['a'], 'new']);
  });

  test('puts back a file that took the name just before it was set aside', async () => {
    await root.put('a', 'read');
    const file = await known(top.store, 'a');
    relay.fault = ({ url }) => (url.includes('/a?op=RENAME') ? root.put('a', 'unread') : undefined);
    expect(await deleteFile(file, 't')).toBe(false);
    expect([await root.files(), `${await root.read('a')}`]).toEqual([['a'], 'unread']);
  });

  test('puts no file into a folder that takes its name at the last moment', async () => {
    relay.fault = async ({ url }) =>
      void (url.includes('op=RENAME') && (await root.request('PUT', 'a', 'MKDIRS')));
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
      // The cluster has no security, so relays stand for its HTTPS and check the token.
      const tls = { key: fs.readFileSync(key), cert: fs.readFileSync(caFile) };
      const nameNode = await anotherRelay(host.server.endpoint, tls);
      const dataNode = await anotherRelay(new URL(await root.uploadUrl('a')).origin, tls);
      nameNode.redirect = (location) => withOrigin(location, dataNode.url);
      nameNode.fault = (request) => {
        request.url = request.url.replace('delegation=t0k%2Bn%3D', 'user.name=hdfs');
        return request.url.includes('delegation=') ? exception(401, 'SecurityException') : undefined;
      };
      const deliver = async (settings, name = 'a') => {
        const config = {
          ...root.config,
          endpoint: nameNode.url,
          delegationToken: 't0k+n=',
          caFile,
          ...settings,
        };
        return deliverFile(
          await localFile('x'),
          { store: addressFor({ ...config, user: undefined }), path: '' },
          name,
          't',
        );
      };
      await expect(deliver({ caFile: undefined })).rejects.toMatchObject(
        problem('bad_source', 'not trusted'),
      );
      await expect(deliver({ delegationToken: 'old' })).rejects.toThrow(
        /^The store "tested" refused the request: SecurityException. Check its user or delegationToken.$/,
      );
      expect(await deliver({})).toBe('written');
      nameNode.redirect = (location) => withOrigin(location, relay.url);
      await expect(deliver({}, 'b')).rejects.toThrow('redirects from HTTPS');
      expect(relay.requests).toEqual([]);
    },
  );
});
