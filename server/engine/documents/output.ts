import type { NoteKind } from '../../../common/report';
import { viewOf } from '../basics/bytes';
import type { Chunk } from './chunk';

export const CHUNK_BYTES = 1024 * 1024;
const USUAL_CAPACITY = 2 * CHUNK_BYTES;

/** Writers store whole words, and so may touch this many bytes past the last one they mean. */
export const SLACK = 16;

/** Text that is written again and again, held as eight-byte words. */
export class Literal {
  readonly length: number;
  readonly words: number[] = [];

  constructor(text: string) {
    const padded = Buffer.from(text + '\0'.repeat(7));
    this.length = padded.length - 7;
    for (let at = 0; at < this.length; at += 8) this.words.push(padded.readDoubleLE(at));
  }
}

/** Moves words as doubles. That keeps every bit, because no eight bytes of UTF-8 form a NaN. */
export function copyWords(from: DataView, start: number, to: DataView, at: number, length: number): void {
  for (let done = 0; done < length; done += 8) {
    to.setFloat64(at + done, from.getFloat64(start + done, true), true);
  }
}

/** The chunk being written. */
class OutputBuffer {
  bytes = Buffer.allocUnsafeSlow(USUAL_CAPACITY);
  view = viewOf(this.bytes);
  at = 0;
  /** The row's offset in the chunk, and the position that its document must not pass. */
  row = 0;
  rowLimit = 0;
  noteCount = 0;
  private room = USUAL_CAPACITY - SLACK;
  private notes: Chunk['notes'] = [];
  private readonly noteLists = new Map<string, Partial<Record<NoteKind, number[]>>>();
  /** For each note in order, the list that it went into. */
  private readonly noted: number[][] = [];

  /** Makes room for `length` more bytes. Read `bytes` and `view` after it, since it may replace them. */
  reserve(length: number): DataView {
    if (this.at + length > this.room) this.resize(Math.max(this.at + length + SLACK, 2 * this.room));
    return this.view;
  }

  byte(code: number): void {
    this.reserve(1).setUint8(this.at++, code);
  }

  literal({ words, length }: Literal): void {
    const view = this.reserve(length);
    const { at } = this;
    for (let i = 0; i < words.length; i++) view.setFloat64(at + 8 * i, words[i], true);
    this.at = at + length;
  }

  text(text: string): void {
    this.reserve(Buffer.byteLength(text));
    this.at += this.bytes.write(text, this.at);
  }

  textFrom(start: number): string {
    return this.bytes.toString('utf8', start, this.at);
  }

  note(field: string, kind: NoteKind): void {
    let lists = this.noteLists.get(field);
    if (!lists) this.noteLists.set(field, (lists = {}));
    let offsets = lists[kind];
    if (!offsets) this.notes.push({ field, kind, offsets: (offsets = lists[kind] = []) });
    offsets.push(this.row);
    this.noted[this.noteCount++] = offsets;
  }

  /** Takes back what was written and noted since `at` and `noteCount` had these values. */
  rewind(at: number, noteCount: number): void {
    this.at = at;
    while (this.noteCount > noteCount) this.noted[--this.noteCount].pop();
  }

  clear(): void {
    this.at = this.row = this.noteCount = this.noted.length = 0;
    this.notes = [];
    this.noteLists.clear();
    if (this.bytes.length > USUAL_CAPACITY) this.resize(USUAL_CAPACITY);
  }

  take(): Pick<Chunk, 'bytes' | 'notes'> {
    const bytes = new Uint8Array(this.bytes.subarray(0, this.at));
    const notes = this.notes.filter(({ offsets }) => offsets.length > 0);
    this.clear();
    return { bytes, notes };
  }

  private resize(capacity: number): void {
    const bytes = Buffer.allocUnsafeSlow(capacity);
    this.bytes.copy(bytes, 0, 0, this.at);
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.room = capacity - SLACK;
  }
}

/** A chunk is written from start to end without yielding, so all encoders of a thread share one buffer. */
export const out = new OutputBuffer();
