import { execFileSync } from 'child_process';
import { createHash } from 'crypto';
import { once } from 'events';
import fs from 'fs';
import http from 'http';
import os from 'os';
import path from 'path';

const RELEASE = `/opensearch/9.9.9/opensearch-9.9.9-linux-${process.arch}.tar.gz`;
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'download-'));
let published: Record<string, Buffer | string>;
let requests: string[];
let tarball: Buffer;
let cache: string;
let officialRelease;

const mirror = http.createServer(({ url = '' }, response) => {
  requests.push(url);
  response.writeHead(url in published ? 200 : 404, { connection: 'close' }).end(published[url]);
});

beforeAll(async () => {
  for (const file of ['bin/opensearch', 'plugins/opensearch-security/plugin.jar']) {
    const target = path.join(folder, 'opensearch-9.9.9', file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, file);
  }
  tarball = execFileSync('tar', ['-czf', '-', '-C', folder, 'opensearch-9.9.9']);
  await once(mirror.listen(0, '127.0.0.1'), 'listening');
  process.env.OPENSEARCH_MIRROR = `http://127.0.0.1:${(mirror.address() as any).port}`;
  jest.spyOn(console, 'error').mockImplementation(() => {});
});

beforeEach(async () => {
  const checksum = createHash('sha512').update(tarball).digest('hex');
  published = { [RELEASE]: tarball, [`${RELEASE}.sha512`]: `${checksum}  ${path.basename(RELEASE)}\n` };
  requests = [];
  cache = process.env.PARQUET_INGEST_CACHE = fs.mkdtempSync(path.join(folder, 'cache-'));
  jest.resetModules();
  ({ officialRelease } = await import('../../scripts/lib/download'));
});

afterAll(() => {
  mirror.close();
  fs.rmSync(folder, { recursive: true });
});

test('a release is unpacked without its security plugin, and downloaded once for all who ask', async () => {
  const homes = await Promise.all([1, 2].map(() => officialRelease('opensearch', '9.9.9')));

  expect(homes[0]).toBe(homes[1]);
  expect(fs.readdirSync(homes[0])).toEqual(['bin']);
  expect(fs.readFileSync(path.join(homes[0], 'bin/opensearch'), 'utf8')).toBe('bin/opensearch');
  expect(requests).toEqual([`${RELEASE}.sha512`, RELEASE]);
});

test('a damaged download leaves nothing behind, and the next attempt starts over', async () => {
  published[RELEASE] = tarball.subarray(0, -1);
  await expect(officialRelease('opensearch', '9.9.9')).rejects.toThrow('does not match its SHA-512');
  expect(fs.readdirSync(cache)).toEqual([]);

  published[RELEASE] = tarball;
  expect(fs.readdirSync(await officialRelease('opensearch', '9.9.9'))).toEqual(['bin']);
});

test('a release with no checksum is not downloaded', async () => {
  delete published[`${RELEASE}.sha512`];
  await expect(officialRelease('opensearch', '9.9.9')).rejects.toThrow('.sha512: 404');
  expect(requests).not.toContain(RELEASE);
});
