import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { encodeValues } from '../../support/encoding';

function bigEndian(value, length) {
  const hex = BigInt.asUintN(8 * length, value).toString(16);
  return Buffer.from(hex.padStart(2 * length, '0'), 'hex');
}

const wide = (bits) => (values) => {
  const bytes = new Uint8Array(Buffer.concat(values.map((value) => bigEndian(value, bits / 8).reverse())));
  return arrow.makeData({ type: new arrow.Decimal(0, 38, bits), data: new Uint32Array(bytes.buffer) });
};
const fixed = (length) => (values) =>
  arrow.vectorFromArray(
    values.map((value) => bigEndian(value, length)),
    new arrow.FixedSizeBinary(length),
  );
const fewestBytes = (values) =>
  arrow.vectorFromArray(
    values.map((value) => bigEndian(value, ((value < 0n ? ~value : value).toString(2).length >> 3) + 1)),
    new arrow.Binary(),
  );
const textsOf = (data, scale) => encodeValues({ kind: 'decimal', precision: 38, scale }, data).texts;

test.each([
  [1999n, 2, '19.99'],
  [-5n, 2, '-0.05'],
  [0n, 2, '0.00'],
  [99n, 2, '0.99'],
  [-1n, 10, '-0.0000000001'],
  [9007199254740993n, 0, '9007199254740993'],
  [-(10n ** 37n) - 1n, 10, '-1000000000000000000000000000.0000000001'],
  [-12n, -3, '-12000'],
  [0n, -3, '0'],
  [7n, 2_000_000_000, '7e-2000000000'],
])('%s at scale %d is %s', (unscaled, scale, text) => {
  expect(textsOf(wide(128)([unscaled]), scale)).toEqual([text]);
});

test.each([
  ['Int32', 32, (values) => arrow.makeVector(Int32Array.from(values, Number))],
  ['Int64', 64, (values) => arrow.makeVector(BigInt64Array.from(values))],
  ['Decimal128', 128, wide(128)],
  ['Decimal256', 256, wide(256)],
  ['3 bytes', 24, fixed(3)],
  ['16 bytes', 128, fixed(16)],
  ['as few bytes as it takes', 320, fewestBytes],
])('every digit is kept from %s', (_, bits, layOut) => {
  const powers = Array.from({ length: bits - 1 }, (_, n) => 2n ** BigInt(n + 1));
  const edges = powers.flatMap((power) => [power - 1n, power / 2n, -power, -power / 2n - 1n]);
  const any = fc.bigInt({ min: -powers.at(-1), max: powers.at(-1) - 1n });
  fc.assert(
    fc.property(fc.array(any), fc.integer({ min: 1, max: 80 }), (random, scale) => {
      const values = [...edges, ...random];
      const texts = textsOf(layOut(values), scale);
      expect(texts.filter((text) => !new RegExp(`^-?(0|[1-9]\\d*)\\.\\d{${scale}}$`).test(text))).toEqual([]);
      expect(texts.map((text) => BigInt(text.replace('.', ''))).join()).toBe(values.join());
    }),
    { seed: 38, numRuns: 10 },
  );
});
