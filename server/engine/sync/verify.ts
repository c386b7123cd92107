/** Compares a synced index with the rows that its last sync recorded. It changes nothing. */
import { Problem } from '../../../common/problem';
import type { VerifyReport } from '../../../common/report';
import { sum } from '../basics/collections';
import { plainId } from '../ledger/sync_block';
import { ROWS_NAMED } from '../runs/verify';
import type { SyncScope } from './context';
import { takeStock } from './inventory';
import { findSynced, type SyncedIndex } from './synced_index';

/** `here`: the index is the synced one, or a copy of it. */
export async function verifySynced(
  scope: SyncScope,
  index: SyncedIndex,
  values: boolean,
): Promise<{ report: VerifyReport; here: boolean }> {
  const { state } = index;
  const { name } = index.target;
  const stock = await takeStock(scope, index, { depth: values ? 'values' : 'ids' });
  const parts = [...stock.parts].filter(([{ file }]) => file);
  const rowsOf = ([, { range }]: (typeof parts)[number]) => range.to - range.from;
  const files: VerifyReport['files'] = [];
  let named = 0;
  for (const [part, { census }] of parts) {
    const altered = values ? census.edited : 0;
    if (census.missing + altered === 0) continue;
    const file = {
      path: part.file?.path ?? '',
      missing: census.missing,
      rows: [],
      synced: true,
      ...(values && { altered, alteredRows: [] }),
    };
    files.push(file);
    for await (const some of state.blocks([part])) {
      for (const { block } of some) {
        for (const { row, id, missing } of block ? await scope.thread.call('faultsIn', block) : []) {
          const list: VerifyReport['files'][number]['rows'] | undefined = missing
            ? file.rows
            : file.alteredRows;
          if (list && list.length < ROWS_NAMED.perFile && named++ < ROWS_NAMED.inAll)
            list.push({ row: row + 1, id: plainId(id) });
        }
      }
    }
  }
  if ((await findSynced(scope, name))?.state.record.inventory?.pass !== state.record.inventory?.pass)
    throw new Problem('conflict', `A sync has changed ${name} meanwhile. Verify it again.`);
  const report = {
    index: name,
    expected: sum(parts, rowsOf),
    missing: sum(files, ({ missing }) => missing),
    ...(values && { altered: sum(files, ({ altered = 0 }) => altered) }),
    count: stock.now.count,
    files: files.sort((a, b) => a.path.localeCompare(b.path)),
    fileCount: parts.filter((part) => rowsOf(part) > 0).length,
  };
  return { report, here: stock.sameIndex || stock.all.own > 0 };
}
