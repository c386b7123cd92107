import type { InputFormat, ReadOptions } from '../../../common/formats';
import type { Constant } from '../columns/schema';
import type { DeclaredColumn } from '../formats/format';
import type { DeletionVector } from './delta/deletion_vectors';
import type { Processing } from './processing';
import type { Guess } from '../formats/text/guess';
import type { FileFacts, StoreAddress } from '../stores/store';

/** What a Delta table says of one of its parts. */
export interface DeltaPart {
  columns: DeclaredColumn[];
  vector?: DeletionVector;
  /** The table has no data file. This part is a file of its log, and stands for its columns with no rows. */
  empty?: boolean;
  /** The table has removed it, or not yet added it. For a flow it then stands for a part with no rows. */
  removed?: boolean;
}

/** `date` leaves the mapping's format open, so it may also be a count of seconds. */
export type ChosenType = 'number' | 'date' | 'isoDate';

/** How a part is read. The caller sets `options`, and planning fills in the rest. */
export interface ReadSettings {
  options?: ReadOptions;
  /** For a preview: see `Opening.glance`. */
  glance?: boolean;
  /** For a conversion: see `Opening.guess`. */
  guess?: Guess;
  /** What the user calls it. An upload or a post is stored under another name. */
  name?: string;
  format?: InputFormat;
  rows?: number;
  /** See `Table.divisible`. */
  divisible?: boolean;
  /** The options that affect its rows, and so their ids. */
  identityOptions?: ReadOptions;
  /** Of delimited text: where its rows start, and how they are written. */
  layout?: string;
  /** The addresses of inferred columns that are read as they were written. */
  asText?: string[];
  /** By address: text or numbers that are read as the type that they are mapped as. */
  asTypes?: Record<string, ChosenType>;
  /** The keys of the fields that the user left out. */
  excluded?: string[];
  /** Set by the scan. */
  delta?: DeltaPart;
}

/** Its stamp may say more than its file's: see stamps.ts. */
export interface Part extends FileFacts {
  /** In the entry's store. */
  path: string;
  /** Inside its data set, also where only this file or its folder was picked. Empty outside data sets. */
  relativePath: string;
  /** Takes the place of `relativePath` in its ids. A shard has the same ids as a lone file. */
  idPath?: string;
  constants: Constant[];
  /** The SHA-256 of the content at this stamp, where it has been read already. */
  hash?: string;
  read?: ReadSettings;
  /** Set by a flow's processors. */
  processing?: Processing;
}

/** What else a data set holds, where a run gets only some of its parts. */
export interface OtherParts {
  /** The relative paths of the parts that have been loaded and are still there. */
  paths: string[];
  /** More parts are to come, so no old rows may be removed yet. */
  awaited: boolean;
}

/** One line of a report: a lone file, or a data set with its files. */
export interface Entry {
  store: StoreAddress;
  /** As reports show it. */
  path: string;
  /** The file's or folder's own name, which gives the default index. */
  name: string;
  /** Its canonical location, whichever root or link led to it. An upload has none. */
  location?: string;
  dataSet: boolean;
  /** Set on one file that was picked out of a table whose log names its files. */
  inTable?: boolean;
  /**
   * Set on a data set and on any piece of one: where the whole is, and which of its parts the entry stands for.
   * Those are the ones at or under the relative path `within` whose names match `filter`.
   */
  whole?: { location: string; within: string; filter?: string; others?: OtherParts };
  parts: Part[];
  /** Why it cannot be loaded. */
  problem?: string;
  /** What the scan has to say of it. */
  notices?: string[];
  /** Set by a flow that would delete it: what it holds that nobody chose to leave out. */
  leftOver?: string;
}
