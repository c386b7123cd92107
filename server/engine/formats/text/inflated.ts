/**
 * Keeps what the type pass inflates in a temporary file, from which the thread then hashes and reads the text.
 * It is only a cache: a file for which there is no room is inflated again.
 */
import type { FileHandle } from 'fs/promises';
import { sum } from '../../basics/collections';
import { Scratch } from '../../stores/local/scratch';

/** For each thread. A smaller file is inflated in less time than a copy is made. */
const KEPT = { bytes: 1024 * 1024 * 1024, files: 64, leastPackedBytes: 64 * 1024, idleMs: 120_000 };
const READ_BYTES = 1024 * 1024;

const copies = new Map<string, Copy>();

class Copy {
  bytes = 0;
  isWhole = false;
  private readonly scratch = new Scratch();
  private file?: FileHandle;
  private readers = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly key: string) {}

  /** False where there is no room for it. */
  async append(chunk: Buffer): Promise<boolean> {
    this.bytes += chunk.length;
    if (sum([...copies.values()], ({ bytes }) => bytes) > KEPT.bytes) return false;
    try {
      await (this.file ??= await this.scratch.loneFile()).appendFile(chunk);
      return true;
    } catch {
      return false;
    }
  }

  finish(): void {
    this.isWhole = true;
    const expire = () => (this.readers > 0 ? this.timer?.refresh() : this.drop());
    this.timer = setTimeout(expire, KEPT.idleMs).unref();
  }

  /** Keeps it until `leave`. */
  enter(): AsyncGenerator<Buffer> {
    this.readers++;
    return this.chunks();
  }

  leave(): void {
    this.readers--;
    this.timer?.refresh();
  }

  async drop(): Promise<void> {
    if (copies.get(this.key) === this) copies.delete(this.key);
    await this.file?.close().catch(() => undefined);
    await this.scratch.remove();
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    for (let at = 0; this.file && at < this.bytes;) {
      const length = Math.min(READ_BYTES, this.bytes - at);
      const { buffer, bytesRead } = await this.file.read(Buffer.allocUnsafeSlow(length), 0, length, at);
      if (bytesRead < length) throw new Error('its inflated copy ends early');
      at += length;
      yield buffer;
    }
  }
}

export type InflatedCopy = Pick<Copy, 'enter' | 'leave'>;

export function inflatedCopyOf(key: string): InflatedCopy | undefined {
  const copy = copies.get(key);
  return copy?.isWhole ? copy : undefined;
}

/** The same chunks. If all of them are read, they are kept under `key`. */
export async function* keepingCopy(key: string, packedBytes: number, chunks: AsyncIterable<Buffer>) {
  const isWorthIt = packedBytes >= KEPT.leastPackedBytes && packedBytes <= KEPT.bytes / 2;
  let copy = isWorthIt && copies.size < KEPT.files && !copies.has(key) ? new Copy(key) : undefined;
  if (copy) copies.set(key, copy);
  try {
    for await (const chunk of chunks) {
      if (copy && !(await copy.append(chunk))) copy = void (await copy.drop());
      yield chunk;
    }
    copy?.finish();
  } finally {
    if (!copy?.isWhole) await copy?.drop();
  }
}
