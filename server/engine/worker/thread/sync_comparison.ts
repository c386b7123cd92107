/** Holds the source's encoded rows against an inventory. It gives the blocks to record, and the rows to send. */
import { BACKSLASH, LF } from '../../basics/ascii';
import { bufferOf, viewOf } from '../../basics/bytes';
import { release } from '../../basics/release';
import type { Chunk } from '../../documents/chunk';
import { BlockWriter, generationOf, idText, Kind, kindOf, tagOf } from '../../ledger/sync_block';
import type { PackedRows } from '../../ledger/sync_records';
import { EntryIndex, hash64, HashSet, NOT_FOUND } from './sync_hash';
import { NumberedIds } from './sync_ids';
import { DIGEST, Flag, ID, STRIDE, type EntryRange, type Inventory } from './sync_inventory';

export interface ComparisonOptions {
  /** Goes into each digest, so that rows count as changed when their pipeline has. */
  seed: number;
  /** How the ids of new rows with no key start. Unset, nothing is recorded or sent, and examples are kept. */
  idPrefix?: string;
  /** How many rows will come. */
  rows: number;
  /** The entries of files that have not changed, and are not read. */
  unread: EntryRange[];
}

/** Rows to send, as `EncodedRows` has them. */
export interface Sends {
  bytes: Uint8Array;
  ends: Uint32Array;
  /** For each: its offset in its block, `Kind.created` or `Kind.updated`, and its entry or -1. */
  offsets: Uint32Array;
  kinds: Uint8Array;
  entries: Int32Array;
}

export interface ComparedBlock extends PackedRows {
  sends?: Sends;
  /** It has rows whose documents no sync wrote, and that needed no sending. */
  adopts: boolean;
}

export interface Compared {
  /** The rows that need no sending, or all rows where nothing is sent. */
  counts: { created: number; updated: number; existing: number };
  /** The offsets of rows whose key an earlier row has. */
  repeated: number[];
  /** New rows that equal a document that no sync wrote, under another id. */
  twins: number;
  examples: Array<{ row: number; id?: string; document: string }>;
  blocks: ComparedBlock[];
  transfer: ArrayBuffer[];
}

const [OPENING, CLOSING] = [Buffer.from('{"index":{"_id":"'), Buffer.from('"}}\n')];
/** A block ends early when this much waits for it to be stored. */
const SEND_BYTES = 4 * 1024 * 1024;
const EXAMPLES = 5;
const EXAMPLE_BYTES = 256 * 1024;

/** The rows of one block that need sending. */
class Outbox {
  length = 0;
  private bytes = Buffer.allocUnsafeSlow(2 * SEND_BYTES);
  private lists = Outbox.noLists();

  private static noLists() {
    return { ends: [], offsets: [], kinds: [], entries: [] } as Record<
      Exclude<keyof Sends, 'bytes'>,
      number[]
    >;
  }

  /** The row's id is the end of the block's ids, from `idFrom` on. */
  add(block: BlockWriter, idFrom: number, document: Uint8Array, kind: number, entry: number): void {
    const needed = this.length + OPENING.length + block.idsEnd - idFrom + CLOSING.length + document.length;
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.bytes.subarray(0, this.length)], needed);
    const { bytes, lists } = this;
    let at = this.length;
    for (let n = 0; n < OPENING.length; n++) bytes[at++] = OPENING[n];
    for (let n = idFrom; n < block.idsEnd; n++) bytes[at++] = block.ids[n];
    for (let n = 0; n < CLOSING.length; n++) bytes[at++] = CLOSING[n];
    bytes.set(document, at);
    lists.ends.push((this.length = needed));
    lists.offsets.push(block.rows);
    lists.kinds.push(kind);
    lists.entries.push(entry);
  }

  take(): Sends | undefined {
    if (this.length === 0) return undefined;
    const { ends, offsets, kinds, entries } = this.lists;
    const bytes = new Uint8Array(this.bytes.subarray(0, this.length));
    this.length = 0;
    this.lists = Outbox.noLists();
    return {
      bytes,
      ends: new Uint32Array(ends),
      offsets: new Uint32Array(offsets),
      kinds: new Uint8Array(kinds),
      entries: new Int32Array(entries),
    };
  }
}

