/** What runs report. `--json` prints these same values. Row numbers start at 1. */
import type { LoadRequest } from './options';
import type { Json } from './plan';
import type { Diagnostic } from './problem';
import type { SyncReport } from './sync';

/** In a file that loaded, `rows` is the sum of the others. */
export interface Counts {
  rows: number;
  created: number;
  updated: number;
  existing: number;
  filtered: number;
  rejected: number;
  /** The rest are of upserts, and unset where 0. Rows that another row of their id has won over, or has deleted. */
  superseded?: number;
  /** Rows that deleted a document, and rows that found none to delete. */
  deleted?: number;
  alreadyDeleted?: number;
}

/** The counts that only upserts have, in words. */
export const CHANGE_COUNTS = {
  superseded: 'superseded',
  deleted: 'deleted',
  alreadyDeleted: 'already deleted',
} as const;

export const CHANGE_COUNT_NAMES = Object.keys(CHANGE_COUNTS) as Array<keyof typeof CHANGE_COUNTS>;

export const changeRows = ({ superseded = 0, deleted = 0, alreadyDeleted = 0 }: Counts) =>
  superseded + deleted + alreadyDeleted;

/** Values that are kept in `_source` but deserve a word. */
export type NoteKind =
  | 'not_finite'
  | 'too_long_for_keyword'
  | 'unindexable_shape'
  | 'unindexable_value'
  | 'not_utf8'
  | 'unclear_local_time';

export const NOTE_TEXT: Record<NoteKind, string> = {
  not_finite: 'NaN or infinite: kept, not indexed',
  too_long_for_keyword: 'too long for a keyword: kept, not indexed as one',
  unindexable_shape: 'shapes that OpenSearch cannot index: kept, not indexed',
  unindexable_value: 'outside what the field type can index: kept, not indexed',
  not_utf8: 'not UTF-8: kept as base64',
  unclear_local_time: 'repeated or skipped by a clock change: given the offset from before it',
};

export interface Note {
  field: string;
  kind: NoteKind;
  count: number;
}

export interface FileEvent {
  event:
    'found' | 'read' | 'sent' | 'verified' | 'replaced' | 'held' | 'failed' | 'undone' | 'moved' | 'deleted';
  at: string;
  detail?: string;
}

export type FileStatus =
  | 'waiting'
  | 'loading'
  /** Every row is in, also when all were there before. */
  | 'loaded'
  /** Read to its end, with rejected rows. */
  | 'partial'
  | 'held'
  | 'failed'
  /** The run stopped before this file was finished. */
  | 'stopped'
  | 'undone';

/** One file, or one data set. */
export interface FileReport extends Counts {
  path: string;
  index: string;
  status: FileStatus;
  reason?: string;
  /** `reason` as data. */
  diagnostic?: Diagnostic;
  /** The path of another file with the same content. The rows in the index are that file's, and this one adds none. */
  twin?: string;
  /** Rows of the file's earlier content that a replace removed. */
  removed?: number;
  /** Things worth knowing, such as which lines above a text file's header were skipped. */
  notices?: string[];
  /** Those of `notices` that have remedies, as data. */
  suggestions?: Diagnostic[];
  notes: Note[];
  /** Rejected rows by reason. `lines` are the first few of them, in a text file. */
  reasons: Array<{ reason: string; count: number; lines?: number[] }>;
  events: FileEvent[];
}

export const RUN_STATUSES = [
  'queued',
  'running',
  /** Every row is in, and the index agrees. */
  'succeeded',
  /** Finished, with something rejected, held or failed. */
  'incomplete',
  /** `paused`, `cancelled` and `interrupted` (its process died) can be resumed; so can `failed`. */
  'paused',
  'cancelled',
  'interrupted',
  'failed',
  'undoing',
  'undone',
] as const;

export type RunStatus = (typeof RUN_STATUSES)[number];

export interface IndexProof {
  index: string;
  /** The run's rows that should be in the index, and how many of them are. */
  expected: number;
  found: number;
  /** All documents of the index when the run ended. */
  count: number;
}

