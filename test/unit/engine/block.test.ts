import { randomBytes } from 'crypto';
import {
  Block,
  BLOCK_ROWS,
  isIn,
  isRejected,
  OTHER_REASONS,
  State,
} from '../../../server/engine/ledger/block';

const stored = (block) => JSON.stringify(block.toRecord(1));
const reopened = (block) => new Block(block.first, block.rows, JSON.parse(stored(block)));

function filled(fill) {
  const block = new Block(0, BLOCK_ROWS);
  for (let offset = 0; offset < BLOCK_ROWS; offset++) fill(block, offset);
  return block;
}

test('states, writers, ids, rejections and notes come back', () => {
  const block = new Block(20_000, 4);
  block.set(0, State.created, 300);
  block.set(1, State.updating, 1);
  block.setId(1, '"é\n😀');
  block.reject(3, 2, { reason: 'why', sent: true, response: { status: 400 } });
  block.notes = [{ field: 'x', kind: 'not_finite', count: 2 }];

  const back = reopened(reopened(block));
  expect([...back.states]).toEqual([State.created, State.updating, State.absent, State.rejected]);
  expect([...back.writers]).toEqual([300, 1, 0, 2]);
  expect(back.ids).toEqual(['', '"é\n😀', '', '']);
  expect(back.rejection(3)).toEqual({ reason: 'why', sent: true, response: { status: 400 } });
  expect(back.notes).toEqual(block.notes);
  expect([back.offsets(isIn), back.offsets(isRejected)]).toEqual([[0], [3]]);
});

test('a change after a save is in the next one', () => {
  const block = new Block(0, 1);
  block.setId(0, 'old');
  block.reject(0, 0, { reason: 'why', sent: true, response: { status: 400 } });
  const again = reopened(block);
  again.setId(0, 'new');
  again.set(0, State.created, 0);
  expect(reopened(again).ids).toEqual(['new']);
  expect(reopened(again).states[0]).toBe(State.created);
  expect(reopened(again).rejection(0)).toEqual({ reason: 'why', sent: true, response: { status: 400 } });
});

test('rows that fared alike take next to no space', () => {
  expect(stored(filled((block, offset) => block.set(offset, State.created, 0))).length).toBeLessThan(500);
  expect(
    stored(filled((block, offset) => block.reject(offset, 0, { reason: 'why', sent: false }))).length,
  ).toBeLessThan(500);
});

test('endless reasons and responses are bounded, and every row stays rejected', () => {
  const block = filled((one, offset) =>
    one.reject(offset, 0, {
      reason: `why ${offset}`,
      sent: true,
      response: { value: randomBytes(100).toString('hex') },
    }),
  );
  expect(stored(block).length).toBeLessThan(300_000);
  const back = reopened(block);
  expect(back.offsets(isRejected)).toHaveLength(BLOCK_ROWS);
  expect(back.rejection(0)).toEqual({ reason: 'why 0', sent: true, response: { value: expect.any(String) } });
  expect(back.rejection(BLOCK_ROWS - 1)).toEqual({ reason: OTHER_REASONS, sent: true });
});

test('blocks that differ only in their last row are each stored as they are', () => {
  for (const [state, writer] of [
    [State.created, 1],
    [State.created, 300],
    [State.existing, 300],
    [State.existing, 300],
  ]) {
    const block = new Block(0, 100);
    block.set(99, state, writer);
    const stored = new Block(0, 100, block.toRecord(0));
    expect([stored.states, stored.writers]).toEqual([block.states, block.writers]);
  }
});
