/** One instance at work on one flow: it polls, takes leases, and runs batches until it is told to stop. */
import { setTimeout as sleep } from 'timers/promises';
import { backoffMs } from '../../../../common/backoff';
import type { FlowFile, FlowOutput, FolderSource } from '../../../../common/flows';
import { messageOf, Problem } from '../../../../common/problem';
import type { RunReport } from '../../../../common/report';
import { millisecondsOf } from '../../../../common/units';
import { RELEASED, type FlowRecord } from '../../ledger/flow_records';
import { HEARTBEAT_MS } from '../../ledger/liveness';
import type { Caller } from '../../runs/context';
import type { SeenFile } from '../../worker/thread/watch';
import { runBatch } from '../batch/batch';
import type { BatchContext } from '../batch/task';
import { FlowState, inState, shownFile, type VersionedFile } from '../flow_state';
import { sweepInbox, usesInbox } from '../intake';
import { Merger } from '../merging/merger';
import type { FlowTools } from '../tools';
import { Alarm } from './alarm';
import { Leases, type Lease } from './leases';
import { ActivityReporter } from './activity';
import { Watcher } from './watcher';

/** Small files share a run. Large ones do not, so that other instances get some of them. */
const BATCH = { files: 200, bytes: 1024 ** 3 };
/** With this many waiting for the cluster, no more are taken from the folder. */
const MOST_QUEUED = 1000;
const QUEUE_LOOK_MS = 2000;
const BACKOFF = { firstMs: 500, maxMs: 60_000 };
const SWEEP_MS = 3_600_000;

export interface RunnerOptions {
  /** Take what is there now, and end. */
  once: boolean;
  /** It runs on a command line, whatever state the stored flow has. */
  commanded?: boolean;
  onRun?(report: RunReport): void;
  onOutput?(output: FlowOutput): void;
  onFile?(file: FlowFile): void;
}

export class Runner {
  /** Never rejects. Gives what cut a single pass short, if anything did. */
  readonly ended: Promise<unknown>;
  private readonly stopping = new AbortController();
  private readonly alarm = new Alarm(this.stopping.signal);
  private readonly presence: ActivityReporter;
  private readonly book: FlowState;
  private readonly shift: BatchContext;
  private readonly merger: Merger;
  private readonly watcher?: Watcher;
  private lastLogged?: string;
  private woken = false;
  private pollAt = 0;
  private sweepAt = 0;

  constructor(
    readonly record: FlowRecord,
    caller: Caller,
    private readonly tools: FlowTools,
    readonly options: RunnerOptions,
  ) {
    const { recipe } = record;
    this.presence = new ActivityReporter(options.commanded === true && !options.once);
    this.book = new FlowState(tools.runs.ledger(caller), record.flow);
    if (recipe.source.type === 'folder') this.watcher = new Watcher(recipe, recipe.source, tools);
    const { presence, book, stopping } = this;
    this.shift = {
      ...options,
      flow: recipe,
      tray: record.tray,
      tools,
      caller,
      book,
      presence,
      signal: stopping.signal,
    };
    this.merger = new Merger(this.shift);
    this.ended = this.live();
  }

  get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  /** Sub-folders that the last poll could not read. */
  get unreadable(): string[] {
    return this.watcher?.problems ?? [];
  }

  /** Something was queued. */
  wake(): void {
    this.woken = true;
    this.alarm.ring();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.ended;
  }

  private async live(): Promise<unknown> {
    let beating: Promise<void> | undefined;
    const beat = (how = {}) => this.presence.beat(this.book, how).catch((error) => this.log(error));
    const timer = setInterval(() => (beating ??= beat().finally(() => (beating = undefined))), HEARTBEAT_MS);
    const failure = await (this.options.once ? this.drain() : this.stand()).catch((error) =>
      this.report(error),
    );
    clearInterval(timer);
    await beat({ leaving: true });
    return failure;
  }

  private async stand(): Promise<void> {
    for (let failures = 0; !this.stopped;) {
      try {
        const busy = await this.turn();
        failures = 0;
        const untilPoll = this.watcher ? this.pollAt - Date.now() : Infinity;
        if (!busy) await this.alarm.sleep(Math.min(untilPoll, QUEUE_LOOK_MS));
      } catch (error) {
        this.report(error);
        await this.alarm.sleep(backoffMs(++failures, BACKOFF));
      }
    }
  }

  private async turn(): Promise<boolean> {
    const leases = await this.leases();
    const { woken } = this;
    this.woken = false;
    if (woken) await this.book.ledger.refresh();
    const waiting = await leases.takeWaiting({ range: { dueAt: { lte: Date.now() } } }, BATCH.files);
    await this.run(waiting);
    const { source } = this.record.recipe;
    if (source.type === 'folder' && Date.now() >= this.pollAt) await this.poll(source, leases);
    await this.merge();
    if (Date.now() >= this.sweepAt) await this.sweep();
    return waiting.length > 0;
  }

