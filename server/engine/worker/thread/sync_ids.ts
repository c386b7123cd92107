/** Holds the ids of millions of documents in eight bytes of memory each. */
import { randomInt } from 'crypto';
import { closeSync, readSync, writeFileSync } from 'fs';
import { Problem } from '../../../../common/problem';
import { formatCount } from '../../../../common/wording';
import { equals, LF } from '../../basics/ascii';
import { ID_ALPHABET, IDENTITY_LENGTH, ROW_DIGITS } from '../../documents/ids';
import type { BlockWriter } from '../../ledger/sync_block';
import { openUnnamedFile } from './scratch';
import { hash64 } from './sync_hash';

export interface IdCoder {
  /** Puts two words that stand for this id into `result`. */
  encode(bytes: Buffer, view: DataView, from: number, to: number, result: Int32Array): void;
}

/** For rows with a key, which spell their own ids. The seed is new each time, so a collision does not recur. */
export class HashedIds implements IdCoder {
  private readonly seed = randomInt(2 ** 31);

  encode(_: Buffer, view: DataView, from: number, to: number, result: Int32Array): void {
    hash64(view, from, to, this.seed, result);
  }
}

const DIGITS = Buffer.from(ID_ALPHABET);
const DIGIT_VALUES = new Int8Array(256).fill(-1);
DIGITS.forEach((digit, value) => (DIGIT_VALUES[digit] = value));
const NO_NUMBER = -1;
const MOST_PREFIXES = 1_000_000;

/** For rows with no key, whose ids must be spelled again. An id is a prefix that many share, and a number. */
export class NumberedIds implements IdCoder {
  private readonly positions = new Map<string, number>();
  private readonly prefixes: string[] = [];
  private last = { position: -1, bytes: Buffer.alloc(0) };

  encode(bytes: Buffer, _: DataView, from: number, to: number, result: Int32Array): void {
    const number = to - from === IDENTITY_LENGTH + ROW_DIGITS ? numberAt(bytes, to - ROW_DIGITS) : NO_NUMBER;
    const end = number === NO_NUMBER ? to : to - ROW_DIGITS;
    if (!equals(bytes, from, end, this.last.bytes))
      this.use(this.prefix(bytes.toString('latin1', from, end)));
    result[0] = this.last.position;
    result[1] = number;
  }

  /** The position of a prefix, which has a character for each of its bytes. */
  prefix(text: string): number {
    const known = this.positions.get(text);
    if (known !== undefined) return known;
    if (this.prefixes.length === MOST_PREFIXES) {
      throw new Problem('too_large', {
        code: 'too_many_ids',
        message: `The index has over ${formatCount(MOST_PREFIXES)} documents with ids of their own, which is too many to match by content.`,
        remedies: [
          { label: 'Match by a key', option: 'id' },
          { label: 'Build the index anew', option: 'swap', value: true },
        ],
      });
    }
    this.positions.set(text, this.prefixes.length);
    return this.prefixes.push(text) - 1;
  }

  write(prefix: number, number: number, block: BlockWriter): void {
    if (prefix !== this.last.position) this.use(prefix);
    block.writeId(this.last.bytes, 0, this.last.bytes.length);
    if (number === NO_NUMBER) return;
    for (let at = ROW_DIGITS - 1, rest = number; at >= 0; at--, rest >>= 6)
      block.ids[block.idsEnd + at] = DIGITS[rest & 63];
    block.idsEnd += ROW_DIGITS;
  }

  private use(position: number): void {
    this.last = { position, bytes: Buffer.from(this.prefixes[position], 'latin1') };
  }
}

function numberAt(bytes: Buffer, from: number): number {
  let number = 0;
  for (let at = from; at < from + ROW_DIGITS; at++) {
    const digit = DIGIT_VALUES[bytes[at]];
    if (digit < 0 || number >= 2 ** 24) return NO_NUMBER;
    number = number * 64 + digit;
  }
  return number;
}

const BUFFER_BYTES = 4 * 1024 * 1024;

/** Ids in order, as lines. What does not fit the buffer goes to a temporary file that has no name. */
export class IdList {
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private end = 0;
  private file?: number;
  /** The length of each piece that was written to the file. */
  private readonly pieces: number[] = [];

  add(bytes: Uint8Array, from: number, to: number): void {
    if (this.end + to - from >= BUFFER_BYTES) this.spill();
    const { buffer } = this;
    let at = this.end;
    while (from < to) buffer[at++] = bytes[from++];
    buffer[at] = LF;
    this.end = at + 1;
  }

  /** The ids whose positions pass the test. Each is valid until the next is asked for. */
  *select(test: (position: number) => boolean): Generator<[position: number, id: Buffer]> {
    let position = 0;
    for (const lines of this.read()) {
      for (let from = 0, to = 0; from < lines.length; position++, from = ++to) {
        while (lines[to] !== LF) to++;
        if (test(position)) yield [position, lines.subarray(from, to)];
      }
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }

  private *read(): Iterable<Buffer> {
    const piece = Buffer.allocUnsafeSlow(BUFFER_BYTES);
    let offset = 0;
    for (const length of this.pieces) {
      yield piece.subarray(0, readSync(this.file as number, piece, 0, length, offset));
      offset += length;
    }
    yield this.buffer.subarray(0, this.end);
  }

  private spill(): void {
    this.file ??= openUnnamedFile();
    writeFileSync(this.file, this.buffer.subarray(0, this.end));
    this.pieces.push(this.end);
    this.end = 0;
  }
}
