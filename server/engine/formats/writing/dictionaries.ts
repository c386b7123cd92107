/** Dictionary encoding: gives each distinct value of a column a key, in order of first appearance. */
import { randomInt } from 'crypto';
import { viewAs, viewOf } from '../../basics/bytes';
import { grown } from '../../columns/builders/builder';
import { denseColumn, gather, type DenseColumn } from '../../columns/dense/column';
import { ByteBuffer } from './byte_buffer';

const MIX = 0x9e3779b1;
/** So that no file can be made to collide. Keys do not depend on it. */
const SEED = randomInt(2 ** 32) | 0;
/** With more distinct values than this share, keys cost more than they save. */
const MAX_DISTINCT = 0.8;

export abstract class Dictionary {
  size = 0;
  /** How many values it has given keys to. */
  uses = 0;
  protected readonly entries = new ByteBuffer();
  /** Open addressing. Each slot is a hash, then its entry's key plus one. */
  protected slots = new Int32Array(2 * 16);

  abstract fillKeys(values: DenseColumn, keys: Int32Array): void;
  protected abstract valuesAt(keys?: Int32Array): Partial<DenseColumn>;

  get isWorthwhile(): boolean {
    return this.size < MAX_DISTINCT * this.uses;
  }

  get entryBytes(): number {
    return this.entries.length;
  }

  get heldBytes(): number {
    return this.entries.length + this.slots.byteLength;
  }

  /** The values that these keys stand for, or else each entry once. */
  values(keys?: Int32Array): DenseColumn {
    const count = keys?.length ?? this.size;
    return denseColumn({ ...this.valuesAt(keys), length: count, count });
  }

  /** Gives the next key to the value that found this slot empty. */
  protected occupy(slot: number, hash: number): number {
    this.slots[slot] = hash;
    this.slots[slot + 1] = ++this.size;
    if (4 * this.size > this.slots.length) this.grow();
    return this.size - 1;
  }

  private grow(): void {
    const old = this.slots;
    const slots = (this.slots = new Int32Array(2 * old.length));
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = firstSlot(old[from], slots);
      while (slots[slot + 1] !== 0) slot = nextSlot(slot, slots);
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
  }
}

/** By the highest bits, which a multiplication mixes best. */
const firstSlot = (hash: number, slots: Int32Array) => (hash >>> (Math.clz32(slots.length) + 1)) & ~1;
const nextSlot = (slot: number, slots: Int32Array) => (slot + 2) & (slots.length - 1);

function mixed(hash: number, word: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ word, MIX);
}

/** For values of one or two words. */
export class NumberDictionary extends Dictionary {
  constructor(private readonly width: number) {
    super();
  }

  fillKeys({ words, count }: DenseColumn, keys: Int32Array): void {
    const { width } = this;
    this.uses += count;
    for (let n = 0, at = 0; n < count; n++, at += width) {
      const high = width === 2 ? words[at + 1] : 0;
      const repeats = n > 0 && words[at] === words[at - width] && (width === 1 || high === words[at - 1]);
      keys[n] = repeats ? keys[n - 1] : this.keyOf(words[at], high);
    }
  }

  private keyOf(low: number, high: number): number {
    const { slots, entries, width } = this;
    const hash = mixed(Math.imul(high ^ SEED, MIX), low);
    let slot = firstSlot(hash, slots);
    for (; slots[slot + 1] !== 0; slot = nextSlot(slot, slots)) {
      const key = slots[slot + 1] - 1;
      // Under one high word, no two low words have the same hash.
      if (slots[slot] === hash && (width === 1 || entries.view.getInt32(8 * key + 4, true) === high))
        return key;
    }
    const { view, length } = entries.reserve(8);
    view.setInt32(length, low, true);
    view.setInt32(length + 4, high, true);
    entries.length += 4 * width;
    return this.occupy(slot, hash);
  }

  protected valuesAt(keys?: Int32Array): Partial<DenseColumn> {
    return {
      words: gather(viewAs(Int32Array, this.entries.written), this.width, keys?.length ?? this.size, keys),
    };
  }
}

/** A source with more entries than this for each value is not worth a table of its own. */
const ENTRIES_PER_VALUE = 16;

/** Fills `keys` from value `from` on, and gives the first value whose entry is not `known`, or else their count. */
function translate(entries: Int32Array, known: Int32Array, keys: Int32Array, from: number): number {
  let n = from;
  while (n < keys.length && (keys[n] = known[entries[n]] - 1) >= 0) n++;
  return n;
}

export class TextDictionary extends Dictionary {
  private offsets = new Int32Array(16);
  /** For the entries of a source, by its `offsets`: our key plus one, once it is known. */
  private readonly translations = new WeakMap<Int32Array, Int32Array>();

  fillKeys({ bytes, offsets, keys: entries, count }: DenseColumn, keys: Int32Array): void {
    const view = viewOf(bytes);
    if (entries && !this.translations.has(offsets) && offsets.length < ENTRIES_PER_VALUE * count) {
      this.translations.set(offsets, new Int32Array(offsets.length));
    }
    const known = this.translations.get(offsets);
    this.uses += count;
    if (!entries || !known) {
      for (let n = 0; n < count; n++) keys[n] = this.keyOf(bytes, view, offsets, entries ? entries[n] : n);
      return;
    }
    for (let n = translate(entries, known, keys, 0); n < count; n = translate(entries, known, keys, n))
      known[entries[n]] = this.keyOf(bytes, view, offsets, entries[n]) + 1;
  }

  private keyOf(bytes: Uint8Array, view: DataView, offsets: Int32Array, entry: number): number {
    const start = offsets[entry];
    const end = offsets[entry + 1];
    let hash = Math.imul((end - start) ^ SEED, MIX);
    let at = start;
    for (; at + 4 <= end; at += 4) hash = mixed(hash, view.getInt32(at, true));
    for (; at < end; at++) hash = mixed(hash, bytes[at]);

    const { slots } = this;
    let slot = firstSlot(hash, slots);
    for (; slots[slot + 1] !== 0; slot = nextSlot(slot, slots)) {
      if (slots[slot] === hash && this.holds(slots[slot + 1] - 1, view, start, end))
        return slots[slot + 1] - 1;
    }
    return this.add(bytes, start, end, slot, hash);
  }

  private add(bytes: Uint8Array, start: number, end: number, slot: number, hash: number): number {
    if (this.size + 1 === this.offsets.length) this.offsets = grown(this.offsets, this.size + 2);
    this.entries.copy(bytes, start, end);
    this.offsets[this.size + 1] = this.entries.length;
    return this.occupy(slot, hash);
  }

  private holds(key: number, theirs: DataView, at: number, end: number): boolean {
    const ours = this.entries.view;
    const shift = this.offsets[key] - at;
    if (this.offsets[key + 1] !== end + shift) return false;
    while (at + 4 <= end && theirs.getInt32(at, true) === ours.getInt32(at + shift, true)) at += 4;
    while (at < end && theirs.getUint8(at) === ours.getUint8(at + shift)) at++;
    return at === end;
  }

  protected valuesAt(keys?: Int32Array): Partial<DenseColumn> {
    return { bytes: this.entries.written, offsets: this.offsets, keys };
  }
}
