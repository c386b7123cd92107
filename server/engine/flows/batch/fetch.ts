/** The first step of a batch: finds each leased file, and ties its time and uuid to its content. */
import { randomUUID } from 'crypto';
import type { FolderSource } from '../../../../common/flows';
import { fileAttributes } from '../../transforms/attributes';
import type { Entry } from '../../sources/entry';
import { readFiles } from '../../worker/read_files';
import { forgetSources, LEFT } from './finalize';
import { entriesAt } from './route';
import { failedAt, open, type BatchContext, type Task } from './task';

const IN_TABLE = 'It belongs to a Delta table, which moving or deleting it would break. Use "after: keep".';

export function findFiles(tasks: Task[], shift: BatchContext): Promise<unknown> {
  const { source } = shift.flow;
  return source.type === 'folder'
    ? findInFolder(tasks, source, shift)
    : Promise.all(tasks.map((task) => findPosted(task, shift)));
}

async function findPosted(task: Task, { tools: { inbox }, tray, flow }: BatchContext): Promise<void> {
  const { id, record } = task.file;
  const part = await inbox.part(tray, record.posted as string);
  if (part?.bytes !== record.bytes) {
    task.outcome = failedAt('source', 'The posted file is no longer on the server. Post it again.');
    return;
  }
  const { store } = inbox;
  const parts = [{ ...part, hash: record.hash }];
  task.entry = {
    store,
    path: `${flow.name}/${record.path}`,
    name: record.path,
    location: id,
    dataSet: false,
    parts,
  };
}

async function findInFolder(tasks: Task[], source: FolderSource, shift: BatchContext): Promise<void> {
  const entries = await entriesAt(
    source,
    tasks.map(({ file }) => file.record.path),
    shift.tools,
  );
  for (const task of tasks) {
    const entry = entries.get(task.file.record.path);
    if (entry?.problem) task.outcome = failedAt('source', entry.problem);
    else if (entry?.inTable && source.after !== 'keep') task.outcome = failedAt('source', IN_TABLE);
    else if (entry?.location === task.file.record.found?.location) task.entry = entry;
  }
  await hash(
    open(tasks).filter(({ entry }) => entry),
    shift,
  );
  await Promise.all(open(tasks).map((task) => identify(task, source, shift)));
}

async function hash(tasks: Task[], { tools: { withThread, config }, signal }: BatchContext): Promise<void> {
  const files = tasks.map(({ entry }) => ({
    store: (entry as Entry).store,
    part: (entry as Entry).parts[0],
  }));
  await withThread(async (thread) => {
    for await (const event of readFiles(thread, { files, fields: [], limits: config.limits })) {
      signal.throwIfAborted();
      if (event.hash) files[event.file].part.hash = event.hash;
      if (event.end?.problem) tasks[event.file].outcome = failedAt('source', event.end.problem);
    }
  });
}

/**
 * Rows that gain the time or the uuid have it in their ids. So both stay for as long as the content does, through
 * retries, takeovers and a `touch`, and they are in the ledger before any row is sent.
 */
async function identify(task: Task, source: FolderSource, shift: BatchContext): Promise<void> {
  const { record } = task.file;
  const found = record.found as NonNullable<typeof record.found>;
  const part = task.entry?.parts[0];
  if (part && part.hash === record.hash) {
    found.stamp = part.stamp;
    if (record.wasDone) task.outcome = { state: 'done' };
  } else if (part?.stamp === found.stamp) {
    const attributes = { ...fileAttributes(record.path, part.bytes, part.modifiedAt), uuid: randomUUID() };
    const anew = { hash: part.hash, attributes, foundAt: new Date().toISOString(), attempts: 1 };
    const unset = { run: undefined, onChange: undefined, leaving: undefined, wasDone: undefined };
    if (!(await shift.book.save(task.file, { ...anew, ...unset }))) task.outcome = 'lost';
    shift.presence.counts.source++;
  } else if (record.leaving && source.after !== 'keep') {
    // An instance died just after it had taken the file out.
    await forgetSources(record.leaving, shift.book.ledger);
    task.outcome = { state: 'done', after: LEFT[source.after], leaving: undefined };
  } else {
    // It is gone, or changing again. If it comes to rest, a poll will find it.
    task.outcome = { state: 'discarded', found: { ...found, stamp: '' } };
  }
}
