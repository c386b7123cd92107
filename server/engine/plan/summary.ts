/** Sums up sampled documents for the preview. Numbers arrive as their text, so no digit is lost. */
import type { Field, FieldSummary } from '../../../common/plan';
import { elementType } from '../../../common/values';
import { shorten } from '../../../common/wording';
import { DAY_MS, ERA_DAYS, ERA_YEARS } from '../basics/calendar';
import { asJson, isJson } from './mappings';

const BARS = 10;
const LABEL_CHARACTERS = 80;
const NUMBER_KINDS = new Set(['integer', 'float', 'decimal', 'duration']);

type Shape = Pick<FieldSummary, 'range' | 'histogramOf' | 'histogram' | 'values' | 'distinct' | 'median'>;

/** By field key. `objects` hold each field under its `name`. */
export function summarize(fields: Field[], objects: unknown[]): Array<[string, FieldSummary]> {
  return fields.flatMap((field): Array<[string, FieldSummary]> => {
    const cells = objects.map((object) =>
      isJson(object) && Object.hasOwn(object, field.name) ? object[field.name] : null,
    );
    const present = cells.filter((cell) => cell !== null);
    const values = present.flat(Infinity as 1).filter((value) => value !== null);
    const summary = {
      sampled: cells.length,
      nulls: cells.length - present.length,
      ...shapeOf(field, present, values),
    };
    const members =
      elementType(field.type).kind === 'map'
        ? values.flatMap((map) => Object.values(asJson(map))).flat()
        : values;
    return [[field.key, summary], ...summarize(field.fields ?? [], members)];
  });
}

function shapeOf(field: Field, cells: unknown[], values: unknown[]): Shape {
  const { kind } = elementType(field.type);
  if (kind === 'map') return commonest(values.flatMap((map) => Object.keys(asJson(map))));
  if (kind === 'struct') return lengths(cells.filter(Array.isArray).map((list) => list.length));
  const texts = values.map((value) => String(isJson(value) ? value.type : value));
  const distinct = new Set(texts).size;
  const counts = { values: texts.length, distinct };
  if (NUMBER_KINDS.has(kind)) return { ...counts, ...spread(texts, Number, compareNumbers) };
  if (kind === 'timestamp' || kind === 'date')
    return { ...counts, ...spread(texts, instantOf, compareTexts) };
  const unique = distinct > BARS && distinct * 2 > texts.length;
  return { ...counts, ...(unique ? lengths(texts.map((text) => text.length)) : commonest(texts)) };
}

function commonest(texts: string[]): Shape {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  const histogram = [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, BARS)
    .map(([text, count]) => ({
      label: shorten(text, LABEL_CHARACTERS),
      count,
    }));
  return { histogramOf: 'values', histogram };
}

function lengths(sizes: number[]): Shape {
  return { ...spread(sizes.map(String), Number, compareNumbers), median: undefined, histogramOf: 'lengths' };
}

/** A bar's label is the least and the greatest value in it. `tieBreak` orders values that share a position. */
function spread(
  texts: string[],
  positionOf: (text: string) => number,
  tieBreak: (a: string, b: string) => number,
): Shape {
  const points = texts
    .map((text) => ({ text, at: positionOf(text) }))
    .filter(({ at }) => Number.isFinite(at))
    .sort((a, b) => a.at - b.at || tieBreak(a.text, b.text));
  if (points.length === 0) return commonest(texts);
  const [first, last] = [points[0], points[points.length - 1]];
  const range = { min: first.text, max: last.text };
  const ordered = points.map(({ text }) => text);
  if (first.at === last.at) return { range, ...commonest(ordered) };

  const { count, barOf } = barsOver(points.map(({ at }) => at));
  const bars = Array.from({ length: count }, (): string[] => []);
  for (const { text, at } of points) bars[barOf(at)].push(text);
  const histogram = bars.map((bar) => ({
    label: [...new Set([bar[0], bar.at(-1)])].join(' to '),
    count: bar.length,
  }));
  return { range, median: ordered[(ordered.length - 1) >> 1], histogramOf: 'range', histogram };
}

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** `positions` rise. Whole numbers get bars of a whole number of their steps, or an even spread would show gaps. */
function barsOver(positions: number[]): { count: number; barOf(at: number): number } {
  const [first, last] = [positions[0], positions[positions.length - 1]];
  if (positions.every(Number.isSafeInteger) && Number.isSafeInteger(last - first)) {
    const step = positions.reduce((divisor, at) => commonDivisor(at - first, divisor), 0);
    const width = step * Math.ceil(((last - first) / step + 1) / BARS);
    const barOf = (at: number) => Math.floor((at - first) / width);
    return { count: barOf(last) + 1, barOf };
  }
  // Halved, since the distance between two doubles can overflow.
  const shareOf = (at: number) => (at / 2 - first / 2) / (last / 2 - first / 2) || 0;
  return { count: BARS, barOf: (at) => Math.min(BARS - 1, Math.floor(shareOf(at) * BARS)) };
}

function compareTexts(a: string, b: string): number {
  const [x, y] = [a, b].map((text) => text.replace(/Z$/, ''));
  return x < y ? -1 : Number(x > y);
}

function compareNumbers(a: string, b: string): number {
  if (a === b || /e/i.test(a + b)) return 0;
  const [x, y] = [a, b].map((text) => {
    const [whole, fraction = ''] = text.split('.');
    return BigInt(whole + fraction.padEnd(a.length + b.length, '0'));
  });
  return Number(x - y);
}

function instantOf(text: string): number {
  const [, year, rest] = /^([+-]?\d+)(-[^Z+]*?)(?:Z|[+-]\d\d:[\d:]+)?$/.exec(text) ?? [];
  const eras = Math.floor(Number(year) / ERA_YEARS) - 5;
  return (
    Date.parse(`${Number(year) - eras * ERA_YEARS}${rest}${rest?.includes('T') ? 'Z' : ''}`) +
    eras * ERA_DAYS * DAY_MS
  );
}
