/** A run while this process has it: its record, its heartbeat, and how it ends. */
import type { Config } from '../../../common/config';
import type { Json } from '../../../common/plan';
import { messageOf, Problem } from '../../../common/problem';
import type { Counts, RunStatus, RunSummary } from '../../../common/report';
import { LeaseLost, type Ledger, type Versioned } from '../ledger/ledger';
import { LEASE_MS, startHeartbeat, THIS_PROCESS } from '../ledger/liveness';
import { openLedger } from '../ledger/open';
import { recordId, type CancelRecord, type FileResult, type RunRecord } from '../ledger/records';
import { RetryPolicy } from '../opensearch/retry';
import type { Caller } from './context';
import { failedUndo, FilePages, summaryOf, type RunOutcome } from './history';
import { resultOf, type RunFile } from './results';
import { rowsDone } from './tally';

/** Beyond these, OpenSearch's own response is kept only for the first row of each reason. */
const MOST_RESPONSES = 10_000;
const MOST_REASONS = 1000;
const LONGEST_RESPONSE_TEXT = 1000;
const RATE_WINDOW_MS = 10_000;

class Stop extends Error {
  constructor(
    readonly status: RunStatus,
    message: string,
  ) {
    super(message);
  }
}

function statusAfter(error: unknown): RunStatus {
  if (error instanceof Stop) return error.status;
  if (error instanceof LeaseLost) return 'interrupted';
  const curable =
    error instanceof Problem && ['unavailable', 'unauthenticated', 'forbidden'].includes(error.kind);
  return curable ? 'paused' : 'failed';
}

const rowsAccepted = (counts: Counts) => rowsDone(counts) - counts.rejected;

export class Run {
  readonly stop = new AbortController();
  readonly retries: RetryPolicy;
  readonly ledger: Ledger;
  readonly caller: Caller;
  /** Files being worked on, and the results of files that are not. */
  files: RunFile[];
  stage: NonNullable<RunSummary['progress']>['stage'] = 'scanning';
  remark?: string;
  /** Set when the run has ended but the ledger could not be told. */
  unsaved = false;
  private ended = false;
  private readonly pages: FilePages;
  /** The totals at which it stopped last time. */
  private readonly resumedFrom: Counts;
  private readonly takenAt = Date.now();
  private readonly pace: Array<{ at: number; rows: number }> = [];
  private readonly responses = { count: 0, reasons: new Set<string>() };

  constructor(
    private readonly stored: Versioned<RunRecord>,
    earlier: FileResult[],
    caller: Caller,
    config: Config,
  ) {
    this.retries = new RetryPolicy(config.bulk.patienceSeconds * 1000, this.stop.signal);
    const timeoutMs = config.bulk.timeoutSeconds * 1000;
    this.caller = { ...caller, cluster: caller.cluster.within(timeoutMs) };
    // One lost heartbeat must not outlast the lease.
    this.ledger = openLedger(caller, config.ledgerIndex, this.retries, Math.min(timeoutMs, LEASE_MS / 2));
    this.pages = new FilePages(this.ledger, this.id);
    this.files = earlier;
    this.resumedFrom = stored.record.totals;
  }

  get id(): string {
    return this.stored.record.run;
  }

  get record(): RunRecord {
    return this.stored.record;
  }

  /** Makes this process the run's owner, in the record. The caller stores it. */
  take(status: RunStatus): void {
    Object.assign(this.record, { status, owner: THIS_PROCESS, heartbeatAt: Date.now() });
    delete this.record.reason;
    delete this.record.diagnostic;
    if (status !== 'undoing') delete this.record.undo;
    delete this.record.undoFailed;
    delete this.record.endedAt;
  }

  /** Stores the record and the files' results now, and not at the next heartbeat. */
  async save(): Promise<void> {
    const { files } = this;
    this.summary();
    await this.ledger.write(this.stored);
    await this.pages.save(files);
  }

  cancel(): void {
    this.stop.abort(new Stop('cancelled', 'It was cancelled. The rows that are in stay in.'));
  }

