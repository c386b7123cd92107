/** Takes a sync back: removes the documents that it created or, after a swap, moves the alias back. */
import { Problem } from '../../../common/problem';
import type { RunSummary, UndoReport } from '../../../common/report';
import type { SyncRequest } from '../../../common/sync';
import type { SyncGenerationRecord } from '../ledger/sync_records';
import { changeName, readName } from '../ledger/sync_state';
import { restoreSettings } from '../opensearch/load_settings';
import { exists } from '../plan/target';
import type { SyncScope } from './context';
import { selectedIds, takeStock } from './inventory';
import { removeDocuments } from './removal';
import { builtName, moveAlias, retire } from './swap';
import { findIndex, setHidden, type SyncedIndex } from './synced_index';

export interface UndoPlan {
  report: UndoReport;
  /** Call it under the index's lease, while the scope's thread still has the inventory. */
  perform(): Promise<void>;
}

const NOTHING: UndoReport = { documents: 0, overwritten: 0, changedSince: 0, replaced: 0 };

const refusal = (message: string) => new Problem('conflict', { code: 'undo_refused', message });

/** Throws if a later sync counts on what this run did. */
export function planUndo(scope: SyncScope, run: RunSummary, request: SyncRequest): Promise<UndoPlan> {
  return (request.swap ? planSwapUndo : planSyncUndo)(scope, run, request.options.index);
}

/** The run's generation, if it has one that is not undone. */
async function generationOf({ ledger }: SyncScope, run: string, { state, name }: SyncedIndex) {
  const { latest, undone, index } = state.record;
  const all = await ledger.all<SyncGenerationRecord>('sync_generation', 'run', run);
  const own = all
    .map(({ record }) => record)
    .filter((each) => each.index === index && !undone.includes(each.generation));
  const last = own.find(({ generation }) => generation === latest?.generation);
  if (last || own.length === 0) return last;
  throw refusal(
    `The later sync ${latest?.run} has changed ${name}, and counts on these rows. Undo that one first.`,
  );
}

async function planSyncUndo(scope: SyncScope, { run, sync }: RunSummary, name: string): Promise<UndoPlan> {
  const { ledger } = scope;
  const [written] = await ledger.all<SyncGenerationRecord>('sync_generation', 'run', run);
  const index = await findIndex(scope, name);
  const { state, probe } = index;
  if (written && written.record.index !== state.record.index)
    throw refusal(`${name} no longer leads to the index that this sync changed.`);
  const own = await generationOf(scope, run, index);
  if (!own) return { report: NOTHING, async perform() {} };

  const { all } = await takeStock(scope, index, { generation: own.generation });
  let documents = 0;
  for await (const { ids } of selectedIds(scope, 'created')) documents += ids.length;
  const { removing } = state.record;
  const replaced =
    removing?.run === run ? removing.before + all.missing - removing.gone : (sync?.removed ?? 0);
  return {
    report: { documents, overwritten: all.updated, changedSince: all.created - documents, replaced },
    async perform() {
      await removeDocuments(scope, index, 'created');
      await Promise.all([probe.snapshot(), restoreSettings(probe.cluster, index.name)]);
      state.record.undone.push(own.generation);
      state.record.latest = own.previous;
      await state.save();
    },
  };
}

async function planSwapUndo(
  scope: SyncScope,
  { run, sync, undo }: RunSummary,
  alias: string,
): Promise<UndoPlan> {
  const { ledger } = scope;
  const [current, built] = await Promise.all([
    findIndex(scope, alias),
    findIndex(scope, builtName(alias, run)),
  ]);
  const previous = (await generationOf(scope, run, built))?.swap?.previous;
  const moves = current.name === built.name;
  const hasServed =
    sync?.swapped !== undefined || (await readName(ledger, alias)).record.built.includes(built.name);
  // An undo that has begun has moved the alias itself.
  if (hasServed && !moves && !undo)
    throw refusal(`${alias} no longer leads to the index that this swap built. Undo the later swaps first.`);
  const back = moves && previous !== undefined ? await findIndex(scope, previous) : undefined;
  if (back && !exists(back.target))
    throw refusal(`The index ${previous}, which ${alias} led to before, has been removed.`);

  const { own, others } = (await takeStock(scope, built, {})).all;
  return {
    report: {
      ...NOTHING,
      documents: others > 0 ? 0 : own,
      changedSince: others,
      ...(moves && { alias: { name: alias, index: previous } }),
    },
    async perform() {
      if (moves) {
        await changeName(ledger, alias, (record) => void (record.home = back?.state.record.index));
        await moveAlias(scope, alias, built.name, previous);
      }
      const { name } = back ?? current;
      if (name === previous) await setHidden(scope, name, false);
      await retire(scope, alias, built.name);
    },
  };
}
