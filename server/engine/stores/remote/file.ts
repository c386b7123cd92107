/**
 * A file on a server, read ahead. A Parquet reader follows many columns at once, each in small steps. So every
 * stretch that was fetched is kept a while, and one that is read to its end is followed by one twice as long.
 */
import { sum } from '../../basics/collections';
import { checkRange, closedWhileRead } from '../problems';
import type { FileFacts, OpenFile } from '../store';
import type { Reader } from './server';

const KB = 1024;
const SHORTEST = 128 * KB;
const LONGEST = 8192 * KB;
const KEPT_BYTES = 4 * LONGEST;
/** A file up to this size takes one request. */
export const SMALL_FILE = 1024 * KB;

interface ByteRange {
  start: number;
  end: number;
  bytes: Promise<Uint8Array>;
}

export class RemoteFile implements OpenFile {
  readonly size: number;
  readonly stamp: string;
  /** In the order of their last use. */
  private readonly stretches = new Set<ByteRange>();

  constructor(
    private reader: Reader | undefined,
    facts: Pick<FileFacts, 'bytes' | 'stamp'>,
  ) {
    this.size = facts.bytes;
    this.stamp = facts.stamp;
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    const { reader } = this;
    if (!reader) throw closedWhileRead();
    checkRange(offset, length, this.size);
    const result = new Uint8Array(length);
    for (let at = offset, end = offset + length; at < end;) {
      const stretch = this.stretchAt(at) ?? this.fetch(reader, at, end);
      this.stretches.delete(stretch);
      const bytes = await this.keep(stretch);
      const until = Math.min(end, stretch.end);
      result.set(bytes.subarray(at - stretch.start, until - stretch.start), at - offset);
      at = until;
    }
    return result;
  }

  async close(): Promise<void> {
    const { reader } = this;
    this.reader = undefined;
    this.stretches.clear();
    await reader?.close?.();
  }

  private stretchAt(offset: number): ByteRange | undefined {
    for (const stretch of this.stretches) if (stretch.start <= offset && offset < stretch.end) return stretch;
  }

  private fetch(reader: Reader, from: number, until: number): ByteRange {
    if (this.size <= SMALL_FILE) return { start: 0, end: this.size, bytes: reader.read(0, this.size) };
    const before = this.stretchAt(from - 1);
    const length = Math.max(until - from, SHORTEST, before ? 2 * (before.end - before.start) : 0);
    const following = [...this.stretches].map(({ start }) => start).filter((start) => start > from);
    const end = Math.min(from + Math.min(length, LONGEST), this.size, ...following);
    return { start: from, end, bytes: reader.read(from, end - from) };
  }

  private keep(stretch: ByteRange): Promise<Uint8Array> {
    const { stretches } = this;
    let excess = sum([...stretches.add(stretch)], ({ start, end }) => end - start) - KEPT_BYTES;
    for (const oldest of stretches) {
      if (excess <= 0) break;
      stretches.delete(oldest);
      excess -= oldest.end - oldest.start;
    }
    return stretch.bytes.catch((error) => {
      stretches.delete(stretch);
      throw error;
    });
  }
}
