/** Picks rows from across a file, at a cost that does not grow with it. */
import type { RecordBatch } from 'apache-arrow';
import { sum } from '../../basics/collections';
import { MAX_SAMPLE_RANGES, spread } from '../sampling';
import type { RowGroup } from './footer';
import { RowReader, type RowScan } from './row_reader';
import { leavesOf } from './schema';

/** Ranges times columns. Each makes an array, which costs a wide file far more than its few rows do. */
const MAX_ARRAYS = 4000;
const MIN_RANGES = 3;
const TENTHS = 10;

export async function* sampleOf(
  groups: RowGroup[],
  rows: number,
  wanted: number,
  scan: RowScan,
): AsyncGenerator<RecordBatch> {
  const reader = new RowReader(groups, { ...scan, approximate: true });
  if (rows <= wanted) return yield* reader.between(0, rows);
  const width = scan.trees.flatMap(leavesOf).length;
  const maxRanges = Math.min(MAX_SAMPLE_RANGES, Math.max(MIN_RANGES, Math.floor(MAX_ARRAYS / width)));
  // Each range costs a page of every column. The first shows how much that is.
  const probe = Math.ceil(wanted / MAX_SAMPLE_RANGES);
  yield* reader.between(0, probe);
  const { sampleBytes } = scan.budget;
  // Ranges share pages, so together they cost no more than the whole.
  const affordable =
    uncompressedBytes(groups, rows, scan) <= sampleBytes
      ? Infinity
      : Math.ceil(sampleBytes / scan.effort.bytes) + 1;
  const max = Math.min(wanted, maxRanges, affordable);
  // The same number in each tenth of the file, or a histogram of a sorted column would show the ranges.
  const ranges = max < TENTHS ? max : max - (max % TENTHS);
  for (const [from, to] of spread(rows, wanted, ranges)) yield* reader.between(Math.max(from, probe), to);
}

/** Of the chosen columns, judged by the first row group. */
function uncompressedBytes([first]: RowGroup[], rows: number, { trees }: RowScan): number {
  const chunks = first.chunks();
  return (sum(trees.flatMap(leavesOf), ({ index }) => chunks[index].uncompressedBytes) * rows) / first.rows;
}
