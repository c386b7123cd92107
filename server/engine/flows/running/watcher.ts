/** Follows a folder: which of its files are new to the flow, have stopped changing, and come next. */
import { posix } from 'path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'timers/promises';
import { defaultFileFilter } from '../../../../common/flow_defaults';
import type { FolderSource } from '../../../../common/flows';
import type { Diagnostic } from '../../../../common/problem';
import { millisecondsOf } from '../../../../common/units';
import { slices } from '../../basics/batching';
import { type ActivityRecord, fileIdOf } from '../../ledger/flow_records';
import { passedOverNotice } from '../../sources/passed_over';
import { storeCaller } from '../../worker/store_calls';
import type { Visits } from '../../stores/local/visits';
import type { SeenFile } from '../../worker/thread/watch';
import type { FlowState } from '../flow_state';
import { quietBeforeReading, SINGLE_PASS_MS, unchangedFor } from '../quiet';
import type { FlowTools } from '../tools';
import { skippedFolders, type Watching } from '../watched';
import { IdleCheck } from './idle';

/** A timer can fire a little before the clocks that a wait is measured by. */
const TIMER_SLACK_MS = 5;

interface NewFile {
  file: SeenFile;
  /** When it first had this stamp, by this process's own clock: a file's dates can be anything. */
  since: number;
  /** How long it must stay unchanged, if it looks unfinished. */
  quietMs: number;
  /** The poll that first found it ready. Files of earlier polls go first, so that none starves. */
  readyAt?: number;
}

export class Watcher {
  /** Sub-folders that the last listing could not read. */
  problems: string[] = [];
  /** How often the folder was listed. While it stays the same, no poll has seen a change. */
  listings = 0;
  /** By location: the stamps that are recorded in the ledger, and the files that are not recorded yet. */
  private known = new Map<string, string>();
  private fresh = new Map<string, NewFile>();
  private polls = 0;
  private readonly idle: IdleCheck;
  private passedOver?: Diagnostic;

  constructor(
    private readonly flow: Watching,
    private readonly source: FolderSource,
    private readonly tools: FlowTools,
    private readonly singlePass = false,
  ) {
    this.idle = new IdleCheck(tools);
  }

  get backlog(): ActivityRecord['backlog'] {
    let waiting = 0;
    for (const { readyAt } of this.fresh.values()) if (readyAt !== undefined) waiting++;
    return { waiting, settling: this.fresh.size - waiting, passedOver: this.passedOver };
  }

  get untaken(): string[] {
    return [...this.fresh.keys()];
  }

  /** The files to take, in order. Where some are ready before the next poll, it waits for them and lists again. */
  async poll(flowState: FlowState, signal: AbortSignal): Promise<SeenFile[]> {
    const settleMs = millisecondsOf(this.source.settleTime);
    const intervalMs = millisecondsOf(this.source.interval);
    const maxWaitMs = this.singlePass ? Math.max(settleMs, SINGLE_PASS_MS) : Math.min(settleMs, intervalMs);
    this.polls++;
    await this.idle.listIfChanged(() => this.list(flowState));
    let longestMs = -1;
    for (const candidate of this.fresh.values()) {
      const waitMs = this.waitOf(candidate, performance.now());
      if (candidate.readyAt === undefined && waitMs <= maxWaitMs) longestMs = Math.max(longestMs, waitMs);
    }
    if (longestMs >= 0) {
      await sleep(longestMs + TIMER_SLACK_MS, undefined, { signal });
      await this.list(flowState);
    }
    return this.inOrder([...this.fresh.values()].filter(({ readyAt }) => readyAt !== undefined));
  }

  /** Every file that is new to the flow, settled or not. */
  async peek(flowState: FlowState): Promise<SeenFile[]> {
    await this.list(flowState);
    return this.inOrder([...this.fresh.values()]);
  }

  recorded({ location, stamp }: SeenFile): void {
    this.fresh.delete(location);
    this.known.set(location, stamp);
  }

  forget(location: string): void {
    this.known.delete(location);
    this.idle.reset();
  }

  private inOrder(candidates: NewFile[]): SeenFile[] {
    const direction = this.source.order === 'oldest' ? 1 : -1;
    return candidates
      .sort(
        (a, b) => (a.readyAt ?? 0) - (b.readyAt ?? 0) || direction * (a.file.modifiedAt - b.file.modifiedAt),
      )
      .map(({ file }) => file);
  }

  /** How much longer it must stay unchanged, as of `time`. */
  private waitOf({ file, since, quietMs }: NewFile, time: number): number {
    const seenForMs = Math.max(0, time - since);
    const settleMs = millisecondsOf(this.source.settleTime);
    return Math.max(0, settleMs - seenForMs, quietMs - unchangedFor(file, seenForMs));
  }

  /** Returns what it has visited, where only a change there could give the next listing anything to do. */
  private async list(flowState: FlowState): Promise<Visits | undefined> {
    this.listings++;
    const flow = this.flow.definition;
    const source = { ...this.source, fileFilter: this.source.fileFilter ?? defaultFileFilter(flow.read) };
    const { folders, config, call, withThread } = this.tools;
    const [top, outputs] = [folders.toRead(source), skippedFolders(this.flow, this.tools)];
    const began = performance.now();
    const { files, problems, passedOver, visits } = await call(
      'look',
      top,
      source,
      outputs,
      config.limits.files,
    );
    const ended = performance.now();
    const [known, fresh] = [new Map<string, string>(), new Map<string, NewFile>()];
    const callStore = storeCaller(withThread);
    const classify = async (file: SeenFile) => {
      const { location, stamp } = file;
      const before = this.fresh.get(location);
      const seenBefore = before?.file.stamp === stamp;
      const isKnown =
        this.known.get(location) === stamp ||
        (!seenBefore && (await flowState.file(fileIdOf(flow.name, location)))?.record.found?.stamp === stamp);
      if (isKnown) return void known.set(location, stamp);
      const stored = { ...file, store: top.store, path: posix.join(top.path, file.path) };
      const candidate: NewFile = seenBefore
        ? before
        : {
            file,
            since: ended,
            quietMs: await quietBeforeReading(stored, source, this.singlePass, callStore),
          };
      if (this.waitOf(candidate, began) === 0) candidate.readyAt ??= this.polls;
      fresh.set(location, candidate);
    };
    for (const some of slices(files, Infinity, () => 0))
      await Promise.all([...some.map(classify), nextTurn()]);
    Object.assign(this, { known, fresh, problems });
    this.passedOver = passedOverNotice(passedOver, this.source.fileFilter !== undefined);
    return fresh.size === 0 && problems.length === 0 ? visits : undefined;
  }
}
