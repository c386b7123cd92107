/** A column's streams. Each is compressed block by block as it fills, and knows where each stride of rows starts. */
import { viewAs } from '../../basics/bytes';
import type { Compress } from '../writing/compressors';
import { lengthOf } from '../writing/grouped_writer';
import { ByteBuffer } from '../writing/byte_buffer';
import { writeByteRuns, writeIntegerRuns } from './rle';

export const STREAM = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5, rowIndex: 6 };

/** zlib and Snappy look no further back than this, so a larger block would only hold more memory. */
export const BLOCK_BYTES = 64 * 1024;
/** Values wait until they take this much, so that small batches do not cut their runs short. */
const WAITING_BYTES = 8 * 1024;

/** `compress` is unset in a file with no compression, whose blocks have no headers. */
export function blocksOf(bytes: Uint8Array, compress: Compress | undefined): Uint8Array[] {
  if (!compress) return [bytes.slice()];
  const blocks = [];
  for (let from = 0; from < bytes.length; from += BLOCK_BYTES) {
    const original = bytes.subarray(from, from + BLOCK_BYTES);
    const compressed = compress(original);
    const stored = compressed.length < original.length ? compressed : original;
    const header = Buffer.allocUnsafe(3);
    header.writeUIntLE(2 * stored.length + Number(stored === original), 0, 3);
    blocks.push(Buffer.concat([header, stored]));
  }
  return blocks;
}

export class Stream {
  /** Bytes that are encoded, and not yet compressed. */
  readonly sink = new ByteBuffer();
  /** For the row index: the position at which each stride starts. */
  readonly marks: number[][] = [];
  private readonly blocks: Uint8Array[] = [];
  private stored = 0;

  constructor(
    readonly kind: number,
    private readonly compress: Compress | undefined,
  ) {}

  get heldBytes(): number {
    return this.stored + this.sink.length;
  }

  /** Compresses the blocks that are full. */
  settle(): void {
    this.store(this.sink.length - (this.sink.length % BLOCK_BYTES));
  }

  mark(): void {
    this.marks.push(this.position());
  }

  close(): Uint8Array[] {
    this.position();
    this.store(this.sink.length);
    return this.blocks;
  }

  /** Encodes what waits, and says where the next value will be. */
  protected position(): number[] {
    this.settle();
    return this.compress ? [this.stored, this.sink.length] : [this.stored + this.sink.length];
  }

  private store(length: number): void {
    if (length === 0) return;
    const blocks = blocksOf(this.sink.bytes.subarray(0, length), this.compress);
    this.blocks.push(...blocks);
    this.stored += lengthOf(blocks);
    this.sink.drop(length);
  }
}

abstract class RunStream extends Stream {
  protected readonly waiting = new ByteBuffer();

  protected abstract encode(): void;

  get heldBytes(): number {
    return super.heldBytes + this.waiting.length;
  }

  settle(): void {
    if (this.waiting.length >= WAITING_BYTES) this.encode();
    super.settle();
  }

  /** A stride starts with a run of its own, so there is nothing in it to skip. */
  protected position(): number[] {
    this.encode();
    return [...super.position(), 0];
  }
}

export class IntegerStream extends RunStream {
  constructor(
    kind: number,
    compress: Compress | undefined,
    private readonly signed = false,
  ) {
    super(kind, compress);
  }

  /** Room for so many values, which the caller fills with two words each. */
  extend(count: number): Int32Array {
    return this.waiting.words(2 * count);
  }

  /** From signed values of one word each. */
  add(values: Int32Array): void {
    const words = this.extend(values.length);
    for (let n = 0; n < values.length; n++) {
      words[2 * n] = values[n];
      words[2 * n + 1] = values[n] >> 31;
    }
  }

  protected encode(): void {
    writeIntegerRuns(this.sink, viewAs(Int32Array, this.waiting.take()), this.signed);
  }
}

export class ByteStream extends RunStream {
  add(values: ArrayLike<number>): void {
    this.waiting.reserve(values.length).bytes.set(values, this.waiting.length);
    this.waiting.length += values.length;
  }

  protected encode(): void {
    writeByteRuns(this.sink, this.waiting.take());
  }
}

/** Takes a 0 or a 1 for each value. Those that do not fill a byte keep waiting, even across a mark. */
export class BitStream extends ByteStream {
  close(): Uint8Array[] {
    this.add(new Uint8Array(-this.waiting.length & 7));
    return super.close();
  }

  protected position(): number[] {
    return [...super.position(), this.waiting.length];
  }

  protected encode(): void {
    const { view, length } = this.waiting;
    const bytes = new Uint8Array(length >> 3);
    // The multiplication moves the lowest bits of four bytes side by side, into the top byte.
    const nibble = (at: number) => Math.imul(view.getInt32(at, true), 0x08040201) >>> 24;
    for (let n = 0; n < bytes.length; n++) bytes[n] = (nibble(8 * n) << 4) | nibble(8 * n + 4);
    writeByteRuns(this.sink, bytes);
    this.waiting.drop(8 * bytes.length);
  }
}
