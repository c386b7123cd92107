/**
 * A file on a server, read ahead. A Parquet reader follows many columns at once, each in small steps. So every
 * range that was fetched is cached for a while, and one that is read to its end is followed by one twice as long.
 */
import { sum } from '../../basics/collections';
import { checkRange, closedWhileRead } from '../problems';
import type { FileFacts, OpenFile } from '../store';
import type { Reader } from './server';

const KB = 1024;
const MIN_FETCH_BYTES = 128 * KB;
const MAX_FETCH_BYTES = 8192 * KB;
const CACHE_BYTES = 4 * MAX_FETCH_BYTES;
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
  private readonly ranges = new Set<ByteRange>();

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
      const range = this.rangeAt(at) ?? this.fetch(reader, at, end);
      this.ranges.delete(range);
      const bytes = await this.keep(range);
      const until = Math.min(end, range.end);
      result.set(bytes.subarray(at - range.start, until - range.start), at - offset);
      at = until;
    }
    return result;
  }

  async close(): Promise<void> {
    const { reader } = this;
    this.reader = undefined;
    this.ranges.clear();
    await reader?.close?.();
  }

  private rangeAt(offset: number): ByteRange | undefined {
    for (const range of this.ranges) if (range.start <= offset && offset < range.end) return range;
  }

  private fetch(reader: Reader, from: number, until: number): ByteRange {
    if (this.size <= SMALL_FILE) return { start: 0, end: this.size, bytes: reader.read(0, this.size) };
    const before = this.rangeAt(from - 1);
    const length = Math.max(until - from, MIN_FETCH_BYTES, before ? 2 * (before.end - before.start) : 0);
    const following = [...this.ranges].map(({ start }) => start).filter((start) => start > from);
    const end = Math.min(from + Math.min(length, MAX_FETCH_BYTES), this.size, ...following);
    return { start: from, end, bytes: reader.read(from, end - from) };
  }

  private keep(range: ByteRange): Promise<Uint8Array> {
    const { ranges } = this;
    let excess = sum([...ranges.add(range)], ({ start, end }) => end - start) - CACHE_BYTES;
    for (const oldest of ranges) {
      if (excess <= 0) break;
      ranges.delete(oldest);
      excess -= oldest.end - oldest.start;
    }
    return range.bytes.catch((error) => {
      ranges.delete(range);
      throw error;
    });
  }
}
