/** Queues the runs of every job, cancels and undoes them, and reports on them. */
import type { Api } from '../../../common/api';
import type { Config } from '../../../common/config';
import type { LoadRequest } from '../../../common/options';
import { messageOf, Problem } from '../../../common/problem';
import type { RunReport, RunStatus, RunSummary } from '../../../common/report';
import { limitConcurrency } from '../basics/batching';
import type { Ledger, Versioned } from '../ledger/ledger';
import { recordChange } from '../ledger/flow_changes';
import { isAlive } from '../ledger/liveness';
import { openLedger } from '../ledger/open';
import { recordId, type CancelRecord, type CommandRecord, type FileResult } from '../ledger/records';
import type { RequestRecord, RunRecord } from '../ledger/records';
import { RetryPolicy } from '../opensearch/retry';
import type { Caller, Logger } from './context';
import {
  withLiveness,
  byAttention,
  listRuns,
  newRun,
  readResults,
  readRun,
  summaryOf,
  trimHistory,
} from './history';
import { undo } from './undo';
import { LocalRuns, type LocalRun } from './local_runs';
import type { SourceRef, SourceResolver } from '../sources/resolver';
import { Run } from './run';

const STOPPED: RunStatus[] = ['paused', 'cancelled', 'interrupted'];
const PROGRESS_MS = 500;
const TRIM_EVERY_MS = 3_600_000;

/** For a request that someone is waiting on. */
export const briefRetries = () => new RetryPolicy(3000, new AbortController().signal);

export interface Launch {
  stored: Versioned<RunRecord>;
  results: FileResult[];
  request: LoadRequest;
  /** Records to store along with the run's own. */
  also?: Array<Versioned<object>>;
  /** Starts over when a stored run was written meanwhile: by a rival, or by its dead process's last heartbeat. */
  again?: () => Promise<RunSummary>;
}

export interface RunDetails {
  summary: RunSummary;
  results: FileResult[];
  request: LoadRequest;
}

export type Work = (run: Run) => Promise<RunStatus>;

/** Where the latest run of a command line is recorded. */
export type Command = Omit<Versioned<object>, 'record'>;

/** The records of a run that is about to start. */
export function newLaunch(
  user: string,
  request: LoadRequest,
  sources: SourceRef[],
  { flow, command }: { flow?: string; command?: Command } = {},
): Launch {
  const record = { ...newRun(user), flow };
  const { run } = record;
  const requestRecord: RequestRecord = { kind: 'request', run, request, places: sources };
  const also: Launch['also'] = [{ id: recordId.request(run), record: requestRecord }];
  if (command) also.push({ ...command, record: { kind: 'command', run } });
  return { stored: { id: recordId.run(run), record }, results: [], request, also };
}

async function reportUntil(
  ended: Promise<unknown>,
  run: Run,
  onProgress: (summary: RunSummary) => void,
): Promise<void> {
  const timer = setInterval(() => onProgress(run.summary()), PROGRESS_MS);
  await ended;
  clearInterval(timer);
}

export class Runs {
  private readonly local: LocalRuns;
  private readonly limited: ReturnType<typeof limitConcurrency>;
  /** By data source: each cluster has a history of its own. */
  private readonly trimmedAt = new Map<string | undefined, number>();

  constructor(
    private readonly config: Config,
    private readonly logger: Logger,
  ) {
    this.limited = limitConcurrency(config.runs);
    this.local = new LocalRuns(config.runs, logger);
  }

  ledger(caller: Caller): Ledger {
    return openLedger(caller, this.config.ledgerIndex, briefRetries());
  }

  /** Returns once the run is recorded. Its work goes on in the background. */
  start(caller: Caller, launch: Launch, work: Work): Promise<RunSummary> {
    return this.launch(caller, launch, 'queued', this.queued(work));
  }

