/** GeoJSON (RFC 7946): recognizes a collection of features, and turns their geometries into WKB. */
import { textOf } from './keys';
import { membersAt } from './not_rows';
import type { Tape } from './tape';
import { ARRAY, NUMBER, OBJECT, STRING } from './tokens';
import { numberAt } from './scalars';

const TYPES = 'Point LineString Polygon MultiPoint MultiLineString MultiPolygon GeometryCollection'.split(
  ' ',
);
/** How many types lie between a Multi type and that of its parts. */
const SINGLE_TYPES = 3;
const WITH_Z = 1000;

function memberOf(tape: Tape, object: number | undefined, name: string): number | undefined {
  if (object === undefined || tape.kinds[object] !== OBJECT) return undefined;
  return membersAt(tape, object).find((member) => member.name === name)?.token;
}

function textMember(tape: Tape, object: number | undefined, name: string): string | undefined {
  const token = memberOf(tape, object, name);
  return token !== undefined && tape.kinds[token] >= STRING && tape.kinds[token] < ARRAY
    ? textOf(tape, token)
    : undefined;
}

/** For the object that a file starts with. Before RFC 7946, a collection could name its coordinate system. */
export function featureCollection(tape: Tape): { crs?: string } | undefined {
  if (textMember(tape, 0, 'type') !== 'FeatureCollection') return undefined;
  const crs = textMember(tape, memberOf(tape, memberOf(tape, 0, 'crs'), 'properties'), 'name');
  return crs === undefined || /(CRS84|:4326)$/.test(crs) ? {} : { crs };
}

class NoGeometry {}

/** Little-endian, with Z where the first position has it. Unset for a value that is no geometry. */
export function wkbAt(tape: Tape, token: number): Buffer | undefined {
  // A header, a count or a coordinate takes no more than this for each token.
  const out = Buffer.allocUnsafe(16 * (tape.after(token) - token));
  let at = 0;
  const expect = (isValid: boolean) => {
    if (!isValid) throw new NoGeometry();
  };
  const itemsOf = (array: number | undefined) => {
    expect(array !== undefined && tape.kinds[array] === ARRAY);
    const items: number[] = [];
    for (let item = Number(array) + 1; item < tape.ends[Number(array)]; item = tape.after(item))
      items.push(item);
    return items;
  };
  const each = (array: number | undefined, write: (item: number) => void) => {
    const items = itemsOf(array);
    at = out.writeUInt32LE(items.length, at);
    items.forEach(write);
  };
  let first = token;
  while (first < tape.after(token) && !isPosition(first)) first++;
  function isPosition(array: number): boolean {
    const isKeyed = (name: string) => tape.kinds[array - 1] === STRING && textOf(tape, array - 1) === name;
    return (
      tape.kinds[array] === ARRAY &&
      tape.ends[array] > array + 1 &&
      tape.kinds[array + 1] === NUMBER &&
      !isKeyed('bbox')
    );
  }
  const dimensions = first < tape.after(token) && tape.ends[first] - first > 3 ? 3 : 2;

  const position = (array: number | undefined) => {
    const numbers = itemsOf(array);
    expect(numbers.length === dimensions && numbers.every((item) => tape.kinds[item] === NUMBER));
    for (const item of numbers) at = out.writeDoubleLE(numberAt(tape, item)?.toDouble() ?? NaN, at);
  };
  const line = (array: number | undefined) => each(array, position);
  const shape = (type: number, content: number | undefined): void => {
    at = out.writeUInt32LE(type + 1 + (dimensions === 3 ? WITH_Z : 0), out.writeUInt8(1, at));
    if (type === 0) position(content);
    else if (type === 1) line(content);
    else if (type === 2) each(content, line);
    else each(content, type === TYPES.length - 1 ? geometry : (part) => shape(type - SINGLE_TYPES, part));
  };
  function geometry(object: number): void {
    const type = TYPES.indexOf(textMember(tape, object, 'type') ?? '');
    expect(type >= 0);
    shape(type, memberOf(tape, object, type === TYPES.length - 1 ? 'geometries' : 'coordinates'));
  }

  try {
    geometry(token);
    return out.subarray(0, at);
  } catch (thrown) {
    if (thrown instanceof NoGeometry) return undefined;
    throw thrown;
  }
}
