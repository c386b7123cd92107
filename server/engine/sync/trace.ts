/** From the id of a synced document to its file and row, as of the last sync. */
import type { Origin } from '../../../common/report';
import { equals } from '../basics/ascii';
import { parseRowId } from '../documents/ids';
import { eachDocument, generationOf, idText, Kind, kindOf, withRows } from '../ledger/sync_block';
import type { SyncRecord } from '../ledger/sync_records';
import { SYNC_IDENTITY_LENGTH, SyncState } from '../ledger/sync_state';
import type { SyncScope } from './context';
import { findSynced } from './synced_index';

export async function traceSynced(
  scope: Omit<SyncScope, 'thread'>,
  id: string,
  index?: string,
): Promise<Origin[]> {
  const { ledger } = scope;
  if (index !== undefined) {
    const synced = await findSynced(scope, index);
    return synced ? findRow(synced.state, id, index) : [];
  }
  if (!parseRowId(id)) return [];
  const origins: Origin[] = [];
  for (const { record } of await ledger.all<SyncRecord>(
    'sync',
    'identity',
    id.slice(0, SYNC_IDENTITY_LENGTH),
  ))
    origins.push(...(await findRow(await SyncState.read(ledger, record.index), id, record.index)));
  return origins;
}

async function findRow(state: SyncState, _id: string, index: string): Promise<Origin[]> {
  const wanted = Buffer.from(idText({ _id }));
  for await (const some of state.blocks(state.parts.filter(({ file }) => file))) {
    for (const { part, block } of some) {
      if (!block || !part.file) continue;
      let [found, tag] = [-1, 0];
      withRows(block, (rows) => {
        if (!rows.ids.includes(wanted)) return;
        eachDocument(rows, (offset, from, to) => {
          if (equals(rows.ids, from, to, wanted)) [found, tag] = [offset, rows.tags[offset]];
        });
      });
      if (found < 0) continue;
      const generation = generationOf(tag);
      if (kindOf(tag) === Kind.created && state.record.undone.includes(generation)) return [];
      const run = (await state.readGeneration(generation))?.run ?? '';
      return [{ path: part.file.path, row: block.first + found + 1, index, run }];
    }
  }
  return [];
}
