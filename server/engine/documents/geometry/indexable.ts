/**
 * Predicts which geometries OpenSearch will not index. Coordinates out of range are accepted: it wraps
 * them around the globe. A ring that crosses itself always counts, though OpenSearch lets a few through.
 */
import type { Geometry, Position } from './wkb';

type Ring = Position[];
type Edge = { from: Position; to: Position; left: number; right: number };

/** The searches for crossings and stray holes give up here, so that no polygon stalls a load. */
const PAIRS_PER_EDGE = 500;
const HOLES_PLACED = 100;

export function isIndexablePoint(geometry: Geometry): boolean {
  return geometry.type === 'Point' && !geometry.m && isIndexableShape(geometry);
}

export function isIndexableShape(geometry: Geometry): boolean {
  const isPoint = (position: Position) =>
    position.length > 0 && position.every((value, i) => Number.isFinite(value) || i === (geometry.z ? 3 : 2));
  const isLine = (line: Position[]) => line.length >= 2 && line.every(isPoint);
  const isRing = (ring: Ring) =>
    ring.length >= 4 &&
    isLine(ring) &&
    coincide(ring[0], ring[ring.length - 1]) &&
    (!geometry.z || ring[0][2] === ring[ring.length - 1][2]);
  const isPolygon = (rings: Ring[]) => all(rings, isRing) && enclosesArea(acrossDateLine(rings));

  switch (geometry.type) {
    case 'Point':
      return isPoint(geometry.coordinates);
    case 'MultiPoint':
      return all(geometry.coordinates, isPoint);
    case 'LineString':
      return isLine(geometry.coordinates);
    case 'MultiLineString':
      return all(geometry.coordinates, isLine);
    case 'Polygon':
      return isPolygon(geometry.coordinates);
    case 'MultiPolygon':
      return all(geometry.coordinates, isPolygon);
    case 'GeometryCollection':
      return all(
        geometry.geometries,
        (part) => part.z === geometry.geometries[0].z && isIndexableShape(part),
      );
  }
}

/** OpenSearch takes nothing that is empty. */
function all<T>(items: T[], test: (item: T) => boolean): boolean {
  return items.length > 0 && items.every(test);
}

function coincide(a: Position, b: Position): boolean {
  return a[0] === b[0] && a[1] === b[1];
}

/** 1 where the path from `a` through `b` to `c` turns left, -1 where it turns right, else 0. */
function turn(a: Position, b: Position, c: Position): number {
  return Math.sign((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
}

/** A clockwise shell that is wider than half the globe is taken to go the short way, across the date line. */
function acrossDateLine(rings: Ring[]): Ring[] {
  const [shell] = rings;
  const east = shell.reduce((max, [x]) => Math.max(max, x), -Infinity);
  const width = east - shell.reduce((min, [x]) => Math.min(min, x), Infinity);
  if (width <= 180 || width === 360 || direction(shell) > 0) return rings;
  return rings.map((ring) => ring.map(([x, y]) => [x < 0 ? x + 360 : x, y]));
}

function enclosesArea(rings: Ring[]): boolean {
  return (
    rings.every((ring) => direction(ring) !== 0 && !retraces(ring)) && holesFit(rings) && !hasCrossing(rings)
  );
}

/** OpenSearch reads a ring's direction from the turn at its lowest corner. */
function direction(ring: Ring): number {
  const corners = ring.length - 1;
  let lowest = 0;
  for (let i = 1; i < corners; i++) {
    if ((ring[i][1] - ring[lowest][1] || ring[i][0] - ring[lowest][0]) < 0) lowest = i;
  }
  return turn(ring[(lowest + corners - 1) % corners], ring[lowest], ring[lowest + 1]);
}

/** Whether it gives a corner twice in a row, or goes out to a point and straight back. */
function retraces(ring: Ring): boolean {
  const corners = ring.slice(1);
  const ahead = (i: number) => corners[i % corners.length];
  return corners.some((corner, i) => coincide(corner, ahead(i + 1)) || coincide(corner, ahead(i + 2)));
}

/** Each hole lies in the shell, and shares one corner with it at most. */
function holesFit([shell, ...holes]: Ring[]): boolean {
  if (holes.length === 0) return true;
  const corners = new Set(shell.map(([x, y]) => `${x} ${y}`));
  return holes.every((hole, i) => {
    const shared = new Set(hole.map(([x, y]) => `${x} ${y}`).filter((corner) => corners.has(corner)));
    return (
      shared.size < 2 && (i >= HOLES_PLACED || hole.slice(0, 3).some((corner) => contains(shell, corner)))
    );
  });
}

function contains(ring: Ring, point: Position): boolean {
  let inside = false;
  for (let i = 1; i < ring.length; i++) {
    const rises = ring[i][1] > point[1];
    const spans = rises !== ring[i - 1][1] > point[1];
    if (spans && turn(ring[i - 1], ring[i], point) === (rises ? 1 : -1)) inside = !inside;
  }
  return inside;
}

/** Sweeps from west to east, and compares only the edges that overlap in longitude. Touching is allowed. */
function hasCrossing(rings: Ring[]): boolean {
  const edges: Edge[] = [];
  for (const ring of rings) {
    for (let i = 1; i < ring.length; i++) {
      const from = ring[i - 1];
      const to = ring[i];
      edges.push({ from, to, left: Math.min(from[0], to[0]), right: Math.max(from[0], to[0]) });
    }
  }
  edges.sort((a, b) => a.left - b.left);
  const splits = ({ from, to }: Edge, other: Edge) =>
    turn(from, to, other.from) * turn(from, to, other.to) < 0;
  let budget = PAIRS_PER_EDGE * edges.length;
  for (let i = 0; i < edges.length; i++) {
    for (let j = i + 1; j < edges.length && edges[j].left < edges[i].right && budget-- > 0; j++) {
      if (splits(edges[i], edges[j]) && splits(edges[j], edges[i])) return true;
    }
  }
  return false;
}
