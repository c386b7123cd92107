/** Sorts entries into groups by index, and makes one plan for each group. */
import { setImmediate } from 'timers/promises';
import { isDeepStrictEqual } from 'util';
import { keyColumns } from '../../../common/keys';
import type { Diagnostic } from '../../../common/problem';
import type { Limits } from '../../../common/limits';
import type { LoadRequest, PlanOptions } from '../../../common/options';
import { groupBy } from '../basics/collections';
import type { Cluster } from '../opensearch/cluster';
import { keysOf } from '../columns/schema';
import { isExpression } from '../plan/index_name';
import type { Entry } from '../sources/entry';
import type { Thread } from '../worker/pool';
import { type PlannedGroup, planGroup } from './group';
import { namer, type RunScope } from './index_names';
import { excludedBy, Inspector, type PartFile, type PlannedEntry } from './inspector';

export type { PlannedGroup };

export interface PlanRequest {
  entries: Entry[];
  request: LoadRequest;
  thread: Thread;
  limits: Limits;
  cluster?: Cluster;
  signal?: AbortSignal;
  occasion?: RunScope;
  /** For a preview: checks that need every value of a column read only the start of large files. */
  glance?: boolean;
}

/** Groups that wait for the cluster at once. */
const LANES = 6;
const MANY_NAMES =
  "This plan's expression gives its files different indices. Give it for the whole load instead.";

const unopened = (entry: Entry): PlannedEntry => ({
  entry,
  partRows: [],
  problem: entry.problem,
  notices: entry.notices,
});

/** A bad file gets a `problem` and never throws. A failure of the cluster does. */
export async function planEntries(planRequest: PlanRequest): Promise<PlannedGroup[]> {
  const { request, thread, limits, signal, cluster, occasion, glance = false } = planRequest;
  const entries = planRequest.entries.map(unopened);
  for (const part of planRequest.entries.flatMap(({ parts }) => parts))
    part.read = { options: request.read, ...part.read, glance };
  const inspector = new Inspector(thread, limits, signal);
  const opened = await inspector.open(entries, request.options);

  const byKey = await groupBy(entries, await namer(request.options?.index, occasion));
  const own = new Map(Object.entries(request.plans ?? {}));
  for (const [key, members] of byKey) {
    const options = overlay(request.options, own.get(key));
    if (isDeepStrictEqual(excludedBy(options), excludedBy(request.options))) continue;
    // What was said of these files may show a column that their own plan leaves out.
    const fresh = members.map(({ entry }) => unopened(entry));
    for (const [owner, files] of await inspector.open(fresh, options)) opened.set(owner, files);
    byKey.set(key, fresh);
  }
  joinAlike(byKey, (key) => ({
    ...overlay(request.options, own.get(key)),
    index: own.get(key)?.index ?? key,
  }));
  const filesOf = (members: PlannedEntry[]) => members.flatMap((member) => opened.get(member) ?? []);
  const unknownToAll = unknownKeys(request.options, filesOf([...byKey.values()].flat()));
  const groups: PlannedGroup[] = [];
  const queue = [...byKey].entries();
  const lane = async () => {
    for (const [at, [key, members]] of queue) {
      await setImmediate(undefined, { signal });
      const files = filesOf(members);
      const ownIndex = own.get(key)?.index;
      const names = new Set(ownIndex === undefined ? [key] : members.map(await namer(ownIndex, occasion)));
      const options = { ...overlay(request.options, own.get(key)), index: [...names][0] };
      const group = await planGroup({
        key,
        entries: members,
        files,
        options,
        inspector,
        thread,
        limits,
        cluster,
        glance,
      });
      if (files.length > 0) group.problems.unshift(...unknownToAll, ...unknownKeys(own.get(key), files));
      if (names.size > 1) group.problems.unshift({ code: 'index_name', message: MANY_NAMES });
      groups[at] = group;
    }
  };
  // After a failure the queue is emptied, and no lane is left using the thread.
  const lanes = Array.from({ length: LANES }, () => lane().finally(() => [...queue]));
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
  return groups;
}

/** Plans with the same index and options become one, under the first key, so that their types are merged. */
function joinAlike(byKey: Map<string, PlannedEntry[]>, optionsOf: (key: string) => PlanOptions): void {
  const firsts = new Map<string | undefined, string>();
  for (const [key, members] of byKey) {
    const options = optionsOf(key);
    if (isExpression(options.index ?? '')) continue;
    const first = firsts.get(options.index);
    if (first === undefined) firsts.set(options.index, key);
    else if (isDeepStrictEqual(optionsOf(first), options)) {
      byKey.set(first, (byKey.get(first) ?? []).concat(members));
      byKey.delete(key);
    }
  }
}

/** All that stops every entry of the group, as one. */
export function stopperOf({ problems }: PlannedGroup): Diagnostic | undefined {
  if (problems.length <= 1) return problems[0];
  const message = problems.map((problem) => problem.message).join(' ');
  return { ...problems[0], message, remedies: problems.flatMap(({ remedies = [] }) => remedies) };
}

function overlay(general: PlanOptions = {}, own: PlanOptions = {}): PlanOptions {
  const fields = new Map(Object.entries(general.fields ?? {}));
  const defined = <Options extends object>(options: Options) =>
    Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;
  for (const [key, override] of Object.entries(own.fields ?? {}))
    fields.set(key, { ...fields.get(key), ...defined(override) });
  return { ...general, ...defined(own), fields: Object.fromEntries(fields) };
}

function unknownKeys({ id, fields = {} }: PlanOptions = {}, files: PartFile[]): PlannedGroup['problems'] {
  const unknown = new Set([...Object.keys(fields), ...keyColumns(id)]);
  for (const schema of new Set(files.map((file) => file.schema))) {
    if (unknown.size > 0) for (const key of keysOf(schema).values()) unknown.delete(key);
  }
  return [...unknown].map((key) => ({
    code: 'unknown_column',
    ...(!keyColumns(id).includes(key) && { field: key }),
    message: `There is no column "${key}"${keyColumns(id).includes(key) ? ' to take ids from' : ''}.`,
  }));
}
