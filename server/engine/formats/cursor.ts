import type { ByteSource } from '../stores/store';
import { check, Damage } from './damage';

/** The bytes ended early. Where a length was only guessed, reading more can help. */
export class Truncated extends Damage {
  constructor() {
    super('the data ends in the middle of a value');
  }
}

/** Reads forward, and never past the end. */
export class Cursor {
  constructor(
    readonly bytes: Uint8Array,
    public at = 0,
  ) {}

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    const start = this.at;
    if (!(length >= 0 && start + length <= this.bytes.length)) throw new Truncated();
    this.at += length;
    return start;
  }

  byte(): number {
    return this.bytes[this.skip(1)];
  }

  littleEndian(length: number): number {
    let value = 0;
    for (let place = 0; place < length; place++) value += this.byte() * 256 ** place;
    return value;
  }

  /** Exact up to 2^53, which no true count or offset reaches. */
  varint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      check(scale <= 2 ** 63, 'a number does not end');
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  zigzag(): number {
    const folded = this.varint();
    return folded % 2 ? -(folded + 1) / 2 : folded / 2;
  }
}

/** `source`, answering from memory what lies within `bytes`, which were read from it at `start`. */
export function withCachedRange(source: ByteSource, start: number, bytes: Uint8Array): ByteSource {
  return {
    size: source.size,
    read: async (offset, length) =>
      offset >= start && offset + length <= start + bytes.length
        ? bytes.subarray(offset - start, offset - start + length)
        : source.read(offset, length),
  };
}
