/** From a document's id to its file and row. */
import type { Origin } from '../../../common/report';
import { parseRowId } from '../documents/ids';
import { isIn, type Block } from '../ledger/block';
import { LoadState } from '../ledger/load_state';
import type { Ledger } from '../ledger/ledger';
import type { LoadRecord } from '../ledger/records';

export async function trace(ledger: Ledger, id: string, index?: string): Promise<Origin[]> {
  const origins: Origin[] = [];
  const consider = ({ record }: LoadState, block: Block, offset: number) => {
    if (!isIn(block.states[offset])) return;
    const run = record.runs[block.writers[offset]];
    origins.push({ path: record.path, row: block.first + offset + 1, index: record.index, run });
  };
  const books = async (field: string, value: string) =>
    (await ledger.all<LoadRecord>('load', field, value)).map((held) => new LoadState(ledger, held));

  const derived = parseRowId(id);
  if (derived) {
    for (const book of await books('identity', derived.identity)) {
      const { idField, rows } = book.record;
      if (idField !== undefined || derived.row >= rows || (index && index !== book.record.index)) continue;
      const block = await book.blockOf(derived.row);
      consider(book, block, derived.row - block.first);
    }
  }
  for (const book of index ? await books('index', index) : []) {
    if (book.record.idField === undefined) continue;
    for await (const block of book.blocks()) {
      block.ids.forEach((candidate, offset) => candidate === id && consider(book, block, offset));
    }
  }
  return origins;
}
