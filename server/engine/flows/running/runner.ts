/** One instance at work on one flow: it polls, takes leases, and runs batches until it is told to stop. */
import { setTimeout as sleep } from 'timers/promises';
import { backoffMs } from '../../../../common/backoff';
import type { FlowFile, FlowOutput, FolderSource } from '../../../../common/flows';
import { messageOf, Problem } from '../../../../common/problem';
import type { RunReport } from '../../../../common/report';
import { millisecondsOf } from '../../../../common/units';
import { DAY_MS } from '../../basics/calendar';
import { RELEASED, type FlowRecord } from '../../ledger/flow_records';
import { startHeartbeat } from '../../ledger/liveness';
import type { Caller } from '../../runs/context';
import { storeCaller } from '../../worker/store_calls';
import type { SeenFile } from '../../worker/thread/watch';
import { runBatch } from '../batch/batch';
import { snapshotOf, syncFolder, type FolderSnapshot } from '../batch/syncing';
import type { BatchContext } from '../batch/task';
import { FlowState, inState, fileView, type VersionedFile } from '../flow_state';
import { sweepInbox, usesInbox } from '../intake';
import { Merger } from '../merging/merger';
import { EventLog, eventsOf, targetOf, type NewEvent } from '../operating/events';
import type { FlowTools } from '../tools';
import { passIfDue } from './scheduler';
import { Sleeper } from './sleeper';
import { Leases } from './leases';
import { ActivityReporter } from './activity';
import { Watcher } from './watcher';

/** Small files share a run. Large ones do not, so that other instances get some of them. */
const BATCH = { files: 200, bytes: 1024 ** 3 };
/** With this many waiting for the cluster, no more are taken from the folder. */
const MAX_QUEUED = 1000;
const QUEUE_POLL_MS = 2000;
const BACKOFF = { firstMs: 500, maxMs: 60_000 };
const SWEEP_MS = 3_600_000;

export interface RunnerOptions {
  /** Take what is there now, and end. */
  once: boolean;
  /** It runs on a command line, whatever state the stored flow has. */
  onCommandLine?: boolean;
  onRun?(report: RunReport): void;
  onOutput?(output: FlowOutput): void;
  onFile?(file: FlowFile): void;
}

export class Runner {
  /** Never rejects. Resolves to the error that ended a single pass early, if any. */
  readonly ended: Promise<unknown>;
  private readonly sleeper = new Sleeper();
  private readonly activity: ActivityReporter;
  private readonly flowState: FlowState;
  private readonly context: BatchContext;
  private readonly merger: Merger;
  private readonly events: EventLog;
  private readonly unwritten: NewEvent[] = [];
  private readonly watcher?: Watcher;
  private lastSnapshot?: { listings?: number; snapshot: FolderSnapshot };
  private lastLogged?: string;
  private syncFailure?: string;
  /** The ledger may hold an error from before this runner. */
  private hasError = true;
  private pollFailed = false;
  private woken = false;
  private pollAt = 0;
  private sweepAt = 0;

  constructor(
    readonly record: FlowRecord,
    caller: Caller,
    private readonly tools: FlowTools,
    readonly options: RunnerOptions,
  ) {
    const { definition, flow, inboxFolder } = record;
    const { source } = definition;
    this.activity = new ActivityReporter(definition, options.onCommandLine === true && !options.once);
    this.flowState = new FlowState(tools.runs.ledger(caller), flow);
    this.events = new EventLog(caller, tools);
    if (source.type === 'folder')
      this.watcher = new Watcher(record, source, tools, options.once || source.schedule !== undefined);
    const onRun = (report: RunReport) => {
      const { run, indices: targets, totals } = report;
      this.unwritten.push({ flow, event: 'loaded', run, targets, rows: totals.created + totals.updated });
      options.onRun?.(report);
    };
    const onOutput = (output: FlowOutput) => {
      const { rows, bytesAfter: bytes, skipped } = output;
      if (!skipped) this.unwritten.push({ flow, event: 'written', targets: [targetOf(output)], rows, bytes });
      options.onOutput?.(output);
    };
    this.context = {
      ...options,
      onRun,
      onOutput,
      flow: definition,
      inboxFolder,
      tools,
      callStore: storeCaller(tools.withThread),
      caller,
      flowState: this.flowState,
      activity: this.activity,
      untaken: () => this.watcher?.untaken ?? [],
      signal: this.sleeper.stopping.signal,
    };
    this.merger = new Merger(this.context);
    this.ended = this.main();
  }

