/** Picks rows from across a file, at a cost that does not grow with it. */
import type { RecordBatch } from 'apache-arrow';
import type { RowReader } from './row_reader';

const MOST_SPOTS = 20;
const FEWEST_SPOTS = 3;
/** About a quarter of a second of decompressing. Counting bytes, not time, keeps a sample repeatable. */
const EFFORT_BYTES = 64 * 1024 * 1024;

export async function* sampleOf(
  reader: RowReader,
  rows: number,
  wanted: number,
  effort: { bytes: number },
): AsyncGenerator<RecordBatch> {
  if (rows <= wanted) return yield* reader.between(0, rows);
  // Each spot costs a page of every column. The first shows how much that is.
  const probe = Math.ceil(wanted / MOST_SPOTS);
  yield* reader.between(0, probe);
  const affordable = Math.floor(EFFORT_BYTES / effort.bytes);
  const spots = Math.min(wanted, MOST_SPOTS, Math.max(FEWEST_SPOTS, affordable));
  const gap = (rows - wanted) / Math.max(1, spots - 1);
  for (let spot = 0; spot < spots; spot++) {
    const [from, to] = [spot, spot + 1].map(
      (edge) => Math.ceil((wanted * edge) / spots) + Math.round(gap * spot),
    );
    yield* reader.between(Math.max(from, probe), to);
  }
}