export class Comparison {
  private readonly block = new BlockWriter();
  private readonly outbox = new Outbox();
  private readonly digest = new Int32Array(2);
  private readonly code = new Int32Array(2);
  /** With a key: the ids that are new. */
  private readonly added: HashSet;
  /** The first unmatched entry with each digest, and each entry's next. With a key, only those of others. */
  private equals?: { first: EntryIndex; next: Int32Array };
  private readonly hasOthers: boolean;
  private readonly newIds = { prefix: 0, number: 0 };
  /** Rows mostly keep their order, so the entry after the last match is tried first. */
  private expected = 0;
  private adopts = false;
  private readonly examples: Record<number, number> = { [Kind.created]: 0, [Kind.updated]: 0 };
  private result = Comparison.noResult();

  constructor(
    private readonly inventory: Inventory,
    private readonly options: ComparisonOptions,
  ) {
    const { flags, count, coder } = inventory;
    for (let entry = 0; entry < count; entry++) flags[entry] &= ~(Flag.matched | Flag.kept);
    for (const { from, to } of options.unread)
      for (let entry = from; entry < to; entry++) flags[entry] |= Flag.matched;
    this.added = new HashSet(options.rows);
    this.hasOthers = inventory.census({ from: 0, to: count }).others > 0;
    if (!(coder instanceof NumberedIds)) return;
    inventory.releaseIndex();
    this.newIds.prefix = coder.prefix(options.idPrefix ?? '');
  }

  private static noResult(): Compared {
    const counts = { created: 0, updated: 0, existing: 0 };
    return { counts, repeated: [], twins: 0, examples: [], blocks: [], transfer: [] };
  }

  /** Takes a file's next rows: bulk lines with a key, and bare documents with none. */
  add({ bytes, ends, refused, firstRow }: Pick<Chunk, 'bytes' | 'ends' | 'refused' | 'firstRow'>): Compared {
    const { block, inventory } = this;
    const [buffer, view] = [bufferOf(bytes), viewOf(bytes)];
    for (let offset = 0, from = 0; offset < ends.length; from = ends[offset++]) {
      if (from === ends[offset]) block.endRow(Kind.none);
      else if (inventory.options.byContent) this.addByContent(bytes, view, from, ends[offset]);
      else if (!this.addByKey(bytes, buffer, view, from, ends[offset])) {
        this.result.repeated.push(block.first + block.rows - firstRow);
        block.endRow(Kind.none);
      }
      if (block.full || this.outbox.length >= SEND_BYTES) this.endBlock();
    }
    for (const { id } of refused) {
      const entry = id === undefined ? NOT_FOUND : inventory.find(idText({ _id: id }));
      if (entry !== NOT_FOUND) inventory.flags[entry] |= Flag.kept;
    }
    release(bytes);
    return this.takeResult();
  }

  endFile(): Compared {
    if (this.block.rows > 0) this.endBlock();
    this.block.first = 0;
    return this.takeResult();
  }

  close(): void {
    this.added.release();
    this.equals?.first.release();
    if (this.equals) release(this.equals.next);
  }

  private takeResult(): Compared {
    const { result } = this;
    this.result = Comparison.noResult();
    return result;
  }

  /** False if an earlier row has the same key. */
  private addByKey(bytes: Uint8Array, buffer: Buffer, view: DataView, from: number, to: number): boolean {
    const { inventory, block, code } = this;
    const idFrom = block.idsEnd;
    let lineEnd = from + OPENING.length;
    let escaped = false;
    for (; bytes[lineEnd] !== LF; lineEnd++) escaped ||= bytes[lineEnd] === BACKSLASH;
    if (escaped) {
      // JSON has several spellings for one character, and the inventory knows one.
      const id = Buffer.from(idText(JSON.parse(buffer.toString('utf8', from, lineEnd)).index));
      inventory.coder.encode(id, viewOf(id), 0, id.length, code);
      block.writeId(id, 0, id.length);
    } else {
      inventory.coder.encode(buffer, view, from + OPENING.length, lineEnd + 1 - CLOSING.length, code);
      block.writeId(bytes, from + OPENING.length, lineEnd + 1 - CLOSING.length);
    }
    const entry = this.isExpected(ID, code) ? this.expected : inventory.byId.find(code[0], code[1]);
    if (entry === NOT_FOUND ? !this.added.add(code[0], code[1]) : inventory.flags[entry] & Flag.matched) {
      block.idsEnd = idFrom;
      return false;
    }
    hash64(view, lineEnd + 1, to - 1, this.options.seed, this.digest);
    if (entry === NOT_FOUND && this.hasOthers && this.findEqual() !== NOT_FOUND) this.result.twins++;
    this.endRow(entry, idFrom, bytes, lineEnd + 1, to);
    return true;
  }

