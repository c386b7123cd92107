import { denseConverter } from '../../../server/engine/columns/dense';
import { mergeSchemas } from '../../../server/engine/columns/merge';
import { batchOf } from '../../support/encoding';
import { arrowOf, DAY_NANOS, randomTable, valuesOf } from '../../support/random_tables';
import { decimal, float, instant, int, list, map, STRING, struct, text } from './support';

test.each([1, 2, 3, 4])('every layout keeps its values, in all rows or in chosen ones (seed %d)', (seed) => {
  const { columns, values, batches } = randomTable(seed, { rows: 100, int96: seed % 2 === 0 });
  const toDense = denseConverter(columns);
  let first = 0;
  for (const batch of batches) {
    const all = new Int32Array(batch.numRows).map((_, at) => at);
    for (const rows of [undefined, all.filter((at) => at % 3 > 0)]) {
      const found = toDense(batch, rows).columns.map((dense, at) => valuesOf(dense, columns[at].type));
      expect(found).toEqual(values.map((column) => Array.from(rows ?? all, (row) => column[first + row])));
    }
    first += batch.numRows;
  }
});

test('filtered and refused rows are left out, and constants and missing columns are added', () => {
  const batch = Object.assign(batchOf([arrowOf(int(32), [1n, 2n, 3n, 4n])]), {
    filtered: Uint8Array.of(0, 1, 0, 0),
    refused: [{ offset: 2, reason: '' }],
  });
  const constants: any = [
    { name: 'n', type: STRING, json: '"shadowed"' },
    { name: 'site', type: STRING, json: '"é"' },
    { name: 'big', type: int(64), json: '9223372036854775807' },
    { name: 'price', type: decimal(5, 2), json: '-1.5' },
    { name: 'day', type: { kind: 'date' }, json: '"1969-12-31"' },
    { name: 'on', type: { kind: 'boolean' }, json: 'false' },
    { name: 'none', type: STRING },
  ];
  const own: any = [{ name: 'n', type: int(32) }];
  const target = [...constants.slice(1), { name: 'absent', type: list(STRING) }, ...own];
  const { rows, columns } = denseConverter(own, constants, target)(batch);
  expect(rows).toBe(2);
  expect(columns.map((dense, at) => valuesOf(dense, target[at].type))).toEqual([
    ...[text('é'), 2n ** 63n - 1n, -150n, -1n, false, null, null].map((value) => [value, value]),
    [1n, 4n],
  ]);
});

function merged(type, other, value) {
  const own = [{ name: 'v', type }];
  const target = mergeSchemas(own, [{ name: 'v', type: other }]).columns;
  const [dense] = denseConverter(own, [], target)(batchOf([arrowOf(type, [null, value])])).columns;
  const [first, second] = valuesOf(dense, target[0].type);
  expect(first).toBeNull();
  return second;
}

const UUID = '00112233-4455-6677-8899-aabbccddeeff';

test.each([
  [int(32, false), int(8), 2n ** 32n - 1n, 2n ** 32n - 1n],
  [int(64, false), int(8), 2n ** 64n - 1n, 2n ** 64n - 1n],
  [int(8), decimal(30, 10), -128n, -128n * 10n ** 10n],
  [decimal(5, 2), float(32), 10n, 0.1],
  [int(64), float(64), 2n ** 62n, 2 ** 62],
  [float(16), float(64), 0.5, 0.5],
  [{ kind: 'date' }, instant('ms'), -1n, -86_400_000n],
  [instant('s'), instant('ns'), 2_932_896n * 86_400n, 2_932_896n * DAY_NANOS],
  [{ kind: 'time', unit: 'ms' }, { kind: 'time', unit: 'us' }, 5n, 5000n],
  [{ kind: 'uuid' }, STRING, Buffer.from(UUID.replaceAll('-', ''), 'hex'), text(UUID)],
  [{ kind: 'bytes' }, STRING, Buffer.of(0xff), Buffer.of(0xff)],
  [int(8), list(list(int(64))), -1n, [[-1n]]],
  [
    struct({ a: list(decimal(30, 1)), none: int(8), 'é"': STRING, f: float(64), on: { kind: 'boolean' } }),
    { kind: 'json', holds: 'scalars' },
    [[10n ** 25n, null], null, text('é\n'), -0, true],
    text('{"a":[1000000000000000000000000.0,null],"é\\"":"é\\n","f":-0,"on":true}'),
  ],
  [map(int(8), int(8)), map(STRING, int(64)), [[-1n, 2n]], [[text('-1'), 2n]]],
  [struct({ b: int(8) }), struct({ a: STRING, b: float(64) }), [3n], [3, null]],
])('%j merged with %j keeps its value', (type, other, value, expected) => {
  expect(merged(type, other, value)).toEqual(expected);
});

test.each([
  [int(64), float(64), 2n ** 53n + 1n, 'float64'],
  [decimal(30, 20), float(64), 10n ** 20n + 1n, 'float64'],
  [instant('s'), instant('us'), 2n ** 62n, 'timestamp(us, UTC)'],
])('%j merged with %j refuses a value that would change', (type, other, value, holder) => {
  expect(() => merged(type, other, value)).toThrow(`"v" has a value that ${holder} cannot hold exactly.`);
});
