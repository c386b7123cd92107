/** A note says that a value is kept but not indexed. OpenSearch is the judge of that. */
import { Client } from '@opensearch-project/opensearch';
import * as arrow from 'apache-arrow';
import { encode } from '../support/encoding';
import { OPENSEARCH_URL, systemIndexName } from '../support/opensearch';
import { geometryColumn, path, wkb } from '../support/wkb';

const client = new Client({ node: OPENSEARCH_URL });
afterAll(() => client.close());

const GEOMETRY = { kind: 'geometry', lonLat: true, pointsOnly: false };
const SQUARE = '0 0, 4 0, 4 4, 0 4, 0 0';
const polygon = (...rings) => wkb(3, rings.map(path));
const longs = (...values) => arrow.makeVector(BigInt64Array.from(values));
const lenient = (type) => ({ type, ignore_malformed: true });

/** Each list starts with what OpenSearch indexes. */
const points = [
  [wkb(1, [1, 2]), wkb(1001, [1, 2, 3]), wkb(1, [181, 2])],
  [wkb(1, [NaN, NaN]), wkb(1, [1, Infinity]), wkb(2001, [1, 2, 3]), polygon(SQUARE), Buffer.of(1, 2)],
];
const shapes = [
  [
    wkb(3001, [1, 2, 3, NaN]),
    wkb(2, path('170 0, 190 95')),
    polygon(SQUARE),
    polygon('0 0, 0 4, 4 4, 4 0, 0 0'),
    polygon(SQUARE, '0 0, 2 1, 1 2, 0 0'),
    polygon('170 0, -170 0, -170 4, 170 4, 170 0'),
    polygon('-180 -90, 180 -90, 180 90, -180 90, -180 -90'),
    wkb(7, [wkb(1, [1, 2]), wkb(6, [polygon(SQUARE), polygon(SQUARE)])]),
  ],
  [
    ...[2, 3, 4, 5, 6, 7].map((code) => wkb(code, [])),
    wkb(2, path('0 0')),
    polygon('0 0, 4 0, 4 4, 0 4'),
    polygon('0 0, 1 1, 0 0'),
    polygon('0 0, 1 1, 2 2, 0 0'),
    polygon('0 0, 4 4, 4 0, 0 4, 0 0'),
    polygon('0 0, 4 0, 4 4, 4 4, 0 4, 0 0'),
    polygon('0 0, 4 0, 4 4, 6 6, 4 4, 0 4, 0 0'),
    polygon(SQUARE, '5 5, 6 5, 6 6, 5 5'),
    polygon(SQUARE, '1 1, 6 1, 2 2, 1 1'),
    wkb(1003, [path('0 0 1, 4 0 1, 4 4 1, 0 0 2')]),
    wkb(7, [wkb(1, [1, 2]), wkb(1001, [1, 2, 3])]),
    Buffer.of(1, 2),
  ],
];
const wholeDecimals = arrow.vectorFromArray(
  ['7fffffffffffffff', 'ff8000000000000000', '008000000000000000'].map((hex) => Buffer.from(hex, 'hex')),
  new arrow.Binary(),
);

test.each([
  [lenient('geo_point'), GEOMETRY, geometryColumn(points.flat()), points[0].length],
  [lenient('geo_shape'), GEOMETRY, geometryColumn(shapes.flat()), shapes[0].length],
  [
    lenient('date'),
    { kind: 'timestamp', unit: 's', utc: true },
    longs(-(10n ** 12n), 10n ** 15n, 2n ** 62n),
    2,
  ],
  [lenient('date_nanos'), { kind: 'timestamp', unit: 'us', utc: true }, longs(0n, -1n, 10n ** 16n), 1],
  [
    lenient('float'),
    { kind: 'float', bits: 64 },
    arrow.makeVector(Float64Array.of(-0, 3.4028235e38, 3.5e38, NaN)),
    2,
  ],
  [lenient('long'), { kind: 'decimal', precision: 38, scale: 0 }, wholeDecimals, 2],
  [
    { type: 'keyword', ignore_above: 3 },
    { kind: 'string' },
    arrow.vectorFromArray(['東京都', 'a🙂', 'aa🙂', 'abcd'], new arrow.Utf8()),
    2,
  ],
])('%j ignores just the values that are noted', async (mapping, type, data, indexed) => {
  const index = systemIndexName();
  await client.indices.create({ index, body: { mappings: { properties: { v: mapping } } } });
  const framing = { kind: 'bulk_by_field', operation: 'create', field: 'row' };
  const rows = Array.from({ length: data.length }, (_, row) => row);
  const numbers = {
    name: 'row',
    type: { kind: 'integer', bits: 32, signed: true },
    data: arrow.makeVector(Int32Array.from(rows)),
  };
  const { chunks, notes } = encode([{ name: 'v', type, data }, numbers], {
    framing,
    changes: { v: { mapping } },
  });

  const bulk = await client.bulk({ index, refresh: true, body: Buffer.from(chunks[0].bytes) });
  expect(bulk.body.items.filter(({ create }) => create.error)).toEqual([]);
  const query = { bool: { must_not: { exists: { field: 'v' } } } };
  const { body } = await client.search({ index, body: { query, sort: 'row', size: rows.length } });
  expect(body.hits.hits.map(({ _id }) => Number(_id))).toEqual(rows.slice(indexed));
  expect(notes.flatMap(([, , noted]) => noted).sort((a, b) => a - b)).toEqual(rows.slice(indexed));
});
