/** The footer's key-value metadata, for what Parquet's annotations cannot say: GeoParquet, and Arrow's durations. */
import * as arrow from 'apache-arrow';
import { bufferOf } from '../../../basics/bytes';
import { parseJson } from '../../../basics/json';
import { wordsPerValue, type DenseColumn } from '../../../columns/dense/column';
import { leavesOf, nameOf, storageOf, storedUnit, type WriteField, type Thrift } from './schema';

export function keyValueMetadata(fields: WriteField[], given?: Record<string, string>): Thrift[] {
  const notes = Object.entries({ geo: geoMetadata(fields), 'ARROW:schema': arrowMetadata(fields), ...given });
  return notes.flatMap(([key, value]) => (value ? { field_1: key, field_2: value } : []));
}

/** By WKB's number. GeoParquet has no name for a point with a measure. */
const POINTS = new Map([
  [1, 'Point'],
  [1001, 'Point Z'],
]);

export function recordGeometryTypes(
  { geometryTypes }: WriteField,
  { bytes, offsets, keys, count }: DenseColumn,
): void {
  const wkb = bufferOf(bytes);
  for (let n = 0; n < count; n++) {
    const entry = keys ? keys[n] : n;
    const start = offsets[entry];
    if (offsets[entry + 1] - start < 5) geometryTypes.add(0);
    else geometryTypes.add(wkb[start] ? wkb.readUInt32LE(start + 1) : wkb.readUInt32BE(start + 1));
  }
}

/** Empty stands for any kind. A column is declared to hold only points where its source did, and it is so. */
export function geometryTypesOf({ type, geometryTypes }: WriteField): number[] {
  const declared = type.kind === 'geometry' && type.pointsOnly;
  return declared && [...geometryTypes].every((geometryType) => POINTS.has(geometryType))
    ? [...geometryTypes]
    : [];
}

function geoMetadata(fields: WriteField[]): string | undefined {
  const columns = fields.flatMap((field) => {
    const { type } = field;
    if (type.kind !== 'geometry') return [];
    const column = {
      encoding: 'WKB',
      geometry_types: geometryTypesOf(field).map((geometryType) => POINTS.get(geometryType)),
      // PROJJSON, or a name such as EPSG:3857. No system means WGS 84, and null means that it is not known.
      crs: type.crs ? parseJson(type.crs, type.crs) : type.lonLat ? undefined : null,
      edges: type.spherical && 'spherical',
    };
    return [[nameOf(field), column] as const];
  });
  if (columns.length === 0) return undefined;
  return JSON.stringify({
    version: '1.1.0',
    primary_column: columns[0][0],
    columns: Object.fromEntries(columns),
  });
}

function arrowMetadata(fields: WriteField[]): string | undefined {
  if (!fields.flatMap(leavesOf).some(({ type }) => type.kind === 'duration')) return undefined;
  const stream = Buffer.from(arrow.tableToIPC(new arrow.Table(new arrow.Schema(fields.map(arrowField)))));
  // The first message: a marker, a length, and the schema.
  return stream.toString('base64', 0, 8 + stream.readInt32LE(4));
}

const UNITS = {
  s: arrow.TimeUnit.SECOND,
  ms: arrow.TimeUnit.MILLISECOND,
  us: arrow.TimeUnit.MICROSECOND,
  ns: arrow.TimeUnit.NANOSECOND,
};

function arrowField(field: WriteField): arrow.Field {
  const metadata = new Map(field.type.kind === 'uuid' ? [['ARROW:extension:name', 'arrow.uuid']] : []);
  return new arrow.Field(nameOf(field), arrowType(field), !field.required, metadata);
}

function arrowType(field: WriteField): arrow.DataType {
  const { type } = field;
  const children = field.children.map(arrowField);
  switch (type.kind) {
    case 'null':
      return new arrow.Null();
    case 'boolean':
      return new arrow.Bool();
    case 'integer':
      return new arrow.Int(type.signed, type.bits);
    case 'float':
      return new { 16: arrow.Float16, 32: arrow.Float32, 64: arrow.Float64 }[type.bits]();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, wordsPerValue(type) > 4 ? 256 : 128);
    case 'date':
      return new arrow.DateDay();
    case 'time':
      return new arrow.Time(UNITS[storedUnit(type.unit)], storedUnit(type.unit) === 'ms' ? 32 : 64);
    case 'timestamp':
      return new arrow.Timestamp(UNITS[storedUnit(type.unit)], type.utc ? 'UTC' : undefined);
    case 'duration':
      return new arrow.Duration(UNITS[type.unit]);
    case 'string':
    case 'json':
      return new arrow.Utf8();
    case 'list':
      return new arrow.List(children[0]);
    case 'map':
      return new arrow.Map_(new arrow.Field('entries', new arrow.Struct(children as never), false));
    case 'struct':
      return new arrow.Struct(children);
    default: {
      const { length } = storageOf(field);
      return length ? new arrow.FixedSizeBinary(length) : new arrow.Binary();
    }
  }
}
