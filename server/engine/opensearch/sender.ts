/** Sends rows in bulk until each has a final answer, whatever the cluster or the network does meanwhile. */
import type { Config } from '../../../common/config';
import { addToGroup } from '../basics/collections';
import { Batch, sizeOf, type EncodedRows, type BulkRow } from './batch';
import { parseItems, type BulkItem } from './bulk';
import { apiPath, type Cluster } from './cluster';
import { Concurrency } from './concurrency';
import { ClusterError, isTooLarge } from './errors';
import type { RetryPolicy } from './retry';
import type { SeqNos, IndexProbe, IndexState } from './index_probe';
import { rejectionReason } from './reasons';
import { refuseRedirected } from './redirected';

const MAX_ROWS = 10_000;
const LEAST_SHARE = 1 / 8;
const LAST_REQUESTS = 2;
/** A batch may be why no answer comes: it takes too long, or a proxy hangs up on its size. So it is halved. */
const SILENCES_BEFORE_HALVING = 3;

export interface SenderOptions {
  cluster: Cluster;
  probe: IndexProbe;
  retries: RetryPolicy;
  settings: Config['bulk'];
  pipeline?: string;
  /** That pipeline, or one of the target's own, sees the documents. */
  piped: boolean;
  /** The target before the first row was sent. */
  before: IndexState;
  /** The target is an alias or a data stream, so its write index can change at any time. */
  rollsOver: boolean;
  /** Once aborted, nothing more is sent. The sender aborts it with any failure that waiting cannot cure. */
  stop: AbortController;
}

/** The rows that have no final answer after a request, and why. */
interface Unanswered {
  batch: Batch;
  error: ClusterError;
}

export class Sender {
  /** The sending stopped with rows that may or may not have been written. */
  leftInDoubt = false;
  /** Some row was answered with a conflict, so the replies alone do not prove the load. */
  metConflicts = false;
  private batch = new Batch();
  private batchBytes: number;
  private bytesInFlight = 0;
  private readonly inFlight = new Set<Promise<void>>();
  private readonly spareBuffers: Buffer[] = [];
  private readonly concurrency: Concurrency;

  constructor(private readonly options: SenderOptions) {
    this.batchBytes = options.settings.bytes;
    this.concurrency = new Concurrency(options.settings.concurrency);
  }

  /** Takes the rows at these offsets. It waits while the cluster has enough to do. One call at a time. */
  async add(encoded: EncodedRows, offsets: number[]): Promise<void> {
    for (let next = 0; (next = this.fill(encoded, offsets, next)) < offsets.length;) await this.dispatch();
    // A cluster with nothing to do, as at the start, need not wait for a full request.
    if (this.inFlight.size === 0 && this.batch.bytes >= this.batchBytes * LEAST_SHARE) await this.dispatch();
  }

  /** Returns the position in `offsets` of the first row that the batch has no room for. */
  private fill(encoded: EncodedRows, offsets: number[], from: number): number {
    const { batch, batchBytes } = this;
    const fits = (offset: number) =>
      batch.rows < MAX_ROWS && batch.bytes + sizeOf(encoded, offset) <= batchBytes;
    let next = from;
    while (next < offsets.length && (batch.rows === 0 || fits(offsets[next])))
      batch.add(encoded, offsets[next++]);
    return next;
  }

  /** Sends what is left, and waits for all answers. It throws if the sending was stopped. */
  async finish(): Promise<void> {
    await this.dispatch();
    await Promise.all([this.refreshEarly(), this.idle()]);
    this.options.stop.signal.throwIfAborted();
  }

  async idle(): Promise<void> {
    await Promise.all(this.inFlight);
  }

  /** A refresh has one thread. Begun beside the last requests, it leaves little for the one that ends the run. */
  private async refreshEarly(): Promise<void> {
    const { cluster, probe, stop } = this.options;
    if (this.inFlight.size <= LAST_REQUESTS) return;
    while (this.inFlight.size > LAST_REQUESTS) await Promise.race(this.inFlight);
    if (stop.signal.aborted) return;
    await cluster.send({ method: 'POST', path: apiPath`/${probe.index}/_refresh` }).catch(() => undefined);
  }

