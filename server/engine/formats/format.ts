import type { ReadOptions } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import type { Notice } from '../../../common/problem';
import type { Column } from '../../../common/values';
import type { Batch } from '../columns/batch';
import type { Omissions } from './omissions';
import type { StoredParquet } from './parquet/stored';
import type { Guess, Guessed } from './text/guess';
import type { TextValues } from './text/text_values';
import type { ByteSource } from '../stores/store';

export interface Selection {
  /** Rising positions in `Table.columns`. Default: all. */
  columns?: number[];
  /** The first row (from 0), and the one after the last. What lies outside is not decoded. */
  from?: number;
  to?: number;
}

/** The most that a thread may have to decode before the row that it wants, in a `divisible` table. */
export const DIVISIBLE_BYTES = 4 * 1024 * 1024;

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
 * | json                    | Utf8                                                                           |
 * | uuid                    | FixedSizeBinary(16)                                                            |
 * | list, struct            | List, Struct                                                                   |
 * | map                     | List or Map of Struct(key, value)                                              |
 *
 * A float or decimal may have one child of Utf8: each number as JSON had it, or nothing. Documents keep that text.
 */
export interface Table {
  readonly columns: Column[];
  /** Refused rows count, and blank ones do not. */
  readonly rows: number;
  /** Set where only the start was read (`Opening.glance`): `rows` is an estimate, and later values may widen `columns`. */
  readonly partial?: boolean;
  /** Set where its types are only a guess (`Opening.guess`). It is `partial` too, and its batches take no range of rows. */
  readonly guessed?: Guessed;
  /** A thread that has not seen the file can start at any row at little cost, so several can share the rows. */
  readonly divisible?: boolean;
  /** Sentences on what was found out about the file, such as its separator or a title that was skipped. */
  readonly notices?: Notice[];
  /** Of delimited text: how many lines stand above its first row, and how its fields are written. */
  readonly head?: { lines: number; dialect: string };
  /** How it is read, whether that was given or found out. */
  readonly detected?: ReadOptions;
  /** By address: the text columns whose values are all dates in a usual spelling. */
  readonly textDates?: Map<string, TextValues>;
  /** Of Parquet: how it is stored, for a writer that copies pages. */
  readonly stored?: StoredParquet;
  /** See `PARTITION_NOTE`. */
  readonly partitionNote?: string;
  /** Those of the given options that affect this file's rows. They are part of its identity. */
  readonly readWith?: ReadOptions;
  /** The same rows, with the `inferred` columns at these addresses holding each value as it was written. */
  asWritten?(addresses: string[]): Table;
  /** Rows in order, in batches of a few megabytes, whatever the file's size. */
  batches(selection?: Selection): AsyncIterable<Batch>;
  /**
   * About `rows` rows from across the whole file, the first rows first. The same file gives the same rows.
   * Past those first rows, a list or map in a large file may come from another row than its neighbours.
   */
  sample(rows: number, columns?: Selection['columns']): AsyncIterable<Batch>;
}

/** A column of a table whose schema is kept apart from its files. Its struct members are of this kind too. */
export interface DeclaredColumn extends Column {
  /** The name or the field id that files have for it. Default: its name. */
  storedAs?: string | number;
}

export interface Opening {
  /** The file's own name. Its ending is a hint at the format. */
  name: string;
  /** The same for the same bytes, so that what a pass over the file found can be kept for the next opening. */
  key?: string;
  options: ReadOptions;
  limits: Limits;
  /** Unset where nothing is left out. What is cached under `key` must not depend on it. */
  omissions?: Omissions;
  /** For a preview: a format that must read a file to know it reads only the start of a large one. */
  glance?: boolean;
  /** For a conversion that can start again: text may be read in one pass. */
  guess?: Guess;
  /** For Parquet: the schema of the table that the file belongs to. */
  declared?: DeclaredColumn[];
}

/** Bytes to batches. A format knows nothing of stores, and runs only in workers. */
export interface Format {
  /** Reads only what the columns and the row count need. */
  open(source: ByteSource, opening: Opening): Promise<Table>;
}
