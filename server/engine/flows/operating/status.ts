/** A flow's status, read from its records. */
import type { FlowStatus } from '../../../../common/flows';
import type { Json } from '../../../../common/plan';
import {
  flowRecordId,
  type FlowFileRecord,
  type FlowRecord,
  type FlowSyncRecord,
  type MergeRecord,
} from '../../ledger/flow_records';
import { addCounts } from '../../runs/tally';
import { countsOf } from '../counts';
import { inState, livingInstances, type FlowState } from '../flow_state';
import { timeAfter } from '../schedule';
import { attentionOf } from './attention';

const ERRORS_READ = 20;

/** Files and merges that wait to be tried again, or are being tried again. */
const RETRIED = {
  bool: {
    filter: { range: { dueAt: { gt: 0 } } },
    should: [{ term: { kind: 'flow_merge' } }, inState('queued', 'working')],
    minimum_should_match: 1,
  },
};

export async function statusOf(flowState: FlowState, flow: FlowRecord): Promise<FlowStatus> {
  const { definition, once } = flow;
  const [{ record: activity }, states] = await Promise.all([
    flowState.activity(),
    flowState.ledger.countBy('state', flowState.ownFiles),
  ]);
  const inQueue = (name: FlowFileRecord['state']) => states.get(name) ?? 0;
  const [retried, failed] = await Promise.all([
    inQueue('queued') + inQueue('working') + inQueue('merging') > 0 ? errorsOf(flowState, RETRIED) : [],
    inQueue('failed') > 0 ? errorsOf(flowState, inState('failed')) : [],
  ]);
  const failedSyncs: string[] = [];
  let syncError: FlowSyncRecord['failure'];
  for (const to of definition.destinations) {
    if (to.type !== 'index' || to.sync?.to !== 'all' || to.index === undefined) continue;
    const last = await flowState.ledger.read<FlowSyncRecord>(flowRecordId.sync(flow.flow, to.index));
    if (last?.record.failure) failedSyncs.push(to.index);
    syncError ??= last?.record.failure;
  }
  const { counts, backlog, lastPollAt, lastArrivalAt } = activity;
  const instances = Object.values(livingInstances(activity));
  for (const { rows } of instances) if (rows) addCounts(counts.rows, rows);
  const status = {
    state: instances.some(({ continuous }) => continuous) ? 'running' : flow.state,
    once: once !== undefined,
    instances: instances.length,
    counts: countsOf(activity, definition),
    queue: {
      settling: backlog.settling,
      queued: inQueue('queued') + backlog.waiting,
      working: inQueue('working'),
      merging: inQueue('merging'),
      done: inQueue('done') + inQueue('delivered'),
      failed: inQueue('failed'),
      unmatched: inQueue('unmatched'),
    },
  } as const;
  const schedule =
    status.state === 'running' && definition.source.type === 'folder' && definition.source.schedule;
  const nextPollAt = schedule ? timeAfter(schedule, Date.now()) : Infinity;
  const [retryingSince] = retried.map(({ since }) => since).sort();
  return {
    ...status,
    attention: attentionOf({ flow, status, activity, failedSyncs, retryingSince }),
    passedOver: backlog.passedOver,
    lastArrivalAt,
    lastPollAt,
    nextPollAt: nextPollAt < Infinity ? new Date(nextPollAt).toISOString() : undefined,
    lastError: activity.lastError ?? syncError ?? [...retried, ...failed][0]?.error,
  };
}

/** The latest first. They are read from the files and merges that have them, so they clear when their causes do. */
async function errorsOf({ ledger, name }: FlowState, filter: Json) {
  const page = { size: ERRORS_READ, sort: [{ changedAt: { order: 'desc', missing: '_first' } }] };
  const { records } = await ledger.search<FlowFileRecord | MergeRecord>(
    [{ term: { flow: name } }, filter],
    page,
  );
  return records.flatMap(({ record }) => {
    if (record.kind === 'flow_merge')
      return record.error ? { error: record.error, since: record.error.at } : [];
    const error = { at: record.changedAt, message: `${record.path}: ${record.reason}` };
    return record.stage ? { error, since: record.foundAt } : [];
  });
}
