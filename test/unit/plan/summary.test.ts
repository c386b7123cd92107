import { summarize } from '../../../server/engine/plan/summary';
import { decimal, float, int, list, STRING, timestamp } from './types';

const summaryOf = (type, values) =>
  summarize(
    [{ key: 'v', name: 'v', type } as any],
    values.map((v) => (v === undefined ? {} : { v })),
  )[0][1];

test.each([
  [
    int(64),
    ['9007199254740993', '9007199254740992', '9007199254740994'],
    '9007199254740992',
    '9007199254740994',
  ],
  [
    decimal(30, 20),
    ['-0.10000000000000000001', '-0.10000000000000000002', '-0.1'],
    '-0.10000000000000000002',
    '-0.1',
  ],
  [float(64), ['NaN', '1.7e308', '-1.7e308', 'Infinity'], '-1.7e308', '1.7e308'],
  [
    timestamp('us'),
    ['2024-01-01T00:00:00Z', '+294247-01-10T04:00:54Z', '-0001-01-01T00:00:00Z'],
    '-0001-01-01T00:00:00Z',
    '+294247-01-10T04:00:54Z',
  ],
  [
    timestamp('ns'),
    ['2024-01-01T00:00:00.000000001Z', '2024-01-01T00:00:00Z'],
    '2024-01-01T00:00:00Z',
    '2024-01-01T00:00:00.000000001Z',
  ],
])('the range of %j keeps every digit', (type, values, min, max) =>
  expect(summaryOf(type, values).range).toEqual({ min, max }),
);

test('numbers are counted in equal steps, also inside lists', () => {
  const { sampled, nulls, histogram } = summaryOf(list(int(8)), [['0', '1', null], undefined, ['55', '100']]);
  expect([sampled, nulls, histogram.map(({ count }) => count)]).toEqual([
    3,
    1,
    [2, 0, 0, 0, 0, 1, 0, 0, 0, 1],
  ]);
  expect(histogram[0].label).toBe('0 to 1');
});

test('strings are counted by value when they repeat, else by length', () => {
  expect(summaryOf(STRING, ['b', '__proto__', '__proto__']).histogram).toEqual([
    { label: '__proto__', count: 2 },
    { label: 'b', count: 1 },
  ]);
  expect(
    summaryOf(
      STRING,
      Array.from({ length: 30 }, (_, n) => 'x'.repeat(n)),
    ).histogramOf,
  ).toBe('lengths');
});
