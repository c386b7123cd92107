/** Takes some leased files through a flow together, and records what became of each. */
import { setImmediate as nextTurn } from 'timers/promises';
import { messageOf, Problem } from '../../../../common/problem';
import type { Entry } from '../../sources/entry';
import type { Lease } from '../running/leases';
import { findFiles } from './fetch';
import { deliver } from './delivery';
import { takeOut } from './finalize';
import { backFromMerges, keepIfSkipped, waitForMerges } from './folder_delivery';
import { pass, rowsIn, scopeOf } from './route';
import { failedAt, open, type BatchContext, type Task } from './task';

/** After a throw the leases are still held, and whoever next looks at the queue takes them up. */
export async function runBatch(leases: Lease[], shift: BatchContext): Promise<void> {
  const tasks = leases.map((lease): Task => ({ ...lease, lines: [], sources: [] }));
  try {
    await findFiles(tasks, shift);
    const setOut = open(tasks).filter((task) => !backFromMerges(task));
    await route(setOut, shift);
    await deliver(setOut, shift);
    for (const task of open(setOut)) markUnmatched(task);
    for (const task of setOut) waitForMerges(task);
    for (const task of open(tasks)) keepIfSkipped(task, shift);
    await takeOut(tasks, shift);
    for (const task of open(tasks)) task.outcome = { state: 'done' };
  } catch (error) {
    const outcome = outcomeAfter(error, shift);
    for (const task of open(tasks)) task.outcome = outcome;
  } finally {
    await Promise.all(tasks.map(({ passage }) => passage?.release()));
  }
  await Promise.all(tasks.map((task) => conclude(task, shift)));
}

/** A fault that would come again must not keep the whole flow from its other files. */
function outcomeAfter(error: unknown, { signal, flow, tools }: BatchContext): Task['outcome'] {
  if (signal.aborted) return { state: 'queued' };
  if (error instanceof Problem && error.kind !== 'bad_source') throw error;
  tools.logger.error(`Flow ${flow.name}: ${(error as Error)?.stack ?? messageOf(error)}`);
  return failedAt('source', messageOf(error));
}

async function route(tasks: Task[], { flow, tools, signal, presence }: BatchContext): Promise<void> {
  const entries = tasks.map(({ entry }) => entry as Entry);
  const rows = await rowsIn(entries, flow, tools, signal);
  for (const [n, task] of tasks.entries()) {
    await nextTurn(undefined, { signal });
    const { attributes, foundAt, posted, attempts } = task.file.record;
    task.passage = await pass(
      flow,
      entries[n],
      scopeOf(entries[n], attributes, rows[n], Date.parse(foundAt)),
      tools,
      signal,
    );
    const { made, copies, failure } = task.passage;
    if (failure) task.outcome = { state: 'failed', ...failure };
    if (posted && attempts === 1) presence.counts.source++;
    presence.counts.rules += made;
    presence.counts.processors += copies.length;
  }
}

/** Also when only one of its copies went nowhere: the file must stay until someone has seen that. */
function markUnmatched(task: Task): void {
  const copies = task.passage?.copies ?? [];
  const strays = copies.filter(({ targets }) => targets.length === 0).length;
  const what = strays === copies.length ? 'it' : `${strays} of its ${copies.length} copies`;
  const reason = `No destination's condition holds for ${what}.`;
  if (strays > 0) task.outcome = { state: 'unmatched', stage: 'destinations', reason };
}

async function conclude(task: Task, shift: BatchContext): Promise<void> {
  const { file, outcome } = task;
  const { book, presence, tools, tray } = shift;
  if (outcome === 'lost') return;
  const released = { holder: undefined, stage: undefined, reason: undefined, held: undefined };
  if (!(await book.save(file, { ...released, ...outcome }))) return;
  const { state, path, reason, posted } = file.record;
  if (reason && state !== 'unmatched' && state !== 'done') presence.failed(`${path}: ${reason}`);
  if (posted && state === 'done') await tools.inbox.remove(tray, posted);
}
