/** A run's claim on one content: which of its rows need sending, the lease to send them, and the proof. */
import { Problem } from '../../../common/problem';
import { appended } from '../basics/collections';
import { BLOCK_ROWS, isIn, isRejected, isSpent, isWritten, State, type Block } from '../ledger/block';
import { extend, latestOf, standsFor } from '../ledger/growth';
import { LeaseLost, type Versioned } from '../ledger/ledger';
import { LoadState } from '../ledger/load_state';
import { countRows, findRows } from '../ledger/ownership';
import type { LoadRecord } from '../ledger/records';
import { sameSeqNos, type IndexState, type ProbedIndex } from '../opensearch/index_probe';
import { excludedKeys } from '../plan/field_tree';
import { removeRows } from '../runs/removal';
import { addCount, Tally } from '../runs/tally';
import type { LoadContext } from './context';
import { partPath } from '../runs/results';
import type { FileContent } from './file_state';
import { regainedRows } from './id_conflicts';
import { rowsFrom } from './replace';

/** How far the lease reaches past the rows being sent. After a crash, that many are looked up in the index. */
export const REACH_ROWS = 200_000;

const COUNTED_AS = {
  [State.created]: 'created',
  [State.updated]: 'updated',
  [State.existing]: 'existing',
} as const;

function newRecord({ version, file, part }: FileContent, epoch: number): LoadRecord {
  const { index, identity, idField, rows } = version;
  const path = partPath(file.entry, part);
  return {
    kind: 'load',
    index,
    identity,
    idField,
    path,
    rows,
    at: Date.now(),
    sources: [],
    uuids: [],
    epoch,
    runs: [],
    finished: {},
  };
}

export class Claim {
  /** Whole blocks that hold all the rows to send. Unset when there are none. */
  wanted?: { from: number; to: number };
  /** The lease of a run that died. Rows within its reach may still be on their way. */
  inherited?: LoadRecord['open'];
  /** Some rows count as in on the ledger's word alone. */
  private trusted = false;
  /** A change file has deleted some of its rows. They stay recorded, in case that is undone. */
  private hasDeleted = false;
  private leased = false;
  private extended = false;
  private sendsRows = false;
  private firstWanted?: Block;

  private constructor(
    readonly content: FileContent,
    private state: LoadState | Omit<Versioned<LoadRecord>, 'record'>,
    private readonly context: LoadContext,
    private readonly before: IndexState,
  ) {}

  /** Undefined while another run has this content. */
  static async make(
    content: FileContent,
    context: LoadContext,
    before: IndexState,
  ): Promise<Claim | undefined> {
    const { run, probe, ledger } = context;
    const index = { probe, now: before };
    const load =
      (await LoadState.read(ledger, content.id)) ??
      new LoadState(ledger, { id: content.id, record: newRecord(content, 0) });
    if (await load.isBusy(run.id)) return undefined;
    const claim = new Claim(content, load, context, before);
    try {
      await claim.align(index);
      if (load.record.open?.reach) claim.inherited = load.record.open;
      await load.settle(index);
      await claim.disownOverwritten(index);
      await claim.survey(index);
    } catch (error) {
      if (error instanceof LeaseLost) return undefined;
      throw error;
    }
    const needsLease = claim.wanted || claim.extended || load.record.open || !claim.hasSources;
    if (needsLease && !(await claim.lease())) return undefined;
    content.original = load.record.sources[0];
    return claim;
  }

  /** Not while it is evicted. */
  get load(): LoadState {
    return this.state as LoadState;
  }

  /** Call it once its rows are fed: their answers need only their blocks. A longer file may be extending its lease. */
  evict(): void {
    const { state, content } = this;
    if (!(state instanceof LoadState) || content.version.rows > BLOCK_ROWS) return;
    const { id, version, writer } = state.stored;
    this.state = { id, version, writer };
  }

  /** Call it once every checkpoint is saved. The record keeps the version that was evicted, so another's write still shows. */
  async restore(): Promise<void> {
    const { state } = this;
    if (state instanceof LoadState) return state.written();
    const load = await LoadState.read(this.context.ledger, state.id);
    if (!load) throw new LeaseLost();
    Object.assign(load.stored, state);
    this.state = load;
  }

  private get hasSources(): boolean {
    const { sources, version } = this.content;
    const counted = new Set(
      this.load.record.sources.flatMap(({ file, rows }) => (rows >= version.rows ? file : [])),
    );
    return [...sources.keys()].every((file) => counted.has(file));
  }

