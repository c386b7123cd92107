/** A hash table of fixed size, by document id. It lives in memory while it is small, and otherwise in a temporary file. */
import { createHash } from 'crypto';
import { openScratch, type ScratchBytes } from './scratch';

/** A slot starts with this much of its id's hash. The rest of its 32 bytes at most is the caller's. */
export const KEY = 12;

export class IdTable {
  readonly slots: ScratchBytes;
  private readonly count: number;

  constructor(
    capacity: number,
    private readonly slotBytes: number,
    memoryBytes: number,
  ) {
    this.count = capacity * 2 + 1;
    this.slots = openScratch(this.count * slotBytes, memoryBytes);
  }

  /** A `free` slot has its key filled in, and is taken by writing it at `at`. */
  protected find(id: string): { at: number; slot: Buffer; free: boolean } {
    const hash = createHash('sha256').update(id).digest();
    hash[0] |= 1; // A slot that starts with 0 is free.
    for (let n = hash.readUIntLE(1, 6) % this.count, left = this.count; left > 0; left--) {
      const at = n * this.slotBytes;
      const slot = this.slots.read(at, this.slotBytes);
      if (slot[0] === 0) return { at, slot: hash.subarray(0, this.slotBytes), free: true };
      if (slot.compare(hash, 0, KEY, 0, KEY) === 0) return { at, slot, free: false };
      n = (n + 1) % this.count;
    }
    throw new Error('more ids than rows');
  }
}
