import { randomBytes } from 'crypto';
import { dirname } from 'path';
import fc from 'fast-check';
import { config } from '../../../common/config';
import { parse } from '../../../common/parse';
import { SourceResolver, sourceAt } from '../../../server/engine/sources/resolver';
import { locationOf } from '../../../server/engine/stores/address';
import { RemoteFile } from '../../../server/engine/stores/remote/file';
import { addressFor } from './conformance';
import { problem } from './folders';

const MB = 1024 * 1024;
const S3 = { type: 's3', bucket: 'lake', path: 'raw', accessKeyId: 'id', secretAccessKey: 's3cret' };
const AZURE = { type: 'azure', account: 'acme', container: 'lake', sasToken: 'sig=s3cret' };

describe('reading ahead', () => {
  const content = randomBytes(48 * MB);
  function opened(size = content.length) {
    const fetched = [];
    const read = async (offset, length) => (fetched.push(length), content.subarray(offset, offset + length));
    const file = new RemoteFile({ read }, { bytes: size, modifiedAt: 0, stamp: '' });
    return { file, fetched, total: () => fetched.reduce((a, b) => a + b, 0) };
  }

  test('gives the right bytes for any ranges, asked for at once', () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(fc.nat(2 * MB), fc.nat(MB / 4))), async (ranges) => {
        const { file } = opened(3 * MB);
        const results = await Promise.all(ranges.map(([offset, length]) => file.read(offset, length)));
        return ranges.every(([offset, length], at) =>
          content.subarray(offset, offset + length).equals(results[at]),
        );
      }),
      { numRuns: 30 },
    ));

  test.each([
    [1, 12],
    [12, 100],
    [192, 400],
  ])('follows %d columns of small pages in few requests, and fetches little twice', async (columns, most) => {
    const { file, fetched, total } = opened();
    const [chunk, page] = [content.length / columns, 16 * 1024];
    for (let at = 0; at < chunk; at += page)
      for (let column = 0; column < columns; column++) await file.read(column * chunk + at, page);
    expect(fetched.length).toBeLessThanOrEqual(most);
    expect(total()).toBeLessThan(1.5 * content.length);
  });

  test('fetches little for a look at the footer', async () => {
    const { file, total } = opened();
    await file.read(content.length - 1000, 1000);
    await file.read(0, 4);
    expect(total()).toBeLessThan(MB / 4);
  });
});

describe('a root on a server', () => {
  test.each([
    [S3, 's3://s3.amazonaws.com/lake/raw/a b%'],
    [{ ...S3, endpoint: 'https://s3.eu-west-1.amazonaws.com' }, 's3://s3.amazonaws.com/lake/raw/a b%'],
    [{ ...S3, endpoint: 'http://minio:9000/', path: '' }, 's3://minio:9000/lake/a b%'],
    [{ ...S3, endpoint: 'https://new', locationHost: 'minio:9000' }, 's3://minio:9000/lake/raw/a b%'],
    [{ type: 'sftp', host: 'new', locationHost: 'h:22', user: 'u', path: '/in' }, 'sftp://u@h:22/in/a b%'],
    [{ ...AZURE, path: 'raw' }, 'azure://lake@acme/raw/a b%'],
    [{ type: 'webhdfs', endpoint: ['http://b:1', 'http://a:1'], path: '/' }, 'webhdfs://a:1/a b%'],
    [{ type: 'webhdfs', endpoint: 'http://b:1', nameService: 'prod', path: '/x/' }, 'webhdfs://prod/x/a b%'],
    [{ type: 'sftp', host: 'h', user: 'u@x', path: '/in', password: 's3cret' }, 'sftp://u%40x@h:22/in/a b%'],
  ])('%j has the location %s, and no secret as JSON', (root, location) => {
    expect(locationOf(addressFor(root), 'a b%')).toBe(location);
    expect(JSON.stringify(addressFor(root))).not.toContain('s3cret');
  });

  test.each([
    [{ ...S3, bucket: undefined }, 'roots.lake.bucket: '],
    [{ ...S3, type: 'ftp' }, 'roots.lake.type: '],
    [{ ...S3, secretAccessKey: 1234 }, 'roots.lake.secretAccessKey: expected string, received number'],
    [{ ...S3, endpoint: 'https://id:s3cret@host' }, 'with no user, password or query'],
    [
      { ...AZURE, endpoint: 'https://acme.blob.core.windows.net/?sig=s3cret' },
      'with no user, password or query',
    ],
    [{ ...AZURE, accountKey: 's3cret' }, 'takes only one of'],
    [{ ...S3, path: 'a/../b' }, 'must not contain ..'],
  ])('%j is refused by name', (lake, message) => {
    expect(() => parse(config, { roots: { lake } })).toThrow(message);
    expect(() => parse(config, { roots: { lake } })).not.toThrow(/s3cret|1234/);
  });

  test("at a server's top has the location that its files have above them", () => {
    const store = addressFor({ type: 'sftp', host: 'h', user: 'u', path: '/' });
    expect(locationOf(store)).toBe(dirname(locationOf(store, 'a')));
  });

  test('is reached by the name that was used, and only inside', async () => {
    const settings = parse(config, { roots: { all: { ...S3, path: '' }, lake: S3 }, writableRoots: ['all'] });
    const places = new SourceResolver('anywhere', undefined, settings);
    const [place]: any[] = await places.refsOf([sourceAt('lake:/a/b', places.rootNames)], '');
    expect(places.reach(place.location, place.root)).toMatchObject({ store: { name: 'lake' }, path: 'a/b' });
    expect(places.reach(place.location, 'renamed')).toMatchObject({
      store: { name: 'all' },
      path: 'raw/a/b',
    });
    expect(() => places.reach('s3://s3.amazonaws.com/lake-2/a')).toThrow('in no root');
    await expect(places.refsOf([{ root: 'lake', path: '../raw-2' }], '')).rejects.toMatchObject(
      problem('forbidden'),
    );
    expect(places.folderAt('all:out/')).toMatchObject({ store: { name: 'all' }, path: 'out' });
    expect(() => places.folderAt('lake:out')).toThrow('writableRoots');
    expect(places.folderAt('/tmp/other:out')).toMatchObject({
      store: { kind: 'local' },
      path: 'tmp/other:out',
    });
  });
});
