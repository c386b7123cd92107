import { out } from '../output';
import { writeBase64 } from '../values/bytes';
import { countingLongKeywords } from '../values/keywords';
import { spansOf, valueTooLarge, type Context, type Writer } from '../writer';
import { toWkt, writeGeoJson } from './text';
import { readWkb } from './wkb';

/** GeoJSON for longitude and latitude, else WKT. Bytes that cannot be read are kept as base64. */
export function geometryWriter(lonLat: boolean, context: Context): Writer {
  const { key } = context.field;
  const writer: Writer = (data) => {
    const { bytes, offsets } = spansOf(data);
    return (index) => {
      const start = offsets[index];
      const end = offsets[index + 1];
      if (end - start > context.limits.valueBytes) throw valueTooLarge(context);
      const geometry = readWkb(bytes.subarray(start, end));
      if (!geometry) {
        writeBase64(bytes, start, end);
        out.note(key, 'unindexable_shape');
      } else if (lonLat) writeGeoJson(geometry);
      else out.text(`"${toWkt(geometry)}"`);
    };
  };
  return countingLongKeywords(writer, context);
}
