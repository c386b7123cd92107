import { Concurrency } from '../../../server/engine/opensearch/concurrency';

const BYTES = 1_000_000;
const WORK_MS = 100;

/** A cluster that works on `threads` requests at once and queues the rest. Returns the limit after each answer. */
function simulate(concurrency, { threads, networkMs = 0, queue = Infinity, requests = 2000 }) {
  return Array.from({ length: requests }, () => {
    const { limit } = concurrency;
    if (limit > threads + queue) concurrency.pushedBack();
    else concurrency.answered(BYTES, Math.max(WORK_MS + networkMs, (WORK_MS * limit) / threads));
    return concurrency.limit;
  });
}

/** Over the second half: the highest limit, and how much of the time `needed` requests were in flight. */
function settled(limits, needed = 1) {
  const late = limits.slice(limits.length / 2);
  const busy = late.reduce((sum, limit) => sum + Math.min(limit / needed, 1), 0) / late.length;
  return { most: Math.max(...late), busy };
}

test.each([1, 2, 8])('keeps %i threads busy, with a queue that stays short', (threads) => {
  const { most, busy } = settled(simulate(new Concurrency(64), { threads, requests: 20_000 }), threads);
  expect(busy).toBeGreaterThan(0.97);
  expect(most).toBeLessThanOrEqual(threads + 4);
});

test('covers the delay of a long network', () => {
  const limits = simulate(new Concurrency(64), { threads: 2, networkMs: 400 });
  expect(settled(limits, 10).busy).toBeGreaterThan(0.95);
});

test.each([1, 5])('never passes a setting of %i', (most) => {
  expect(settled(simulate(new Concurrency(most), { threads: 100 })).most).toBe(most);
});

test('stays near what a cluster that pushes back takes', () => {
  const { most, busy } = settled(simulate(new Concurrency(64), { threads: 6, queue: 0 }), 6);
  expect(busy).toBeGreaterThan(0.95);
  expect(most).toBeLessThanOrEqual(7);
});

test('follows a cluster that shrinks, and recovers from a standstill', () => {
  const concurrency = new Concurrency(64);
  simulate(concurrency, { threads: 20 });
  expect(settled(simulate(concurrency, { threads: 2 })).most).toBeLessThanOrEqual(6);
  expect(simulate(concurrency, { threads: 0, queue: 0 }).at(-1)).toBe(1);
  expect(settled(simulate(concurrency, { threads: 20 }), 20).busy).toBeGreaterThan(0.95);
});
