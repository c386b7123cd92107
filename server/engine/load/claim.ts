/** A run's hold on one content: which of its rows need sending, the lease to send them, and the proof. */
import { isIn, isRejected, State, type Block } from '../ledger/block';
import { LoadState } from '../ledger/load_state';
import { LeaseLost } from '../ledger/ledger';
import type { LoadRecord } from '../ledger/records';
import { sameSeqNos, type IdLookup, type IndexState } from '../opensearch/probe';
import type { LoadContext } from './context';
import { Tally } from '../runs/tally';
import { partPath, type Content } from './file_state';
import { disownOverwritten } from '../runs/removal';

/** How far the lease reaches past the rows being sent. After a crash, that many are looked up in the index. */
export const REACH_ROWS = 200_000;

const COUNTED_AS = {
  [State.created]: 'created',
  [State.updated]: 'updated',
  [State.existing]: 'existing',
} as const;

export class Claim {
  /** Whole blocks that hold all the rows to send. Unset when there are none. */
  wanted?: { from: number; to: number };
  /** The lease of a run that died. Rows within its reach may still be on their way. */
  inherited?: LoadRecord['open'];
  /** Some rows count as in on the ledger's word alone. */
  private trusted = false;
  private leased = false;
  private firstWanted?: Block;

  private constructor(
    readonly content: Content,
    readonly book: LoadState,
    private readonly context: LoadContext,
    private readonly before: IndexState,
  ) {}

  /** Undefined while another run has this content. */
  static async make(content: Content, context: LoadContext, before: IndexState): Promise<Claim | undefined> {
    const { run, plan, probe } = context;
    const fresh = (epoch: number): LoadRecord => ({
      kind: 'load',
      index: plan.index,
      identity: content.identity,
      idField: plan.id,
      path: partPath(content.file.entry, content.part),
      rows: content.rows,
      at: Date.now(),
      sources: [],
      uuids: [],
      epoch,
      runs: [],
      finished: {},
    });
    const book =
      (await LoadState.read(run.ledger, content.id)) ??
      new LoadState(run.ledger, { id: content.id, record: fresh(0) });
    if (await book.isBusy(run.id)) return undefined;
    if (!book.belongsTo(before)) book.held.record = fresh(book.record.epoch + 1);

    const claim = new Claim(content, book, context, before);
    if (book.record.open?.reach) claim.inherited = book.record.open;
    try {
      await book.settle(probe, before);
      await disownOverwritten(book, run.id, { probe, now: before });
    } catch (error) {
      if (error instanceof LeaseLost) return undefined;
      throw error;
    }
    await claim.survey();
    const needsLease = claim.wanted || book.record.open || book.record.uuids.length === 0;
    return !needsLease || (await claim.lease()) ? claim : undefined;
  }

  /** This run's position among the load's writers, or -1. */
  get writer(): number {
    return this.book.record.runs.indexOf(this.context.run.id);
  }

  /** The block that holds this row. The first is still in hand, which spares each small file a request. */
  async blockOf(row: number): Promise<Block> {
    const { firstWanted } = this;
    this.firstWanted = undefined;
    return firstWanted?.first === row ? firstWanted : this.book.blockOf(row);
  }

  /** Which rows to send. What another run could not get in is tried again, and an upsert sends what it passed over. */
  wants(): (state: number, writer: number) => boolean {
    const settledBy = this.context.retry ? -1 : this.writer;
    const overwrites = this.context.plan.operation === 'index' && this.book.record.yieldsIds === true;
    return (state, writer) => {
      if (state === State.existing) return overwrites && writer !== this.writer;
      return !isIn(state) && !((isRejected(state) || state === State.filtered) && writer === settledBy);
    };
  }

