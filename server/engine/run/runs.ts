/** Starts, resumes, cancels and undoes runs, and knows the ones that this process has. */
import { randomBytes } from 'crypto';
import type { Api } from '../../../common/api';
import type { Config } from '../../../common/config';
import type { LoadRequest } from '../../../common/options';
import { messageOf, Problem } from '../../../common/problem';
import type { RunReport, RunStatus, RunSummary } from '../../../common/report';
import { turns } from '../batching';
import { Ledger, type Held } from '../ledger/ledger';
import { isAlive, THIS_PROCESS } from '../ledger/liveness';
import { recordId, type CancelRecord, type CommandRecord, type FileLine } from '../ledger/records';
import type { RequestRecord, RunRecord } from '../ledger/records';
import { Patience } from '../opensearch/patience';
import type { Caller, Logger } from './context';
import { asItStands, byAttention, listRuns, readLines, readRun, summaryOf, trimHistory } from './history';
import { load } from './load';
import type { Places } from './places';
import { Run } from './run';
import { noCounts } from './tally';
import { undo } from './undo';
import type { Workers } from './workers';

const MOST_QUEUED = 100;
const TRIM_EVERY_MS = 3_600_000;
const STOPPED: RunStatus[] = ['paused', 'cancelled', 'interrupted'];

/** For a request that someone is waiting on. */
export const briefPatience = () => new Patience(3000, new AbortController().signal);

function newRunId(): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-');
  return `${time}-${randomBytes(4).toString('hex')}`;
}

interface Launch {
  held: Held<RunRecord>;
  lines: FileLine[];
  request: LoadRequest;
  /** Records to store along with the run's own. */
  also?: Array<Held<object>>;
}

export class Runs {
  /** Runs at work, and ended ones that the ledger could not be told about. */
  private readonly mine = new Map<
    string,
    { run: Run; request: LoadRequest; ended: Promise<void>; working: boolean }
  >();
  private readonly inTurn: ReturnType<typeof turns>;
  private trimmedAt = 0;

  constructor(private readonly tools: { config: Config; places: Places; workers: Workers; logger: Logger }) {
    this.inTurn = turns(tools.config.runs);
  }

  ledger(caller: Caller): Ledger {
    return new Ledger(caller, this.tools.config.ledgerIndex, briefPatience());
  }

  async start(
    caller: Caller,
    request: LoadRequest,
    command?: Omit<Held<object>, 'record'>,
  ): Promise<RunSummary> {
    const ledger = this.ledger(caller);
    const [places] = await Promise.all([
      this.tools.places.placesOf(request.sources, caller.user),
      ledger.ensure(),
    ]);
    const id = newRunId();
    const record: RunRecord = {
      kind: 'run',
      run: id,
      user: caller.user,
      status: 'queued',
      startedAt: new Date().toISOString(),
      totals: noCounts(),
      fileCount: 0,
      statuses: {},
      paths: [],
      indices: [],
      proofs: [],
      owner: THIS_PROCESS,
      heartbeatAt: Date.now(),
    };
    const asked: RequestRecord = { kind: 'request', run: id, request, places };
    const also: Array<Held<object>> = [{ id: recordId.request(id), record: asked }];
    if (command) also.push({ ...command, record: { kind: 'command', run: id } });
    const held = { id: recordId.run(id), record };
    return this.launch(caller, { held, lines: [], request, also }, 'queued', this.loading(asked, false));
  }

