/** Starts, resumes, cancels and undoes runs, and tells how they stand. */
import type { Api } from '../../../common/api';
import type { Config } from '../../../common/config';
import type { LoadRequest } from '../../../common/options';
import { messageOf, Problem } from '../../../common/problem';
import type { RunReport, RunStatus, RunSummary } from '../../../common/report';
import { limitConcurrency } from '../basics/batching';
import { Ledger, type Versioned } from '../ledger/ledger';
import { isAlive } from '../ledger/liveness';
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
import { load, loadGroups, type LoadJob, type LoadGroup } from '../load/load';
import { OwnRuns, type OwnRun } from './local_runs';
import type { SourceResolver } from '../sources/resolver';
import { checkIndexExpressions } from '../planner/index_names';
import { Run } from './run';
import type { ThreadPool } from '../worker/pool';

const PROGRESS_MS = 500;
const TRIM_EVERY_MS = 3_600_000;
const STOPPED: RunStatus[] = ['paused', 'cancelled', 'interrupted'];

/** For a request that someone is waiting on. */
export const briefRetries = () => new RetryPolicy(3000, new AbortController().signal);

interface Launch {
  held: Versioned<RunRecord>;
  lines: FileResult[];
  request: LoadRequest;
  /** Records to store along with the run's own. */
  also?: Array<Versioned<object>>;
  /** Starts over when a stored run was written meanwhile: by a rival, or by its dead process's last heartbeat. */
  again?: () => Promise<RunSummary>;
}

interface RunDetails {
  summary: RunSummary;
  lines: FileResult[];
  request: LoadRequest;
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
  private readonly own: OwnRuns;
  private readonly inTurn: ReturnType<typeof limitConcurrency>;
  /** By data source: each cluster has a history of its own. */
  private readonly trimmedAt = new Map<string | undefined, number>();

  constructor(
    private readonly tools: { config: Config; places: SourceResolver; workers: ThreadPool; logger: Logger },
  ) {
    this.inTurn = limitConcurrency(tools.config.runs);
    this.own = new OwnRuns(tools.config.runs, tools.logger);
  }

  ledger(caller: Caller): Ledger {
    return new Ledger(caller, this.tools.config.ledgerIndex, briefRetries());
  }

  async start(
    caller: Caller,
    request: LoadRequest,
    command?: Omit<Versioned<object>, 'record'>,
  ): Promise<RunSummary> {
    const { filter } = request;
    const [places] = await Promise.all([
      this.tools.places.placesOf(request.sources, caller.user),
      this.ledger(caller).ensure(),
      checkIndexExpressions(request),
      // A filter that is no regular expression is the request's fault, so no run is made for it.
      filter && this.tools.workers.use((thread) => thread.call('matchFilter', filter, [])),
    ]);
    const record = newRun(caller.user);
    const { run: id } = record;
    const asked: RequestRecord = { kind: 'request', run: id, request, places };
    const also: Array<Versioned<object>> = [{ id: recordId.request(id), record: asked }];
    if (command) also.push({ ...command, record: { kind: 'command', run: id } });
    const held = { id: recordId.run(id), record };
    return this.launch(caller, { held, lines: [], request, also }, 'queued', this.loading(asked, false));
  }

  /** A flow's run, from its start to its end. `signal` interrupts it. */
  async loadLots(
    caller: Caller,
    flow: string,
    lots: LoadGroup[],
    signal: AbortSignal,
    onProgress: (summary: RunSummary) => void,
  ): Promise<RunDetails> {
    const record = { ...newRun(caller.user), flow };
    const { run: id } = record;
    const request = { sources: [] };
    const asked: RequestRecord = { kind: 'request', run: id, request, places: [] };
    const held = { id: recordId.run(id), record };
    const also = [{ id: recordId.request(id), record: asked }];
    const work = this.loading(asked, false, (job) => loadGroups(lots, job));
    const { run } = await this.take(caller, { held, lines: [], request, also }, 'queued');
    const { ended } = this.own.perform(run, request, () => work(run));
    const interrupt = () => run.interrupt();
    if (signal.aborted) interrupt();
    signal.addEventListener('abort', interrupt);
    await reportUntil(ended, run, onProgress);
    signal.removeEventListener('abort', interrupt);
    return { summary: run.summary(), lines: run.lines(), request };
  }

  /** As `start`, but the same request goes on with its earlier run if that one was stopped. */
  async startOrResume(caller: Caller, request: LoadRequest): Promise<RunSummary> {
    const ledger = this.ledger(caller);
    const id = recordId.command(caller.user, request);
    const last = await ledger.read<CommandRecord>(id);
    const held = last && (await ledger.read<RunRecord>(recordId.run(last.record.run)));
    if (held && STOPPED.includes(withLiveness(held.record).status)) {
      try {
        return await this.resume(caller, held.record.run);
      } catch (error) {
        // Another process was quicker to resume it.
        if (!(error instanceof Problem && error.kind === 'conflict')) throw error;
      }
    }
    return this.start(caller, request, last ?? { id });
  }

