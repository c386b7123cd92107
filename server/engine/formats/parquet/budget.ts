/** How much memory reading may take. None of it depends on the size of a file or of a row group. */

const MB = 1024 * 1024;

export interface Budget {
  /** Decoded values that wait for a batch: of one column, and of all together. */
  windowBytes: number;
  allWindowsBytes: number;
  /** Decompressed pages and dictionaries that are kept between windows. */
  keptBytes: number;
  batchBytes: number;
}

export const BUDGET: Budget = {
  windowBytes: 2 * MB,
  allWindowsBytes: 16 * MB,
  keptBytes: 80 * MB,
  batchBytes: 4 * MB,
};

/** What the columns of one row group may keep between them. */
export interface Allowance {
  bytes: number;
}

/** A page that is not kept is loaded about this often at most, since its windows grow with it. */
const MOST_LOADS = 24;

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

  /** The smallest window that is worth a load. */
  get worthwhileBytes(): number {
    return this.bytes / MOST_LOADS;
  }

  /** What is no larger than the user's window is always kept. */
  async get(window: number): Promise<T> {
    if (this.value !== undefined) return this.value;
    const value = await this.load();
    if (this.allowance.bytes > 0 || this.bytes <= window) {
      this.allowance.bytes -= this.bytes;
      this.value = value;
    }
    return value;
  }

  drop(): void {
    if (this.held) this.allowance.bytes += this.bytes;
    this.value = undefined;
  }
}
