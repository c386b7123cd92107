/** Takes stock of an index: starts from what the ledger recorded, and asks the index only about what may differ. */
import { Problem } from '../../../common/problem';
import { formatCount } from '../../../common/wording';
import { sum } from '../basics/collections';
import { plainId } from '../ledger/sync_block';
import type { SyncPart } from '../ledger/sync_records';
import { searchRequest, type IndexState, type SeqNos } from '../opensearch/index_probe';
import type { SyncSelection } from '../worker/thread/sync';
import type { Census, EntryRange, HitOptions } from '../worker/thread/sync_inventory';
import type { SyncScope } from './context';
import type { SyncedIndex } from './synced_index';

export interface StockOptions {
  byContent?: boolean;
  generation?: number;
  /** The index transforms what this run sends. */
  transforms?: boolean;
  /** This run has written to the index, and has had the lease since. */
  again?: boolean;
  /** Asks about each id, or reads each document, even where sequence numbers show that nothing has happened. */
  depth?: 'ids' | 'values';
}

export interface PartStock {
  range: EntryRange;
  census: Census;
  /** The index has each of its documents as it was recorded. */
  intact: boolean;
}

export interface Stock {
  now: IndexState;
  all: Census;
  parts: Map<SyncPart, PartStock>;
  /** The inventory was of this index, and not of one that it replaced or was copied from. */
  sameIndex: boolean;
}

/** Documents are read in pages of about this size. The first is short, since their size is not known. */
const PAGE = { characters: 4 * 1024 * 1024, first: 50, most: 10_000 };

export const historyOf = ({ target }: SyncedIndex) =>
  target.settings['index.history.uuid'] as string | undefined;

export function expectRoom(rows: number, what: string, { config }: SyncScope): void {
  const most = config.limits.syncRows;
  if (rows <= most) return;
  const message = `${what} has ${formatCount(rows)} rows, and a sync holds at most ${formatCount(most)} in memory. The setting limits.syncRows raises that.`;
  throw new Problem('too_large', { code: 'too_many_rows', message });
}

/** The ids of a selection, some thousands at a time, as `idText` spells them. */
export async function* selectedIds({ thread, signal }: SyncScope, selection: SyncSelection) {
  for (let some = await thread.call('listIds', selection); some.ids.length > 0;) {
    signal?.throwIfAborted();
    yield some;
    some = await thread.call('listIds');
  }
}

/** Leaves the inventory in the scope's thread. */
export async function takeStock(scope: SyncScope, index: SyncedIndex, options: StockOptions): Promise<Stock> {
  const { thread } = scope;
  const { probe, state } = index;
  const { inventory, undone } = state.record;
  const { byContent = false, generation = -1, depth } = options;
  const transformed = Boolean(options.transforms || inventory?.transformed);
  const now = await probe.snapshot();
  expectRoom(now.count, `The index ${index.name}`, scope);
  const recorded = sum(state.parts, ({ rows }) => rows);
  await thread.call('openInventory', {
    byContent,
    generation,
    undone,
    transformed,
    recorded,
    present: now.count,
  });
  const ranges = await addRecorded(scope, index);

  const then = inventory?.seqNos ?? {};
  const sameIndex =
    Object.keys(then).length > 0 &&
    inventory?.history === historyOf(index) &&
    Object.entries(then).every(([shard, seqNo]) => now.seqNos[shard] >= seqNo);
  const since = sameIndex ? then : {};
  const readAll = depth === 'values' && !transformed;
  const reading = {
    now,
    trusted: readAll ? {} : since,
    trustedGeneration: options.again && transformed ? generation : undefined,
    strange: !sameIndex && Boolean(inventory?.key.length),
  };
  const known = async () => {
    const { own, others } = (await thread.call('census')).all;
    return own + others;
  };
  await readDocuments(scope, index, { ...reading, since: reading.trusted });
  if (depth || !sameIndex || (await known()) !== now.count) {
    await findAbsent(scope, index, now);
    // The ledger has lost some of its records, or an undo has left documents behind.
    if (sameIndex && (await known()) < now.count)
      await readDocuments(scope, index, { ...reading, since: {} });
  }
  for await (const blocks of state.unfinishedBlocks()) await thread.call('addClaims', blocks);

  const { all, ranges: counts } = await thread.call('census', [...ranges.values()]);
  const parts = [...ranges].map(([part, { whole, ...range }], n): [SyncPart, PartStock] => [
    part,
    { range, census: counts[n], intact: whole && counts[n].altered === 0 },
  ]);
  return { now, all, parts: new Map(parts), sameIndex };
}

async function addRecorded({ thread, signal }: SyncScope, { state }: SyncedIndex) {
  const ranges = new Map(state.parts.map((part) => [part, { from: 0, to: 0, whole: true }]));
  for await (const some of state.blocks()) {
    signal?.throwIfAborted();
    const added = await thread.call(
      'addRecorded',
      some.flatMap(({ block }) => block ?? []),
    );
    for (const { part, block } of some) {
      const range = ranges.get(part) as EntryRange & { whole: boolean };
      const entries = block && added.shift();
      range.whole &&= entries?.undone === false;
      if (entries) Object.assign(range, { from: range.to > 0 ? range.from : entries.from, to: entries.to });
    }
  }
  return ranges;
}

type InventoryRead = Omit<HitOptions, 'trustedUpTo'> & { now: IndexState; since: SeqNos; trusted: SeqNos };

/** Reads the documents that were written after `since`, shard by shard in the order of their writing. */
async function readDocuments(
  { thread, signal }: SyncScope,
  index: SyncedIndex,
  reading: InventoryRead,
): Promise<void> {
  const { probe, name, target } = index;
  const { now, since, trusted, ...options } = reading;
  const shards = Object.entries(now.seqNos).filter(([shard, last]) => last > (since[shard] ?? -1));
  if (shards.length === 0 || now.count === 0) return;
  // A write can take its number between a snapshot's refresh and its look at the numbers.
  await probe.snapshot();
  const most = Math.min(PAGE.most, Number(target.settings['index.max_result_window'] ?? Infinity));
  let size = Math.min(PAGE.first, most);
  for (const [shard, last] of shards) {
    for (let after = since[shard] ?? -1; after < last;) {
      signal?.throwIfAborted();
      const query = { range: { _seq_no: { gt: after } } };
      const request = searchRequest(name, query, size, { shard: shard.split('/')[1], source: true });
      const body = { ...request.body, sort: ['_seq_no'], track_total_hits: false };
      const reply = await probe.cluster.text({ ...request, body });
      const trustedUpTo = trusted[shard] ?? -1;
      const { hits, lastSeqNo } = await thread.call('addHits', reply, { ...options, trustedUpTo });
      if (hits < size) break;
      after = lastSeqNo;
      size = Math.min(most, size * 8, Math.ceil((size * PAGE.characters) / reply.length));
    }
  }
}

async function findAbsent(scope: SyncScope, { probe }: SyncedIndex, now: IndexState): Promise<void> {
  for await (const { entries, ids } of selectedIds(scope, 'unread')) {
    const plain = ids.map(plainId);
    const present = now.count === 0 ? undefined : await probe.present([...new Set(plain)], now);
    await scope.thread.call(
      'markAbsent',
      entries.filter((_, n) => !present?.has(plain[n])),
    );
  }
}
