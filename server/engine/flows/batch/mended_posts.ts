/**
 * A post that failed on some rows has the others in the index. Its sender mends it and posts it again, under any
 * name. That post is recognised by the rows that the two share, and replaces the first.
 */
import type { Entry } from '../../sources/entry';
import { publicId, type VersionedFile } from '../flow_state';
import type { BatchContext, Task } from './task';

/** A failed post keeps the hashes of this many rows, and is looked for among this many of a later post's. */
const SAMPLE = { kept: 200, compared: 2000 };
const MOST_FAILED = 100;

const MENDED = 'A later post has mended it and replaced its rows, so it can be discarded.';

export class MendedPosts {
  private readonly samples = new Map<Task, string[]>();
  private failed: VersionedFile[] = [];

  constructor(private readonly context: BatchContext) {}

  /** Posts that share rows cannot go in together, since the earlier one may fail. So they come in rounds. */
  async *rounds(tasks: Task[]): AsyncIterable<Task[]> {
    const { flowState } = this.context;
    await Promise.all([this.sample(tasks), flowState.ledger.refresh()]);
    const page = { size: MOST_FAILED, sort: [{ changedAt: 'desc' }] };
    this.failed = (await flowState.files([{ exists: { field: 'sampledRows' } }], page)).records;
    let waiting = [...tasks].sort((a, b) => a.file.record.foundAt.localeCompare(b.file.record.foundAt));
    while (waiting.length > 0) {
      const seen = new Set<string>();
      const [round, later]: Task[][] = [[], []];
      for (const task of waiting) {
        const rows = this.samples.get(task) ?? [];
        const shared = rows.slice(0, SAMPLE.kept).filter((row) => seen.has(row)).length;
        (shared > 0 ? later : round).push(task);
        for (const row of rows) seen.add(row);
      }
      for (const task of round) task.file.record.mends ??= this.mendedBy(task);
      yield round;
      for (const task of round) await this.conclude(task);
      waiting = later;
    }
  }

  /** The location that the failed post was loaded under. */
  private mendedBy(task: Task): string | undefined {
    const rows = new Set(this.samples.get(task));
    const earlier = this.failed.find(({ id, record: { sample = [], sampledRows = 0 } }) => {
      const shared = sample.filter((row) => rows.has(row)).length;
      return id !== task.file.id && shared > 0 && 2 * shared >= Math.min(sample.length, sampledRows);
    });
    // A post that was loaded before is not the mended form of a later one.
    return earlier && !task.file.record.loaded ? (earlier.record.mends ?? earlier.id) : undefined;
  }

  private async conclude(task: Task): Promise<void> {
    const { file, rowsIn = 0, outcome } = task;
    const { record } = file;
    const isPartial = outcome !== undefined && rowsIn > 0;
    if (isPartial)
      Object.assign(record, { sample: this.samples.get(task)?.slice(0, SAMPLE.kept), sampledRows: rowsIn });
    if (isPartial) this.failed.unshift(file);
    if (outcome !== undefined) return;
    const settled = { sample: undefined, sampledRows: undefined };
    Object.assign(record, settled);
    const location = record.mends ?? file.id;
    const mended = this.failed.filter(
      (other) => other.id !== file.id && (other.record.mends ?? other.id) === location,
    );
    this.failed = this.failed.filter((other) => other.id !== file.id && !mended.includes(other));
    for (const other of mended) {
      const inBatch = [...this.samples.keys()].find((each) => each.file.id === other.id);
      const change = { ...settled, mended: true };
      if (inBatch?.outcome && inBatch.outcome !== 'lost')
        Object.assign(inBatch.outcome, change, { reason: MENDED });
      else await this.markMended(publicId(other), change);
    }
  }

  private async markMended(id: string, change: object): Promise<void> {
    const { flowState } = this.context;
    for (let file; (file = await flowState.file(id));) {
      const reason = file.record.state === 'failed' ? MENDED : file.record.reason;
      if (await flowState.save(file, { ...change, reason })) return;
    }
  }

  private async sample(tasks: Task[]): Promise<void> {
    const { call, config } = this.context.tools;
    const files = tasks.map(({ entry, routed }) => {
      const { store, parts } = entry as Entry;
      // Columns that the flow drops are not hashed. What it adds may differ from post to post.
      const { edits = [], origin } = routed?.copies[0]?.entry.parts[0].processing ?? {};
      const added = edits.findIndex(({ kind }) => kind === 'add');
      const processing = { edits: origin ? [] : edits.slice(0, added < 0 ? undefined : added) };
      return { ...parts[0], store, processing };
    });
    const outcomes = await call('hashRows', files, SAMPLE.compared, config.limits);
    tasks.forEach((task, n) => this.samples.set(task, 'value' in outcomes[n] ? outcomes[n].value : []));
  }
}
