/** The ledger's account of one file's content in one index: its load record, its lease and its blocks. */
import { setImmediate as nextTurn } from 'timers/promises';
import { rowId } from '../documents/ids';
import type { SeqNos, IdLookup, IndexProbe, IndexState } from '../opensearch/probe';
import { Block, BLOCK_ROWS, isIn, isRejected, State } from './block';
import type { Versioned, Ledger } from './ledger';
import { isAlive } from './liveness';
import { recordId, type BlockRecord, type LoadRecord, type RunRecord } from './records';

/** The states of this many rows are in memory at once. */
export const ROWS_AT_ONCE = 500_000;

/** Blocks with ids are large, so few of them are fetched at once. */
const READ_AHEAD = { derivedIds: 100, columnIds: 8 };

export class LoadState {
  private readonly stored = new WeakMap<Block, Versioned<BlockRecord>>();
  /** Nothing is stored under this load yet, so there is nothing to read. */
  private blank: boolean;

  constructor(
    private readonly ledger: Ledger,
    readonly held: Versioned<LoadRecord>,
  ) {
    this.blank = !held.version;
  }

  static async read(ledger: Ledger, id: string): Promise<LoadState | undefined> {
    const held = await ledger.read<LoadRecord>(id);
    return held && new LoadState(ledger, held);
  }

  get record(): LoadRecord {
    return this.held.record;
  }

  /** Whether the rows went to an index that is still behind the target's name. */
  belongsTo({ indices }: Pick<IndexState, 'indices'>): boolean {
    return indices.some(({ uuid }) => this.record.uuids.includes(uuid));
  }

  /** Whether another run that is still alive has the lease. */
  async isBusy(me: string): Promise<boolean> {
    const holder = this.record.open?.run;
    if (holder === undefined || holder === me) return false;
    const run = await this.ledger.read<RunRecord>(recordId.run(holder));
    return run !== undefined && isAlive(run.record);
  }

  /** Takes the lease. False when someone else has written the record since it was read. */
  lease(run: string, since: SeqNos, reach: number): Promise<boolean> {
    this.record.open = { run, since, reach };
    return this.ledger.tryWrite(this.held);
  }

  release(): Promise<void> {
    delete this.record.open;
    return this.ledger.write(this.held);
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
    const id = recordId.block(this.held.id, number);
    const found = this.blank ? undefined : await this.ledger.read<BlockRecord>(id);
    const first = number * BLOCK_ROWS;
    const current = found?.record.epoch === epoch ? found.record : undefined;
    const block = new Block(first, Math.min(BLOCK_ROWS, rows - first), current);
    this.stored.set(block, found ?? ({ id } as Versioned<BlockRecord>));
    return block;
  }

  async *blocks(toRow = this.record.rows): AsyncIterable<Block> {
    const step =
      BLOCK_ROWS * (this.record.idField === undefined ? READ_AHEAD.derivedIds : READ_AHEAD.columnIds);
    const end = Math.min(toRow, this.record.rows);
    for (let from = 0; from < end; from += step) {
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
    const held = this.stored.get(block) as Versioned<BlockRecord>;
    held.record = block.toRecord(this.record.epoch);
    return this.ledger.write(held);
  }

  /**
   * Asks the index about the rows that the open lease may have sent without recording an answer, and corrects
   * the block in memory. Returns whether it changed.
   */
  async settleBlock(block: Block, probe: IndexProbe, now: IndexState): Promise<boolean> {
    const { open, runs, idField } = this.record;
    if (!open || block.first >= open.reach) return false;
    const unanswered = block.offsets(
      idField === undefined
        ? (state) => state === State.absent || isRejected(state)
        : (state) => state === State.creating || state === State.updating,
    );
    const written = await probe.writtenSince(this.idsAt(block, unanswered), open.since, now);
    const landed = unanswered.filter((offset) => written.has(this.idAt(block, offset)));
    for (const offset of landed) {
      const state = block.states[offset] === State.updating ? State.updated : State.created;
      block.set(offset, state, runs.indexOf(open.run));
    }
    return landed.length > 0;
  }

  /** Records what a dead run had sent. Do it before taking its lease over. */
  async settle(probe: IndexProbe, now: IndexState): Promise<void> {
    for await (const block of this.blocks(this.record.open?.reach ?? 0)) {
      if (await this.settleBlock(block, probe, now)) await this.save(block);
    }
  }

  /** The offsets of rows that the block says are in, and that the index lacks. */
  async missingFrom(block: Block, presence: IdLookup): Promise<number[]> {
    const recorded = block.offsets(isIn);
    const ids = this.idsAt(block, recorded);
    const present = await presence(ids);
    return recorded.filter((_, n) => !present.has(ids[n]));
  }
}
