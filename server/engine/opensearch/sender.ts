/** Sends rows in bulk until each has a final answer, whatever the cluster or the network does meanwhile. */
import type { Config } from '../../../common/config';
import { Batch, sizeOf, type Parcel, type Row } from './batch';
import { itemsOf, type BulkItem, type BulkReply } from './bulk';
import { apiPath, type Cluster } from './cluster';
import { Concurrency } from './concurrency';
import { ClusterError, isTooLarge } from './errors';
import type { Patience } from './patience';
import type { Probe, Snapshot } from './probe';
import { rejectionReason } from './reasons';

const MAX_ROWS = 10_000;

export interface SenderOptions {
  cluster: Cluster;
  probe: Probe;
  patience: Patience;
  settings: Config['bulk'];
  pipeline?: string;
  /** The target before the first row was sent. */
  before: Snapshot;
  /** The target is an alias or a data stream, so its write index can change at any time. */
  rollsOver: boolean;
  /** Once aborted, nothing more is sent. The sender aborts it with any failure that waiting cannot cure. */
  stop: AbortController;
}

export class Sender {
  /** The sending stopped with rows that may or may not have been written. */
  leftInDoubt = false;
  private batch = new Batch();
  private batchBytes: number;
  private bytesInFlight = 0;
  private readonly inFlight = new Set<Promise<void>>();
  private readonly concurrency: Concurrency;

  constructor(private readonly options: SenderOptions) {
    this.batchBytes = options.settings.bytes;
    this.concurrency = new Concurrency(options.settings.concurrency);
  }

  /** Takes the rows at these offsets. It waits while the cluster has enough to do. One call at a time. */
  async add(parcel: Parcel, offsets: number[]): Promise<void> {
    for (const offset of offsets) {
      const { rows, bytes } = this.batch;
      if (rows === MAX_ROWS || bytes + sizeOf(parcel, offset) > this.batchBytes) await this.dispatch();
      this.batch.add(parcel, offset);
    }
  }

  /** Sends what is left, and waits for all answers. It throws if the sending was stopped. */
  async finish(): Promise<void> {
    await this.dispatch();
    await this.idle();
    this.options.stop.signal.throwIfAborted();
  }

  async idle(): Promise<void> {
    await Promise.all(this.inFlight);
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
    const { patience, stop } = this.options;
    await first.ready();
    let wait = patience.backOff();
    const queue = [first];
    try {
      while (queue.length > 0 && !stop.signal.aborted) {
        const [batch] = queue;
        if (batch.bytes > this.batchBytes && batch.rows > 1) {
          queue.splice(0, 1, ...batch.halves());
          continue;
        }
        const again = await this.attempt(batch);
        queue.splice(0, 1, ...(again ? [again.batch] : []));
        // A cluster that takes some of the rows is slow, not away.
        if (!again || again.batch.rows < batch.rows) wait = patience.backOff();
        if (!again || isTooLarge(again.error)) continue;
        this.concurrency.pushedBack();
        await wait(again.error);
      }
    } finally {
      this.leftInDoubt ||= queue.some((batch) => batch.doubtful);
    }
  }

  /** One request. Returns the rows that have no final answer yet, and why. */
  private async attempt(whole: Batch): Promise<{ batch: Batch; error: ClusterError } | undefined> {
    const batch = this.options.rollsOver ? await this.withoutPresent(whole) : whole;
    if (batch.rows === 0) return undefined;
    let items: BulkItem[];
    try {
      items = await this.request(batch);
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      if (isTooLarge(error) && batch.rows === 1) {
        batch.forEach((parcel, offset) => parcel.rejected(offset, error.message, { status: 413 }));
        return undefined;
      }
      if (isTooLarge(error)) this.batchBytes = Math.min(this.batchBytes, Math.ceil(batch.bytes / 2));
      batch.doubtful ||= mayHaveWritten(error.status);
      return { batch, error };
    }

    const conflicts: Row[] = [];
    const unanswered = new Batch(batch.doubtful);
    let error: ClusterError | undefined;
    batch.forEach((parcel, offset, position) => {
      const item = items[position];
      if (item.status === 201) parcel.accepted(offset, 'created');
      else if (item.result === 'noop') parcel.accepted(offset, 'filtered');
      else if (!item.error) parcel.accepted(offset, batch.doubtful ? 'rewritten' : 'updated');
      else if (item.status === 409) conflicts.push([parcel, offset]);
      else if (blamesRow(item)) parcel.rejected(offset, rejectionReason(item.error), { ...item });
      else {
        unanswered.add(parcel, offset);
        unanswered.doubtful ||= mayHaveWritten(item.status);
        error ??= ClusterError.fromReply(item.status, item);
      }
    });
    await this.settleConflicts(conflicts, batch.doubtful);
    return error && { batch: unanswered, error };
  }

  private async request(batch: Batch): Promise<BulkItem[]> {
    const { cluster, probe, pipeline, settings } = this.options;
    const started = performance.now();
    const reply = await cluster.send<BulkReply>({
      method: 'POST',
      path: apiPath`/${probe.index}/_bulk`,
      query: { pipeline, filter_path: 'items.*.status,items.*.error,items.*.result' },
      lines: batch.body(),
      timeoutMs: settings.timeoutSeconds * 1000,
    });
    this.concurrency.answered(batch.bytes, performance.now() - started);
    return itemsOf(reply, batch.rows);
  }

  /** A document that is already there was made by this run if it was written after the run began. */
  private async settleConflicts(rows: Row[], resent: boolean): Promise<void> {
    const { probe, before } = this.options;
    const unclear = rows.filter(([parcel]) => resent || parcel.doubtful).map(idOf);
    const ours =
      unclear.length > 0 && (await probe.writtenSince(unclear, before.marks, await probe.snapshot()));
    for (const row of rows) row[0].accepted(row[1], ours && ours.has(idOf(row)) ? 'created' : 'existing');
  }

  /** OpenSearch finds a repeated id only within one index, so across several we have to look first. */
  private async withoutPresent(batch: Batch): Promise<Batch> {
    const { probe, before } = this.options;
    const now = batch.doubtful ? await probe.snapshot() : before;
    if (now.indices.length < 2) return batch;
    const rows = batch.list();
    const present = await probe.present(rows.map(idOf), now);
    await this.settleConflicts(
      rows.filter((row) => present.has(idOf(row))),
      batch.doubtful,
    );
    return Batch.of(
      rows.filter((row) => !present.has(idOf(row))),
      batch.doubtful,
    );
  }
}

const mayHaveWritten = (status: number) => status < 400 || status === 408 || status >= 500;

const idOf = ([parcel, offset]: Row) => parcel.idAt(offset);

/** Otherwise the fault is the cluster's, and must not cost the row. An ingest processor can fail with a 500. */
function blamesRow({ status, error }: BulkItem): boolean {
  if (error?.type === 'fail_processor_exception' || error?.header?.processor_type) return true;
  return status === 400 && !/index_closed|cluster_block|validation_exception/.test(error?.type ?? '');
}
