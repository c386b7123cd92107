/** What the host and the threads tell each other about text that is read in one pass. See `one_pass.ts`. */

/** How a file is opened for one pass. */
export interface Guess {
  /** How much of its start the types are taken from. */
  bytes: number;
  /** The table's batches hold the rows that start in these bytes of the text. Default: all. */
  span?: TextSpan;
  /** What was found in each span so far. The table then has the types that these show, and is not for reading. */
  seen?: Seen[];
  /** The spans that were `seen` reach the end of the file. */
  complete?: boolean;
}

export interface TextSpan {
  from: number;
  to: number;
  /** A row is known to start at `from`. Otherwise the first row is sought, and a quoted line may be taken for it. */
  exact?: boolean;
}

/** What was found in the rows from byte `start` to byte `end`, as data that can be sent to another thread. */
export interface Seen {
  start: number;
  end: number;
  rows: number;
  lines: number;
  found: unknown;
}

/** What a table tells of a guess. */
export interface Guessed {
  /** All but its columns that decides which values are read from the text. */
  reading: string;
  /** Where its rows start, and whether a span can be reached without reading all before it. */
  start: number;
  seekable: boolean;
  /** Of the batches once they are read, or else of all spans in `Guess.seen`. */
  seen?: Seen;
}
