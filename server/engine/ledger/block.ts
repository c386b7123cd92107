/** What became of each of 10,000 rows of a file. */
import { deflateRawSync, inflateRawSync } from 'zlib';
import type { Json } from '../../../common/plan';
import type { Note } from '../../../common/report';
import { bufferOf } from '../basics/bytes';
import type { BlockRecord } from './records';

export const BLOCK_ROWS = 10_000;

/** Stored in the ledger: the numbers never change. From `rejected` on, a state is a reason's position. */
export const State = {
  absent: 0,
  created: 1,
  updated: 2,
  existing: 3,
  filtered: 4,
  /** Written ahead of sending a row with an id column: whether that id was in the index before. */
  creating: 5,
  updating: 6,
  /** The same for a row that deletes, and then what came of it. */
  deleting: 7,
  marking: 8,
  deleted: 9,
  alreadyDeleted: 10,
  /** Another row of its id has won, so it was not sent. */
  superseded: 11,
  rejected: 16,
} as const;

export const isIn = (state: number) => state >= State.created && state <= State.existing;
export const isWritten = (state: number) => state === State.created || state === State.updated;
export const isDeletion = (state: number) => state === State.deleted || state === State.alreadyDeleted;
/** The row has done its work, and has no document. */
export const isSpent = (state: number) => state >= State.deleted && state <= State.superseded;
export const isRejected = (state: number) => state >= State.rejected;

const MOST_REASONS = 50;
/** So that a block passes a proxy's limit of 1 MB, whatever values the responses quote. */
const MOST_RESPONSE_BYTES = 256 * 1024;
export const OTHER_REASONS = 'Other reasons';

const pack = (data: NodeJS.ArrayBufferView | string) => deflateRawSync(data, { level: 1 }).toString('base64');

/** One block after another mostly holds the same bytes, and deflating takes longer than comparing. */
function packerOfRepeats(): (data: Uint8Array | Uint16Array) => string {
  let last: { bytes: Buffer; packed: string } | undefined;
  return (data) => {
    const bytes = bufferOf(data);
    if (!last?.bytes.equals(bytes)) last = { bytes: Buffer.from(bytes), packed: pack(bytes) };
    return last.packed;
  };
}

const [packStates, packWriters] = [packerOfRepeats(), packerOfRepeats()];
const unpack = (text: string) => inflateRawSync(Buffer.from(text, 'base64'));
const unpackJson = <T>(text: string | undefined, empty: T): T =>
  text ? JSON.parse(unpack(text).toString()) : empty;

/** `array` may be longer than what was stored, if the file has grown. */
function filled<T extends Uint8Array | Uint16Array | Uint32Array>(array: T, stored?: Buffer): T {
  stored?.copy(bufferOf(array));
  return array;
}

/** A number for each row, decoded at its first use. */
class Numbers {
  private values?: Uint32Array;

  constructor(
    private readonly rows: number,
    private packed?: string,
  ) {}

  at(offset: number): number {
    return this.values || this.packed ? this.unpacked()[offset] : 0;
  }

  set(offset: number, value: number): void {
    this.unpacked()[offset] = value;
    this.packed = undefined;
  }

  pack(): string | undefined {
    return (this.packed ??= this.values && bufferOf(this.values).toString('base64'));
  }

  private unpacked(): Uint32Array {
    return (this.values ??= filled(new Uint32Array(this.rows), Buffer.from(this.packed ?? '', 'base64')));
  }
}

export const storedSeqNo = (seqNo: number) => (seqNo % 0xffffffff) + 1;

export interface Rejection {
  reason: string;
  /** OpenSearch refused it. Otherwise it was never sent. */
  sent: boolean;
  response?: Json;
}

export class Block {
  readonly states: Uint8Array;
  /** The position, in the load's `runs`, of the run that set each state. */
  readonly writers: Uint16Array;
  /** Of each document as it was sent. Unknown where the index changes documents, as a pipeline does. */
  readonly checksums: Numbers;
  /** With an id column: the `storedSeqNo` of each write, which tells this document from a later one of its id. */
  readonly seqNos: Numbers;
  notes: Note[];
  /** Rows can be found in the index after a crash, but what was noted of them cannot. */
  partlyNoted: boolean;
  private readonly reasons: string[];
  private readonly answered: number[];
  private formerStates?: Uint8Array;
  private readonly responses: Record<number, Json | undefined>;
  private packedIds?: string;
  private unpackedIds?: string[];

