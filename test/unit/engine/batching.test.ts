import { getEventListeners } from 'events';
import { setImmediate as nextTurn } from 'timers/promises';
import { batchCalls, slices, limitConcurrency } from '../../../server/engine/basics/batching';
import { Batch } from '../../../server/engine/opensearch/batch';
import { inHalves } from '../../../server/engine/opensearch/bulk';
import { ClusterError } from '../../../server/engine/opensearch/errors';

test('gather shares calls, up to its size, and answers each item', async () => {
  const many = jest.fn(async (items) => items.map((n) => n * 2));
  expect(await Promise.all([1, 2, 3].map(batchCalls(2, many)))).toEqual([2, 4, 6]);
  expect(many.mock.calls).toEqual([[[1, 2]], [[3]]]);
});

test('gather fails all who wait, and then works again', async () => {
  const one = batchCalls(1, jest.fn(async (items) => items).mockRejectedValueOnce('down'));
  expect(await Promise.allSettled([one(1), one(2)])).toMatchObject([{ reason: 'down' }, { reason: 'down' }]);
  expect(await one(3)).toBe(3);
});

test('slices are bounded by weight and by count', () => {
  expect([...slices([4, 4, 4, 99, 1], 10, (n) => n)]).toEqual([[4, 4, 4], [99], [1]]);
  expect([...slices(Array(1001).fill(0), 10, (n) => n)].map(({ length }) => length)).toEqual([500, 500, 1]);
});

test('turns go in order, pass on after a failure, and can be given up', async () => {
  const inTurn = limitConcurrency(1);
  const started = [];
  const work = (name) => async () => {
    started.push(name);
    await nextTurn();
    if (name === 'first') throw name;
    return [...started];
  };
  const leaving = new AbortController();
  const all = [
    inTurn(work('first')),
    inTurn(work('gone'), leaving.signal),
    inTurn(work('a')),
    inTurn(work('b')),
  ];
  leaving.abort('left');
  expect(await Promise.allSettled(all)).toMatchObject([
    { reason: 'first' },
    { reason: 'left' },
    { value: ['first', 'a'] },
    { value: ['first', 'a', 'b'] },
  ]);
});

test('a task that waits through many turns listens to its signal only once', async () => {
  const inTurn = limitConcurrency(1);
  const { signal } = new AbortController();
  const earlier = Array.from({ length: 50 }, () => inTurn(() => new Promise(setImmediate)));
  await Promise.all([...earlier, inTurn(async () => undefined, signal)]);
  expect(getEventListeners(signal, 'abort').length).toBeLessThanOrEqual(1);
});

test('inHalves splits what is too large, and keeps the order', async () => {
  const upTo = (most) => async (some) =>
    some.length > most ? Promise.reject(ClusterError.fromReply(413, '')) : some;
  expect(await inHalves([1, 2, 3, 4, 5], upTo(2))).toEqual([1, 2, 3, 4, 5]);
  await expect(inHalves([1, 2], upTo(0))).rejects.toMatchObject({ status: 413 });
});

test('a batch and its halves hold just the bytes of their rows', () => {
  const parcel = (text) => ({ bytes: Buffer.from(text), ends: Uint32Array.of(1, 3, 6) });
  const [a, b] = [parcel('abbccc'), parcel('xyyzzz')];
  const batch = Batch.of(
    [
      [a, 0],
      [a, 2],
      [b, 1],
      [b, 2],
    ],
    true,
  );
  expect(`${batch.bodyIn(Buffer.alloc(20))}`).toBe('acccyyzzz');
  expect(batch.halves().map((half) => [`${half.bodyIn(Buffer.alloc(20))}`, half.doubtful])).toEqual([
    ['accc', true],
    ['yyzzz', true],
  ]);
});
