/** Lists a flow's files, and retries or discards them. */
import type { Api } from '../../../common/api';
import type { FlowFileState } from '../../../common/flows';
import { fileIdOf, flowRecordId } from '../ledger/flow_records';
import { readResults, readRun } from '../runs/history';
import type { Inbox } from '../sources/inbox';
import {
  fileView,
  inState,
  isClaimed,
  LATEST_FIRST,
  NO_FAILURE,
  withoutMerges,
  type FlowState,
  type VersionedFile,
} from './flow_state';
import { giveUpMerges } from './merging/release';
import { deleteCopies } from './merging/spool';

const SET_ASIDE: FlowFileState[] = ['failed', 'unmatched'];

export async function listFiles(
  flowState: FlowState,
  { state, offset = 0, limit = 50 }: Omit<Api['listFlowFiles']['input'], 'name'>,
): Promise<Api['listFlowFiles']['output']> {
  await Promise.all([flowState.read(), flowState.ledger.refresh()]);
  const states = state ? [state] : (['queued', 'working', 'merging', 'done', ...SET_ASIDE] as const);
  const filter = states.includes('done') ? inState(...states, 'delivered') : inState(...states);
  const { records, total } = await flowState.files([filter], {
    from: offset,
    size: limit,
    sort: LATEST_FIRST,
  });
  return { files: records.map(fileView), total };
}

async function named(flowState: FlowState, ids: string[], states: string[]): Promise<VersionedFile[]> {
  const files = await Promise.all([...new Set(ids)].map((id) => flowState.file(id)));
  return files.flatMap((file) => (file && states.includes(file.record.state) ? file : []));
}

/** The ids of the flow's records of the watched files that a run loaded. */
async function filesOfRun({ ledger, name }: FlowState, run: string): Promise<string[]> {
  const results = await readResults(ledger, (await readRun(ledger, run)).record);
  return results.map(({ key }) => flowRecordId.file(fileIdOf(name, JSON.parse(key)[0].split('\0')[0])));
}

export async function retry(
  flowState: FlowState,
  { ids, run, onChange, allowShrink }: Omit<Api['retryFlowFiles']['input'], 'name'> = {},
): Promise<number> {
  await Promise.all([flowState.read(), flowState.ledger.refresh()]);
  const queued = {
    ...NO_FAILURE,
    state: 'queued',
    dueAt: 0,
    wasDone: undefined,
    onChange,
    allowShrink,
  } as const;
  const filter =
    run === undefined
      ? [inState(...SET_ASIDE)]
      : [inState('done', ...SET_ASIDE), { terms: { id: await filesOfRun(flowState, run) } }];
  const isThere = ({ record }: VersionedFile) => record.state !== 'done' || (record.found && !record.after);
  let count = 0;
  for await (const files of ids ? [await named(flowState, ids, SET_ASIDE)] : flowState.pages(filter)) {
    const saved = await Promise.all(files.filter(isThere).map((file) => flowState.save(file, queued)));
    count += saved.filter(Boolean).length;
  }
  await flowState.ledger.refresh();
  return count;
}

/**
 * A waiting file can be discarded too, since the server that has its bytes may be gone for good. For a claimed file
 * this only gives up its merge: the file stays in the failure queue, because part of it may have been written.
 * Returns the paths of the files that it discarded.
 */
export async function discard(flowState: FlowState, ids: string[], inbox: Inbox): Promise<string[]> {
  const { inboxFolder } = (await flowState.read()).record;
  const giveUp = async (file: VersionedFile) => {
    if (isClaimed(file.record)) return false;
    const copies = file.record.sent?.mergeInputs ?? [];
    const discarded = await flowState.save(file, { state: 'discarded', ...withoutMerges(file.record) });
    if (discarded) await deleteCopies(copies, inbox, inboxFolder);
    if (discarded && file.record.posted) await inbox.remove(inboxFolder, file.record.posted);
    return discarded;
  };
  const files = await named(flowState, ids, [...SET_ASIDE, 'queued', 'merging']);
  await giveUpMerges(files, { flowState, inbox, inboxFolder });
  const outcomes = await Promise.all(files.map(giveUp));
  await flowState.ledger.refresh();
  return files.filter((_, n) => outcomes[n]).map(({ record }) => record.path);
}
