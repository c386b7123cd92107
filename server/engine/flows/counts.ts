/** A flow's counts. Those of a destination are kept under its name or its target, so that they follow it through edits. */
import type { Destination, Flow, FlowCounts } from '../../../common/flows';
import { digest } from '../basics/digest';
import type { ActivityRecord } from '../ledger/flow_records';
import { noCounts } from '../runs/tally';

export type FlowTotals = Pick<ActivityRecord, 'counts' | 'delivered'>;

const NOTHING = { files: 0, bytesBefore: 0, bytesAfter: 0 };

export const noFlowCounts = (): FlowCounts => ({
  source: 0,
  rules: 0,
  processors: 0,
  destinations: [],
  sizes: [],
  after: 0,
  rows: noCounts(),
});

export function destinationKey(destination: Destination): string {
  const { name, when } = destination;
  const target =
    destination.type === 'index'
      ? [destination.index]
      : [destination.root, destination.directory, destination.path, destination.format];
  return digest(name ?? [when, target]);
}

export function addDelivered(totals: FlowTotals, key: string, more: Partial<typeof NOTHING>): void {
  const total = ((totals.delivered ??= {})[key] ??= { ...NOTHING });
  for (const amount of ['files', 'bytesBefore', 'bytesAfter'] as const) total[amount] += more[amount] ?? 0;
}

/** Moves the counts that an earlier release kept by position. `flow` is the definition that they belong to. */
export function keyByDestination(totals: FlowTotals, { destinations }: Flow): void {
  const { counts } = totals;
  destinations.forEach((destination, n) =>
    addDelivered(totals, destinationKey(destination), {
      files: counts.destinations[n],
      ...counts.sizes?.[n],
    }),
  );
  Object.assign(counts, { destinations: [], sizes: [] });
}

/** In the order of the flow's destinations. */
export function countsOf(totals: FlowTotals, flow: Flow): FlowCounts {
  keyByDestination(totals, flow);
  const each = flow.destinations.map(
    (destination) => totals.delivered?.[destinationKey(destination)] ?? NOTHING,
  );
  return {
    ...totals.counts,
    destinations: each.map(({ files }) => files),
    sizes: each.map(({ files, ...sizes }) => sizes),
  };
}
