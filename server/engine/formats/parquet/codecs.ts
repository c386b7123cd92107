/**
 * Decompression outside parquet-wasm, for the two kinds of page that it serves badly. One of tens of megabytes,
 * as DuckDB writes for text, it would hold three times over in memory that never shrinks. For a tiny one, the
 * call costs more than the work.
 */
import type { CompressionCodec } from 'hyparquet';
import { decompressLz4, decompressLz4Raw, decompressZstd } from 'hyparquet-compressors';
import { snappyUncompress } from 'hyparquet/src/snappy.js';
import zlib from 'zlib';

/** `undefined` leaves the page to parquet-wasm, which reads rarer forms and says what is wrong with a bad one. */
export function inflateOutside(
  bytes: Uint8Array,
  codec: CompressionCodec,
  size: number,
): Uint8Array | undefined {
  try {
    const content = decompress(bytes, codec, size);
    return content?.length === size ? new Uint8Array(content.buffer, content.byteOffset, size) : undefined;
  } catch {
    return undefined;
  }
}

function decompress(bytes: Uint8Array, codec: CompressionCodec, size: number): Uint8Array | undefined {
  // So that zlib fills one buffer, instead of joining many.
  const oneBuffer = { chunkSize: Math.max(size, zlib.constants.Z_MIN_CHUNK), maxOutputLength: size };
  switch (codec) {
    case 'GZIP':
      return zlib.gunzipSync(bytes, oneBuffer);
    case 'BROTLI':
      return zlib.brotliDecompressSync(bytes, oneBuffer);
    case 'ZSTD':
      // Node has its own, far faster, since 22.15.
      if ('zstdDecompressSync' in zlib && typeof zlib.zstdDecompressSync === 'function') {
        return zlib.zstdDecompressSync(bytes, oneBuffer);
      }
      // The library compares its output with `== 1`, which would spell all of it out as a string.
      return decompressZstd(bytes, Object.assign(new Uint8Array(size), { [Symbol.toPrimitive]: () => 0 }));
    case 'LZ4':
      return decompressLz4(bytes, size);
    case 'LZ4_RAW':
      return decompressLz4Raw(bytes, size);
    case 'SNAPPY': {
      const content = new Uint8Array(size);
      snappyUncompress(bytes, content);
      return content;
    }
  }
}
