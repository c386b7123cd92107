/** The ledger's account of one synced index. */
import { keyName } from '../../../common/keys';
import type { Json } from '../../../common/plan';
import { slices } from '../basics/batching';
import { digest } from '../basics/digest';
import type { IndexState } from '../opensearch/index_probe';
import type { Ledger, Versioned } from './ledger';
import {
  partKey,
  syncRecordId,
  type StoredInventory,
  type SyncBlockRecord,
  type SyncGenerationRecord,
  type SyncNameRecord,
  type SyncPageRecord,
  type SyncPart,
  type SyncRecord,
} from './sync_records';

const ROWS_AT_ONCE = 50_000;
const BLOCKS_AT_ONCE = 10;
const PAGE_CHARACTERS = 400_000;
/** Under OpenSearch's limit for one `terms` query. */
const TERMS_AT_ONCE = 50_000;

/** How many characters of a generated id name its `SyncRecord`. */
export const SYNC_IDENTITY_LENGTH = 6;

/** A block that the ledger lacks is unset. */
export interface PartBlock {
  part: SyncPart;
  block?: SyncBlockRecord;
}

export async function readName(ledger: Ledger, name: string): Promise<Versioned<SyncNameRecord>> {
  const id = syncRecordId.name(name);
  return (await ledger.read<SyncNameRecord>(id)) ?? { id, record: { kind: 'sync_name', built: [] } };
}

/** `change` gives false to leave the record as it is. Returns whether it was changed. */
export async function changeName(
  ledger: Ledger,
  name: string,
  change: (record: SyncNameRecord) => unknown,
): Promise<boolean> {
  for (;;) {
    const stored = await readName(ledger, name);
    if ((await change(stored.record)) === false) return false;
    if (await ledger.tryWrite(stored)) return true;
  }
}

export async function forgetName(ledger: Ledger, name: string): Promise<void> {
  await ledger.refresh();
  await ledger.remove([{ term: { id: syncRecordId.name(name) } }]);
}

/** The files that the index is synced to, and with which key. A copy is recognised by its size and its rows. */
export async function syncedFiles(ledger: Ledger, name: string, now: IndexState) {
  const { record, parts } = await SyncState.read(
    ledger,
    await SyncState.homeOf(ledger, name, now.indices[0].name),
  );
  const isHere = Object.keys(record.inventory?.seqNos ?? {}).some((shard) => shard in now.seqNos);
  const marks = new Set(
    parts.flatMap(({ file, rows }) => (isHere && file ? [file.location, `${file.bytes} ${rows}`] : [])),
  );
  return {
    isHere,
    key: keyName(record.inventory?.key ?? []),
    has: (location: string, bytes: number, rows: number) =>
      marks.has(location) || marks.has(`${bytes} ${rows}`),
  };
}

export class SyncState {
  /** What the last finished pass recorded. */
  parts: SyncPart[] = [];

  private constructor(
    private readonly ledger: Ledger,
    private readonly stored: Versioned<SyncRecord>,
  ) {}

  /** An index that no sync knows goes by its alias's record: it may be a copy of what the alias led to before. */
  static async homeOf(ledger: Ledger, name: string, index: string): Promise<string> {
    const [own, alias] = await Promise.all([readName(ledger, index), readName(ledger, name)]);
    return own.record.home ?? alias.record.home ?? index;
  }

  static async read(ledger: Ledger, index: string): Promise<SyncState> {
    const id = syncRecordId.sync(index);
    // An id starts with a letter, so that it never looks like a command-line option.
    const identity = `s${digest(index)}`.slice(0, SYNC_IDENTITY_LENGTH);
    const blank: SyncRecord = { kind: 'sync', index, identity, passes: 0, undone: [] };
    const state = new SyncState(ledger, (await ledger.read<SyncRecord>(id)) ?? { id, record: blank });
    const { pass = 0, pages = 0 } = state.record.inventory ?? {};
    const reads = Array.from({ length: pages }, (_, page) =>
      ledger.read<SyncPageRecord>(syncRecordId.page(index, pass, page)),
    );
    state.parts = (await Promise.all(reads)).flatMap((page) => page?.record.parts ?? []);
    return state;
  }

  get record(): SyncRecord {
    return this.stored.record;
  }

  /** A pass has begun since the inventory was stored. */
  get unfinished(): boolean {
    return this.record.passes > (this.record.inventory?.pass ?? 0);
  }

  save(): Promise<void> {
    return this.ledger.write(this.stored);
  }

