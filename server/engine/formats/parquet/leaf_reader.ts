/** One column chunk, read in whole rows wherever its pages begin and end. */
import { check, refusal } from '../damage';
import { Cached } from './budget';
import { DataPage, type ChunkContext } from './data_page';
import { readDictionary } from './dictionary';
import type { ColumnChunk } from './footer';
import { Pages, type ReadContext } from './pages';
import type { Leaf } from './schema';
import {
  bytesOf,
  merge,
  rowPosition,
  rowStarts,
  sliceEntries,
  split,
  type ColumnSlice,
} from './column_slice';
import { noValues, sizeOf } from './values';

const TOO_MANY_ROWS = 'it has more rows than the footer gives';

export class LeafReader {
  /** The size of what is decoded and not yet taken. */
  bytes = 0;
  private waiting: ColumnSlice;
  /** Rows that start in `waiting`. */
  private starts = 0;
  /** The first row that starts after `waiting`. */
  private row = 0;
  /** Entries in the pages that were opened. */
  private opened = 0;
  /** After an approximate seek, `row` is unknown. */
  private approximate = false;
  private page?: DataPage;
  private ended = false;
  private readonly context: ChunkContext;

  constructor(
    readonly leaf: Leaf,
    readonly chunk: ColumnChunk,
    private readonly groupRows: number,
    window: number,
    reading: ReadContext,
  ) {
    this.context = { leaf, codec: chunk.codec, pages: new Pages(chunk, reading), reading, window };
    this.waiting = { count: 0, values: noValues(leaf.width) };
  }

  /** The rows that can be taken. A row of lists is whole only once the next one has begun. */
  get rows(): number {
    return this.leaf.repetition > 0 && !this.ended ? Math.max(0, this.starts - 1) : this.starts;
  }

  /** Decodes towards `wanted` rows: at least one, and then until the window is half full. */
  async fill(wanted: number, room: number): Promise<void> {
    const { window, reading } = this.context;
    // Topping up copies what waits, so it is put off until half is gone.
    if (this.rows > wanted / 2) return;
    const parts = [this.waiting];
    const entriesPerRow = this.leaf.repetition > 0 ? Math.max(1, this.chunk.levels / this.groupRows) : 1;
    while (this.rows < wanted && (this.rows === 0 || this.bytes < window / 2) && !this.ended) {
      if (this.rows === 0 && this.bytes > room) {
        const limit = reading.limits.pageBytes;
        throw refusal(`One row takes more than the limit of ${limit} bytes to decode (pageBytes).`);
      }
      // The next page may not use the dictionary, and joining the two would copy a large one.
      const { dictionary } = parts[parts.length - 1].values;
      if (this.rows > 0 && !this.page?.left && dictionary && sizeOf(dictionary) > reading.budget.windowBytes)
        break;
      // Steps grow with what was read, to get through a row that is far longer than the others.
      const guess = (wanted - this.starts) * entriesPerRow;
      const entries = this.leaf.repetition > 0 ? Math.ceil(Math.max(guess + 64, this.bytes / 16)) : guess;
      const part = await (await this.currentPage())?.read(entries);
      if (!part) break;
      check(this.starts > 0 || !part.repetition?.[0], 'a list goes on without having begun');
      const starts = rowStarts(part);
      this.advance(starts);
      this.starts += starts;
      this.bytes += bytesOf(part);
      parts.push(part);
    }
    this.waiting = merge(parts);
  }

  take(rows: number): ColumnSlice {
    const [taken, rest] = split(this.waiting, rowPosition(this.waiting, rows), this.leaf);
    // Even an empty slice would keep the whole window alive.
    this.waiting = rest.count > 0 ? rest : { count: 0, values: noValues(this.leaf.width) };
    this.starts -= rows;
    this.bytes = bytesOf(rest);
    return taken;
  }

  /** Goes forward to a row, reading only headers where they tell how many rows a page has. */
  async seek(row: number): Promise<void> {
    if (row < this.row) return void this.take(row - (this.row - this.starts));
    this.take(this.starts);
    if (row === 0) return;
    // The first page comes before any jump, since it may be the dictionary.
    let page = await this.currentPage();
    const landed = await this.context.pages.jump(row);
    if (landed !== undefined) {
      page?.close();
      [this.page, this.row] = [undefined, landed];
    }
    while ((page = await this.currentPage())) {
      this.advance(await page.skipRows(row - this.row));
      if (page.left > 0) return;
    }
  }

  /**
   * Goes forward to the first row that starts `share` of the way through the entries or later. Unlike counting
   * rows of lists, this needs only headers.
   */
  async seekApproximately(share: number): Promise<void> {
    this.approximate = true;
    const decoded = this.opened - (this.page?.left ?? 0);
    let ahead = Math.floor(this.chunk.levels * share) - decoded;
    this.take(rowStarts(sliceEntries(this.waiting, 0, Math.max(0, this.waiting.count + Math.min(0, ahead)))));
    if (this.starts > 0) return;
    for (let page; (page = await this.currentPage());) {
      if (ahead > 0) ahead -= await page.skipEntries(ahead);
      if (page.left > 0) await page.skipRows(0);
      if (page.left > 0) return;
    }
  }

  /** After the last row: the chunk must end where its row group does. */
  async finish(): Promise<void> {
    check(this.approximate || !(await this.currentPage()), TOO_MANY_ROWS);
  }

  private advance(rows: number): void {
    this.row += rows;
    check(this.row <= this.groupRows, TOO_MANY_ROWS);
  }

  private async currentPage(): Promise<DataPage | undefined> {
    const { context } = this;
    while (!this.page?.left) {
      const page = await context.pages.next();
      if (!page) {
        check(
          this.approximate || this.row === this.groupRows,
          `it has ${this.row} rows, but the footer gives ${this.groupRows}`,
        );
        this.ended = true;
        return undefined;
      }
      if (!page.dictionary) {
        this.page = new DataPage(page, context);
        this.opened += page.count;
      } else {
        check(!context.dictionary && !this.page, 'a dictionary comes after the first page');
        context.dictionary = new Cached(context.reading.cache, page.uncompressedBytes, () =>
          readDictionary(page, context),
        );
      }
    }
    return this.page;
  }
}
