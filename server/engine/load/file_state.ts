/** A file or data set during a run, and its result. */
import type { FileEvent, FileStatus } from '../../../common/report';
import { textOf, type Diagnostic, type Notice } from '../../../common/problem';
import { formatCount, plural } from '../../../common/wording';
import { sum } from '../basics/collections';
import type { Growth } from '../ledger/growth';
import type { Choice, FileResult, Version } from '../ledger/records';
import type { Entry, Part } from '../sources/entry';
import { withEvent } from '../runs/history';
import { folded, rejectedShare, rejectSourceOf, resultKey } from '../runs/results';
import { rowsDone, Tally } from '../runs/tally';

const SEARCHED_PARTS = 1000;
const STAGES = ['waiting', 'loading', 'sent', 'verified'] as const;
const NOT_REWRITTEN =
  'Rows that were there already were loaded with other columns, names, time zones or another pipeline, and stay ' +
  'as they are. To change them, undo the run that loaded them, and load again.';

/** Questions about the ids of the rows that a run replaces. */
export interface ReplacedIds {
  /** Which of these are among them. New rows overwrite those, also where they do not upsert. */
  has(ids: string[]): Promise<boolean[]>;
  /** Which of these still have the document of a row that is to go. */
  isOutgoing(ids: string[]): Promise<boolean[]>;
}

/** One file's content on its way into one index. Identical files share one. */
export interface FileContent {
  /** Its load record's id. */
  id: string;
  version: Version;
  growth?: Growth;
  /** The first file that had it, which is the one that is read. */
  file: FileState;
  part: Part;
  /** The paths of all files that have it, by the id of their file record, and the records of those that had it. */
  sources: Map<string, string>;
  movedFrom: string[];
  /** The first path that counts on its rows. Any other is a copy. */
  original?: { file: string; path: string };
  /** A longer content of the same load has counted the rows that this run wrote. */
  counted?: boolean;
  /** With an id column: the ids of the rows that its run replaces, and whether it takes its own ids back from any row. */
  replaced?: ReplacedIds;
  returns?: boolean;
  tally: Tally;
  stage: (typeof STAGES)[number];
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

/** What the user chose for a run, and for the files that it held, when they resumed it. */
export interface Choices {
  requested: Choice;
  forHeld?: Choice;
  /** The same command was given again, so its choice holds for the files as they are now. */
  renewed?: boolean;
}

export class FileState {
  /** One for each part, once the file is let in. `source` is the id of the part's file record. */
  contents: Array<{ content: FileContent; part: Part; source: string }> = [];
  choice: Choice = {};
  private content?: string;
  private replacing = false;
  private removed?: number;
  private carried?: FileResult['carried'];
  private refusal?: { status: 'held' | 'failed'; cause: Notice };
  private events: FileEvent[];
  private changes = 0;

  /** `earlier` is its result before the run was resumed. */
  constructor(
    readonly entry: Entry,
    readonly partRows: number[],
    private readonly about: {
      index: string;
      planId: string;
      upload?: string;
      notices?: string[];
      suggestions?: Diagnostic[];
      choices: Choices;
    },
    private readonly earlier?: FileResult,
  ) {
    this.events = withEvent(earlier?.report.events ?? [], 'found');
    this.removed = earlier?.report.removed;
    this.carried = earlier?.carried;
  }

  get refused(): boolean {
    return this.refusal !== undefined;
  }

  get revision(): number {
    let revision = this.changes;
    for (const { content } of this.contents) {
      const step = content.problem === undefined ? STAGES.indexOf(content.stage) : STAGES.length;
      revision = folded(folded(revision, step + 1), rowsDone(content.tally.counts));
    }
    return revision;
  }

  get status(): FileStatus {
    return this.result(false).report.status;
  }

  /** A choice belongs to the content that the user was shown. */
  identified(content: string): void {
    const { earlier } = this;
    const { requested, forHeld, renewed } = this.about.choices;
    this.content = content;
    this.changes++;
    if (renewed || !earlier) this.choice = requested;
    else if (earlier.content !== undefined && earlier.content !== content) this.choice = {};
    else this.choice = { ...(earlier.choice ?? requested), ...(earlier.report.status === 'held' && forHeld) };
  }

  refuse(status: 'held' | 'failed', cause: Notice): void {
    this.refusal = { status, cause };
    this.changes++;
    this.events = withEvent(this.events, status, textOf(cause));
  }

