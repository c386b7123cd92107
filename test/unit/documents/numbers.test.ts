import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { encodeValues } from '../../support/encoding';

fc.configureGlobal({ seed: 20240229, numRuns: 30 });
const many = (values) => fc.array(values, { minLength: 300, maxLength: 300 });
const textsOf = (type, values) => encodeValues(type, arrow.makeVector(values)).texts;
const doubles = (values) => textsOf({ kind: 'float', bits: 64 }, Float64Array.from(values));
const floats = (values) => textsOf({ kind: 'float', bits: 32 }, Float32Array.from(values));

test('booleans, also in a slice', () => {
  const data = arrow.vectorFromArray([true, true, true, false, null, true], new arrow.Bool()).slice(2);
  expect(encodeValues({ kind: 'boolean' }, data).texts).toEqual(['true', 'false', undefined, 'true']);
});

test.each([
  [8, true, Int8Array],
  [16, true, Int16Array],
  [32, true, Int32Array],
  [64, true, BigInt64Array],
  [8, false, Uint8Array],
  [16, false, Uint16Array],
  [32, false, Uint32Array],
  [64, false, BigUint64Array],
])('integers of %d bits, signed: %s', (bits, signed, Values) => {
  const powers = [2n, 10n].flatMap((base) => Array.from({ length: 65 }, (_, n) => base ** BigInt(n)));
  const edges = powers.flatMap((power) => [power - 1n, power, power + 1n, -power, 1n - power, -1n - power]);
  const check = (numbers) => {
    const values = Values.from(numbers, (n) => (bits === 64 ? n : Number(BigInt.asIntN(32, n))));
    expect(textsOf({ kind: 'integer', bits, signed }, values)).toEqual(Array.from(values, String));
  };
  check(edges);
  fc.assert(fc.property(many(fc.bigInt({ min: 0n, max: 2n ** 64n })), check));
});

describe('doubles', () => {
  test('are laid out as JSON numbers', () => {
    expect(
      doubles([0, -0, 1, -19.99, 0.1 + 0.2, 0.000001, 1e-7, 1e21, 5e-324, 123456789012.5]).join(' '),
    ).toBe('0 -0.0 1 -19.99 0.30000000000000004 0.000001 1e-7 1e+21 5e-324 123456789012.5');
  });

  const likeJavaScript = (values) => expect(doubles(values)).toEqual(values.map(String));

  test('at and beside powers of two and ten', () => {
    const powers = Array.from({ length: 140 }, (_, n) => [2 ** (n - 70), Number(`1e${n - 70}`)]).flat();
    likeJavaScript(powers.flatMap((power) => [power, power * (1 + 2 ** -52), power * (1 - 2 ** -53)]));
  });

  test.each([
    ['of any size', fc.double({ noNaN: true, noDefaultInfinity: true })],
    ['of everyday size', fc.noBias(fc.double({ min: 1e-6, max: 1e16, noNaN: true }))],
    ['with few decimals', fc.tuple(fc.integer(), fc.nat(12)).map(([n, places]) => n / 10 ** places)],
    ['with few bits', fc.tuple(fc.maxSafeInteger(), fc.nat(12)).map(([n, places]) => n / 2 ** places)],
  ])('%s', (_, values) => {
    fc.assert(fc.property(many(values.filter((value) => value !== 0)), likeJavaScript));
  });
});

describe('floats', () => {
  test.each([
    [0.1, '0.1'],
    [-0, '-0.0'],
    [-5.1, '-5.1'],
    [16777216, '16777216'],
    [123456789, '123456790'],
    [1e10, '10000000000'],
    [3.4028235e38, '3.4028235e+38'],
    [2 ** -126, '1.1754944e-38'],
    [2 ** -149, '1e-45'],
    [1048576.25, '1048576.2'],
    [1048576.75, '1048576.8'],
    [33554448, '33554450'],
    [33554452, '33554452'],
    [2 ** -96, '1.2621775e-29'],
  ])('%d is %s', (value, text) => expect(floats([value])).toEqual([text]));

  test('read back the same, and no shorter text does', () => {
    const finite = fc.float({ noNaN: true, noDefaultInfinity: true });
    const isShortest = (value, text) => {
      const digits = text.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '').length;
      const shorter = digits > 1 ? Math.fround(Number(value.toPrecision(digits - 1))) : NaN;
      return Object.is(Math.fround(Number(text)), value) && shorter !== value;
    };
    fc.assert(
      fc.property(many(fc.oneof(finite, fc.noBias(finite))), (values) => {
        expect(floats(values).filter((text, i) => !isShortest(values[i], text))).toEqual([]);
      }),
    );
  });
});

test('half floats are widened exactly', () => {
  const bits = Uint16Array.of(0x3c00, 0x2e66, 0x8000, 0x0001, 0x7bff, 0xfc00, 0x7e00);
  const data = arrow.makeData({ type: new arrow.Float16(), data: bits });
  expect(encodeValues({ kind: 'float', bits: 16 }, data).texts.join(' ')).toBe(
    '1 0.0999755859375 -0.0 5.960464477539063e-8 65504 "-Infinity" "NaN"',
  );
});

test.each([
  [32, Float32Array],
  [64, Float64Array],
])('what is not finite in %d bits is kept as text and noted', (bits, Values) => {
  expect(
    encodeValues({ kind: 'float', bits }, arrow.makeVector(Values.of(NaN, 1, Infinity, -Infinity))),
  ).toEqual({
    texts: ['"NaN"', '1', '"Infinity"', '"-Infinity"'],
    noted: { not_finite: [0, 2, 3] },
  });
});
