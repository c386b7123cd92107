/** Where a sync has taken over or removed a load's documents, that load stops answering for them. */
import { isDeletion, isIn, State, type Block } from '../ledger/block';
import { LoadFinder } from '../ledger/load_finder';
import type { LoadState } from '../ledger/load_state';
import type { IndexState } from '../opensearch/index_probe';
import { removeRows } from '../runs/removal';
import type { SyncRemoval } from '../worker/thread/sync';
import type { SyncContext } from './context';
import type { SyncedIndex } from './synced_index';

/** `tookOthers`: documents that no sync wrote may have become its own. If not, only rows with a key can be both's. */
export async function releaseLoadedRows(
  { run, ledger, thread }: SyncContext,
  { probe, target }: SyncedIndex,
  { now, removal, tookOthers }: { now: IndexState; removal: SyncRemoval; tookOthers: boolean },
): Promise<void> {
  if (now.indices.length === 0) return;
  let after: Promise<IndexState> | undefined;

  /** The deletions of a change file whose ids the sync has put back. */
  async function putBack(load: LoadState, block: Block): Promise<number[]> {
    const deletions = block.offsets(isDeletion);
    if (deletions.length === 0) return [];
    const ids = load.idsAt(block, deletions);
    const taken = await thread.call('takenOver', ids, removal);
    const written = await probe.writtenSince(
      [...new Set(ids)],
      now.seqNos,
      await (after ??= probe.snapshot()),
    );
    return deletions.filter((_, n) => taken[n] || written.has(ids[n]));
  }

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
          const lifted = await putBack(load, block);
          for (const offset of lifted) block.set(offset, State.superseded, block.writers[offset]);
          return { documents: [], forget, changed: lifted.length > 0 };
        },
        finish() {
          if (left === 0) load.record.sources = [];
        },
      },
    );
  }
}