  private addByContent(bytes: Uint8Array, view: DataView, from: number, to: number): void {
    const { inventory, block, newIds } = this;
    const ids = inventory.coder as NumberedIds;
    const idFrom = block.idsEnd;
    hash64(view, from, to - 1, this.options.seed, this.digest);
    const { expected } = this;
    const inOrder =
      this.isExpected(DIGEST, this.digest) && this.isFree(expected) && inventory.isOwn(expected);
    const entry = inOrder ? expected : this.findEqual();
    if (entry === NOT_FOUND) ids.write(newIds.prefix, newIds.number++, block);
    else ids.write(inventory.words[entry * STRIDE + ID], inventory.words[entry * STRIDE + ID + 1], block);
    this.endRow(entry, idFrom, bytes, from, to);
  }

  private isExpected(word: number, pair: Int32Array): boolean {
    const { words, count } = this.inventory;
    const at = this.expected * STRIDE + word;
    return this.expected < count && words[at] === pair[0] && words[at + 1] === pair[1];
  }

  private isFree(entry: number): boolean {
    const flags = this.inventory.flags[entry];
    return !(flags & Flag.matched) && (!(flags & Flag.absent) || this.inventory.isOwn(entry));
  }

  /** An unmatched entry with the current row's digest. A sync's own come first. */
  private findEqual(): number {
    const { first, next } = (this.equals ??= this.indexDigests());
    const head = first.find(this.digest[0], this.digest[1]);
    let entry = head;
    while (entry !== NOT_FOUND && !this.isFree(entry)) {
      if (next[entry] === 0) return (entry === head || first.put(entry), NOT_FOUND);
      entry = next[entry] - 1;
    }
    if (entry !== head) first.put(entry);
    return entry;
  }

  private indexDigests(): NonNullable<Comparison['equals']> {
    const { inventory } = this;
    const { byContent } = inventory.options;
    const first = new EntryIndex(inventory, STRIDE, DIGEST, byContent ? inventory.count : 0);
    // Only equal rows touch it.
    const next = new Int32Array(inventory.count);
    for (const own of byContent ? [false, true] : [false]) {
      for (let entry = inventory.count - 1; entry >= 0; entry--) {
        if (inventory.isOwn(entry) !== own || !this.isFree(entry)) continue;
        const following = first.put(entry);
        if (following !== NOT_FOUND) next[entry] = following + 1;
      }
    }
    return { first, next };
  }

  /** The row's id is in the block from `idFrom` on, and its document is `bytes` from `from` to `to`. */
  private endRow(entry: number, idFrom: number, bytes: Uint8Array, from: number, to: number): void {
    const { inventory, block, digest } = this;
    const { words, flags } = inventory;
    const { generation } = inventory.options;
    const { counts } = this.result;
    let kind: number = Kind.created;
    if (entry !== NOT_FOUND) {
      const state = (flags[entry] |= Flag.matched);
      const at = entry * STRIDE + DIGEST;
      const old = inventory.tag(entry);
      const mine = generationOf(old) === generation ? kindOf(old) : Kind.none;
      this.expected = entry + 1;
      if (!(state & (Flag.absent | Flag.stale)) && words[at] === digest[0] && words[at + 1] === digest[1]) {
        if (mine === Kind.created) counts.created++;
        else if (mine === Kind.updated) counts.updated++;
        else counts.existing++;
        const own = kindOf(old) !== Kind.other;
        this.adopts ||= !own;
        return block.endRow(own ? old : tagOf(generation, Kind.found), digest[0], digest[1]);
      }
      if (!(state & Flag.absent) && mine !== Kind.created) kind = Kind.updated;
    }
    const document = bytes.subarray(from, to);
    if (this.options.idPrefix === undefined) this.note(kind, idFrom, document);
    else this.outbox.add(block, idFrom, document, kind, entry);
    block.endRow(tagOf(generation, kind), digest[0], digest[1]);
  }

  private note(kind: number, idFrom: number, document: Uint8Array): void {
    const { block, result } = this;
    result.counts[kind === Kind.created ? 'created' : 'updated']++;
    if (document.length > EXAMPLE_BYTES || this.examples[kind]++ >= EXAMPLES) return;
    result.examples.push({
      row: block.first + block.rows,
      id: kind === Kind.updated ? block.ids.toString('utf8', idFrom, block.idsEnd) : undefined,
      document: bufferOf(document).toString().trimEnd(),
    });
  }

  private endBlock(): void {
    if (this.options.idPrefix === undefined) return this.block.skip();
    const sends = this.outbox.take();
    this.result.blocks.push({ ...this.block.take(), sends, adopts: this.adopts });
    if (sends) this.result.transfer.push(sends.bytes.buffer as ArrayBuffer);
    this.adopts = false;
  }
}
