import fc from 'fast-check';
import { encodeValues } from '../../support/encoding';
import { geometryColumn, path, wkb } from '../../support/wkb';

const encodeOne = (bytes, lonLat) =>
  encodeValues({ kind: 'geometry', lonLat, pointsOnly: false }, geometryColumn([bytes]));
const shape = (type, coordinates, more = {}) => ({ type, coordinates, ...more });

const point = wkb(1, [-0.1276, 51.5072]);
const emptyPoint = wkb(1, [NaN, NaN]);
const line = path('0 0, 1 2.5');
const ring = path('0 0, 4 0, 4 4, 0 0');

test.each([
  ['POINT (-0.1276 51.5072)', point, shape('Point', [-0.1276, 51.5072])],
  ['POINT (1 2)', wkb(1, [1, 2], { bigEndian: true }), shape('Point', [1, 2])],
  ['POINT EMPTY', emptyPoint, shape('Point', [])],
  ['POINT (NaN 2)', wkb(1, [NaN, 2]), shape('Point', ['NaN', 2])],
  ['POINT Z (1 2 3)', wkb(1001, [1, 2, 3]), shape('Point', [1, 2, 3])],
  ['POINT Z (1 2 3)', wkb(0xa0000001, [1, 2, 3], { srid: 4326 }), shape('Point', [1, 2, 3])],
  ['POINT M (1 2 3)', wkb(0x40000001, [1, 2, 3]), shape('Point', [1, 2], { measures: 3 })],
  ['POINT ZM (1 2 3 4)', wkb(3001, [1, 2, 3, 4]), shape('Point', [1, 2, 3], { measures: 4 })],
  ['LINESTRING (0 0, 1 2.5)', wkb(2, line), shape('LineString', line)],
  ['LINESTRING EMPTY', wkb(2, []), shape('LineString', [])],
  [
    'LINESTRING M (0 0 7, 1 2.5 8)',
    wkb(2002, path('0 0 7, 1 2.5 8')),
    shape('LineString', line, { measures: [7, 8] }),
  ],
  ['POLYGON ((0 0, 4 0, 4 4, 0 0))', wkb(3, [ring]), shape('Polygon', [ring])],
  ['MULTIPOINT (EMPTY, (1 2))', wkb(4, [emptyPoint, wkb(1, [1, 2])]), shape('MultiPoint', [[], [1, 2]])],
  [
    'MULTILINESTRING ((0 0, 1 2.5), (0 0, 1 2.5))',
    wkb(5, [wkb(2, line, { bigEndian: true }), wkb(2, line)]),
    shape('MultiLineString', [line, line]),
  ],
  ['MULTIPOLYGON (((0 0, 4 0, 4 4, 0 0)))', wkb(6, [wkb(3, [ring])]), shape('MultiPolygon', [[ring]])],
  [
    'GEOMETRYCOLLECTION (LINESTRING (0 0, 1 2.5), GEOMETRYCOLLECTION EMPTY)',
    wkb(7, [wkb(2, line), wkb(7, [])]),
    {
      type: 'GeometryCollection',
      geometries: [shape('LineString', line), { type: 'GeometryCollection', geometries: [] }],
    },
  ],
])('%s', (wkt, bytes, geoJson) => {
  expect(encodeOne(bytes, false)).toEqual({ texts: [`"${wkt}"`], noted: {} });
  expect(encodeOne(bytes, true)).toEqual({ texts: [JSON.stringify(geoJson)], noted: {} });
});

test.each([
  ['no bytes', Buffer.of()],
  ['a cut', point.subarray(0, 20)],
  ['bytes after the end', Buffer.concat([point, Buffer.of(0)])],
  ['a count of four billion', Buffer.from('0102000000ffffffff', 'hex')],
  ['a curve', wkb(8, ring)],
  ['a line among points', wkb(4, [wkb(2, line)])],
  ['endless nesting', Array.from({ length: 100 }).reduce((inner) => wkb(7, [inner]), point)],
])('WKB with %s is kept as base64 and noted', (_, bytes) => {
  expect(encodeOne(bytes, true)).toEqual({
    texts: [`"${bytes.toString('base64')}"`],
    noted: { unindexable_shape: [0] },
  });
});

test('any damaged byte still gives JSON', () => {
  const sound = wkb(7, [point, wkb(6, [wkb(3, [ring, ring])]), wkb(2002, path('0 0 7, 1 2 8'))]);
  const type = { kind: 'geometry', lonLat: true, pointsOnly: false };
  fc.assert(
    fc.property(fc.nat(sound.length - 1), fc.nat(255), (at, byte) => {
      const data = geometryColumn([Buffer.from(sound).fill(byte, at, at + 1)]);
      const [text] = encodeValues(type, data, { mapping: { type: 'geo_shape' } }).texts;
      expect(() => JSON.parse(text)).not.toThrow();
    }),
    { seed: 4326, numRuns: 500 },
  );
});
