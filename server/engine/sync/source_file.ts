/** A file or data set during a sync, and its result. */
import { textOf, type Diagnostic, type Notice } from '../../../common/problem';
import type { FileEvent, FileStatus } from '../../../common/report';
import { Block, BLOCK_ROWS, type Rejection } from '../ledger/block';
import type { FileResult } from '../ledger/records';
import type { SyncPart } from '../ledger/sync_records';
import { withEvent } from '../runs/history';
import { folded, partPath, rejectedShare, rejectSourceOf, resultKey, type ActiveFile } from '../runs/results';
import { rowsDone, Tally } from '../runs/tally';
import type { Entry, Part } from '../sources/entry';

const STAGES = ['waiting', 'loading', 'verified'] as const;

export class SourcePart {
  tally = new Tally();
  /** Its rows in the ledger: from an earlier pass if it is not read, and otherwise once it has been. */
  recorded?: SyncPart;
  /** Its rejected rows, by the first row of their block. */
  readonly rejects = new Map<number, Block>();
  /** Some rejected row does not show which document it stands for. */
  unidentified = false;
  problem?: string;

  constructor(
    readonly file: SourceFile,
    public part: Part,
    readonly fingerprint: string,
  ) {}

  get path(): string {
    return partPath(this.file.entry, this.part);
  }

  /** Forgets what a comparison has found. */
  reset(): void {
    this.tally = new Tally(this.tally.counts.rows);
    this.rejects.clear();
    this.unidentified = false;
    this.problem = undefined;
  }

  reject(row: number, rejection: Rejection, line?: number): void {
    const first = row - (row % BLOCK_ROWS);
    const block =
      this.rejects.get(first) ?? new Block(first, Math.min(BLOCK_ROWS, this.tally.counts.rows - first));
    this.rejects.set(first, block);
    block.reject(row - first, 0, rejection);
    this.tally.reject(
      (block.rejection(row - first) as Rejection).reason,
      1,
      line === undefined ? [] : [line],
    );
  }
}

interface About {
  index: string;
  upload?: string;
  /** The ids of the records that its rejected rows are read with. */
  planId: string;
  rejectsId(path: string): string;
}

export class SourceFile implements ActiveFile {
  readonly parts: SourcePart[];
  notices?: string[];
  stage: (typeof STAGES)[number] = 'waiting';
  private verdict?: { status: 'held' | 'failed'; reason: string; diagnostic?: Diagnostic };
  private events = withEvent([], 'found');

  constructor(
    readonly entry: Entry,
    readonly about: About,
    fingerprintOf: (part: Part) => string,
  ) {
    this.parts = entry.parts.map((part) => new SourcePart(this, part, fingerprintOf(part)));
  }

  get refused(): boolean {
    return this.verdict !== undefined;
  }

  get revision(): number {
    let revision = folded(this.events.length, STAGES.indexOf(this.stage) + 1);
    for (const { tally, problem } of this.parts) {
      const { counts } = tally;
      for (const count of [counts.rows, rowsDone(counts), counts.existing, Number(problem !== undefined)])
        revision = folded(revision, count);
    }
    return revision;
  }

  get held(): boolean {
    return this.verdict?.status === 'held';
  }

  /** Not all of its rows could be read. */
  get failed(): boolean {
    return this.verdict?.status === 'failed' || this.parts.some(({ problem }) => problem !== undefined);
  }

  refuse(status: 'held' | 'failed', cause: Notice): void {
    this.verdict = {
      status,
      reason: textOf(cause),
      diagnostic: typeof cause === 'string' ? undefined : cause,
    };
    this.happened(status, this.verdict.reason);
  }

  happened(event: FileEvent['event'], detail?: string): void {
    this.events = withEvent(this.events, event, detail);
  }

  result(stopped: boolean): FileResult {
    const { entry, about, parts, notices, events } = this;
    const tally = new Tally();
    for (const part of parts) tally.add(part.tally, false);
    return {
      key: resultKey(entry, about.index),
      report: {
        path: entry.path,
        index: about.index,
        ...(this.verdict ?? this.progress(tally, stopped)),
        ...tally.counts,
        notices,
        notes: tally.notes,
        reasons: tally.byReason(),
        events,
      },
      rejects: parts
        .filter(({ rejects }) => rejects.size > 0)
        .map(({ part, path, rejects }) => ({
          ...rejectSourceOf(entry, part, about),
          load: about.rejectsId(path),
          blocks: [...rejects.keys()].sort((a, b) => a - b),
        })),
    };
  }

  private progress({ counts }: Tally, stopped: boolean): { status: FileStatus; reason?: string } {
    const failed = this.parts.find(({ problem }) => problem !== undefined);
    if (failed) {
      const where = this.entry.dataSet ? `${failed.part.relativePath}: ` : '';
      return { status: 'failed', reason: where + failed.problem };
    }
    if (this.stage !== 'verified')
      return stopped
        ? { status: 'stopped', reason: 'The run stopped before this file was finished.' }
        : { status: this.stage };
    return counts.rejected === 0
      ? { status: 'loaded' }
      : { status: 'partial', reason: rejectedShare(counts) };
  }
}
