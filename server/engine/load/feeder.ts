/** Hands one content's encoded rows to the sender, and records each answer in its block. */
import type { Json } from '../../../common/plan';
import { release } from '../basics/release';
import type { Chunk, Framing } from '../documents/chunk';
import { State, type Block } from '../ledger/block';
import type { Outcome, EncodedRows } from '../opensearch/batch';
import type { IndexState } from '../opensearch/probe';
import type { Sender } from '../opensearch/sender';
import type { LoadContext } from './context';
import { mergeNotes, rowsDone } from '../runs/tally';
import type { Checkpoints } from './checkpoints';
import { REACH_ROWS, type Claim } from './claim';

const REPEATED_ID = 'repeated id: an earlier row of this run has the same one';
const LONGEST_RESPONSE_TEXT = 1000;

export interface SendContext {
  sender: Sender;
  checkpoints: Checkpoints;
  before: IndexState;
  /** What the cluster says that it wrote, to hold against the index afterwards. */
  written: { created: number; updated: number };
}

const shortened = (response: Json): Json =>
  JSON.parse(JSON.stringify(response), (_, value) =>
    typeof value === 'string' ? value.slice(0, LONGEST_RESPONSE_TEXT) : value,
  );

type FedParcel = EncodedRows & { filtered(offset: number): void };

/** Answers for the rows that were filtered or refused, and returns the others. */
function sendable(chunk: Chunk, parcel: FedParcel, offsets: number[]): number[] {
  const refused = new Map(chunk.refused.map(({ offset, reason }) => [offset, reason]));
  const others: number[] = [];
  for (const offset of offsets) {
    const reason = refused.get(offset);
    if (chunk.filtered?.[offset]) parcel.filtered(offset);
    else if (reason === undefined) others.push(offset);
    else parcel.rejected(offset, reason);
  }
  return others;
}

export class Feeder {
  private block?: Block;
  /** The lease that covers the rows now being sent, and the one after it. */
  private lease?: Promise<void>;
  private nextLease?: Promise<void>;
  private readonly operation: 'create' | 'index';

  constructor(
    private readonly claim: Claim,
    private readonly context: LoadContext,
    private readonly outlet: SendContext,
  ) {
    this.operation = claim.content.replacesIds ? 'index' : context.plan.operation;
  }

  get framing(): Framing {
    const { operation } = this;
    const field = this.context.plan.id;
    return field === undefined
      ? { kind: 'bulk', operation, identity: this.claim.content.identity }
      : { kind: 'bulk_by_field', operation, field };
  }

  async feed(chunk: Chunk): Promise<void> {
    let unanswered = chunk.ends.length;
    const rowsAnswered = (rows: number) => {
      if ((unanswered -= rows) === 0) release(chunk.bytes);
    };
    for (let from = 0, to = 0; from < chunk.ends.length; from = to) {
      const block = await this.blockOf(chunk.firstRow + from);
      const shift = chunk.firstRow - block.first;
      to = Math.min(chunk.ends.length, block.rows - shift);
      this.keepNotes(chunk, block, from, to);
      this.extendLease(block.first + block.rows);
      block.partlyNoted = to + shift < block.rows;

      const parcel = this.parcel(chunk, block, shift, rowsAnswered);
      let offsets = this.wanted(block, shift, from, to);
      rowsAnswered(to - from - offsets.length);
      // Otherwise the rows' answers have the block saved.
      if (offsets.length === 0) this.outlet.checkpoints.touch(block, this.claim.book);
      if (chunk.filtered || chunk.refused.length > 0) offsets = sendable(chunk, parcel, offsets);
      if (chunk.ids && offsets.length > 0) offsets = await this.screenIds(parcel, offsets, block, shift);
      await this.outlet.sender.add(parcel, offsets);
    }
  }

  private wanted({ states, writers }: Block, shift: number, from: number, to: number): number[] {
    const wants = this.claim.wants();
    const offsets: number[] = [];
    for (let offset = from; offset < to; offset++)
      if (wants(states[offset + shift], writers[offset + shift])) offsets.push(offset);
    return offsets;
  }

  private async blockOf(row: number): Promise<Block> {
    if (this.block && row < this.block.first + this.block.rows) return this.block;
    const block = await this.claim.blockOf(row);
    // Blocks are read whole, so their notes are counted anew.
    this.claim.content.tally.note(block.notes, -1);
    block.notes = [];
    return (this.block = block);
  }