  /** A run that goes on keeps its generation, unless another has changed the index since. */
  generationOf(run: string): number {
    const { latest, passes } = this.record;
    return latest?.run === run ? latest.generation : passes + 1;
  }

  async readGeneration(generation: number): Promise<SyncGenerationRecord | undefined> {
    const id = syncRecordId.generation(this.record.index, generation);
    return (await this.ledger.read<SyncGenerationRecord>(id))?.record;
  }

  /** Call it before a run changes the index. */
  async beginGeneration(run: string, generation: number, swap?: SyncGenerationRecord['swap']): Promise<void> {
    const { index, latest } = this.record;
    const known = latest?.generation === generation;
    if (known && !swap) return;
    const previous = known ? (await this.readGeneration(generation))?.previous : latest;
    const record: SyncGenerationRecord = { kind: 'sync_generation', index, generation, run, previous, swap };
    await this.ledger.put(syncRecordId.generation(index, generation), record);
    this.record.latest = { generation, run };
    this.record.passes = Math.max(this.record.passes, generation);
    await this.save();
  }

  /** The blocks of these parts in order, a few at a time. The next few are on their way meanwhile. */
  async *blocks(parts = this.parts): AsyncIterable<PartBlock[]> {
    const wanted = parts.flatMap((part) => Array.from({ length: part.blocks }, (_, n) => ({ part, n })));
    const read = async ({ part, n }: (typeof wanted)[number]): Promise<PartBlock> => {
      const found = await this.ledger.read<SyncBlockRecord>(syncRecordId.block(this.record.index, part, n));
      return { part, block: found?.record };
    };
    let earlier: Promise<PartBlock[]> | undefined;
    for (const some of slices(wanted, ROWS_AT_ONCE, ({ part }) => part.rows / part.blocks)) {
      const next = Promise.all(some.map(read));
      next.catch(() => undefined); // It is awaited in its turn.
      if (earlier) yield await earlier;
      earlier = next;
    }
    if (earlier) yield await earlier;
  }

  /** The blocks of the passes that never ended, oldest pass first. */
  async *unfinishedBlocks(): AsyncIterable<SyncBlockRecord[]> {
    if (!this.unfinished) return;
    await this.ledger.refresh();
    const filter = this.filter(['sync_block'], { gt: this.record.inventory?.pass ?? 0 });
    for (let after: unknown[] | undefined; ;) {
      const page = { size: BLOCKS_AT_ONCE, sort: ['pass', 'id'], search_after: after };
      const { records } = await this.ledger.search<SyncBlockRecord>(filter, page);
      const last = records.at(-1);
      if (!last) return;
      yield records.map(({ record }) => record);
      after = [last.record.pass, last.id];
    }
  }

  /** Makes these parts the inventory in one write, and removes the records that it has no use for. */
  async commit(parts: SyncPart[], inventory: Omit<StoredInventory, 'pages'>): Promise<void> {
    const { index } = this.record;
    const { pass } = inventory;
    const pages = [...slices(parts, PAGE_CHARACTERS, (part) => JSON.stringify(part).length)];
    await Promise.all(
      pages.map((some, page) => {
        const record: SyncPageRecord = { kind: 'sync_page', index, pass, parts: some };
        return this.ledger.write({ id: syncRecordId.page(index, pass, page), record });
      }),
    );
    this.record.inventory = { ...inventory, pages: pages.length };
    delete this.record.removing;
    await this.save();
    this.parts = parts;
    if (pass > 1) await this.sweep(pass);
  }

  /** For an index that has been deleted. */
  async forget(): Promise<void> {
    await this.ledger.refresh();
    const kinds = ['sync', 'sync_generation', 'sync_page', 'sync_block'];
    await this.ledger.remove([{ terms: { kind: kinds } }, { term: { index: this.record.index } }]);
  }

  private async sweep(pass: number): Promise<void> {
    const live = this.parts.filter((part) => part.pass < pass).map(partKey);
    const kept = Array.from({ length: Math.ceil(live.length / TERMS_AT_ONCE) }, (_, n) => ({
      terms: { identity: live.slice(n * TERMS_AT_ONCE, (n + 1) * TERMS_AT_ONCE) },
    }));
    await this.ledger.refresh();
    await this.ledger.remove([
      ...this.filter(['sync_block', 'sync_page'], { lt: pass }),
      { bool: { must_not: kept } },
    ]);
  }

  private filter(kinds: string[], passes: Json): Json[] {
    return [{ terms: { kind: kinds } }, { term: { index: this.record.index } }, { range: { pass: passes } }];
  }
}
