/** Gives a file to its folder destinations, or sets it aside for their merges. */
import { posix } from 'path';
import type { FolderDestination } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { digest } from '../../basics/digest';
import { derivedUuid } from '../../transforms/expressions';
import type { Route } from '../routing';
import type { Piece, Sent } from '../../ledger/flow_records';
import { LeaseLost } from '../../ledger/ledger';
import type { Entry } from '../../sources/entry';
import { Scratch } from '../../stores/local/scratch';
import { isPartition } from '../../stores/names';
import { shownId } from '../flow_state';
import { spoolOf } from '../intake';
import { rehearse, rehearseTogether } from './trial_conversion';
import { failedAt, setback, type BatchContext, type Task } from './task';
import { pack, pathIn, send, writtenOf, type Address, type Parcel } from './writing';

const MERGED_BEFORE =
  'It has changed since it was merged, and its old rows cannot be replaced. Choose append to merge it again.';
const SKIPPED = 'Other content has its name at a destination, so it is neither moved nor deleted.';

/** What the destinations have of the file's present content. */
function sentOf({ file: { record } }: Task): Sent {
  const { uuid } = record.attributes;
  if (record.sent?.uuid === uuid) return record.sent;
  record.outputs = undefined;
  return (record.sent = { uuid, keys: [], pieces: [], merged: record.sent?.merged && 'earlier' });
}

/** A file that has grown would bring its first rows again, and nothing can take those out of a merged file. */
export function holdIfMergedBefore(task: Task): void {
  const holds = ({ destination }: Route) =>
    destination.type === 'folder' && destination.merge && destination.merge.onChange !== 'append';
  const sent = sentOf(task);
  if (task.file.record.onChange === 'append') sent.doubt = undefined;
  else if (sent.doubt) task.outcome = { ...failedAt('destinations', sent.doubt), held: true };
  else if (sent.merged === 'earlier' && task.passage?.copies.some(({ targets }) => targets.some(holds)))
    task.outcome = { ...failedAt('destinations', MERGED_BEFORE), held: true };
}

/** The values of `key=value` folders are not in a file's own bytes, so they would be deleted with it. */
export function refuseLossOfFolders(task: Task, { flow: { source } }: BatchContext): void {
  const targets = task.passage?.copies.flatMap((copy) => copy.targets) ?? [];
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

/** What the files of a batch share on their way to merges. */
interface Merging {
  rehearsed: Set<Route>;
  inbox?: string;
}

export async function deliverToFolders(tasks: Task[], shift: BatchContext): Promise<void> {
  const merging = { rehearsed: await rehearseTogether(tasks, shift) };
  for (const task of tasks) await deliverOne(task, merging, shift);
}

/** A retry passes over the destinations that have the file. */
async function deliverOne(task: Task, merging: Merging, shift: BatchContext): Promise<void> {
  const { record } = task.file;
  const sent = sentOf(task);
  const { store, parts } = task.entry as Entry;
  const origin = { store, path: parts[0].path };
  const pieces: Piece[] = [];
  const turns = new Map<string, number>();
  for (const { entry, targets } of task.passage?.copies ?? []) {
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
      shift.signal.throwIfAborted();
      turns.set(place, (turns.get(place) ?? 0) + 1);
      const key = derivedUuid(
        { attributes: new Map([['uuid', sent.uuid]]), now: 0 },
        place + turns.get(place),
      );
      if (sent.keys.includes(key)) continue;
      const workshop = { ...shift, scratch: new Scratch() };
      try {
        if (destination.merge) {
          if (!merging.rehearsed.has(target)) await rehearse([entry], destination, shift);
          const inbox = (merging.inbox ??= await shift.tools.inbox.identity());
          pieces.push({ ...(await spool(task, entry, { ...target, destination }, key, shift)), inbox });
          continue;
        }
        const parcel = await pack([entry], destination, workshop);
        const to = { destination, path, token: sent.uuid, origin };
        const fate = (await reserveNames(task, key, parcel, to, shift))
          ? await send(parcel, to, workshop)
          : { skipped: true };
        const output = { destination: position, ...writtenOf(parcel, path, record.bytes), ...fate };
        record.outputs = [...(record.outputs ?? []), output];
        sent.keys.push(key);
        shift.presence.wrote(output);
        shift.onOutput?.(output);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        task.outcome = error instanceof LeaseLost ? 'lost' : setback('destinations', error, task, shift);
        return;
      } finally {
        await workshop.scratch.remove();
      }
    }
  }
  task.pieces = pieces;
}

/**
 * Two files can share a name and the very rows of one partition, so equal bytes do not show that a partition is this
 * file's. All its names must be free before the first is written. False where they are not, and it is to be skipped.
 */
async function reserveNames(
  task: Task,
  key: string,
  parcel: Parcel,
  { destination, path }: Address,
  { tools, book }: BatchContext,
): Promise<boolean> {
  const sent = sentOf(task);
  if (!destination.partitionBy?.length || destination.ifTaken === 'replace' || sent.begun?.includes(key))
    return true;
  const paths = parcel.files.map(({ folder }) => pathIn(folder, path));
  const taken = await tools.withThread((thread) =>
    thread.call('firstTaken', tools.folders.toChange(destination), paths),
  );
  if (taken !== undefined && destination.ifTaken === 'skip') return false;
  if (taken !== undefined)
    throw new Problem('conflict', `The name ${JSON.stringify(taken)} is taken, so no partition is written.`);
  sent.begun = [...(sent.begun ?? []), key];
  if (!(await book.save(task.file, {}))) throw new LeaseLost();
  return true;
}

/** A merge reads copies, so it gives the same bytes at each attempt whatever becomes of the sources meanwhile. */
async function spool(
  { file }: Task,
  { store, parts: [part] }: Entry,
  { destination, position, name: path, bin }: Route & { destination: FolderDestination },
  key: string,
  { tools: { inbox, withThread }, tray }: BatchContext,
): Promise<Omit<Piece, 'inbox'>> {
  const name = `${shownId(file)}.${part.bytes}.${key}`;
  const folder = { store: inbox.store, path: spoolOf(tray) };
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

/** The file's record keeps what the last step needs, until its merges are written. */
export function waitForMerges(task: Task): void {
  const { pieces, lines, sources, outcome } = task;
  if (!pieces?.length || outcome === 'lost' || (outcome && outcome.state !== 'unmatched')) return;
  Object.assign(sentOf(task), { pieces, rest: { lines, sources, outcome } });
  task.outcome = { state: 'merging' };
}

/** True for a file whose merges are written. It has been everywhere else already. */
export function backFromMerges(task: Task): boolean {
  const sent = sentOf(task);
  const { rest } = sent;
  sent.rest = undefined;
  Object.assign(task, rest);
  return rest !== undefined;
}

export function keepIfSkipped(task: Task, { flow: { source } }: BatchContext): void {
  const leaves = source.type === 'folder' && source.after !== 'keep';
  if (leaves && task.file.record.outputs?.some(({ skipped }) => skipped))
    task.outcome = { state: 'done', reason: SKIPPED };
}
