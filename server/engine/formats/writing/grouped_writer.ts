/** What Parquet and ORC share: magic, then groups of rows that are stored column by column, then a footer. */
import { sum } from '../../basics/collections';
import type { TableWriter } from './table_writer';
import { denseColumn, textBytesOf, type DenseColumn, type DenseBatch } from '../../columns/dense/column';

/** A row group or a stripe, while it is being filled. */
export interface OpenGroup {
  /** A piece never runs across a multiple of `STRIDE` rows. */
  add(piece: DenseBatch): void;
  readonly heldBytes: number;
  /** Its bytes, for this place in the file. */
  close(rows: number, offset: number): Uint8Array[];
}

export const STRIDE = 10_000;
/** A group's size is checked after each piece, so a small group needs small pieces. */
const PIECE_ROWS = [STRIDE, STRIDE / 10, STRIDE / 100];
const BYTES_PER_ROW = 1024;
/** A dictionary lets a small batch stand for any amount of text. */
const PIECE_BYTES = 4 * 1024 * 1024;

export abstract class GroupedWriter implements TableWriter {
  private group?: OpenGroup;
  private rows = 0;
  private offset = 0;
  private readonly pieceRows: number;

  constructor(
    private readonly magic: Uint8Array,
    private readonly limits: { bytes: number; rows: number },
  ) {
    this.pieceRows =
      PIECE_ROWS.find((rows) => rows * BYTES_PER_ROW <= limits.bytes) ?? Math.min(...PIECE_ROWS);
  }

  protected abstract openGroup(): OpenGroup;
  protected abstract footer(offset: number): Uint8Array[];

  *write(batch: DenseBatch): Iterable<Uint8Array> {
    let rest = batch.columns;
    for (let left = batch.rows; left > 0;) {
      let rows = Math.min(left, this.pieceRows - (this.rows % this.pieceRows));
      const cut = () => rest.map((dense) => (rows < left ? split(dense, rows) : [dense]));
      let halves = cut();
      while (
        rows > 1 &&
        sum(halves, ([head]) => textWithin(head)) > Math.min(PIECE_BYTES, this.limits.bytes)
      ) {
        rows >>= 1;
        halves = cut();
      }
      (this.group ??= this.openGroup()).add({ rows, columns: halves.map(([head]) => head) });
      rest = halves.map(([, tail]) => tail);
      left -= rows;
      this.rows += rows;
      if (this.group.heldBytes >= this.limits.bytes || this.rows >= this.limits.rows) yield* this.flush();
    }
  }

  protected *flush(): Iterable<Uint8Array> {
    const { group, rows } = this;
    if (!group) return;
    [this.group, this.rows] = [undefined, 0];
    yield* this.output((offset) => group.close(rows, offset));
  }

  *end(): Iterable<Uint8Array> {
    yield* this.flush();
    yield* this.output((offset) => this.footer(offset));
  }

  protected output(partsAt: (offset: number) => Uint8Array[]): Uint8Array[] {
    const magic = this.offset === 0 ? [this.magic] : [];
    this.offset ||= this.magic.length;
    const parts = partsAt(this.offset);
    this.offset += lengthOf(parts);
    return [...magic, ...parts];
  }
}

export const lengthOf = (parts: Uint8Array[]) => sum(parts, ({ length }) => length);

const textWithin = (dense: DenseColumn): number => textBytesOf(dense) + sum(dense.children, textWithin);

function presentAmong(present: Uint8Array, slots: number): number {
  let count = 0;
  for (let slot = 0; slot < slots; slot++) count += present[slot];
  return count;
}

/** The first `slots` slots, and the others. Nothing is copied, so a list's `offsets` no longer start from 0. */
function split(dense: DenseColumn, slots: number): [DenseColumn, DenseColumn] {
  const { present, words, days, offsets, keys } = dense;
  const count = present ? presentAmong(present, slots) : slots;
  const width = words.length / dense.count || 0;
  const spans = offsets.length > 1 && !keys;
  const children = dense.children.map((child) => split(child, spans ? offsets[count] - offsets[0] : count));
  const half = (side: number, firstSlot: number, length: number, from: number, to: number) =>
    denseColumn({
      length,
      count: to - from,
      present: present?.subarray(firstSlot, firstSlot + length),
      words: words.subarray(from * width, to * width),
      days: days?.subarray(from, to),
      bytes: dense.bytes,
      offsets: spans ? offsets.subarray(from, to + 1) : offsets,
      keys: keys?.subarray(from, to),
      children: children.map((halves) => halves[side]),
    });
  return [half(0, 0, slots, 0, count), half(1, slots, dense.length - slots, count, dense.count)];
}
