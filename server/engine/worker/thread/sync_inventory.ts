/** Every document of an index in memory: what the ledger recorded, corrected by what the index says. */
import { bufferOf, viewOf } from '../../basics/bytes';
import { release } from '../../basics/release';
import {
  eachDocument,
  generationOf,
  idText,
  Kind,
  kindOf,
  tagOf,
  withRows,
  type UnpackedRows,
} from '../../ledger/sync_block';
import type { PackedRows, SyncBlockRecord } from '../../ledger/sync_records';
import { replaceSources } from '../../opensearch/source_checksums';
import { EntryIndex, hash64, NOT_FOUND } from './sync_hash';
import { HashedIds, IdList, NumberedIds } from './sync_ids';

/** An entry's words: two that stand for its id, two of its digest, and its tag. */
export const [ID, DIGEST, TAG, STRIDE] = [0, 2, 4, 5];

export const Flag = {
  /** The index lacks the document. */
  absent: 1,
  /** It was read from the index. */
  read: 2,
  /** Something other than a sync has changed it. */
  edited: 4,
  /** An unfinished pass wrote it. */
  claimed: 8,
  /** Its content is not that of its digest. */
  stale: 16,
  /** A row of the source stands for it. */
  matched: 32,
  /** Its row was rejected, so it stays as it is. */
  kept: 64,
} as const;

export interface InventoryOptions {
  /** Rows have no key, and are matched by their digests. */
  byContent: boolean;
  /** The generation of the run at work, and those that were undone. */
  generation: number;
  undone: number[];
  /** See `StoredInventory`. */
  transformed: boolean;
  /** How many documents the ledger and the index have. */
  recorded: number;
  present: number;
}

export interface HitOptions {
  /** Documents that were written no later than this are taken to be as they were recorded. */
  trustedUpTo: number;
  /** The same goes for those of this generation, which the index has transformed. */
  trustedGeneration?: number;
  /** This is not the index that was recorded, so a key alone does not show whose document it is. */
  strange: boolean;
}

/** Of consecutive entries. `created` and `updated` are by the run at work. */
export interface Census {
  own: number;
  others: number;
  missing: number;
  edited: number;
  /** Entries that are not as the ledger's inventory has them, for any reason. */
  altered: number;
  created: number;
  updated: number;
  /** Own documents that an unfinished pass created. */
  claimedNew: number;
}

export interface EntryRange {
  from: number;
  to: number;
}

interface InventoryHit {
  _id: string;
  _routing?: string;
  _seq_no: number;
  _source: [low: number, high: number];
}

export class Inventory {
  count = 0;
  words: Int32Array;
  flags: Uint8Array;
  readonly ids = new IdList();
  readonly coder: HashedIds | NumberedIds;
  private index?: EntryIndex;
  private readonly code = new Int32Array(2);
  private readonly undone: Set<number>;

  constructor(readonly options: InventoryOptions) {
    // Memory that is never touched costs nothing, and growing would need it twice.
    const capacity = options.recorded + options.present + 1024;
    this.words = new Int32Array(capacity * STRIDE);
    this.flags = new Uint8Array(capacity);
    this.coder = options.byContent ? new NumberedIds() : new HashedIds();
    this.undone = new Set(options.undone.map((generation) => tagOf(generation, Kind.created)));
  }

  tag(entry: number): number {
    return this.words[entry * STRIDE + TAG];
  }

  isOwn(entry: number): boolean {
    return kindOf(this.tag(entry)) !== Kind.other;
  }

  /** Built at its first use: an untouched index whose rows keep their order needs none. */
  get byId(): EntryIndex {
    if (this.index) return this.index;
    const index = new EntryIndex(this, STRIDE, ID, this.count);
    for (let entry = 0; entry < this.count; entry++) index.put(entry);
    return (this.index = index);
  }

  releaseIndex(): void {
    this.index?.release();
    this.index = undefined;
  }

  find(id: string): number {
    const bytes = Buffer.from(id);
    return this.findAt(bytes, viewOf(bytes), 0, bytes.length);
  }

  /** Returns the new entries, and whether some documents are left out because they were undone. */
  addRecorded(block: PackedRows): EntryRange & { undone: boolean } {
    return withRows(block, (rows) => this.addRows(rows));
  }

  private addRows(rows: UnpackedRows): EntryRange & { undone: boolean } {
    const { digests, tags, ids } = rows;
    const view = viewOf(ids);
    const result = { from: this.count, to: 0, undone: false };
    eachDocument(rows, (offset, from, to) => {
      if (this.undone.size > 0 && this.undone.has(tags[offset])) return void (result.undone = true);
      this.coder.encode(ids, view, from, to, this.code);
      this.append(digests[offset * 2], digests[offset * 2 + 1], tags[offset]);
      this.ids.add(ids, from, to);
    });
    return { ...result, to: this.count };
  }

  /** Takes the text of a search's reply. */
  addHits(reply: string, options: HitOptions): { hits: number; lastSeqNo: number } {
    const digest = new Int32Array(2);
    const withDigests = replaceSources(reply, (view, from, to) => {
      hash64(view, from, to, 0, digest);
      return `"_source":[${digest[0]},${digest[1]}]`;
    });
    const hits: InventoryHit[] = JSON.parse(withDigests).hits.hits;
    for (const hit of hits) this.addHit(hit, options);
    return { hits: hits.length, lastSeqNo: hits.at(-1)?._seq_no ?? -1 };
  }

