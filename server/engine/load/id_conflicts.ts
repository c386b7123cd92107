/** With an id column, rows of several files can want one id. This prepares a run to settle that. */
import { randomUUID } from 'crypto';
import { mapInSlices } from '../basics/batching';
import { groupBy, sum } from '../basics/collections';
import { isIn, isRejected, isWritten, State, type Block } from '../ledger/block';
import { LeaseLost } from '../ledger/ledger';
import { LoadState } from '../ledger/load_state';
import { findRows } from '../ledger/ownership';
import type { LoadRecord } from '../ledger/records';
import type { ProbedIndex } from '../opensearch/index_probe';
import type { Thread } from '../worker/pool';
import type { Change } from './admission';
import type { LoadContext } from './context';
import type { FileContent, ReplacedIds } from './file_state';
import { ownOffsets, type Spare } from './replace';

/** Any further loads are settled by the next run. */
const MOST_ABANDONED = 10_000;

/**
 * A dead run's unanswered rows are recognised by their content, so an equal row of this run would pass for its. Call this
 * before any is sent: it records what had arrived, and ends those leases. This run takes over those of its `contents`.
 */
export async function settleAbandoned(
  contents: FileContent[],
  { ledger, run }: LoadContext,
  index: ProbedIndex,
): Promise<void> {
  const uuids = index.now.indices.map(({ uuid }) => uuid);
  await ledger.refresh();
  const filter = [{ terms: { uuids } }, { exists: { field: 'holder' } }];
  const { records } = await ledger.search<LoadRecord>(filter, { size: MOST_ABANDONED });
  const own = new Set(contents.map(({ id }) => id));
  await mapInSlices(records, async (stored) => {
    const load = new LoadState(ledger, stored);
    const { open, idField, finished } = load.record;
    if (!open?.reach || idField === undefined || own.has(stored.id) || (await load.isBusy(run.id))) return;
    await load.settle(index);
    finished[open.run] = index.now.seqNos;
    await load.release();
  }).catch((error) => {
    // Another run is doing the same.
    if (!(error instanceof LeaseLost)) throw error;
  });
}

/** Call it before the first row of these changes is sent. */
export async function prepareChanges(
  changes: Change[],
  admitted: FileContent[],
  { idThread, plan }: LoadContext,
  index: ProbedIndex,
): Promise<void> {
  if (!idThread) return;
  for (const { action, members, outdated } of changes) {
    if (action === 'append' && plan.operation === 'create') continue;
    const changedFiles = new Set(outdated.map(({ file }) => file));
    for (const { file, parts } of members)
      file.contents.forEach(({ content }, n) => {
        content.returns ||= parts[n].version.provisional || changedFiles.has(parts[n].file);
      });
  }

  const replaces = changes.filter(({ action }) => action === 'replace');
  const contents = replaces.flatMap(({ members }) =>
    members.flatMap(({ file }) => file.contents.map(({ content }) => content)),
  );
  if (contents.length === 0) return;
  const { indices } = index.now;
  if (indices.length > 1 || indices.some(({ name }) => name.startsWith('.ds-'))) {
    const reason = `Rows with an id column cannot be replaced in ${plan.index}, as it rolls over. Undo the earlier run, then load again.`;
    for (const content of contents) content.problem = reason;
    return;
  }
  // A row may have moved to another file, so this concerns all of the run's.
  const replaced = await replacedIds(replaces, idThread, index);
  for (const content of [...contents, ...admitted]) content.replaced = replaced;
}

async function replacedIds(replaces: Change[], thread: Thread, index: ProbedIndex): Promise<ReplacedIds> {
  const outdated = replaces.flatMap((change) => change.outdated);
  const loads = [...(await groupBy(outdated, ({ load }) => load))].flatMap(([load, olds]) => {
    if (!load) return [];
    const left = new Map(olds.map(({ file, from }) => [file.id, from]));
    const kept = load.record.sources.reduce(
      (most, { file, rows }) => Math.max(most, left.get(file) ?? rows),
      0,
    );
    return { load, kept };
  });

  async function idSet(choose: (load: LoadState, block: Block, kept: number) => Promise<number[]>) {
    const set = randomUUID();
    await thread.call(
      'openIdSet',
      set,
      sum(loads, ({ load }) => load.record.rows),
    );
    for (const { load, kept } of loads) {
      for await (const block of load.blocks()) {
        await load.settleBlock(block, index);
        const offsets = await choose(load, block, kept);
        await thread.call('addIds', set, load.idsAt(block, offsets), load.record.identity, offsets);
      }
    }
    return (ids: string[]) => thread.call('hasIds', set, ids);
  }

  const has = await idSet(async (load, block) => ownOffsets(load, block, 0));
  // This set takes a look at each document, and is seldom needed.
  let outgoing: ReturnType<typeof idSet> | undefined;
  async function isOutgoing(ids: string[]): Promise<boolean[]> {
    if (!(await has(ids)).includes(true)) return [];
    outgoing ??= idSet(async (load, block, kept) => [
      ...(await findRows(load, block, ownOffsets(load, block, kept), index)).own.keys(),
    ]);
    return (await outgoing)(ids);
  }
  return { has, isOutgoing };
}

/**
 * The rows of a block that had lost their ids to others, and now get them back: from a row that is replaced, or from any
 * if their content returns by choice. `me` is this run among the load's writers.
 */
export async function regainedRows(
  { version, returns, replaced }: FileContent,
  load: LoadState,
  block: Block,
  me: number,
  index: ProbedIndex,
): Promise<number[]> {
  if (!returns && !replaced) return [];
  const rows = (test: (state: number, writer: number) => boolean) =>
    block.offsets((state, writer, offset) => block.first + offset < version.rows && test(state, writer));
  const settled = rows((state) => isIn(state) || state === State.superseded);
  const outgoing = await replaced?.isOutgoing(load.idsAt(block, settled));
  const regained = settled.filter((_, n) => outgoing?.[n]);
  if (!returns) return regained;
  const { changed } = await findRows(load, block, rows(isWritten), index);
  return [...regained, ...changed, ...rows((state, writer) => state === State.existing && writer !== me)];
}

/** Call it once the run's rows are in. The result says which ids they stand for, whose old documents are not to go. */
export async function renewedIds(
  contents: FileContent[],
  { idThread, ledger, plan }: LoadContext,
): Promise<Spare | undefined> {
  if (!idThread) return undefined;
  const partial = contents.filter(({ tally }) => tally.counts.rejected > 0);
  const rejected = randomUUID();
  await idThread.call(
    'openIdSet',
    rejected,
    sum(partial, ({ version }) => version.rows),
  );
  for (const { id, version } of partial) {
    const load = (await LoadState.read(ledger, id)) as LoadState;
    for await (const block of load.blocks(version.rows)) {
      const offsets = block.offsets(
        (state, _, offset) => isRejected(state) && block.first + offset < version.rows,
      );
      await idThread.call('addIds', rejected, load.idsAt(block, offsets), version.identity, offsets);
    }
  }
  return async (ids) => {
    const [met, refused] = await Promise.all(
      [plan.index, rejected].map((set) => idThread.call('hasIds', set, ids)),
    );
    return met.map((isMet, n) => isMet && !refused[n]);
  };
}