export interface RunSummary {
  run: string;
  user: string;
  /** The flow that started it. */
  flow?: string;
  status: RunStatus;
  /** Why it paused or failed, in words and as data. */
  reason?: string;
  diagnostic?: Diagnostic;
  /** Names the files in folders and archives that were not taken. */
  passedOver?: Diagnostic;
  /** What failed was its undo, so the way on is to undo again, not to resume. */
  undoFailed?: boolean;
  /** While it runs. `waiting` is a remark, such as why the cluster is being waited for. */
  progress?: {
    stage: 'scanning' | 'planning' | 'loading' | 'verifying';
    rowsPerSecond: number;
    waiting?: string;
  };
  startedAt: string;
  endedAt?: string;
  totals: Counts;
  fileCount: number;
  /** How many files have each status. */
  statuses: Partial<Record<FileStatus, number>>;
  /** The first few paths. */
  paths: string[];
  indices: string[];
  proofs: IndexProof[];
  undo?: UndoReport;
  /** Set for a sync. Its added, changed and unchanged rows count as `created`, `updated` and `existing`. */
  sync?: SyncReport;
}

export interface RunReport extends RunSummary {
  request: LoadRequest;
  /** In a paged report, those that need attention come first. */
  files: FileReport[];
}

export interface RejectedRow {
  path: string;
  row: number;
  reason: string;
  /** For a row that a text file does not give whole: where it starts, and how. */
  line?: number;
  text?: string;
  /** OpenSearch refused it. Otherwise it was refused before it was sent. */
  sent: boolean;
  /** OpenSearch's answer, which is kept for a run's first 10,000 rejected rows. */
  response?: Json;
  /** The later run that has got it in. */
  loadedBy?: string;
  /** JSON text, read from the source again. Unset once the source is gone or changed. */
  document?: string;
}

export interface UndoReport {
  /** Documents that the run created: to be removed, or removed. */
  documents: number;
  /** What stays: documents that the run overwrote, and ones that something else has written since. */
  overwritten: number;
  changedSince: number;
  /** Documents that stay because another run counts on them, for a copy of the file. */
  shared?: number;
  /** Documents that the run created, and that were no longer in the index. */
  missing?: number;
  /** Old rows that the run removed, in a replace or a sync. They do not come back. */
  replaced: number;
  /** Documents that its change files deleted. They do not come back. */
  deleted?: number;
  /** For a swap: the alias, and the index that it goes back to. With none, the alias is removed. */
  alias?: { name: string; index?: string };
}

export const UNCOMPARED_TEXT = {
  no_checksum: 'an earlier release loaded them, or the index changes documents, as a pipeline does',
  not_written: 'their ids were in the index already, so the load did not write them',
  no_source: 'the index gave no _source for them',
};

export type UncomparedReason = keyof typeof UNCOMPARED_TEXT;

export interface VerifyReport {
  index: string;
  /** Rows that the ledger recorded, and how many of those the index lacks. */
  expected: number;
  missing: number;
  /** With `values`: documents that differ from what was written, and rows whose values could not be compared. */
  altered?: number;
  uncompared?: number;
  uncomparedBy?: Partial<Record<UncomparedReason, number>>;
  /** With `values`: rows that a later load overwrote. That load's row is compared in their place. */
  overwritten?: number;
  /** Loaded rows that a change file has deleted since. They are not `expected`. */
  deleted?: number;
  count: number;
  /** Files with missing or altered rows, each with the first 1,000 of them. */
  files: Array<{
    path: string;
    missing: number;
    rows: Array<{ row: number; id: string }>;
    altered?: number;
    alteredRows?: Array<{ row: number; id: string }>;
    /** A sync has put the file in, so the next one puts these rows right. */
    synced?: boolean;
    /** The run that wrote them, while it is in the history, and its flow. Restoring it puts them back. */
    run?: string;
    flow?: string;
  }>;
  fileCount: number;
}

export interface Origin {
  path: string;
  row: number;
  index: string;
  run: string;
}

export interface TimeSpan {
  field: string;
  from: string;
  to: string;
}

/** An index as it is now. */
export interface IndexView {
  exists: boolean;
  /** Why the name cannot be used. */
  problem?: string;
  count: number;
  mappings: Json;
  /** `source` is JSON text. */
  documents: Array<{ id: string; source: string }>;
  /** The date field that best serves Discover, with the span of its values. */
  time?: TimeSpan;
  /** All that would serve: those that every document has. */
  times?: TimeSpan[];
}
