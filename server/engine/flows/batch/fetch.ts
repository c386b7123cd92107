/** The first step of a batch: finds each leased file, and ties its time and uuid to its content. */
import { randomUUID } from 'crypto';
import type { FolderSource } from '../../../../common/flows';
import { millisecondsOf } from '../../../../common/units';
import type { FlowFileRecord } from '../../ledger/flow_records';
import { fileAttributes } from '../../transforms/attributes';
import type { Entry } from '../../sources/entry';
import { readFiles } from '../../worker/read_files';
import type { Inbox } from '../../sources/inbox';
import type { VersionedFile } from '../flow_state';
import { quietBeforeReading, unchangedFor } from '../quiet';
import { forgetSources, FINALIZED } from './finalize';
import { entriesAt } from './route';
import { failedAt, pending, type BatchContext, type Task } from './task';

const IN_TABLE = 'It belongs to a Delta table, which moving or deleting it would break. Use "after: keep".';
const CHANGED = 'It has changed, and is taken once it has settled.';
const REMOVED_BY_ANOTHER = 'Another flow or program has removed it.';

export function fetchFiles(tasks: Task[], context: BatchContext): Promise<unknown> {
  const { source } = context.flow;
  return source.type === 'folder'
    ? fetchFromFolder(tasks, source, context)
    : Promise.all(tasks.map((task) => fetchPosted(task, context)));
}

async function fetchPosted(task: Task, { tools, inboxFolder }: BatchContext): Promise<void> {
  task.entry = await postedEntry(task.file, inboxFolder, tools.inbox);
  if (!task.entry)
    task.outcome = failedAt('source', 'The posted file is no longer on the server. Post it again.');
}

export async function postedEntry(
  { id, record }: VersionedFile,
  inboxFolder: string,
  inbox: Inbox,
): Promise<Entry | undefined> {
  const part = await inbox.part(inboxFolder, record.posted as string);
  if (part?.bytes !== record.bytes) return undefined;
  const parts = [{ ...part, hash: record.hash }];
  return {
    store: inbox.store,
    path: `${record.flow}/${record.path}`,
    name: record.path,
    location: id,
    dataSet: false,
    parts,
  };
}

async function fetchFromFolder(tasks: Task[], source: FolderSource, context: BatchContext): Promise<void> {
  const paths = tasks.map(({ file }) => file.record.path);
  const entries = await entriesAt(source, paths, context.tools);
  for (const task of tasks) {
    const entry = entries.get(task.file.record.path);
    if (entry?.problem) task.outcome = failedAt('source', entry.problem);
    else if (entry?.inTable && source.after !== 'keep') task.outcome = failedAt('source', IN_TABLE);
    else if (entry?.location === task.file.record.found?.location) task.entry = entry;
  }
  for (const { entry, file } of tasks) {
    const part = entry?.parts[0];
    if (part && part.stamp === file.record.sent?.resume?.stamp) part.hash = file.record.hash;
  }
  const unhashed = pending(tasks).filter(({ entry }) => entry && !entry.parts[0].hash);
  await hash(unhashed, context);
  await Promise.all(pending(tasks).map((task) => identify(task, source, context)));
}

async function hash(tasks: Task[], { tools: { withThread, config }, signal }: BatchContext): Promise<void> {
  const files = tasks.flatMap(({ entry }) => (entry ? { store: entry.store, part: entry.parts[0] } : []));
  await withThread(async (thread) => {
    for await (const event of readFiles(thread, { files, fields: [], limits: config.limits })) {
      signal.throwIfAborted();
      if (event.hash) files[event.file].part.hash = event.hash;
      if (event.end?.problem) tasks[event.file].outcome = failedAt('source', event.end.problem);
    }
  });
}

/**
 * The time and the uuid are part of the ids of rows that they are added to. So they are recorded before any row is
 * sent, and stay the same for the same content through retries, takeovers and a `touch`.
 */
async function identify(task: Task, source: FolderSource, context: BatchContext): Promise<void> {
  const { record } = task.file;
  const found = record.found as NonNullable<typeof record.found>;
  const part = task.entry?.parts[0];
  const { resume } = record.sent ?? {};
  const departed = record.finalizing ?? (resume?.outcome ? undefined : resume?.sources);
  if (part && part.hash === record.hash) {
    found.stamp = part.stamp;
    if (record.wasDone) task.outcome = { state: 'done' };
  } else if (part?.stamp === found.stamp) {
    const attributes = { ...fileAttributes(record.path, part.bytes, part.modifiedAt), uuid: randomUUID() };
    const anew = { hash: part.hash, attributes, foundAt: new Date().toISOString(), attempts: 1 };
    const unset = { run: undefined, onChange: undefined, finalizing: undefined, wasDone: undefined };
    if (record.sent) record.sent.resume = undefined;
    if (!(await context.flowState.save(task.file, { ...anew, ...unset }))) task.outcome = 'lost';
    context.activity.counts.source++;
  } else if (part) {
    task.outcome = await untilSettled(task, source, context);
  } else if (departed && source.after !== 'keep') {
    // An instance died just after it had removed the file, or another flow has removed it.
    await forgetSources(departed, context.flowState.ledger);
    const reason = record.finalizing ? undefined : REMOVED_BY_ANOTHER;
    task.outcome = { state: 'done', after: FINALIZED[source.after], finalizing: undefined, reason };
  } else {
    task.outcome = leftToPoll(record);
  }
}

const leftToPoll = ({ found }: FlowFileRecord) =>
  ({ state: 'discarded', found: found && { ...found, stamp: '' } }) as const;

/** The file has changed since it was queued, as one does that was mended. One that keeps changing is left to the poll. */
async function untilSettled(
  { entry, file }: Task,
  source: FolderSource,
  context: BatchContext,
): Promise<Task['outcome']> {
  const { found, settling } = file.record;
  if (settling || !found) return leftToPoll(file.record);
  const { store, parts } = entry as Entry;
  const { path, stamp, bytes, modifiedAt } = parts[0];
  const known = { store, path, stamp, bytes, modifiedAt };
  const quietMs = await quietBeforeReading(known, source, context.once, context.callStore);
  const dueAt = Date.now() + Math.max(millisecondsOf(source.settleTime), quietMs - unchangedFor(parts[0], 0));
  return { state: 'queued', found: { ...found, stamp }, bytes, dueAt, reason: CHANGED, settling: true };
}
