/** Writes well-known binary for tests. */
import { Binary, vectorFromArray } from 'apache-arrow';

/**
 * `code` is the header's type word. `body` is nested as GeoJSON's coordinates are, but the parts of a
 * collection or multi-geometry are themselves WKB.
 */
export function wkb(code: number, body, { bigEndian = false, srid = undefined } = {}): Buffer {
  const ordered = (array) => (bigEndian ? Buffer.from(array.buffer).reverse() : Buffer.from(array.buffer));
  const word = (value) => ordered(Uint32Array.of(value));
  const pieces = (value) => {
    if (Buffer.isBuffer(value)) return [value];
    if (typeof value[0] === 'number') return value.map((number) => ordered(Float64Array.of(number)));
    return [word(value.length), ...value.flatMap(pieces)];
  };
  return Buffer.concat([Buffer.of(+!bigEndian), word(code), ...(srid ? [word(srid)] : []), ...pieces(body)]);
}

/** Positions from text such as `0 0, 4 0`. */
export function path(text: string) {
  return text.split(',').map((position) => position.trim().split(' ').map(Number));
}

export function geometryColumn(values: Buffer[]) {
  return vectorFromArray(values, new Binary());
}
