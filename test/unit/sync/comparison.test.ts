import { viewOf } from '../../../server/engine/basics/bytes';
import { syncJobs as jobs } from '../../../server/engine/worker/thread/sync';
import { hash64 } from '../../../server/engine/worker/thread/sync_hash';

test('a digest is the start of MurmurHash3_x86_128', () => {
  const [bytes, result] = [Buffer.from('-The quick brown fox jumps over the lazy dog-'), new Int32Array(2)];
  hash64(viewOf(bytes), 1, bytes.length - 1, 0, result);
  expect(Buffer.from(result.buffer).toString('hex')).toBe('c383152f672ceeec');
});

/** Compares these rows with the blocks of an earlier pass. */
function pass(generation, byContent, recorded, rows) {
  jobs.openInventory({ byContent, generation, undone: [], transformed: false, recorded: 0, present: 0 });
  jobs.addRecorded(recorded);
  jobs.startComparison({
    seed: 0,
    idPrefix: String(generation).padStart(14, 's'),
    rows: rows.length,
    unread: [],
  });
  const lines = rows.map(
    ([id, value]) => `${byContent ? '' : `{"index":{"_id":"${id}"}}\n`}{"v":"${value}"}\n`,
  );
  let end = 0;
  const ends = Uint32Array.from(lines, (line: string) => (end += line.length));
  const bytes = new Uint8Array(Buffer.from(lines.join('')));
  const { blocks, counts } = jobs.compareRows({ bytes, ends, refused: [], firstRow: 0, transfer: [] });
  blocks.push(...jobs.endComparedFile().blocks);
  const sent = blocks.flatMap(({ sends }) => (sends ? [...sends.ends] : [])).length;
  const removed = jobs.listIds({ own: true, others: false }).ids;
  jobs.closeInventory();
  return { blocks, sent, removed, unchanged: counts.existing };
}

test('rows are matched in any order, also when the tables grow and the ids go to a file', () => {
  const rows = Array.from({ length: 25_000 }, (_, n) => [String(n).padStart(200, 'k'), n]);
  const { blocks, sent } = pass(1, false, [], rows);
  const next = [[rows[7][0], 'new'], ...rows.slice(8, -1), ['added', 1]].reverse();
  const removed = [...rows.slice(0, 7), rows.at(-1)].map(([id]) => id);
  expect([sent, pass(2, false, blocks, next)]).toMatchObject([
    25_000,
    { sent: 2, removed, unchanged: 24_991 },
  ]);
});

test('with no key, many equal rows are each matched once', () => {
  const rows = (a, b) => Array.from({ length: a + b }, (_, n) => [0, n < a ? 'a' : 'b']);
  const { blocks } = pass(1, true, [], rows(20_000, 10_000));
  const { sent, removed, unchanged } = pass(2, true, blocks, rows(19_000, 12_000).reverse());
  expect([sent, new Set(removed).size, unchanged]).toEqual([2000, 1000, 29_000]);
});
