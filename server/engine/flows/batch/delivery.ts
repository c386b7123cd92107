/** The middle of a batch: gives each copy to its destinations. Those that go to indices share runs. */
import type { Flow } from '../../../../common/flows';
import type { FileReport, RunSummary } from '../../../../common/report';
import { plural } from '../../../../common/wording';
import { groupBy } from '../../basics/collections';
import type { Route } from '../routing';
import { recordId } from '../../ledger/records';
import type { Entry } from '../../sources/entry';
import { resultKey } from '../../runs/results';
import { placeOfPart } from '../../load/identify';
import type { LoadGroup } from '../../load/load';
import { addCounts } from '../../runs/tally';
import { deliverToFolders, holdIfMergedBefore, refuseLossOfFolders } from './folder_delivery';
import { planOptionsOf } from './route';
import { keepRowsOf, lostParts, REWRITTEN } from './rewrites';
import { failedAt, pending, waitingAt, type BatchContext, type Task } from './task';

interface Delivery {
  task: Task;
  entry: Entry;
  target: Route;
  member?: Entry;
}

const isLoad = ({ target }: Delivery) => target.destination.type === 'index';
const setOf = ({ entry, target }: Delivery) => JSON.stringify([target.name, entry.whole?.location]);
const onChangeOf = ({ task, target: { destination } }: Delivery) =>
  task.file.record.onChange ?? (destination.type === 'index' ? destination.onChange : undefined);

export async function deliver(tasks: Task[], context: BatchContext): Promise<void> {
  const deliveries = pending(tasks).flatMap(deliveriesOf);
  for (const [task, loads] of await groupBy(deliveries.filter(isLoad), ({ task }) => task))
    holdIfRerouted(task, loads);
  for (const task of pending(tasks)) holdIfMergedBefore(task);
  for (const task of pending(tasks)) refuseLossOfFolders(task, context);
  await holdRewrites(deliveries.filter(isLoad), context);
  const toIndex = deliveries.filter((delivery) => isLoad(delivery) && !delivery.task.outcome);
  for (const some of (await groupBy(toIndex, runOf)).values()) await load(some, context);
  await deliverToFolders(pending(tasks), context);
}

/** Deliveries share a run where this is the same. */
function runOf({ task, target: { destination, name } }: Delivery): Task | string {
  // A run rejects an id that it has met before, but a later file is meant to overwrite an earlier one's rows.
  if (destination.type === 'index' && destination.operation === 'index' && destination.id) return task;
  // An index that takes no writes pauses a whole run. So files that had to wait get a run for each index.
  return task.file.record.dueAt ? name : '';
}

/** A problem with any one target fails the file before anything is delivered. */
function deliveriesOf(task: Task): Delivery[] {
  const all = (task.routed?.copies ?? []).flatMap(({ entry, targets, member }) =>
    targets.map((target) => ({ task, entry, target, member })),
  );
  const problem = all.find(({ target }) => target.problem)?.target.problem;
  if (problem) task.outcome = failedAt('destinations', problem);
  const source = task.entry?.parts[0];
  const copies = new Map<string, number>();
  return (problem ? [] : all).map(({ entry, target, member }) => {
    // Each copy for one index gets its own location. Otherwise the second would look like a change of the first.
    const key = `${target.name}\0${entry.location}`;
    const earlier = copies.get(key) ?? 0;
    if (target.destination.type === 'index') copies.set(key, earlier + 1);
    const place = earlier > 0 ? { location: `${entry.location}\0${earlier}`, whole: undefined } : {};
    const parts = entry.parts.map((part) => ({
      ...part,
      hash: part.stamp === source?.stamp ? source.hash : undefined,
    }));
    return { task, target, member, entry: { ...entry, ...place, parts } };
  });
}

/** A load notices new content only within one index. With `now()` in its name, new content goes to another. */
function holdIfRerouted(task: Task, loads: Delivery[]): void {
  const { hash, loaded } = task.file.record;
  if (!loaded || loaded.hash === hash || loads.every((load) => onChangeOf(load) === 'append')) return;
  const left = loaded.indices.filter((index) => !loads.some(({ target }) => target.name === index));
  if (left.length === 0) return;
  const reason =
    `It has changed since it was loaded into ${left.join(', ')}, and would now go elsewhere, ` +
    'so its old rows cannot be replaced. Choose append to load it and leave them there.';
  task.outcome = { ...failedAt('destinations', reason), held: true };
}

