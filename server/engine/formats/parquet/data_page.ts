/** One data page, read from its start to its end in windows. */
import type { CompressionCodec } from 'hyparquet';
import { release } from '../../basics/release';
import { Cursor } from '../cursor';
import { check } from '../damage';
import { Encodings } from './hyparquet';
import { Cached } from './budget';
import { pageDecompressor } from './codecs';
import { usesDictionary, valueReader, type ValueReader } from './encodings';
import type { ParquetPage, Pages, ReadContext } from './pages';
import { bitsFor, BitPackedDecoder, RleDecoder, type IntegerDecoder } from './rle';
import type { Leaf, Levels } from './schema';
import {
  rowPosition,
  rowStarts,
  sliceEntries,
  valueCount,
  valuePosition,
  type Entries,
  type ColumnSlice,
} from './column_slice';
import { noValues, type Values } from './values';

/** What the pages of one column chunk share. */
export interface ChunkContext {
  leaf: Leaf;
  codec: CompressionCodec;
  pages: Pages;
  reading: ReadContext;
  /** The decoded bytes that this column may hold. */
  window: number;
  dictionary?: Cached<Values>;
}

interface PageContent {
  levels: Uint8Array;
  /** Version 2 compresses the values apart, so rows can be skipped without them. */
  values(): Uint8Array;
  /** What was decompressed. Nothing that is read from the page refers to it. */
  decompressed?: Uint8Array;
}

const SKIP_STEP = 65_536;

export class DataPage {
  /** Entries that were neither returned nor skipped. */
  left: number;
  private readonly content: Cached<PageContent>;
  private readonly values: ValueReader;
  private levels?: Partial<Record<keyof Levels, IntegerDecoder>>;
  private valuesStart = 0;
  /** Levels that were decoded, but lay beyond the window or the skipped rows. */
  private ahead?: Entries;
  private valuesToSkip = 0;

  constructor(
    private readonly page: ParquetPage,
    private readonly chunk: ChunkContext,
  ) {
    const { leaf, reading, dictionary } = chunk;
    this.left = page.count;
    this.content = new Cached(reading.cache, page.uncompressedBytes, () => this.load());
    this.values = valueReader(page, leaf, reading, dictionary);
    // A writer that gives up on its dictionary seldom comes back to it.
    if (!usesDictionary(page)) dictionary?.drop();
  }

  /** At least one entry, and at most `wanted`. */
  read(wanted: number): Promise<ColumnSlice> {
    return this.using(async (content) => {
      const { leaf, dictionary, window: own } = this.chunk;
      const keyed = dictionary && usesDictionary(this.page) ? dictionary.windowFor(own) : 0;
      const window = Math.max(this.content.windowFor(own), keyed);
      // A null takes as much room in a batch as a value does.
      const entries = this.entries(content, Math.min(wanted, Math.ceil(window / Math.max(8, leaf.width))));
      const present = valueCount(entries, leaf);
      if (present === 0) return { ...this.consume(entries), values: noValues(leaf.width) };

      const bytes = content.values();
      if (this.valuesToSkip > 0) this.values.skip(bytes, this.valuesToSkip);
      this.valuesToSkip = 0;
      const values = await this.values.read(bytes, present, window);
      const count = values.count < present ? valuePosition(entries, leaf, values.count) : entries.count;
      return { ...this.consume(entries, count), values };
    });
  }

  /** Passes up to `count` entries, and returns how many that was. A whole page is passed unread. */
  async skipEntries(count: number): Promise<number> {
    if (count >= this.left) return this.consume({ count: this.left }).count;
    if (count === 0) return 0;
    return this.using((content) => {
      for (let left = count; left > 0;) {
        const entries = this.entries(content, Math.min(SKIP_STEP, left));
        left -= this.discard(entries, Math.min(left, entries.count)).count;
      }
      return count;
    });
  }

  /** Passes up to `rows` starts of rows, and stops before the next one. Returns how many it passed. */
  skipRows(rows: number): Promise<number> {
    if (this.chunk.leaf.repetition === 0) return this.skipEntries(rows);
    // A header's own row count is no help: only version 2 has one, and older writers got it wrong.
    return this.using((content) => {
      let passed = 0;
      do {
        const entries = this.entries(content, Math.min(SKIP_STEP, Math.ceil(this.chunk.window / 8)));
        passed += rowStarts(this.discard(entries, rowPosition(entries, rows - passed)));
      } while (this.left > 0 && !this.ahead);
      return passed;
    });
  }

  close(): void {
    const decompressed = this.content.drop()?.decompressed;
    if (decompressed) release(decompressed);
  }

  private async using<T>(work: (content: PageContent) => T | Promise<T>): Promise<T> {
    const content = await this.content.get(this.chunk.window);
    const result = await work(content);
    if (!this.content.held && content.decompressed) release(content.decompressed);
    return result;
  }

  private entries({ levels: bytes }: PageContent, wanted: number): Entries {
    const { leaf } = this.chunk;
    const count = Math.min(wanted, this.left);
    return (
      this.ahead ?? {
        count,
        repetition: this.levels?.repetition?.read(bytes, count, leaf.repetition),
        definition: this.levels?.definition?.read(bytes, count, leaf.definition),
      }
    );
  }

  private discard(entries: Entries, count: number): Entries {
    const skipped = this.consume(entries, count);
    this.valuesToSkip += valueCount(skipped, this.chunk.leaf);
    return skipped;
  }

  private consume(entries: Entries, count = entries.count): Entries {
    this.left -= count;
    this.ahead = count < entries.count ? sliceEntries(entries, count, entries.count) : undefined;
    if (this.left === 0) this.close();
    return sliceEntries(entries, 0, count);
  }

  private async load(): Promise<PageContent> {
    const { page } = this;
    const { pages, codec } = this.chunk;
    const decompress = await pageDecompressor(codec);
    const stored = await pages.stored(page);
    if (page.levels.version === 1 || !page.compressed) {
      const decompressed = page.compressed ? decompress(stored, page.uncompressedBytes) : undefined;
      return this.contentOf(decompressed ?? stored, decompressed);
    }
    this.levels ??= this.findLevels(new Cursor(stored));
    const [rest, size] = [stored.subarray(this.valuesStart), page.uncompressedBytes - this.valuesStart];
    const content: PageContent = {
      levels: stored,
      values: () => (content.decompressed ??= decompress(rest, size)),
    };
    return content;
  }

  /** Apart from `load`, so that the compressed bytes are not kept with it. */
  private contentOf(levels: Uint8Array, decompressed?: Uint8Array): PageContent {
    this.levels ??= this.findLevels(new Cursor(levels));
    const values = levels.subarray(this.valuesStart);
    return { levels, values: () => values, decompressed };
  }

  private findLevels(cursor: Cursor): Partial<Record<keyof Levels, IntegerDecoder>> {
    const { count, levels } = this.page;
    const find = (kind: keyof Levels) => {
      const width = bitsFor(this.chunk.leaf[kind]);
      const runs = (length: number) => new RleDecoder(width, cursor.skip(length), cursor.at);
      if (width === 0) return void cursor.skip(levels.version === 2 ? levels[kind] : 0);
      if (levels.version === 2) return runs(levels[kind]);
      if (Encodings[levels[kind]] === 'RLE') return runs(cursor.littleEndian(4));
      check(Encodings[levels[kind]] === 'BIT_PACKED', 'levels have an unknown encoding');
      return new BitPackedDecoder(width, cursor.skip(Math.ceil((count * width) / 8)));
    };
    const found = { repetition: find('repetition'), definition: find('definition') };
    this.valuesStart = cursor.at;
    return found;
  }
}
