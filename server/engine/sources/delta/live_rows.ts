/** A data file's rows without those of its deletion vector. The others are numbered with no gaps. */
import { RoaringBitmap32 } from 'roaring-wasm';
import { partitionPoint } from '../../basics/collections';
import { batchOf } from '../../columns/batch';
import { take } from '../../columns/take';
import type { Selection, Table } from '../../formats/format';
import { spread } from '../../formats/sampling';
import { damagedVector, type DeletionVector } from './deletion_vectors';

const MAGIC = 1681511377;
/** The magic number, the count of 32-bit bitmaps, and the high half of the first one's values. */
const HEADER_BYTES = 16;
/** Few, because each may decode a large page. */
const SAMPLE_SPOTS = 4;

/** In rising order. */
function deletedRows({ bitmap, rows }: DeletionVector, fileRows: number): Uint32Array {
  const bytes = Buffer.from(bitmap, 'base64');
  if (bytes.length < 4 || bytes.readInt32LE(0) !== MAGIC) throw damagedVector('its format is not known');
  const deleted = new RoaringBitmap32();
  try {
    try {
      if (bytes.length > HEADER_BYTES) deleted.deserialize(bytes.subarray(HEADER_BYTES), 'portable');
    } catch {
      throw damagedVector('it is not a bitmap');
    }
    if (deleted.size !== rows) throw damagedVector(`it has ${deleted.size} rows, and the log says ${rows}`);
    if (rows > 0 && (bytes.readInt32LE(12) !== 0 || deleted.maximum() >= fileRows))
      throw damagedVector('it names a row that the file does not have');
    return deleted.toUint32Array();
  } finally {
    deleted.dispose();
  }
}

export function withoutDeleted(table: Table, vector: DeletionVector): Table {
  const deleted = deletedRows(vector, table.rows);
  const rows = table.rows - deleted.length;

  /** How many deleted rows come before this live one. */
  const deletedBefore = (live: number) => partitionPoint(deleted.length, (at) => deleted[at] - at <= live);

  async function* batches({ columns, from = 0, to = rows }: Selection = {}) {
    let next = deletedBefore(from);
    let row = from + next;
    for await (const batch of table.batches({ columns, from: row, to: to + deletedBefore(to - 1) })) {
      const kept = new Int32Array(batch.numRows);
      let count = 0;
      for (let offset = 0; offset < kept.length; offset++, row++) {
        if (deleted[next] === row) next++;
        else kept[count++] = offset;
      }
      const live = kept.subarray(0, count);
      if (count === kept.length) yield batch;
      else if (count > 0)
        yield batchOf(
          batch.data.children.map((column) => take(column, live)),
          count,
        );
    }
  }

  return {
    ...table,
    rows,
    batches,
    async *sample(wanted, columns) {
      for (const [from, to] of spread(rows, wanted, SAMPLE_SPOTS)) yield* batches({ columns, from, to });
    },
  };
}
