/** How much memory reading may take. None of it depends on the size of a file or of a row group. */
import { MB } from '../../../../common/units';

export interface Budget {
  /** Decoded values that wait for a batch: of one column, and of all together. */
  windowBytes: number;
  allWindowsBytes: number;
  /** Decompressed pages and dictionaries that are kept between windows. */
  keptBytes: number;
  batchBytes: number;
  /** What a sample may decompress. Counting bytes, not time, keeps it repeatable. */
  sampleBytes: number;
}

export const BUDGET: Budget = {
  windowBytes: 2 * MB,
  allWindowsBytes: 12 * MB,
  keptBytes: 64 * MB,
  batchBytes: 4 * MB,
  sampleBytes: 64 * MB,
};

/** What the columns of one row group keep between them. */
export interface Allowance {
  used: number;
  readonly most: number;
}

/** Loading large pages again and again takes about as much memory as keeping this many. */
const LARGE_PAGES_KEPT = 2.5;
/** What is not kept is read in windows this much larger, and never loaded more often than this. */
const WINDOW_GROWTH = 4;
const MOST_LOADS = 32;

/**
 * A page or a dictionary, kept while the allowance lasts and otherwise loaded at each use. Thousands of
 * columns with a megabyte each then cost time instead of memory.
 */
export class Kept<T> {
  private value?: T;

  constructor(
    private readonly allowance: Allowance,
    private readonly bytes: number,
    private readonly load: () => Promise<T>,
  ) {}

  get held(): boolean {
    return this.value !== undefined;
  }

  /** How much to decode at once, for a column whose own window is `window`. */
  windowFor(window: number): number {
    return this.held ? window : Math.max(window * WINDOW_GROWTH, this.bytes / MOST_LOADS);
  }

  async get(window: number): Promise<T> {
    if (this.value !== undefined) return this.value;
    const { allowance, bytes } = this;
    const value = await this.load();
    if (bytes <= window || allowance.used + bytes <= Math.max(allowance.most, bytes * LARGE_PAGES_KEPT)) {
      allowance.used += bytes;
      this.value = value;
    }
    return value;
  }

  /** Returns what was kept. */
  drop(): T | undefined {
    const { value } = this;
    if (this.held) this.allowance.used -= this.bytes;
    this.value = undefined;
    return value;
  }
}
