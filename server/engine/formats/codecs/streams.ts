/** The compressions of a whole text file. */
import { pipeline } from 'stream';
import { createGunzip } from 'zlib';
import type { ByteSource } from '../../stores/store';
import { refusal } from '../damage';
import { MAGIC, SKIPPABLE_MAGIC } from './zstd';

/** Each chunk comes with how much of the file has been used. */
export type Inflating = AsyncGenerator<[chunk: Buffer, usedBytes: number]>;

const INFLATE_BYTES = 256 * 1024;

export function compressionOf(head: Buffer): 'gzip' | 'zstd' | undefined {
  if (head[0] === 0x1f && head[1] === 0x8b) return 'gzip';
  const magic = head.length >= 4 && head.readUInt32LE();
  // pzstd starts with a skippable frame.
  return magic === MAGIC || magic === SKIPPABLE_MAGIC ? 'zstd' : undefined;
}

export async function* gzipChunks(chunks: AsyncIterable<Buffer>): Inflating {
  const gunzip = createGunzip({ chunkSize: INFLATE_BYTES });
  try {
    // An error on either side comes out of the loop.
    for await (const chunk of pipeline(chunks, gunzip, () => {})) yield [chunk, gunzip.bytesWritten];
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw refusal('The file is incomplete: its gzip stream ends early.');
    throw code?.startsWith('Z_') ? refusal(`The file's gzip stream is damaged: ${message}.`) : error;
  }
}

export async function* zstdChunks(source: ByteSource): Inflating {
  yield* (await import('./zstd_stream')).decodeFrames(source);
}
