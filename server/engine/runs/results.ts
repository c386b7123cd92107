/** What a load's and a sync's file results have in common. */
import type { Counts } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import type { FileResult, RejectSource } from '../ledger/records';
import type { Entry, Part } from '../sources/entry';
import { sourceRefAt } from '../sources/resolver';
import { locationOf } from '../stores/address';

export const REPEATED_ID = 'repeated id: an earlier row of this run has the same one';

/** A file that a job is working on. */
export interface ActiveFile {
  result(stopped: boolean): FileResult;
  /** Cheap to ask. While it stays the same, the file has made no progress, and its result is not made again. */
  readonly revision?: number;
}

export type RunFile = ActiveFile | FileResult;

export const resultOf = (file: RunFile, stopped = false) => ('result' in file ? file.result(stopped) : file);

/** Folds a number into a revision. */
export const folded = (revision: number, value: number) => Math.imul(revision ^ value, 0x9e3779b1) >>> 1;

export const resultKey = (entry: Entry, index: string) =>
  JSON.stringify([entry.location ?? locationOf(entry.store, entry.parts[0]?.path ?? entry.path), index]);

export const partPath = (entry: Entry, part: Part) =>
  entry.dataSet ? `${entry.path}/${part.relativePath}` : entry.path;

export const rejectedShare = ({ rejected, rows }: Counts) =>
  `${formatCount(rejected)} of ${plural(rows, 'row')} ${rejected === 1 ? 'was' : 'were'} rejected.`;

export function rejectSourceOf(
  entry: Entry,
  part: Part,
  { planId, upload }: { planId: string; upload?: string },
): Omit<RejectSource, 'load'> {
  const { stamp, constants, processing, read } = part;
  return {
    path: partPath(entry, part),
    place: upload === undefined ? sourceRefAt(entry.store, part.path) : { upload: part.path },
    plan: planId,
    part: { stamp, constants, processing, read },
  };
}