  interrupt(): void {
    this.stop.abort(new Stop('interrupted', 'Its server was stopped.'));
  }

  /** What the ledger keeps of OpenSearch's response to a rejected row. */
  responseToKeep(reason: string, response: Json): Json | undefined {
    const { responses } = this;
    const first = responses.reasons.size < MOST_REASONS && !responses.reasons.has(reason);
    if (first) responses.reasons.add(reason);
    if (responses.count++ >= MOST_RESPONSES && !first) return undefined;
    return JSON.parse(JSON.stringify(response), (_, value) =>
      typeof value === 'string' ? value.slice(0, LONGEST_RESPONSE_TEXT) : value,
    );
  }

  results(): FileResult[] {
    return this.files.map((file) => resultOf(file));
  }

  summary(): RunSummary {
    const { files } = this;
    const { totals: counted, statuses, indices } = this.pages.totalsOf(files);
    // A resumed run counts its rows afresh. Until it has caught up, the earlier totals still hold.
    const isBehind = !this.ended && rowsAccepted(counted) < rowsAccepted(this.resumedFrom);
    const totals = isBehind ? this.resumedFrom : counted;
    const progress = this.ended ? undefined : this.progress(rowsDone(totals));
    Object.assign(this.record, { totals, statuses, progress, indices, fileCount: files.length });
    if (files.length > 0) this.record.paths = files.slice(0, 5).map((file) => resultOf(file).report.path);
    return summaryOf(this.record);
  }

  /** Does the work under a heartbeat and records how it ended. Returns any error that nobody foresaw. */
  async perform(work: () => Promise<RunStatus>): Promise<unknown> {
    const stopHeartbeat = startHeartbeat(() => this.beat().catch((error) => this.stop.abort(error)));
    let outcome: RunOutcome;
    let failure: unknown;
    try {
      outcome = { status: await work() };
    } catch (error) {
      this.stop.abort(error);
      failure = this.stop.signal.reason;
      const reason = messageOf(failure);
      outcome =
        this.record.status === 'undoing' ? failedUndo(reason) : { status: statusAfter(failure), reason };
      if (failure instanceof Problem) outcome.diagnostic = failure.diagnostic;
    }
    await stopHeartbeat();
    await this.end(outcome);
    return failure instanceof Problem || failure instanceof Stop ? undefined : failure;
  }

  private async end(outcome: RunOutcome): Promise<void> {
    this.ended = true;
    // One by one, so that each file's working state is freed as its result is made.
    this.files.forEach((file, n) => (this.files[n] = resultOf(file, true)));
    this.summary();
    const record = { ...this.record, ...outcome, endedAt: new Date().toISOString(), heartbeatAt: Date.now() };
    try {
      // A run that was stopped may belong to another process by now, whose report must stay.
      if (outcome.reason) await this.ledger.write(this.stored);
      // The files go first, and the outcome is shown last: whoever sees it can read all of the report.
      await this.pages.save(this.files);
      await this.ledger.write({ ...this.stored, record });
    } catch {
      this.unsaved = true;
    }
    this.stored.record = record;
  }

  private async beat(): Promise<void> {
    this.record.heartbeatAt = Date.now();
    const [cancel] = await Promise.all([
      this.ledger.read<CancelRecord>(recordId.cancel(this.id)),
      this.save(),
    ]);
    if (cancel && cancel.record.at >= this.takenAt) this.cancel();
  }

  private progress(rows: number): RunSummary['progress'] {
    const { pace } = this;
    const at = Date.now();
    // Rows found in the ledger at the start of a stage were not sent, and would make the rate leap.
    if (this.stage !== 'loading' || pace[0]?.rows === 0) pace.length = 0;
    pace.push({ at, rows });
    while (pace.length > 2 && at - pace[0].at > RATE_WINDOW_MS) pace.shift();
    const rowsPerSecond = Math.max(
      0,
      Math.round(((rows - pace[0].rows) * 1000) / Math.max(1, at - pace[0].at)),
    );
    return { stage: this.stage, rowsPerSecond, waiting: this.retries.waitingFor ?? this.remark };
  }
}
