import { sendActions } from '../opensearch/bulk';
import type { SyncSelection } from '../worker/thread/sync';
import type { SyncScope } from './context';
import { selectedIds } from './inventory';
import type { SyncedIndex } from './synced_index';

/** Deletes the selected documents of the inventory. Returns how many that were. */
export async function removeDocuments(
  scope: SyncScope,
  { name }: SyncedIndex,
  selection: SyncSelection,
): Promise<number> {
  const opening = `{"delete":{"_index":${JSON.stringify(name)},"_id":"`;
  let removed = 0;
  for await (const { ids } of selectedIds(scope, selection)) {
    const actions = ids.map((id) => `${opening}${id}"}}\n`);
    removed += (await sendActions(scope.cluster, scope.retries, actions)).length;
  }
  return removed;
}
