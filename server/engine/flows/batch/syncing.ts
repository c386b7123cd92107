/** Destinations that a sync keeps equal to the newest export, or to all files of the folder. */
import { posix } from 'path';
import { defaultFileFilter } from '../../../../common/flow_defaults';
import type { Flow, FolderSource, IndexDestination } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import type { RunReport } from '../../../../common/report';
import { digest } from '../../basics/digest';
import { fileIdOf, flowRecordId, type FlowSyncRecord } from '../../ledger/flow_records';
import type { Entry } from '../../sources/entry';
import { locationOf } from '../../stores/address';
import { compile } from '../../transforms/expressions';
import { watchedArea, watches, type Watching } from '../watched';
import { entriesAt, planOptionsOf, routeFile, rowsIn } from './route';
import { runJob, type BatchContext } from './task';

export interface SyncTarget {
  position: number;
  destination: IndexDestination;
  index: string;
}

/** Settings that a sync cannot go with. */
export function syncProblems({ source, destinations }: Flow): string[] {
  return destinations.flatMap((destination) => {
    if (destination.type !== 'index' || !destination.sync) return [];
    const { sync, index, operation, onChange, orderBy, deleteWhen } = destination;
    const isAll = sync.to === 'all';
    return [
      index === undefined && 'A destination that syncs needs an index.',
      (operation ?? onChange ?? orderBy ?? deleteWhen) !== undefined &&
        'A sync overwrites and removes by itself, so leave out operation and onChange, and orderBy and deleteWhen.',
      isAll && index?.includes('${') && 'A sync to all files needs one index, and not an expression.',
      isAll &&
        (source.type !== 'folder' || source.after !== 'keep') &&
        'A sync to all files needs a folder with "after: keep".',
    ].filter((problem) => typeof problem === 'string');
  });
}

export async function lastSync({ flowState: { ledger, name } }: BatchContext, index: string) {
  return (await ledger.read<FlowSyncRecord>(flowRecordId.sync(name, index)))?.record;
}

export function noteSync({ flowState }: BatchContext, index: string, facts: Partial<FlowSyncRecord>) {
  const { ledger, name: flow } = flowState;
  return ledger.put(flowRecordId.sync(flow, index), { kind: 'flow_sync', flow, ...facts });
}

export async function runSync(
  entries: Entry[],
  target: SyncTarget,
  context: BatchContext,
  allowShrink?: boolean,
): Promise<RunReport> {
  const { flow, tools, caller, signal } = context;
  const { destination, index } = target;
  const { to: _, ...choices } = destination.sync ?? {};
  const options = { ...planOptionsOf(destination, index), index };
  const asked = { ...choices, allowShrink: allowShrink || destination.allowShrink, options, entries };
  const { run } = await runJob(context, (onProgress) =>
    tools.syncs.runForFlow(caller, flow.name, asked, signal, onProgress),
  );
  return run;
}

export function failureOf({ files, reason }: RunReport): string {
  const file = files.find(({ status }) => status !== 'loaded' && status !== 'stopped');
  return [file?.reason && `${file.path}: ${file.reason}`, file?.reasons[0]?.reason, reason]
    .filter(Boolean)
    .join(' ');
}

export interface FolderSnapshot {
  /** From the watched folder. */
  paths: string[];
  unreadable: Entry[];
  /** Changes with any of the files, and with the flow. */
  signature: string;
}

/** The files that the flow watches now, or those of one data set. Of a Delta table, only the live ones. */
export async function snapshotOf(
  watching: Watching,
  { tools }: BatchContext,
  dataSet?: string,
): Promise<FolderSnapshot> {
  const flow = watching.definition;
  const source = flow.source as FolderSource;
  const { store, path: top } = tools.folders.toRead(source);
  const filter = source.fileFilter ?? defaultFileFilter(flow.read);
  const options = { store, path: top, label: '', filter, recursive: source.recursive, closedArchives: true };
  const { entries } = await tools.call('scan', { ...options, limits: tools.config.limits });
  const area = await watchedArea(watching, tools);
  const chosen = entries.filter(({ whole }) => dataSet === undefined || whole?.location === dataSet);
  const parts = chosen.flatMap((entry) =>
    entry.parts.filter((part) => {
      const location = entry.dataSet
        ? posix.join(entry.location ?? '', posix.relative(entry.path, part.path))
        : entry.location;
      return area && watches(flow, area, { ...part, location: location ?? locationOf(store, part.path) });
    }),
  );
  const unreadable = chosen.filter(({ problem }) => problem !== undefined);
  const stamps = parts.map(({ path, stamp }) => [path, stamp]);
  const problems = unreadable.map(({ problem }) => problem);
  const paths = parts.map(({ path }) => posix.relative(`/${top}`, `/${path}`));
  return { paths, unreadable, signature: digest(flow, stamps, problems) };
}