  /** Makes the record stand for this content: anew if none of its rows is left, or longer if the file has grown. */
  private async align(index: ProbedIndex): Promise<void> {
    const { load, content } = this;
    const { version, growth } = content;
    const fits = standsFor(load.record, version);
    const isPart = version.rows < load.record.rows;
    if (!load.stored.version || (fits && !isPart && load.belongsTo(index.now))) return;
    if (!fits && growth && latestOf(load.record) === growth.latest && standsFor(load.record, growth.from)) {
      const from = growth.keep;
      if (from < load.record.rows)
        await removeRows(load, this.context.run, index, {
          from,
          choose: (block) => rowsFrom(from, load, block, index),
        });
      extend(load.record, growth, version);
      this.extended = true;
    } else if ((await countRows(load, index, { to: load.record.rows, enough: 1 })) === 0) {
      load.expectOpen(index.now);
      load.stored.record = newRecord(content, load.record.epoch + 1);
    } else if (!fits)
      throw new Problem('bad_source', 'Another run has loaded more of it meanwhile. Load it again.');
  }

  /** A resumed run finishes later than it did before, so first it gives up what others have overwritten since. */
  private async disownOverwritten(index: ProbedIndex): Promise<void> {
    const { load, writer: me } = this;
    if (!load.record.finished[this.context.run.id]) return;
    for await (const block of load.blocks()) {
      const written = block.offsets((state, writer) => writer === me && isWritten(state));
      const { changed } = await findRows(load, block, written, index);
      for (const offset of changed) block.set(offset, State.existing, me);
      if (changed.length > 0) await load.save(block);
    }
  }

  /** This run's position among the load's writers, or -1. */
  get writer(): number {
    return this.load.record.runs.indexOf(this.context.run.id);
  }

  /** The block that holds this row. The first is still in hand, which spares each small file a request. */
  async blockOf(row: number): Promise<Block> {
    const { firstWanted } = this;
    this.firstWanted = undefined;
    return firstWanted?.first === row ? firstWanted : this.load.blockOf(row);
  }

  /** Which rows to send. What another run could not get in is tried again, and an upsert sends what it passed over. */
  wants(): (state: number, writer: number) => boolean {
    const settledBy = this.context.retry ? -1 : this.writer;
    const overwrites = this.context.plan.operation === 'index' && this.load.record.yieldsIds === true;
    return (state, writer) => {
      if (state === State.existing) return overwrites && writer !== this.writer;
      return (
        !isIn(state) &&
        !isSpent(state) &&
        !((isRejected(state) || state === State.filtered) && writer === settledBy)
      );
    };
  }

  /**
   * Checks that the recorded rows are in the index, and marks those that are not for sending. `quiet`: the index
   * took this run's writes and no others, so only rows from earlier runs need looking up.
   */
  async prove(quiet: boolean, index: ProbedIndex): Promise<{ missing: number; first?: number }> {
    const { load } = this;
    const { provenAt } = load.record;
    const result: { missing: number; first?: number } = { missing: 0 };
    await this.forgetRefused(index);
    if (quiet && (!this.trusted || (provenAt && sameSeqNos(provenAt, this.before.seqNos)))) return result;
    const { rows } = this.content.version;
    for await (const block of load.blocks(rows)) {
      this.context.run.stop.signal.throwIfAborted();
      const absent = await load.missingFrom(block, index.probe.lookUpIn(index.now), rows);
      const deleted = await load.deletedAmong(block, absent, index);
      for (const offset of deleted) this.count(block, offset, this.writer, -1);
      addCount(this.content.tally.counts, 'superseded', deleted.size);
      this.hasDeleted ||= deleted.size > 0;
      const missing = absent.filter((offset) => !deleted.has(offset));
      if (missing.length === 0) continue;
      load.expectOpen(this.before);
      result.missing += missing.length;
      result.first ??= block.first + missing[0];
      if (!this.leased && !(await this.lease())) break;
      for (const offset of missing) {
        this.count(block, offset, this.writer, -1);
        block.set(offset, State.absent, this.writer);
      }
      await load.save(block);
    }
    return result;
  }

  /** A change is recorded before it is sent. One that the cluster then refused must not bar another, or lift a deletion. */
  private async forgetRefused(index: ProbedIndex): Promise<void> {
    const { load, content } = this;
    const { rejected, filtered } = content.tally.counts;
    if (rejected + filtered === 0 || !(await load.historyIn(index))) return;
    for await (const block of load.blocks()) {
      const refused = block.offsets((state) => isRejected(state) || state === State.filtered);
      await load.forgetChanges(block, refused, index);
    }
  }

  /** Gives the lease back. With none, it only notes the proof and the sources, unless someone got there first. */
  async close(after: IndexState, proven: boolean): Promise<void> {
    const { load, context } = this;
    const before = JSON.stringify(load.record);
    this.stamp(after);
    load.record.provenAt =
      proven && !this.hasDeleted && this.content.version.rows === load.record.rows ? after.seqNos : undefined;
    if (this.leased) {
      if (load.record.idField !== undefined) load.record.finished[context.run.id] = after.seqNos;
      await load.release();
    } else if (JSON.stringify(load.record) !== before) await context.ledger.tryWrite(load.stored);
  }

