/** The jobs of the thread that holds a sync's inventory. It reads no file, so none can bring it down. */
import { BlockWriter, idText, Kind, tagOf } from '../../ledger/sync_block';
import type { PackedRows, SyncBlockRecord } from '../../ledger/sync_records';
import { Comparison, type ComparisonOptions } from './sync_comparison';
import { NOT_FOUND } from './sync_hash';
import { DIGEST, Flag, Inventory, STRIDE } from './sync_inventory';
import type { EntryRange, HitOptions, InventoryOptions } from './sync_inventory';

/** Which of the documents that no row stands for are to go. */
export interface SyncRemoval {
  own: boolean;
  others: boolean;
}

/** Entries to list: those not read from the index, those that the run created, or those that are to go. */
export type SyncSelection = 'unread' | 'created' | SyncRemoval;

const IDS_AT_ONCE = 5000;

let open: { inventory: Inventory; comparison?: Comparison; listing?: Iterator<[number, Buffer]> } | undefined;

function current(): NonNullable<typeof open> {
  if (!open) throw new Error('the inventory was lost');
  return open;
}

const comparison = () => current().comparison as Comparison;

function isLeftOver({ flags }: Inventory, entry: number): boolean {
  return !(flags[entry] & (Flag.matched | Flag.absent));
}

function goes(inventory: Inventory, entry: number, { own, others }: SyncRemoval): boolean {
  if (!isLeftOver(inventory, entry) || inventory.flags[entry] & Flag.kept) return false;
  return inventory.isOwn(entry) ? own : others;
}

function testOf(inventory: Inventory, selection: SyncSelection): (entry: number) => boolean {
  const { flags, options } = inventory;
  const created = tagOf(options.generation, Kind.created);
  if (selection === 'unread') return (entry) => !(flags[entry] & (Flag.read | Flag.absent));
  if (selection === 'created')
    return (entry) => inventory.tag(entry) === created && !(flags[entry] & (Flag.absent | Flag.edited));
  return (entry) => goes(inventory, entry, selection);
}

function closeInventory(): void {
  open?.comparison?.close();
  open?.inventory.close();
  open = undefined;
}

export const syncJobs = {
  closeInventory,

  openInventory(options: InventoryOptions): void {
    closeInventory();
    open = { inventory: new Inventory(options) };
  },

  addRecorded: (blocks: PackedRows[]) => blocks.map((block) => current().inventory.addRecorded(block)),

  addHits: (reply: string, options: HitOptions) => current().inventory.addHits(reply, options),

  addClaims(blocks: SyncBlockRecord[]): void {
    for (const block of blocks) current().inventory.addClaims(block);
  },

  markAbsent(entries: number[]): void {
    for (const entry of entries) current().inventory.flags[entry] |= Flag.absent;
  },

  /** Of all entries, and of each of these ranges. */
  census(ranges: EntryRange[] = []) {
    const { inventory } = current();
    const all = inventory.census({ from: 0, to: inventory.count });
    return { all, ranges: ranges.map((range) => inventory.census(range)) };
  },

  faultsIn: (block: PackedRows) => current().inventory.faultsIn(block),

  startComparison(options: ComparisonOptions): void {
    const state = current();
    state.comparison?.close();
    state.comparison = new Comparison(state.inventory, options);
  },

  compareRows: (chunk: Parameters<Comparison['add']>[0] & { transfer: ArrayBuffer[] }) =>
    comparison().add(chunk),

  endComparedFile: () => comparison().endFile(),

  /** For rows that were sent in vain: the index rejected some, and a pipeline dropped others. */
  unmatch(rejected: number[], dropped: number[]): void {
    const { flags } = current().inventory;
    for (const entry of [...rejected, ...dropped]) flags[entry] &= ~Flag.matched;
    for (const entry of rejected) flags[entry] |= Flag.kept;
  },

  /** The documents that no row stands for: how many go, how many of a sync's and of others stay, and how many went already. */
  countLeftOver(removal: SyncRemoval) {
    const { inventory } = current();
    const counts = { removed: 0, kept: 0, others: 0, gone: 0 };
    for (let entry = 0; entry < inventory.count; entry++) {
      if (inventory.flags[entry] & Flag.matched) continue;
      if (inventory.flags[entry] & Flag.absent) counts.gone += Number(inventory.isOwn(entry));
      else if (goes(inventory, entry, removal)) counts.removed++;
      else counts[inventory.isOwn(entry) ? 'kept' : 'others']++;
    }
    return counts;
  },

  /** Whether each of these documents is now a sync's to answer for: it is a row's, or it has been removed. */
  takenOver(ids: string[], removal: SyncRemoval): boolean[] {
    const { inventory } = current();
    return ids.map((_id) => {
      const entry = inventory.find(idText({ _id }));
      if (entry === NOT_FOUND) return false;
      return (
        inventory.isOwn(entry) ||
        (inventory.flags[entry] & Flag.matched) !== 0 ||
        goes(inventory, entry, removal)
      );
    });
  },

  /** The next ids of the selection that the first call gave, as `idText` spells them. None at the end. */
  listIds(selection?: SyncSelection): { entries: number[]; ids: string[] } {
    const state = current();
    if (selection) state.listing = state.inventory.ids.select(testOf(state.inventory, selection));
    const found = { entries: [] as number[], ids: [] as string[] };
    for (let next; found.ids.length < IDS_AT_ONCE && (next = state.listing?.next().value);) {
      found.entries.push(next[0]);
      found.ids.push(next[1].toString());
    }
    return found;
  },

  /** The next block of the documents that no row stands for, and that stay. The first call gives `removal`. */
  listStaying(removal?: SyncRemoval): PackedRows | undefined {
    const state = current();
    const { inventory } = state;
    if (removal)
      state.listing = inventory.ids.select(
        (at) => isLeftOver(inventory, at) && !goes(inventory, at, removal),
      );
    const block = new BlockWriter();
    for (let next; !block.full && (next = state.listing?.next().value);) {
      const [entry, id]: [number, Buffer] = next;
      const at = entry * STRIDE + DIGEST;
      block.writeId(id, 0, id.length);
      if (inventory.flags[entry] & Flag.stale) block.endRow(inventory.tag(entry));
      else block.endRow(inventory.tag(entry), inventory.words[at], inventory.words[at + 1]);
    }
    return block.rows > 0 ? block.take() : undefined;
  },
};
