/** Writes one instance's heartbeat and counts to the flow's activity record. */
import { randomUUID } from 'crypto';
import type { Destination, Flow, FlowCounts, FlowOutput } from '../../../../common/flows';
import type { Counts } from '../../../../common/report';
import { limitConcurrency } from '../../basics/batching';
import type { ActivityRecord } from '../../ledger/flow_records';
import { THIS_PROCESS } from '../../ledger/liveness';
import { addCounts } from '../../runs/tally';
import { addDelivered, destinationKey, noFlowCounts, type FlowTotals } from '../counts';
import { livingInstances, type FlowState } from '../flow_state';

function add(total: FlowTotals, more: FlowTotals): void {
  for (const stage of ['source', 'rules', 'processors', 'after'] as const)
    total.counts[stage] += more.counts[stage];
  addCounts(total.counts.rows, more.counts.rows);
  for (const [key, amounts] of Object.entries(more.delivered ?? {})) addDelivered(total, key, amounts);
}

export class ActivityReporter {
  readonly id = randomUUID();
  /** Not yet in the ledger. */
  private totals: FlowTotals = { counts: noFlowCounts() };
  updates: Partial<Pick<ActivityRecord, 'backlog' | 'lastPollAt' | 'lastArrivalAt' | 'lastError'>> = {};
  /** The counts of the run in progress. */
  rows?: Counts;
  /** A heartbeat of this instance is in the ledger. */
  known = false;
  /** This instance has no error of the flow's own. */
  healthy = true;
  private readonly limited = limitConcurrency(1);

  constructor(
    private readonly flow: Flow,
    private readonly continuous: boolean,
  ) {}

  get counts(): FlowCounts {
    return this.totals.counts;
  }

  /** A file has reached the index destination at this position. */
  delivered(position: number): void {
    addDelivered(this.totals, destinationKey(this.flow.destinations[position]), { files: 1 });
  }

  wrote({ skipped, merged = 1, bytesBefore, bytesAfter }: FlowOutput, destination: Destination): void {
    if (!skipped)
      addDelivered(this.totals, destinationKey(destination), { files: merged, bytesBefore, bytesAfter });
  }

  beat(flowState: FlowState, { leaving = false } = {}): Promise<void> {
    return this.limited(async () => {
      const { totals, updates, continuous, rows } = this;
      [this.totals, this.updates] = [{ counts: noFlowCounts() }, {}];
      const now = new Date().toISOString();
      if (totals.counts.source > 0) updates.lastArrivalAt ??= now;
      try {
        await flowState.changeActivity((record) => {
          const instances = livingInstances(record);
          if (leaving) delete instances[this.id];
          else instances[this.id] = { owner: THIS_PROCESS, heartbeatAt: Date.now(), continuous, rows };
          if (this.healthy) record.healthyAt = now;
          add(Object.assign(record, updates, { instances }), totals);
          return true;
        });
        this.known = true;
      } catch (error) {
        add(this.totals, totals);
        this.updates = { ...updates, ...this.updates };
        throw error;
      }
    });
  }
}
