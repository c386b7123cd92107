import { readFileSync } from 'fs';
import { join } from 'path';
import { loadZstd } from '../../server/engine/formats/codecs/zstd';
import { Text } from '../../server/engine/formats/text/text';
import { open, rowsOf } from '../support/reading';
import { sourceOf } from './delimited/support';

const ROWS = readFileSync(join(__dirname, '../fixtures/zstd/rows.csv.zst'));
const frameOf = async (text) => (await loadZstd()).compress(Buffer.from(text), 3);
const linesOf = async (content, name = 'a.csv.zst') => (await rowsOf(await open(content, name))).lines;

test('a stream of many blocks is read whole', async () => {
  const expected = Array.from({ length: 30_000 }, (_, n) => `{"n":${n % 1000},"word":"w${n % 7}"}`);
  expect(await linesOf(ROWS)).toEqual(expected);
});

test('all frames are read, under any name, also empty ones and after a skippable one', async () => {
  const skippable = Buffer.from('502a4d18020000000000', 'hex');
  const frames = await Promise.all(['{"a":1}\n', '', '{"a":2}\n'].map(frameOf));
  expect(await linesOf(Buffer.concat([skippable, ...frames]), 'export')).toEqual(['{"a":1}', '{"a":2}']);
});

test.each([
  ['ends early', ROWS.subarray(0, -1)],
  ['ends early', ROWS.subarray(0, 100)],
  ['checksum does not match', Buffer.concat([ROWS.subarray(0, -4), Buffer.alloc(4)])],
  ['other bytes follow', Buffer.concat([ROWS, Buffer.from('more')])],
  ['window of over 32 MB', Buffer.from('28b52ffd00a8010000', 'hex')],
])('it is refused: %s', async (cause, content) => {
  await expect(open(content, 'a.csv.zst')).rejects.toThrow(cause);
});

test('a bomb is refused', async () => {
  const bomb = Buffer.from(`28b52ffd0038${'0200100a'.repeat(100_000)}`, 'hex');
  const text = await Text.open(sourceOf(bomb), { options: {}, limits: { gzipRatio: 500 } });
  await expect(text.skip(Infinity)).rejects.toThrow('inflates to over 500 times');
});
