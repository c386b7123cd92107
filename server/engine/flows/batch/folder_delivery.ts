/** Delivers a file to its folder destinations, or spools it for their merges. */
import { posix } from 'path';
import type { FolderDestination } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { digest } from '../../basics/digest';
import { derivedUuid } from '../../transforms/expressions';
import type { Route } from '../routing';
import type { MergeInput, Deliveries } from '../../ledger/flow_records';
import { LeaseLost } from '../../ledger/ledger';
import type { Entry } from '../../sources/entry';
import { Scratch } from '../../stores/local/scratch';
import { isPartition } from '../../stores/names';
import { publicId } from '../flow_state';
import { spoolOf } from '../intake';
import { tryConverting, tryTogether } from './trial_conversion';
import { failedAt, retryOrFail, type BatchContext, type Task } from './task';
import { pathIn } from '../../convert/publish';
import { prepare, send, writtenOf, type Address, type Prepared } from './writing';

const MERGED_BEFORE =
  'It has changed since it was merged, and its old rows cannot be replaced. Choose append to merge it again.';
const SKIPPED = 'Other content has its name at a destination, so it is neither moved nor deleted.';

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

/** What the files of a batch share while they are spooled. */
interface Merging {
  tried: Set<Route>;
  inbox?: string;
}

export async function deliverToFolders(tasks: Task[], context: BatchContext): Promise<void> {
  const merging = { tried: await tryTogether(tasks, context) };
  for (const task of tasks) await deliverOne(task, merging, context);
}

/** A retry passes over the destinations that have the file. */
async function deliverOne(task: Task, merging: Merging, context: BatchContext): Promise<void> {
  const { record } = task.file;
  const sent = sentOf(task);
  const { store, parts } = task.entry as Entry;
  const origin = { store, path: parts[0].path };
  const mergeInputs: MergeInput[] = [];
  const occurrences = new Map<string, number>();
  for (const { entry, targets } of task.routed?.copies ?? []) {
    for (const target of targets) {
      const { destination, position, name: path } = target;
      if (destination.type !== 'folder') continue;
      // Not by its position, which an edit of the flow may change before a retry.
      const place = JSON.stringify([
        destination.root,
        destination.directory,
        destination.format,
        target.bin ?? path,
      ]);
      context.signal.throwIfAborted();
      occurrences.set(place, (occurrences.get(place) ?? 0) + 1);
      const key = derivedUuid(
        { attributes: new Map([['uuid', sent.uuid]]), now: 0 },
        place + occurrences.get(place),
      );
      if (sent.keys.includes(key)) continue;
      const writeContext = { ...context, scratch: new Scratch() };
      try {
        if (destination.merge) {
          if (!merging.tried.has(target)) await tryConverting([entry], destination, context);
          const inbox = (merging.inbox ??= await context.tools.inbox.identity());
          mergeInputs.push({
            ...(await spool(task, entry, { ...target, destination }, key, context)),
            inbox,
          });
          continue;
        }
        const prepared = await prepare([entry], destination, writeContext);
        const to = { destination, path, token: sent.uuid, origin };
        const result = (await reserveNames(task, key, prepared, to, context))
          ? await send(prepared, to, writeContext)
          : { skipped: true };
        const output = { destination: position, ...writtenOf(prepared, path, record.bytes), ...result };
        record.outputs = [...(record.outputs ?? []), output];
        sent.keys.push(key);
        context.activity.wrote(output);
        context.onOutput?.(output);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        task.outcome =
          error instanceof LeaseLost ? 'lost' : retryOrFail('destinations', error, task, context);
        return;
      } finally {
        await writeContext.scratch.remove();
      }
    }
  }
  task.mergeInputs = mergeInputs;
}

/**
 * Two files can share a name and the very rows of one partition, so equal bytes do not show that a partition is this
 * file's. All its names must be free before the first is written. False where they are not, and it is to be skipped.
 */
async function reserveNames(
  task: Task,
  key: string,
  prepared: Prepared,
  { destination, path }: Address,
  { tools, flowState }: BatchContext,
): Promise<boolean> {
  const sent = sentOf(task);
  if (!destination.partitionBy?.length || destination.ifTaken === 'replace' || sent.reserved?.includes(key))
    return true;
  const paths = prepared.files.map(({ folder }) => pathIn(folder, path));
  const taken = await tools.withThread((thread) =>
    thread.call('firstTaken', tools.folders.toChange(destination), paths),
  );
  if (taken !== undefined && destination.ifTaken === 'skip') return false;
  if (taken !== undefined)
    throw new Problem('conflict', `The name ${JSON.stringify(taken)} is taken, so no partition is written.`);
  sent.reserved = [...(sent.reserved ?? []), key];
  if (!(await flowState.save(task.file, {}))) throw new LeaseLost();
  return true;
}

/** A merge reads copies, so it gives the same bytes at each attempt whatever becomes of the sources meanwhile. */
async function spool(
  { file }: Task,
  { store, parts: [part] }: Entry,
  { destination, position, name: path, bin }: Route & { destination: FolderDestination },
  key: string,
  { tools: { inbox, withThread }, inboxFolder }: BatchContext,
): Promise<Omit<MergeInput, 'inbox'>> {
  const name = `${publicId(file)}.${part.bytes}.${key}`;
  const folder = { store: inbox.store, path: spoolOf(inboxFolder) };
  await withThread((thread) =>
    thread.call('deliverFile', { store, path: part.path, stamp: part.stamp }, folder, name, key, 'replace'),
  );
  const { constants, processing, read } = part;
  return {
    key,
    name,
    part: { constants, processing, read },
    destination,
    position,
    path,
    bin: digest(destination, bin, read?.options),
    since: performance.timeOrigin + performance.now(),
  };
}

/** Saves in the file's record what the finalize step needs after its merges are written. */
export function waitForMerges(task: Task): void {
  const { mergeInputs, results, sources, outcome } = task;
  if (!mergeInputs?.length || outcome === 'lost' || (outcome && outcome.state !== 'unmatched')) return;
  Object.assign(sentOf(task), { mergeInputs, resume: { results, sources, outcome } });
  task.outcome = { state: 'merging' };
}

/** True for a file whose merges are written, and which only needs to be finalized. */
export function backFromMerges(task: Task): boolean {
  const sent = sentOf(task);
  const { resume } = sent;
  sent.resume = undefined;
  Object.assign(task, resume);
  return resume !== undefined;
}

export function keepIfSkipped(task: Task, { flow: { source } }: BatchContext): void {
  const leaves = source.type === 'folder' && source.after !== 'keep';
  if (leaves && task.file.record.outputs?.some(({ skipped }) => skipped))
    task.outcome = { state: 'done', reason: SKIPPED };
}
