/** A flow's files as an operator sees them, and the failure queue's two remedies. */
import type { Api } from '../../../common/api';
import type { FlowFileState } from '../../../common/flows';
import type { Inbox } from '../sources/inbox';
import { inState, isClaimed, recalled, shownFile, type FlowState, type VersionedFile } from './flow_state';
import { giveUpMerges } from './merging/release';

const SET_ASIDE: FlowFileState[] = ['failed', 'unmatched'];

export async function listFiles(
  book: FlowState,
  { state, offset = 0, limit = 50 }: Omit<Api['listFlowFiles']['input'], 'name'>,
): Promise<Api['listFlowFiles']['output']> {
  await Promise.all([book.read(), book.ledger.refresh()]);
  const filter = state ? inState(state) : inState('queued', 'working', 'merging', 'done', ...SET_ASIDE);
  const { records, total } = await book.files([filter], {
    from: offset,
    size: limit,
    sort: [{ changedAt: 'desc' }, 'id'],
  });
  return { files: records.map(shownFile), total };
}

async function named(book: FlowState, ids: string[], states: string[]): Promise<VersionedFile[]> {
  const files = await Promise.all([...new Set(ids)].map((id) => book.file(id)));
  return files.flatMap((file) => (file && states.includes(file.record.state) ? file : []));
}

export async function retry(
  book: FlowState,
  ids?: string[],
  onChange?: 'replace' | 'append',
): Promise<number> {
  await Promise.all([book.read(), book.ledger.refresh()]);
  const queued = {
    state: 'queued',
    dueAt: 0,
    stage: undefined,
    reason: undefined,
    held: undefined,
    onChange,
  } as const;
  let count = 0;
  for await (const files of ids ? [await named(book, ids, SET_ASIDE)] : book.pages([inState(...SET_ASIDE)])) {
    count += (await Promise.all(files.map((file) => book.save(file, queued)))).filter(Boolean).length;
  }
  await book.ledger.refresh();
  return count;
}

/**
 * A file that waits can be given up too, since the server that has its bytes may be gone for good. One that a merge
 * has claimed only ends that merge, and stays in the failure queue: part of it may have been written.
 */
export async function discard(book: FlowState, ids: string[], inbox: Inbox): Promise<number> {
  const { tray } = (await book.read()).record;
  const giveUp = async (file: VersionedFile) => {
    if (isClaimed(file.record)) return false;
    const discarded = await book.save(file, { state: 'discarded', ...recalled(file.record) });
    if (discarded && file.record.posted) await inbox.remove(tray, file.record.posted);
    return discarded;
  };
  const files = await named(book, ids, [...SET_ASIDE, 'queued', 'merging']);
  await giveUpMerges(files, { book, inbox, tray });
  const outcomes = await Promise.all(files.map(giveUp));
  await book.ledger.refresh();
  return outcomes.filter(Boolean).length;
}
