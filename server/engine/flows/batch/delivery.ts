/** The middle of a batch: gives each copy to its destinations. Those that go to indices share runs. */
import type { Flow } from '../../../../common/flows';
import type { FileReport, RunSummary } from '../../../../common/report';
import { plural } from '../../../../common/wording';
import { groupBy } from '../../basics/collections';
import type { Route } from '../routing';
import { recordId, type Choice } from '../../ledger/records';
import type { Entry } from '../../sources/entry';
import { resultKey } from '../../runs/results';
import { placeOfPart } from '../../load/identify';
import type { LoadGroup } from '../../load/load';
import { rowsIn } from '../../runs/tally';
import { deliverToFolders, holdIfMergedBefore, refuseLossOfFolders } from './folder_delivery';
import { planOptionsOf } from './route';
import { MendedPosts } from './mended_posts';
import { viewOfSet } from './rewrites';
import { deliverToSyncs } from './sync_delivery';
import {
  failedAt,
  pending,
  runJob,
  waitAfter,
  waitingAt,
  type BatchContext,
  type Delivery,
  type Task,
} from './task';

const isLoad = ({ target: { destination } }: Delivery) => destination.type === 'index' && !destination.sync;
const isSync = (delivery: Delivery) => delivery.target.destination.type === 'index' && !isLoad(delivery);

/** A retry's choice comes first. A post that mends a failed one replaces it. */
function choiceOf({ task, target: { destination } }: Delivery): Choice {
  const { onChange, allowShrink, mends, mended } = task.file.record;
  const own: Choice = destination.type === 'index' ? destination : {};
  const usual = mended ? 'hold' : mends ? 'replace' : own.onChange;
  return { onChange: onChange ?? usual, allowShrink: allowShrink ?? own.allowShrink };
}

export async function deliver(tasks: Task[], context: BatchContext): Promise<void> {
  const deliveries = pending(tasks).flatMap(deliveriesOf);
  for (const [task, loads] of await groupBy(deliveries.filter(isLoad), ({ task }) => task))
    holdIfRerouted(task, loads);
  for (const task of pending(tasks)) holdIfMergedBefore(task);
  for (const task of pending(tasks)) refuseLossOfFolders(task, context);
  const loadsOf = (some: Set<Task>) =>
    deliveries.filter((each) => isLoad(each) && some.has(each.task) && !each.task.outcome);
  const toIndex = [...new Set(loadsOf(new Set(tasks)).map(({ task }) => task))];
  const arePosts = context.flow.source.type === 'http' && toIndex.length > 0;
  for await (const round of arePosts ? new MendedPosts(context).rounds(toIndex) : [toIndex]) {
    const loads = loadsOf(new Set(round));
    const contested = await describeSets(loads, tasks, context);
    for (const some of (await groupBy(loads, runOf)).values()) await load(some, context);
    for (const { task } of contested)
      task.outcome ??= { state: 'queued', dueAt: Date.now() + waitAfter(task.file.record.attempts) };
  }
  const syncs = deliveries.filter((each) => isSync(each) && !each.task.outcome);
  await deliverToSyncs(syncs, context);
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
  if (!loaded || loaded.hash === hash || loads.every((load) => choiceOf(load).onChange === 'append')) return;
  const left = loaded.indices.filter((index) => !loads.some(({ target }) => target.name === index));
  if (left.length === 0) return;
  const reason =
    `It has changed since it was loaded into ${left.join(', ')}, and would now go elsewhere, ` +
    'so its old rows cannot be replaced. Choose append to load it and leave them there.';
  task.outcome = { ...failedAt('destinations', reason), held: true };
}

function noteLoaded({ task: { file, sources }, target }: Delivery): void {
  const { hash, loaded } = file.record;
  const earlier = loaded && loaded.hash === hash ? loaded.indices : [];
  file.record.loaded = {
    hash,
    indices: [...new Set([...earlier, target.name])],
    files: file.record.posted ? sources : undefined,
  };
}

/**
 * Only for kept files: where the flow moves or deletes them, missing parts are expected. Returns the deliveries
 * that must come again, because another instance may wait for them before it removes old rows.
 */
async function describeSets(loads: Delivery[], batch: Task[], context: BatchContext): Promise<Delivery[]> {
  const { source } = context.flow;
  if (source.type !== 'folder' || source.after !== 'keep') return [];
  const contested: Delivery[] = [];
  const inSets = loads.filter(({ entry }) => entry.whole);
  for (const parts of (await groupBy(inSets, ({ entry }) => entry.whole?.location)).values()) {
    const view = await viewOfSet(parts[0].member ?? (parts[0].task.entry as Entry), batch, context);
    for (const { entry } of parts) entry.whole = view?.whole ?? entry.whole;
    if (view?.contested) contested.push(...parts.filter((part) => choiceOf(part).onChange === 'replace'));
  }
  return contested;
}

async function load(deliveries: Delivery[], context: BatchContext): Promise<void> {
  const { flow, tools, caller, activity, signal } = context;
  const groups = new Map<string, LoadGroup>();
  for (const delivery of deliveries) {
    const { entry, target } = delivery;
    if (target.destination.type !== 'index') continue;
    const choice = choiceOf(delivery);
    const { mends } = delivery.task.file.record;
    if (mends) entry.location = entry.location?.replace(delivery.task.file.id, mends);
    const key = JSON.stringify([target.position, target.name, choice]);
    const options = planOptionsOf(target.destination, target.name);
    if (!groups.get(key)?.entries.push(entry)) groups.set(key, { entries: [entry], options, ...choice });
  }
  const { run: summary, results } = await runJob(context, (onProgress) =>
    tools.loads.runForFlow(caller, flow.name, [...groups.values()], signal, onProgress),
  );

  const byKey = new Map(results.map((result) => [result.key, result]));
  for (const delivery of deliveries) {
    const { task, entry, target } = delivery;
    const key = resultKey(entry, target.name);
    const { report: file, taken = 0 } = byKey.get(key) ?? {};
    task.file.record.run = summary.run;
    task.results.push({ run: summary.run, key });
    for (const part of entry.parts)
      task.sources.push({ file: recordId.file(placeOfPart(entry, part).location), index: target.name });
    const rows = file ? rowsIn(file) : 0;
    task.rowsIn = (task.rowsIn ?? 0) + rows;
    task.twin ??= file?.twin;
    if (rows > 0) noteLoaded(delivery);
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
    if (file.status !== 'held') return failedAt('destinations', reason);
    const { message = reason, remedies } = file.diagnostic ?? {};
    return { ...failedAt('destinations', message), held: true, remedies };
  }
  if (run.status === 'interrupted') return { state: 'queued' };
  const reason = run.reason ?? 'The run stopped.';
  return run.status === 'paused'
    ? waitingAt('destinations', reason, task, context)
    : failedAt('destinations', reason);
}
