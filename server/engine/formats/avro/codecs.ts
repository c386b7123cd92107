/** Decompresses a container's blocks, in bounded memory. */
import { buf as crc32 } from 'crc-32';
import { inflateRawSync } from 'zlib';
import type { Problem } from '../../../../common/problem';
import { viewOf } from '../../basics/bytes';
import { codeOf } from '../../basics/system_errors';
import { decompressSnappy, snappySize } from '../codecs/snappy';
import { loadZstd } from '../codecs/zstd';
import { check, Damage, refusal } from '../damage';

/** Unset where the content is larger than `maxBytes`. */
type BlockDecoder = (bytes: Uint8Array, maxBytes: number) => Uint8Array | undefined;

const CRC_BYTES = 4;

export function blockTooLarge(maxBytes: number): Problem {
  return refusal(`The file has a block of over ${maxBytes} bytes (limits.pageBytes).`);
}

const deflate: BlockDecoder = (bytes, maxBytes) => {
  try {
    return inflateRawSync(bytes, { maxOutputLength: maxBytes, chunkSize: 64 * 1024 });
  } catch (error) {
    if (codeOf(error) !== 'ERR_BUFFER_TOO_LARGE') throw new Damage('it is not valid deflate');
  }
};

const snappy: BlockDecoder = (bytes, maxBytes) => {
  if (snappySize(bytes) > maxBytes) return undefined;
  const content = decompressSnappy(bytes.subarray(0, -CRC_BYTES));
  check(crc32(content) === viewOf(bytes).getInt32(bytes.length - CRC_BYTES), 'its checksum does not match');
  return content;
};

const DECODERS = new Map<string, () => BlockDecoder | Promise<BlockDecoder>>([
  ['null', () => (bytes) => bytes],
  ['deflate', () => deflate],
  ['snappy', () => snappy],
  ['zstandard', async () => (await loadZstd()).decompress],
]);

export async function blockDecompressor(codec: string, maxBytes: number) {
  const decode = await DECODERS.get(codec)?.();
  if (!decode) {
    const known = [...DECODERS.keys()].join(', ');
    throw refusal(`The file's codec is "${codec.slice(0, 40)}". Write it with one of: ${known}.`);
  }
  return (bytes: Uint8Array): Uint8Array => {
    const content = decode(bytes, maxBytes);
    if (!content) throw blockTooLarge(maxBytes);
    return content;
  };
}