  /** `wroteOldRows`: this same run wrote rows of the earlier content, which its report must not forget. */
  changing(action: 'replace' | 'append', wroteOldRows: boolean): void {
    this.replacing = action === 'replace';
    this.changes++;
    const { earlier } = this;
    const isCounted = earlier?.content === this.content && earlier?.report.status !== 'held';
    if (earlier && wroteOldRows && !isCounted && !this.entry.dataSet)
      this.carried = { created: earlier.report.created, updated: earlier.report.updated };
  }

  replaced(removed: number, kept: number): void {
    const but = kept > 0 ? `; ${plural(kept, 'has', 'have')} been written again since, and will stay` : '';
    this.changes++;
    this.replacing = false;
    this.carried = undefined;
    this.removed = (this.removed ?? 0) + removed;
    this.events = withEvent(this.events, 'replaced', `${plural(removed, 'old row')} removed${but}`);
  }

  /** A part's problem, as the whole file's. */
  blame(part: Part, problem: string): string {
    return this.entry.dataSet ? `${part.relativePath}: ${problem}` : problem;
  }

  result(stopped: boolean): FileResult {
    const { entry, contents, about, earlier, refusal, carried, choice } = this;
    const tally = new Tally();
    for (const { content, part } of contents)
      tally.add(content.tally, content.part !== part || content.counted === true);
    const counts = Object.assign({}, tally.counts, { rows: sum(this.partRows, (rows) => rows) });
    for (const name of ['created', 'updated'] as const) {
      counts[name] += carried?.[name] ?? 0;
      counts.rows += carried?.[name] ?? 0;
    }
    const { status, reason } = refusal
      ? { ...refusal, reason: textOf(refusal.cause) }
      : this.progress(tally, stopped);
    const isCopy =
      contents.length > 0 &&
      counts.existing > 0 &&
      contents.every(({ content, source }) => content.original && content.original.file !== source);
    const result: FileResult = {
      key: resultKey(entry, about.index),
      parts: entry.dataSet
        ? entry.parts.slice(0, SEARCHED_PARTS).map(({ relativePath }) => `${entry.path}/${relativePath}`)
        : undefined,
      report: {
        path: entry.path,
        index: about.index,
        status,
        reason,
        diagnostic: typeof refusal?.cause === 'object' ? refusal.cause : undefined,
        twin: isCopy ? contents[0].content.original?.path : undefined,
        ...counts,
        removed: this.removed,
        notices: contents.some(({ content }) => content.shapedOtherwise)
          ? [...(about.notices ?? []), NOT_REWRITTEN]
          : about.notices,
        suggestions: about.suggestions,
        notes: tally.notes,
        reasons: tally.byReason(),
        events: this.history(status === 'failed' && !refusal ? reason : undefined),
      },
      taken: tally.taken || undefined,
      content: this.content ?? earlier?.content,
      choice: this.content ? choice : earlier?.choice,
      carried,
      rejects: contents
        .filter(({ content }) => content.tally.counts.rejected > 0)
        .map(({ content, part }) => ({ load: content.id, ...rejectSourceOf(entry, part, about) })),
    };
    if (!earlier || contents.some(({ content }) => content.stage !== 'waiting')) return result;
    // Until its rows are counted anew, what the run did before still stands.
    const { diagnostic, events } = result.report;
    const report = { ...earlier.report, status, reason, diagnostic, events };
    const wrote = earlier.report.created + earlier.report.updated + earlier.report.rejected > 0;
    return wrote ? { ...result, report, taken: earlier.taken, rejects: earlier.rejects } : result;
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
    const kept = this.replacing ? ' The old rows stay until all new ones are in.' : '';
    return { status: 'partial', reason: rejectedShare(counts) + kept };
  }

  /** A data set has reached a step when its last part has. */
  private history(failure?: string): FileEvent[] {
    const steps = (['read', 'sent', 'verified'] as const).flatMap((event) => {
      const times = this.contents.map(({ content }) => content.times[event]);
      const all = times.length > 0 && times.every((time) => time !== undefined);
      return all ? [{ event, at: times.sort()[times.length - 1] }] : [];
    });
    const events = [...this.events, ...steps].sort((a, b) => Number(a.at > b.at) - Number(a.at < b.at));
    return failure === undefined ? events : withEvent(events, 'failed', failure);
  }
}
