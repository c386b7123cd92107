/** What the ledger stores of syncs. Users keep this for good: any change needs a new version and a migration. */
import type { Note } from '../../../common/report';
import { digest } from '../basics/digest';
import type { SeqNos } from '../opensearch/index_probe';
import type { BlockRecord } from './records';

/** An index or alias that syncs know by this name. */
export interface SyncNameRecord {
  kind: 'sync_name';
  /** The `index` of its `SyncRecord`. It is another name for an alias, and for an index that is a copy. */
  home?: string;
  /** The run that has the lease, while that run is alive. */
  holder?: string;
  /** For an alias: the indices that swaps made for it and have not removed, and the one that it has yet to move to. */
  built: string[];
  building?: string;
}

/**
 * A pass compares the source with the index once, and ends by storing an inventory of the whole index. It stores
 * each block before it sends that block's rows, so the blocks of a pass that never ended say what it may have written.
 */
export interface SyncRecord {
  kind: 'sync';
  index: string;
  /** How the ids start that it gives to rows with no key. */
  identity: string;
  /** How many passes have begun. */
  passes: number;
  inventory?: StoredInventory;
  /** The last run that changed the index, and was not undone. */
  latest?: { generation: number; run: string };
  /** The generations that were undone. What they created does not count as recorded. */
  undone: number[];
  removing?: Removing;
}

export interface StoredInventory {
  pass: number;
  /** How many `SyncPageRecord`s list its parts. */
  pages: number;
  /** The key's columns. */
  key: string[];
  /** The index changes documents, as a pipeline does, so its sources cannot be compared with the digests. */
  transformed: boolean;
  /** The inventory is true of the index as of these. Restoring a snapshot over it starts a new `history`. */
  seqNos: SeqNos;
  history?: string;
}

/** A run's turn at an index. Each document is tagged with the generation that wrote it. */
export interface SyncGenerationRecord {
  kind: 'sync_generation';
  index: string;
  generation: number;
  run: string;
  previous?: SyncRecord['latest'];
  /** For a swap: the alias, and the index that it led to before. */
  swap?: { alias: string; previous?: string };
}

/** The rows of one file, in order. One with no `file` lists the documents that are no row of the source. */
export interface SyncPart {
  pass: number;
  number: number;
  blocks: number;
  rows: number;
  file?: {
    path: string;
    location?: string;
    bytes: number;
    /** While this stays the same, so do its documents. Unset if it was not read to its end. */
    fingerprint?: string;
    filtered: number;
    rejected: number;
    notes: Note[];
  };
}

export interface SyncPageRecord {
  kind: 'sync_page';
  index: string;
  pass: number;
  parts: SyncPart[];
}

/** Consecutive rows of a part. See sync_block.ts. */
export interface PackedRows {
  first: number;
  rows: number;
  packed: string;
  /** The offsets of rows that were sent, and that the index rejected or dropped. */
  unwritten?: number[];
}

export interface SyncBlockRecord extends PackedRows {
  kind: 'sync_block';
  index: string;
  pass: number;
  /** Its part: see `partKey`. */
  identity: string;
  generation: number;
  keyed: boolean;
}

/** History: a run's rejected rows among 10,000 of a file. */
export interface SyncRejectsRecord {
  kind: 'sync_rejects';
  run: string;
  first: number;
  rows: number;
  block: BlockRecord;
}

export const partKey = ({ pass, number }: Pick<SyncPart, 'pass' | 'number'>) => `${pass}.${number}`;

export const syncRecordId = {
  name: (name: string) => `sync_name:${digest(name)}`,
  sync: (index: string) => `sync:${digest(index)}`,
  generation: (index: string, generation: number) => `sync_generation:${digest(index)}:${generation}`,
  page: (index: string, pass: number, page: number) => `sync_page:${digest(index)}:${pass}:${page}`,
  block: (index: string, part: Pick<SyncPart, 'pass' | 'number'>, block: number) =>
    `sync_block:${digest(index)}:${partKey(part)}:${block}`,
  rejects: (run: string, file: string) => `sync_rejects:${run}:${digest(file)}`,
};

/** A run whose unfinished pass has begun to remove documents. With these counts, it can tell how many when it goes on. */
export interface Removing {
  run: string;
  /** What it had removed before, the documents that had gone without it, and those of others that were to go. */
  before: number;
  gone: number;
  others: number;
}
