/** Where a sync has taken over or removed a load's documents, that load stops answering for them. */
import { isIn } from '../ledger/block';
import { LoadFinder } from '../ledger/load_finder';
import type { IndexState } from '../opensearch/index_probe';
import { removeRows } from '../runs/removal';
import type { Removal } from '../worker/thread/sync';
import type { SyncContext } from './context';
import type { SyncedIndex } from './synced_index';

/** `tookOthers`: documents that no sync wrote may have become its own. If not, only rows with a key can be both's. */
export async function releaseLoadedRows(
  { run, ledger, thread }: SyncContext,
  { probe, target }: SyncedIndex,
  { now, removal, tookOthers }: { now: IndexState; removal: Removal; tookOthers: boolean },
): Promise<void> {
  if (now.count === 0) return;
  for (const load of await new LoadFinder(ledger, target.name, now).all()) {
    const { sources, idField } = load.record;
    if (sources.length === 0 || (idField === undefined && !tookOthers) || (await load.isBusy(run.id)))
      continue;
    let left = 0;
    await removeRows(
      load,
      run,
      { probe, now },
      {
        async choose(block) {
          const rows = block.offsets(isIn);
          const taken = await thread.call('takenOver', load.idsAt(block, rows), removal);
          const forget = rows.filter((_, n) => taken[n]);
          left += rows.length - forget.length;
          return { documents: [], forget };
        },
        finish() {
          if (left === 0) load.record.sources = [];
        },
      },
    );
  }
}
