/** Saves and removes flows' definitions in the ledger. */
import { randomUUID } from 'crypto';
import { isDeepStrictEqual } from 'util';
import type { Flow } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import { plural } from '../../../common/wording';
import { flowRecordId, isBeingRemoved, type FlowRecord } from '../ledger/flow_records';
import type { Versioned } from '../ledger/ledger';
import type { Inbox } from '../sources/inbox';
import { allFlows, inState, livingInstances, MAX_FLOWS, type FlowState } from './flow_state';
import { spoolOf, usesInbox } from './intake';

/** The removal mark expires, so that a crash during a removal does not block posts for good. */
const REMOVAL_MS = 600_000;

/** Unset when someone else has written the flow since `stored` was read. */
export async function storeFlow(
  { ledger }: FlowState,
  definition: Flow,
  stored: Versioned<FlowRecord> | undefined,
  origin: Pick<FlowRecord, 'savedBy' | 'fromFile'>,
): Promise<FlowRecord | undefined> {
  await ledger.ensure();
  if (!stored && !origin.fromFile && (await allFlows(ledger)).length >= MAX_FLOWS)
    throw new Problem('too_large', `There are ${MAX_FLOWS} flows, which is the limit. Remove one.`);
  if (stored && stored.record.definition.source.type !== definition.source.type)
    throw new Problem('conflict', "A flow's source cannot change its type. Give the new flow another name.");
  const record: FlowRecord = {
    kind: 'flow',
    flow: definition.name,
    inboxFolder: `${definition.name}-${randomUUID()}`,
    state: 'stopped',
    stops: 0,
    ...stored?.record,
    ...origin,
    definition,
    revision: (stored?.record.revision ?? 0) + 1,
    savedAt: new Date().toISOString(),
  };
  if (!(await ledger.tryWrite({ ...stored, id: flowRecordId.flow(definition.name), record })))
    return undefined;
  await ledger.refresh();
  return record;
}

/** The stored flow follows its file, unless a server or a running process has another by that name. */
export async function storeFromFile(flowState: FlowState, flow: Flow, savedBy: string): Promise<FlowRecord> {
  for (;;) {
    const stored = await flowState.find();
    if (stored && isDeepStrictEqual(stored.record.definition, JSON.parse(JSON.stringify(flow))))
      return stored.record;
    if (stored) await expectReplaceable(flowState, stored.record);
    const record = await storeFlow(flowState, flow, stored, { savedBy, fromFile: true });
    if (record) return record;
  }
}

async function expectReplaceable(flowState: FlowState, { flow, fromFile, state }: FlowRecord): Promise<void> {
  const inUse =
    state === 'running' || Object.keys(livingInstances((await flowState.activity()).record)).length > 0;
  if (fromFile && !inUse) return;
  const where = fromFile ? 'is running' : 'is saved on a server';
  throw new Problem('conflict', `A different flow named "${flow}" ${where}. Give this one another name.`);
}

/**
 * A removal marks the flow and then looks for posts. A post records itself and then looks for the mark. So one of
 * them sees the other, and no sender is told that a file is safe which is then dropped.
 */
export async function removeFlow(flowState: FlowState, inbox: Inbox): Promise<void> {
  const { state, once, instances, queue } = await flowState.status((await flowState.read()).record);
  if (state === 'running' || once || instances > 0)
    throw new Problem('conflict', 'The flow is at work. Stop it first.');
  const { inboxFolder, definition } = await flowState.change((record) => {
    if (isBeingRemoved(record)) throw new Problem('conflict', 'The flow is being removed already.');
    record.removingUntil = Date.now() + REMOVAL_MS;
  });
  try {
    await expectNoPosts(flowState);
    await flowState.remove();
  } catch (error) {
    await flowState.change((record) => delete record.removingUntil);
    throw error;
  }
  if (usesInbox(definition) || queue.merging > 0)
    await Promise.all([inbox.remove(inboxFolder), inbox.remove(spoolOf(inboxFolder))]);
}

async function expectNoPosts(flowState: FlowState): Promise<void> {
  await flowState.ledger.refresh();
  const unfinished = inState('queued', 'working', 'merging', 'failed', 'unmatched');
  const { total } = await flowState.files([unfinished, { exists: { field: 'inbox' } }], { size: 0 });
  if (total === 0) return;
  const posts = plural(total, 'posted file is', 'posted files are');
  throw new Problem('conflict', `${posts} not loaded yet. Load or discard them first.`);
}