  /** As `start`, but the same request goes on with its earlier run if that one was stopped. */
  async startOrResume(caller: Caller, request: LoadRequest): Promise<RunSummary> {
    const ledger = this.ledger(caller);
    const id = recordId.command(caller.user, request);
    const last = await ledger.read<CommandRecord>(id);
    const held = last && (await ledger.read<RunRecord>(recordId.run(last.record.run)));
    if (held && STOPPED.includes(asItStands(held.record).status)) {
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
    const asked = await this.readRequest(ledger, id);
    for (const place of asked.record.places) if ('location' in place) this.tools.places.reach(place.location);
    const { request } = asked.record;
    request.onChange = how.onChange ?? request.onChange;
    return this.launch(
      caller,
      { held, lines, request, also: how.onChange && [asked] },
      'queued',
      this.loading(asked.record, how.retry ?? false),
    );
  }

  async undo(caller: Caller, id: string): Promise<RunSummary> {
    const { held, lines } = await this.readStopped(caller, id);
    if (held.record.status === 'undone') return summaryOf(held.record);
    const { request } = (await this.readRequest(this.ledger(caller), id)).record;
    return this.launch(caller, { held, lines, request }, 'undoing', undo);
  }

  async cancel(caller: Caller, id: string): Promise<RunSummary> {
    const local = this.mine.get(id);
    if (local) {
      local.run.cancel();
      return local.run.summary();
    }
    const ledger = this.ledger(caller);
    const { record } = await readRun(ledger, id);
    const wish: CancelRecord = { kind: 'cancel', run: id, at: Date.now() };
    if (isAlive(record)) await ledger.put(recordId.cancel(id), wish);
    return summaryOf(asItStands(record));
  }

  /** Answered from memory while this process has the run, so that it works when the cluster does not. */
  async report(caller: Caller, { run: id, offset = 0, limit }: Api['getRun']['input']): Promise<RunReport> {
    const { summary, lines, request } = await this.read(caller, id);
    const page =
      limit === undefined ? lines.slice(offset) : lines.sort(byAttention).slice(offset, offset + limit);
    return { ...summary, request, files: page.map(({ report }) => report) };
  }

  list(caller: Caller, query: Api['listRuns']['input']): Promise<Api['listRuns']['output']> {
    return listRuns(
      this.ledger(caller),
      query,
      (record) => this.local(record.run, record)?.summary() ?? summaryOf(asItStands(record)),
    );
  }

  /** Follows a run that this process has just launched to its end. */
  async follow(caller: Caller, id: string, onProgress: (summary: RunSummary) => void): Promise<RunReport> {
    const local = this.mine.get(id);
    if (!local) return this.report(caller, { run: id });
    const timer = setInterval(() => onProgress(local.run.summary()), 250);
    await local.ended;
    clearInterval(timer);
    return {
      ...local.run.summary(),
      request: local.request,
      files: local.run.lines().map(({ report }) => report),
    };
  }

  /** Lets each run save its checkpoint. */
  async stop(): Promise<void> {
    for (const { run } of this.mine.values()) run.interrupt();
    await Promise.all([...this.mine.values()].map(({ ended }) => ended));
  }

  async readStopped(caller: Caller, id: string): Promise<{ held: Held<RunRecord>; lines: FileLine[] }> {
    const ledger = this.ledger(caller);
    const held = await readRun(ledger, id);
    const local = this.local(id, held.record);
    if (local ? this.mine.get(id)?.working : isAlive(held.record)) {
      throw new Problem('conflict', 'This run is still going. Cancel it, or wait for its end.');
    }
    return { held, lines: local?.lines() ?? (await readLines(ledger, held.record)) };
  }

  async read(
    caller: Caller,
    id: string,
  ): Promise<{ summary: RunSummary; lines: FileLine[]; request: LoadRequest }> {
    const ledger = this.ledger(caller);
    const mine = this.mine.get(id);
    const stored = mine?.working
      ? undefined
      : await readRun(ledger, id).catch((error) => (mine ? undefined : Promise.reject(error)));
    const local = this.local(id, stored?.record);
    if (local && mine) {
      const lines = local.lines();
      return { summary: local.summary(lines), lines, request: mine.request };
    }
    const { record } = stored as Held<RunRecord>;
    const [lines, asked] = await Promise.all([readLines(ledger, record), this.readRequest(ledger, id)]);
    return { summary: summaryOf(asItStands(record)), lines, request: asked.record.request };
  }

  /** What this process remembers is outdated once another has taken the run over. */
  private local(id: string, stored?: RunRecord): Run | undefined {
    if (stored && stored.owner.instance !== THIS_PROCESS.instance && !this.mine.get(id)?.working)
      this.mine.delete(id);
    return this.mine.get(id)?.run;
  }

  private async readRequest(ledger: Ledger, id: string): Promise<Held<RequestRecord>> {
    const asked = await ledger.read<RequestRecord>(recordId.request(id));
    if (!asked) throw new Problem('not_found', `The request of run ${id} is no longer kept.`);
    return asked;
  }

  private loading(asked: RequestRecord, retry: boolean): (run: Run) => Promise<RunStatus> {
    return (run) =>
      this.inTurn(async () => {
        run.record.status = 'running';
        const [status] = await Promise.all([
          load({ ...this.tools, run, asked, retry }),
          this.trim(run.caller),
        ]);
        return status;
      }, run.stop.signal);
  }

  private async trim(caller: Caller): Promise<void> {
    const { config, logger } = this.tools;
    if (Date.now() - this.trimmedAt < TRIM_EVERY_MS) return;
    this.trimmedAt = Date.now();
    await trimHistory(this.ledger(caller), config.retentionDays).catch((error) =>
      logger.info(`Old runs were not trimmed: ${messageOf(error)}`),
    );
  }

  private async launch(
    caller: Caller,
    { held, lines, request, also = [] }: Launch,
    status: RunStatus,
    work: (run: Run) => Promise<RunStatus>,
  ): Promise<RunSummary> {
    const { config, logger } = this.tools;
    if ([...this.mine.values()].filter(({ working }) => working).length >= config.runs + MOST_QUEUED) {
      throw new Problem('unavailable', `${MOST_QUEUED} runs are waiting already. Try again later.`);
    }
    const run = new Run(held, lines, caller, config);
    run.take(status);
    const ledger = this.ledger(caller);
    const [taken] = await Promise.all([held, ...also].map((record) => ledger.tryWrite(record)));
    if (!taken) throw new Problem('conflict', 'Someone else has just taken this run up.');

    logger.info(`Run ${run.id} by ${JSON.stringify(caller.user)}: ${status}`);
    const ended = run
      .perform(() => work(run))
      .then((unforeseen) => {
        if (unforeseen)
          logger.error(`Run ${run.id}: ${(unforeseen as Error).stack ?? messageOf(unforeseen)}`);
        logger.info(`Run ${run.id}: ${run.record.status}`);
        entry.working = false;
        if (!run.unsaved) this.mine.delete(run.id);
      });
    const entry = { run, request, ended, working: true };
    this.mine.set(run.id, entry);
    return run.summary();
  }
}
