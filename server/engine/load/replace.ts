/** Settles a changed file: the new rows go in first, and only then do the old ones go, or stay for good. */
import { mapInSlices } from '../basics/batching';
import { groupBy, sum } from '../basics/collections';
import { isWritten, State, type Block } from '../ledger/block';
import { changeVersions, isSameContent, isSameVersion, placeOf } from '../ledger/file_records';
import { LoadState } from '../ledger/load_state';
import { derivedIds, findRows } from '../ledger/ownership';
import type { FileRecord, Version } from '../ledger/records';
import type { ProbedIndex } from '../opensearch/index_probe';
import { namesOf } from '../plan/target';
import { leaseToRemove, removeRows, type Removal } from '../runs/removal';
import { rowsIn } from '../runs/tally';
import type { Change } from './admission';
import type { LoadContext } from './context';
import { holdShrink } from './decision';
import type { Outdated } from './facts';
import { FileState } from './file_state';

const OVERTAKEN = 'Another run has loaded other content of it meanwhile, so no rows were removed.';

/** With an id column, a row whose id was taken is some other file's. A derived id can only be this content's. */
export function ownOffsets(load: LoadState, block: Block, from: number): number[] {
  const derived = load.record.idField === undefined;
  return block.offsets((state, _, offset) => block.first + offset >= from && (derived || isWritten(state)));
}

/** Picks the ids whose documents stay. */
export type Spare = (ids: string[]) => Promise<boolean[]>;

/** The removal of a load's rows from one on. */
export async function rowsFrom(
  from: number,
  load: LoadState,
  block: Block,
  index: ProbedIndex,
  spare?: Spare,
): Promise<Removal & { kept: number }> {
  const offsets = ownOffsets(load, block, from);
  const spared = await spare?.(load.idsAt(block, offsets));
  const { own, changed } = await findRows(
    load,
    block,
    offsets.filter((_, n) => !spared?.[n]),
    index,
  );
  const forget = block.offsets((state, _, offset) => block.first + offset >= from && state !== State.absent);
  return { documents: [...own.values()].flat(), forget, kept: changed.length };
}

/** Call it once the run has proven its rows. A change whose new rows are not all in stays unsettled. */
export async function finishChange(
  change: Change,
  context: LoadContext,
  index: ProbedIndex,
  spare?: Spare,
): Promise<void> {
  const { members, outdated, action, facts, choice } = change;
  const { run, ledger } = context;
  const done = action === 'replace' ? ['loaded'] : ['loaded', 'partial'];
  if (!members.every(({ file }) => done.includes(file.status))) return;
  const affected = members.filter((member) => member.affected).map(({ file }) => file);

  if (action === 'replace') {
    const obstacle = failedPart(change, context);
    if (obstacle) return affected.forEach((file) => file.refuse('held', obstacle));
    // A filter or a pipeline may have let fewer rows in than the files have.
    const rows = sum(members, ({ file }) =>
      sum(file.contents, ({ content }) => rowsIn(content.tally.counts)),
    );
    const held =
      rows < facts.rows &&
      holdShrink(
        sum(outdated, (old) => old.rows),
        rows + (facts.otherRows ?? 0),
        choice,
      );
    if (held && held.action === 'hold')
      return affected.forEach((file) => file.refuse('held', held.diagnostic));
    if (!(await leaseOldRows(change, context, index)))
      return affected.forEach((file) => file.refuse('held', OVERTAKEN));
    const counts = new Map(affected.map((file) => [file, { removed: 0, kept: 0 }]));
    const owners = new Map(
      members.flatMap(({ file, parts }) => parts.map((part) => [part.file, file] as const)),
    );
    for (const old of outdated) {
      const { removed, kept } = await removeOld(old, context, index, spare);
      const count = counts.get(owners.get(old.file) ?? affected[0]) ?? { removed: 0, kept: 0 };
      count.removed += removed;
      count.kept += kept;
    }
    for (const [file, { removed, kept }] of counts) file.replaced(removed, kept);
  }

  const names = namesOf(context.target);
  const update = (file: string, which: Version, change: (version: Version) => void) =>
    changeVersions(
      ledger,
      file,
      (version) => names.includes(version.index) && isSameContent(version, which) && change(version),
    );
  await Promise.all([
    ...outdated.map(({ file, version }) =>
      update(file.id, version, (old) => {
        if (action === 'append') old.keptBy ??= run.id;
        else Object.assign(old, { keptBy: undefined, set: undefined });
      }),
    ),
    ...[...members.flatMap(({ parts }) => parts), ...change.others]
      .filter(({ version }) => version.provisional)
      .map(({ file, version }) => update(file.id, version, (now) => delete now.provisional)),
  ]);
}