  private async dispatch(): Promise<void> {
    const { batch, inFlight } = this;
    const { stop, settings } = this.options;
    if (batch.rows === 0) return;
    const full = () =>
      inFlight.size >= this.concurrency.limit || this.bytesInFlight + batch.bytes > settings.bytesInFlight;
    while (inFlight.size > 0 && full()) await Promise.race(inFlight);
    stop.signal.throwIfAborted();

    this.batch = new Batch();
    this.bytesInFlight += batch.bytes;
    const delivery = this.deliver(batch)
      .catch((error) => stop.abort(error))
      .finally(() => {
        inFlight.delete(delivery);
        this.bytesInFlight -= batch.bytes;
      });
    inFlight.add(delivery);
  }

  private async deliver(first: Batch): Promise<void> {
    const { retries, stop } = this.options;
    await first.ready();
    let wait = retries.backOff();
    let silences = 0;
    const queue = [first];
    try {
      while (queue.length > 0 && !stop.signal.aborted) {
        const [batch] = queue;
        if (batch.rows > 1 && (batch.bytes > this.batchBytes || silences >= SILENCES_BEFORE_HALVING)) {
          queue.splice(0, 1, ...batch.halves());
          silences = 0;
          continue;
        }
        const again = await this.attempt(batch).catch((error) => {
          // It may have failed after the rows were written, and before their answers were recorded.
          batch.doubtful = true;
          throw error;
        });
        queue.splice(0, 1, ...(again ? [again.batch] : []));
        silences = again && mayHaveWritten(again.error.status) ? silences + 1 : 0;
        // The backoff starts over when some rows got in: the cluster is slow, but reachable.
        if (!again || again.batch.rows < batch.rows) wait = retries.backOff();
        if (!again || isTooLarge(again.error)) continue;
        this.concurrency.pushedBack();
        await wait(again.error);
      }
    } finally {
      this.leftInDoubt ||= queue.some((batch) => batch.doubtful);
    }
  }

  /** OpenSearch finds a repeated id only within one index, so across several we have to look for ourselves. */
  private async attempt(batch: Batch): Promise<Unanswered | undefined> {
    const { probe, before, rollsOver } = this.options;
    if (!rollsOver) return this.send(batch);
    const rows = batch.list();
    const resent = batch.doubtful || rows.some(([encoded]) => encoded.doubtfulSince);
    const now = resent ? await probe.snapshot() : before;
    const present = now.indices.length > 1 ? await probe.present(rows.map(idOf), now) : new Set();
    const isPresent = (row: BulkRow) => present.has(idOf(row));
    await this.settleConflicts(rows.filter(isPresent));
    const absent = rows.filter((row) => !isPresent(row));
    const again = await this.send(Batch.of(absent, batch.doubtful));
    batch.doubtful ||= again?.batch.doubtful ?? false;
    // It may have rolled over between the look and the write.
    if (resent) await probe.removeDoubles(rows.map(idOf), before);
    return again;
  }

  private async send(batch: Batch): Promise<Unanswered | undefined> {
    if (batch.rows === 0) return undefined;
    let items: BulkItem[];
    try {
      items = await this.request(batch);
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      if (isTooLarge(error) && batch.rows === 1) {
        batch.forEach((encoded, offset) => encoded.rejected(offset, error.message, { status: 413 }));
        return undefined;
      }
      if (isTooLarge(error)) this.batchBytes = Math.min(this.batchBytes, Math.ceil(batch.bytes / 2));
      batch.doubtful ||= mayHaveWritten(error.status);
      return { batch, error };
    }

    if (this.options.piped) items = await this.inRowOrder(items, batch);
    if (!batch.keyed && items.every(({ status }) => status === 201)) return void batch.allCreated();

    const conflicts: BulkRow[] = [];
    const unanswered = new Batch(batch.doubtful);
    let error: ClusterError | undefined;
    batch.forEach((encoded, offset, position) => {
      const item = items[position];
      if (item.status === 201) encoded.accepted(offset, 'created', 1, item._seq_no);
      else if (item.result === 'noop') encoded.accepted(offset, 'filtered');
      else if (!item.error) encoded.accepted(offset, 'written', 1, item._seq_no);
      else if (item.status === 409) conflicts.push([encoded, offset]);
      else if (blamesRow(item))
        encoded.rejected(offset, rejectionReason(item.error), { status: item.status, error: item.error });
      else {
        unanswered.add(encoded, offset);
        unanswered.doubtful ||= mayHaveWritten(item.status);
        error ??= ClusterError.fromReply(item.status, { ...item, _index: this.options.probe.index });
      }
    });
    await this.settleConflicts(conflicts);
    return error && { batch: unanswered, error };
  }

