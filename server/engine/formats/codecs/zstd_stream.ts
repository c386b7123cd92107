/**
 * A zstd file of any size, block by block. The WASM decoder takes only whole frames, and a file is usually one. fzstd
 * streams, but trusts a frame's window and skips its checksum, so the frames (RFC 8878) are followed here.
 */
import { Decompress } from 'fzstd';
import xxhash from 'xxhash-wasm';
import { bufferOf } from '../../basics/bytes';
import { bufferedReader } from '../../stores/buffered';
import type { ByteSource } from '../../stores/store';
import { refusal } from '../damage';
import { CHECKSUM_BYTES, MAGIC, RLE_BLOCK, SKIPPABLE_MAGIC } from './zstd';

/** The most that fzstd decodes correctly. Levels up to 20 stay within it. */
const MOST_WINDOW_BYTES = 32 * 1024 * 1024;

const incomplete = () => refusal('The file is incomplete: its zstd stream ends early.');
const damaged = (cause: string) => refusal(`The file's zstd stream is damaged: ${cause}.`);

let hasher: ReturnType<typeof xxhash> | undefined;

/** Each chunk comes with how much of the file has been used. */
export async function* decodeFrames(source: ByteSource): AsyncGenerator<[chunk: Buffer, usedBytes: number]> {
  const readAt = bufferedReader(source);
  let at = 0;
  function next(length: number): Promise<Buffer> {
    if ((at += length) > source.size) throw incomplete();
    return readAt(at - length, length);
  }

  async function* frame(magic: Buffer): AsyncGenerator<[Buffer, number]> {
    const [flags] = await next(1);
    const singleSegment = (flags >> 5) & 1;
    const sizeBytes = [singleSegment, 2, 4, 8][flags >> 6];
    const fields = await next(1 - singleSegment + [0, 1, 2, 4][flags & 3] + sizeBytes);
    if (flags & 3) throw refusal('The file is compressed with a zstd dictionary. Unpack it first.');
    const window = singleSegment
      ? fields.reduceRight((size, byte) => size * 256 + byte, 0)
      : 2 ** (10 + (fields[0] >> 3)) * (1 + (fields[0] & 7) / 8);
    if (window > MOST_WINDOW_BYTES)
      throw refusal('The file has a zstd window of over 32 MB, as from --long. Unpack it first.');

    const [hash, output] = [(await (hasher ??= xxhash())).create64(), [] as Buffer[]];
    const decoder = new Decompress((chunk) => void output.push(bufferOf(chunk)));
    for (let start = [magic, Buffer.of(flags), fields], last = false; !last; start = []) {
      const header = await next(3);
      last = (header[0] & 1) === 1;
      const block = await next(((header[0] >> 1) & 3) === RLE_BLOCK ? 1 : header.readUIntLE(0, 3) >> 3);
      const checksum = await next(last && flags & 4 ? CHECKSUM_BYTES : 0);
      try {
        decoder.push(Buffer.concat([...start, header, block, checksum]), last);
      } catch {
        throw damaged('a block cannot be decoded');
      }
      if (flags & 4) for (const chunk of output) hash.update(chunk);
      if (checksum.length > 0 && checksum.readUInt32LE() !== Number(BigInt.asUintN(32, hash.digest())))
        throw damaged('its checksum does not match');
      for (const chunk of output.splice(0)) if (chunk.length > 0) yield [chunk, at];
    }
  }

  while (at < source.size) {
    const magic = await next(4);
    if (magic.readUInt32LE() === MAGIC) {
      yield* frame(magic);
      continue;
    }
    if ((magic.readUInt32LE() & ~15) !== SKIPPABLE_MAGIC) throw damaged('other bytes follow a frame');
    const skipped = (await next(4)).readUInt32LE();
    at += skipped;
  }
  if (at > source.size) throw incomplete();
}
