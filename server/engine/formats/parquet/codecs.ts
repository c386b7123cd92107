/** Decompresses pages, with one decoder for each codec. */
import { brotliDecompressSync, constants, gunzipSync } from 'zlib';
import type { CompressionCodec } from 'hyparquet';
import { messageOf } from '../../../../common/problem';
import { viewAs } from '../../basics/bytes';
import { release } from '../../basics/release';
import { decompressSnappy, snappySize } from '../codecs/snappy';
import { loadZstd } from '../codecs/zstd';
import { check, Damage, SHORT_PAGE } from '../damage';
import { decompressInWasm } from './wasm';

/** `size` is what the page's header gives. Unset where the content has another size. */
type Decoder = (bytes: Uint8Array, size: number) => Uint8Array | undefined;

function fromZlib(decompress: typeof gunzipSync): Decoder {
  return (bytes, size) => {
    try {
      // With this chunk size, zlib fills one buffer instead of joining many.
      const chunkSize = Math.max(size, constants.Z_MIN_CHUNK);
      return viewAs(Uint8Array, decompress(bytes, { chunkSize, maxOutputLength: size }));
    } catch (error) {
      throw new Damage(`a page cannot be decoded (${messageOf(error)})`);
    }
  };
}

async function decoderFor(codec: CompressionCodec): Promise<Decoder> {
  switch (codec) {
    case 'SNAPPY':
      return (bytes, size) => (snappySize(bytes) === size ? decompressSnappy(bytes) : undefined);
    case 'ZSTD':
      return (await loadZstd()).decompress;
    case 'GZIP':
      return fromZlib(gunzipSync);
    case 'BROTLI':
      return fromZlib(brotliDecompressSync);
    default:
      // LZ4, of which Parquet has three framings.
      return (bytes, size) => decompressInWasm(bytes, codec, size);
  }
}

/** The returned function frees its input. */
export async function pageDecompressor(codec: CompressionCodec) {
  const decode = await decoderFor(codec);
  return (bytes: Uint8Array, size: number): Uint8Array => {
    check(size > 0, SHORT_PAGE);
    const content = decode(bytes, size);
    check(content?.length === size, 'a page is not as long as its header says');
    release(bytes);
    return content;
  };
}
