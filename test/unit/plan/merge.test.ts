import { mergeSchemas } from '../../../server/engine/columns/merge';
import { keysOf } from '../../../server/engine/columns/schema';
import { columns, decimal, duration, float, int, list, plain, STRING, struct, timestamp } from './types';

const merge = (a, b) => mergeSchemas(columns({ v: a }), columns({ v: b }));

test.each([
  [int(32), int(64), int(64)],
  [int(8), int(32, false), int(64)],
  [int(64), int(64, false), decimal(20, 0)],
  [decimal(10, 2), decimal(6, 5), decimal(13, 5)],
  [int(32), decimal(4, 2), decimal(12, 2)],
  [int(32), float(32), float(64)],
  [plain('null'), list(STRING), list(STRING)],
  [list(plain('null')), list(int(8)), list(int(8))],
  [timestamp('ms'), timestamp('ns', false), timestamp('ns', false)],
  [STRING, plain('bytes'), STRING],
  [
    list(struct({ a: int(8) })),
    list(struct({ a: int(16), b: STRING })),
    list(struct({ a: int(16), b: STRING })),
  ],
])('%j and %j widen to %j', (a, b, type) => {
  for (const merged of [merge(a, b), merge(b, a)])
    expect(merged).toEqual({ columns: [{ name: 'v', type }], conflicts: [] });
});

test.each([
  [int(64), STRING, 'int64', 'string'],
  [duration('ms'), duration('us'), 'duration(ms)', 'duration(us)'],
  [struct({ a: plain('boolean') }), struct({ a: int(8) }), 'boolean', 'int8'],
])('%j and %j conflict', (a, b, earlier, later) => {
  expect(merge(a, b)).toMatchObject({ columns: [{ type: a }], conflicts: [{ earlier, later }] });
});

test('a decimal fits a long only if it does in every file', () => {
  const proven = [{ name: 'v', type: decimal(38, 0), fitsLong: true }];
  const fits = (a, b) => mergeSchemas(a, columns({ v: b })).columns[0].fitsLong;
  expect([fits(proven, int(64)), fits(proven, decimal(38, 0))]).toEqual([true, undefined]);
  expect(fits(columns({ v: decimal(10, 0) }), int(64))).toBe(true);
});

test('every column has a key of its own', () => {
  const schema = [
    ...columns({ a: struct({ b: STRING }), 'a.b': STRING, 'a#2': STRING }),
    ...columns({ a: STRING }),
  ];
  expect([...keysOf(schema).values()]).toEqual(['a', 'a.b', 'a.b#2', 'a#2', 'a#3']);
});
