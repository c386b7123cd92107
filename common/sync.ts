/** What a user may ask of a sync, and what a sync reports. */
import * as z from 'zod';
import { loadRequest, planOptions } from './options';
import type { Shards } from './plan';
import type { Diagnostic } from './problem';

export const syncRequest = loadRequest.omit({ onChange: true, plans: true }).extend({
  options: planOptions
    .omit({ operation: true, orderBy: true, deleteWhen: true })
    .extend({ index: z.string() }),
  /** Builds a new index, and moves the alias `options.index` to it. */
  swap: z.boolean().optional(),
  /** Also removes the documents that no sync wrote. */
  removeOthers: z.boolean().optional(),
});

export type SyncRequest = z.infer<typeof syncRequest>;

/** What a sync does besides writing its files' rows. */
export interface SyncReport {
  /** Documents whose rows have left the source. */
  removed: number;
  /** More of those, which stay because a row was rejected or a file could not be read. */
  kept: number;
  /** Documents that no sync wrote, and that stay. */
  others: number;
  /** A sync's documents that something else had edited or deleted. */
  drifted: number;
  /** Files that had not changed since the last sync, and were not read. */
  unread: number;
  /** With `swap`, once the alias has moved: the index that it leads to, and the one before. */
  swapped?: { index: string; previous?: string };
  notices: Diagnostic[];
}

/** Values and documents are JSON text, so that no digit is lost. */
export interface DifferenceExamples {
  added: Array<{ path: string; row: number; document: string }>;
  changed: Array<{
    path: string;
    row: number;
    id: string;
    /** Only those that differ. A side that lacks the field is unset. */
    fields: Array<{ name: string; before?: string; after?: string }>;
  }>;
  removed: Array<{ id: string; document: string }>;
}

/** What a sync would do now. Rows that OpenSearch would refuse are not known, and count as added or changed. */
export interface Difference extends Omit<SyncReport, 'swapped'> {
  index: string;
  added: number;
  changed: number;
  unchanged: number;
  filtered: number;
  rejected: number;
  examples: DifferenceExamples;
  /** Set where it would create an index, as every swap does. */
  shards?: Shards;
  /** Why the sync would write nothing. */
  held?: Diagnostic;
  /** The files that cannot be read, or that have rejected rows. */
  problems: Array<{
    path: string;
    reason?: string;
    diagnostic?: Diagnostic;
    reasons: Array<{ reason: string; count: number; lines?: number[] }>;
  }>;
}
