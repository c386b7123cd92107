/** Starts the merges that are due, and takes over those that other instances have left. */
import { setTimeout as sleep } from 'timers/promises';
import { flowRecordId, type MergeRecord, type MergeInput } from '../../ledger/flow_records';
import type { Versioned } from '../../ledger/ledger';
import type { BatchContext } from '../batch/task';
import { inState, withoutMerges, publicId, type VersionedFile } from '../flow_state';
import { dueAt, dueMerges, type Waiting } from './bins';
import { runMerge } from './merge';
import { dropStaleClaims } from './release';

/** How often it checks for inputs and merges of other instances. */
const POLL_MS = 10_000;
/** An input that is this far overdue is on a server that is gone. */
const ABANDONED_MS = 600_000;
const MAX_OPEN = 1000;

const inputsOf = ({ record }: VersionedFile) =>
  (record.state === 'merging' && record.sent?.mergeInputs) || [];

/** Whether this instance has run a merge, and whether another has one in hand. */
type PollResult = Record<'worked' | 'elsewhere', boolean>;

export class Merger {
  /** A cache of the waiting inputs, used only to decide when to poll the ledger again. */
  private waiting: Waiting[] = [];
  private pollAt = 0;
  /** The merges that this instance could not finish. Any other is tried at once. */
  private readonly failed = new Set<string>();

  constructor(private readonly context: BatchContext) {}

  /** Notes the merge inputs of files that a batch has just finished. */
  note(files: VersionedFile[]): void {
    for (const file of files) this.add(file, inputsOf(file));
  }

  /** True when files may have come back to the queue. */
  async tick(): Promise<boolean> {
    if (Date.now() < this.pollAt && dueMerges(this.waiting, Date.now()).length === 0) return false;
    return (await this.poll(Date.now())).worked;
  }

  /** Merges all that waits, and stays until other instances have finished their merges too. */
  async flush(): Promise<void> {
    for (let again = true; again;) {
      const { worked, elsewhere } = await this.poll(Infinity);
      if (elsewhere) await sleep(250, undefined, { signal: this.context.signal });
      again = worked || elsewhere;
    }
  }

  private add(file: VersionedFile, mergeInputs: MergeInput[]): void {
    for (const input of mergeInputs)
      this.waiting.push({ file: publicId(file), bytes: file.record.bytes, input });
  }

  private async poll(now: number): Promise<PollResult> {
    const { flowState, activity, tools, once } = this.context;
    this.pollAt = Date.now() + POLL_MS;
    this.waiting = [];
    const flow = flowState.name;
    const own = [{ term: { kind: 'flow_merge' } }, { term: { flow } }];
    const anything = [own[1], { bool: { should: [own[0], inState('merging')] } }];
    const result: PollResult = { worked: false, elsewhere: false };
    if (now === Infinity) await flowState.ledger.refresh();
    if ((await flowState.ledger.search(anything, { size: 0 })).total === 0) return result;

    const inbox = await tools.inbox.identity();
    const { records: open } = await flowState.ledger.search<MergeRecord>([...own, { term: { inbox } }], {
      size: MAX_OPEN,
    });
    const living = await flowState.livingIds();
    for (const merge of open) {
      const { holder, dueAt: retryAt } = merge.record;
      if (holder !== undefined && holder !== activity.id && living.includes(holder)) result.elsewhere = true;
      else if (!this.failed.has(merge.id) || (!once && retryAt <= Date.now())) await this.take(merge, result);
    }
    const claimed = new Set(open.flatMap(({ record }) => record.members.map(({ key }) => key)));
    const isFree = (input: MergeInput) => input.inbox === inbox && !input.merge && !claimed.has(input.key);

    await flowState.ledger.refresh();
    for await (const files of flowState.pages([inState('merging')])) {
      for (const file of files) {
        await dropStaleClaims(file, flowState);
        this.add(file, inputsOf(file).filter(isFree));
        await this.requeueAbandoned(file, inbox);
      }
    }
    const due = dueMerges(this.waiting, now);
    const gone = new Set(due.flat());
    this.waiting = this.waiting.filter((one) => !gone.has(one));
    for (const some of due) {
      const members = some.map(({ file, input }) => ({ file, key: input.key }));
      const record: MergeRecord = { kind: 'flow_merge', flow, inbox, members, attempts: 0, dueAt: 0 };
      // The id comes from the first input, so that only one of two racing instances starts the merge.
      await this.take({ id: flowRecordId.merge(members[0].key), record }, result);
    }
    return result;
  }

  private async take(merge: Versioned<MergeRecord>, result: PollResult): Promise<void> {
    const { flowState, activity, signal } = this.context;
    signal.throwIfAborted();
    merge.record.holder = activity.id;
    merge.record.attempts++;
    if (!(await flowState.ledger.tryWrite(merge))) return void (result.elsewhere = true);
    await runMerge(merge, this.context);
    if (merge.record.holder) this.failed.delete(merge.id);
    else {
      this.failed.add(merge.id);
      this.pollAt = Math.min(this.pollAt, merge.record.dueAt);
    }
    result.worked = true;
  }

  /** A file in a watched folder is still there, so any instance can spool it again. */
  private async requeueAbandoned(file: VersionedFile, inbox: string): Promise<void> {
    const { found, sent } = file.record;
    const isAbandoned = (input: MergeInput) =>
      input.inbox !== inbox && !input.merge && dueAt(input) + ABANDONED_MS < Date.now();
    if (!found || !sent?.mergeInputs.every(isAbandoned)) return;
    await this.context.flowState.save(file, { state: 'queued', dueAt: 0, ...withoutMerges(file.record) });
  }
}
