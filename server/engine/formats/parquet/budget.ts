/** How much memory reading may take. None of it depends on the size of a file or of a row group. */
import { MB } from '../../../../common/units';

export interface Budget {
  /** Decoded values that wait for a batch: of one column, and of all together. */
  windowBytes: number;
  allWindowsBytes: number;
  /** Decompressed pages and dictionaries that are kept between windows. */
  cacheBytes: number;
  batchBytes: number;
  /** What a sample may decompress. Counting bytes, not time, keeps it repeatable. */
  sampleBytes: number;
}

export const BUDGET: Budget = {
  windowBytes: 2 * MB,
  allWindowsBytes: 12 * MB,
  cacheBytes: 64 * MB,
  batchBytes: 4 * MB,
  sampleBytes: 64 * MB,
};

/** The page cache that the columns of one row group share. */
export interface CacheBudget {
  used: number;
  readonly max: number;
}

/** Loading large pages again and again takes about as much memory as keeping this many. */
const LARGE_PAGES_CACHED = 2.5;
/** What is not kept is read in windows this much larger, and never loaded more often than this. */
const WINDOW_GROWTH = 4;
const MAX_LOADS = 32;

/**
 * A page or a dictionary, cached while the budget lasts and otherwise loaded at each use. Thousands of
 * columns with a megabyte each then cost time instead of memory.
 */
export class Cached<T> {
  private value?: T;

  constructor(
    private readonly cache: CacheBudget,
    private readonly bytes: number,
    private readonly load: () => Promise<T>,
  ) {}

  get held(): boolean {
    return this.value !== undefined;
  }

  /** How much to decode at once, for a column whose own window is `window`. */
  windowFor(window: number): number {
    return this.held ? window : Math.max(window * WINDOW_GROWTH, this.bytes / MAX_LOADS);
  }

  async get(window: number): Promise<T> {
    if (this.value !== undefined) return this.value;
    const { cache, bytes } = this;
    const value = await this.load();
    if (bytes <= window || cache.used + bytes <= Math.max(cache.max, bytes * LARGE_PAGES_CACHED)) {
      cache.used += bytes;
      this.value = value;
    }
    return value;
  }

  /** Returns what was kept. */
  drop(): T | undefined {
    const { value } = this;
    if (this.held) this.cache.used -= this.bytes;
    this.value = undefined;
    return value;
  }
}
