import { spansOf } from '../../columns/arrow_data';
import { out } from '../output';
import { writeBase64 } from '../values/bytes';
import { countingLongKeywords } from '../values/keywords';
import { valueTooLarge, type WriterContext, type Writer } from '../writer';
import { isIndexablePoint, isIndexableShape } from './indexable';
import { toWkt, writeGeoJson } from './text';
import { readWkb, type Geometry } from './wkb';

/** By mapping type. Under any other, a geometry is just JSON or text. */
const INDEXABLE = new Map<string, (geometry: Geometry) => boolean>([
  ['geo_point', isIndexablePoint],
  ['geo_shape', isIndexableShape],
]);

/** GeoJSON for longitude and latitude, else WKT. Bytes that cannot be read are kept as base64. */
export function geometryWriter(lonLat: boolean, context: WriterContext): Writer {
  const { key, mapping } = context.field;
  const isIndexable = INDEXABLE.get(mapping.type) ?? (() => true);
  const writer: Writer = (data) => {
    const { bytes, offsets } = spansOf(data);
    return (index) => {
      const start = offsets[index];
      const end = offsets[index + 1];
      if (end - start > context.limits.valueBytes) throw valueTooLarge(context);
      const geometry = readWkb(bytes.subarray(start, end));
      if (!geometry) writeBase64(bytes, start, end);
      else if (lonLat) writeGeoJson(geometry);
      else out.text(`"${toWkt(geometry)}"`);
      if (!geometry || !isIndexable(geometry)) out.note(key, 'unindexable_shape');
    };
  };
  return countingLongKeywords(writer, context);
}
