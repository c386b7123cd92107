/**
 * A flow meets a data set a few parts at a time. When the set is rewritten, its rows come again in parts with new
 * names, and only the loss of the old parts shows that. So the load is told what else the set holds.
 */
import { filesOfSet } from '../../ledger/file_records';
import type { FlowFileRecord } from '../../ledger/flow_records';
import type { Entry } from '../../sources/entry';
import { hasRevision } from '../../sources/stamps';
import { separatorOf } from '../../stores/address';
import { pathWithin } from '../../stores/names';
import { inState } from '../flow_state';
import type { BatchContext, Task } from './task';

export interface SetView {
  whole: NonNullable<Entry['whole']>;
  /** Another instance is at work on a part, and may not wait for these. */
  contested: boolean;
}

const hasRowsIn = ({ state, hash, loaded }: FlowFileRecord) =>
  state === 'queued' && loaded?.hash === hash && hash !== undefined;

/** `part` is any part of the set as it lies in the watched folder. Unset if the top of the set is out of reach. */
export async function viewOfSet(
  part: Entry,
  batch: Task[],
  context: BatchContext,
): Promise<SetView | undefined> {
  const { flowState, tools, untaken } = context;
  const [{ path, relativePath }] = part.parts;
  const location = part.whole?.location;
  if (location === undefined || !`/${path}`.endsWith(`/${relativePath}`)) return undefined;
  const within = (inner: string) => pathWithin(location, inner, separatorOf(location));

  const recorded = await filesOfSet(flowState.ledger, location);
  const inBatch = new Set(batch.map(({ file }) => file.record.found?.location));
  const unfinished = new Map<string | undefined, string>(untaken().map((inner) => [within(inner), 'found']));
  for await (const page of flowState.pages([inState('queued', 'working', 'failed')])) {
    for (const { record } of page)
      if (record.found && !inBatch.has(record.found.location) && !hasRowsIn(record))
        unfinished.set(within(record.found.location), record.state);
  }
  unfinished.delete(undefined);

  const top = path.slice(0, -relativePath.length);
  const options = { store: part.store, label: '', recursive: false, limits: tools.config.limits };
  const paths = recorded.map(({ record }) => top + within(record.location));
  const found = await tools.call('scanFiles', options, paths);
  const loadedStamps = new Set(recorded.flatMap(({ record }) => record.versions.map(({ stamp }) => stamp)));
  const others = found
    .flatMap(({ parts, problem }) => (problem ? [] : parts))
    // Rows that a table has deleted from a part may be coming again in these, so that part counts as lost.
    .filter(
      (other) =>
        !(hasRevision(other) && unfinished.has(other.relativePath) && !loadedStamps.has(other.stamp)),
    )
    .map((other) => other.relativePath);
  return {
    whole: { location, within: '', others: { paths: others, awaited: unfinished.size > 0 } },
    contested: [...unfinished.values()].includes('working'),
  };
}
