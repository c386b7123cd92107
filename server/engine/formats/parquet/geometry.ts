/** Finds the WKB columns, by Parquet's own logical types or by GeoParquet's note, and their coordinates. */
import { parseJson } from '../../basics/json';
import type { Footer } from './footer';
import { LOGICAL } from './leaf_type';
import type { Leaf } from './schema';
import type { Statistics } from './statistics';

const WGS84 = /^(OGC:CRS84h?|(EPSG|srid):(4326|4979))$/i;

export function applyGeometryTypes(leaves: Leaf[], footer: Footer, statistics: Statistics): void {
  const columns = member(parse(footer.note('geo')), 'columns');
  for (const leaf of leaves) {
    if (leaf.type.kind !== 'bytes') continue;
    const logical = leaf.element.struct(10);
    const annotation = logical?.struct(LOGICAL.geometry);
    const geography = logical?.has(LOGICAL.geography) === true;
    const noted = leaf.path.length === 1 ? member(columns, leaf.path[0]) : undefined;
    if (!annotation && !geography && member(noted, 'encoding') !== 'WKB') continue;

    const crs = annotation ? resolve(annotation.text(1), footer) : member(noted, 'crs');
    const kinds = member(noted, 'geometry_types') ?? member(noted, 'geometry_type') ?? [];
    const declared = [kinds].flat().map(String);
    leaf.type = {
      kind: 'geometry',
      lonLat: geography || isLonLat(crs),
      pointsOnly: declared.length
        ? declared.every((kind) => /^Point\b/.test(kind))
        : statistics.pointsOnly(leaf),
      ...(Boolean(crs) && !isWgs84(crs) && { crs: typeof crs === 'string' ? crs : JSON.stringify(crs) }),
      ...((geography || member(noted, 'edges') === 'spherical') && { spherical: true }),
    };
  }
}

/** An annotation names its system, spells it out as PROJJSON, or points to a note that does. */
function resolve(crs: string | undefined, footer: Footer): unknown {
  if (!crs) return undefined;
  return parse(crs.startsWith('projjson:') ? footer.note(crs.slice('projjson:'.length)) : crs) ?? crs;
}

function isWgs84(crs: unknown): boolean {
  // GeoParquet's drafts used WKT, which ends with the identifier.
  if (typeof crs === 'string') return WGS84.test(crs.replace(/^.*ID\["(\w+)",\s*"?(\w+)"?\]\]$/s, '$1:$2'));
  return WGS84.test(`${member(crs, 'id', 'authority')}:${member(crs, 'id', 'code')}`);
}

/** No system means longitude and latitude, while `null` means that it is not known. */
function isLonLat(crs: unknown): boolean {
  if (crs === undefined || isWgs84(crs)) return true;
  return (
    member(crs, 'type') === 'GeographicCRS' &&
    member(crs, 'coordinate_system', 'axis', '0', 'unit') === 'degree' &&
    !member(crs, 'datum', 'prime_meridian', 'longitude')
  );
}

const parse = (json?: string) => (json ? parseJson(json) : undefined);

function member(json: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => Object.getOwnPropertyDescriptor(value ?? {}, key)?.value, json);
}
