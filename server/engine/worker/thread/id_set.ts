/**
 * Sets of document ids, to find repeats. Each is a hash table of fixed size that lives in memory while it is
 * small and in a temporary file otherwise, so memory does not grow with the number of rows.
 */
import { createHash } from 'crypto';
import { MEMORY_BYTES, openScratch, type Scratch } from './scratch';

/** 12 bytes of the id's hash, then 4 that name the row it came from. */
const SLOT = 16;
const KEY = 12;

export class IdSet {
  private readonly count: number;
  readonly slots: Scratch;

  constructor(capacity: number, memoryBytes = MEMORY_BYTES) {
    this.count = capacity * 2 + 1;
    this.slots = openScratch(this.count * SLOT, memoryBytes);
  }

  /** The row that has this id. With `owner`, an id that no row has yet becomes that row's. */
  ownerOf(id: string, owner?: number): number | undefined {
    const wanted = createHash('sha256').update(id).digest().subarray(0, SLOT);
    wanted[0] |= 1; // A slot that starts with 0 is free.
    for (let slot = wanted.readUIntLE(1, 6) % this.count, left = this.count; left > 0; left--) {
      const found = this.slots.read(slot * SLOT, SLOT);
      if (found[0] === 0) {
        if (owner === undefined) return undefined;
        wanted.writeUInt32LE(owner, KEY);
        this.slots.write(slot * SLOT, wanted);
        return owner;
      }
      if (found.compare(wanted, 0, KEY, 0, KEY) === 0) return found.readUInt32LE(KEY);
      slot = (slot + 1) % this.count;
    }
    throw new Error('more ids than rows');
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