  /** Returns when the run has ended. `signal` interrupts it. */
  async runToEnd(
    caller: Caller,
    launch: Launch,
    work: Work,
    signal: AbortSignal,
    onProgress: (summary: RunSummary) => void,
  ): Promise<RunDetails> {
    const { request } = launch;
    const { run } = await this.take(caller, launch, 'queued');
    const { ended } = this.local.perform(run, request, () => this.queued(work)(run));
    const interrupt = () => run.interrupt();
    if (signal.aborted) interrupt();
    signal.addEventListener('abort', interrupt);
    await reportUntil(ended, run, onProgress);
    signal.removeEventListener('abort', interrupt);
    return { summary: run.summary(), results: run.results(), request };
  }

  /** Goes on, under the caller's new login, with the runs and undos that stopped when the last one expired. */
  async resumeSignedOut(caller: Caller): Promise<void> {
    for (const { run, restart } of this.local.signedOut(caller)) {
      await restart?.(caller).catch((error) => {
        // Another request may have been quicker. Otherwise the next one tries again.
        if (!(error instanceof Problem)) throw error;
        this.logger.info(`Run ${run.id} was not resumed: ${error.message}`);
      });
    }
  }

  /** Starts a run, unless the same request has a stopped one to go on with. */
  async startOrResume(
    caller: Caller,
    request: LoadRequest,
    job: { start(command: Command): Promise<RunSummary>; resume(id: string): Promise<RunSummary> },
  ): Promise<RunSummary> {
    const ledger = this.ledger(caller);
    const id = recordId.command(caller.user, request);
    const last = await ledger.read<CommandRecord>(id);
    const stored = last && (await ledger.read<RunRecord>(recordId.run(last.record.run)));
    if (stored && STOPPED.includes(withLiveness(stored.record).status)) {
      try {
        return await job.resume(stored.record.run);
      } catch (error) {
        // Another process was quicker to resume it.
        if (!(error instanceof Problem && error.kind === 'conflict')) throw error;
      }
    }
    return job.start(last ?? { id });
  }

  /** Refuses a run that cannot go on, or whose files this host cannot reach. */
  async readResumable(
    caller: Caller,
    id: string,
    resolver: SourceResolver,
  ): Promise<Launch & { sources: SourceRef[] }> {
    const { stored, results } = await this.readStopped(caller, id);
    if (stored.record.status === 'undone')
      throw new Problem('conflict', 'This run was undone. Start a new one.');
    // Only the flow knows what its rules and processors make of a file.
    if (stored.record.flow)
      throw new Problem(
        'conflict',
        `This run is of the flow "${stored.record.flow}". Retry its files there.`,
      );
    const { request, places: sources } = await this.readRequest(this.ledger(caller), id);
    for (const source of sources) if ('location' in source) resolver.reach(source.location, source.root);
    return { stored, results, request, sources };
  }

  async undo(caller: Caller, id: string, work: Work = undo): Promise<RunSummary> {
    const { stored, results } = await this.readStopped(caller, id);
    if (stored.record.status === 'undone') return summaryOf(stored.record);
    const { request } = await this.readRequest(this.ledger(caller), id);
    const again = () => this.undo(caller, id, work);
    const summary = await this.launch(caller, { stored, results, request, again }, 'undoing', work);
    const { flow } = summary;
    if (flow)
      await recordChange(this.ledger(caller), {
        flow,
        user: caller.user,
        action: 'undid',
        detail: `run ${id}`,
      });
    return summary;
  }

  async cancel(caller: Caller, id: string): Promise<RunSummary> {
    const local = this.local.get(caller, id);
    if (local?.working) {
      local.run.cancel();
      return local.run.summary();
    }
    const ledger = this.ledger(caller);
    const { record } = await readRun(ledger, id);
    const cancel: CancelRecord = { kind: 'cancel', run: id, at: Date.now() };
    if (isAlive(record)) await ledger.put(recordId.cancel(id), cancel);
    return this.currentSummary(caller, record);
  }

  /** Answered from memory while this process has the run, so that it works when the cluster does not. */
  async report(caller: Caller, { run: id, offset = 0, limit }: Api['getRun']['input']): Promise<RunReport> {
    const { summary, results, request } = await this.read(caller, id);
    const page =
      limit === undefined ? results.slice(offset) : results.sort(byAttention).slice(offset, offset + limit);
    return { ...summary, request, files: page.map(({ report }) => report) };
  }

