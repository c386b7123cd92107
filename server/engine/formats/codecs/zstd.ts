/** Zstandard, for every format that reads or writes it. */
import { Cursor } from '../cursor';
import { check, Damage } from '../damage';

export interface Zstd {
  compress(bytes: Uint8Array, level: number): Uint8Array;
  /** Unset where the content is larger than `maxBytes`. */
  decompress(bytes: Uint8Array, maxBytes: number): Uint8Array | undefined;
}

/** From RFC 8878. */
export const MAGIC = 0xfd2fb528;
export const SKIPPABLE_MAGIC = 0x184d2a50;
const MAX_BLOCK_BYTES = 128 * 1024;
export const RLE_BLOCK = 1;
export const CHECKSUM_BYTES = 4;

interface ZstdFrame {
  bytes: Uint8Array;
  /** The decompressed size, where the header states it. */
  size?: number;
  /** The most that its blocks can decompress to. */
  capacity: number;
}

/** The library takes one frame at a time, and allocates whatever its header claims, so headers are read first. */
function* framesOf(bytes: Uint8Array): Iterable<ZstdFrame> {
  for (const cursor = new Cursor(bytes); cursor.at < bytes.length;) {
    const start = cursor.at;
    const magic = cursor.littleEndian(4);
    if ((magic & ~15) === SKIPPABLE_MAGIC) {
      cursor.skip(cursor.littleEndian(4));
      continue;
    }
    check(magic === MAGIC, 'it is not zstandard');
    const flags = cursor.byte();
    const singleSegment = (flags >> 5) & 1;
    cursor.skip(1 - singleSegment + [0, 1, 2, 4][flags & 3]);
    const width = [singleSegment, 2, 4, 8][flags >> 6];
    const size = width > 0 ? cursor.littleEndian(width) + (width === 2 ? 256 : 0) : undefined;
    let capacity = 0;
    for (let header = 0; (header & 1) === 0; capacity += Math.max(MAX_BLOCK_BYTES, header >> 3)) {
      header = cursor.littleEndian(3);
      cursor.skip(((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3);
    }
    if (flags & 4) cursor.skip(CHECKSUM_BYTES);
    check((size ?? 0) <= capacity, 'it claims more than its zstandard blocks can hold');
    yield { bytes: bytes.subarray(start, cursor.at), size, capacity };
  }
}

async function load(): Promise<Zstd> {
  const { init, compress, decompress } = await import('@bokuweb/zstd-wasm');
  await init();
  return {
    compress,
    decompress(bytes, maxBytes) {
      const parts = [];
      for (const frame of framesOf(bytes)) {
        if ((frame.size ?? 0) > maxBytes) return undefined;
        try {
          parts.push(decompress(frame.bytes, { defaultHeapSize: Math.min(frame.capacity, maxBytes) }));
        } catch (error) {
          // After a WASM trap, the thread has to be replaced.
          if (Object(error).name !== 'Error') throw error;
          if (frame.size === undefined && frame.capacity > maxBytes) return undefined;
          throw new Damage('it is not valid zstandard');
        }
        maxBytes -= parts[parts.length - 1].length;
      }
      return parts.length === 1 ? parts[0] : new Uint8Array(Buffer.concat(parts));
    },
  };
}

let loaded: Promise<Zstd> | undefined;

export const loadZstd = () => (loaded ??= load());
