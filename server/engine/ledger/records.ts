/** What the ledger stores. Users keep this for good: any change needs a new version and a migration. */
import type { LoadRequest } from '../../../common/options';
import type { Field } from '../../../common/plan';
import type { Counts, FileReport, Note, RunSummary } from '../../../common/report';
import { digest } from '../basics/digest';
import type { SeqNos } from '../opensearch/index_probe';
import type { SourceRef } from '../sources/resolver';
import type { Part } from '../sources/entry';

/* History. Retention removes these, by `run`. */

export interface RunRecord extends RunSummary {
  kind: 'run';
  owner: { machine: string; pid: number; instance: string };
  heartbeatAt: number;
}

export interface RequestRecord {
  kind: 'request';
  run: string;
  request: LoadRequest;
  places: SourceRef[];
}

/** A cancel request, read by the process that owns the run. */
export interface CancelRecord {
  kind: 'cancel';
  run: string;
  at: number;
}

/** The latest run of a command line. */
export interface CommandRecord {
  kind: 'command';
  run: string;
}

/** A file with rejected rows: where to read them again. */
export interface RejectSource {
  /** The id of its load record or, for a sync, how the ids of its `SyncRejectsRecord`s start. */
  load: string;
  /** For a sync: the first row of each of those. */
  blocks?: number[];
  path: string;
  place: SourceRef;
  plan: string;
  part: Pick<Part, 'stamp' | 'constants' | 'processing' | 'read'>;
}

/** What the user wants done with a file that has changed. */
export type Choice = Pick<LoadRequest, 'onChange' | 'allowShrink'>;

export interface FileResult {
  /** The same file and index have the same key when a run goes on. */
  key: string;
  report: FileReport;
  /** The paths of a data set's first parts, for the history's search. */
  parts?: string[];
  /** Rows that were not written, since other documents had their ids. */
  taken?: number;
  /** A digest of the content that the run saw. `choice` holds for that content alone. */
  content?: string;
  choice?: Choice;
  /** Rows that the run wrote from an earlier content of the file. They are part of the report's counts. */
  carried?: Pick<Counts, 'created' | 'updated'>;
  rejects: RejectSource[];
}

export interface FilesRecord {
  kind: 'files';
  run: string;
  paths: string[];
  files: FileResult[];
}

export interface PlanRecord {
  kind: 'plan';
  run: string;
  fields: Field[];
}

/* The facts that prevent duplicates. They are never removed. */

/** The contents that one path has had, in every index that it was loaded into. A data set has one for each part. */
export interface FileRecord {
  kind: 'file';
  location: string;
  /** Oldest first. Whether one still has rows is asked of the index. */
  versions: Version[];
  /** Copied from the versions, to search by: each `set`, `text.head` and `keptBy`. */
  sets: string[];
  heads: string[];
  runs: string[];
}

export interface Version {
  /** The name that it was loaded into. With `identity` and `idField`, it leads to the load record. */
  index: string;
  identity: string;
  idField?: string;
  rows: number;
  /** While the stamp stays the same, the file is not read again to hash it. */
  stamp: string;
  hash: string;
  /** Where processors or read options shaped its rows: its hash before them, and what the processors were. */
  origin?: string;
  recipe?: string;
  text?: TextVersion;
  /** The location of the data set, or the folder of parts, that it belongs to. */
  set?: string;
  /** The location of its workbook, if it is a sheet that the user named. */
  workbook?: string;
  /** It came in while earlier content still had rows, and no replace or append has settled that yet. */
  provisional?: true;
  /** The run that appended later content beside it. Undoing that run clears this. */
  keptBy?: string;
  /** A flow moved or deleted the file, or it was rotated away. The next file at the path is a new one. */
  departed?: true;
}

/** A text file's content, inflated and as UTF-8. It is recognised by this when it grows, moves or is compressed. */
export interface TextVersion {
  bytes: number;
  hash: string;
  /** The rest is unset where format 1 recorded the version. A hash of its first lines. */
  head?: string;
  /** The identity that the same text has as a plain file. */
  identity?: string;
  /** A digest of how it was read. */
  reading?: string;
}

/** A path that counts on a load's first `rows` rows. */
export interface LoadSource {
  /** The id of its file record. */
  file: string;
  path: string;
  rows: number;
  /** The runs that first counted on them or wrote some. When all are undone, it counts on nothing. */
  runs: string[];
}

/** One file's content in one index. Its blocks hold the state of each row. */
export interface LoadRecord {
  kind: 'load';
  index: string;
  identity: string;
  idField?: string;
  /** A digest of the options that its first rows were written with. */
  shaping?: string;
  /** The keys of the fields that were left out of its rows. */
  excluded?: string[];
  /** A run with an id column and no upsert has had it, so its `existing` rows may never have been written. */
  yieldsIds?: true;
  path: string;
  rows: number;
  /** Set once the file has grown: the contents whose rows these are, shortest first, by the start of their text hash. */
  growth?: Array<[hash: string, rows: number]>;
  at: number;
  /** The first is the original, and the others are its copies. Rows are removed only when none counts on them. */
  sources: LoadSource[];
  /** The indices that were last seen behind `index`. A restore or a reindex changes them and keeps the rows. */
  uuids: string[];
  /** Rises when the record starts over, with no rows left. Older blocks then count as empty. */
  epoch: number;
  /** The runs that wrote rows or count on them. A block refers to them by position. */
  runs: string[];
  /** With an id column: when each of those runs last finished with this file. */
  finished: Record<string, SeqNos>;
  /** When every recorded row was last found in the index. */
  provenAt?: SeqNos;
  /** The lease. Rows before `reach` may have been written after `since` with no answer recorded. */
  open?: { run: string; since: SeqNos; reach: number };
  /** The lease's run, to search by. */
  holder?: string;
}

export interface BlockRecord {
  kind: 'block';
  epoch: number;
  /** Each of these is deflated, then base64: a byte a row, a little-endian uint16 a row, and JSON. */
  states: string;
  writers: string;
  ids?: string;
  responses?: string;
  /** A byte a row: the state of a rejected row that has had another since. */
  formerStates?: string;
  /** Base64 of a little-endian uint32 a row, 0 where unknown. See `Block`. */
  checksums?: string;
  seqNos?: string;
  reasons: string[];
  /** The positions in `reasons` of those that OpenSearch gave. */
  answered?: number[];
  notes: Note[];
  /** Set while `notes` do not cover all its rows. */
  partlyNoted?: true;
}

export const recordId = {
  run: (run: string) => `run:${run}`,
  request: (run: string) => `request:${run}`,
  cancel: (run: string) => `cancel:${run}`,
  command: (user: string, request: unknown) => `command:${digest(user, request)}`,
  files: (run: string, page: number) => `files:${run}:${page}`,
  plan: (run: string, key: string) => `plan:${run}:${digest(key)}`,
  file: (location: string) => `file:${digest(location)}`,
  load: (index: string, identity: string, idField?: string) => `load:${digest(index, identity, idField)}`,
  block: (load: string, block: number) => `${load}:${block}`,
};
