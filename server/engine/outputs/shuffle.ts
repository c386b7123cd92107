/**
 * Groups rows by partition, spilling to disk past a bound. So only one writer is open at a time, and its
 * row groups are full, however many partitions there are and however their rows are mixed.
 */
import { open, type FileHandle } from 'fs/promises';
import { join } from 'path';
import { Deserializer, Serializer } from 'v8';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { addToGroup, sum } from '../basics/collections';
import { causeOf } from '../basics/system_errors';
import type { Batch } from '../columns/batch';
import type { ToDense } from '../columns/dense';
import type { DenseBatch } from '../columns/dense/column';
import { Scratch } from '../stores/local/scratch';
import { concat, concatenatedBytes, cursorOn, type ColumnCursor } from '../columns/dense/concat';

const MAX_HELD_BYTES = 32 * 1024 * 1024;
/** About what the objects around a few rows take. */
const RANGE_OVERHEAD_BYTES = 100;

type FolderRows = Array<[folder: string, offsets: number[]]>;

/** Unlinked once it is open, so nothing is left behind however the thread ends. */
async function unlinkedFile(): Promise<FileHandle> {
  const scratch = new Scratch();
  return open(join(await scratch.folder(), 'rows'), 'w+').finally(() => scratch.remove());
}

function onDisk<T>(work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    throw new Problem(
      'unavailable',
      `Rows cannot be sorted in the temporary folder (TMPDIR): ${causeOf(error)}.`,
    );
  });
}

export class Shuffle {
  /** Every batch is sorted by folder, so these take each of its columns from start to end. */
  private held = new Map<string, Array<{ cursors: ColumnCursor[]; rows: number }>>();
  private heldBytes = 0;
  private readonly spilled = new Map<string, Array<{ position: number; length: number }>>();
  private file?: FileHandle;
  private fileBytes = 0;

  constructor(private readonly columns: Column[]) {}

  get folders(): string[] {
    return [...new Set([...this.spilled.keys(), ...this.held.keys()])].sort();
  }

  async add(batch: Batch, toDense: ToDense, byFolder: Map<string, number[]>): Promise<void> {
    await this.hold(
      batch,
      toDense,
      [...byFolder.keys()].sort().map((folder) => [folder, byFolder.get(folder) ?? []]),
    );
  }

  /** Ask for each of `folders` in turn. */
  async *rowsOf(folder: string): AsyncIterable<DenseBatch> {
    for (const { position, length } of this.spilled.get(folder) ?? []) {
      const bytes = Buffer.allocUnsafeSlow(length);
      await onDisk((this.file as FileHandle).read(bytes, 0, length, position));
      const reader = new Deserializer(bytes);
      reader.readHeader();
      yield reader.readValue();
    }
    if (this.held.has(folder)) yield this.joined(folder);
  }

  async close(): Promise<void> {
    await this.file?.close();
  }

  private async hold(batch: Batch, toDense: ToDense, rows: FolderRows): Promise<void> {
    const dense = toDense(batch, Int32Array.from(rows.flatMap(([, offsets]) => offsets)));
    const bytes = sum(dense.columns, concatenatedBytes);
    // A dictionary's long values can make a small batch huge.
    if (bytes > MAX_HELD_BYTES && dense.rows > 1) {
      for (const half of halves(rows)) await this.hold(batch, toDense, half);
      return;
    }
    const cursors = dense.columns.map(cursorOn);
    for (const [folder, offsets] of rows) addToGroup(this.held, folder, { cursors, rows: offsets.length });
    this.heldBytes += bytes + RANGE_OVERHEAD_BYTES * (rows.length + 4 * cursors.length);
    if (this.heldBytes >= MAX_HELD_BYTES) await onDisk(this.spill());
  }

  private joined(folder: string): DenseBatch {
    const pieces = this.held.get(folder) ?? [];
    const columns = this.columns.map(({ type }, at) =>
      concat(
        type,
        pieces.map(({ cursors, rows }) => ({ cursor: cursors[at], slots: rows })),
      ),
    );
    return { rows: sum(pieces, ({ rows }) => rows), columns };
  }

  private async spill(): Promise<void> {
    this.file ??= await unlinkedFile();
    for (const folder of [...this.held.keys()].sort()) {
      const writer = new Serializer();
      writer.writeHeader();
      writer.writeValue(this.joined(folder));
      const bytes = writer.releaseBuffer();
      await this.file.appendFile(bytes);
      addToGroup(this.spilled, folder, { position: this.fileBytes, length: bytes.length });
      this.fileBytes += bytes.length;
    }
    [this.held, this.heldBytes] = [new Map(), 0];
  }
}

function halves(rows: FolderRows): FolderRows[] {
  if (rows.length > 1) return [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
  const [[folder, offsets]] = rows;
  return [[[folder, offsets.slice(0, offsets.length >> 1)]], [[folder, offsets.slice(offsets.length >> 1)]]];
}
