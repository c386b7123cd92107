import { snappyCompressor } from 'hysnappy';
import { pageDecompressor } from '../../../server/engine/formats/parquet/codecs';
import { loadZstd } from '../../../server/engine/formats/codecs/zstd';
import { Damage } from '../../../server/engine/formats/damage';

const compress = snappyCompressor();
let inflated;

beforeAll(async () => {
  const decompress = await pageDecompressor('SNAPPY');
  inflated = (bytes, size) => Buffer.from(decompress(bytes, size)).toString();
});

test('a Snappy page that is cut short shows nothing of the page before it', () => {
  const earlier = 'of another file, '.repeat(20);
  const page = compress(Buffer.from('one two three four'));
  expect(inflated(compress(Buffer.from(earlier)), earlier.length)).toBe(earlier);
  expect(() => inflated(page.subarray(0, -4), 18)).toThrow(Damage);
  expect(inflated(page, 18)).toBe('one two three four');
});

test('one that holds less than its header says is not padded', () => {
  expect(() => inflated(compress(Buffer.from('short')), 50)).toThrow('not as long as its header says');
});

test('a zstd page may have several frames, and skippable ones', async () => {
  const zstd = await loadZstd();
  const long = 'two '.repeat(100);
  const skippable = Buffer.from('502a4d1802000000ffff', 'hex');
  const page = () =>
    Buffer.concat([zstd.compress(Buffer.from('one '), 1), skippable, zstd.compress(Buffer.from(long), 1)]);
  const decompress = await pageDecompressor('ZSTD');
  expect(Buffer.from(decompress(page(), 404)).toString()).toBe(`one ${long}`);
  for (const size of [403, 405])
    expect(() => decompress(page(), size)).toThrow('not as long as its header says');
});
