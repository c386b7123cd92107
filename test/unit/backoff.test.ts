import { backoffMs } from '../../common/backoff';

test('waits grow by the factor, up to the maximum', () => {
  expect([1, 2, 3, 4, 5000].map((n) => backoffMs(n, { firstMs: 100, maxMs: 500 }))).toEqual([
    100, 200, 400, 500, 500,
  ]);
  expect([1, 2].map((n) => backoffMs(n, { firstMs: 250, factor: 4 }))).toEqual([250, 1000]);
});

test('jitter takes off up to half', () => {
  const waits = Array.from({ length: 100 }, () => backoffMs(2, { firstMs: 100, jitter: true }));
  expect(waits.every((ms) => ms >= 100 && ms <= 200)).toBe(true);
  expect(new Set(waits).size).toBeGreaterThan(1);
});
