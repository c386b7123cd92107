/** One pass: records the source's rows, sends those that differ, removes what has gone, and stores the inventory. */
import { randomBytes } from 'crypto';
import { LF } from '../basics/ascii';
import { bufferOf } from '../basics/bytes';
import { release } from '../basics/release';
import { IDENTITY_LENGTH } from '../documents/ids';
import type { Versioned } from '../ledger/ledger';
import { Kind } from '../ledger/sync_block';
import {
  partKey,
  syncRecordId,
  type PackedRows,
  type SyncBlockRecord,
  type SyncPart,
  type Removing,
} from '../ledger/sync_records';
import type { EncodedRows } from '../opensearch/batch';
import type { IndexState, SeqNos } from '../opensearch/index_probe';
import { Sender } from '../opensearch/sender';
import { locationOf } from '../stores/address';
import type { SyncRemoval } from '../worker/thread/sync';
import type { ComparedBlock, Sends } from '../worker/thread/sync_comparison';
import { compare } from './comparison';
import type { SyncContext } from './context';
import { historyOf } from './inventory';
import { removeDocuments } from './removal';
import type { SyncSource } from './source';
import type { SourcePart } from './source_file';
import type { SyncedIndex } from './synced_index';

/** Reading waits while this much is on its way to the ledger. */
const SAVING_CHARACTERS = 4 * 1024 * 1024;

export class Pass {
  /** How many writes the index has taken from it. */
  writes = 0;
  private parts = 0;
  private begun?: Promise<void>;
  private readonly saving = new Set<Promise<void>>();
  private savingCharacters = 0;
  /** The entries of rows that were sent in vain. */
  private readonly unwritten = { rejected: [] as number[], dropped: [] as number[] };

  private constructor(
    private readonly context: SyncContext,
    private readonly index: SyncedIndex,
    private readonly source: SyncSource,
    private readonly number: number,
  ) {}

  /** From here on, a process that had the lease before can store no inventory. */
  static async begin(context: SyncContext, index: SyncedIndex, source: SyncSource): Promise<Pass> {
    const number = ++index.state.record.passes;
    await index.state.save();
    return new Pass(context, index, source, number);
  }

  /** The index was changed, or documents in it were taken over. */
  get changed(): boolean {
    return this.begun !== undefined;
  }

  /** Returns when every row has its answer, and every block is stored. */
  async send(before: IndexState): Promise<void> {
    const { context, index, source } = this;
    const { run, config, cluster, retries, request, thread } = context;
    const { probe, state } = index;
    const { pipeline } = request.options;
    const options = { cluster, probe, retries, pipeline, before, piped: source.piped, rollsOver: false };
    const sender = new Sender({ ...options, settings: config.bulk, stop: run.stop });
    const idPrefix = (state.record.identity + randomBytes(IDENTITY_LENGTH).toString('base64url')).slice(
      0,
      IDENTITY_LENGTH,
    );
    try {
      for await (const { part, blocks } of compare(context, source, idPrefix)) {
        part.recorded ??= this.newPart();
        for (const block of blocks) await this.addBlock(block, part, sender);
      }
      await sender.finish();
    } catch (error) {
      run.stop.abort(error);
      throw error;
    } finally {
      await sender.idle();
      await this.saved();
    }
    await thread.call('unmatch', this.unwritten.rejected, this.unwritten.dropped);
    for (const part of source.toRead) describe(part);
  }

  async remove(removal: SyncRemoval, removing: Removing): Promise<void> {
    const { context, index } = this;
    await this.beginChanges();
    index.state.record.removing = removing;
    await index.state.save();
    this.writes += await removeDocuments(context, index, removal);
  }

  /** Stores these parts, and the documents that stay beside them, as the inventory of the index as of `seqNos`. */
  async commit(parts: SyncPart[], removal: SyncRemoval, seqNos: SeqNos): Promise<void> {
    const { context, index, source } = this;
    const { thread } = context;
    const staying = this.newPart();
    for (
      let rows = await thread.call('listStaying', removal);
      rows;
      rows = await thread.call('listStaying')
    ) {
      void this.save(this.recordOf(rows, staying));
      await this.paced();
    }
    await this.saved();
    const { key, transforms } = source;
    // Documents that an earlier pipeline transformed stay so until they are written again.
    const transformed =
      transforms || (staying.rows > 0 && index.state.record.inventory?.transformed === true);
    const inventory = { pass: this.number, key, transformed, seqNos, history: historyOf(index) };
    await index.state.commit(staying.rows > 0 ? [...parts, staying] : parts, inventory);
  }

