/** Adding up what became of rows. */
import {
  CHANGE_COUNT_NAMES,
  changeRows,
  type Counts,
  type FileReport,
  type Note,
} from '../../../common/report';
import { OTHER_REASONS } from '../ledger/block';

const COUNTED = ['rows', 'created', 'updated', 'existing', 'filtered', 'rejected'] as const;

export const noCounts = (): Counts => ({
  rows: 0,
  created: 0,
  updated: 0,
  existing: 0,
  filtered: 0,
  rejected: 0,
});

export function addCount(counts: Counts, name: keyof Counts, rows: number): void {
  if (rows !== 0) counts[name] = (counts[name] ?? 0) + rows;
}

export function addCounts(total: Counts, more: Counts): Counts {
  for (const name of COUNTED) total[name] += more[name];
  for (const name of CHANGE_COUNT_NAMES) addCount(total, name, more[name] ?? 0);
  return total;
}

export const rowsIn = ({ created, updated, existing }: Counts) => created + updated + existing;
export const rowsDone = (counts: Counts) =>
  rowsIn(counts) + counts.filtered + counts.rejected + changeRows(counts);

export function mergeNotes(notes: Note[]): Note[] {
  const merged = new Map<string, Note>();
  for (const note of notes) {
    const key = `${note.kind} ${note.field}`;
    merged.set(key, { ...note, count: note.count + (merged.get(key)?.count ?? 0) });
  }
  return [...merged.values()].filter(({ count }) => count !== 0);
}

const MOST_REASONS = 100;
const MOST_LINES = 10;

export class Tally {
  readonly counts = noCounts();
  notes: Note[] = [];
  /** Of the `existing` rows, those that no load of this content wrote: their ids were taken. */
  taken = 0;
  /** Made for the first rejected row: a run keeps a tally for each file. */
  private reasons?: Map<string, { count: number; lines?: number[] }>;

  constructor(rows = 0) {
    this.counts.rows = rows;
  }

  reject(reason: string, count = 1, lines: number[] = []): void {
    this.reasons ??= new Map();
    const kept = this.reasons.size < MOST_REASONS || this.reasons.has(reason) ? reason : OTHER_REASONS;
    const known = this.reasons.get(kept) ?? { count: 0 };
    known.count += count;
    if (lines.length > 0) known.lines = [...(known.lines ?? []), ...lines].slice(0, MOST_LINES);
    this.reasons.set(kept, known);
    this.counts.rejected += count;
  }

  note(notes: Note[], sign = 1): void {
    if (notes.length === 0) return;
    this.notes = mergeNotes([...this.notes, ...notes.map((note) => ({ ...note, count: note.count * sign }))]);
  }

  /** With `again`, `other` is of a second copy of a file: what the first put in was there already. */
  add(other: Tally, again: boolean): void {
    const counts = again
      ? { ...other.counts, created: 0, updated: 0, existing: rowsIn(other.counts), deleted: 0 }
      : other.counts;
    addCounts(this.counts, { ...counts, rejected: 0 });
    if (again) addCount(this.counts, 'alreadyDeleted', other.counts.deleted ?? 0);
    for (const [reason, { count, lines }] of other.reasons ?? []) this.reject(reason, count, lines);
    this.note(other.notes);
    this.taken += other.taken;
  }

  byReason(): FileReport['reasons'] {
    return [...(this.reasons ?? [])]
      .map(([reason, rows]) => ({ reason, ...rows }))
      .sort((a, b) => b.count - a.count);
  }
}
