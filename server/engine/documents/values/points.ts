/** A GeoJSON point, made of two columns of numbers. */
import { out } from '../output';
import type { ValueSource } from './containers';

/** In quotes where the column is kept as written. */
const NUMBER = /^"?(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?)"?$/i;

function coordinate({ presence, write }: ReturnType<ValueSource>, index: number, degrees: number) {
  if (!presence.has(index)) return undefined;
  const { at, noteCount } = out;
  write(index);
  const text = NUMBER.exec(out.textFrom(at))?.[1];
  out.rewind(at, noteCount);
  return Math.abs(Number(text)) <= degrees ? text : undefined;
}

/** A row gets none where a coordinate is missing or out of range: OpenSearch would reject it, or move the point. */
export function pointSource(latitude: ValueSource, longitude: ValueSource): ValueSource {
  return (rows) => {
    const [lat, lon] = [latitude(rows), longitude(rows)];
    const pairAt = (index: number) => [coordinate(lon, index, 180), coordinate(lat, index, 90)];
    return {
      presence: { has: (index) => !pairAt(index).includes(undefined) },
      write: (index) => out.text(`{"type":"Point","coordinates":[${pairAt(index).join()}]}`),
    };
  };
}
