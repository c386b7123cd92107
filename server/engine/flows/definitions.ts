/** Saves and removes flows' definitions in the ledger. */
import { randomUUID } from 'crypto';
import { isDeepStrictEqual } from 'util';
import type { Flow } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import { plural } from '../../../common/wording';
import {
  flowRecordId,
  isBeingRemoved,
  type FlowRecord,
  type NamedFolder,
  type RemovedFlowRecord,
} from '../ledger/flow_records';
import { recordRevision } from '../ledger/flow_changes';
import type { Versioned } from '../ledger/ledger';
import type { Inbox } from '../sources/inbox';
import { allFlows, inState, MAX_FLOWS, type FlowState, type VersionedFile } from './flow_state';
import { keyByDestination } from './counts';
import { outputsOf } from './folders';
import { spoolOf, usesInbox } from './intake';
import { giveUpMerges, type ReleaseContext } from './merging/release';
import { statusOf } from './operating/status';
import type { FlowTools } from './tools';
import { watchedArea } from './watched';

/** A removal that has crashed can be repeated after this long. Posts stay refused until then, or until a start or a save. */
const REMOVAL_MS = 600_000;

function allOutputs({ definition, formerOutputs = [] }: FlowRecord): NamedFolder[] {
  const all = [...formerOutputs, ...outputsOf(definition)];
  const distinct = new Map(all.map((folder) => [JSON.stringify([folder.root, folder.directory]), folder]));
  return [...distinct.values()];
}

/** Unset when someone else has written the flow since `stored` was read. */
export async function storeFlow(
  flowState: FlowState,
  tools: FlowTools,
  definition: Flow,
  stored: Versioned<FlowRecord> | undefined,
  savedBy: string,
  fromFile: boolean,
): Promise<FlowRecord | undefined> {
  const { ledger } = flowState;
  await ledger.ensure();
  if (!stored && !fromFile && (await allFlows(ledger)).length >= MAX_FLOWS)
    throw new Problem('too_large', `There are ${MAX_FLOWS} flows, which is the limit. Remove one.`);
  if (stored && stored.record.definition.source.type !== definition.source.type)
    throw new Problem('conflict', "A flow's source cannot change its type. Give the new flow another name.");
  const before =
    stored?.record ?? (await ledger.read<RemovedFlowRecord>(flowRecordId.removed(definition.name)))?.record;
  const formerOutputs = stored ? allOutputs(stored.record) : before?.formerOutputs;
  if (stored) {
    await flowState.changeActivity((activity) => {
      const byPosition = activity.counts.destinations.length > 0;
      keyByDestination(activity, stored.record.definition);
      return byPosition;
    });
    // An earlier release did not record it.
    await recordRevision(ledger, stored.record);
  }
  const record: FlowRecord = {
    kind: 'flow',
    flow: definition.name,
    inboxFolder: `${definition.name}-${randomUUID()}`,
    state: 'stopped',
    stops: 0,
    ...stored?.record,
    savedBy,
    fromFile,
    definition,
    formerOutputs,
    watched: await watchedArea({ definition, formerOutputs }, tools),
    removingUntil: stored && isBeingRemoved(stored.record) ? stored.record.removingUntil : undefined,
    revision: (stored?.record.revision ?? 0) + 1,
    savedAt: new Date().toISOString(),
  };
  if (!(await ledger.tryWrite({ ...stored, id: flowRecordId.flow(definition.name), record })))
    return undefined;
  await recordRevision(ledger, record);
  await ledger.refresh();
  return record;
}

/** The stored flow follows its file, unless a server or a running process has another by that name. */
export async function storeFromFile(
  flowState: FlowState,
  tools: FlowTools,
  flow: Flow,
  savedBy: string,
): Promise<FlowRecord> {
  for (;;) {
    const stored = await flowState.find();
    if (stored && isDeepStrictEqual(stored.record.definition, JSON.parse(JSON.stringify(flow))))
      return noteWatched(flowState, stored.record, tools);
    if (stored) await expectReplaceable(flowState, stored.record);
    const record = await storeFlow(flowState, tools, flow, stored, savedBy, true);
    if (record) return record;
  }
}

