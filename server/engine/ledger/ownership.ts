/** Which documents of an index are a load's rows. An id from a column may by now stand for somebody else's. */
import { addToGroup } from '../basics/collections';
import { rowId } from '../documents/ids';
import type { Hit, ProbedIndex } from '../opensearch/index_probe';
import { BLOCK_ROWS, isIn, isSpent, isWritten, storedSeqNo, type Block } from './block';
import type { LoadState } from './load_state';

export interface FoundRows {
  /** By offset, the documents that are still as the load wrote them. */
  own: Map<number, Hit[]>;
  /** The offsets of rows whose documents have been written again since. */
  changed: number[];
}

/**
 * A row's document is the load's own if it has the sequence number of that write. A reindex renumbers documents, so in
 * another index it must have the row's checksum instead. That also serves where the write's answer was lost.
 * With `countOnly`, the lists of documents may be empty: a derived id needs no fetch, which is most of the cost.
 */
export async function findRows(
  load: LoadState,
  block: Block,
  offsets: number[],
  index: ProbedIndex,
  { countOnly = false } = {},
): Promise<FoundRows> {
  const { probe, now } = index;
  const ids = load.idsAt(block, offsets);
  const hits = new Map<string, Hit[]>();
  if (countOnly && load.record.idField === undefined)
    for (const id of await probe.present(ids, now)) hits.set(id, []);
  else for (const hit of await probe.locate(ids, now)) addToGroup(hits, hit._id, hit);
  const hitsAt = (offset: number) => hits.get(load.idAt(block, offset)) ?? [];
  const found = offsets.filter((offset) => hits.has(load.idAt(block, offset)));
  if (offsets.some((offset) => isIn(block.states[offset]) && !hits.has(load.idAt(block, offset))))
    load.expectOpen(now);
  if (load.record.idField === undefined)
    return { own: new Map(found.map((offset) => [offset, hitsAt(offset)])), changed: [] };

  const { runs, finished } = load.record;
  const uuids = new Map(now.indices.map(({ name, uuid }) => [name, uuid]));
  const wroteTo = (writer: number, name: string) => `${uuids.get(name)}/0` in (finished[runs[writer]] ?? {});
  const own = new Map<number, Hit[]>();
  const unclear: number[] = [];
  for (const offset of found) {
    const hit = hitsAt(offset).find(({ _seq_no }) => storedSeqNo(_seq_no) === block.seqNos.at(offset));
    if (hit && (!block.checksums.at(offset) || wroteTo(block.writers[offset], hit._index)))
      own.set(offset, [hit]);
    else unclear.push(offset);
  }
  const untouched = await notWrittenSinceRun(load, block, unclear, index);
  // Format 1 kept neither number.
  for (const offset of untouched)
    if (!block.seqNos.at(offset) && !block.checksums.at(offset)) own.set(offset, hitsAt(offset));
  const comparable = new Map(
    untouched
      .filter((offset) => block.checksums.at(offset))
      .map((offset) => [load.idAt(block, offset), offset]),
  );
  for (const hit of await probe.locate([...comparable.keys()], now, { checksums: true })) {
    const offset = comparable.get(hit._id) as number;
    if (hit.checksum === block.checksums.at(offset)) own.set(offset, [hit]);
  }
  return { own, changed: unclear.filter((offset) => !own.has(offset)) };
}

async function notWrittenSinceRun(
  load: LoadState,
  block: Block,
  offsets: number[],
  { probe, now }: ProbedIndex,
): Promise<number[]> {
  const { runs, finished } = load.record;
  const byWriter = new Map<number, number[]>();
  for (const offset of offsets) addToGroup(byWriter, block.writers[offset], offset);
  const untouched: number[][] = [];
  for (const [writer, rows] of byWriter) {
    // Nothing is known of an index that the run did not write to.
    const since = { ...now.seqNos, ...finished[runs[writer]] };
    const written = await probe.writtenSince(load.idsAt(block, rows), since, now);
    untouched.push(rows.filter((offset) => !written.has(load.idAt(block, offset))));
  }
  return untouched.flat();
}

/** Rows are counted from 0. Counting stops once it has reached `enough`. */
export interface RowRange {
  from?: number;
  to: number;
  enough?: number;
}

async function countStanding(
  load: LoadState,
  block: Block,
  offsets: number[],
  index: ProbedIndex,
): Promise<number> {
  const present = await index.probe.lookUpIn(index.now)(load.idsAt(block, offsets));
  const absent = offsets.filter((offset) => !present.has(load.idAt(block, offset)));
  return offsets.length - absent.length + (await load.deletedAmong(block, absent, index)).size;
}

/** How many of a load's rows the index holds, whatever the ledger says of them, or has rightly no document for. */
export async function countRows(load: LoadState, index: ProbedIndex, range: RowRange): Promise<number> {
  const { from = 0, to, enough = Infinity } = range;
  const { now } = index;
  if (load.record.idField === undefined) return countDerived(load.record.identity, index, range);
  let count = 0;
  if (now.count === 0 && !(load.belongsTo(now) && (await load.historyIn(index)))) return count;
  for await (const block of load.blocks(to, from)) {
    await load.settleBlock(block, index);
    const rows = (test: (state: number) => boolean) =>
      block.offsets(
        (state, _, offset) => test(state) && block.first + offset >= from && block.first + offset < to,
      );
    // In another index than the one that was written to, the same ids may be anybody's.
    count += load.belongsTo(now)
      ? rows(isSpent).length + (await countStanding(load, block, rows(isIn), index))
      : (await findRows(load, block, rows(isWritten), index)).own.size;
    if (count >= enough) break;
  }
  return count;
}

/** Derived ids name their content, so they need no record. */
export function* derivedIds(identity: string, { from = 0, to }: RowRange): Iterable<string[]> {
  for (let first = from; first < to; first += BLOCK_ROWS)
    yield Array.from({ length: Math.min(BLOCK_ROWS, to - first) }, (_, n) => rowId(identity, first + n));
}

export async function countDerived(
  identity: string,
  { probe, now }: ProbedIndex,
  range: RowRange,
): Promise<number> {
  let count = 0;
  if (now.count === 0) return count;
  for (const ids of derivedIds(identity, range)) {
    const present = await probe.lookUpIn(now)(ids);
    count += ids.filter((id) => present.has(id)).length;
    if (count >= (range.enough ?? Infinity)) break;
  }
  return count;
}
