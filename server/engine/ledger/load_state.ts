/** The ledger's account of one file's content in one index: its load record, its lease and its blocks. */
import { setImmediate as nextTurn } from 'timers/promises';
import { appended } from '../basics/collections';
import { rowId } from '../documents/ids';
import { Problem } from '../../../common/problem';
import type { IdLookup, IndexState, ProbedIndex, SeqNos } from '../opensearch/index_probe';
import { Block, BLOCK_ROWS, isIn, isRejected, State, storedSeqNo } from './block';
import { changeBy, KeyHistory } from './key_history';
import type { Versioned, Ledger } from './ledger';
import { livingRun } from './liveness';
import { recordId, type BlockRecord, type LoadRecord } from './records';

/** The states of this many rows are in memory at once. */
export const ROWS_AT_ONCE = 500_000;

/** A block has 16 bits for a row's writer. */
const MOST_WRITERS = 65_535;

/** Blocks with ids are large, so few of them are fetched at once. */
const READ_AHEAD = { derivedIds: 100, columnIds: 8 };

const storedBlocks = new WeakMap<Block, Versioned<BlockRecord>>();

export class LoadState {
  /** Nothing is stored under this load yet, so there is nothing to read. */
  private blank: boolean;

  constructor(
    private readonly ledger: Ledger,
    readonly stored: Versioned<LoadRecord>,
  ) {
    this.blank = !stored.version;
  }

  static async read(ledger: Ledger, id: string): Promise<LoadState | undefined> {
    const stored = await ledger.read<LoadRecord>(id);
    return stored && new LoadState(ledger, stored);
  }

  /** Every load whose record has this value in a field. */
  static async all(ledger: Ledger, field: string, value: string): Promise<LoadState[]> {
    return (await ledger.all<LoadRecord>('load', field, value)).map(
      (stored) => new LoadState(ledger, stored),
    );
  }

  get record(): LoadRecord {
    return this.stored.record;
  }

  /** Whether the rows went to an index that is still behind the name. If not, they may be in a copy of it. */
  belongsTo({ indices, closed }: IndexState): boolean {
    return [...indices, ...closed].some(({ uuid }) => this.record.uuids.includes(uuid));
  }

  /** A closed index that may hold its rows. */
  closedIndex({ closed }: IndexState) {
    return closed.find(({ uuid }) => this.record.uuids.includes(uuid));
  }

  /** Call it when rows were not found: they are not known to be missing if they may be in a closed index. */
  expectOpen(now: IndexState): void {
    const index = this.closedIndex(now);
    if (!index) return;
    const message = `The index ${index.name} is closed, and may hold rows of ${this.record.path}. Open it, and try again.`;
    throw new Problem('unavailable', { code: 'index_closed', message });
  }

  /** Whether another run that is still alive has the lease. */
  async isBusy(me: string): Promise<boolean> {
    return (await livingRun(this.ledger, this.record.open?.run, me)) !== undefined;
  }

  /** The run's position among the load's writers, where it is added if need be. */
  enrol(run: string): number {
    const { runs, path } = this.record;
    if (runs.includes(run)) return runs.indexOf(run);
    if (runs.length < MOST_WRITERS) return (this.record.runs = appended(runs, run)).length - 1;
    throw new Problem(
      'bad_source',
      `${path} has been loaded in ${MOST_WRITERS} runs, which is the limit. Start a new file.`,
    );
  }

  /** Takes the lease. False when someone else has written the record since it was read. */
  lease(run: string, since: SeqNos, reach: number): Promise<boolean> {
    Object.assign(this.record, { open: { run, since, reach }, holder: run });
    return this.ledger.tryWrite(this.stored);
  }

  release(): Promise<void> {
    delete this.record.open;
    delete this.record.holder;
    return this.ledger.write(this.stored);
  }

  idAt(block: Block, offset: number): string {
    return this.record.idField === undefined
      ? rowId(this.record.identity, block.first + offset)
      : block.ids[offset];
  }

  idsAt(block: Block, offsets: number[]): string[] {
    return offsets.map((offset) => this.idAt(block, offset));
  }

  /** The block that holds this row. */
  async blockOf(row: number): Promise<Block> {
    const { rows, epoch } = this.record;
    const number = Math.floor(row / BLOCK_ROWS);
    const id = recordId.block(this.stored.id, number);
    const found = this.blank ? undefined : await this.ledger.read<BlockRecord>(id);
    const first = number * BLOCK_ROWS;
    const current = found?.record.epoch === epoch ? found.record : undefined;
    const block = new Block(first, Math.min(BLOCK_ROWS, rows - first), current);
    storedBlocks.set(block, found ?? ({ id } as Versioned<BlockRecord>));
    return block;
  }

