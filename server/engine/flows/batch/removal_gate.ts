/** Decides whether a delivered file may be moved or deleted now, has to wait, or is kept for good. */
import type { FolderSource } from '../../../../common/flows';
import { fileIdOf, type FlowFileRecord, type FlowRecord, type WatchedArea } from '../../ledger/flow_records';
import { stillLoaded } from '../../runs/still_loaded';
import type { Entry } from '../../sources/entry';
import { allFlows, FlowState } from '../flow_state';
import { quietBeforeRemoval, unchangedFor } from '../quiet';
import { watchedArea, watches } from '../watched';
import { FINALIZED } from './finalize';
import { pending, waitAfter, type BatchContext, type Task } from './task';

const SKIPPED = 'Other content has its name at a destination, so it is neither moved nor deleted.';
const ROWS_GONE = 'Its rows have gone from the index while it waited, so it is neither moved nor deleted.';

const isCopy = (twin: string) =>
  `It is a copy of ${twin}, whose rows are in the index, so it is not deleted. To delete such files, set dropCopies.`;

type Neighbour = FlowRecord & { watched: WatchedArea };

export async function gateRemoval(tasks: Task[], context: BatchContext): Promise<void> {
  const { source } = context.flow;
  if (source.type !== 'folder' || source.after === 'keep') return;
  const isStillLoaded = stillLoaded(context.flowState.ledger, context.caller.cluster);
  const neighbours = pending(tasks).length > 0 ? await otherFlows(context) : [];

  const decide = async (task: Task) => {
    if (task.file.record.outputs?.some(({ skipped }) => skipped))
      return { state: 'done', reason: SKIPPED } as const;
    if (task.twin !== undefined && source.after === 'delete' && !source.dropCopies)
      return { state: 'done', reason: isCopy(task.twin) } as const;
    const runs = task.results.map(({ run }) => run);
    if (task.resumed && !(await isStillLoaded(task.sources, runs)))
      return { state: 'done', reason: ROWS_GONE } as const;
    return untilQuiet(task, source) ?? untilOthersHaveIt(task, neighbours, context);
  };
  await Promise.all(pending(tasks).map(async (task) => (task.outcome = await decide(task))));

  for (const { outcome, file, entry, results, sources } of tasks) {
    const { sent } = file.record;
    if (!sent || outcome === 'lost' || (outcome?.state !== 'delivered' && outcome?.state !== 'merging'))
      continue;
    sent.resume ??= { results, sources, stamp: entry?.parts[0].stamp };
  }
}

function untilQuiet({ entry, file: { record } }: Task, source: FolderSource): Task['outcome'] {
  if (record.content === 'whole' || source.after === 'keep') return undefined;
  const { store, parts } = entry as Entry;
  const unchangedMs = unchangedFor(parts[0], Date.now() - Date.parse(record.foundAt));
  const dueAt = Date.now() + quietBeforeRemoval(parts[0], source, store) - unchangedMs;
  if (dueAt <= Date.now()) return undefined;
  const until = new Date(dueAt).toISOString().replace(/\.\d+/, '');
  const reason = `It may still be being written, so it is ${FINALIZED[source.after]} only if it stays unchanged until ${until} (quietTime).`;
  return { state: 'delivered', dueAt, reason };
}

async function otherFlows({ flow, flowState, tools }: BatchContext): Promise<Neighbour[]> {
  const others: Neighbour[] = [];
  for (const record of await allFlows(flowState.ledger)) {
    const watched = record.flow !== flow.name && (record.watched ?? (await watchedArea(record, tools)));
    if (watched) others.push({ ...record, watched });
  }
  return others;
}

/** Of several flows that would remove a file, the first in this order does: one that moves before one that deletes. */
const rankOf = ({ name, source }: FlowRecord['definition']) =>
  `${source.type === 'folder' && { move: 0, delete: 1, keep: 2 }[source.after]} ${name}`;

async function untilOthersHaveIt(
  { entry, file: { record } }: Task,
  neighbours: Neighbour[],
  { flow, flowState }: BatchContext,
): Promise<Task['outcome']> {
  const { location = '', parts } = entry as Entry;
  for (const { flow: name, definition, watched } of neighbours) {
    if (!watches(definition, watched, { ...parts[0], location })) continue;
    const theirs = (await new FlowState(flowState.ledger, name).file(fileIdOf(name, location)))?.record;
    const goesFirst = rankOf(definition) < rankOf(flow);
    if (theirs && !theirs.after && theirs.hash === record.hash && isFinished(theirs, goesFirst)) continue;
    const reason = `The flow "${name}" watches it too, so it stays until that flow has finished with it or is removed.`;
    return { state: 'delivered', dueAt: Date.now() + waitAfter(record.attempts), reason };
  }
  return undefined;
}

function isFinished({ state, reason, found, sent }: FlowFileRecord, goesFirst: boolean): boolean {
  // A file that is done and has a reason was kept on purpose.
  if (state === 'done') return reason === undefined;
  if (state === 'discarded') return found?.stamp !== '';
  return !goesFirst && sent?.resume !== undefined && !sent.resume.outcome && sent.mergeInputs.length === 0;
}
