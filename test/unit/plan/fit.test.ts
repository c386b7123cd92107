import { misfit } from '../../../server/engine/plan/fit';
import { matchesPattern } from '../../../server/engine/plan/mappings';
import { decimal, duration, float, int, list, plain, STRING, timestamp } from './types';

const SHAPE = { kind: 'geometry', lonLat: true, pointsOnly: false };

test.each([
  [int(32, false), { type: 'long' }, undefined],
  [int(64), { type: 'integer' }, 'some'],
  [int(8), { type: 'unsigned_long' }, 'some'],
  [int(32), { type: 'double' }, undefined],
  [int(32), { type: 'float' }, 'bent'],
  [int(64), { type: 'keyword' }, undefined],
  [int(64), { type: 'date' }, 'bent'],
  [int(64), { type: 'date', format: 'epoch_second' }, 'some'],
  [float(64), { type: 'long' }, 'bent'],
  [float(64), { type: 'long', coerce: false }, 'some'],
  [float(32), { type: 'double', ignore_malformed: true }, undefined],
  [float(32), { type: 'half_float' }, 'bent'],
  [decimal(38, 2), { type: 'long', coerce: false }, 'bent'],
  [decimal(38, 0), { type: 'double' }, 'bent'],
  [decimal(9, 2), { type: 'scaled_float', scaling_factor: 100 }, undefined],
  [decimal(9, 3), { type: 'scaled_float', scaling_factor: 100 }, 'bent'],
  [duration('ms'), { type: 'long', meta: { unit: 'us' } }, 'bent'],
  [timestamp('ns'), { type: 'date_nanos' }, 'some'],
  [timestamp('ms'), { type: 'date', format: 'yyyy-MM-dd' }, 'bent'],
  [plain('date'), { type: 'date', format: 'yyyy-MM-dd' }, undefined],
  [plain('date'), { type: 'date', format: 'yyyy-dd-MM||strict_date_optional_time' }, 'bent'],
  [STRING, { type: 'keyword' }, 'some'],
  [STRING, { type: 'boolean' }, 'bent'],
  [STRING, { type: 'ip' }, 'some'],
  [STRING, { type: 'alias', path: 'other' }, 'bent'],
  [plain('boolean'), { type: 'long' }, 'bent'],
  [list(float(32)), { type: 'knn_vector', dimension: 3 }, 'some'],
  [list(float(64)), { type: 'knn_vector', dimension: 3 }, 'bent'],
  [SHAPE, { type: 'geo_point' }, 'some'],
  [list(plain('null')), { type: 'long' }, undefined],
])('%j into %j: %s', (type, mapping, kind) => expect(misfit({ type }, mapping)?.kind).toBe(kind));

test("the index's own setting can turn coercion off", () => {
  expect(misfit({ type: float(64) }, { type: 'long' }, { 'index.mapping.coerce': 'false' }).kind).toBe(
    'some',
  );
});

test('the strictest subfield decides how large a whole number may be', () => {
  const { clearedBy } = misfit({ type: int(64) }, { type: 'double', fields: { f: { type: 'float' } } });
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