  /** Takes a block of a pass that never ended. Its rows count where the index shows that they were written. */
  addClaims(block: SyncBlockRecord): void {
    withRows(block, (rows) => this.claim(block, rows));
  }

  private claim(block: SyncBlockRecord, rows: UnpackedRows): void {
    const { digests, tags, ids } = rows;
    const view = viewOf(ids);
    const { words, flags } = this;
    eachDocument(rows, (offset, from, to) => {
      const tag = tags[offset];
      if (generationOf(tag) !== block.generation || this.undone.has(tag)) return;
      const entry = this.findAt(ids, view, from, to);
      if (entry === NOT_FOUND || !(flags[entry] & Flag.read)) return;
      const at = entry * STRIDE;
      const equal =
        words[at + DIGEST] === digests[offset * 2] && words[at + DIGEST + 1] === digests[offset * 2 + 1];
      // Nobody else makes the ids of rows with no key, and a transformed document cannot be recognised.
      const byIdAlone = kindOf(tag) === Kind.created && (!block.keyed || this.options.transformed);
      if (!equal && !byIdAlone) return;
      if (this.tag(entry) !== tag || flags[entry] & Flag.edited) flags[entry] |= Flag.claimed;
      words[at + TAG] = tag;
      if (flags[entry] & Flag.stale) return;
      if (equal || this.options.transformed) flags[entry] &= ~Flag.edited;
      else flags[entry] |= Flag.edited;
    });
  }

  census({ from, to }: EntryRange): Census {
    const census = {
      own: 0,
      others: 0,
      missing: 0,
      edited: 0,
      altered: 0,
      created: 0,
      updated: 0,
      claimedNew: 0,
    };
    const [created, updated] = [Kind.created, Kind.updated].map((kind) =>
      tagOf(this.options.generation, kind),
    );
    for (let entry = from; entry < to; entry++) {
      const flags = this.flags[entry];
      const tag = this.tag(entry);
      if (flags & (Flag.absent | Flag.edited | Flag.claimed)) census.altered++;
      if (kindOf(tag) === Kind.other) census.others += Number(!(flags & Flag.absent));
      else if (flags & Flag.absent) census.missing++;
      else {
        census.own++;
        if (flags & Flag.edited) census.edited++;
        if (flags & Flag.claimed && kindOf(tag) === Kind.created) census.claimedNew++;
        if (tag === created) census.created++;
        if (tag === updated) census.updated++;
      }
    }
    return census;
  }

  /** The rows of a recorded block whose documents are missing or edited. */
  faultsIn(block: PackedRows): Array<{ row: number; id: string; missing: boolean }> {
    return withRows(block, (rows) => this.faultsAmong(block.first, rows));
  }

  private faultsAmong(first: number, rows: UnpackedRows): ReturnType<Inventory['faultsIn']> {
    const view = viewOf(rows.ids);
    const faults: ReturnType<Inventory['faultsIn']> = [];
    eachDocument(rows, (offset, from, to) => {
      if (this.undone.has(rows.tags[offset])) return;
      const flags = this.flags[this.findAt(rows.ids, view, from, to)];
      if (!(flags & (Flag.absent | Flag.edited))) return;
      const id = rows.ids.toString('utf8', from, to);
      faults.push({ row: first + offset, id, missing: (flags & Flag.absent) !== 0 });
    });
    return faults;
  }

  close(): void {
    this.ids.close();
    this.releaseIndex();
    release(this.words);
  }

  private findAt(bytes: Buffer, view: DataView, from: number, to: number): number {
    this.coder.encode(bytes, view, from, to, this.code);
    return this.byId.find(this.code[0], this.code[1]);
  }

  private addHit(hit: InventoryHit, { trustedUpTo, trustedGeneration, strange }: HitOptions): void {
    const [low, high] = hit._source;
    const id = Buffer.from(idText(hit));
    const entry = this.findAt(id, viewOf(id), 0, id.length);
    if (entry === NOT_FOUND) {
      this.append(low, high, Kind.other);
      this.flags[this.count - 1] = Flag.read;
      return this.ids.add(id, 0, id.length);
    }
    const { words, flags } = this;
    const at = entry * STRIDE;
    flags[entry] = (flags[entry] | Flag.read) & ~Flag.absent;
    if (words[at + DIGEST] === low && words[at + DIGEST + 1] === high) return;
    if (hit._seq_no <= trustedUpTo || generationOf(this.tag(entry)) === trustedGeneration) return;
    flags[entry] |= Flag.edited;
    if (strange) words[at + TAG] = Kind.other;
    // With no key, only the recorded digest leads from a row to its document.
    if (this.options.byContent && this.isOwn(entry)) flags[entry] |= Flag.stale;
    else words.set(hit._source, at + DIGEST);
  }

  /** Its id is the one last encoded. */
  private append(low: number, high: number, tag: number): void {
    if (this.count === this.flags.length) this.grow();
    const { words, code } = this;
    const at = this.count * STRIDE;
    words[at + ID] = code[0];
    words[at + ID + 1] = code[1];
    words[at + DIGEST] = low;
    words[at + DIGEST + 1] = high;
    words[at + TAG] = tag;
    this.index?.put(this.count);
    this.count++;
  }

  private grow(): void {
    const { words, flags } = this;
    this.words = new Int32Array(words.length * 2);
    this.flags = new Uint8Array(flags.length * 2);
    bufferOf(words).copy(bufferOf(this.words));
    this.flags.set(flags);
    release(words);
  }
}
