/** Hands one content's encoded rows to the sender, and records each answer in its block. */
import { release } from '../basics/release';
import type { Chunk, Framing } from '../documents/chunk';
import { State, storedSeqNo, type Block } from '../ledger/block';
import type { RowOutcome, EncodedRows } from '../opensearch/batch';
import type { IndexState } from '../opensearch/index_probe';
import type { Sender } from '../opensearch/sender';
import type { LoadContext } from './context';
import { REPEATED_ID } from '../runs/results';
import { addCount, mergeNotes, rowsDone } from '../runs/tally';
import type { Checkpoints } from './checkpoints';
import { REACH_ROWS, type Claim } from './claim';
import type { Verdict, Winners } from './winners';

export interface SendContext {
  sender: Sender;
  checkpoints: Checkpoints;
  before: IndexState;
  /** The index stores documents as they are sent: no pipeline or source filter changes them. */
  verbatim: boolean;
  /** What the cluster says that it wrote, to hold against the index afterwards. */
  written: { created: number; updated: number; deleted: number };
  /** Set with an id column. */
  winners?: Winners;
}

type FedRows = EncodedRows & {
  /** Answers for a row that is not sent. */
  unsent(offset: number, outcome: 'filtered' | 'superseded' | 'deleted' | 'alreadyDeleted'): void;
};

