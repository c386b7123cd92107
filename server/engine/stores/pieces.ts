import { createHash } from 'crypto';
import { keepAlive } from '../basics/keep_alive';
import type { ByteSource } from './store';

const PIECE_BYTES = 1024 * 1024;

/** All of a file, each piece with its offset. The next is read while one is used. */
export async function* piecesOf(file: ByteSource, bytes = PIECE_BYTES): AsyncIterable<[number, Uint8Array]> {
  let next: Promise<Uint8Array> | undefined;
  const read = (at: number) => file.read(at, Math.min(bytes, file.size - at));
  try {
    for (let at = 0; at < file.size; at += bytes) {
      const piece = await (next ?? read(at));
      next = at + bytes < file.size ? read(at + bytes) : undefined;
      next?.catch(() => undefined);
      yield [at, piece];
      keepAlive();
    }
  } finally {
    await next?.catch(() => undefined);
  }
}

/** Works on several pieces of `size` bytes at once. After a failure it starts no more, and waits for the rest. */
export async function inParallel(
  size: number,
  { pieceBytes, concurrency }: { pieceBytes: number; concurrency: number },
  work: (offset: number, length: number) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  let next = 0;
  const worker = async () => {
    while (next < size && failures.length === 0) {
      const offset = next;
      next += pieceBytes;
      await work(offset, Math.min(pieceBytes, size - offset)).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
  if (failures.length > 0) throw failures[0];
}

export async function sha256Of(file: ByteSource): Promise<string> {
  const sha256 = createHash('sha256');
  for await (const [, piece] of piecesOf(file)) sha256.update(piece);
  return sha256.digest('hex');
}
