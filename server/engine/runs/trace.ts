/** From a document's id to its file and row. */
import type { Origin } from '../../../common/report';
import { parseRowId } from '../documents/ids';
import { isIn, isWritten, type Block } from '../ledger/block';
import type { Ledger } from '../ledger/ledger';
import { LoadFinder } from '../ledger/load_finder';
import { LoadState } from '../ledger/load_state';
import { findRows } from '../ledger/ownership';
import type { IndexProbe } from '../opensearch/index_probe';

function originOf({ record }: LoadState, block: Block, offset: number): Origin {
  const run = record.runs[block.writers[offset]];
  return { path: record.path, row: block.first + offset + 1, index: record.index, run };
}

/** An id from a column can be traced only within an index. */
export async function trace(ledger: Ledger, id: string, probe?: IndexProbe): Promise<Origin[]> {
  const derived = parseRowId(id);
  const index = probe && { probe, now: await probe.snapshot() };
  const loads = index
    ? await new LoadFinder(ledger, index.probe.index, index.now).all()
    : derived
      ? await LoadState.all(ledger, 'identity', derived.identity)
      : [];

  const origins: Origin[] = [];
  const overwritten: Origin[] = [];
  for (const load of loads) {
    const { idField, identity, rows } = load.record;
    if (idField === undefined) {
      if (derived?.identity !== identity || derived.row >= rows) continue;
      const block = await load.blockOf(derived.row);
      const offset = derived.row - block.first;
      if (isIn(block.states[offset])) origins.push(originOf(load, block, offset));
    } else if (index) {
      for await (const block of load.blocks()) {
        // A row whose id was taken wrote nothing.
        for (const offset of block.offsets((state, _, at) => isWritten(state) && block.ids[at] === id)) {
          const { own } = await findRows(load, block, [offset], index);
          (own.size > 0 ? origins : overwritten).push(originOf(load, block, offset));
        }
      }
    }
  }
  return origins.length > 0 ? origins : overwritten;
}
