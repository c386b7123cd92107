import { backoffMs } from '../../../../common/backoff';
import type { Flow, FlowOutput, FlowStage } from '../../../../common/flows';
import type { Problem } from '../../../../common/problem';
import type { RunReport, RunSummary } from '../../../../common/report';
import type { FlowFileRecord, MergeInput, LoadedFile } from '../../ledger/flow_records';
import type { RunDetails } from '../../runs/runs';
import { addCounts } from '../../runs/tally';
import type { Entry } from '../../sources/entry';
import { isOutage } from '../../stores/problems';
import type { Caller } from '../../runs/context';
import type { CallStore } from '../../worker/store_calls';
import type { FlowState, VersionedFile } from '../flow_state';
import type { ActivityReporter } from '../running/activity';
import type { Route } from '../routing';
import type { FlowTools } from '../tools';
import type { Routed } from './route';

/** A leased file, while a batch works on it. */
export interface Task {
  file: VersionedFile;
  /** Set by the fetch step, once the file matches its record. */
  entry?: Entry;
  routed?: Routed;
  /** Its entries in runs' reports. */
  results: Array<{ run: string; key: string }>;
  /** The file records that the engine keeps of it. */
  sources: LoadedFile[];
  /** How many of its rows are in an index, and the file whose rows they are if it is only a copy. */
  rowsIn?: number;
  twin?: string;
  /** Its copies that are spooled for merges. */
  mergeInputs?: MergeInput[];
  /** It has been delivered earlier, and has waited for its merges or to be removed. */
  resumed?: boolean;
  /** Why a sync did not take it. Its rows are in no index, so it stays where it is. */
  passedOver?: string;
  /** What its record becomes. Later steps pass over a task that has one. `lost`: another instance has the file. */
  outcome?: Partial<FlowFileRecord> | 'lost';
}

/** One copy of a file on its way to one index. `member` is the member of an archive that it was made of. */
export interface Delivery {
  task: Task;
  entry: Entry;
  target: Route;
  member?: Entry;
}

/** What the steps of a batch share. */
export interface BatchContext {
  flow: Flow;
  /** The flow's folder in the inbox. */
  inboxFolder: string;
  tools: FlowTools;
  /** The flow's own, so that its slow store delays no other flow. */
  callStore: CallStore;
  caller: Caller;
  flowState: FlowState;
  activity: ActivityReporter;
  /** The locations of files that have been seen, and not taken yet. */
  untaken(): string[];
  signal: AbortSignal;
  /** A single pass, in which a file that would have to wait fails instead. */
  once: boolean;
  onRun?(report: RunReport): void;
  onOutput?(output: FlowOutput): void;
}

export const failedAt = (stage: FlowStage, reason: string) => ({ state: 'failed', stage, reason }) as const;

/** The backoff before a transient error is retried. */
export const waitAfter = (attempts: number) => backoffMs(attempts, { firstMs: 2000, maxMs: 300_000 });

/** Requeues a file with backoff, for an error that is a server's and not the file's. */
export function waitingAt(
  stage: FlowStage,
  reason: string,
  { file }: Task,
  { once }: BatchContext,
): Task['outcome'] {
  const failure = failedAt(stage, reason);
  return once
    ? failure
    : { ...failure, state: 'queued', dueAt: Date.now() + waitAfter(file.record.attempts) };
}

export const retryOrFail = (
  stage: FlowStage,
  problem: Problem,
  task: Task,
  context: BatchContext,
): Task['outcome'] =>
  isOutage(problem) ? waitingAt(stage, problem.message, task, context) : failedAt(stage, problem.message);

export const pending = (tasks: Task[]) => tasks.filter(({ outcome }) => outcome === undefined);

/** Runs a load or a sync, with its rows counted as the flow's. */
export async function runJob(
  { activity, signal, onRun }: BatchContext,
  job: (onProgress: (summary: RunSummary) => void) => Promise<RunDetails>,
): Promise<{ run: RunReport; results: RunDetails['results'] }> {
  signal.throwIfAborted();
  const onProgress = ({ totals }: RunSummary) => (activity.rows = totals);
  const { summary, results, request } = await job(onProgress).finally(() => (activity.rows = undefined));
  addCounts(activity.counts.rows, summary.totals);
  const run = { ...summary, request, files: results.map(({ report }) => report) };
  onRun?.(run);
  return { run, results };
}
