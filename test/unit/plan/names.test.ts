import fc from 'fast-check';
import { nameSiblings } from '../../../server/engine/plan/names';

const named = (names, level: any = 'root') =>
  nameSiblings(
    names.map((name) => ({ name, include: true })),
    level,
  ).map(({ name }) => name);

test.each([
  [
    ['sepal.length', 'sepal.width', '__proto__', 'a b'],
    ['sepal.length', 'sepal.width', '__proto__', 'a b'],
  ],
  [
    ['', ' ', 'unnamed'],
    ['unnamed_2', 'unnamed_3', 'unnamed'],
  ],
  [
    ['x', 'x', 'x_2'],
    ['x', 'x_3', 'x_2'],
  ],
  [
    ['_id', '_source', '_id.x', '_other'],
    ['id_', 'source_', 'id_x_', '_other'],
  ],
  [
    ['bar.', '.bar', 'a..b'],
    ['bar_', '_bar', 'a__b'],
  ],
  [
    ['a.b', 'a'],
    ['a_b', 'a'],
  ],
  [
    ['a.b.c', 'a.b'],
    ['a_b_c', 'a.b'],
  ],
])('%j become %j', (names, expected) => expect(named(names)).toEqual(expected));

test('names are reserved only at the top, and only have to differ inside a map', () => {
  expect(named(['_id', ''], 'object')).toEqual(['_id', 'unnamed']);
  expect(named(['', 'a', 'a.b', 'a'], 'unmapped')).toEqual(['', 'a', 'a.b', 'a_2']);
});

test("the user's name wins, or is refused, and a column that is left out takes none", () => {
  const siblings = [
    { name: 'a' },
    { name: 'b', chosen: 'a' },
    { name: 'c', chosen: '_id' },
    { name: 'd', include: false },
    { name: 'd' },
  ];
  expect(
    nameSiblings(
      siblings.map((one) => ({ include: true, ...one })),
      'root',
    ),
  ).toEqual([
    { name: 'a_2', renamed: 'Another field has this name.' },
    { name: 'a' },
    { name: '_id', problem: expect.stringContaining('keeps "_id"') },
    { name: 'd' },
    { name: 'd' },
  ]);
});

test('new names never need renaming themselves', () => {
  const name = fc.string({ unit: fc.constantFrom('a', '.', '_', ' ', '_2', 'id'), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(name, { maxLength: 12 }), (names) => {
      expect(named(named(names))).toEqual(named(names));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
