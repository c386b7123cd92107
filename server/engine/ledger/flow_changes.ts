/** Who did what to a flow, with each revision of it. These records outlast the flow. */
import { randomUUID } from 'crypto';
import type { FlowChange } from '../../../common/flow_history';
import type { Flow } from '../../../common/flows';
import type { FlowRecord } from './flow_records';
import type { Ledger } from './ledger';

export interface ChangeRecord extends Omit<FlowChange, 'at' | 'yaml'> {
  kind: 'flow_change';
  flow: string;
  changedAt: string;
  definition?: Flow;
}

export type UserAction = Pick<ChangeRecord, 'flow' | 'user' | 'action' | 'detail'>;

export async function recordChange(ledger: Ledger, change: UserAction): Promise<void> {
  const record: ChangeRecord = { kind: 'flow_change', changedAt: new Date().toISOString(), ...change };
  await ledger.tryWrite({ id: `flow_change:${randomUUID()}`, record });
}

/** Does nothing if this revision is recorded already. */
export async function recordRevision(ledger: Ledger, saved: FlowRecord): Promise<void> {
  const { flow, inboxFolder, revision, definition, savedBy: user, savedAt: changedAt } = saved;
  const action = revision === 1 ? 'created' : 'edited';
  const record: ChangeRecord = { kind: 'flow_change', flow, changedAt, user, action, revision, definition };
  await ledger.tryWrite({ id: `flow_change:${inboxFolder}:${revision}`, record });
}

/** The latest first. */
export async function listChanges(ledger: Ledger, flow: string, from: number, size: number) {
  await ledger.refresh();
  const filter = [{ term: { kind: 'flow_change' } }, { term: { flow } }];
  return ledger.search<ChangeRecord>(filter, { from, size, sort: [{ changedAt: 'desc' }, 'id'] });
}
