export type Range = [from: number, to: number];

export const MAX_SAMPLE_RANGES = 20;

/** Ranges that hold `wanted` of `rows` rows, at even steps from the first row to the last. */
export function spread(rows: number, wanted: number, ranges = Math.min(wanted, MAX_SAMPLE_RANGES)): Range[] {
  if (rows <= wanted) return [[0, rows]];
  const gap = (rows - wanted) / Math.max(1, ranges - 1);
  return Array.from({ length: ranges }, (_, range) => {
    const edge = (index: number) => Math.ceil((wanted * index) / ranges) + Math.round(gap * range);
    return [edge(range), edge(range + 1)];
  });
}
