import { backoffMs } from '../../../../common/backoff';
import type { Flow, FlowOutput, FlowStage } from '../../../../common/flows';
import type { Problem } from '../../../../common/problem';
import type { RunReport } from '../../../../common/report';
import type { FlowFileRecord, Piece, SourcePart } from '../../ledger/flow_records';
import type { Entry } from '../../sources/entry';
import { isOutage } from '../../stores/problems';
import type { Caller } from '../../runs/context';
import type { FlowState } from '../flow_state';
import type { Lease } from '../running/leases';
import type { ActivityReporter } from '../running/activity';
import type { FlowTools } from '../tools';
import type { Passage } from './route';

/** A leased file, while a batch works on it. */
export interface Task extends Lease {
  /** Set once the file is found to be what its record says. */
  entry?: Entry;
  passage?: Passage;
  /** Its lines in a run's report. */
  lines: Array<{ run: string; key: string }>;
  /** The source records that the engine keeps of it. */
  sources: SourcePart[];
  /** Its copies that are set aside for merges. */
  pieces?: Piece[];
  /** What its record becomes. Later steps pass over a task that has one. `lost`: another instance has the file. */
  outcome?: Partial<FlowFileRecord> | 'lost';
}

/** What the steps of a batch share. */
export interface BatchContext {
  flow: Flow;
  /** The flow's folder in the inbox. */
  tray: string;
  tools: FlowTools;
  caller: Caller;
  book: FlowState;
  presence: ActivityReporter;
  signal: AbortSignal;
  /** Nothing comes after it, so a file that would have to wait fails instead. */
  once: boolean;
  onRun?(report: RunReport): void;
  onOutput?(output: FlowOutput): void;
}

export const failedAt = (stage: FlowStage, reason: string) => ({ state: 'failed', stage, reason }) as const;

/** Before something that may pass by itself is tried again. */
export const waitAfter = (attempts: number) => backoffMs(attempts, { firstMs: 2000, maxMs: 300_000 });

/** When the cause is a server's and not the file's, the file waits for it to pass. */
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

export const setback = (
  stage: FlowStage,
  problem: Problem,
  task: Task,
  shift: BatchContext,
): Task['outcome'] =>
  isOutage(problem) ? waitingAt(stage, problem.message, task, shift) : failedAt(stage, problem.message);

export const open = (tasks: Task[]) => tasks.filter(({ outcome }) => outcome === undefined);
