/** Delivers a file to its folder destinations, or spools it for their merges. */
import { posix } from 'path';
import type { FolderDestination } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { limitConcurrency } from '../../basics/batching';
import { digest } from '../../basics/digest';
import { derivedUuid } from '../../transforms/expressions';
import type { Route } from '../routing';
import type { Deliveries } from '../../ledger/flow_records';
import { LeaseLost } from '../../ledger/ledger';
import type { Entry } from '../../sources/entry';
import { Scratch } from '../../stores/local/scratch';
import { isPartition } from '../../stores/names';
import { forEachFile } from '../../worker/store_calls';
import { folderName } from '../folders';
import { spool } from '../merging/spool';
import { earlierCopy, replaceCopy, stampsAt } from './own_copies';
import { tryConverting, tryTogether } from './trial_conversion';
import { failedAt, retryOrFail, type BatchContext, type Task } from './task';
import { pathIn } from '../../convert/publish';
import { prepare, send, writtenOf } from './writing';

const MERGED_BEFORE =
  'It has changed since it was merged, and its old rows cannot be replaced. Choose append to merge it again.';
const WRITTEN_BEFORE =
  'It has changed since it was written to a folder. Choose replace to overwrite that copy.';

/** What the destinations have of the file's present content. */
function sentOf({ file: { record } }: Task): Deliveries {
  const { uuid } = record.attributes;
  if (record.sent?.uuid === uuid) return record.sent;
  record.outputs = undefined;
  return (record.sent = { uuid, keys: [], mergeInputs: [], merged: record.sent?.merged && 'earlier' });
}

/** A file that has grown would bring its first rows again, and nothing can take those out of a merged file. */
export function holdIfMergedBefore(task: Task): void {
  const holds = ({ destination }: Route) =>
    destination.type === 'folder' && destination.merge && destination.merge.onChange !== 'append';
  const sent = sentOf(task);
  if (task.file.record.onChange === 'append') sent.holdReason = undefined;
  else if (sent.holdReason) task.outcome = { ...failedAt('destinations', sent.holdReason), held: true };
  else if (sent.merged === 'earlier' && task.routed?.copies.some(({ targets }) => targets.some(holds)))
    task.outcome = { ...failedAt('destinations', MERGED_BEFORE), held: true };
}

/** The values of `key=value` folders are not in a file's own bytes, so they would be deleted with it. */
export function refuseLossOfFolders(task: Task, { flow: { source } }: BatchContext): void {
  const targets = task.routed?.copies.flatMap((copy) => copy.targets) ?? [];
  if (source.type !== 'folder' || source.after !== 'delete' || targets.length === 0) return;
  const keeps = (folder: string, { destination, name }: Route) =>
    destination.type === 'index' ||
    destination.format !== 'original' ||
    posix.join(destination.directory, posix.dirname(name)).includes(folder.slice(folder.indexOf('=') + 1));
  const folders = task.file.record.path.split('/').slice(0, -1).filter(isPartition);
  const lost = folders.find((folder) => !targets.some((target) => keeps(folder, target)));
  const advice = 'Put ${path} into the path, or give the destination a format.';
  if (lost)
    task.outcome = failedAt(
      'destinations',
      `Only its folder says ${lost}, and no destination keeps that. ${advice}`,
    );
}

/** One copy of a file on its way to one folder. `key` is the same at each attempt, and `slot` for each content. */
interface FolderDelivery extends Route {
  destination: FolderDestination;
  entry: Entry;
  target: Route;
  key: string;
  slot: string;
}

