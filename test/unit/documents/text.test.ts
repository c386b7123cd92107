import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { encode, encodeValues } from '../../support/encoding';

fc.configureGlobal({ seed: 8, numRuns: 200 });
const STRING = { kind: 'string' };
const binary = (values) =>
  arrow.vectorFromArray(
    values.map((value) => Buffer.from(value)),
    new arrow.Binary(),
  );
const json = (values) => values.map((value) => JSON.stringify(value));

describe('strings', () => {
  test('escape only what JSON requires', () => {
    const data = arrow.vectorFromArray(['', null, 'a"b\\c\n\0\x1f\x7f/', 'Åsa 東京 🙂'], new arrow.Utf8());
    expect(encodeValues(STRING, data).texts).toEqual([
      '""',
      undefined,
      '"a\\"b\\\\c\\n\\u0000\\u001f\x7f/"',
      '"Åsa 東京 🙂"',
    ]);
  });

  test('agree with JSON.stringify, wherever an escape falls in a word', () => {
    const nearEscapes = fc.constantFrom(...'\0\x02\x1f !"#[\\]\x7f\u0080¢ܐa');
    const text = fc.string({ unit: fc.oneof(nearEscapes, fc.string({ unit: 'binary', maxLength: 1 })) });
    fc.assert(
      fc.property(fc.array(text, { minLength: 2 }), (values) => {
        expect(encodeValues(STRING, binary(values).slice(1))).toEqual({
          texts: json(values.slice(1)),
          noted: {},
        });
      }),
    );
  });

  test('may be longer than a chunk', () => {
    const values = ['\x01é"'.repeat(400_000), 'next'];
    expect(encodeValues(STRING, binary(values)).texts.join() === json(values).join()).toBe(true);
  });

  test.each([
    ['a stray byte', [[0xff, 0x61], 'é'], ['"/2E="', '"é"'], [0]],
    ['a surrogate', ['a', [0xed, 0xa0, 0x80]], ['"a"', '"7aCA"'], [1]],
    ['a character split over two values', [[0xc3], [], [0xa9]], ['"ww=="', '""', '"qQ=="'], [0, 2]],
  ])('with %s are kept as base64', (_, values, texts, rows) => {
    expect(encodeValues(STRING, binary(values))).toEqual({ texts, noted: { not_utf8: rows } });
  });
});

test.each([
  ['on the field', { type: 'keyword', ignore_above: 3 }, { too_long_for_keyword: [1, 4] }],
  [
    'on a subfield',
    { type: 'text', fields: { keyword: { ignore_above: 3 } } },
    { too_long_for_keyword: [1, 4] },
  ],
  ['nowhere', { type: 'text' }, {}],
])('ignore_above %s counts UTF-16 units', (_, mapping, noted) => {
  const data = binary(['abc', 'abcd', '東京都', 'a🙂', 'aa🙂', '\n\n\n']);
  expect(encodeValues(STRING, data, { mapping }).noted).toEqual(noted);
});

test('ignore_above counts the digits of a number too', () => {
  const type = { kind: 'integer', bits: 32, signed: true };
  const mapping = { type: 'keyword', ignore_above: 3 };
  const { noted } = encodeValues(type, arrow.makeVector(Int32Array.of(999, 1000)), { mapping });
  expect(noted).toEqual({ too_long_for_keyword: [1] });
});

test('bytes are base64, unless the plan calls them text', () => {
  expect(encodeValues({ kind: 'bytes' }, binary(['abc']), { bytes: 'text' }).texts).toEqual(['"abc"']);
  fc.assert(
    fc.property(fc.array(fc.uint8Array({ maxLength: 200, size: 'max' }), { minLength: 1 }), (values) => {
      const expected = json(values.map((value) => Buffer.from(value).toString('base64')));
      expect(encodeValues({ kind: 'bytes' }, binary(values), { bytes: 'base64' }).texts).toEqual(expected);
    }),
  );
});

test('UUIDs', () => {
  const values = [Buffer.alloc(16), Buffer.from('f1e2d3c4b5a697887766554433221100', 'hex')];
  const data = arrow.vectorFromArray(values, new arrow.FixedSizeBinary(16)).slice(1);
  expect(encodeValues({ kind: 'uuid' }, data).texts).toEqual(['"f1e2d3c4-b5a6-9788-7766-554433221100"']);
});

describe('a dictionary', () => {
  const lookUp = (dictionary, keys) =>
    arrow.makeData({
      type: new arrow.Dictionary(dictionary.type, new arrow.Int32()),
      data: Int32Array.from(keys),
      dictionary,
    });

  test('gives its entries, and notes each use of one', () => {
    const entries = binary(['a"', [0xff]]).concat(binary(['', 'long enough for words']));
    const thrice = (items) => [...items, ...items, ...items];
    expect(encodeValues(STRING, lookUp(entries, thrice([3, 0, 1, 2])))).toEqual({
      texts: json(thrice(['long enough for words', 'a"', '/w==', ''])),
      noted: { not_utf8: [2, 6, 10] },
    });
  });

  test('of many numbers gives them too, in a slice', () => {
    const entries = arrow.makeVector(BigInt64Array.from({ length: 5000 }, (_, i) => BigInt(i) - 2n ** 60n));
    const type = { kind: 'integer', bits: 64, signed: true };
    const { texts } = encodeValues(type, lookUp(entries, [7, 4999, 0, 9]).slice(1, 2));
    expect(texts).toEqual(['-1152921504606841977', '-1152921504606846976']);
  });

  test('that expands hugely still gives chunks of about a megabyte', () => {
    const data = lookUp(binary(['x'.repeat(100_000)]), Array(100).fill(0));
    const { chunks, lines } = encode([{ name: 'v', type: STRING, data }]);
    expect(lines.map((line) => line.length)).toEqual(Array(100).fill(100_008));
    expect(Math.max(...chunks.map(({ bytes }) => bytes.length))).toBeLessThan(1_200_000);
  });
});
