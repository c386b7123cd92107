import { Readable } from 'stream';
import { text } from 'stream/consumers';
import { viewOf } from '../../../server/engine/basics/bytes';
import xxhash from 'xxhash-wasm';
import { checksum } from '../../../server/engine/basics/checksum';
import { compareOrders, orderKey } from '../../../server/engine/basics/order';
import { withChecksums } from '../../../server/engine/opensearch/source_checksums';
import { Ranking } from '../../../server/engine/worker/thread/ranking';

test.each([
  [
    'number',
    [
      '-1e30',
      '-10',
      '-9.55',
      '-9.5',
      '-0.001',
      '0',
      '1e-7',
      '0.5',
      '9',
      '10',
      '10.01',
      `1${'0'.repeat(39)}1`,
      `1${'0'.repeat(39)}2`,
    ],
  ],
  [
    'time',
    [
      '-0001-12-31',
      '0050-01-01',
      '1969-12-31T23:59:59.5Z',
      '2024-01-01T10:00:00+02:00',
      '2024-01-01T09:00:00',
      '2024-01-01T09:00:00.000000001Z',
      '+10000-01-01',
    ],
  ],
  ['text', ['10', '9', 'Z', 'a', '\uffff', '😀']],
] as const)('keys of a %s rise with their values', (kind, rising) => {
  const keys = rising.map((value) => orderKey(kind, value));
  expect(keys.slice(1).map((key, n) => compareOrders(key, keys[n]))).toEqual(keys.slice(1).map(() => 1));
});

test('equal numbers have one key, and other text has none', () => {
  expect(new Set(['1.50', '15e-1', '01.5'].map((value) => orderKey('number', value))).size).toBe(1);
  expect(['', 'NaN', 'Infinity', '-'].map((value) => orderKey('number', value))).toEqual(
    Array(4).fill(undefined),
  );
});

test.each([undefined, 2])(
  'a ranking takes the greatest order, and then the last row, with %s bytes of memory',
  (memory) => {
    const ranking = new Ranking(7, memory);
    const later = { file: 1, ids: ['a', 'b', 'c'], rows: [0, 1, 2], orders: ['1', '5', '77'] };
    const earlier = { file: 0, ids: ['a', 'b', 'a', 'c'], rows: [0, 1, 2, 3], orders: ['2', '5', '2', '8'] };
    ranking.add(later);
    ranking.add(earlier);
    expect(ranking.beaten(earlier)).toEqual([true, true, false, false]);
    expect(ranking.beaten(later)).toEqual([true, false, true]);
    ranking.close();
  },
);

test('sources give the same checksums wherever a reply is cut', async () => {
  const source = JSON.stringify({ a: 'é"}\\', _source: { b: '{' } });
  const reply = Buffer.from(`[{"_id":"1","_source":${source}},{"_source":${source},"_id":"2"}]`);
  const sum = checksum(viewOf(Buffer.from(source)));
  for (let size = 1; size <= reply.length; size++) {
    const pieces = Array.from({ length: Math.ceil(reply.length / size) }, (_, n) =>
      reply.subarray(n * size, (n + 1) * size),
    );
    const hits = JSON.parse(await text(withChecksums(Readable.from(pieces))));
    expect(hits).toEqual([
      { _id: '1', checksum: sum },
      { _id: '2', checksum: sum },
    ]);
  }
});

test('a checksum is the XXH32 of its range', async () => {
  const { h32Raw } = await xxhash();
  const bytes = Buffer.from(Array.from({ length: 300 }, (_, n) => n * 37));
  for (let length = 0; length < 100; length++)
    expect(checksum(viewOf(bytes), 3, 3 + length)).toBe(h32Raw(bytes.subarray(3, 3 + length)));
});