/** In a folder of parts with no marker, a part that cannot be read is in no unit, though its rows belong with these. */
function failedPart({ members: [{ parts }] }: Change, { run }: LoadContext): string | undefined {
  const { set } = parts[0].version;
  if (set === undefined) return undefined;
  const failed = run.files
    .filter((file) => file instanceof FileState)
    .find(({ entry, status }) => status === 'failed' && placeOf(entry.location ?? '', '').set === set);
  return failed && `Its old rows stay until all new ones are in, and ${failed.entry.path} has failed.`;
}

/**
 * Two runs that replace a path's rows in opposite directions would each remove the other's. So each takes the leases of
 * the old rows, and only then looks for a rival: one that comes later has to wait, and finds the rows gone.
 * Returns false, with no lease, if there is one.
 */
async function leaseOldRows(change: Change, context: LoadContext, index: ProbedIndex): Promise<boolean> {
  const ids = new Set(change.outdated.flatMap(({ load }) => load?.stored.id ?? []));
  const loads = await mapInSlices([...ids], async (id) => {
    const load = (await LoadState.read(context.ledger, id)) as LoadState;
    await leaseToRemove(load, context.run, index);
    return load;
  });
  if (!(await hasLaterContent(change, context)) && !(await isLosingRows(change, context))) return true;
  await Promise.all(loads.map((load) => load.release()));
  return false;
}

/** Whether another run has removed the new rows, or is about to. A lease to remove rows has no reach. */
async function isLosingRows({ members }: Change, { ledger, run }: LoadContext): Promise<boolean> {
  const contents = members
    .flatMap(({ file }) => file.contents)
    .filter(({ content }) => content.version.rows > 0);
  const losing = await mapInSlices(contents, async ({ content, source }) => {
    const load = await LoadState.read(ledger, content.id);
    if (!load?.record.sources.some(({ file }) => file === source)) return true;
    return load.record.open?.reach === 0 && load.isBusy(run.id);
  });
  return losing.includes(true);
}

async function hasLaterContent({ members }: Change, { ledger, plan }: LoadContext): Promise<boolean> {
  const parts = members.flatMap((member) => member.parts);
  const latest = await Promise.all(
    parts.map(async ({ file }) => {
      const versions = (await ledger.read<FileRecord>(file.id))?.record.versions ?? [];
      return versions.filter(({ index }) => index === plan.index).at(-1);
    }),
  );
  const own = await groupBy(parts, ({ file }) => file);
  return latest.some(
    (last, n) => last && !own.get(parts[n].file)?.some(({ version }) => isSameVersion(version, last)),
  );
}

/** Rows that a copy at another path counts on stay. */
async function removeOld(
  old: Outdated,
  context: LoadContext,
  index: ProbedIndex,
  spare?: Spare,
): Promise<{ removed: number; kept: number }> {
  const { run, ledger, probe } = context;
  const load = old.load && (await LoadState.read(ledger, old.load.stored.id));
  if (!load || (load.record.sources.length === 0 && load.record.rows < old.version.rows)) {
    let removed = 0;
    for (const ids of derivedIds(old.version.identity, { from: old.from, to: old.version.rows }))
      removed += await probe.remove(await probe.locate(ids, index.now));
    return { removed, kept: 0 };
  }
  const { record } = load;
  const others = record.sources.filter(({ file }) => file !== old.file.id);
  const from = others.reduce((most, { rows }) => Math.max(most, rows), old.from);
  let kept = 0;
  const removed = await removeRows(load, run, index, {
    from,
    async choose(block) {
      const removal = await rowsFrom(from, load, block, index, spare);
      kept += removal.kept;
      return removal;
    },
    finish() {
      for (const source of record.sources) if (source.file === old.file.id) source.rows = old.from;
      record.sources = record.sources.filter(({ rows }) => rows > 0);
      record.path = record.sources[0]?.path ?? record.path;
    },
  });
  return { removed, kept };
}