/** Takes each file through the rules and processors. Unset while the flow has yet to take one of them. */
export async function syncSnapshot(
  { paths, unreadable }: FolderSnapshot,
  target: SyncTarget,
  context: BatchContext,
  allowShrink?: boolean,
): Promise<RunReport | undefined> {
  const { flow, tools, flowState, signal } = context;
  const found = [...(await entriesAt(flow.source as FolderSource, paths, tools)).values()];
  const files = await Promise.all(found.map(({ location }) => flowState.file(fileIdOf(flow.name, location))));
  const isTaken = (entry: Entry, n: number) =>
    entry.problem || files[n]?.record.found?.stamp === entry.parts[0].stamp;
  if (found.length < paths.length || !found.every(isTaken)) return undefined;

  // Counting rows opens each file, and only an expression can ask for that.
  const counts = JSON.stringify(flow).includes('${') ? await rowsIn(found, flow, tools, signal) : [];
  const entries = [...unreadable];
  const releases: Array<() => Promise<unknown>> = [];
  try {
    for (const [n, entry] of found.entries()) {
      const record = files[n]?.record;
      if (!record || entry.problem) {
        entries.push(entry);
        continue;
      }
      for (const part of entry.parts) part.read = { ...part.read, options: flow.read };
      const arrival = { attributes: record.attributes, rows: counts[n], now: Date.parse(record.foundAt) };
      const { copies, failure, release } = await routeFile(flow, entry, arrival, tools, signal);
      releases.push(release);
      if (failure) entries.push({ ...entry, problem: failure.reason });
      for (const copy of failure ? [] : copies)
        if (copy.targets.some(({ position, name }) => position === target.position && name === target.index))
          entries.push(copy.entry);
    }
    return entries.length > 0 ? await runSync(entries, target, context, allowShrink) : undefined;
  } finally {
    await Promise.all(releases.map((release) => release()));
  }
}

/**
 * Call it after a poll: no file arrives to tell that another has gone. Returns why the last sync was not complete, where
 * that is the files' fault and is in the ledger. Throws where a sync has to be tried again.
 */
export async function syncFolder(
  watching: Watching,
  context: BatchContext,
  takeSnapshot = () => snapshotOf(watching, context),
): Promise<string | undefined> {
  let snapshot: FolderSnapshot | undefined;
  let failure: string | undefined;
  let unfinished: string | undefined;
  for (const [position, destination] of watching.definition.destinations.entries()) {
    if (destination.type !== 'index' || destination.sync?.to !== 'all') continue;
    const index = compile(destination.index as string).evaluate({ attributes: new Map(), now: 0 });
    const { signature } = (snapshot ??= await takeSnapshot());
    const last = await lastSync(context, index);
    // What was rejected or held would be so again, but a person who asks for one pass wants it tried.
    if (last?.signature === signature && !(context.once && last.failure)) {
      failure ??= last.failure?.message;
      continue;
    }
    const run = await syncSnapshot(snapshot, { position, destination, index }, context);
    if (!run) {
      if (snapshot.paths.length === 0 && last) unfinished ??= `No file is left, so ${index} stays as it is.`;
      continue;
    }
    const cause =
      run.status === 'succeeded' ? undefined : `The sync of ${index} is not complete. ${failureOf(run)}`;
    if (run.status === 'succeeded' || run.status === 'incomplete') {
      const at = new Date().toISOString();
      await noteSync(context, index, { signature, failure: cause ? { at, message: cause } : undefined });
      failure ??= cause;
    } else unfinished ??= cause;
  }
  if (unfinished) throw new Problem('bad_source', unfinished);
  return failure;
}
