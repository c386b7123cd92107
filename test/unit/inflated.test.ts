import { randomBytes } from 'crypto';
import { gzipSync } from 'zlib';
import { limits as limitsSchema } from '../../common/limits';
import { sum } from '../../server/engine/basics/collections';
import { hashText } from '../../server/engine/worker/thread/text_hashes';
import { open, rowsOf } from '../support/reading';

const text = `n,code\n${Array.from({ length: 12_000 }, (_, n) => `${n},é${randomBytes(30).toString('hex')}\n`).join('')}`;

async function hashOf(bytes, key, reads = []) {
  const read = async (at, length) => (reads.push(length), new Uint8Array(bytes.subarray(at, at + length)));
  const opening = { key, options: {}, limits: limitsSchema.parse({}) };
  for await (const hashes of hashText({ size: bytes.length, read }, opening, undefined, [100]))
    if (hashes) return hashes;
}

/** The rows and the hashes, and how many times over they read the file after its type pass. */
async function afterPass(bytes, opening) {
  const reads = [];
  const table = await open(bytes, 'a.csv.gz', { ...opening, reads });
  reads.length = 0;
  const found = [await rowsOf(table), await hashOf(bytes, opening.key, reads)];
  return { found, passes: Math.floor(sum(reads, Number) / bytes.length) };
}

test.each(['utf8', 'utf16le'])(
  'compressed %s is inflated once for its types, hash and rows',
  async (encoding) => {
    const bytes = gzipSync(Buffer.from(`\ufeff${text}`, encoding));
    const [kept, unkept] = [await afterPass(bytes, { key: encoding }), await afterPass(bytes, {})];
    expect([kept.passes, unkept.passes]).toEqual([0, 2]);
    expect(kept.found).toEqual(unkept.found);
  },
);

test('a file with a column that is left out is not copied', async () => {
  const omissions = { columns: () => new Set(), hidesValues: true };
  expect((await afterPass(gzipSync(text), { key: 'left out', omissions })).passes).toBe(2);
});
