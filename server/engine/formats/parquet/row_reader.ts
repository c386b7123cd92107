/** Rows, read in batches. Each leaf decodes a window of its own, and a batch is what they all cover. */
import type { RecordBatch } from 'apache-arrow';
import { sum } from '../../basics/collections';
import { batchOf } from '../../columns/batch';
import { withCachedRange } from '../cursor';
import { check, located } from '../damage';
import { assemble } from './assemble';
import type { RowGroup } from './footer';
import { LeafReader } from './leaf_reader';
import type { ReadContext } from './pages';
import { leavesOf, type Leaf, type ColumnTree } from './schema';

/** What a table's row groups share while they are read. */
export interface RowScan extends Omit<ReadContext, 'cache'> {
  trees: ColumnTree[];
  /** All of the file's, whether chosen or not. */
  leaves: Leaf[];
  /** For a sample: lists may come from a row near the one asked for, where the exact one is costly to find. */
  approximate?: boolean;
}

const MAX_BATCH_ROWS = 65_536;

export class RowReader {
  private current?: GroupReader;

  constructor(
    private readonly groups: RowGroup[],
    private readonly scan: RowScan,
  ) {}

  /** Each call must start at or after the end of the one before. */
  async *between(from: number, to: number): AsyncGenerator<RecordBatch> {
    for (const group of this.groups) {
      const [start, end] = [Math.max(from - group.firstRow, 0), Math.min(to - group.firstRow, group.rows)];
      if (start >= end) continue;
      if (this.current?.group !== group) this.current = await GroupReader.open(group, this.scan);
      yield* this.current.batches(start, end);
    }
  }
}

class GroupReader {
  private row = 0;
  private approximateSeeks?: Map<LeafReader, boolean>;

  private constructor(
    readonly group: RowGroup,
    private readonly scan: RowScan,
    private readonly readers: LeafReader[],
  ) {}

  static async open(group: RowGroup, scan: RowScan): Promise<GroupReader> {
    const { budget } = scan;
    const leaves = scan.trees.flatMap(leavesOf);
    let chunks;
    try {
      const all = group.chunks();
      check(all.length === scan.leaves.length, 'its columns are not those of the schema');
      chunks = leaves.map(({ index }) => all[index]);
    } catch (error) {
      throw located(error, `row group ${group.number}`);
    }

    let { source } = scan;
    const start = chunks.reduce((min, chunk) => Math.min(min, chunk.start), source.size);
    const end = chunks.reduce((max, chunk) => Math.max(max, chunk.end), start);
    if (end - start <= budget.windowBytes)
      source = withCachedRange(source, start, await source.read(start, end - start));

    const reading = { ...scan, source, cache: { used: 0, max: budget.cacheBytes } };
    const total = 1 + sum(chunks, ({ uncompressedBytes }) => uncompressedBytes);
    const readers = chunks.map((chunk, at) => {
      // Half by size, so that windows cover about the same rows, and half evenly, since keys and nulls grow.
      const share = (chunk.uncompressedBytes / total + 1 / chunks.length) / 2;
      const window = Math.min(budget.windowBytes, budget.allWindowsBytes * share);
      return new LeafReader(leaves[at], chunk, group.rows, window, reading);
    });
    return new GroupReader(group, scan, readers);
  }

  /** Rows count from the group's first. */
  async *batches(from: number, to: number): AsyncGenerator<RecordBatch> {
    if (from > this.row) await this.seek(from);
    for (this.row = from; this.row < to;) {
      const rows = await this.fill(Math.min(to - this.row, MAX_BATCH_ROWS));
      // Only an approximate seek can land so near the end.
      if (rows === 0) return;
      const batch = this.take(rows);
      this.row += rows;
      if (this.row === this.group.rows) await this.each((reader) => reader.finish());
      yield batch;
    }
  }

  private async seek(row: number): Promise<void> {
    const approximateSeeks = (this.approximateSeeks ??= this.chooseApproximateSeeks());
    await this.each((reader) =>
      approximateSeeks.has(reader)
        ? reader.seekApproximately(approximateSeeks.get(reader) ? row / this.group.rows : 0)
        : reader.seek(row),
    );
  }

  /**
   * Without a page index, a row of lists is found only by decompressing all before it. A sample that cannot
   * afford this goes by entries instead (true). Where a list's leaves would then land on different rows, because
   * some have further lists, they just read on (false).
   */
  private chooseApproximateSeeks(): Map<LeafReader, boolean> {
    const { approximate, effort, budget } = this.scan;
    const lists = this.readers.filter(({ leaf }) => leaf.repetition > 0);
    const cost = sum(lists, ({ chunk }) => (chunk.offsetIndex ? 0 : chunk.uncompressedBytes));
    if (!approximate || cost === 0 || effort.bytes + cost <= budget.sampleBytes / 2) return new Map();
    const innermost = new Map(lists.map(({ leaf }) => [leaf.lists[0], leaf.lists.at(-1)]));
    const uneven = lists.filter(({ leaf }) => innermost.get(leaf.lists[0]) !== leaf.lists.at(-1));
    const staying = new Set(uneven.map(({ leaf }) => leaf.lists[0]));
    return new Map(lists.map((reader) => [reader, !staying.has(reader.leaf.lists[0])]));
  }

  /** Returns how many rows make the next batch. */
  private async fill(wanted: number): Promise<number> {
    const { limits, budget } = this.scan;
    let [rows, rowBytes] = [wanted, 0];
    await this.each(async (reader) => {
      await reader.fill(wanted, limits.pageBytes - rowBytes);
      rows = Math.min(rows, reader.rows);
      rowBytes += reader.bytes / (reader.rows || 1);
    });
    // Equal parts, so that the last batch is not tiny.
    return Math.ceil(rows / Math.max(1, Math.round((rows * rowBytes) / budget.batchBytes)));
  }

  private take(rows: number): RecordBatch {
    const slices = new Map(this.readers.map((reader) => [reader.leaf, reader.take(rows)]));
    const columns = this.scan.trees.map((tree) => {
      try {
        return assemble(tree, rows, slices);
      } catch (error) {
        throw located(error, this.place([tree.name]));
      }
    });
    return batchOf(columns, rows);
  }

  private async each(step: (reader: LeafReader) => Promise<void>): Promise<void> {
    for (const reader of this.readers) {
      try {
        await step(reader);
      } catch (error) {
        throw located(error, this.place(reader.leaf.path));
      }
    }
  }

  private place(path: string[]): string {
    return `column "${path.join('.')}" of row group ${this.group.number}`;
  }
}