  get stopped(): boolean {
    return this.sleeper.stopped;
  }

  /** Sub-folders that the last poll could not read. */
  get unreadable(): string[] {
    return this.watcher?.problems ?? [];
  }

  /** Something was queued. */
  wake(): void {
    this.woken = true;
    this.sleeper.wake();
  }

  async stop(): Promise<void> {
    this.sleeper.stop();
    await this.ended;
  }

  private async main(): Promise<unknown> {
    const beat = (how = {}) => this.activity.beat(this.flowState, how).catch((error) => this.log(error));
    const stopHeartbeat = startHeartbeat(beat);
    const failure = await (this.options.once ? this.drain() : this.runContinuously()).catch((error) =>
      this.report(error),
    );
    await this.events.write(this.unwritten.splice(0));
    await stopHeartbeat();
    await beat({ leaving: true });
    return failure;
  }

  private async runContinuously(): Promise<void> {
    for (let failures = 0; !this.stopped;) {
      try {
        const busy = await this.tick();
        failures = 0;
        this.clearError();
        const untilPoll = this.watcher ? this.pollAt - Date.now() : Infinity;
        if (!busy) await this.sleeper.sleep(Math.min(untilPoll, QUEUE_POLL_MS));
      } catch (error) {
        this.report(error);
        await this.sleeper.sleep(backoffMs(++failures, BACKOFF));
      }
    }
  }

  private async tick(): Promise<boolean> {
    const leases = await this.leases();
    const { woken } = this;
    this.woken = false;
    if (woken) await this.flowState.ledger.refresh();
    const waiting = await leases.takeWaiting({ range: { dueAt: { lte: Date.now() } } }, BATCH.files);
    await this.run(waiting);
    const { source } = this.record.definition;
    if (source.type === 'folder' && Date.now() >= this.pollAt) await this.poll(source, leases);
    await this.merge();
    if (Date.now() >= this.sweepAt) await this.sweep();
    return waiting.length > 0;
  }

  private async sweep(): Promise<void> {
    this.sweepAt = Date.now() + SWEEP_MS;
    if (usesInbox(this.record.definition))
      await sweepInbox(this.flowState, this.record.inboxFolder, this.tools.inbox);
    const expired = new Date(Math.max(0, Date.now() - this.tools.config.retentionDays * DAY_MS));
    await Promise.all([this.flowState.trim(expired), this.events.trim(this.record.flow, expired)]);
  }

  private async poll({ interval, filesPerPoll, schedule }: FolderSource, leases: Leases): Promise<void> {
    if (schedule) {
      const pass = async () => {
        await this.takeFound(await this.readyFiles(), Infinity, leases);
        await this.sync();
      };
      this.pollAt = await passIfDue(schedule, this.flowState, this.activity.id, pass);
      return;
    }
    this.pollAt = Date.now() + millisecondsOf(interval);
    const ready = await this.readyFiles();
    if (ready.length > 0) {
      const queued = (await this.flowState.files([inState('queued')], { size: 0 })).total;
      if (queued < MAX_QUEUED) await this.takeFound(ready, filesPerPoll, leases);
    }
    await this.sync().catch((error) => {
      this.pollFailed = true;
      this.report(error);
    });
  }

  /** The last one holds while the polls see no change, unless files leave it by their age. */
  private async snapshot(): Promise<FolderSnapshot> {
    const listings = this.watcher?.listings;
    if (this.lastSnapshot && this.lastSnapshot.listings === listings) return this.lastSnapshot.snapshot;
    const snapshot = await snapshotOf(this.record, this.context);
    const lasts = snapshot.unreadable.length === 0 && !(this.record.definition.source as FolderSource).maxAge;
    this.lastSnapshot = lasts ? { listings, snapshot } : undefined;
    return snapshot;
  }

  /** A bad export has an alert of its own. It neither holds the schedule back nor makes the flow count as stuck. */
  private async sync(): Promise<void> {
    const failure = await syncFolder(this.record, this.context, () => this.snapshot());
    if (failure && failure !== this.syncFailure)
      this.tools.logger.error(`Flow ${this.record.flow}: ${failure}`);
    this.syncFailure = failure;
  }