export async function deliverToFolders(tasks: Task[], context: BatchContext): Promise<void> {
  const tried = await tryTogether(tasks, context);
  // Only the waiting for stores overlaps. Conversions take turns, in one thread.
  const inTurn = limitConcurrency(1);
  await forEachFile(tasks, footprintOf, async (task) => {
    try {
      for (const delivery of openDeliveries(task)) {
        context.signal.throwIfAborted();
        if (delivery.destination.merge)
          await addMergeInput(task, delivery, tried.has(delivery.target), context);
        else await write(task, delivery, context, inTurn);
        if (task.outcome) break;
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      task.outcome = error instanceof LeaseLost ? 'lost' : retryOrFail('destinations', error, task, context);
    }
  });
}

/** All files that merge compete for one path, since they must reach their merges in order. */
function footprintOf({ routed, file: { record } }: Task) {
  const paths = (routed?.copies ?? [])
    .flatMap(({ targets }) => targets)
    .flatMap(({ destination, name }) => {
      if (destination.type !== 'folder') return [];
      if (destination.merge) return '';
      const names = [name, ...(record.copies ?? []).map(({ path }) => path)];
      return names.map((each) => posix.join(folderName(destination), each));
    });
  return { paths, bytes: record.bytes };
}

/** A retry passes over the destinations that have the file. They are not told by position, which an edit may change. */
function openDeliveries(task: Task): FolderDelivery[] {
  const { uuid, keys } = sentOf(task);
  const occurrences = new Map<string, number>();
  const numbered = (...parts: unknown[]) => {
    const text = JSON.stringify(parts);
    return text + occurrences.set(text, (occurrences.get(text) ?? 0) + 1).get(text);
  };
  const scope = { attributes: new Map([['uuid', uuid]]), now: 0 };
  return (task.routed?.copies ?? []).flatMap(({ entry, targets }) =>
    targets.flatMap((target) => {
      const { destination } = target;
      if (destination.type !== 'folder') return [];
      const { root, directory, format, path } = destination;
      const key = derivedUuid(scope, numbered(root, directory, format, target.bin ?? target.name));
      const slot = digest(numbered({ root, directory, format, path }));
      return keys.includes(key) ? [] : { ...target, destination, target, entry, key, slot };
    }),
  );
}

async function write(
  task: Task,
  delivery: FolderDelivery,
  context: BatchContext,
  inTurn: ReturnType<typeof limitConcurrency>,
): Promise<void> {
  const { destination, position, name: path, entry, key, slot } = delivery;
  const { record } = task.file;
  const sent = sentOf(task);
  const { store, parts } = task.entry as Entry;
  const place = { slot, destination, path };
  const earlier = await earlierCopy(task, place, context);
  const own = earlier.replaceable ? earlier.stamps : undefined;
  const writeContext = { ...context, scratch: new Scratch() };
  let paths: string[] = [];
  try {
    const prepared = await inTurn(() => prepare([entry], destination, writeContext));
    paths = prepared.files.map(({ folder }) => pathIn(folder, path));
    const to = { destination, path, token: sent.uuid, origin: { store, path: parts[0].path }, own };
    const fresh = paths.filter((name) => !own?.has(name));
    const isFree = await reserveNames(task, delivery, fresh, context);
    const { skipped, written } = isFree
      ? await send(prepared, to, writeContext)
      : { skipped: true, written: [] };
    if (!skipped) await replaceCopy(task, place, { earlier, paths, written }, context);
    const output = {
      destination: position,
      folder: folderName(destination),
      ...writtenOf(prepared, path, record.bytes),
      skipped,
    };
    record.outputs = [...(record.outputs ?? []), output];
    sent.keys.push(key);
    context.activity.wrote(output, destination);
    context.onOutput?.(output);
  } catch (error) {
    const isTaken = error instanceof Problem && error.kind === 'conflict' && !(error instanceof LeaseLost);
    if (!isTaken || own || !paths.some((name) => earlier.stamps.has(name))) throw error;
    task.outcome = { ...failedAt('destinations', WRITTEN_BEFORE), held: true };
  } finally {
    await writeContext.scratch.remove();
  }
}

/**
 * Two files can share a name and the very rows of one partition, so equal bytes do not show that a partition is this
 * file's. All its names must be free before the first is written. False where they are not, and it is to be skipped.
 */
async function reserveNames(
  task: Task,
  { destination, key }: FolderDelivery,
  paths: string[],
  context: BatchContext,
): Promise<boolean> {
  const sent = sentOf(task);
  if (!destination.partitionBy?.length || destination.ifTaken === 'replace' || sent.reserved?.includes(key))
    return true;
  const [taken] = (await stampsAt(destination, paths, context)).keys();
  if (taken !== undefined && destination.ifTaken === 'skip') return false;
  if (taken !== undefined)
    throw new Problem('conflict', `The name ${JSON.stringify(taken)} is taken, so no partition is written.`);
  sent.reserved = [...(sent.reserved ?? []), key];
  if (!(await context.flowState.save(task.file, {}))) throw new LeaseLost();
  return true;
}

async function addMergeInput(
  task: Task,
  { entry, destination, position, name: path, bin, key }: FolderDelivery,
  wasTried: boolean,
  context: BatchContext,
): Promise<void> {
  if (!wasTried && !destination.merge?.as) await tryConverting([entry], destination, context);
  const { constants, processing, read } = entry.parts[0];
  (task.mergeInputs ??= []).push({
    key,
    inbox: await context.tools.inbox.identity(),
    ...(await spool(task.file, entry, context)),
    source: task.file.record.path,
    part: { constants, processing, read },
    destination,
    position,
    path,
    bin: digest(destination, bin, read?.options),
    since: performance.timeOrigin + performance.now(),
  });
}

/** Saves in the file's record what the finalize step needs after its merges are written. */
export function waitForMerges(task: Task): void {
  const { mergeInputs, results, sources, outcome } = task;
  if (!mergeInputs?.length || outcome === 'lost' || (outcome && outcome.state !== 'unmatched')) return;
  const stamp = task.entry?.parts[0].stamp;
  Object.assign(sentOf(task), { mergeInputs, resume: { results, sources, outcome, stamp } });
  task.outcome = { state: 'merging' };
}

/** True for a file that has waited for its merges or to be removed, and only needs to be finalized. */
export function resume(task: Task): boolean {
  const sent = sentOf(task);
  if (!sent.resume) return false;
  const { results, sources, outcome } = sent.resume;
  Object.assign(task, { results, sources, outcome, resumed: true });
  sent.resume = undefined;
  return true;
}
