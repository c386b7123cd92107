/** Puts flows into the ledger, and takes them out. */
import { randomUUID } from 'crypto';
import { isDeepStrictEqual } from 'util';
import type { Flow } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import { plural } from '../../../common/wording';
import { flowRecordId, isBeingRemoved, type FlowRecord } from '../ledger/flow_records';
import type { Versioned } from '../ledger/ledger';
import type { Inbox } from '../sources/inbox';
import { allFlows, inState, livingInstances, MOST_FLOWS, type FlowState } from './flow_state';
import { spoolOf, usesInbox } from './intake';

/** No removal takes this long, so one whose process has died stops posts no longer. */
const REMOVAL_MS = 600_000;

/** Unset when someone else has written the flow since `stored` was read. */
export async function storeFlow(
  { ledger }: FlowState,
  recipe: Flow,
  stored: Versioned<FlowRecord> | undefined,
  origin: Pick<FlowRecord, 'savedBy' | 'fromFile'>,
): Promise<FlowRecord | undefined> {
  await ledger.ensure();
  await ledger.completeMapping();
  if (!stored && !origin.fromFile && (await allFlows(ledger)).length >= MOST_FLOWS)
    throw new Problem('too_large', `There are ${MOST_FLOWS} flows, which is the limit. Remove one.`);
  if (stored && stored.record.recipe.source.type !== recipe.source.type)
    throw new Problem('conflict', "A flow's source cannot change its type. Give the new flow another name.");
  const record: FlowRecord = {
    kind: 'flow',
    flow: recipe.name,
    tray: `${recipe.name}-${randomUUID()}`,
    state: 'stopped',
    stops: 0,
    ...stored?.record,
    ...origin,
    recipe,
    revision: (stored?.record.revision ?? 0) + 1,
    savedAt: new Date().toISOString(),
  };
  if (!(await ledger.tryWrite({ ...stored, id: flowRecordId.flow(recipe.name), record }))) return undefined;
  await ledger.refresh();
  return record;
}

/** The stored flow follows its file, unless a server or a running process has another by that name. */
export async function storeFromFile(book: FlowState, flow: Flow, savedBy: string): Promise<FlowRecord> {
  for (;;) {
    const stored = await book.find();
    if (stored && isDeepStrictEqual(stored.record.recipe, JSON.parse(JSON.stringify(flow))))
      return stored.record;
    if (stored) await expectReplaceable(book, stored.record);
    const record = await storeFlow(book, flow, stored, { savedBy, fromFile: true });
    if (record) return record;
  }
}

async function expectReplaceable(book: FlowState, { flow, fromFile, state }: FlowRecord): Promise<void> {
  const inUse =
    state === 'running' || Object.keys(livingInstances((await book.activity()).record)).length > 0;
  if (fromFile && !inUse) return;
  const where = fromFile ? 'is running' : 'is saved on a server';
  throw new Problem('conflict', `A different flow named "${flow}" ${where}. Give this one another name.`);
}

/**
 * A removal marks the flow and then looks for posts. A post records itself and then looks for the mark. So one of
 * them sees the other, and no sender is told that a file is safe which is then dropped.
 */
export async function removeFlow(book: FlowState, inbox: Inbox): Promise<void> {
  const { state, once, instances, queue } = await book.status((await book.read()).record);
  if (state === 'running' || once || instances > 0)
    throw new Problem('conflict', 'The flow is at work. Stop it first.');
  const { tray, recipe } = await book.change((record) => {
    if (isBeingRemoved(record)) throw new Problem('conflict', 'The flow is being removed already.');
    record.removingUntil = Date.now() + REMOVAL_MS;
  });
  try {
    await expectNoPosts(book);
    await book.remove();
  } catch (error) {
    await book.change((record) => delete record.removingUntil);
    throw error;
  }
  if (usesInbox(recipe) || queue.merging > 0)
    await Promise.all([inbox.remove(tray), inbox.remove(spoolOf(tray))]);
}

async function expectNoPosts(book: FlowState): Promise<void> {
  await book.ledger.refresh();
  const unfinished = inState('queued', 'working', 'merging', 'failed', 'unmatched');
  const { total } = await book.files([unfinished, { exists: { field: 'inbox' } }], { size: 0 });
  if (total === 0) return;
  const posts = plural(total, 'posted file is', 'posted files are');
  throw new Problem('conflict', `${posts} not loaded yet. Load or discard them first.`);
}
