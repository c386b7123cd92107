import { mismatch } from '../../../server/engine/plan/compatibility';
import { matchesPattern } from '../../../server/engine/plan/mappings';
import { decimal, duration, float, int, list, plain, STRING, timestamp } from './types';

const SHAPE = { kind: 'geometry', lonLat: true, pointsOnly: false };

test.each([
  [int(32, false), { type: 'long' }, undefined],
  [int(64), { type: 'integer' }, 'partial'],
  [int(8), { type: 'unsigned_long' }, 'partial'],
  [int(32), { type: 'double' }, undefined],
  [int(32), { type: 'float' }, 'lossy'],
  [int(64), { type: 'keyword' }, undefined],
  [int(64), { type: 'date' }, 'lossy'],
  [int(64), { type: 'date', format: 'epoch_second' }, 'partial'],
  [float(64), { type: 'long' }, 'lossy'],
  [float(64), { type: 'long', coerce: false }, 'partial'],
  [float(32), { type: 'double', ignore_malformed: true }, undefined],
  [float(32), { type: 'half_float' }, 'lossy'],
  [decimal(38, 2), { type: 'long', coerce: false }, 'lossy'],
  [decimal(38, 0), { type: 'double' }, 'lossy'],
  [decimal(9, 2), { type: 'scaled_float', scaling_factor: 100 }, undefined],
  [decimal(9, 3), { type: 'scaled_float', scaling_factor: 100 }, 'lossy'],
  [duration('ms'), { type: 'long', meta: { unit: 'us' } }, 'lossy'],
  [timestamp('ns'), { type: 'date_nanos' }, 'partial'],
  [timestamp('ms'), { type: 'date', format: 'yyyy-MM-dd' }, 'lossy'],
  [plain('date'), { type: 'date', format: 'yyyy-MM-dd' }, undefined],
  [plain('date'), { type: 'date', format: 'yyyy-dd-MM||strict_date_optional_time' }, 'lossy'],
  [STRING, { type: 'keyword' }, 'partial'],
  [STRING, { type: 'boolean' }, 'lossy'],
  [STRING, { type: 'ip' }, 'partial'],
  [STRING, { type: 'alias', path: 'other' }, 'lossy'],
  [plain('boolean'), { type: 'long' }, 'lossy'],
  [list(float(32)), { type: 'knn_vector', dimension: 3 }, 'partial'],
  [list(float(64)), { type: 'knn_vector', dimension: 3 }, 'partial'],
  [list(float(32)), { type: 'knn_vector', dimension: 3, data_type: 'byte' }, 'lossy'],
  [SHAPE, { type: 'geo_point' }, 'partial'],
  [list(plain('null')), { type: 'long' }, undefined],
])('%j into %j: %s', (type, mapping, kind) => expect(mismatch({ type }, mapping)?.kind).toBe(kind));

test("the index's own setting can turn coercion off", () => {
  expect(mismatch({ type: float(64) }, { type: 'long' }, { 'index.mapping.coerce': 'false' }).kind).toBe(
    'partial',
  );
});

test('the strictest subfield decides how large a whole number may be', () => {
  const { clearedBy } = mismatch({ type: int(64) }, { type: 'double', fields: { f: { type: 'float' } } });
  expect([2n ** 24n, 2n ** 24n + 1n].map((magnitude) => clearedBy({ magnitude } as any))).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['logs-*', 'logs-1', true],
  ['a*a', 'a', false],
  ['*b*b', 'abab', true],
  ['a.c', 'abc', false],
])('the pattern %s on %s: %s', (pattern, text, matches) =>
  expect(matchesPattern(pattern, text)).toBe(matches),
);
