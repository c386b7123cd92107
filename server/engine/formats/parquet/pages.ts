/** Walks the pages of one column chunk, and reads their bytes. */
import { buf as crc32 } from 'crc-32';
import type { Encoding } from 'hyparquet';
import type { Limits } from '../../../../common/limits';
import type { ByteSource } from '../../stores/store';
import { Cursor, withCachedRange, Truncated } from '../cursor';
import { check, refusal } from '../damage';
import { Encodings, PageTypes } from './hyparquet';
import type { CacheBudget, Budget } from './budget';
import type { ColumnChunk } from './footer';
import { Struct } from './thrift';

/** What the columns of a row group share while it is read. */
export interface ReadContext {
  source: ByteSource;
  limits: Limits;
  budget: Budget;
  cache: CacheBudget;
  /** Bytes decompressed so far, or their equal in other work. */
  effort: { bytes: number };
}

export interface ParquetPage {
  dictionary: boolean;
  /** Where its content starts, after the header. */
  start: number;
  compressedBytes: number;
  uncompressedBytes: number;
  checksum?: number;
  /** Levels, or a dictionary's entries. */
  count: number;
  encoding: Encoding;
  compressed: boolean;
  /** Version 1 names the levels' encodings. Version 2 gives their lengths, and leaves them uncompressed. */
  levels: { version: 1 | 2; repetition: number; definition: number };
}

/** Most headers are a few dozen bytes. One with statistics of long values can take megabytes. */
const HEADER_GUESS = 2048;
const MAX_HEADER_BYTES = 64 * 1024 * 1024;
const HEADER_EFFORT = 4096;

export class Pages {
  private at: number;
  private slack = 0;
  private source: ByteSource;
  /** Unknown after a jump. */
  private levelsLeft: number;

  constructor(
    private readonly chunk: ColumnChunk,
    private readonly reading: ReadContext,
  ) {
    this.at = chunk.start;
    this.source = reading.source;
    this.levelsLeft = chunk.levels;
  }

  async next(): Promise<ParquetPage | undefined> {
    while (this.levelsLeft !== 0 && this.at < this.chunk.end + (this.levelsLeft > 0 ? this.slack : 0)) {
      const headerStart = this.at;
      const header = await this.header();
      const start = this.at;
      this.at += header.count(3, "a page's size");
      const page = this.describe(header, start);
      // parquet-mr before 1.2.9 left the dictionary's header out of the chunk's size.
      if (page?.dictionary) this.slack = start - headerStart;
      else this.levelsLeft -= page?.count ?? 0;
      check(this.at <= this.chunk.end + this.slack, 'a page runs past its column');
      if (page) return page;
    }
  }

  /** Goes to the last page that starts at or before `row`, if an index shows one ahead. Returns its first row. */
  async jump(row: number): Promise<number | undefined> {
    const { offsetIndex, end } = this.chunk;
    if (!offsetIndex) return undefined;
    const { start, length } = offsetIndex;
    check(length <= this.reading.limits.footerBytes, 'the page index is impossibly large');
    const index = new Struct(new Cursor(await this.read(start, length)));
    let [offset, firstRow] = [-1, -1];
    for (const location of index.structs(1)) {
      const [nextOffset, nextRow] = [location.count(1, "a page's offset"), location.count(3, "a page's row")];
      check(nextOffset > offset && nextOffset < end && nextRow >= firstRow, 'the page index is out of order');
      if (nextRow > row) break;
      // Pages that share a first row begin in the middle of it, which an index must not allow.
      if (nextRow === firstRow) return undefined;
      [offset, firstRow] = [nextOffset, nextRow];
    }
    if (offset < this.at) return undefined;
    [this.at, this.levelsLeft] = [offset, NaN];
    return firstRow;
  }

  /** As stored, with its checksum checked. */
  async stored({ start, compressedBytes, uncompressedBytes, checksum }: ParquetPage): Promise<Uint8Array> {
    const bytes = await this.read(start, compressedBytes);
    this.reading.effort.bytes += uncompressedBytes;
    if (checksum !== undefined) {
      check(crc32(bytes) === (checksum | 0), `the page at byte ${start} does not match its checksum`);
    }
    return bytes;
  }

  private read(offset: number, length: number): Promise<Uint8Array> {
    check(offset >= 0 && length >= 0 && offset + length <= this.source.size, 'a page lies outside the file');
    return this.source.read(offset, length);
  }

  private async header(): Promise<Struct> {
    const max = Math.min(this.source.size - this.at, MAX_HEADER_BYTES);
    this.reading.effort.bytes += HEADER_EFFORT;
    for (let guess = HEADER_GUESS; ; guess *= 16) {
      const cursor = new Cursor(await this.read(this.at, Math.min(guess, max)));
      try {
        const header = new Struct(cursor);
        // A small page came along with its header.
        if (guess === HEADER_GUESS) this.source = withCachedRange(this.reading.source, this.at, cursor.bytes);
        this.at += cursor.at;
        return header;
      } catch (error) {
        if (!(error instanceof Truncated) || guess >= max) throw error;
      }
    }
  }

  private describe(header: Struct, start: number): ParquetPage | undefined {
    const type = PageTypes[header.count(1, "a page's type")];
    if (type === 'INDEX_PAGE') return undefined;
    const second = type === 'DATA_PAGE_V2';
    const dictionary = type === 'DICTIONARY_PAGE';
    const detail = type && header.struct(second ? 8 : dictionary ? 7 : 5);
    check(detail, 'a page has no proper header');

    const compressedBytes = this.at - start;
    const compressed = this.chunk.codec !== 'UNCOMPRESSED' && !(second && detail.flag(7) === false);
    const uncompressedBytes = compressed ? header.count(2, "a page's size") : compressedBytes;
    const [largest, { pageBytes }] = [Math.max(compressedBytes, uncompressedBytes), this.reading.limits];
    if (largest > pageBytes) {
      throw refusal(`A page takes ${largest} bytes, over the limit of ${pageBytes} (pageBytes).`);
    }
    const encoding = Encodings[detail.count(second ? 4 : 2, "a page's encoding")];
    check(encoding, 'a page has an unknown encoding');
    return {
      dictionary,
      start,
      compressedBytes,
      uncompressedBytes,
      checksum: header.int(4),
      count: detail.count(1, "a page's value count"),
      encoding,
      compressed,
      levels: second
        ? { version: 2, repetition: detail.count(6, 'a length'), definition: detail.count(5, 'a length') }
        : { version: 1, repetition: detail.int(4) ?? -1, definition: detail.int(3) ?? -1 },
    };
  }
}
