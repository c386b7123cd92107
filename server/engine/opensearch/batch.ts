/** Rows on their way to the cluster. They stay where the encoder wrote them, and are handled in spans. */
import type { Json } from '../../../common/plan';
import type { SeqNos } from './probe';

/** `rewritten`: the document is there, and an earlier attempt at this same row may have made it. */
export type Outcome = 'created' | 'updated' | 'rewritten' | 'existing' | 'filtered';

/** Encoded rows, and whom to tell what became of each. An offset is a row's position in the parcel. */
export interface EncodedRows {
  bytes: Uint8Array;
  ends: Uint32Array;
  /** Settles when the rows may be sent. */
  ready?: Promise<unknown>;
  /** Set when a process that died may have written these rows, at any time after these marks. */
  doubtfulSince?: SeqNos;
  idAt(offset: number): string;
  /** The same goes for `rows` rows from there on. Default: 1. */
  accepted(offset: number, outcome: Outcome, rows?: number): void;
  rejected(offset: number, reason: string, response?: Json): void;
}

interface Span {
  parcel: EncodedRows;
  from: number;
  to: number;
}

export type Row = [parcel: EncodedRows, offset: number];

const startOf = (parcel: EncodedRows, offset: number) => (offset === 0 ? 0 : parcel.ends[offset - 1]);

export const sizeOf = (parcel: EncodedRows, offset: number) => parcel.ends[offset] - startOf(parcel, offset);

export class Batch {
  rows = 0;
  bytes = 0;
  private readonly spans: Span[] = [];

  /** `doubtful`: these rows were sent before, and no answer says that they were not written. */
  constructor(public doubtful = false) {}

  static of(rows: Row[], doubtful: boolean): Batch {
    const batch = new Batch(doubtful);
    for (const [parcel, offset] of rows) batch.add(parcel, offset);
    return batch;
  }

  add(parcel: EncodedRows, offset: number): void {
    const last = this.spans.at(-1);
    if (last?.parcel === parcel && last.to === offset) last.to++;
    else this.spans.push({ parcel, from: offset, to: offset + 1 });
    this.rows++;
    this.bytes += sizeOf(parcel, offset);
  }

  forEach(visit: (parcel: EncodedRows, offset: number, position: number) => void): void {
    let position = 0;
    for (const { parcel, from, to } of this.spans) {
      for (let offset = from; offset < to; offset++) visit(parcel, offset, position++);
    }
  }

  allCreated(): void {
    for (const { parcel, from, to } of this.spans) parcel.accepted(from, 'created', to - from);
  }

  list(): Row[] {
    const rows: Row[] = [];
    this.forEach((parcel, offset) => rows.push([parcel, offset]));
    return rows;
  }

  halves(): Batch[] {
    const rows = this.list();
    const middle = Math.ceil(rows.length / 2);
    return [rows.slice(0, middle), rows.slice(middle)].map((half) => Batch.of(half, this.doubtful));
  }

  ready(): Promise<unknown> {
    return Promise.all(this.spans.map(({ parcel }) => parcel.ready));
  }

  /** Puts the request's body together at the start of `room`. */
  bodyIn(room: Buffer): Buffer {
    let at = 0;
    for (const { parcel, from, to } of this.spans) {
      const piece = parcel.bytes.subarray(startOf(parcel, from), parcel.ends[to - 1]);
      room.set(piece, at);
      at += piece.length;
    }
    return room.subarray(0, at);
  }
}