  private async sweep(): Promise<void> {
    this.sweepAt = Date.now() + SWEEP_MS;
    if (usesInbox(this.record.recipe)) await sweepInbox(this.book, this.record.tray, this.tools.inbox);
    await this.book.trim(this.tools.config.retentionDays);
  }

  private async poll({ interval, filesPerPoll }: FolderSource, leases: Leases): Promise<void> {
    this.pollAt = Date.now() + millisecondsOf(interval);
    const ready = await this.look(millisecondsOf(interval));
    if (ready.length === 0) return;
    const queued = (await this.book.files([inState('queued')], { size: 0 })).total;
    if (queued < MOST_QUEUED) await this.takeFound(ready, filesPerPoll, leases);
  }

  /** It stays until other instances have finished their share too, since it must take over from one that dies. */
  private async drain(): Promise<void> {
    const leases = await this.leases();
    await this.sweep();
    const began = new Date();
    await this.takeFound(await this.look(Infinity), Infinity, leases);
    await this.takeQueued(began, leases);
    await this.merger.flush();
    await this.takeQueued(began, leases);
  }

  /** Those that were queued by `time`, and those that merges have released. */
  private async takeQueued(time: Date, leases: Leases): Promise<void> {
    const earlier = {
      bool: {
        should: [{ range: { changedAt: { lte: time.toISOString() } } }, { term: { dueAt: RELEASED } }],
      },
    };
    for (;;) {
      await this.book.ledger.refresh();
      const waiting = await leases.takeWaiting(earlier, BATCH.files);
      await this.run(waiting);
      if (waiting.length === 0 && (await leases.countOpen(earlier)) === 0) return;
      await sleep(waiting.length === 0 ? 250 : 0, undefined, { signal: this.stopping.signal });
    }
  }

  /** An instance must be known to be alive before it takes a lease. */
  private async leases(): Promise<Leases> {
    if (!this.presence.known) await this.presence.beat(this.book);
    const inbox = this.watcher ? undefined : await this.tools.inbox.identity();
    return new Leases(this.book, this.presence.id, inbox);
  }

  private async look(mostWaitMs: number): Promise<SeenFile[]> {
    const { watcher, presence } = this;
    if (!watcher) return [];
    const ready = await watcher.poll(this.book, mostWaitMs, this.stopping.signal).catch((error) => {
      throw error instanceof Problem && error.kind === 'not_found'
        ? new Problem('not_found', `The folder cannot be polled. ${error.message}`)
        : error;
    });
    Object.assign(presence.news, { backlog: watcher.backlog, lastPollAt: new Date().toISOString() });
    if (watcher.problems.length > 0) this.report(new Problem('bad_source', watcher.problems[0]));
    return ready;
  }

  /** Files that another instance was quicker to take do not count towards `most`. */
  private async takeFound(ready: SeenFile[], most: number, leases: Leases): Promise<void> {
    for (let next = 0, left = most; next < ready.length && left > 0;) {
      this.stopping.signal.throwIfAborted();
      const some: SeenFile[] = [];
      for (
        let bytes = 0;
        next < ready.length && some.length < Math.min(left, BATCH.files) && bytes < BATCH.bytes;
      ) {
        bytes += ready[next].bytes;
        some.push(ready[next++]);
      }
      const answers = await Promise.all(some.map((file) => leases.takeFound(file)));
      some.forEach((file, n) => answers[n].recorded && this.watcher?.recorded(file));
      this.presence.news.backlog = this.watcher?.backlog;
      const taken = answers.flatMap(({ lease }) => lease ?? []);
      left -= taken.length;
      await this.run(taken);
    }
  }

  private async run(leases: Lease[]): Promise<void> {
    if (leases.length === 0) return;
    await runBatch(leases, this.shift);
    const files = leases.map(({ file }) => file);
    for (const file of files) this.concluded(file);
    this.merger.note(files);
    await this.settle();
    await this.merge();
  }

  private async merge(): Promise<void> {
    if (!(await this.merger.turn())) return;
    await this.settle();
    // Its files are back in the queue.
    this.alarm.ring();
  }

  private async settle(): Promise<void> {
    await this.presence.beat(this.book);
    await this.book.ledger.refresh();
  }

  private concluded(file: VersionedFile): void {
    const { state, found } = file.record;
    if (state === 'discarded') this.watcher?.forget(found?.location ?? '');
    else this.options.onFile?.(shownFile(file));
  }

  private report(error: unknown): unknown {
    if (this.stopped) return undefined;
    this.presence.failed(messageOf(error));
    this.log(error);
    return error;
  }

  /** A fault that lasts is logged once. */
  private log(error: unknown): void {
    const message = error instanceof Problem ? error.message : ((error as Error)?.stack ?? messageOf(error));
    if (message !== this.lastLogged) this.tools.logger.error(`Flow ${this.record.flow}: ${message}`);
    this.lastLogged = message;
  }
}
