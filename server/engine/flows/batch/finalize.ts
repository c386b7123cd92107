/** The last step of a batch: moves or deletes the files that every destination has, and records that in their runs. */
import { posix } from 'path';
import type { FolderSource } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { groupBy } from '../../basics/collections';
import type { LoadedFile } from '../../ledger/flow_records';
import type { Ledger } from '../../ledger/ledger';
import { changeVersions, isSameLoad, markDeparted } from '../../ledger/file_records';
import type { Entry } from '../../sources/entry';
import { FilePages, readResults, readRun, withEvent } from '../../runs/history';
import { forEachFile } from '../../worker/store_calls';
import { pending, retryOrFail, type BatchContext, type Task } from './task';

export const FINALIZED = { move: 'moved', delete: 'deleted' } as const;

/** The next file at these paths is then simply new: it is not held, and replaces no rows. */
export async function forgetSources(files: LoadedFile[], ledger: Ledger): Promise<void> {
  const forget = ({ file, index }: LoadedFile) =>
    changeVersions(ledger, file, (version, _, all) => {
      // The same rows may also be known under another name of the index.
      if (all.some((own) => own.index === index && isSameLoad(own, version))) markDeparted(version);
    });
  await Promise.all(files.map(forget));
}

export async function finalize(tasks: Task[], context: BatchContext): Promise<void> {
  const { flow, flowState } = context;
  const { source } = flow;
  if (source.type !== 'folder' || source.after === 'keep') return;
  const after = FINALIZED[source.after];
  // This write also proves that the lease is still this instance's.
  await Promise.all(
    pending(tasks).map(async (task) => {
      if (!(await flowState.save(task.file, { finalizing: task.sources }))) task.outcome = 'lost';
    }),
  );
  const removed: Task[] = [];
  const footprintOf = ({ file }: Task) => ({ paths: [file.record.path] });
  await forEachFile(pending(tasks), footprintOf, async (task) => {
    try {
      // A file that has changed since it was read stays, and the next poll finds its new content.
      const gone = await remove(task, source, context);
      task.outcome = gone ? { state: 'done', after } : { state: 'queued' };
      if (gone) removed.push(task);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      task.outcome = retryOrFail('after', error, task, context);
      // It may be gone despite the error, which the next attempt detects by `finalizing`.
      if (error.kind === 'unavailable') return;
    }
    task.file.record.finalizing = undefined;
  });
  context.activity.counts.after += removed.length;
  await forgetSources(
    removed.flatMap(({ sources }) => sources),
    flowState.ledger,
  );
  const detail = source.moveTo && `to ${posix.join(source.moveTo.root ?? '', source.moveTo.directory)}`;
  for (const [run, noted] of await groupBy(
    removed.flatMap(({ results }) => results),
    (result) => result.run,
  )) {
    const keys = new Set(noted.map(({ key }) => key));
    const results = await readResults(flowState.ledger, (await readRun(flowState.ledger, run)).record);
    for (const { key, report } of results)
      if (keys.has(key)) report.events = withEvent(report.events, after, detail);
    await new FilePages(flowState.ledger, run).save(results);
  }
}

function remove(
  { entry, file: { record } }: Task,
  source: FolderSource,
  { tools, callStore }: BatchContext,
): Promise<boolean> {
  const { store } = tools.folders.toChange(source);
  const [{ path, stamp }] = (entry as Entry).parts;
  const archive = source.moveTo && tools.folders.toChange(source.moveTo);
  const { uuid } = record.attributes;
  return archive
    ? callStore('moveFile', { store, path, stamp }, archive, record.path, uuid)
    : callStore('deleteFile', { store, path, stamp }, uuid);
}