function noteLoaded({ task: { file }, target }: Delivery): void {
  const { hash, loaded } = file.record;
  const earlier = loaded && loaded.hash === hash ? loaded.indices : [];
  file.record.loaded = { hash, indices: [...new Set([...earlier, target.name])] };
}

/** Only for kept files: where the flow moves or deletes them, missing parts are expected. */
async function holdRewrites(
  loads: Delivery[],
  { flow: { source, name }, flowState: { ledger }, tools }: BatchContext,
): Promise<void> {
  if (source.type !== 'folder' || source.after !== 'keep') return;
  for (const [, parts] of await groupBy(
    loads.filter(({ entry }) => entry.whole),
    setOf,
  )) {
    const [{ task, target, member }] = parts;
    const lost = await lostParts(member ?? (task.entry as Entry), target.name, ledger, tools);
    if (lost.length === 0) continue;
    if (parts.some((part) => onChangeOf(part) === 'append'))
      await keepRowsOf(lost, target.name, name, ledger);
    else for (const { task } of parts) task.outcome = { ...failedAt('destinations', REWRITTEN), held: true };
  }
}

async function load(deliveries: Delivery[], context: BatchContext): Promise<void> {
  const { flow, tools, caller, activity, signal } = context;
  const groups = new Map<string, LoadGroup>();
  for (const delivery of deliveries) {
    const { entry, target } = delivery;
    if (target.destination.type !== 'index') continue;
    const onChange = onChangeOf(delivery);
    const key = JSON.stringify([target.position, target.name, onChange]);
    const options = planOptionsOf(target.destination, target.name);
    if (!groups.get(key)?.entries.push(entry)) groups.set(key, { entries: [entry], options, onChange });
  }
  signal.throwIfAborted();
  const {
    summary,
    lines: results,
    request,
  } = await tools.loads
    .runForFlow(caller, flow.name, [...groups.values()], signal, ({ totals }) => (activity.rows = totals))
    .finally(() => (activity.rows = undefined));
  addCounts(activity.counts.rows, summary.totals);
  context.onRun?.({ ...summary, request, files: results.map((result) => result.report) });

  const byKey = new Map(results.map((result) => [result.key, result]));
  for (const delivery of deliveries) {
    const { task, entry, target } = delivery;
    const key = resultKey(entry, target.name);
    const { report: file, taken = 0 } = byKey.get(key) ?? {};
    task.file.record.run = summary.run;
    task.results.push({ run: summary.run, key });
    for (const part of entry.parts)
      task.sources.push({ file: recordId.file(placeOfPart(entry, part).location), index: target.name });
    if (file && file.created + file.existing + file.updated > 0) noteLoaded(delivery);
    if (file?.status !== 'loaded') task.outcome ??= outcomeOf(task, file, summary, context);
    else if (taken > 0 && losesTakenRows(flow, target))
      task.outcome ??= failedAt('destinations', takenIds(taken));
    else activity.delivered(target.position);
  }
}

/** A row whose id is taken may differ from that document, and would go with its file. `operation` says what is meant. */
function losesTakenRows({ source }: Flow, { destination }: Route): boolean {
  const deletes = source.type === 'http' || source.after === 'delete';
  return deletes && destination.type === 'index' && destination.id !== undefined && !destination.operation;
}

const takenIds = (rows: number) =>
  `The index already had the id of ${plural(rows, 'row')}, so that content was not written, and the file is kept. ` +
  "Set the destination's operation to index to overwrite such documents, or to create to leave them, and retry.";

function outcomeOf(
  task: Task,
  file: FileReport | undefined,
  run: RunSummary,
  context: BatchContext,
): Task['outcome'] {
  if (file && file.status !== 'stopped') {
    const reason = [file.reason, file.reasons[0]?.reason].filter(Boolean).join(' ');
    return { ...failedAt('destinations', reason), held: file.status === 'held' || undefined };
  }
  if (run.status === 'interrupted') return { state: 'queued' };
  const reason = run.reason ?? 'The run stopped.';
  return run.status === 'paused'
    ? waitingAt('destinations', reason, task, context)
    : failedAt('destinations', reason);
}
