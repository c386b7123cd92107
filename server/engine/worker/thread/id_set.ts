/** Sets of document ids, to find repeats. Memory does not grow with the number of rows. */
import { IdTable, KEY } from './id_table';
import { MEMORY_BYTES } from './scratch';

/** A slot holds the key, then 4 bytes that name the row it came from. */
export class IdSet extends IdTable {
  constructor(capacity: number, memoryBytes = MEMORY_BYTES) {
    super(capacity, KEY + 4, memoryBytes);
  }

  /** The row that has this id. With `owner`, an id that no row has yet becomes that row's. */
  ownerOf(id: string, owner?: number): number | undefined {
    const { at, slot, free } = this.find(id);
    if (!free) return slot.readUInt32LE(KEY);
    if (owner === undefined) return undefined;
    slot.writeUInt32LE(owner, KEY);
    this.slots.write(at, slot);
    return owner;
  }
}

const sets = new Map<string, IdSet>();

function named(name: string): IdSet {
  const set = sets.get(name);
  if (!set) throw new Error('the record of ids was lost');
  return set;
}

export function openIdSet(name: string, capacity: number): void {
  if (!sets.has(name)) sets.set(name, new IdSet(capacity));
}

/** Adds the ids of some rows of a file. Says of each whether another row had it first. */
export function addIds(name: string, ids: string[], identity: string, rows: number[]): boolean[] {
  const set = named(name);
  const base = Buffer.from(identity, 'base64url').readUInt32LE(1);
  return ids.map((id, n) => {
    const owner = (base + rows[n]) >>> 0;
    return set.ownerOf(id, owner) !== owner;
  });
}

export function hasIds(name: string, ids: string[]): boolean[] {
  const set = named(name);
  return ids.map((id) => set.ownerOf(id) !== undefined);
}

export function closeIdSets(): void {
  for (const set of sets.values()) set.slots.close();
  sets.clear();
}
