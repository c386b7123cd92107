/** The last step of a batch: moves or deletes the files that every destination has, and tells the history. */
import { posix } from 'path';
import type { FolderSource } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { groupBy } from '../../basics/collections';
import type { SourcePart } from '../../ledger/flow_records';
import type { Ledger } from '../../ledger/ledger';
import type { SourceRecord, Version } from '../../ledger/records';
import type { Entry } from '../../sources/entry';
import { FilePages, readResults, readRun } from '../../runs/history';
import { withEvent } from '../../load/file_state';
import { open, setback, type BatchContext, type Task } from './task';

export const LEFT = { move: 'moved', delete: 'deleted' } as const;

/** All parts of a data set share one record, which would otherwise grow with every part that passes through. */
const MOST_DEPARTED = 1000;

/** The next file at these paths is then simply new: it is not held, and replaces no rows. */
export async function forgetSources(parts: SourcePart[], ledger: Ledger): Promise<void> {
  const forget = async (id: string, gone: Set<string>): Promise<void> => {
    const source = await ledger.read<SourceRecord>(id);
    if (!source) return;
    const versions = source.record.versions.flatMap((version): Version[] => {
      if (!gone.has(version.relativePath)) return [version];
      return ['current', 'departed'].includes(version.role) ? [{ ...version, role: 'departed' }] : [];
    });
    const oldest = new Set(versions.filter(({ role }) => role === 'departed').slice(0, -MOST_DEPARTED));
    source.record.versions = versions.filter((version) => !oldest.has(version));
    if (!(await ledger.tryWrite(source))) await forget(id, gone);
  };
  const bySource = [...(await groupBy(parts, ({ source }) => source))];
  await Promise.all(bySource.map(([id, some]) => forget(id, new Set(some.map((part) => part.relativePath)))));
}

export async function takeOut(tasks: Task[], shift: BatchContext): Promise<void> {
  const {
    flow: { source },
    book,
  } = shift;
  if (source.type !== 'folder' || source.after === 'keep') return;
  const after = LEFT[source.after];
  // This write also proves that the lease is still this instance's.
  await Promise.all(
    open(tasks).map(async (task) => {
      if (!(await book.save(task.file, { leaving: task.sources }))) task.outcome = 'lost';
    }),
  );
  const left: Task[] = [];
  for (const task of open(tasks)) {
    try {
      // A file that has changed since it was read stays, and the next poll finds its new content.
      const gone = await remove(task, source, shift);
      task.outcome = gone ? { state: 'done', after } : { state: 'queued' };
      if (gone) left.push(task);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      task.outcome = setback('after', error, task, shift);
      // It may be gone all the same, which the next attempt tells by `leaving`.
      if (error.kind === 'unavailable') continue;
    }
    task.file.record.leaving = undefined;
  }
  shift.presence.counts.after += left.length;
  await forgetSources(
    left.flatMap(({ sources }) => sources),
    book.ledger,
  );
  const detail = source.moveTo && `to ${posix.join(source.moveTo.root ?? '', source.moveTo.directory)}`;
  for (const [run, noted] of await groupBy(
    left.flatMap(({ lines }) => lines),
    (line) => line.run,
  )) {
    const keys = new Set(noted.map(({ key }) => key));
    const lines = await readResults(book.ledger, (await readRun(book.ledger, run)).record);
    for (const { key, report } of lines)
      if (keys.has(key)) report.events = withEvent(report.events, after, detail);
    await new FilePages(book.ledger, run).save(lines);
  }
}

function remove(
  { entry, file: { record } }: Task,
  source: FolderSource,
  { tools }: BatchContext,
): Promise<boolean> {
  const { store } = tools.folders.toChange(source);
  const [{ path, stamp }] = (entry as Entry).parts;
  const archive = source.moveTo && tools.folders.toChange(source.moveTo);
  const { uuid } = record.attributes;
  return tools.withThread((thread) =>
    archive
      ? thread.call('moveFile', { store, path, stamp }, archive, record.path, uuid)
      : thread.call('deleteFile', { store, path, stamp }, uuid),
  );
}
