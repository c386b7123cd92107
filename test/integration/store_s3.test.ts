/** @needs s3 */
import { createHash, randomUUID } from 'crypto';
import dns from 'dns';
import { join } from 'path';
import { limits } from '../../common/limits';
import { requestTo } from '../../scripts/servers/seaweedfs';
import { scan } from '../../server/engine/worker/thread/scan';
import { openStore } from '../../server/engine/stores';
import { deleteFile, deliverFile, moveFile } from '../../server/engine/stores/transfers';
import { startRelay } from '../support/relay';
import { startS3 } from '../support/stores';
import { addressFor, conformsToStore, known, LARGE, localFile } from '../unit/stores/conformance';
import { folderWith, problem } from '../unit/stores/folders';

let host;
beforeAll(async () => (host = await startS3()));
afterAll(() => host.stop());

conformsToStore('S3', () => host.newRoot());

describe('S3', () => {
  let root, relay, top;
  const storeWith = (settings) => openStore(addressFor({ ...root.config, endpoint: relay.url, ...settings }));
  const scanned = () =>
    scan({ ...top, label: '', recursive: true, limits: limits.parse({}) }).then(({ entries }) => entries);
  const openUploads = async () =>
    (await (await host.server.request('GET', '?uploads=')).text()).split(root.path).length - 1;
  const failure = (status, code) => ({ status, body: `<Error><Code>${code}</Code></Error>` });

  beforeEach(async () => {
    [root, relay] = [await host.newRoot(), await startRelay(host.server.endpoint)];
    top = { store: addressFor({ ...root.config, endpoint: relay.url }), path: '' };
  });
  afterEach(() => {
    relay.stop();
    jest.restoreAllMocks();
  });

  test('is scanned page by page, with no request for each file', async () => {
    const names = Array.from({ length: 1010 }, (_, n) => `${1000 + n}.parquet`);
    await Promise.all(names.map((name) => root.put(name, '')));
    expect((await scanned()).map(({ path }) => path)).toEqual(names);
    expect(relay.requests.filter(({ url }) => url.includes('continuation-token'))).toHaveLength(1);
    expect(relay.requests.length).toBeLessThan(25);
  });

  test('takes credentials from a file, a variable, or those of AWS', async () => {
    const { accessKeyId, secretAccessKey } = root.config;
    const file = join(folderWith({ key: `${secretAccessKey}\n` }), 'key');
    jest.replaceProperty(process, 'env', { ID: accessKeyId });
    expect(await storeWith({ accessKeyId: { env: 'ID' }, secretAccessKey: { file } }).list('')).toEqual([]);
    await expect(storeWith({ accessKeyId: { env: 'NONE' } }).list('')).rejects.toThrow(
      'NONE, which is not set',
    );
    const bare = storeWith({ accessKeyId: undefined, secretAccessKey: undefined });
    relay.requests.length = 0;
    await expect(bare.list('')).rejects.toThrow('needs accessKeyId');
    expect(relay.requests).toEqual([]);
    Object.assign(process.env, { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey });
    expect(await bare.list('')).toEqual([]);
  });

  test('signs a session token, and repeats no word of the refusal', async () => {
    relay.once(/GET/, {
      status: 400,
      body: '<Error><Code>ExpiredToken</Code><Token-0>t0ken</Token-0></Error>',
    });
    await expect(storeWith({ sessionToken: 't0ken' }).list('')).rejects.toThrow(
      /^The store "tested" refused the request: ExpiredToken\.$/,
    );
    expect(relay.requests[0].headers).toMatchObject({
      'x-amz-security-token': 't0ken',
      authorization: expect.stringContaining('x-amz-security-token'),
    });
  });

  test.each([
    [{ secretAccessKey: 'wrong' }, 'SignatureDoesNotMatch'],
    [{ accessKeyId: 'wrong' }, 'InvalidAccessKeyId'],
    [{ bucket: 'absent' }, 'NoSuchBucket'],
  ])('names the cause with %j', async (settings, code) => {
    await expect(storeWith(settings).stat('a')).rejects.toMatchObject(problem('bad_source', code));
  });

  test('can name the bucket in the host', async () => {
    const loopback = (_name, { all }, done) =>
      done(null, all ? [{ address: '127.0.0.1', family: 4 }] : '127.0.0.1', 4);
    jest.spyOn(dns, 'lookup').mockImplementation(loopback as any);
    await root.put('a', 'abc');
    const store = storeWith({ endpoint: relay.url.replace('127.0.0.1', 'localhost'), addressing: 'host' });
    expect(await store.list('')).toEqual([{ name: 'a', folder: false }]);
    expect(await store.stat('a')).toMatchObject({ bytes: 3 });
    expect(relay.requests.at(-1)).toMatchObject({
      url: `/${root.path}/a`,
      headers: { host: expect.stringMatching(/^lake\./) },
    });
  });

  test.each([
    [/^PUT .*partNumber=2/, 'cut'],
    [/^PUT .*partNumber=1/, failure(503, 'SlowDown')],
    [/^POST .*uploadId/, failure(200, 'InternalError')],
    [/^POST .*uploadId/, { status: 200, body: '<?xml version="1.0"?>\n  ' }],
    [/^POST .*uploadId/, 'lose'],
    [/^POST .*uploadId/, failure(501, 'NotImplemented')],
  ])('completes an upload after %s met %j', async (request, fault) => {
    relay.once(request, fault);
    await deliverFile(await localFile(LARGE), top, 'a', 't');
    expect([await root.files(), (await root.read('a')).equals(LARGE), await openUploads()]).toEqual([
      ['a'],
      true,
      0,
    ]);
  });

  test('aborts the upload that an outage cut short, and asks nothing for a moment after one', async () => {
    const file = await localFile(LARGE);
    relay.fault = ({ url }) => (url.includes('partNumber=2') ? 'cut' : undefined);
    await expect(deliverFile(file, top, 'a', 't')).rejects.toMatchObject(
      problem('unavailable', 'out of reach'),
    );
    expect([await root.files(), await openUploads()]).toEqual([['.t.parquet-ingest'], 1]);
    await expect(scanned()).rejects.toMatchObject(problem('unavailable'));
    await deliverFile(file, { store: addressFor(root.config), path: '' }, 'a', 't');
    expect([await root.files(), await openUploads()]).toEqual([['a'], 0]);
  });

  test('writes to a bucket with Object Lock, with a checksum of each file and part', async () => {
    const locked = { ...host.server, bucket: randomUUID() };
    const lock =
      '<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule><DefaultRetention>' +
      '<Mode>GOVERNANCE</Mode><Days>1</Days></DefaultRetention></Rule></ObjectLockConfiguration>';
    await requestTo(locked, 'PUT', '', undefined, { 'x-amz-bucket-object-lock-enabled': 'true' });
    expect((await requestTo(locked, 'PUT', '?object-lock=', lock)).status).toBe(200);
    // AWS insists on the checksum. This server only checks one that is sent.
    relay.fault = ({ method, headers }) =>
      method === 'PUT' && !headers['content-md5'] ? failure(400, 'InvalidRequest') : undefined;
    const to = {
      store: addressFor({ ...root.config, endpoint: relay.url, bucket: locked.bucket }),
      path: '',
    };
    for (const content of [Buffer.alloc(0), Buffer.from('x'), LARGE]) {
      expect(await deliverFile(await localFile(content), to, `${content.length}`, 't')).toBe('written');
      const stored = await requestTo(locked, 'GET', `/${root.path}/${content.length}`);
      expect(Buffer.from(await stored.arrayBuffer()).equals(content)).toBe(true);
      expect(stored.headers.get('x-amz-object-lock-mode')).toBe('GOVERNANCE');
    }
    expect((await openStore(to.store).list('')).map(({ name }) => name)).toEqual([
      '0',
      '1',
      `${LARGE.length}`,
    ]);
    const lastPart = relay.requests.find(({ url }) => url.includes('partNumber=2'));
    expect(lastPart.headers['content-md5']).toBe(
      createHash('md5')
        .update(LARGE.subarray(8 * 1024 ** 2))
        .digest('base64'),
    );
  });

  test('gives up on a server that stays silent', async () => {
    relay.fault = () => 'hang';
    await expect(storeWith({ timeoutSeconds: 0.02 }).list('')).rejects.toMatchObject(
      problem('unavailable', 'no answer'),
    );
    expect(relay.requests).toHaveLength(4);
  });

  test.each([undefined, { status: 200, body: ' ' }, failure(200, 'InternalError')])(
    'moves a file without fetching it, when the copy first meets %j',
    async (fault) => {
      await root.put('a', 'abc');
      relay.once(/^PUT/, fault);
      expect(await moveFile(await known(top.store, 'a'), { ...top, path: 'done' }, 'a', 't')).toBe(true);
      expect([await root.files(), relay.requests.filter(({ headers }) => headers.range)]).toEqual([
        ['done/a'],
        [],
      ]);
    },
  );

  test('keeps a file that changes between the last look and its deletion', async () => {
    await root.put('a', 'read');
    const file = await known(top.store, 'a');
    const client = jest.requireActual('../../server/engine/stores/s3/client').S3Client.prototype;
    const { send } = client;
    jest.spyOn(client, 'send').mockImplementation(async function (call: any) {
      if (call.method === 'DELETE') await root.put('a', 'anew');
      return send.call(this, call);
    });
    expect([await deleteFile(file, 't'), `${await root.read('a')}`]).toEqual([false, 'anew']);
  });

  test.each(['', '.', '..'])('reports keys under a folder named %j, which it cannot read', async (name) => {
    await root.put('a.parquet', 'PAR1');
    relay.once(/root%2F&delimiter=%2F&encoding-type=url$/, {
      status: 200,
      body: `<ListBucketResult><CommonPrefixes><Prefix>${root.path}/${name}/</Prefix></CommonPrefixes></ListBucketResult>`,
    });
    expect(await scanned()).toMatchObject([
      { path: `"${name}"`, problem: expect.stringContaining('Keys with //') },
    ]);
  });

  test('reports a name that is both a file and a folder, but takes an empty marker for the folder', async () => {
    const file = (name, size) =>
      `<Contents><Key>${root.path}/${name}</Key><Size>${size}</Size><ETag>e</ETag></Contents>` +
      `<CommonPrefixes><Prefix>${root.path}/${name}/</Prefix></CommonPrefixes>`;
    await root.put('marked/a.parquet', 'PAR1');
    relay.once(/root%2F&delimiter=%2F&encoding-type=url$/, {
      status: 200,
      body: `<ListBucketResult>${file('both', 1)}${file('marked', 0)}</ListBucketResult>`,
    });
    expect(await scanned()).toMatchObject([
      { path: 'both', problem: expect.stringContaining('A file and a folder') },
      { path: 'marked/a.parquet' },
    ]);
  });
});