  list(caller: Caller, query: Api['listRuns']['input']): Promise<Api['listRuns']['output']> {
    return listRuns(this.ledger(caller), query, (record) => this.currentSummary(caller, record));
  }

  /** Follows a run that this process has just launched to its end. */
  async follow(caller: Caller, id: string, onProgress: (summary: RunSummary) => void): Promise<RunReport> {
    const local = this.local.get(caller, id);
    if (!local) return this.report(caller, { run: id });
    const { run, request } = local;
    await reportUntil(local.ended, run, onProgress);
    return { ...run.summary(), request, files: run.results().map(({ report }) => report) };
  }

  stop(): Promise<void> {
    return this.local.stop();
  }

  async readStopped(
    caller: Caller,
    id: string,
  ): Promise<{ stored: Versioned<RunRecord>; results: FileResult[] }> {
    const ledger = this.ledger(caller);
    const stored = await readRun(ledger, id);
    const local = this.local.get(caller, id, stored.record);
    if (local ? local.working : isAlive(stored.record)) {
      throw new Problem('conflict', 'This run is still going. Cancel it, or wait for its end.');
    }
    return { stored, results: local?.run.results() ?? (await readResults(ledger, stored.record)) };
  }

  async read(caller: Caller, id: string): Promise<RunDetails> {
    const remembered = ({ run, request }: LocalRun): RunDetails => {
      return { summary: run.summary(), results: run.results(), request };
    };
    const local = this.local.get(caller, id);
    if (local?.working) return remembered(local);

    const ledger = this.ledger(caller);
    try {
      const { record } = await readRun(ledger, id);
      if (local && this.local.get(caller, id, record)) return remembered(local);
      const [results, { request }] = await Promise.all([
        readResults(ledger, record),
        this.readRequest(ledger, id),
      ]);
      return { summary: summaryOf(withLiveness(record)), results, request };
    } catch (error) {
      if (local) return remembered(local);
      throw error;
    }
  }

  private currentSummary(caller: Caller, record: RunRecord): RunSummary {
    return this.local.get(caller, record.run, record)?.run.summary() ?? summaryOf(withLiveness(record));
  }

  async readRequest(ledger: Ledger, id: string): Promise<RequestRecord> {
    const stored = await ledger.read<RequestRecord>(recordId.request(id));
    if (!stored) throw new Problem('not_found', `The request of run ${id} is no longer kept.`);
    return stored.record;
  }

  private queued(work: Work): Work {
    return (run) =>
      this.limited(async () => {
        run.record.status = 'running';
        const [status] = await Promise.all([work(run), this.trim(run)]);
        return status;
      }, run.stop.signal);
  }

  private async trim({ ledger, caller }: Run): Promise<void> {
    const { config, logger } = this;
    if (Date.now() - (this.trimmedAt.get(caller.dataSource) ?? 0) < TRIM_EVERY_MS) return;
    this.trimmedAt.set(caller.dataSource, Date.now());
    await trimHistory(ledger, config.retentionDays).catch((error) =>
      logger.info(`Old runs were not trimmed: ${messageOf(error)}`),
    );
  }

  private async launch(
    caller: Caller,
    { again, ...what }: Launch,
    status: RunStatus,
    work: Work,
  ): Promise<RunSummary> {
    const { run, taken } = await this.take(caller, what, status);
    if (!taken && again) return again();
    this.local.perform(run, what.request, () => work(run)).restart = async (returned) => {
      const stopped = await this.readStopped(returned, run.id);
      // Someone has resumed or undone it on another server.
      if (!this.local.get(returned, run.id)) return;
      await this.launch(
        returned,
        { ...stopped, request: what.request, again: async () => run.summary() },
        status,
        work,
      );
    };
    return run.summary();
  }

  private async take(caller: Caller, { stored, results, also = [] }: Launch, status: RunStatus) {
    this.local.expectRoom();
    const run = new Run(stored, results, caller, this.config);
    run.take(status);
    const ledger = this.ledger(caller);
    const [taken] = await Promise.all([stored, ...also].map((record) => ledger.tryWrite(record)));
    return { run, taken };
  }
}