/** Call it once the folder is known to exist, so that links to it are resolved. */
export async function noteWatched(
  flowState: FlowState,
  record: FlowRecord,
  tools: FlowTools,
): Promise<FlowRecord> {
  const watched = await watchedArea(record, tools);
  if (isDeepStrictEqual(watched, record.watched)) return record;
  return flowState.change((stored) => (stored.watched = watched));
}

async function expectReplaceable(flowState: FlowState, { flow, fromFile, state }: FlowRecord): Promise<void> {
  const inUse = state === 'running' || (await flowState.livingIds()).length > 0;
  if (fromFile && !inUse) return;
  const where = fromFile ? 'is running' : 'is saved on a server';
  throw new Problem('conflict', `A different flow named "${flow}" ${where}. Give this one another name.`);
}

/**
 * A removal marks the flow and then looks for posts. A post records itself and then looks for the mark. So one of
 * them sees the other, and no sender is told that a file is safe which is then dropped.
 */
export async function removeFlow(flowState: FlowState, inbox: Inbox): Promise<void> {
  const { state, once, instances, queue } = await statusOf(flowState, (await flowState.read()).record);
  if (state === 'running' || once || instances > 0)
    throw new Problem('conflict', 'The flow is at work. Stop it first.');
  const marked = await flowState.change((record) => {
    if (isBeingRemoved(record)) throw new Problem('conflict', 'The flow is being removed already.');
    record.removingUntil = Date.now() + REMOVAL_MS;
  });
  const { flow, inboxFolder, definition } = marked;
  try {
    await expectNoPosts(flowState);
    await rememberMerged({ flowState, inbox, inboxFolder });
    const removed: RemovedFlowRecord = { kind: 'flow_removed', flow, formerOutputs: allOutputs(marked) };
    if (definition.source.type === 'folder') await flowState.ledger.put(flowRecordId.removed(flow), removed);
    await flowState.remove();
  } catch (error) {
    await flowState.change((record) => delete record.removingUntil);
    throw error;
  }
  if (usesInbox(definition) || queue.merging > 0)
    await Promise.all([inbox.remove(inboxFolder), inbox.remove(spoolOf(inboxFolder))]);
}

/**
 * A merged file has a name of its own, so nothing at the destination shows that a source is in it already. The
 * records of sources that are still there therefore stay, for a new flow of this name, with only their merges.
 */
async function rememberMerged(context: ReleaseContext): Promise<void> {
  const { flowState } = context;
  for await (const files of flowState.pages([inState('merging')])) await giveUpMerges(files, context);
  await flowState.ledger.refresh();
  const remember = (file: VersionedFile) => {
    const { found, after, sent, outputs = [] } = file.record;
    if (!found || after || !sent?.merged) return undefined;
    // The keys and the outputs are in the same order.
    const keys = sent.keys.filter((_, n) => outputs[n]?.merged);
    return flowState.save(file, {
      state: 'remembered',
      found: { ...found, stamp: '' },
      wasDone: undefined,
      sent: { ...sent, keys, mergeInputs: [], resume: undefined },
      outputs: outputs.filter(({ merged }) => merged),
    });
  };
  for await (const files of flowState.pages([])) await Promise.all(files.map(remember));
}

async function expectNoPosts(flowState: FlowState): Promise<void> {
  await flowState.ledger.refresh();
  const unfinished = inState('queued', 'working', 'merging', 'failed', 'unmatched');
  const { total } = await flowState.files([unfinished, { exists: { field: 'inbox' } }], { size: 0 });
  if (total === 0) return;
  const posts = plural(total, 'posted file is', 'posted files are');
  throw new Problem('conflict', `${posts} not loaded yet. Load or discard them first.`);
}
