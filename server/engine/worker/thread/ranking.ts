/** Finds the winning row of each id: the one with the greatest order, and of those the last. Memory stays bounded. */
import { IdTable, KEY } from './id_table';
import { MEMORY_BYTES, openScratch, type ScratchBytes } from './scratch';

/** A slot holds a hash of the id, the winner's file and row, and where its order lies. */
const [ROW, ORDER_AT, ORDER_LENGTH, SLOT] = [16, 22, 28, 32];
const ORDERS_IN_MEMORY = 16 * 1024 * 1024;

/** Some rows of one file. Files count up in their order, and an empty id is passed over. */
export interface RankedRows {
  file: number;
  ids: string[];
  rows: number[];
  /** Compared by code point. */
  orders?: string[];
}

export class Ranking extends IdTable {
  private readonly orders: ScratchBytes[] = [];
  private readonly ordersInMemory: number;
  private ordersEnd = 0;

  constructor(capacity: number, memoryBytes = MEMORY_BYTES) {
    super(capacity, SLOT, memoryBytes);
    this.ordersInMemory = Math.min(memoryBytes, ORDERS_IN_MEMORY);
  }

  add({ file, ids, rows, orders }: RankedRows): void {
    ids.forEach((id, n) => {
      if (id === '') return;
      const { at, slot, free } = this.find(id);
      const order = Buffer.from(orders?.[n] ?? '');
      const lead =
        free ||
        (order.compare(this.orderOf(slot)) ||
          file - slot.readUInt32LE(KEY) ||
          rows[n] - slot.readUIntLE(ROW, 6)) > 0;
      if (!lead) return;
      slot.writeUInt32LE(file, KEY);
      slot.writeUIntLE(rows[n], ROW, 6);
      slot.writeUIntLE(this.keep(order), ORDER_AT, 6);
      slot.writeUInt32LE(order.length, ORDER_LENGTH);
      this.slots.write(at, slot);
    });
  }

  /** Says of each row whether another has won its id. */
  beaten({ file, ids, rows }: RankedRows): boolean[] {
    return ids.map((id, n) => {
      const { slot, free } = this.find(id);
      return !free && (slot.readUInt32LE(KEY) !== file || slot.readUIntLE(ROW, 6) !== rows[n]);
    });
  }

  close(): void {
    for (const scratch of [this.slots, ...this.orders]) scratch?.close();
  }

  /** Orders lie end to end: the first in memory, and those that end past it in a file. */
  private ordersUpTo(end: number): ScratchBytes {
    return end <= this.ordersInMemory
      ? (this.orders[0] ??= openScratch(this.ordersInMemory))
      : (this.orders[1] ??= openScratch(Infinity));
  }

  private keep(order: Buffer): number {
    const at = this.ordersEnd;
    if (order.length > 0) this.ordersUpTo((this.ordersEnd += order.length)).write(at, order);
    return at;
  }

  private orderOf(slot: Buffer): Buffer {
    const [at, length] = [slot.readUIntLE(ORDER_AT, 6), slot.readUInt32LE(ORDER_LENGTH)];
    return length === 0 ? slot.subarray(0, 0) : this.ordersUpTo(at + length).read(at, length);
  }
}

const rankings = new Map<string, Ranking>();

function named(name: string): Ranking {
  const ranking = rankings.get(name);
  if (!ranking) throw new Error('the ranking of rows was lost');
  return ranking;
}

export function closeRanking(name: string): void {
  rankings.get(name)?.close();
  rankings.delete(name);
}

/** Any ranking of that name is forgotten. */
export function openRanking(name: string, capacity: number): void {
  closeRanking(name);
  rankings.set(name, new Ranking(capacity));
}

export const rankRows = (name: string, rows: RankedRows): void => named(name).add(rows);

export const beatenRows = (name: string, rows: RankedRows): boolean[] => named(name).beaten(rows);