  /** `first` is the block's first row in the file, from 0. Methods take offsets from there. */
  constructor(
    readonly first: number,
    readonly rows: number,
    record?: BlockRecord,
  ) {
    this.states = filled(new Uint8Array(rows), record && unpack(record.states));
    this.writers = filled(new Uint16Array(rows), record && unpack(record.writers));
    if (record?.formerStates) this.formerStates = filled(new Uint8Array(rows), unpack(record.formerStates));
    this.checksums = new Numbers(rows, record?.checksums);
    this.seqNos = new Numbers(rows, record?.seqNos);
    this.answered = record?.answered ?? [];
    this.notes = record?.notes ?? [];
    this.partlyNoted = !record || record.partlyNoted === true;
    this.reasons = record?.reasons ?? [];
    this.responses = unpackJson(record?.responses, {});
    this.packedIds = record?.ids;
  }

  /** Only where ids come from a column. */
  get ids(): string[] {
    return (this.unpackedIds ??= Object.assign(
      new Array<string>(this.rows).fill(''),
      unpackJson(this.packedIds, []),
    ));
  }

  setId(offset: number, id: string): void {
    this.ids[offset] = id;
    this.packedIds = undefined;
  }

  set(offset: number, state: number, writer: number): void {
    if (isRejected(this.states[offset]) && !isRejected(state))
      (this.formerStates ??= new Uint8Array(this.rows))[offset] = this.states[offset];
    this.states[offset] = state;
    this.writers[offset] = writer;
  }

  reject(offset: number, writer: number, { reason, sent, response }: Rejection): void {
    const find = (text: string) =>
      this.reasons.findIndex((known, at) => known === text && this.answered.includes(at) === sent);
    const kept = this.reasons.length < MOST_REASONS || find(reason) >= 0 ? reason : OTHER_REASONS;
    let position = find(kept);
    if (position < 0) {
      position = this.reasons.push(kept) - 1;
      if (sent) this.answered.push(position);
    }
    this.set(offset, State.rejected + position, writer);
    if (response) this.responses[offset] = response;
    else delete this.responses[offset];
  }

  /** A row's latest rejection, also if it has got in since. */
  rejection(offset: number): Rejection | undefined {
    const state = isRejected(this.states[offset]) ? this.states[offset] : this.formerStates?.[offset];
    if (!state) return undefined;
    const position = state - State.rejected;
    return {
      reason: this.reasons[position],
      sent: this.answered.includes(position),
      response: this.responses[offset],
    };
  }

  offsets(test: (state: number, writer: number, offset: number) => boolean): number[] {
    const found = [];
    for (let offset = 0; offset < this.rows; offset++) {
      if (test(this.states[offset], this.writers[offset], offset)) found.push(offset);
    }
    return found;
  }

  toRecord(epoch: number): BlockRecord {
    this.packedIds ??= this.unpackedIds && pack(JSON.stringify(this.unpackedIds));
    return {
      kind: 'block',
      epoch,
      states: packStates(this.states),
      writers: packWriters(this.writers),
      ids: this.packedIds,
      responses: this.packResponses(),
      formerStates: this.formerStates && pack(this.formerStates),
      checksums: this.checksums.pack(),
      seqNos: this.seqNos.pack(),
      reasons: this.reasons,
      answered: this.answered,
      notes: this.notes,
      partlyNoted: this.partlyNoted || undefined,
    };
  }

  private packResponses(): string | undefined {
    const offsets = Object.keys(this.responses).map(Number);
    if (offsets.length === 0) return undefined;
    const packed = pack(JSON.stringify(this.responses));
    if (packed.length <= MOST_RESPONSE_BYTES) return packed;
    for (const offset of offsets.slice(offsets.length >> 1)) delete this.responses[offset];
    return this.packResponses();
  }
}
