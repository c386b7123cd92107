/** Whether a flow needs a person. Alerts, metrics, the host's status, the panel and the `flows` command all ask this. */
import { ALERT_DEFAULTS } from '../../../../common/flow_defaults';
import type { Attention, FlowStatus } from '../../../../common/flows';
import { millisecondsOf } from '../../../../common/units';
import { plural } from '../../../../common/wording';
import type { ActivityRecord, FlowRecord } from '../../ledger/flow_records';
import { timesBefore } from '../schedule';

export interface HealthFacts {
  flow: Pick<FlowRecord, 'definition' | 'fromFile' | 'savedAt' | 'startedAt'>;
  status: Pick<FlowStatus, 'state' | 'instances' | 'queue'>;
  activity: Pick<ActivityRecord, 'healthyAt' | 'lastArrivalAt' | 'lastError'>;
  /** The indices whose last sync to all files was not complete. */
  failedSyncs?: string[];
  /** Since when a file or a merge has been tried again and again. */
  retryingSince?: string;
}

export function attentionOf(facts: HealthFacts, now = Date.now()): Attention[] {
  const { failed, unmatched } = facts.status.queue;
  const messages = {
    failed: [
      failed > 0 && `${plural(failed, 'file has failed or is', 'files have failed or are')} held.`,
      ...(facts.failedSyncs ?? []).map((index) => `The sync of ${index} is not complete.`),
    ]
      .filter(Boolean)
      .join(' '),
    unmatched: unmatched > 0 && `${plural(unmatched, 'file')} matched no destination.`,
    stuck: whyStuck(facts, now),
    late: whyLate(facts, now),
  };
  return Object.entries(messages).flatMap(([kind, message]) =>
    message ? ({ kind, message } as Attention) : [],
  );
}

const timeOf = (text?: string) => (text ? Date.parse(text) : 0);

function whyStuck({ flow, status, activity, retryingSince }: HealthFacts, now: number): string | undefined {
  if (status.state !== 'running') return undefined;
  const limit = flow.definition.alerts?.stuckAfter ?? ALERT_DEFAULTS.stuckAfter;
  const isLong = (since?: string) =>
    now - Math.max(timeOf(since), timeOf(flow.startedAt ?? flow.savedAt)) > millisecondsOf(limit);
  if (isLong(activity.healthyAt) && status.instances === 0)
    return `No instance has worked on it for ${limit}.`;
  if (isLong(activity.healthyAt) && activity.lastError)
    return `It has had an error for ${limit}. The Flows screen and the log have the cause.`;
  if (retryingSince && isLong(retryingSince))
    return `A file or a merge has been tried again and again for ${limit}.`;
  return undefined;
}

function whyLate({ flow, status, activity }: HealthFacts, now: number): string | undefined {
  const { expectEvery, expectBy } = flow.definition.alerts ?? {};
  // A flow file may be run once at a time, by a timer of the system.
  if (status.state !== 'running' && !flow.fromFile) return undefined;
  const [arrivedAt, startedAt] = [timeOf(activity.lastArrivalAt), timeOf(flow.startedAt ?? flow.savedAt)];
  if (expectEvery && now - Math.max(arrivedAt, startedAt) > millisecondsOf(expectEvery))
    return `No file has arrived for ${expectEvery}.`;
  const [dueAt, before = 0] = expectBy ? timesBefore(expectBy, now) : [];
  if (!dueAt || dueAt < startedAt) return undefined;
  // Not the whole gap, or a late file of one day would count for the next.
  const withinMs = expectBy?.within ? millisecondsOf(expectBy.within) : (dueAt - before) / 2;
  return arrivedAt < dueAt - withinMs
    ? `No file had arrived by ${new Date(dueAt).toISOString()}.`
    : undefined;
}
