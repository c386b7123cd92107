/**
 * Pages of tens of megabytes, which DuckDB writes for text, and pyarrow for long values. parquet-wasm would
 * hold each three times over, in memory that never shrinks, so they are decompressed outside it.
 */
import { decompress as decompressZstd } from 'fzstd';
import type { CompressionCodec } from 'hyparquet';
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors';
import { snappyUncompress } from 'hyparquet/src/snappy.js';
import zlib from 'zlib';

/** `undefined` leaves the page to parquet-wasm, which reads rarer forms and says what is wrong with a bad one. */
export function inflateLarge(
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
  // With room to spare, zlib fills one buffer instead of joining many.
  const oneBuffer = { chunkSize: size + 64, maxOutputLength: size };
  switch (codec) {
    case 'GZIP':
      return zlib.gunzipSync(bytes, oneBuffer);
    case 'BROTLI':
      return zlib.brotliDecompressSync(bytes, oneBuffer);
    case 'ZSTD':
      return decompressZstd(bytes, new Uint8Array(size));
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
