import * as arrow from 'apache-arrow';
import { encode, encodeValues } from '../../support/encoding';

const INT = { kind: 'integer', bits: 32, signed: true };
const STRING = { kind: 'string' };
const ints = (values) => arrow.vectorFromArray(values, new arrow.Int32()).data[0];
const strings = (values) => arrow.vectorFromArray(values, new arrow.Utf8()).data[0];

function struct(...children) {
  const type = new arrow.Struct(children.map(({ type }, i) => new arrow.Field(`c${i}`, type)));
  return arrow.makeData({ type, children });
}

function list(child, offsets = [0, child.length]) {
  const type = new arrow.List(new arrow.Field('item', child.type));
  return arrow.makeData({ type, child, valueOffsets: Int32Array.from(offsets) });
}

const oneMap = (key, keys, value, values) =>
  encodeValues({ kind: 'map', key, value }, list(struct(keys, values)));

test('a null is left out of a struct and stays in a list; what is empty stays', () => {
  const type = {
    kind: 'list',
    element: { kind: 'struct', fields: [{ name: 'xs', type: { kind: 'list', element: INT } }] },
  };
  const rows = [[{ xs: [9] }], [{ xs: [1, null] }, null, { xs: null }, { xs: [] }], null, []];
  const item = new arrow.Struct([new arrow.Field('xs', list(ints([])).type, true)]);
  const data = arrow.vectorFromArray(rows, new arrow.List(new arrow.Field('item', item, true)));
  expect(encodeValues(type, data.slice(1)).texts).toEqual([
    '[{"xs":[1,null]},null,{},{"xs":[]}]',
    undefined,
    '[]',
  ]);
});

test('the null type is left out, or null in a list', () => {
  const nulls = arrow.makeData({ type: new arrow.Null(), length: 3 });
  expect(encodeValues({ kind: 'null' }, nulls.slice(1, 2)).texts).toEqual([undefined, undefined]);
  expect(encodeValues({ kind: 'list', element: { kind: 'null' } }, list(nulls.slice(1, 2))).texts).toEqual([
    '[null,null]',
  ]);
});

test('members are renamed and left out inside lists and maps', () => {
  const value = { kind: 'struct', fields: ['a', 'b'].map((name) => ({ name, type: INT })) };
  const type = { kind: 'list', element: { kind: 'map', key: STRING, value } };
  const data = list(list(struct(strings(['k']), struct(ints([1]), ints([2])))));
  const changes = { 'v.a': { include: false }, 'v.b': { name: 'say "b"' } };
  expect(encode([{ name: 'v', type, data }], { changes }).lines).toEqual(['{"v":[{"k":{"say \\"b\\"":2}}]}']);
});

describe('a map', () => {
  test('keeps null values and odd keys', () => {
    expect(oneMap(STRING, strings(['', '__proto__', 'a"']), INT, ints([1, null, 3])).texts).toEqual([
      '{"":1,"__proto__":null,"a\\"":3}',
    ]);
  });

  test.each([
    [INT, ints([-404]), '-404'],
    [{ kind: 'boolean' }, arrow.vectorFromArray([true]).data[0], 'true'],
    [{ kind: 'date' }, ints([1]), '1970-01-02'],
    [{ kind: 'decimal', precision: 9, scale: 2 }, ints([150]), '1.50'],
    [{ kind: 'list', element: STRING }, list(strings(['a', 'b'])), '["a","b"]'],
    [{ kind: 'struct', fields: [{ name: 'x', type: INT }] }, struct(ints([7])), '{"x":7}'],
  ])('has keys of %j as text', (type, keys, text) => {
    expect(oneMap(type, keys, INT, ints([1])).texts).toEqual([JSON.stringify({ [text]: 1 })]);
  });

  test('gives a repeated key an array of its values', () => {
    expect(oneMap(STRING, strings(['a', 'b', 'a', 'a']), INT, ints([1, 2, null, 4])).texts).toEqual([
      '{"a":[1,null,4],"b":2}',
    ]);
  });

  test('finds one repeat among many keys', () => {
    const keys = Array.from({ length: 500 }, (_, i) => i);
    const [text] = oneMap(INT, ints([...keys, 250]), INT, ints([...keys, -1])).texts;
    expect(JSON.parse(text)).toEqual({ ...keys, 250: [250, -1] });
  });

  test('notes a key once', () => {
    const keys = arrow.makeVector(Float64Array.of(NaN, 1)).data[0];
    expect(oneMap({ kind: 'float', bits: 64 }, keys, INT, ints([1, 2]))).toEqual({
      texts: ['{"NaN":1,"1":2}'],
      noted: { not_finite: [0] },
    });
  });
});

test('a list that expands past the limit is refused before it is written out', () => {
  const dictionary = arrow.vectorFromArray(['x'.repeat(1_000_000)], new arrow.Utf8());
  const type = new arrow.Dictionary(dictionary.type, new arrow.Int32());
  const data = list(
    arrow.makeData({ type, dictionary, data: new Int32Array(100_000) }),
    [0, 99_999, 100_000],
  );
  const { lines, refused } = encode([{ name: 'v', type: { kind: 'list', element: STRING }, data }], {
    limits: { rowBytes: 3_000_000 },
  });
  expect(refused).toEqual([[0, '"v" takes the document over the limit of 3000000 bytes (rowBytes)']]);
  expect(lines.map((line) => line.length)).toEqual([1_000_010]);
});