  /** Notes where the rows are, and which paths count on them. */
  private stamp({ indices, closed }: IndexState): void {
    const { record } = this.load;
    const { sources, movedFrom, version } = this.content;
    const { run, plan } = this.context;
    const stillClosed = closed.filter(({ uuid }) => record.uuids.includes(uuid));
    // Through an alias, rows may go to an index that the name in the record does not reach.
    if (this.leased && indices.length > Math.max(1, record.uuids.length)) record.index = plan.index;
    record.uuids = [...indices, ...stillClosed].map(({ uuid }) => uuid);

    const moved = record.sources.filter(({ file }) => movedFrom.includes(file) && !sources.has(file));
    for (const [file, path] of sources) {
      let source = record.sources.find((each) => each.file === file);
      const heir = source ? undefined : moved.shift();
      if (heir) source = Object.assign(heir, { file, path });
      else if (!source)
        record.sources = appended(record.sources, (source = { file, path, rows: 0, runs: [] }));
      const counts = this.sendsRows || source.rows < version.rows || source.runs.length === 0;
      if (counts && !source.runs.includes(run.id)) source.runs = appended(source.runs, run.id);
      source.rows = Math.max(source.rows, version.rows);
    }
    if (moved.length > 0) record.sources = record.sources.filter((source) => !moved.includes(source));
    if (record.sources.some(({ runs }) => runs.includes(run.id))) this.load.enrol(run.id);
    record.path = record.sources[0].path;
  }

  private async lease(): Promise<boolean> {
    const { load, before, wanted, inherited } = this;
    const { plan } = this.context;
    const { id } = this.context.run;
    load.enrol(id);
    delete load.record.finished[id];
    if (plan.id !== undefined && plan.operation === 'create') load.record.yieldsIds = true;
    const excluded = excludedKeys(plan.fields);
    if (wanted && excluded.length > 0)
      load.record.excluded = [...new Set([...(load.record.excluded ?? []), ...excluded])];
    this.leased = true;
    this.stamp(before);
    const reach = Math.max(inherited?.reach ?? 0, wanted ? wanted.from + REACH_ROWS : 0);
    return (this.leased = await load.lease(id, inherited?.since ?? before.seqNos, reach));
  }

  /** Counts the rows that need no sending. */
  private async survey(index: ProbedIndex): Promise<void> {
    const { load, content, writer } = this;
    const wants = this.wants();
    const { rows } = content.version;
    content.tally = new Tally(rows);
    let hasRegained = false;
    for await (const block of load.blocks(rows)) {
      const end = Math.min(block.rows, rows - block.first);
      await load.reopenSuperseded(block, index);
      const regained = await regainedRows(content, load, block, writer, index);
      for (const offset of regained) block.set(offset, State.absent, 0);
      if (regained.length > 0) await load.save(block);
      hasRegained ||= regained.length > 0;
      content.tally.note(block.notes);
      let wanted = block.partlyNoted;
      for (let offset = 0; offset < end; offset++) {
        if (wants(block.states[offset], block.writers[offset])) wanted = this.sendsRows = true;
        else this.count(block, offset, writer, 1);
      }
      if (wanted) this.firstWanted ??= block;
      if (wanted) this.wanted = { from: this.wanted?.from ?? block.first, to: block.first + end };
      await this.recallIds(block, end);
    }
    const { shaping } = this.context;
    if (!this.trusted) Object.assign(load.record, { shaping, excluded: undefined });
    // Other paths count on nothing where no row got in, or all were taken out again.
    if (!this.trusted && !hasRegained && this.sendsRows && rows === load.record.rows)
      load.record.sources = [];
    content.shapedOtherwise = (load.record.shaping ?? shaping) !== shaping;
  }

  private count(block: Block, offset: number, me: number, by: number): void {
    const { tally } = this.content;
    const state = block.states[offset];
    if (isRejected(state)) tally.reject(block.rejection(offset)?.reason as string, by);
    else if (state === State.filtered) tally.counts.filtered += by;
    else if (isSpent(state)) {
      const deletes = state === State.deleted && block.writers[offset] === me;
      addCount(
        tally.counts,
        deletes ? 'deleted' : state === State.superseded ? 'superseded' : 'alreadyDeleted',
        by,
      );
      this.trusted = true;
    } else {
      tally.counts[
        block.writers[offset] === me ? COUNTED_AS[state as keyof typeof COUNTED_AS] : 'existing'
      ] += by;
      if (state === State.existing) tally.taken += by;
      this.trusted = true;
    }
  }

  /** Rows that are in already still own their ids, so a repeat of one is a repeat. An upsert may overwrite an earlier run's. */
  private async recallIds(block: Block, end: number): Promise<void> {
    const { idThread, plan } = this.context;
    if (!idThread) return;
    const { writer: me, content } = this;
    const offsets = block.offsets(
      (state, writer, offset) =>
        offset < end &&
        (isIn(state) || (state === State.superseded && writer === me)) &&
        (writer === me || plan.operation === 'create'),
    );
    if (offsets.length === 0) return;
    const rows = offsets.map((offset) => block.first + offset);
    await idThread.call(
      'addIds',
      plan.index,
      this.load.idsAt(block, offsets),
      content.version.identity,
      rows,
    );
  }
}
