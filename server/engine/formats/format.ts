import type { RecordBatch } from 'apache-arrow';
import type { Limits } from '../../../common/limits';
import type { Column } from '../../../common/values';
import type { ByteSource } from '../stores/store';

/** `filtered` has a 1 for each row that a flow's processors leave out. Such a row keeps its place and number. */
export type Batch = RecordBatch & { filtered?: Uint8Array };

export interface ReadOptions {
  /** Rising positions in `Table.columns`. Default: all. */
  columns?: number[];
  /** The first row (from 0), and the one after the last. What lies outside is not decoded. */
  from?: number;
  to?: number;
}

/**
 * An open file. Failures are `Problem`s of kind `bad_source` that say what was found and where.
 *
 * A batch holds the chosen columns in order, and its children follow `ValueType` by position; Arrow's own
 * names mean nothing. Its memory stays valid for as long as it is referenced. Any column or child may be a
 * slice, and any leaf may be a Dictionary with Int32 keys. Otherwise values are laid out so:
 *
 * | ValueType               | Arrow                                                                          |
 * | ----------------------- | ------------------------------------------------------------------------------ |
 * | null, boolean           | Null, Bool                                                                     |
 * | integer, float          | Int or Float of that width and sign                                            |
 * | decimal                 | Unscaled: Int32, Int64, Decimal, or big-endian Binary or FixedSizeBinary       |
 * | date                    | 32-bit days                                                                    |
 * | time, duration          | 32- or 64-bit counts of the unit                                               |
 * | timestamp               | 64-bit counts of the unit, or FixedSizeBinary(12) as INT96 (nanos, Julian day) |
 * | interval                | FixedSizeBinary(12): months, days, milliseconds, little-endian                 |
 * | string, bytes, geometry | Utf8, Binary or FixedSizeBinary. A string's bytes are not yet proven UTF-8     |
 * | uuid                    | FixedSizeBinary(16)                                                            |
 * | list, struct            | List, Struct                                                                   |
 * | map                     | List or Map of Struct(key, value)                                              |
 */
export interface Table {
  readonly columns: Column[];
  readonly rows: number;
  /** Rows in order, in batches of a few megabytes, whatever the file's size. */
  batches(options?: ReadOptions): AsyncIterable<Batch>;
  /**
   * About `rows` rows from across the whole file, the first rows first. The same file gives the same rows.
   * Past those first rows, a list or map in a large file may come from another row than its neighbours.
   */
  sample(rows: number, columns?: ReadOptions['columns']): AsyncIterable<Batch>;
}

/** Bytes to batches. A format knows nothing of stores, and runs only in workers. */
export interface Format {
  /** Reads only what the columns and the row count need. */
  open(source: ByteSource, limits: Limits): Promise<Table>;
}