  private async request(batch: Batch): Promise<BulkItem[]> {
    const { cluster, probe, pipeline, piped, rollsOver } = this.options;
    // Only the result shows that a pipeline dropped a row, and the next index of a name may have one.
    const fields = ['status', 'error'];
    if (piped || rollsOver) fields.push('result');
    if (piped) fields.push('_index', '_id');
    if (batch.keyed) fields.push('_seq_no');
    const started = performance.now();
    const buffer = this.bufferFor(batch.bytes);
    const reply = await cluster.bytes({
      method: 'POST',
      path: apiPath`/${probe.index}/_bulk`,
      query: { pipeline, filter_path: fields.map((field) => `items.*.${field}`).join() },
      lines: batch.bodyIn(buffer),
    });
    this.concurrency.answered(batch.bytes, performance.now() - started);
    const items = parseItems(reply, batch.rows);
    // After a failure the socket may still be reading from it, so only an answer frees it.
    if (buffer.length === this.options.settings.bytes) this.spareBuffers.push(buffer);
    return items;
  }

  /** OpenSearch lists the rows that a pipeline failed or dropped in the order in which it did so. */
  private async inRowOrder(items: BulkItem[], batch: Batch): Promise<BulkItem[]> {
    const ids = batch.list().map(idOf);
    await refuseRedirected(items, new Set(ids), this.options);
    const byId = new Map(items.map((item) => [item._id, item]));
    const ordered = ids.map((id) => byId.get(id));
    return ordered.every((item) => item !== undefined) ? ordered : items;
  }

  /** A few request buffers are reused: a new one costs more to touch and to collect than to fill. */
  private bufferFor(bytes: number): Buffer {
    const usual = this.options.settings.bytes;
    return (bytes <= usual && this.spareBuffers.pop()) || Buffer.allocUnsafeSlow(Math.max(bytes, usual));
  }

  /**
   * A document that is already there is ours if it was written since its row may first have been sent. Even a
   * first request can conflict with itself: when a node fails, the cluster repeats it on the new primary.
   */
  private async settleConflicts(rows: BulkRow[]): Promise<void> {
    if (rows.length === 0) return;
    this.metConflicts = true;
    const { probe, before } = this.options;
    const bySince = new Map<SeqNos, BulkRow[]>();
    for (const row of rows) addToGroup(bySince, row[0].doubtfulSince ?? before.seqNos, row);
    const now = await probe.snapshot();
    for (const [since, some] of bySince) {
      const sent = some.map((row) => ({ id: idOf(row), checksum: row[0].checksumAt?.(row[1]) }));
      const own = await probe.ownWrites(sent, since, now);
      some.forEach(([encoded, offset], n) =>
        encoded.accepted(offset, own.has(sent[n].id) ? 'written' : 'existing', 1, own.get(sent[n].id)),
      );
    }
  }
}

const mayHaveWritten = (status: number) => status < 400 || status === 408 || status >= 500;

const TARGET_FAULT =
  /^(index_closed|cluster_block|\w*validation)_exception|^\w+: (pipeline with id \[.*\] does not exist|no write index is defined)/;

const idOf = ([encoded, offset]: BulkRow) => encoded.idAt(offset);

const PROCESSOR_FAULT = /^(find_match|(fail_processor|ingest_processor|class_cast)_exception)$/;

/** Otherwise the fault is the cluster's, and must not cost the row. An ingest processor can fail with a 500. */
function blamesRow({ status, error }: BulkItem): boolean {
  if (PROCESSOR_FAULT.test(error?.type ?? '') || error?.header?.processor_type) return true;
  return status === 400 && !TARGET_FAULT.test(`${error?.type}: ${error?.reason}`);
}