  private keepNotes(chunk: Chunk, block: Block, from: number, to: number): void {
    if (chunk.notes.length === 0) return;
    const notes = chunk.notes.map(({ field, kind, offsets }) => ({
      field,
      kind,
      count: offsets.filter((offset) => offset >= from && offset < to).length,
    }));
    block.notes = mergeNotes([...block.notes, ...notes]);
    this.claim.content.tally.note(notes);
  }

  /** The lease is extended well before it is needed, so that sending seldom waits for the ledger. */
  private extendLease(row: number): void {
    const { held, record } = this.claim.book;
    if (!record.open || row + REACH_ROWS / 2 <= record.open.reach) return;
    record.open.reach = row + REACH_ROWS;
    this.lease = this.nextLease;
    this.nextLease = this.stopOnFailure(this.context.run.ledger.write(held));
  }

  private stopOnFailure(write: Promise<unknown>): Promise<void> {
    return write.then(
      () => undefined,
      (error) => this.context.run.stop.abort(error),
    );
  }

  private parcel(chunk: Chunk, block: Block, shift: number, rowsAnswered: (rows: number) => void): FedParcel {
    const { book, content, writer, inherited } = this.claim;
    const { checkpoints, written } = this.outlet;
    const { tally } = content;
    const lines = new Map(
      chunk.refused.map(({ offset, line }) => [offset, line === undefined ? [] : [line]]),
    );
    const answered = (rows = 1) => {
      rowsAnswered(rows);
      checkpoints.touch(block, book);
      if (rowsDone(tally.counts) === content.rows) content.times.sent = new Date().toISOString();
    };
    return {
      bytes: chunk.bytes,
      ends: chunk.ends,
      ready: this.lease,
      doubtfulSince: inherited && block.first < inherited.reach ? inherited.since : undefined,
      idAt: (offset) => chunk.ids?.[offset] ?? book.idAt(block, offset + shift),
      accepted: (offset, said: Outcome, rows = 1) => {
        const wasThere = block.states[offset + shift] === State.updating;
        const outcome = said === 'rewritten' ? (wasThere ? 'updated' : 'created') : said;
        const state = State[outcome];
        for (let row = 0; row < rows; row++) block.set(offset + shift + row, state, writer);
        tally.counts[outcome] += rows;
        if (outcome === 'existing') tally.taken += rows;
        if (outcome === 'created' || outcome === 'updated') written[outcome] += rows;
        answered(rows);
      },
      filtered: (offset) => {
        block.set(offset + shift, State.filtered, writer);
        tally.counts.filtered++;
        answered();
      },
      rejected: (offset, reason, response) => {
        const kept = response && this.context.run.keepsResponse(reason) ? shortened(response) : undefined;
        block.reject(offset + shift, writer, reason, kept);
        tally.reject(block.rejection(offset + shift).reason, 1, lines.get(offset));
        answered();
      },
    };
  }

  /**
   * Rejects repeated ids, and writes the others to the ledger before their rows go out: nothing else could say
   * after a crash which documents this run made. Returns the rows to send.
   */
  private async screenIds(
    parcel: EncodedRows,
    all: number[],
    block: Block,
    shift: number,
  ): Promise<number[]> {
    const { plan, probe, idThread } = this.context as Required<LoadContext>;
    const { book, content, writer } = this.claim;
    const ids = all.map(parcel.idAt);
    const rows = all.map((offset) => block.first + offset + shift);
    const repeated = await idThread.call('addIds', plan.index, ids, content.identity, rows);
    const fresh = ids.filter((_, n) => !repeated[n]);
    const present = this.operation === 'index' ? await probe.present(fresh, this.outlet.before) : undefined;
    // Unless the plan upserts, a replace may overwrite only what the same path had put in.
    const mayOverwrite =
      content.replacesIds &&
      plan.operation === 'create' &&
      (await idThread.call('hasIds', content.replacesIds, ids));

    const offsets: number[] = [];
    all.forEach((offset, n) => {
      block.setId(offset + shift, ids[n]);
      // What a dead run found still holds: a document that has appeared since is that run's late write.
      const wasNew = parcel.doubtfulSince && block.states[offset + shift] === State.creating;
      const isThere = !wasNew && present?.has(ids[n]);
      if (repeated[n]) parcel.rejected(offset, REPEATED_ID);
      else if (mayOverwrite && isThere && !mayOverwrite[n]) parcel.accepted(offset, 'existing');
      else {
        block.set(offset + shift, isThere ? State.updating : State.creating, writer);
        offsets.push(offset);
      }
    });
    parcel.ready = this.stopOnFailure(Promise.all([this.lease, book.save(block)]));
    return offsets;
  }
}
