/** One flow's records in the ledger: its definition, its activity and its files. */
import type { FlowFile, FlowFileState } from '../../../common/flows';
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import {
  flowRecordId,
  type ActivityRecord,
  type FlowFileRecord,
  type FlowRecord,
} from '../ledger/flow_records';
import type { Versioned, Ledger } from '../ledger/ledger';
import { isBeating } from '../ledger/liveness';
import { noFlowCounts } from './counts';

export type VersionedFile = Versioned<FlowFileRecord>;

export const MAX_FLOWS = 200;
export const LATEST_FIRST = [{ changedAt: 'desc' }, 'id'];

export const inState = (...states: Array<FlowFileRecord['state']>): Json => ({ terms: { state: states } });

export async function allFlows(ledger: Ledger): Promise<FlowRecord[]> {
  const { records } = await ledger.search<FlowRecord>([{ term: { kind: 'flow' } }], {
    size: 10 * MAX_FLOWS,
  });
  return records.map(({ record }) => record).sort((a, b) => a.flow.localeCompare(b.flow));
}

export function livingInstances({ instances }: ActivityRecord): ActivityRecord['instances'] {
  return Object.fromEntries(Object.entries(instances).filter(([, instance]) => isBeating(instance)));
}

export const publicId = ({ id }: VersionedFile) => id.slice(flowRecordId.file('').length);

/** A merge may be writing its rows, so it must not be requeued or discarded. */
export const isClaimed = ({ sent }: FlowFileRecord) => sent?.mergeInputs.some(({ merge }) => merge) ?? false;

/** The change that clears why a file failed or waited. */
export const NO_FAILURE = {
  stage: undefined,
  reason: undefined,
  held: undefined,
  remedies: undefined,
  settling: undefined,
};

/** The change that withdraws a file from merges. Only for a file that none has claimed. */
export const withoutMerges = ({ sent }: FlowFileRecord) => ({
  sent: sent && { ...sent, mergeInputs: [], resume: undefined },
});

export function fileView(file: VersionedFile): FlowFile {
  const { path, bytes, stage, reason, held, remedies, attempts, foundAt, changedAt, attributes } =
    file.record;
  const { run, after, movedTo, outputs } = file.record;
  const state = file.record.state === 'delivered' ? 'done' : (file.record.state as FlowFileState);
  const progress = { state, stage, reason, held, remedies, attempts, foundAt, changedAt };
  return { id: publicId(file), path, bytes, ...progress, attributes, run, after, movedTo, outputs };
}

/** True if the record is only history: a later file at its path, or a repeated post, is new either way. */
function isSpent({ state, after, found, hash }: FlowFileRecord): boolean {
  if (state === 'done') return after !== undefined;
  return state === 'discarded' && (!found || (found.stamp === '' && hash === undefined));
}

export class FlowState {
  constructor(
    readonly ledger: Ledger,
    readonly name: string,
  ) {}

  find(): Promise<Versioned<FlowRecord> | undefined> {
    return this.ledger.read<FlowRecord>(flowRecordId.flow(this.name));
  }

  async read(): Promise<Versioned<FlowRecord>> {
    const stored = await this.find();
    if (!stored) throw new Problem('not_found', `There is no flow "${this.name}".`);
    return stored;
  }

  async change(edit: (record: FlowRecord) => void): Promise<FlowRecord> {
    for (;;) {
      const stored = await this.read();
      edit(stored.record);
      if (!(await this.ledger.tryWrite(stored))) continue;
      await this.ledger.refresh();
      return stored.record;
    }
  }

  async activity(): Promise<Versioned<ActivityRecord>> {
    const id = flowRecordId.activity(this.name);
    const record: ActivityRecord = {
      kind: 'flow_activity',
      flow: this.name,
      instances: {},
      counts: noFlowCounts(),
      backlog: { waiting: 0, settling: 0 },
    };
    return (await this.ledger.read<ActivityRecord>(id)) ?? { id, record };
  }

  /** The instances that are at work on it. */
  async livingIds(): Promise<string[]> {
    return Object.keys(livingInstances((await this.activity()).record));
  }

  /** `edit` returns false if there is nothing to save, and so does this. */
  async changeActivity(edit: (record: ActivityRecord) => boolean): Promise<boolean> {
    for (;;) {
      const stored = await this.activity();
      // Fails if the flow was removed, so that its activity record is not created again.
      if (!stored.version) await this.read();
      if (!edit(stored.record)) return false;
      if (await this.ledger.tryWrite(stored)) return true;
    }
  }

  async file(id: string): Promise<VersionedFile | undefined> {
    const stored = await this.ledger.read<FlowFileRecord>(flowRecordId.file(id));
    return stored?.record.flow === this.name ? stored : undefined;
  }

  /** The record of a file that has just been found or posted. It is not stored yet. */
  newFile(
    id: string,
    facts: Pick<FlowFileRecord, 'path' | 'bytes'> & Partial<FlowFileRecord>,
  ): VersionedFile {
    const now = new Date().toISOString();
    const blank = { state: 'queued', attempts: 0, attributes: {}, foundAt: now, changedAt: now } as const;
    return { id: flowRecordId.file(id), record: { kind: 'flow_file', flow: this.name, ...blank, ...facts } };
  }

  files(filter: Json[], page: Json): Promise<{ records: VersionedFile[]; total: number }> {
    return this.ledger.search<FlowFileRecord>([...this.ownFiles, ...filter], page);
  }

  pages(filter: Json[]): AsyncIterable<VersionedFile[]> {
    return this.ledger.pages([...this.ownFiles, ...filter]);
  }

  /** Deletes one record. */
  async forget(id: string): Promise<void> {
    await this.ledger.refresh();
    await this.ledger.remove([{ term: { id } }]);
  }

  /** False when another instance has changed the file since it was read. */
  save(file: VersionedFile, change: Partial<FlowFileRecord>): Promise<boolean> {
    Object.assign(file.record, change, { changedAt: new Date().toISOString() });
    file.record.spent = isSpent(file.record) || undefined;
    return this.ledger.tryWrite(file);
  }

  /** Forgets its changes, and the files that are only history, from before `time`. */
  trim(time: Date): Promise<void> {
    const history = { bool: { should: [{ term: { spent: true } }, { term: { kind: 'flow_change' } }] } };
    return this.ledger.remove([
      { term: { flow: this.name } },
      history,
      { range: { changedAt: { lt: time.toISOString() } } },
    ]);
  }

  async remove(): Promise<void> {
    // The flow's own record goes last, so that a removal that is cut short can be done again.
    const kinds = [['flow_file', 'flow_merge', 'flow_activity', 'flow_sync', 'flow_alerts'], ['flow']];
    for (const kind of kinds) {
      await this.ledger.refresh();
      await this.ledger.remove([
        { terms: { kind } },
        { term: { flow: this.name } },
        { bool: { must_not: inState('remembered') } },
      ]);
    }
    await this.ledger.refresh();
  }

  get ownFiles(): Json[] {
    return [{ term: { kind: 'flow_file' } }, { term: { flow: this.name } }];
  }
}