  private newPart(): SyncPart {
    return { pass: this.number, number: this.parts++, blocks: 0, rows: 0 };
  }

  private beginChanges(): Promise<void> {
    return (this.begun ??= this.index.state.beginGeneration(this.context.run.id, this.source.generation));
  }

  private recordOf({ first, rows, packed }: PackedRows, part: SyncPart): Versioned<SyncBlockRecord> {
    const { index } = this.index.state.record;
    const { generation, key } = this.source;
    const about = { index, pass: part.pass, identity: partKey(part), generation, keyed: key.length > 0 };
    part.rows += rows;
    return {
      id: syncRecordId.block(index, part, part.blocks++),
      record: { kind: 'sync_block', ...about, first, rows, packed },
    };
  }

  private async addBlock(block: ComparedBlock, part: SourcePart, sender: Sender): Promise<void> {
    const { sends, adopts } = block;
    if (sends || adopts) await this.beginChanges();
    const stored = this.recordOf(block, part.recorded as SyncPart);
    const ready = this.save(stored);
    if (sends) await sender.add({ ...this.rowsOf(sends, stored, part), ready }, [...sends.ends.keys()]);
    await this.paced();
  }

  private rowsOf(sends: Sends, stored: Versioned<SyncBlockRecord>, part: SourcePart): EncodedRows {
    const { bytes, ends, offsets, kinds, entries } = sends;
    const { record } = stored;
    const { counts } = part.tally;
    let unanswered = ends.length;
    const answered = (rows: number) => {
      if ((unanswered -= rows) > 0) return;
      release(bytes);
      if (record.unwritten) void this.save(stored);
    };
    const unwritten = (at: number, list: number[]) => {
      (record.unwritten ??= []).push(offsets[at]);
      if (entries[at] >= 0) list.push(entries[at]);
    };
    return {
      bytes,
      ends,
      idAt(at) {
        const from = at === 0 ? 0 : ends[at - 1];
        return JSON.parse(bufferOf(bytes).toString('utf8', from, bytes.indexOf(LF, from))).index._id;
      },
      accepted: (at, outcome, rows = 1) => {
        if (outcome === 'filtered') {
          counts.filtered++;
          unwritten(at, this.unwritten.dropped);
        } else {
          // The answer cannot tell which it was: after a node's loss, the cluster itself repeats a write.
          for (let row = at; row < at + rows; row++)
            counts[kinds[row] === Kind.created ? 'created' : 'updated']++;
          this.writes += rows;
        }
        answered(rows);
      },
      rejected: (at, reason, response) => {
        const kept = response && this.context.run.responseToKeep(reason, response);
        part.reject(record.first + offsets[at], { reason, sent: true, response: kept });
        unwritten(at, this.unwritten.rejected);
        answered(1);
      },
    };
  }

  /** A block that cannot be stored stops the run, so the result never rejects. */
  private save(block: Versioned<SyncBlockRecord>): Promise<void> {
    const { ledger, run } = this.context;
    const { length } = block.record.packed;
    this.savingCharacters += length;
    const write = ledger
      .write(block)
      .catch((error) => run.stop.abort(error))
      .finally(() => {
        this.saving.delete(write);
        this.savingCharacters -= length;
      });
    this.saving.add(write);
    return write;
  }

  private async paced(): Promise<void> {
    while (this.savingCharacters > SAVING_CHARACTERS) await Promise.race(this.saving);
  }

  private async saved(): Promise<void> {
    await Promise.all(this.saving);
    this.context.run.stop.signal.throwIfAborted();
  }
}

function describe({ recorded, part, file, path, fingerprint, problem, tally }: SourcePart): void {
  const { filtered, rejected } = tally.counts;
  (recorded as SyncPart).file = {
    path,
    location: locationOf(file.entry.store, part.path),
    bytes: part.bytes,
    fingerprint: problem === undefined ? fingerprint : undefined,
    filtered,
    rejected,
    notes: tally.notes,
  };
}
