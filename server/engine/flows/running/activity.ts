/** One instance's part in a flow's activity record: its heartbeat, and what it adds to the counts. */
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
  news: Partial<Pick<ActivityRecord, 'backlog' | 'lastPollAt' | 'lastError'>> = {};
  /** Of the run that is going. */
  rows?: Counts;
  /** The ledger has heard of this instance. */
  known = false;
  private readonly inTurn = limitConcurrency(1);

  constructor(private readonly standing: boolean) {}

  failed(message: string): void {
    this.news.lastError = { at: new Date().toISOString(), message };
  }

  arrived(position: number, files = 1): void {
    this.counts.destinations[position] = (this.counts.destinations[position] ?? 0) + files;
  }

  wrote(output: FlowOutput): void {
    if (output.skipped) return;
    this.arrived(output.destination, output.merged);
    addSizes(this.counts, output.destination, output);
  }

  beat(book: FlowState, { leaving = false } = {}): Promise<void> {
    return this.inTurn(async () => {
      const { counts, news, standing, rows } = this;
      [this.counts, this.news] = [noFlowCounts(), {}];
      try {
        for (let written = false; !written;) {
          const held = await book.activity();
          // A flow that was removed must leave nothing behind.
          if (!held.version) await book.read();
          const instances = livingInstances(held.record);
          if (leaving) delete instances[this.id];
          else instances[this.id] = { owner: THIS_PROCESS, heartbeatAt: Date.now(), standing, rows };
          add(Object.assign(held.record, news, { instances }).counts, counts);
          written = await book.ledger.tryWrite(held);
        }
        this.known = true;
      } catch (error) {
        add(this.counts, counts);
        this.news = { ...news, ...this.news };
        throw error;
      }
    });
  }
}