/** Answers for the rows that were filtered or refused, and returns the others. */
function sendable(chunk: Chunk, encoded: FedRows, offsets: number[]): number[] {
  const refused = new Map(chunk.refused.map(({ offset, reason }) => [offset, reason]));
  const others: number[] = [];
  for (const offset of offsets) {
    const reason = refused.get(offset);
    if (chunk.filtered?.[offset]) encoded.unsent(offset, 'filtered');
    else if (reason === undefined) others.push(offset);
    else encoded.rejected(offset, reason);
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
    private readonly sending: SendContext,
  ) {
    this.operation = claim.content.replaced ? 'index' : context.plan.operation;
  }

  get framing(): Framing {
    const { operation } = this;
    const field = this.context.plan.key ?? this.context.plan.id;
    return field === undefined
      ? { kind: 'bulk', operation, identity: this.claim.content.version.identity }
      : { kind: 'bulk_by_field', operation, field, changes: this.context.plan.changes };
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
      block.partlyNoted = to + shift < Math.min(block.rows, this.claim.content.version.rows - block.first);

      const encoded = this.encoded(chunk, block, shift, rowsAnswered);
      let offsets = this.wanted(block, shift, from, to);
      this.keepChecksums(chunk, block, shift, offsets);
      rowsAnswered(to - from - offsets.length);
      // Otherwise the rows' answers have the block saved.
      if (offsets.length === 0) this.sending.checkpoints.touch(block, this.claim.load);
      if (chunk.filtered || chunk.refused.length > 0) offsets = sendable(chunk, encoded, offsets);
      if (chunk.ids && offsets.length > 0)
        offsets = await this.screenIds(chunk, encoded, offsets, block, shift);
      await this.sending.sender.add(encoded, offsets);
    }
  }

  private wanted({ states, writers }: Block, shift: number, from: number, to: number): number[] {
    const wants = this.claim.wants();
    const offsets: number[] = [];
    for (let offset = from; offset < to; offset++)
      if (wants(states[offset + shift], writers[offset + shift])) offsets.push(offset);
    return offsets;
  }

  /** Before the rows go out, so that a crash leaves a way to recognise them. */
  private keepChecksums({ checksums }: Chunk, block: Block, shift: number, offsets: number[]): void {
    const known = this.sending.verbatim ? checksums : undefined;
    for (const offset of offsets) {
      const sum = known?.[offset] ?? 0;
      if (sum !== block.checksums.at(offset + shift)) block.checksums.set(offset + shift, sum);
    }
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
    const { stored, record } = this.claim.load;
    if (!record.open || row + REACH_ROWS / 2 <= record.open.reach) return;
    record.open.reach = row + REACH_ROWS;
    this.lease = this.nextLease;
    this.nextLease = this.stopOnFailure(this.context.run.ledger.write(stored));
  }

  private stopOnFailure(write: Promise<unknown>): Promise<void> {
    return write.then(
      () => undefined,
      (error) => this.context.run.stop.abort(error),
    );
  }

  private encoded(chunk: Chunk, block: Block, shift: number, rowsAnswered: (rows: number) => void): FedRows {
    const { load, content, writer, inherited } = this.claim;
    const { checkpoints, written } = this.sending;
    const { tally } = content;
    const lines = new Map(
      chunk.refused.map(({ offset, line }) => [offset, line === undefined ? [] : [line]]),
    );
    const answered = (rows = 1) => {
      rowsAnswered(rows);
      checkpoints.touch(block, load);
      if (rowsDone(tally.counts) === content.version.rows) content.times.sent = new Date().toISOString();
    };
    return {
      bytes: chunk.bytes,
      ends: chunk.ends,
      ready: this.lease,
      doubtfulSince: inherited && block.first < inherited.reach ? inherited.since : undefined,
      idAt: (offset) => chunk.ids?.[offset] ?? load.idAt(block, offset + shift),
      checksumAt: chunk.ids && ((offset) => block.checksums.at(offset + shift)),
      accepted: (offset, said: RowOutcome, rows = 1, seqNo?) => {
        const wasThere = block.states[offset + shift] === State.updating;
        const outcome = said === 'written' ? (wasThere ? 'updated' : 'created') : said;
        const state = State[outcome];
        for (let row = 0; row < rows; row++) block.set(offset + shift + row, state, writer);
        if (seqNo !== undefined) block.seqNos.set(offset + shift, storedSeqNo(seqNo));
        tally.counts[outcome] += rows;
        if (outcome === 'existing') tally.taken += rows;
        if (outcome === 'created' || outcome === 'updated') written[outcome] += rows;
        answered(rows);
      },
      unsent: (offset, outcome) => {
        block.set(offset + shift, State[outcome], writer);
        addCount(tally.counts, outcome, 1);
        answered();
      },
      rejected: (offset, reason, response) => {
        const kept = response && this.context.run.responseToKeep(reason, response);
        block.reject(offset + shift, writer, { reason, sent: response !== undefined, response: kept });
        tally.reject(block.rejection(offset + shift)?.reason as string, 1, lines.get(offset));
        answered();
      },
    };
  }

  /**
   * Sorts out repeated ids and deletions, and writes the others to the ledger before their rows go out: nothing else could say
   * after a crash which documents this run made. Returns the rows to send.
   */
  private async screenIds(
    { orders, deletes }: Chunk,
    encoded: FedRows,
    all: number[],
    block: Block,
    shift: number,
  ): Promise<number[]> {
    const { plan, probe, idThread } = this.context as Required<LoadContext>;
    const { load, content, writer } = this.claim;
    const ids = all.map(encoded.idAt);
    const rows = all.map((offset) => block.first + offset + shift);
    const seen = await idThread.call('addIds', plan.index, ids, content.version.identity, rows);
    const repeated = plan.operation === 'create' ? seen : [];
    const { before, winners } = this.sending as Required<SendContext>;
    const changes = all.map((offset, n) => ({
      id: ids[n],
      row: rows[n],
      order: orders?.[offset],
      deletes: deletes?.[offset] === 1,
    }));
    const verdicts = await winners.judge(content, changes, before);
    const fresh = ids.filter((_, n) => !repeated[n] && !verdicts[n].superseded);
    // Ids that the index has are not sent just to be refused, since each conflict has to be looked into.
    const present =
      this.operation === 'index' || before.count > 0 ? await probe.present(fresh, before) : undefined;
    // Unless the plan upserts, a replace may overwrite only what the same path had put in.
    const replaced = plan.operation === 'create' ? await content.replaced?.has(ids) : undefined;

    const offsets: number[] = [];
    const deleting: number[] = [];
    const applied: Verdict[] = [];
    all.forEach((offset, n) => {
      block.setId(offset + shift, ids[n]);
      // What a dead run found still holds: a document that has appeared since is that run's late write.
      const wasNew = encoded.doubtfulSince && block.states[offset + shift] === State.creating;
      const isThere = !wasNew && present?.has(ids[n]);
      block.seqNos.set(offset + shift, 0);
      const { superseded, rejection = repeated[n] ? REPEATED_ID : undefined } = verdicts[n];
      if (rejection) encoded.rejected(offset, rejection);
      else if (superseded) encoded.unsent(offset, 'superseded');
      else if (isThere && plan.operation === 'create' && !replaced?.[n]) encoded.accepted(offset, 'existing');
      else if (changes[n].deletes) {
        const wasThere = isThere || block.states[offset + shift] === State.deleting;
        block.set(offset + shift, wasThere ? State.deleting : State.marking, writer);
        applied.push(verdicts[n]);
        deleting.push(offset);
      } else {
        block.set(offset + shift, isThere ? State.updating : State.creating, writer);
        applied.push(verdicts[n]);
        offsets.push(offset);
      }
    });
    // The block goes first, as it tells an undo which histories to mend.
    const recorded = Promise.all([this.lease, load.save(block)]).then(() =>
      Promise.all(applied.flatMap(({ record }) => record?.() ?? [])),
    );
    encoded.ready = this.stopOnFailure(recorded);
    if (deleting.length > 0)
      await this.delete(encoded, deleting, (offset) => block.states[offset + shift] === State.deleting);
    return offsets;
  }

  private async delete(
    encoded: FedRows,
    offsets: number[],
    wasThere: (offset: number) => boolean,
  ): Promise<void> {
    const { probe, run } = this.context;
    await encoded.ready;
    const ids = offsets.filter(wasThere).map(encoded.idAt);
    // A document that something writes meanwhile is passed over, and found again.
    for (let now = this.sending.before; ; now = await probe.snapshot()) {
      run.stop.signal.throwIfAborted();
      const hits = await probe.locate(ids, now);
      this.sending.written.deleted += hits.length;
      if ((await probe.remove(hits)) === hits.length) break;
    }
    for (const offset of offsets) encoded.unsent(offset, wasThere(offset) ? 'deleted' : 'alreadyDeleted');
  }
}
