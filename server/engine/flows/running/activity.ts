/** Writes one instance's heartbeat and counts to the flow's activity record. */
import { randomUUID } from 'crypto';
import type { FlowCounts, FlowOutput } from '../../../../common/flows';
import type { Sizes } from '../../../../common/outputs';
import type { Counts } from '../../../../common/report';
import { limitConcurrency } from '../../basics/batching';
import type { ActivityRecord } from '../../ledger/flow_records';
import { THIS_PROCESS } from '../../ledger/liveness';
import { addCounts } from '../../runs/tally';
import { livingInstances, noFlowCounts, noSizes, type FlowState } from '../flow_state';

function addSizes(total: FlowCounts, position: number, more: Sizes): void {
  const sizes = ((total.sizes ??= [])[position] ??= noSizes());
  sizes.bytesBefore += more.bytesBefore;
  sizes.bytesAfter += more.bytesAfter;
}

function add(total: FlowCounts, more: FlowCounts): void {
  for (const stage of ['source', 'rules', 'processors', 'after'] as const) total[stage] += more[stage];
  more.destinations.forEach((files, n) => (total.destinations[n] = (total.destinations[n] ?? 0) + files));
  more.sizes.forEach((sizes, n) => addSizes(total, n, sizes));
  addCounts(total.rows, more.rows);
}

export class ActivityReporter {
  readonly id = randomUUID();
  /** Not yet in the ledger. */
  counts = noFlowCounts();
  updates: Partial<Pick<ActivityRecord, 'backlog' | 'lastPollAt' | 'lastError'>> = {};
  /** The counts of the run in progress. */
  rows?: Counts;
  /** A heartbeat of this instance is in the ledger. */
  known = false;
  private readonly limited = limitConcurrency(1);

  constructor(private readonly continuous: boolean) {}

  delivered(position: number, files = 1): void {
    this.counts.destinations[position] = (this.counts.destinations[position] ?? 0) + files;
  }

  wrote(output: FlowOutput): void {
    if (output.skipped) return;
    this.delivered(output.destination, output.merged);
    addSizes(this.counts, output.destination, output);
  }

  beat(flowState: FlowState, { leaving = false } = {}): Promise<void> {
    return this.limited(async () => {
      const { counts, updates, continuous, rows } = this;
      [this.counts, this.updates] = [noFlowCounts(), {}];
      try {
        for (let written = false; !written;) {
          const stored = await flowState.activity();
          // Fails if the flow was removed, so that its activity record is not created again.
          if (!stored.version) await flowState.read();
          const instances = livingInstances(stored.record);
          if (leaving) delete instances[this.id];
          else instances[this.id] = { owner: THIS_PROCESS, heartbeatAt: Date.now(), continuous, rows };
          add(Object.assign(stored.record, updates, { instances }).counts, counts);
          written = await flowState.ledger.tryWrite(stored);
        }
        this.known = true;
      } catch (error) {
        add(this.counts, counts);
        this.updates = { ...updates, ...this.updates };
        throw error;
      }
    });
  }
}
