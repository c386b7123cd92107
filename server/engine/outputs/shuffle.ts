/**
 * Gathers each partition's rows, in memory and past that on disk. So only one writer is at work at a time, and its
 * row groups are full, however many partitions there are and however their rows are mixed.
 */
import { open, type FileHandle } from 'fs/promises';
import { join as joinPath } from 'path';
import { Deserializer, Serializer } from 'v8';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { addToGroup, sum } from '../basics/collections';
import { causeOf } from '../basics/system_errors';
import type { Batch } from '../columns/batch';
import type { ToPlain } from '../formats/plain';
import type { PlainBatch } from '../formats/plain/layout';
import { Scratch } from '../stores/local/scratch';
import { bytesOnceJoined, cursorOn, join, type Cursor } from './row_ranges';

const MOST_HELD_BYTES = 32 * 1024 * 1024;
/** About what the objects around a few rows take. */
const STRETCH_BYTES = 100;

type Rows = Array<[folder: string, offsets: number[]]>;

/** It has no name, so nothing is left of it however the thread ends. */
async function namelessFile(): Promise<FileHandle> {
  const scratch = new Scratch();
  return open(joinPath(await scratch.folder(), 'rows'), 'w+').finally(() => scratch.remove());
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
  private held = new Map<string, Array<{ cursors: Cursor[]; rows: number }>>();
  private heldBytes = 0;
  private readonly stored = new Map<string, Array<{ position: number; length: number }>>();
  private file?: FileHandle;
  private fileBytes = 0;

  constructor(private readonly columns: Column[]) {}

  get folders(): string[] {
    return [...new Set([...this.stored.keys(), ...this.held.keys()])].sort();
  }

  async add(batch: Batch, toPlain: ToPlain, byFolder: Map<string, number[]>): Promise<void> {
    await this.hold(
      batch,
      toPlain,
      [...byFolder.keys()].sort().map((folder) => [folder, byFolder.get(folder) ?? []]),
    );
  }

  /** Ask for each of `folders` in turn. */
  async *rowsOf(folder: string): AsyncIterable<PlainBatch> {
    for (const { position, length } of this.stored.get(folder) ?? []) {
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

  private async hold(batch: Batch, toPlain: ToPlain, rows: Rows): Promise<void> {
    const plain = toPlain(batch, Int32Array.from(rows.flatMap(([, offsets]) => offsets)));
    const bytes = sum(plain.columns, bytesOnceJoined);
    // A dictionary's long values can make a small batch huge.
    if (bytes > MOST_HELD_BYTES && plain.rows > 1) {
      for (const half of halves(rows)) await this.hold(batch, toPlain, half);
      return;
    }
    const cursors = plain.columns.map(cursorOn);
    for (const [folder, offsets] of rows) addToGroup(this.held, folder, { cursors, rows: offsets.length });
    this.heldBytes += bytes + STRETCH_BYTES * (rows.length + 4 * cursors.length);
    if (this.heldBytes >= MOST_HELD_BYTES) await onDisk(this.store());
  }

  private joined(folder: string): PlainBatch {
    const pieces = this.held.get(folder) ?? [];
    const columns = this.columns.map(({ type }, at) =>
      join(
        type,
        pieces.map(({ cursors, rows }) => ({ cursor: cursors[at], slots: rows })),
      ),
    );
    return { rows: sum(pieces, ({ rows }) => rows), columns };
  }

  private async store(): Promise<void> {
    this.file ??= await namelessFile();
    for (const folder of [...this.held.keys()].sort()) {
      const writer = new Serializer();
      writer.writeHeader();
      writer.writeValue(this.joined(folder));
      const bytes = writer.releaseBuffer();
      await this.file.appendFile(bytes);
      addToGroup(this.stored, folder, { position: this.fileBytes, length: bytes.length });
      this.fileBytes += bytes.length;
    }
    [this.held, this.heldBytes] = [new Map(), 0];
  }
}

function halves(rows: Rows): Rows[] {
  if (rows.length > 1) return [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
  const [[folder, offsets]] = rows;
  return [[[folder, offsets.slice(0, offsets.length >> 1)]], [[folder, offsets.slice(offsets.length >> 1)]]];
}
