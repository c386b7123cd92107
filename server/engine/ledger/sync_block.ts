/**
 * The stored form of a sync's rows: base64 of 8 bytes of digest for each row, and then, deflated, a little-endian
 * uint32 tag for each row and a line with the id of each. An id is spelled as inside a JSON string.
 */
import { deflateRawSync, inflateRawSync } from 'zlib';
import { LF } from '../basics/ascii';
import { bufferOf } from '../basics/bytes';
import { release } from '../basics/release';
import { BLOCK_ROWS } from './block';
import type { PackedRows } from './sync_records';

/** How a document came to be in the inventory. Stored in the ledger: the numbers never change. */
export const Kind = {
  /** The row has no document. */
  none: 0,
  created: 1,
  updated: 2,
  /** It was there already, and equal to the row. */
  found: 3,
  /** No sync wrote it. */
  other: 4,
} as const;

export const tagOf = (generation: number, kind: number) => (generation << 3) | kind;
export const kindOf = (tag: number) => tag & 7;
export const generationOf = (tag: number) => tag >>> 3;

/** So that a block passes a proxy's limit of 1 MB, however long its ids are. */
const MOST_ID_BYTES = 400 * 1024;
/** The longest id and routing, with every character escaped. */
const LONGEST_ID_BYTES = 32 * 1024;

/** A document with routing of its own has that after its id, so that the text still fits into an action line. */
export function idText({ _id, _routing }: { _id: string; _routing?: string }): string {
  return JSON.stringify({ _id, routing: _routing }).slice('{"_id":"'.length, -'"}'.length);
}

export const plainId = (text: string): string => JSON.parse(`{"_id":"${text}"}`)._id;

export interface UnpackedRows {
  /** Two words a row. */
  digests: Int32Array;
  tags: Int32Array;
  ids: Buffer;
}

/** Room for a block in one piece, which can then be freed at once. */
const ZLIB = { level: 1, chunkSize: 512 * 1024 };

const free = ({ buffer }: ArrayBufferView) => release(new Uint8Array(buffer));

/** The rows are valid only within `use`, and are then freed. */
export function withRows<T>({ rows, packed, unwritten = [] }: PackedRows, use: (rows: UnpackedRows) => T): T {
  const bytes = Buffer.from(packed, 'base64');
  const rest = inflateRawSync(bytes.subarray(rows * 8), ZLIB);
  const [digests, tags] = [new Int32Array(rows * 2), new Int32Array(rows)];
  bytes.copy(bufferOf(digests));
  rest.copy(bufferOf(tags));
  for (const offset of unwritten) tags[offset] = Kind.none;
  const result = use({ digests, tags, ids: rest.subarray(rows * 4) });
  [bytes, digests].forEach(release);
  free(rest);
  return result;
}

/** Calls `visit` for each row that has a document, with the range of its id. */
export function eachDocument(
  { tags, ids }: UnpackedRows,
  visit: (offset: number, from: number, to: number) => void,
): void {
  for (let offset = 0, from = 0, to = 0; offset < tags.length; offset++, from = ++to) {
    while (ids[to] !== LF) to++;
    if (tags[offset] !== Kind.none) visit(offset, from, to);
  }
}

export class BlockWriter {
  first = 0;
  rows = 0;
  /** The next row's id is written here, from `idsEnd` on. */
  readonly ids = Buffer.allocUnsafeSlow(MOST_ID_BYTES + LONGEST_ID_BYTES);
  idsEnd = 0;
  private readonly digests = new Int32Array(BLOCK_ROWS * 2);
  private readonly tags = new Int32Array(BLOCK_ROWS);

  get full(): boolean {
    return this.rows === BLOCK_ROWS || this.idsEnd >= MOST_ID_BYTES;
  }

  /** Adds to the next row's id. Ids are short, and `Buffer.copy` costs more than the loop. */
  writeId(bytes: Uint8Array, from: number, to: number): void {
    const { ids } = this;
    let at = this.idsEnd;
    while (from < to) ids[at++] = bytes[from++];
    this.idsEnd = at;
  }

  endRow(tag: number, low = 0, high = 0): void {
    const row = this.rows++;
    this.ids[this.idsEnd++] = LF;
    this.tags[row] = tag;
    this.digests[row * 2] = low;
    this.digests[row * 2 + 1] = high;
  }

  take(): PackedRows {
    const { first, rows } = this;
    const rest = Buffer.concat([bufferOf(this.tags.subarray(0, rows)), this.ids.subarray(0, this.idsEnd)]);
    const deflated = deflateRawSync(rest, ZLIB);
    const whole = Buffer.concat([bufferOf(this.digests.subarray(0, rows * 2)), deflated]);
    const packed = whole.toString('base64');
    [rest, whole].forEach(release);
    free(deflated);
    this.skip();
    return { first, rows, packed };
  }

  /** Starts the next block, and keeps nothing of this one. */
  skip(): void {
    this.first += this.rows;
    this.rows = this.idsEnd = 0;
  }
}
