/** Leases a flow's files to one instance. Like a run's, a lease lasts while its `holder` has a heartbeat. */
import type { Json } from '../../../../common/plan';
import { fileIdOf } from '../../ledger/flow_records';
import type { SeenFile } from '../../worker/thread/watch';
import { inState, type FlowState, type VersionedFile } from '../flow_state';

export class Leases {
  /** `inbox` is the one whose posted files this instance can read. */
  constructor(
    private readonly flowState: FlowState,
    private readonly me: string,
    private readonly inbox?: string,
  ) {}

  /** `file` is set if this instance got the lease. `recorded` is false while the file's earlier content is in work. */
  async takeFound(seen: SeenFile): Promise<{ file?: VersionedFile; recorded: boolean }> {
    const { path, location, stamp, bytes } = seen;
    const id = fileIdOf(this.flowState.name, location);
    const stored = await this.flowState.file(id);
    const earlier = stored?.record;
    if (earlier?.found?.stamp === stamp) return { recorded: true };
    if (earlier?.state === 'working' || earlier?.state === 'merging') return { recorded: false };
    // A file that replaces one that was moved or deleted inherits nothing from it.
    const inherited = earlier?.after ? undefined : earlier;
    const facts = { ...inherited, path, bytes, found: { path, location, stamp }, dueAt: 0 };
    const file = { ...stored, ...this.flowState.newFile(id, facts) };
    if (inherited?.state === 'done') file.record.wasDone = true;
    return (await this.take(file)) ? { file, recorded: true } : this.takeFound(seen);
  }

  /** Queued files that meet `condition`, and those of dead instances. The caller must hold no lease. */
  async takeWaiting(condition: Json, limit: number): Promise<VersionedFile[]> {
    const notOfOthers = { bool: { must_not: { terms: { holder: await this.others() } } } };
    const page = { size: limit, sort: [{ changedAt: 'asc' }] };
    const { records } = await this.flowState.files([...this.open(condition), notOfOthers], page);
    if (records.length === 0) return [];
    // An instance may have joined since the search was put together.
    const others = await this.others();
    const free = records.filter(({ record }) => !others.includes(record.holder ?? ''));
    const taken = await Promise.all(free.map((file) => this.take(file)));
    return free.filter((_, n) => taken[n]);
  }

  /** How many files are being worked on, by anyone, or are queued and meet `condition`. */
  async countOpen(condition: Json): Promise<number> {
    return (await this.flowState.files(this.open(condition), { size: 0 })).total;
  }

  private open(condition: Json): Json[] {
    const unposted = { bool: { must_not: { exists: { field: 'inbox' } } } };
    const waiting = { bool: { filter: [inState('queued', 'delivered'), condition] } };
    return [
      { bool: { should: [inState('working'), waiting] } },
      this.inbox === undefined ? unposted : { term: { inbox: this.inbox } },
    ];
  }

  private async others(): Promise<string[]> {
    return (await this.flowState.livingIds()).filter((id) => id !== this.me);
  }

  private take(file: VersionedFile): Promise<boolean> {
    return this.flowState.save(file, {
      state: 'working',
      holder: this.me,
      attempts: file.record.attempts + 1,
    });
  }
}
