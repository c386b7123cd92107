import { release } from '../../basics/release';
import { check } from '../damage';
import { pageDecompressor } from './codecs';
import type { ChunkContext } from './data_page';
import { PlainReader } from './encodings';
import type { ParquetPage } from './pages';
import type { Values } from './values';
import { decode } from './wasm';

/** The entries of a dictionary page. */
export async function readDictionary(
  page: ParquetPage,
  { pages, reading, codec, leaf }: ChunkContext,
): Promise<Values> {
  const { count, uncompressedBytes } = page;
  const { width, physical } = leaf;
  const minEach = physical === 'BOOLEAN' ? 1 / 8 : width || 4;
  check(count > 0 && count * minEach <= uncompressedBytes, 'a dictionary holds fewer values than it says');
  const bytes = await pages.stored(page);
  const { budget } = reading;
  if (physical === 'BOOLEAN') {
    const compression = { codec, uncompressedBytes };
    return decode(leaf, { bytes, count, encoding: 'PLAIN', compression });
  }

  // Values take less room decoded than stored, so each window can overwrite what it was made from.
  const content = page.compressed
    ? (await pageDecompressor(codec))(bytes, uncompressedBytes)
    : new Uint8Array(bytes);
  const reader = new PlainReader(leaf);
  const offsets = width ? undefined : new Int32Array(count + 1);
  let [done, end] = [0, 0];
  while (done < count) {
    const part = reader.read(content, count - done, budget.windowBytes);
    content.set(part.data, end);
    offsets?.set(part.offsets?.map((offset) => end + offset) ?? [], done);
    done += part.count;
    end += part.data.length;
    release(part.data);
  }
  return { count, width, data: content.subarray(0, end), offsets };
}
