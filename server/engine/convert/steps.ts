/** A conversion's job for the workers, and its reports from their steps. */
import type { Converted } from '../../../common/outputs';
import { Problem } from '../../../common/problem';
import { sum } from '../basics/collections';
import type { WriteOutput } from '../outputs/chunk';
import { type PlannedEntry } from '../planner/inspector';
import { Tally } from '../runs/tally';
import type { ConvertJob, ConvertStep, Findings } from '../worker/thread/convert';
import { type Conversion, type ReadyInput } from './prepare';

export function jobOf({ members, ...shape }: ReadyInput, { output, limits }: Conversion): ConvertJob {
  const inputs = members.flatMap(({ planned: { entry }, fields }) =>
    entry.parts.map((part) => ({ store: entry.store, part, fields })),
  );
  return { ...shape, inputs, output, limits };
}

/** Counts a step's rows and writes its bytes. Throws a store's outage. */
export async function take(
  { chunks, findings, problem }: ConvertStep,
  tallyOf: (input: number) => Tally,
  { signal }: Conversion,
  write: WriteOutput,
): Promise<void> {
  signal?.throwIfAborted();
  for (const found of findings) count(found, tallyOf(found.input));
  for (const chunk of chunks) await write(chunk);
  if (problem?.kind === 'unavailable') throw new Problem(problem.kind, problem.message);
}

export function reportOf(
  { entry, problem, diagnostic, notices, suggestions }: PlannedEntry,
  tally: Tally,
): Converted {
  const { rows, filtered, rejected } = tally.counts;
  const counts = { rows, written: rows - filtered - rejected, filtered, rejected };
  const bytes = sum(entry.parts, (part) => part.bytes);
  return {
    path: entry.path,
    bytes,
    ...counts,
    reason: problem,
    diagnostic,
    notices,
    suggestions: suggestions && [...suggestions.values()],
    notes: tally.notes,
    reasons: tally.byReason(),
  };
}

function count({ rows, filtered, refused, notes }: Findings, tally: Tally): void {
  tally.counts.rows += rows;
  tally.counts.filtered += filtered;
  for (const { reason, line } of refused) tally.reject(reason, 1, line ? [line] : []);
  tally.note(notes);
}
