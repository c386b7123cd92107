/** A file or data set during a run, and its line in the report. */
import type { FileEvent, FileReport, FileStatus } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { sum } from '../basics/collections';
import type { FileResult, Version } from '../ledger/records';
import { locationOf } from '../stores/address';
import type { Entry, Part } from '../sources/entry';
import { sourceRefAt, type SourceRef } from '../sources/resolver';
import { withEvent } from '../runs/history';
import { rowsDone, Tally } from '../runs/tally';

const NOT_REWRITTEN =
  'Rows that were there already were loaded with other columns, names, time zones or another pipeline, and stay ' +
  'as they are. To change them, undo the run that loaded them, and load again.';

/** One file's content on its way into one index. Identical files share one. */
export interface Content {
  /** Its load record's id. */
  id: string;
  identity: string;
  rows: number;
  /** The first file that had it, which is the one that is read. */
  file: FileState;
  part: Part;
  /** The source records of all files that have it. */
  sources: Set<string>;
  /** The id set that holds the ids of the rows that it replaces, where it has an id column. */
  replacesIds?: string;
  tally: Tally;
  stage: 'waiting' | 'loading' | 'sent' | 'verified';
  /** When it was last read to its end, answered in full, and found in the index. */
  times: Partial<Record<'read' | 'sent' | 'verified', string>>;
  /** Missing rows were sent again once already. */
  repaired?: boolean;
  /** Rows that were still missing after that. */
  missing?: number;
  /** It has rows in the index that were written with other options than this run's. */
  shapedOtherwise?: boolean;
  problem?: string;
}

export const resultKey = (entry: Entry, index: string) =>
  JSON.stringify([entry.location ?? locationOf(entry.store, entry.parts[0]?.path ?? entry.path), index]);

export class FileState {
  /** One for each part, once the file is let in. */
  contents: Array<{ content: Content; part: Part }> = [];
  /** Its source record. An upload has none. */
  sourceId?: string;
  /** Its earlier content, whose rows go once the new ones are in. */
  replacing: Version[] = [];
  removed?: number;
  private verdict?: { status: 'held' | 'failed'; reason: string };
  private events: FileEvent[];

  constructor(
    readonly entry: Entry,
    readonly partRows: number[],
    private readonly about: { index: string; planId: string; upload?: string; notices?: string[] },
    earlier?: FileReport,
  ) {
    this.events = withEvent(earlier?.events ?? [], 'found');
    this.removed = earlier?.removed;
  }

  get refused(): boolean {
    return this.verdict !== undefined;
  }

  /** Every row is in the index, and that was checked. */
  get complete(): boolean {
    return this.result(false).report.status === 'loaded';
  }

  refuse(status: 'held' | 'failed', reason: string): void {
    this.verdict = { status, reason };
    this.events = withEvent(this.events, status, reason);
  }

  replaced(removed: number, kept: number): void {
    const but = kept > 0 ? `; ${plural(kept, 'has', 'have')} been written again since, and will stay` : '';
    this.replacing = [];
    this.removed = (this.removed ?? 0) + removed;
    this.events = withEvent(this.events, 'replaced', `${removed} old rows removed${but}`);
  }

  /** A part's problem, as the whole file's. */
  blame(part: Part, problem: string): string {
    return this.entry.dataSet ? `${part.relativePath}: ${problem}` : problem;
  }

  result(stopped: boolean): FileResult {
    const { entry, contents, about } = this;
    const tally = new Tally();
    for (const { content, part } of contents) tally.add(content.tally, content.part !== part);
    const counts = { ...tally.counts, rows: sum(this.partRows, (rows) => rows) };
    const { status, reason } = this.verdict ?? this.progress(tally, stopped);
    return {
      key: resultKey(entry, about.index),
      report: {
        path: entry.path,
        index: about.index,
        status,
        reason,
        ...counts,
        removed: this.removed,
        notices: contents.some(({ content }) => content.shapedOtherwise)
          ? [...(about.notices ?? []), NOT_REWRITTEN]
          : about.notices,
        notes: tally.notes,
        reasons: tally.byReason(),
        events: this.history(status === 'failed' && !this.verdict ? reason : undefined),
      },
      taken: tally.taken || undefined,
      rejects: contents
        .filter(({ content }) => content.tally.counts.rejected > 0)
        .map(({ content, part }) => ({
          load: content.id,
          path: partPath(entry, part),
          place: this.placeOf(part),
          plan: about.planId,
          part: {
            stamp: part.stamp,
            constants: part.constants,
            processing: part.processing,
            read: part.read,
          },
        })),
    };
  }

  private placeOf(part: Part): SourceRef {
    const { upload } = this.about;
    return upload === undefined ? sourceRefAt(this.entry.store, part.path) : { upload };
  }

  private progress({ counts }: Tally, stopped: boolean): { status: FileStatus; reason?: string } {
    const { contents, entry } = this;
    const failed = contents.find(({ content }) => content.problem !== undefined);
    if (failed)
      return { status: 'failed', reason: this.blame(failed.part, failed.content.problem as string) };
    if (
      contents.length < entry.parts.length ||
      contents.some(({ content }) => content.stage !== 'verified')
    ) {
      if (stopped) return { status: 'stopped', reason: 'The run stopped before this file was finished.' };
      return { status: contents.some(({ content }) => content.stage !== 'waiting') ? 'loading' : 'waiting' };
    }
    if (rowsDone(counts) !== counts.rows) {
      return {
        status: 'failed',
        reason: `It has ${plural(counts.rows, 'row')}, but ${formatCount(rowsDone(counts))} accounted for.`,
      };
    }
    if (counts.rejected === 0) return { status: 'loaded' };
    const kept = this.replacing.length > 0 ? ' The old rows stay until all new ones are in.' : '';
    const share = `${formatCount(counts.rejected)} of ${plural(counts.rows, 'row')}`;
    return {
      status: 'partial',
      reason: `${share} ${counts.rejected === 1 ? 'was' : 'were'} rejected.${kept}`,
    };
  }

  /** A data set has reached a step when its last part has. */
  private history(failure?: string): FileEvent[] {
    const steps = (['read', 'sent', 'verified'] as const).flatMap((event) => {
      const times = this.contents.map(({ content }) => content.times[event]);
      const all = times.length > 0 && times.every((time) => time !== undefined);
      return all ? [{ event, at: times.sort()[times.length - 1] }] : [];
    });
    const events = [...this.events, ...steps].sort((a, b) => a.at.localeCompare(b.at));
    return failure === undefined ? events : withEvent(events, 'failed', failure);
  }
}

export const partPath = (entry: Entry, part: Part) =>
  entry.dataSet ? `${entry.path}/${part.relativePath}` : entry.path;
