/** What the ledger stores. Users keep this for good: any change needs a new version and a migration. */
import type { LoadRequest } from '../../../common/options';
import type { Field } from '../../../common/plan';
import type { FileReport, Note, RunSummary } from '../../../common/report';
import { digest } from '../basics/digest';
import type { SeqNos } from '../opensearch/probe';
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

/** A wish to cancel, for the process that has the run. */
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
  load: string;
  path: string;
  place: SourceRef;
  plan: string;
  part: Pick<Part, 'stamp' | 'constants' | 'processing' | 'read'>;
}

export interface FileResult {
  /** The same file and index have the same key when a run goes on. */
  key: string;
  report: FileReport;
  /** Rows that were not written, since other documents had their ids. */
  taken?: number;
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

/** What one path has given to one index. A data set has one record, whichever piece of it was picked. */
export interface SourceRecord {
  kind: 'source';
  index: string;
  location: string;
  versions: Version[];
}

/** A content that a file, or a part of a data set, has had. */
export interface Version {
  relativePath: string;
  /** While the stamp stays the same, the file is not read again to hash it. */
  stamp: string;
  hash: string;
  /** Where processors ran: its hash before them, and what they were. */
  origin?: string;
  recipe?: string;
  load: string;
  /** Set where it was loaded under another source record, as a lone file or with another data set. */
  source?: string;
  /**
   * The content last seen, earlier content that stays, earlier content that is to be removed, or the content that
   * a flow last moved or deleted from here.
   */
  role: 'current' | 'appended' | 'replacing' | 'departed';
}

/** One file's content in one index. Its blocks hold the state of each row. */
export interface LoadRecord {
  kind: 'load';
  index: string;
  identity: string;
  idField?: string;
  /** A digest of the options that its first rows were written with. */
  shaping?: string;
  /** A run with an id column and no upsert has had it, so its `existing` rows may never have been written. */
  yieldsIds?: true;
  path: string;
  rows: number;
  at: number;
  /** The sources that want these rows. A replace removes them only when no other does. */
  sources: string[];
  /** The indices behind `index`. When none of them is left, `epoch` rises and older blocks count as empty. */
  uuids: string[];
  epoch: number;
  /** The runs that wrote rows. A block refers to them by position. */
  runs: string[];
  /** When each of those runs last finished with this file, by run. */
  finished: Record<string, SeqNos>;
  /** When every recorded row was last found in the index. */
  provenAt?: SeqNos;
  /** The lease. Rows before `reach` may have been written after `since` with no answer recorded. */
  open?: { run: string; since: SeqNos; reach: number };
}

export interface BlockRecord {
  kind: 'block';
  epoch: number;
  /** Each of these is deflated, then base64: a byte a row, a little-endian uint16 a row, and JSON. */
  states: string;
  writers: string;
  ids?: string;
  responses?: string;
  reasons: string[];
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
  source: (index: string, location: string) => `source:${digest(index, location)}`,
  load: (index: string, identity: string, idField?: string) => `load:${digest(index, identity, idField)}`,
  block: (load: string, block: number) => `${load}:${block}`,
};
