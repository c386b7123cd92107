import type { ChangeRules } from '../../../common/plan';
import type { NoteKind } from '../../../common/report';
import type { RefusedRow } from '../columns/batch';

/** What surrounds each document. */
export type Framing =
  /** Nothing: one document a line. */
  | { kind: 'ndjson' }
  /** A bulk action line. Its id is the file's identity and the row number (see `ids.ts`). */
  | { kind: 'bulk'; operation: 'create' | 'index'; identity: string }
  /** A bulk action line. Its id is made of the fields with these keys. `bare` chunks list no ids or checksums. */
  | {
      kind: 'bulk_by_field';
      operation: 'create' | 'index';
      field: string | string[];
      bare?: boolean;
      changes?: ChangeRules;
    };

/** Consecutive rows as bytes that are ready to send. Offsets count rows from `firstRow`. */
export interface Chunk {
  /** From 0. */
  firstRow: number;
  /** Has its own ArrayBuffer, so it can be moved between threads. */
  bytes: Uint8Array;
  /** Where each row ends in `bytes`. A refused row takes no bytes. */
  ends: Uint32Array;
  /** In a bulk request: the checksum of each row's document. */
  checksums?: Uint32Array;
  /** With `bulk_by_field`: each row's id, or the empty string for a refused row. */
  ids?: string[];
  /** With `changes`: each row's `orderKey`, and a 1 for each row that deletes. */
  orders?: string[];
  deletes?: Uint8Array;
  /** Rows that cannot be sent. A reason names the field and never the value, so that reasons group. In a
   * `bare` chunk, each has its `id` where that could be written. */
  refused: Array<RefusedRow & { id?: string }>;
  /** A 1 for each row that a flow's processors leave out. It takes no bytes either. */
  filtered?: Uint8Array;
  /** One offset for each value noted. */
  notes: Array<{ field: string; kind: NoteKind; offsets: number[] }>;
}
