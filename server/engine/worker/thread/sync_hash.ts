/** Hashes of byte ranges, and the tables that find them again. They run for every row, so nothing allocates. */
import { rotate } from '../../basics/checksum';
import { release } from '../../basics/release';

const { imul } = Math;
const [C1, C2, C3, C4] = [0x239b961b, 0xab0e9789 | 0, 0x38b34ae5, 0xa1e38b93 | 0];

/** The word at `at`, with zeros for what lies at or after `to`. */
function partialWord(view: DataView, at: number, to: number): number {
  if (at + 4 <= to) return view.getInt32(at, true);
  let word = 0;
  for (let last = to - 1; last >= at; last--) word = (word << 8) | view.getUint8(last);
  return word;
}

/** MurmurHash3's last step, after which each bit depends on all. */
function avalanche(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/** Puts the first 64 bits of MurmurHash3_x86_128 into `result`. The ledger stores these, so it must never change. */
export function hash64(view: DataView, from: number, to: number, seed: number, result: Int32Array): void {
  let h1 = seed | 0;
  let h2 = h1;
  let h3 = h1;
  let h4 = h1;
  let at = from;
  for (; at + 16 <= to; at += 16) {
    h1 ^= imul(rotate(imul(view.getInt32(at, true), C1), 15), C2);
    h1 = (imul((rotate(h1, 19) + h2) | 0, 5) + 0x561ccd1b) | 0;
    h2 ^= imul(rotate(imul(view.getInt32(at + 4, true), C2), 16), C3);
    h2 = (imul((rotate(h2, 17) + h3) | 0, 5) + 0x0bcaa747) | 0;
    h3 ^= imul(rotate(imul(view.getInt32(at + 8, true), C3), 17), C4);
    h3 = (imul((rotate(h3, 15) + h4) | 0, 5) + (0x96cd1c35 | 0)) | 0;
    h4 ^= imul(rotate(imul(view.getInt32(at + 12, true), C4), 18), C1);
    h4 = (imul((rotate(h4, 13) + h1) | 0, 5) + 0x32ac3b17) | 0;
  }
  const length = (to - from) | 0;
  h1 ^= imul(rotate(imul(partialWord(view, at, to), C1), 15), C2) ^ length;
  h2 ^= imul(rotate(imul(partialWord(view, at + 4, to), C2), 16), C3) ^ length;
  h3 ^= imul(rotate(imul(partialWord(view, at + 8, to), C3), 17), C4) ^ length;
  h4 ^= imul(rotate(imul(partialWord(view, at + 12, to), C4), 18), C1) ^ length;
  h1 = (h1 + h2 + h3 + h4) | 0;
  h2 = avalanche((h2 + h1) | 0);
  h1 = (avalanche(h1) + h2 + avalanche((h3 + h1) | 0) + avalanche((h4 + h1) | 0)) | 0;
  result[0] = h1;
  result[1] = h2 + h1;
}

const slotOf = (low: number, high: number, slots: number) =>
  (avalanche(low ^ imul(high, C1)) & 0x3fffffff) % slots;

export const NOT_FOUND = -1;

/** Finds entries by two of their words, which start at `offset` among the `stride` words of each. */
export class EntryIndex {
  private slots: Int32Array;
  private used = 0;

  constructor(
    private readonly entries: { words: Int32Array },
    private readonly stride: number,
    private readonly offset: number,
    expected: number,
  ) {
    this.slots = new Int32Array(Math.ceil(expected * 1.25) + 1024);
  }

  find(low: number, high: number): number {
    return this.slots[this.slot(low, high)] - 1;
  }

  /** Returns the entry with the same two words whose place it takes. */
  put(entry: number): number {
    if (this.used > this.slots.length * 0.85) this.grow();
    const at = entry * this.stride + this.offset;
    const slot = this.slot(this.entries.words[at], this.entries.words[at + 1]);
    const replaced = this.slots[slot] - 1;
    if (replaced === NOT_FOUND) this.used++;
    this.slots[slot] = entry + 1;
    return replaced;
  }

  release(): void {
    release(this.slots);
  }

  private slot(low: number, high: number): number {
    const { slots, stride, offset } = this;
    const { words } = this.entries;
    for (let slot = slotOf(low, high, slots.length); ; slot = slot + 1 === slots.length ? 0 : slot + 1) {
      const at = (slots[slot] - 1) * stride + offset;
      if (slots[slot] === 0 || (words[at] === low && words[at + 1] === high)) return slot;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    this.used = 0;
    for (const entry of old) if (entry > 0) this.put(entry - 1);
    release(old);
  }
}

/** A set of 64-bit hashes, which grows up to what `most` of them need. */
export class HashSet {
  private pairs = new Int32Array(2048);
  private used = 0;

  constructor(private readonly most: number) {}

  /** False if it was there already. */
  add(low: number, high: number): boolean {
    if (this.used * 2 > this.pairs.length * 0.85) this.grow();
    const { pairs } = this;
    low ||= 1; // 0 marks a free slot.
    for (let at = slotOf(low, high, pairs.length >> 1) * 2; ; at = at + 2 === pairs.length ? 0 : at + 2) {
      if (pairs[at] === low && pairs[at + 1] === high) return false;
      if (pairs[at] !== 0) continue;
      pairs[at] = low;
      pairs[at + 1] = high;
      this.used++;
      return true;
    }
  }

  release(): void {
    release(this.pairs);
  }

  private grow(): void {
    const old = this.pairs;
    const enough = Math.ceil(Math.max(this.most, this.used * 1.1) * 1.25);
    this.pairs = new Int32Array(Math.min(old.length * 2, enough) * 2);
    this.used = 0;
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.add(old[at], old[at + 1]);
    release(old);
  }
}
