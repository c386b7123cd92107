/** Takes a flow's files for one instance. A lease is a record's `holder`, and lasts while that one is alive. */
import type { Json } from '../../../../common/plan';
import { fileIdOf, flowRecordId, type FlowFileRecord } from '../../ledger/flow_records';
import type { SeenFile } from '../../worker/thread/watch';
import { inState, livingInstances, type FlowState, type VersionedFile } from '../flow_state';

export interface Lease {
  file: VersionedFile;
}

export class Leases {
  /** `inbox` is the one whose posted files this instance can read. */
  constructor(
    private readonly book: FlowState,
    private readonly me: string,
    private readonly inbox?: string,
  ) {}

  /** `recorded`: the ledger has the file as it is now. Neither, while its earlier content is being worked on. */
  async takeFound(seen: SeenFile): Promise<{ lease?: Lease; recorded: boolean }> {
    const { path, location, stamp, bytes } = seen;
    const id = fileIdOf(this.book.name, location);
    const stored = await this.book.file(id);
    const earlier = stored?.record;
    if (earlier?.found?.stamp === stamp) return { recorded: true };
    if (earlier?.state === 'working' || earlier?.state === 'merging') return { recorded: false };
    const now = new Date().toISOString();
    const record: FlowFileRecord = {
      kind: 'flow_file',
      flow: this.book.name,
      state: 'queued',
      attempts: 0,
      attributes: {},
      foundAt: now,
      changedAt: now,
      // What was moved away or deleted has no bearing on the file that takes its place.
      ...(earlier && !earlier.after && earlier),
      path,
      bytes,
      found: { path, location, stamp },
      dueAt: 0,
    };
    const file = { ...stored, id: flowRecordId.file(id), record };
    if (earlier?.state === 'done' && !earlier.after) record.wasDone = true;
    return (await this.take(file)) ? { lease: { file }, recorded: true } : this.takeFound(seen);
  }

  /** Queued files that meet `condition`, and those of an instance that has died. Call it with no lease in hand. */
  async takeWaiting(condition: Json, most: number): Promise<Lease[]> {
    const ofOthers = { terms: { holder: await this.others() } };
    const page = { size: most, sort: [{ changedAt: 'asc' }] };
    const { records } = await this.book.files(
      [...this.open(condition), { bool: { must_not: ofOthers } }],
      page,
    );
    if (records.length === 0) return [];
    // An instance may have joined since the search was put together.
    const others = await this.others();
    const free = records.filter(({ record }) => !others.includes(record.holder ?? ''));
    const taken = await Promise.all(free.map((file) => this.take(file)));
    return free.filter((_, n) => taken[n]).map((file) => ({ file }));
  }

  /** How many files are being worked on, by anyone, or are queued and meet `condition`. */
  async countOpen(condition: Json = { match_all: {} }): Promise<number> {
    return (await this.book.files(this.open(condition), { size: 0 })).total;
  }

  private open(condition: Json): Json[] {
    const unposted = { bool: { must_not: { exists: { field: 'inbox' } } } };
    return [
      { bool: { should: [inState('working'), { bool: { filter: [inState('queued'), condition] } }] } },
      this.inbox === undefined ? unposted : { term: { inbox: this.inbox } },
    ];
  }

  private async others(): Promise<string[]> {
    return Object.keys(livingInstances((await this.book.activity()).record)).filter((id) => id !== this.me);
  }

  private take(file: VersionedFile): Promise<boolean> {
    return this.book.save(file, { state: 'working', holder: this.me, attempts: file.record.attempts + 1 });
  }
}
