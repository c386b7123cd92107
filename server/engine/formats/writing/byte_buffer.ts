import { viewAs } from '../../basics/bytes';

/** From this length on, one call to copy is quicker than a loop. */
const LONG_COPY = 48;

/** A growable buffer. A hot loop calls `reserve`, writes to `bytes` or `view`, and moves `length`. */
export class ByteBuffer {
  bytes = new Uint8Array(0);
  view = new DataView(this.bytes.buffer);
  length = 0;

  reserve(room: number): this {
    if (this.length + room <= this.bytes.length) return this;
    const larger = new Uint8Array(Math.max(2 * this.bytes.length, this.length + room, 64));
    larger.set(this.written);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
    return this;
  }

  /** Valid until the next write. */
  get written(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  /** Empties it. The result is valid until the next write. */
  take(): Uint8Array {
    const { written } = this;
    this.length = 0;
    return written;
  }

  /** Forgets the first `count` bytes. */
  drop(count: number): void {
    this.bytes.copyWithin(0, count, this.length);
    this.length -= count;
  }

  /** Adds `count` words, for the caller to fill. Only for a buffer that holds nothing but words. */
  words(count: number): Int32Array {
    const { bytes, length } = this.reserve(4 * count);
    this.length += 4 * count;
    return new Int32Array(bytes.buffer, length, count);
  }

  byte(value: number): void {
    this.reserve(1).bytes[this.length++] = value;
  }

  append(source: ArrayBufferView): void {
    this.reserve(source.byteLength).bytes.set(viewAs(Uint8Array, source), this.length);
    this.length += source.byteLength;
  }

  copy(source: Uint8Array, from: number, to: number): void {
    const { bytes } = this.reserve(to - from);
    let at = this.length;
    this.length += to - from;
    if (to - from >= LONG_COPY) bytes.set(source.subarray(from, to), at);
    else while (from < to) bytes[at++] = source[from++];
  }

  /** Seven bits a byte, lowest first, of an unsigned number in two words. */
  varint(low: number, high = 0): void {
    const { bytes } = this.reserve(10);
    while (high !== 0 || low >>> 7 !== 0) {
      bytes[this.length++] = low | 0x80;
      low = (low >>> 7) | (high << 25);
      high >>>= 7;
    }
    bytes[this.length++] = low;
  }
}