  /** The blocks that hold these rows. */
  async *blocks(toRow = this.record.rows, fromRow = 0): AsyncIterable<Block> {
    const step =
      BLOCK_ROWS * (this.record.idField === undefined ? READ_AHEAD.derivedIds : READ_AHEAD.columnIds);
    const end = Math.min(toRow, this.record.rows);
    for (let from = fromRow - (fromRow % BLOCK_ROWS); from < end; from += step) {
      const count = Math.ceil((Math.min(from + step, end) - from) / BLOCK_ROWS);
      const reads = Array.from({ length: count }, (_, n) => this.blockOf(from + n * BLOCK_ROWS));
      for (const block of await Promise.all(reads)) {
        if (block.first > 0) await nextTurn(); // Callers go through every row, on the host's thread.
        yield block;
      }
    }
  }

  /** From now on, blocks are read from the ledger. Call it when the first pass over a new file is done. */
  written(): void {
    this.blank = false;
  }

  save(block: Block): Promise<void> {
    const stored = storedBlocks.get(block) as Versioned<BlockRecord>;
    stored.record = block.toRecord(this.record.epoch);
    return this.ledger.write(stored);
  }

  /**
   * Asks the index about the rows that the open lease may have sent without recording an answer, and corrects
   * the block in memory. Returns whether it changed.
   */
  async settleBlock(block: Block, { probe, now }: ProbedIndex): Promise<boolean> {
    const { open, runs, idField } = this.record;
    if (!open || block.first >= open.reach) return false;
    const unanswered = block.offsets(
      idField === undefined
        ? (state) => state === State.absent || isRejected(state)
        : (state) => state === State.creating || state === State.updating,
    );
    const sent = unanswered.map((offset) => ({
      id: this.idAt(block, offset),
      checksum: idField === undefined ? undefined : block.checksums.at(offset),
    }));
    const own = await probe.ownWrites(sent, open.since, now);
    const landed = unanswered.filter((_, n) => own.has(sent[n].id));
    for (const offset of landed) {
      const state = block.states[offset] === State.updating ? State.updated : State.created;
      block.set(offset, state, runs.indexOf(open.run));
      const seqNo = own.get(this.idAt(block, offset));
      if (seqNo !== undefined) block.seqNos.set(offset, storedSeqNo(seqNo));
    }
    return landed.length > 0;
  }

  /** Records what a dead run had sent. Do it before taking its lease over. */
  async settle(index: ProbedIndex): Promise<void> {
    for await (const block of this.blocks(this.record.open?.reach ?? 0)) {
      if (await this.settleBlock(block, index)) await this.save(block);
    }
  }

  async historyIn(index: ProbedIndex): Promise<KeyHistory | undefined> {
    return this.record.idField === undefined ? undefined : KeyHistory.of(this.ledger, index);
  }

  /** Those of these offsets whose ids a change file has deleted. */
  async deletedAmong(block: Block, offsets: number[], index: ProbedIndex): Promise<Set<number>> {
    const history = offsets.length > 0 ? await this.historyIn(index) : undefined;
    const keys = await history?.read(this.idsAt(block, offsets));
    return new Set(keys ? offsets.filter((_, n) => keys[n].record.changes.at(-1)?.deleted) : []);
  }

  /** Takes these rows' orders and deletions out of their ids' history. */
  async forgetChanges(block: Block, offsets: number[], index: ProbedIndex): Promise<void> {
    const history = await this.historyIn(index);
    if (!history) return;
    const keyed = offsets.filter((offset) => block.ids[offset] !== '');
    await Promise.all(
      keyed.map((offset) =>
        history.forget(block.ids[offset], changeBy(this.stored.id, block.first + offset)),
      ),
    );
  }

  /** A superseded row gets another chance if its id has no document and no deletion, as when the winner was undone. */
  async reopenSuperseded(block: Block, index: ProbedIndex): Promise<void> {
    const superseded = block.offsets((state) => state === State.superseded);
    if (superseded.length === 0) return;
    const present = await index.probe.lookUpIn(index.now)(this.idsAt(block, superseded));
    const absent = superseded.filter((offset) => !present.has(this.idAt(block, offset)));
    const deleted = await this.deletedAmong(block, absent, index);
    for (const offset of absent) if (!deleted.has(offset)) block.set(offset, State.absent, 0);
    if (deleted.size < absent.length) await this.save(block);
  }

  /** The offsets of rows that the block says are in, and that the index lacks. */
  async missingFrom(block: Block, lookUp: IdLookup, toRow = Infinity): Promise<number[]> {
    const recorded = block.offsets((state, _, offset) => isIn(state) && block.first + offset < toRow);
    const ids = this.idsAt(block, recorded);
    const present = await lookUp(ids);
    return recorded.filter((_, n) => !present.has(ids[n]));
  }
}
