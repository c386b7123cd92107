/** Routes a file: rules, processors and conditions. It writes to no destination, so a dry run uses it too. */
import { posix } from 'path';
import type { Destination, Flow, FlowStage, FolderSource, IndexDestination } from '../../../../common/flows';
import type { PlanOptions } from '../../../../common/options';
import { Problem } from '../../../../common/problem';
import { sum } from '../../basics/collections';
import { contentAttributes, HEADER } from '../../transforms/attributes';
import { routesOf, type Route } from '../routing';
import { applyRules } from '../../transforms/rules';
import { defaultIndexName } from '../../plan/index_name';
import { locationOf } from '../../stores/address';
import type { Entry } from '../../sources/entry';
import { isOutage } from '../../stores/problems';
import { Inspector, type PlannedEntry } from '../../planner/inspector';
import type { FlowTools } from '../tools';

export interface Copy {
  entry: Entry;
  attributes: Map<string, string>;
  targets: Route[];
  /** The member of an archive that it was made of. */
  member?: Entry;
}

export interface Routed {
  /** How many copies the rules made. `copies` are those that got through the processors. */
  made: number;
  copies: Copy[];
  failure?: { stage: FlowStage; reason: string };
  /** Its members were routed, each as a file. */
  isArchive?: boolean;
  /** For an archive or a workbook: what it holds beside what the flow takes. */
  leftOver?: string;
  /** Deletes what the processors wrote. */
  release(): Promise<unknown>;
}

export const getsBytes = (destination: Destination) =>
  destination.type === 'folder' && destination.format === 'original';

export const needsBytes = ({ destinations }: Flow) => destinations.some(getsBytes);

export function planOptionsOf(destination: IndexDestination, index: string): PlanOptions {
  const { type, name, when, onChange, allowShrink, sync, ...options } = destination;
  return { ...options, index };
}

/** Scans files as a load does, so that both give a row the same id. Files that are gone are left out. */
export async function entriesAt(
  source: FolderSource,
  paths: string[],
  tools: FlowTools,
): Promise<Map<string, Entry>> {
  const { store, path: top } = tools.folders.toRead(source);
  const options = { store, label: '', recursive: false, keepRemoved: true, limits: tools.config.limits };
  const byPath = new Map(paths.map((path) => [posix.join(top, path), path]));
  const found = await tools.call('scanFiles', options, [...byPath.keys()]);
  const shown = (path: string) => posix.join(source.root === undefined ? locationOf(store) : '', path);
  return new Map(
    found.map((entry) => [byPath.get(entry.path) as string, { ...entry, path: shown(entry.path) }]),
  );
}

/** Applies the flow's read options to the entries, and counts their rows. Unset for a file that is not a table. */
export async function rowsIn(
  entries: Entry[],
  flow: Flow,
  { withThread, config }: FlowTools,
  signal?: AbortSignal,
): Promise<Array<number | undefined>> {
  // Counting needs no column, so one that a later step drops cannot stand in its way.
  const processing = { edits: [{ kind: 'select' as const, columns: [] }] };
  const planned = entries.map((entry): PlannedEntry => {
    const parts = entry.parts.map((part) => ({
      ...part,
      processing,
      read: { ...part.read, options: flow.read },
    }));
    return { entry: { ...entry, parts }, partRows: [], problem: entry.problem };
  });
  await withThread((thread) => new Inspector(thread, config.limits, signal).open(planned));
  entries.forEach(({ parts }, n) =>
    parts.forEach((part, at) => (part.read = planned[n].entry.parts[at].read)),
  );
  if (flow.source.type === 'folder' && flow.source.after === 'delete' && flow.read?.sheet === undefined)
    for (const [n, { suggestions }] of planned.entries())
      entries[n].leftOver = [...(suggestions?.values() ?? [])].find(
        ({ code }) => code === 'other_sheets',
      )?.message;
  return planned.map(({ partRows, problem }) => (problem ? undefined : sum(partRows, (rows) => rows)));
}

/** A file as it arrived. `rows` is unset for one that is not a table. */
export interface Arrival {
  attributes: Record<string, string>;
  rows?: number;
  now: number;
}

/** A fault in the file is returned as `failure`, and is not thrown. */
export async function routeFile(
  flow: Flow,
  entry: Entry,
  { attributes: given, rows, now }: Arrival,
  { processors, config }: FlowTools,
  signal?: AbortSignal,
): Promise<Routed> {
  const content = contentAttributes(entry, rows, given[`${HEADER}content-type`]);
  const attributes = new Map(Object.entries({ ...content, ...given }));
  const releases: Array<() => Promise<void>> = [];
  const routed: Routed = {
    made: 0,
    copies: [],
    leftOver: entry.leftOver,
    release: () => Promise.all(releases.map((release) => release())),
  };
  const guard = (target: Route) =>
    target.destination.type === 'index' && target.name.startsWith(config.ledgerIndex)
      ? { ...target, problem: `The index ${target.name} is kept for the ledger.` }
      : target;
  let stage: FlowStage = 'rules';
  try {
    attributes.set('default.index', defaultIndexName(entry.name));
    const sets = applyRules(flow.rules, { attributes: new Map(attributes), now });
    routed.made = sets.length;
    for (const set of sets) {
      stage = 'processors';
      const how = { needsBytes: needsBytes(flow), signal };
      const processed = await processors.apply(flow.processors, entry, { attributes: set, now }, how);
      releases.push(processed.release);
      stage = 'destinations';
      // Until something renames it, a part of a data set goes to the data set's index.
      const filename = processed.attributes.get('filename') ?? entry.name;
      const name = filename === attributes.get('filename') ? entry.name : filename;
      const targets = routesOf(flow, { attributes: processed.attributes, now }, name).map(guard);
      routed.copies.push({ entry: processed.entry, attributes: processed.attributes, targets });
    }
  } catch (error) {
    if (error instanceof Problem && !isOutage(error) && !signal?.aborted)
      return { ...routed, failure: { stage, reason: error.message } };
    await routed.release();
    throw error;
  }
  return routed;
}