  /** A single pass. It waits for other instances to finish too, so that it can take over from one that dies. */
  private async drain(): Promise<void> {
    const leases = await this.leases();
    await this.sweep();
    const began = new Date();
    await this.takeFound(await this.readyFiles(), Infinity, leases);
    await this.takeQueued(began, leases);
    await this.merger.flush();
    await this.takeQueued(began, leases);
    const failure = await syncFolder(this.record, this.context);
    if (failure) throw new Problem('bad_source', failure);
    this.clearError();
  }

  /** Processes the files that were queued by `time`, and those that merges have released. */
  private async takeQueued(time: Date, leases: Leases): Promise<void> {
    const earlier = {
      bool: {
        should: [{ range: { changedAt: { lte: time.toISOString() } } }, { term: { dueAt: RELEASED } }],
      },
    };
    for (;;) {
      await this.flowState.ledger.refresh();
      const waiting = await leases.takeWaiting(earlier, BATCH.files);
      await this.run(waiting);
      if (waiting.length === 0 && (await leases.countOpen(earlier)) === 0) return;
      await sleep(waiting.length === 0 ? 250 : 0, undefined, { signal: this.context.signal });
    }
  }

  /** An instance must be known to be alive before it takes a lease. */
  private async leases(): Promise<Leases> {
    if (!this.activity.known) await this.activity.beat(this.flowState);
    const inbox = this.watcher ? undefined : await this.tools.inbox.identity();
    return new Leases(this.flowState, this.activity.id, inbox);
  }

  private async readyFiles(): Promise<SeenFile[]> {
    const { watcher, activity } = this;
    if (!watcher) return [];
    this.pollFailed = true;
    const ready = await watcher.poll(this.flowState, this.context.signal).catch((error) => {
      throw error instanceof Problem && error.kind === 'not_found'
        ? new Problem('not_found', `The folder cannot be polled. ${error.message}`)
        : error;
    });
    Object.assign(activity.updates, { backlog: watcher.backlog, lastPollAt: new Date().toISOString() });
    this.pollFailed = watcher.problems.length > 0;
    if (this.pollFailed) this.report(new Problem('bad_source', watcher.problems[0]));
    return ready;
  }

  /** Files that another instance leased first do not count towards `limit`. */
  private async takeFound(ready: SeenFile[], limit: number, leases: Leases): Promise<void> {
    for (let next = 0, left = limit; next < ready.length && left > 0;) {
      this.context.signal.throwIfAborted();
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
      this.activity.updates.backlog = this.watcher?.backlog;
      const taken = answers.flatMap(({ file }) => file ?? []);
      left -= taken.length;
      await this.run(taken);
    }
  }

  private async run(files: VersionedFile[]): Promise<void> {
    if (files.length === 0) return;
    await runBatch(files, this.context);
    for (const file of files) this.announceFile(file);
    this.merger.note(files);
    await this.publish();
    await this.merge();
  }

  private async merge(): Promise<void> {
    if (!(await this.merger.tick())) return;
    await this.publish();
    // Its files are back in the queue.
    this.sleeper.wake();
  }

  private async publish(): Promise<void> {
    await this.activity.beat(this.flowState);
    await Promise.all([this.flowState.ledger.refresh(), this.events.write(this.unwritten.splice(0))]);
  }

  private announceFile(file: VersionedFile): void {
    this.unwritten.push(...eventsOf(file));
    const { state, found } = file.record;
    if (state === 'discarded') this.watcher?.forget(found?.location ?? '');
    else this.options.onFile?.(fileView(file));
  }

  private report(error: unknown): unknown {
    if (this.stopped) return undefined;
    this.hasError = true;
    this.activity.healthy = false;
    this.activity.updates.lastError = { at: new Date().toISOString(), message: messageOf(error) };
    this.log(error);
    return error;
  }

  private clearError(): void {
    if (!this.hasError || this.pollFailed) return;
    this.hasError = false;
    this.activity.healthy = true;
    this.activity.updates.lastError = this.lastLogged = undefined;
  }

  /** A fault that lasts is logged once. */
  private log(error: unknown): void {
    const message = error instanceof Problem ? error.message : ((error as Error)?.stack ?? messageOf(error));
    if (message !== this.lastLogged) this.tools.logger.error(`Flow ${this.record.flow}: ${message}`);
    this.lastLogged = message;
  }
}