  async resume(
    caller: Caller,
    id: string,
    how: { retry?: boolean; onChange?: 'replace' | 'append' } = {},
  ): Promise<RunSummary> {
    const ledger = this.ledger(caller);
    const { held, lines } = await this.readStopped(caller, id);
    if (held.record.status === 'undone')
      throw new Problem('conflict', 'This run was undone. Start a new one.');
    // Only the flow knows what its rules and processors make of a file.
    if (held.record.flow)
      throw new Problem('conflict', `This run is of the flow "${held.record.flow}". Retry its files there.`);
    const asked = await this.readRequest(ledger, id);
    for (const place of asked.record.places)
      if ('location' in place) this.tools.places.reach(place.location, place.root);
    const { request } = asked.record;
    request.onChange = how.onChange ?? request.onChange;
    return this.launch(
      caller,
      { held, lines, request, also: how.onChange && [asked], again: () => this.resume(caller, id, how) },
      'queued',
      this.loading(asked.record, how.retry ?? false),
    );
  }

  async undo(caller: Caller, id: string): Promise<RunSummary> {
    const { held, lines } = await this.readStopped(caller, id);
    if (held.record.status === 'undone') return summaryOf(held.record);
    const { request } = (await this.readRequest(this.ledger(caller), id)).record;
    return this.launch(caller, { held, lines, request, again: () => this.undo(caller, id) }, 'undoing', undo);
  }

  async cancel(caller: Caller, id: string): Promise<RunSummary> {
    const own = this.own.get(caller, id);
    if (own?.working) {
      own.run.cancel();
      return own.run.summary();
    }
    const ledger = this.ledger(caller);
    const { record } = await readRun(ledger, id);
    const wish: CancelRecord = { kind: 'cancel', run: id, at: Date.now() };
    if (isAlive(record)) await ledger.put(recordId.cancel(id), wish);
    return this.standing(caller, record);
  }

  /** Answered from memory while this process has the run, so that it works when the cluster does not. */
  async report(caller: Caller, { run: id, offset = 0, limit }: Api['getRun']['input']): Promise<RunReport> {
    const { summary, lines, request } = await this.read(caller, id);
    const page =
      limit === undefined ? lines.slice(offset) : lines.sort(byAttention).slice(offset, offset + limit);
    return { ...summary, request, files: page.map(({ report }) => report) };
  }

  list(caller: Caller, query: Api['listRuns']['input']): Promise<Api['listRuns']['output']> {
    return listRuns(this.ledger(caller), query, (record) => this.standing(caller, record));
  }

  /** Follows a run that this process has just launched to its end. */
  async follow(caller: Caller, id: string, onProgress: (summary: RunSummary) => void): Promise<RunReport> {
    const own = this.own.get(caller, id);
    if (!own) return this.report(caller, { run: id });
    const { run, request } = own;
    await reportUntil(own.ended, run, onProgress);
    return { ...run.summary(), request, files: run.lines().map(({ report }) => report) };
  }

  stop(): Promise<void> {
    return this.own.stop();
  }

  async readStopped(
    caller: Caller,
    id: string,
  ): Promise<{ held: Versioned<RunRecord>; lines: FileResult[] }> {
    const ledger = this.ledger(caller);
    const held = await readRun(ledger, id);
    const own = this.own.get(caller, id, held.record);
    if (own ? own.working : isAlive(held.record)) {
      throw new Problem('conflict', 'This run is still going. Cancel it, or wait for its end.');
    }
    return { held, lines: own?.run.lines() ?? (await readResults(ledger, held.record)) };
  }

  async read(caller: Caller, id: string): Promise<RunDetails> {
    const remembered = ({ run, request }: OwnRun): RunDetails => {
      const lines = run.lines();
      return { summary: run.summary(lines), lines, request };
    };
    const own = this.own.get(caller, id);
    if (own?.working) return remembered(own);

    const ledger = this.ledger(caller);
    try {
      const { record } = await readRun(ledger, id);
      if (own && this.own.get(caller, id, record)) return remembered(own);
      const [lines, asked] = await Promise.all([readResults(ledger, record), this.readRequest(ledger, id)]);
      return { summary: summaryOf(withLiveness(record)), lines, request: asked.record.request };
    } catch (error) {
      if (own) return remembered(own);
      throw error;
    }
  }

  private standing(caller: Caller, record: RunRecord): RunSummary {
    return this.own.get(caller, record.run, record)?.run.summary() ?? summaryOf(withLiveness(record));
  }

  private async readRequest(ledger: Ledger, id: string): Promise<Versioned<RequestRecord>> {
    const asked = await ledger.read<RequestRecord>(recordId.request(id));
    if (!asked) throw new Problem('not_found', `The request of run ${id} is no longer kept.`);
    return asked;
  }

  private loading(
    asked: RequestRecord,
    retry: boolean,
    work: (job: LoadJob) => Promise<RunStatus> = load,
  ): (run: Run) => Promise<RunStatus> {
    return (run) =>
      this.inTurn(async () => {
        run.record.status = 'running';
        const [status] = await Promise.all([work({ ...this.tools, run, asked, retry }), this.trim(run)]);
        return status;
      }, run.stop.signal);
  }

  private async trim({ ledger, caller }: Run): Promise<void> {
    const { config, logger } = this.tools;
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
    work: (run: Run) => Promise<RunStatus>,
  ): Promise<RunSummary> {
    const { run, taken } = await this.take(caller, what, status);
    if (!taken && again) return again();
    this.own.perform(run, what.request, () => work(run));
    return run.summary();
  }

  private async take(caller: Caller, { held, lines, also = [] }: Launch, status: RunStatus) {
    this.own.expectRoom();
    const run = new Run(held, lines, caller, this.tools.config);
    run.take(status);
    const ledger = this.ledger(caller);
    const [taken] = await Promise.all([held, ...also].map((record) => ledger.tryWrite(record)));
    return { run, taken };
  }
}
