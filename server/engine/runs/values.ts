/** Compares documents with the checksums that their rows were sent with. */
import { randomUUID } from 'crypto';
import type { UncomparedReason } from '../../../common/report';
import { addToGroup, sum } from '../basics/collections';
import { isDeletion, isIn, isWritten, type Block } from '../ledger/block';
import { changeBy } from '../ledger/key_history';
import type { LoadState } from '../ledger/load_state';
import type { Hit, ProbedIndex } from '../opensearch/index_probe';
import type { Thread } from '../worker/pool';

export interface ValueComparison {
  /** By offset, the documents that differ, or that are back although the row deleted them. */
  altered: Map<number, Hit[]>;
  /** Rows whose id a later row has written or deleted. That row answers for the document. */
  overwritten: number;
  uncompared: Record<UncomparedReason, number>;
}

/** The block must be settled. `skip` are the offsets of rows that are known not to be in the index. */
export type Compare = (load: LoadState, block: Block, skip?: number[]) => Promise<ValueComparison>;

/** A resumed run calls a row `existing` once something else has overwritten it, but keeps its sequence number. */
const writtenRows = (block: Block) =>
  block.offsets((state, _, offset) => isWritten(state) || (isIn(state) && block.seqNos.at(offset) > 0));

/** The writes of one id are in the order of their sequence numbers. Those from before a reindex come first. */
function orderOf({ record }: LoadState, block: Block, offset: number, { now }: ProbedIndex): string {
  const finished = record.finished[record.runs[block.writers[offset]]];
  const isHere = !finished || now.indices.some(({ uuid }) => `${uuid}/0` in finished);
  const seqNo = block.seqNos.at(offset);
  return `${Number(isHere && seqNo > 0)}${String(seqNo).padStart(10, '0')}`;
}

/** The documents of ids whose last change was a deletion by a row of this block, each with that row's offset. */
async function revived(load: LoadState, block: Block, index: ProbedIndex): Promise<Array<[number, Hit]>> {
  const offsets = new Map(block.offsets(isDeletion).map((offset) => [block.ids[offset], offset]));
  const hits = await index.probe.locate([...offsets.keys()], index.now);
  const history = hits.length > 0 ? await load.historyIn(index) : undefined;
  const keys = (await history?.read(hits.map(({ _id }) => _id))) ?? [];
  return keys.flatMap(({ record }, n) => {
    const offset = offsets.get(hits[n]._id) as number;
    return record.changes.at(-1)?.by === changeBy(load.stored.id, block.first + offset)
      ? [[offset, hits[n]]]
      : [];
  });
}

/** `loads` are all those of the index. */
export async function comparingValues<T>(
  loads: LoadState[],
  index: ProbedIndex,
  thread: Thread,
  work: (compare: Compare) => Promise<T>,
): Promise<T> {
  const name = randomUUID();
  const keyed = loads.filter(({ record }) => record.idField !== undefined);
  const files = new Map(keyed.map(({ stored }, file) => [stored.id, file]));
  const ranked = (load: LoadState, block: Block, offsets: number[]) => ({
    file: files.get(load.stored.id) ?? 0,
    ids: load.idsAt(block, offsets),
    rows: offsets.map((offset) => block.first + offset),
  });

  const compare: Compare = async (load, block, skip) => {
    const skipped = new Set(skip);
    const written = writtenRows(block).filter((offset) => !skipped.has(offset));
    const beaten = files.has(load.stored.id)
      ? await thread.call('beatenRows', name, ranked(load, block, written))
      : [];
    const latest = written.filter((_, n) => !beaten[n]);
    const known = latest.filter((offset) => block.checksums.at(offset));
    const offsets = new Map(known.map((offset) => [load.idAt(block, offset), offset]));
    const altered = new Map<number, Hit[]>();
    const matched = new Set<number>();
    for (const hit of await index.probe.locate([...offsets.keys()], index.now, { checksums: true })) {
      const offset = offsets.get(hit._id) as number;
      if (hit.checksum === block.checksums.at(offset)) matched.add(offset);
      else if (hit.checksum !== undefined) addToGroup(altered, offset, hit);
    }
    for (const offset of matched) altered.delete(offset);
    const unread = known.length - matched.size - altered.size;
    const deleted = await load.deletedAmong(block, [...altered.keys()], index);
    for (const offset of deleted) altered.delete(offset);
    for (const [offset, hit] of await revived(load, block, index)) addToGroup(altered, offset, hit);
    const present = block.offsets((state, _, offset) => isIn(state) && !skipped.has(offset));
    return {
      altered,
      overwritten: written.length - latest.length + deleted.size,
      uncompared: {
        no_checksum: latest.length - known.length,
        not_written: present.length - written.length,
        no_source: unread,
      },
    };
  };

  await thread.call(
    'openRanking',
    name,
    sum(keyed, ({ record }) => record.rows),
  );
  try {
    for (const load of keyed) {
      for await (const block of load.blocks()) {
        await load.settleBlock(block, index);
        const offsets = writtenRows(block);
        const orders = offsets.map((offset) => orderOf(load, block, offset, index));
        await thread.call('rankRows', name, { ...ranked(load, block, offsets), orders });
      }
    }
    return await work(compare);
  } finally {
    await thread.call('closeRanking', name);
  }
}
