import { bufferOf } from '../basics/bytes';
import type { ByteSource } from './store';

const AHEAD_BYTES = 256 * 1024;

/** For many small reads at rising offsets, which would each cost a request to a server. Reads share memory. */
export function bufferedReader(source: ByteSource): (offset: number, length: number) => Promise<Buffer> {
  let [start, held]: [number, Buffer] = [0, Buffer.alloc(0)];
  return async (offset, length) => {
    if (offset < start || offset + length > start + held.length) {
      held = bufferOf(
        await source.read(offset, Math.max(length, Math.min(AHEAD_BYTES, source.size - offset))),
      );
      start = offset;
    }
    return held.subarray(offset - start, offset - start + length);
  };
}
