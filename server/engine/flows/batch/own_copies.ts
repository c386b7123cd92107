/** What a watched file's earlier content left at a folder destination, and whether its new content may replace that. */
import type { FolderDestination } from '../../../../common/flows';
import type { OwnCopy } from '../../ledger/flow_records';
import type { Entry } from '../../sources/entry';
import { childPath } from '../../stores/names';
import type { BatchContext, Task } from './task';

export interface EarlierCopy {
  /** Its files that nothing else has changed since. */
  stamps: Map<string, string>;
  replaceable: boolean;
}

/** `slot` stands for the destination, and `path` is where the new content goes. */
type CopyPlace = { slot: string; destination: FolderDestination; path: string };

export function stampsAt(
  destination: FolderDestination,
  paths: string[],
  { tools, callStore }: BatchContext,
) {
  return callStore('stampsOf', tools.folders.toChange(destination), paths);
}

/** The copy may be all that is left of a good file. So it goes only if it was bad or incomplete, or if a person says so. */
export async function earlierCopy(
  { entry, file: { record } }: Task,
  { slot, destination, path }: CopyPlace,
  context: BatchContext,
): Promise<EarlierCopy> {
  const copy = record.copies?.find((each) => each.slot === slot && each.hash !== record.hash);
  if (!copy) return { stamps: new Map(), replaceable: false };
  const paths = copy.stamps.map(([file]) => file);
  const now = await stampsAt(destination, paths, context);
  const { store, parts } = entry as Entry;
  const source = { store, path: parts[0].path, stamp: parts[0].stamp };
  const replaceable =
    (copy.path === path && (!copy.good || record.onChange === 'replace')) ||
    (await context.callStore('startsWith', source, copy.bytes, copy.hash));
  return { stamps: new Map(copy.stamps.filter(([file, stamp]) => now.get(file) === stamp)), replaceable };
}

/** After a delivery: deletes what is left of the copy that it replaced, and records the new one. */
export async function replaceCopy(
  { file: { record } }: Task,
  { slot, destination, path }: CopyPlace,
  { earlier, paths, written }: { earlier: EarlierCopy; paths: string[]; written: string[] },
  context: BatchContext,
): Promise<void> {
  if (!record.found) return;
  const { store, path: top } = context.tools.folders.toChange(destination);
  for (const [file, stamp] of earlier.replaceable ? earlier.stamps : []) {
    const stale = { store, path: childPath(top, file), stamp };
    if (!paths.includes(file)) await context.callStore('deleteFile', stale, record.attributes.uuid);
  }
  const own = paths.filter((file) => written.includes(file) || earlier.stamps.has(file));
  const stamps = [...(await stampsAt(destination, own, context))];
  const copy: OwnCopy = { slot, path, hash: record.hash as string, bytes: record.bytes, stamps };
  record.copies = [...(record.copies ?? []).filter((each) => each.slot !== slot), copy];
}

/** For a file that has reached every destination. */
export function approveCopies({ file: { record } }: Task): void {
  for (const copy of record.copies ?? [])
    if (copy.hash === record.hash) copy.good = record.content !== 'damaged';
}
