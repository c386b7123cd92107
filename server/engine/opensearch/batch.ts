/** Rows on their way to the cluster. They stay where the encoder wrote them, and are handled in spans. */
import type { Json } from '../../../common/plan';
import type { SeqNos } from './index_probe';

/** `written`: the document is this row's, but the answer cannot tell whether it was there before. */
export type RowOutcome = 'created' | 'written' | 'existing' | 'filtered';

/** Encoded rows, and whom to tell what became of each. An offset is a row's position among them. */
export interface EncodedRows {
  bytes: Uint8Array;
  ends: Uint32Array;
  /** Settles when the rows may be sent. */
  ready?: Promise<unknown>;
  /** Set when a process that died may have written these rows, at any time after these numbers. */
  doubtfulSince?: SeqNos;
  idAt(offset: number): string;
  /** Only where ids come from a column: see `SentRow`. Such rows are told their sequence numbers. */
  checksumAt?(offset: number): number;
  /** The same goes for `rows` rows from there on. Default: 1. */
  accepted(offset: number, outcome: RowOutcome, rows?: number, seqNo?: number): void;
  rejected(offset: number, reason: string, response?: Json): void;
}

interface RowSpan {
  encoded: EncodedRows;
  from: number;
  to: number;
}

export type BulkRow = [encoded: EncodedRows, offset: number];

const startOf = (encoded: EncodedRows, offset: number) => (offset === 0 ? 0 : encoded.ends[offset - 1]);

export const sizeOf = (encoded: EncodedRows, offset: number) =>
  encoded.ends[offset] - startOf(encoded, offset);

export class Batch {
  rows = 0;
  bytes = 0;
  private readonly spans: RowSpan[] = [];

  /** `doubtful`: these rows were sent before, and no answer says that they were not written. */
  constructor(public doubtful = false) {}

  static of(rows: BulkRow[], doubtful: boolean): Batch {
    const batch = new Batch(doubtful);
    for (const [encoded, offset] of rows) batch.add(encoded, offset);
    return batch;
  }

  add(encoded: EncodedRows, offset: number): void {
    const last = this.spans.at(-1);
    if (last?.encoded === encoded && last.to === offset) last.to++;
    else this.spans.push({ encoded, from: offset, to: offset + 1 });
    this.rows++;
    this.bytes += sizeOf(encoded, offset);
  }

  forEach(visit: (encoded: EncodedRows, offset: number, position: number) => void): void {
    let position = 0;
    for (const { encoded, from, to } of this.spans) {
      for (let offset = from; offset < to; offset++) visit(encoded, offset, position++);
    }
  }

  get keyed(): boolean {
    return this.spans.some(({ encoded }) => encoded.checksumAt);
  }

  allCreated(): void {
    for (const { encoded, from, to } of this.spans) encoded.accepted(from, 'created', to - from);
  }

  list(): BulkRow[] {
    const rows: BulkRow[] = [];
    this.forEach((encoded, offset) => rows.push([encoded, offset]));
    return rows;
  }

  halves(): Batch[] {
    const rows = this.list();
    const middle = Math.ceil(rows.length / 2);
    return [rows.slice(0, middle), rows.slice(middle)].map((half) => Batch.of(half, this.doubtful));
  }

  ready(): Promise<unknown> {
    return Promise.all(this.spans.map(({ encoded }) => encoded.ready));
  }

  /** Puts the request's body together at the start of `buffer`. */
  bodyIn(buffer: Buffer): Buffer {
    let at = 0;
    for (const { encoded, from, to } of this.spans) {
      const piece = encoded.bytes.subarray(startOf(encoded, from), encoded.ends[to - 1]);
      buffer.set(piece, at);
      at += piece.length;
    }
    return buffer.subarray(0, at);
  }
}
