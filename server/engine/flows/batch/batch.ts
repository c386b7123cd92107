/** Takes some leased files through a flow together, and records what became of each. */
import { setImmediate as nextTurn } from 'timers/promises';
import { formatByName } from '../../../../common/formats';
import { messageOf, Problem } from '../../../../common/problem';
import type { FlowFileRecord } from '../../ledger/flow_records';
import type { Entry } from '../../sources/entry';
import { NO_FAILURE, type VersionedFile } from '../flow_state';
import { deleteCopies } from '../merging/spool';
import { folderName } from '../folders';
import { keepIfLeftOver, routeEntry } from './archives';
import { fetchFiles } from './fetch';
import { deliver } from './delivery';
import { finalize } from './finalize';
import { resume, waitForMerges } from './folder_delivery';
import { approveCopies } from './own_copies';
import { gateRemoval } from './removal_gate';
import { rowsIn, type Routed } from './route';
import { failedAt, pending, type BatchContext, type Task } from './task';

/** If it throws, the leases stay held, and the next poll of the queue takes the files again. */
export async function runBatch(files: VersionedFile[], context: BatchContext): Promise<void> {
  const tasks = files.map((file): Task => ({ file, results: [], sources: [] }));
  try {
    await fetchFiles(tasks, context);
    const toRoute = pending(tasks).filter((task) => !resume(task));
    await route(toRoute, context);
    await deliver(toRoute, context);
    for (const task of pending(toRoute)) approveCopies(task);
    for (const task of pending(toRoute)) markUnmatched(task);
    for (const task of pending(toRoute))
      if (task.passedOver) task.outcome = { state: 'done', reason: task.passedOver };
    for (const task of toRoute) waitForMerges(task);
    for (const task of pending(tasks)) keepIfLeftOver(task);
    await gateRemoval(tasks, context);
    await finalize(tasks, context);
    for (const task of pending(tasks)) task.outcome = { state: 'done' };
  } catch (error) {
    const outcome = outcomeAfter(error, context);
    for (const task of pending(tasks)) task.outcome = outcome;
  } finally {
    await Promise.all(tasks.map(({ routed }) => routed?.release()));
  }
  await Promise.all(tasks.map((task) => saveOutcome(task, context)));
}

/** An error that would recur fails the batch, so that it does not block the other files. */
function outcomeAfter(error: unknown, { signal, flow, tools }: BatchContext): Task['outcome'] {
  if (signal.aborted) return { state: 'queued' };
  if (error instanceof Problem && error.kind !== 'bad_source') throw error;
  tools.logger.error(`Flow ${flow.name}: ${(error as Error)?.stack ?? messageOf(error)}`);
  return failedAt('source', messageOf(error));
}

async function route(tasks: Task[], { flow, tools, signal, activity }: BatchContext): Promise<void> {
  const entries = tasks.map(({ entry }) => entry as Entry);
  const rows = await rowsIn(entries, flow, tools, signal);
  for (const [n, task] of tasks.entries()) {
    await nextTurn(undefined, { signal });
    const { attributes, foundAt, posted, attempts } = task.file.record;
    const entry = entries[n];
    task.routed = await routeEntry(
      flow,
      entry,
      { attributes, rows: rows[n], now: Date.parse(foundAt) },
      tools,
      signal,
    );
    const { made, copies, failure, leftOver, isArchive } = task.routed;
    Object.assign(task.file.record, {
      leftOver,
      content: isArchive && !failure ? 'whole' : contentOf(entry, rows[n]),
    });
    if (failure) task.outcome = { state: 'failed', ...failure };
    else if (entries[n].parts[0].read?.delta?.removed) keepToIndices(task);
    if (posted && attempts === 1) activity.counts.source++;
    activity.counts.rules += made;
    activity.counts.processors += copies.length;
  }
}

/** A reader finds the end of a Parquet, Excel, gzip or zstd file marked. Text, Avro and unknown bytes can be cut off unnoticed. */
function contentOf({ path, parts: [{ read }] }: Entry, rows?: number): FlowFileRecord['content'] {
  if (rows === undefined) return formatByName(path) && 'damaged';
  return read?.format === 'parquet' || read?.format === 'xlsx' || /\.(gz|zst)$/i.test(path)
    ? 'whole'
    : undefined;
}

/** A part that its table has removed matters only to the indices that have its rows. */
function keepToIndices(task: Task): void {
  const routed = task.routed as Routed;
  for (const copy of routed.copies)
    copy.targets = copy.targets.filter(({ destination }) => destination.type === 'index');
  routed.copies = routed.copies.filter(({ targets }) => targets.length > 0);
  if (routed.copies.length === 0) task.outcome = { state: 'done' };
}

/** Also when only one of its copies matched nothing: the source must stay until an operator has seen that. */
function markUnmatched(task: Task): void {
  const copies = task.routed?.copies ?? [];
  const unmatched = copies.filter(({ targets }) => targets.length === 0).length;
  const what = unmatched === copies.length ? 'it' : `${unmatched} of its ${copies.length} copies`;
  const reason = `No destination's condition holds for ${what}.`;
  if (unmatched > 0) task.outcome = { state: 'unmatched', stage: 'destinations', reason };
}

async function saveOutcome(task: Task, context: BatchContext): Promise<void> {
  const { file, outcome } = task;
  const { flowState, tools, inboxFolder } = context;
  const released = { holder: undefined, ...NO_FAILURE };
  const { source } = context.flow;
  if (outcome !== 'lost' && outcome?.after && !outcome.reason && source.type === 'folder' && source.moveTo)
    file.record.movedTo = folderName(source.moveTo);
  // A choice ends with the attempt that it was made for.
  if (outcome !== 'lost' && outcome?.state !== 'queued')
    Object.assign(released, { onChange: undefined, allowShrink: undefined });
  const saved = outcome !== 'lost' && (await flowState.save(file, { ...released, ...outcome }));
  const { state, posted } = file.record;
  if (!saved || state !== 'merging') await deleteCopies(task.mergeInputs ?? [], tools.inbox, inboxFolder);
  if (saved && posted && state === 'done') await tools.inbox.remove(inboxFolder, posted);
}
