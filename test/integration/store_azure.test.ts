/** @needs azure */
import { join } from 'path';
import { openStore, surveyStore } from '../../server/engine/stores';
import { deleteFile, deliverFile, moveFile } from '../../server/engine/stores/transfers';
import { startRelay } from '../support/relay';
import { startAzure } from '../support/stores';
import { addressFor, conformsToStore, known, LARGE, localFile } from '../unit/stores/conformance';
import { folderWith, problem } from '../unit/stores/folders';

let host;
beforeAll(async () => (host = await startAzure()));
afterAll(() => host.stop());

conformsToStore('Azure', () => host.newRoot());

describe('Azure', () => {
  let root, relay, top, endpoint;
  const folder = (settings) => ({ store: addressFor({ ...root.config, endpoint, ...settings }), path: '' });
  const login = (settings) => folder({ accountKey: undefined, ...settings });
  const listing = (blobs, next = '') => ({
    status: 200,
    body: `\ufeff<?xml version="1.0" encoding="utf-8"?><EnumerationResults ContainerName="c"><Blobs>${blobs}</Blobs><NextMarker>${next}</NextMarker></EnumerationResults>`,
  });

  beforeEach(async () => {
    [root, relay] = [await host.newRoot(), await startRelay(host.server.endpoint)];
    endpoint = `${relay.url}/${root.config.account}`;
    top = folder({});
  });
  afterEach(() => relay.stop());

  test.each<[string, () => object]>([
    ['a SAS', () => ({ sasToken: host.server.sas() })],
    ['a SAS in a URL', () => ({ sasToken: `${endpoint}/?${host.server.sas()}` })],
    ['a SAS that is not escaped', () => ({ sasToken: decodeURIComponent(host.server.sas()) })],
    [
      'a SAS in a file',
      () => ({ sasToken: { file: join(folderWith({ sas: `?${host.server.sas()}\n` }), 'sas') } }),
    ],
    [
      'a connection string with a key',
      () => ({
        connectionString: `AccountName=tests;AccountKey=${root.config.accountKey};BlobEndpoint=${endpoint};`,
      }),
    ],
    [
      'a connection string with a SAS',
      () => ({ connectionString: `BlobEndpoint=${endpoint}/;SharedAccessSignature=${host.server.sas()}` }),
    ],
  ])('writes, lists, moves and deletes with %s', async (name, credentials) => {
    const [to, content] = [login(credentials()), name === 'a SAS' ? LARGE : Buffer.from('x')];
    await deliverFile(await localFile(content), to, 'a +?', 't');
    expect(await moveFile(await known(to.store, 'a +?'), to, 'b', 't')).toBe(true);
    expect(await openStore(to.store).list('')).toEqual([{ name: 'b', folder: false }]);
    expect((await root.read('b')).equals(content)).toBe(true);
    expect([await deleteFile(await known(to.store, 'b'), 't'), await root.files()]).toEqual([true, []]);
  });

  const REFUSED = /^refused the request: Auth\w+\. Check its key, or its SAS's permissions and expiry\.$/;
  test.each<[string, () => object, RegExp]>([
    ['a wrong key', () => ({ accountKey: 'd3Jvbmc=' }), REFUSED],
    ['an expired SAS', () => ({ sasToken: host.server.sas('rwdlc', '2020-01-01T00:00:00Z') }), REFUSED],
    ['a SAS for reading', () => ({ sasToken: host.server.sas('rl') }), REFUSED],
    [
      'a key for a SAS',
      () => ({ sasToken: root.config.accountKey }),
      /^has a SAS without a signature \(sig=\)\.$/,
    ],
    ['no credentials', () => ({}), /^needs an accountKey/],
    [
      'a container that is not there',
      () => ({ sasToken: host.server.sas(), container: 'absent' }),
      /^refused the request: ContainerNotFound\.$/,
    ],
    [
      "another account's connection string",
      () => ({ connectionString: 'AccountName=other;AccountKey=a2V5;EndpointSuffix=example.test' }),
      /^has a connectionString for another address\. Set its account and endpoint to match\.$/,
    ],
  ])('names the cause, and no secret, with %s', async (_, credentials, cause) => {
    const error: any = await deliverFile(await localFile('x'), login(credentials()), 'a', 't').catch(
      (thrown) => thrown,
    );
    expect([error.kind, error.message.replace('The store "tested" ', '')]).toEqual([
      'bad_source',
      expect.stringMatching(cause),
    ]);
  });

  test('repeats no SAS when the server is busy and quotes the request', async () => {
    relay.fault = ({ url }) => ({
      status: 503,
      body: `<Error><Code>ServerBusy</Code><Message>${encodeURIComponent(url)}</Message></Error>`,
    });
    await expect(openStore(login({ sasToken: host.server.sas() }).store).list('')).rejects.toThrow(
      /^The store "tested" is out of reach for now: ServerBusy\.$/,
    );
  });

  test('lists page by page, with the stamps that a read will see', async () => {
    for (const name of ['a', 'b %2F+', 'c/1', 'c/2', 'd']) await root.put(name, name);
    const store = surveyStore(login({ sasToken: host.server.sas() }).store);
    relay.fault = (request) => void (request.url += '&maxresults=2');
    expect((await store.list('')).map(({ name }) => name).sort()).toEqual(['a', 'b %2F+', 'c', 'd']);
    const { stamp } = await store.stat('d');
    expect(relay.requests.map(({ url }) => url.includes('marker='))).toEqual([false, true]);
    relay.fault = () => undefined;
    expect(stamp).toBe((await known(top.store, 'd')).stamp);
  });

  test('goes on past an empty page, and decodes a name that XML cannot hold', async () => {
    await root.put('sub/a', 'a');
    const store = openStore(top.store);
    relay.once(/comp=list/, listing('', '!'));
    expect(await store.stat('sub')).toMatchObject({ folder: true });
    relay.once(
      /comp=list/,
      listing(`<BlobPrefix><Name Encoded="true">${root.path}/%EF%BF%BF/</Name></BlobPrefix>`),
    );
    expect(await store.list('')).toEqual([{ name: '\uffff', folder: true }]);
  });

  test("takes a hierarchical namespace's markers for folders, also of empty ones", async () => {
    for (const name of ['empty', 'full']) await root.put(name, '', { 'x-ms-meta-hdi_isfolder': 'true' });
    await root.put('full/a', '');
    const store = openStore(top.store);
    expect(await store.list('')).toEqual(['full', 'empty'].map((name) => ({ name, folder: true })));
    expect([await store.list('empty'), await store.list('full')]).toEqual([
      [],
      [{ name: 'a', folder: false }],
    ]);
    await expect(deliverFile(await localFile('x'), top, 'empty', 't', 'replace')).rejects.toThrow('a folder');
  });

  test.each([
    [/comp=block&/, 'cut', 'fail'],
    [/comp=blocklist/, 'lose', 'fail'],
    [/comp=blocklist/, 'lose', 'replace'],
  ] as const)('completes an upload after %s met %j, with ifTaken: %s', async (request, fault, ifTaken) => {
    if (ifTaken === 'replace') await root.put('a', 'old');
    relay.once(request, fault);
    await deliverFile(await localFile(LARGE), top, 'a', 't', ifTaken);
    expect([await root.files(), (await root.read('a')).equals(LARGE)]).toEqual([['a'], true]);
  });

  test('keeps a file that changes between the last look and its deletion', async () => {
    await root.put('a', 'read');
    const file = await known(top.store, 'a');
    relay.fault = ({ method }) => (method === 'DELETE' ? root.put('a', 'anew') : undefined);
    expect([await deleteFile(file, 't'), `${await root.read('a')}`]).toEqual([false, 'anew']);
    relay.once(/^DELETE/, 'lose');
    expect([await deleteFile(await known(top.store, 'a'), 't'), await root.files()]).toEqual([true, []]);
  });

  test('says that a blob is leased, and does not take that for a change', async () => {
    await root.put('a', 'read');
    await root.lease('a');
    await expect(deleteFile(await known(top.store, 'a'), 't')).rejects.toThrow('LeaseIdMissing');
  });

  test('refuses a backslash, which Azure would take for a slash', async () => {
    await expect(deliverFile(await localFile('x'), top, '..\\a', 't')).rejects.toMatchObject(
      problem('forbidden', 'backslash'),
    );
    expect(relay.requests).toEqual([]);
  });
});
