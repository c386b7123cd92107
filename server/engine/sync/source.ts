/** Makes a source ready to be compared with an index: finds the files that have not changed, and plans the others. */
import { keyColumns } from '../../../common/keys';
import type { Plan } from '../../../common/plan';
import { sum } from '../basics/collections';
import { digest } from '../basics/digest';
import { recordId } from '../ledger/records';
import { syncRecordId } from '../ledger/sync_records';
import type { Target } from '../opensearch/target';
import { readPipeline } from '../opensearch/target_reads';
import { changesDocuments, pipelineNames } from '../plan/validator';
import { planEntries, stopperOf, type PlannedGroup } from '../planner/planner';
import { locationOf } from '../stores/address';
import type { EntryRange } from '../worker/thread/sync_inventory';
import type { SourceScope } from './context';
import { expectRoom, takeStock, type Stock } from './inventory';
import { SourceFile, type SourcePart } from './source_file';
import type { SyncedIndex } from './synced_index';

export interface SyncSource {
  files: SourceFile[];
  /** The parts that have to be read, and their plan. */
  toRead: SourcePart[];
  planned?: { plan: Plan; target: Target };
  /** The entries of the others. */
  unread: EntryRange[];
  stock: Stock;
  generation: number;
  key: string[];
  /** A pipeline sees the documents. That, or something else, changes them. */
  piped: boolean;
  transforms: boolean;
  /** Stands for the pipelines. It is 0 with none. */
  seed: number;
}

export const partsOf = ({ files }: Pick<SyncSource, 'files'>) => files.flatMap(({ parts }) => parts);

/** `again`: see `StockOptions`. */
export async function openSource(scope: SourceScope, index: SyncedIndex, again = false): Promise<SyncSource> {
  const { request, run } = scope;
  const { state, target } = index;
  const key = keyColumns(request.options.id);
  const cluster = scope.cluster.withRetries(scope.retries);
  const names = pipelineNames(request.options, target);
  const pipelines = await Promise.all(names.map(async (name) => [name, await readPipeline(cluster, name)]));
  const seed = names.length > 0 ? Buffer.from(digest(pipelines), 'base64url').readInt32LE() | 1 : 0;
  const files = filesOf(scope, seed);
  const generation = state.generationOf(run?.id ?? '');
  const transforms = changesDocuments(request.options, target);

  const recorded = new Map(
    state.parts.map((part) => [part.file?.rejected === 0 && part.file.fingerprint, part]),
  );
  for (const part of partsOf({ files })) {
    part.recorded = recorded.get(part.fingerprint);
    // A file that is named twice is read the second time, and its rows count again.
    recorded.delete(part.fingerprint);
  }
  const steps = [
    takeStock(scope, index, { byContent: key.length === 0, generation, transforms, again }),
    planParts(scope, index, files),
  ] as const;
  // Neither thread may be handed back while it is at work.
  await Promise.allSettled(steps);
  const [stock, firstPlan] = await Promise.all(steps);
  const touched = partsOf({ files }).filter(({ recorded: old }) => old && !stock.parts.get(old)?.intact);
  for (const part of touched) part.recorded = undefined;
  const group = touched.length > 0 ? await planParts(scope, index, files) : firstPlan;

  const unread: EntryRange[] = [];
  for (const { recorded: old, tally } of partsOf({ files })) {
    const found = old && stock.parts.get(old);
    if (!found || !old.file) continue;
    const { own, created, updated } = found.census;
    const { filtered, notes } = old.file;
    Object.assign(tally.counts, {
      rows: old.rows,
      created,
      updated,
      existing: own - created - updated,
      filtered,
    });
    tally.note(notes);
    unread.push(found.range);
  }
  const toRead = group ? applyPlan(group, files) : [];
  expectRoom(
    sum(partsOf({ files }), ({ tally }) => tally.counts.rows),
    'The source',
    scope,
  );
  const planned = toRead.length > 0 ? (group as Required<PlannedGroup>) : undefined;
  return {
    files,
    toRead,
    planned,
    unread,
    stock,
    generation,
    key,
    piped: names.length > 0,
    transforms,
    seed,
  };
}

function filesOf({ entries, request, run }: SourceScope, seed: number): SourceFile[] {
  const { index, ...options } = request.options;
  const id = run?.id ?? '';
  const shaping = digest(options, request.read, seed);
  const about = {
    index,
    planId: recordId.plan(id, index),
    rejectsId: (path: string) => syncRecordId.rejects(id, path),
  };
  return [...entries].map(
    ([entry, upload]) =>
      new SourceFile(entry, { ...about, upload }, ({ path, stamp, constants, read, processing }) =>
        digest(shaping, locationOf(entry.store, path), stamp, constants, read, processing),
      ),
  );
}

const unrecorded = ({ parts }: SourceFile) => parts.filter(({ recorded }) => !recorded);
const needsPlan = (file: SourceFile) =>
  file.parts.length === 0 || file.entry.problem || unrecorded(file).length > 0;

/** Planning writes into parts, so it is given copies. */
async function planParts(scope: SourceScope, { name }: SyncedIndex, files: SourceFile[]) {
  const { request, reader, config, cluster, retries, signal } = scope;
  const entries = files
    .filter(needsPlan)
    .map((file) => ({ ...file.entry, parts: unrecorded(file).map(({ part }) => ({ ...part })) }));
  if (entries.length === 0) return undefined;
  // A swap's preview compares with the present index, whose mapping its rows need not fit.
  const index = request.swap && !scope.run ? `${request.options.index}-new` : name;
  const [group] = await planEntries({
    entries,
    request: { ...request, options: { ...request.options, index } },
    thread: reader,
    limits: config.limits,
    cluster: cluster.withRetries(retries),
    signal,
  });
  return group;
}

/** Returns the parts that can be read. */
function applyPlan(group: PlannedGroup, files: SourceFile[]): SourcePart[] {
  return files.filter(needsPlan).flatMap((file, n) => {
    const { entry, partRows, notices, diagnostic, problem } = group.entries[n];
    const parts = unrecorded(file);
    parts.forEach((part, at) => {
      part.part = entry.parts[at];
      part.tally.counts.rows = partRows[at] ?? 0;
    });
    file.notices = notices;
    const cause = diagnostic ?? problem ?? stopperOf(group);
    if (cause) file.refuse('failed', cause);
    return cause ? [] : parts;
  });
}