  /**
   * Checks that the recorded rows are in the index, and marks those that are not for sending. `quiet`: the index
   * took this run's writes and no others, so only rows from earlier runs need looking up.
   */
  async prove(quiet: boolean, presence: IdLookup): Promise<{ missing: number; first?: number }> {
    const { book } = this;
    const { provenAt } = book.record;
    const result: { missing: number; first?: number } = { missing: 0 };
    if (quiet && (!this.trusted || (provenAt && sameSeqNos(provenAt, this.before.marks)))) return result;
    for await (const block of book.blocks()) {
      this.context.run.stop.signal.throwIfAborted();
      const missing = await book.missingFrom(block, presence);
      if (missing.length === 0) continue;
      result.missing += missing.length;
      result.first ??= block.first + missing[0];
      if (!this.leased && !(await this.lease())) break;
      for (const offset of missing) {
        this.count(block, offset, this.writer, -1);
        block.set(offset, State.absent, this.writer);
      }
      await book.save(block);
    }
    return result;
  }

  /** Gives the lease back. With none, it only notes the proof and the sources, unless someone got there first. */
  async close(after: IndexState, proven: boolean): Promise<void> {
    const { book, context } = this;
    const before = JSON.stringify(book.record);
    this.stamp(after);
    book.record.provenAt = proven ? after.marks : undefined;
    if (this.leased) {
      book.record.finished[context.run.id] = after.marks;
      await book.release();
    } else if (JSON.stringify(book.record) !== before) await context.run.ledger.tryWrite(book.held);
  }

  private stamp({ indices }: IndexState): void {
    const { record } = this.book;
    record.uuids = indices.map(({ uuid }) => uuid);
    record.sources = [...new Set([...record.sources, ...this.content.sources])];
  }

  private async lease(): Promise<boolean> {
    const { book, before, wanted, inherited } = this;
    const { plan } = this.context;
    const { id } = this.context.run;
    if (this.writer < 0) book.record.runs.push(id);
    delete book.record.finished[id];
    if (plan.id !== undefined && plan.operation === 'create') book.record.yieldsIds = true;
    this.stamp(before);
    const reach = Math.max(inherited?.reach ?? 0, wanted ? wanted.from + REACH_ROWS : 0);
    return (this.leased = await book.lease(id, inherited?.since ?? before.marks, reach));
  }

  /** Counts the rows that need no sending. */
  private async survey(): Promise<void> {
    const { book, content, writer } = this;
    const wants = this.wants();
    content.tally = new Tally(content.rows);
    for await (const block of book.blocks()) {
      content.tally.note(block.notes);
      let wanted = block.partlyNoted;
      for (let offset = 0; offset < block.rows; offset++) {
        if (wants(block.states[offset], block.writers[offset])) wanted = true;
        else this.count(block, offset, writer, 1);
      }
      if (wanted) this.firstWanted ??= block;
      if (wanted) this.wanted = { from: this.wanted?.from ?? block.first, to: block.first + block.rows };
      await this.recallIds(block);
    }
    const { shaping } = this.context;
    if (!this.trusted) book.record.shaping = shaping;
    content.shapedOtherwise = (book.record.shaping ?? shaping) !== shaping;
  }

  private count(block: Block, offset: number, me: number, by: number): void {
    const { tally } = this.content;
    const state = block.states[offset];
    if (isRejected(state)) tally.reject(block.rejection(offset).reason, by);
    else if (state === State.filtered) tally.counts.filtered += by;
    else {
      tally.counts[
        block.writers[offset] === me ? COUNTED_AS[state as keyof typeof COUNTED_AS] : 'existing'
      ] += by;
      if (state === State.existing) tally.taken += by;
      this.trusted = true;
    }
  }

  /** Rows that are in already still own their ids, so a repeat of one is a repeat. An upsert may overwrite an earlier run's. */
  private async recallIds(block: Block): Promise<void> {
    const { idThread, plan } = this.context;
    if (!idThread) return;
    const { writer: me, content } = this;
    const offsets = block.offsets(
      (state, writer) => isIn(state) && (writer === me || plan.operation === 'create'),
    );
    if (offsets.length === 0) return;
    const rows = offsets.map((offset) => block.first + offset);
    await idThread.call('addIds', plan.index, this.book.idsAt(block, offsets), content.identity, rows);
  }
}
