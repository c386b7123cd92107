/** Syncs and swaps of a file or of the folder, their undos, and what else writes to the index meanwhile. */
import fc from 'fast-check';
import type { SyncRequest } from '../../../common/sync';
import {
  command,
  expectIndex,
  fileOf,
  killed,
  pick,
  picked,
  sometimes,
  stopAnywhere,
  tell,
  undo,
} from './command';
import { isWhole, keyOf, linesOf } from './files';
import { loadPaths } from './load_commands';
import type { Model } from './model';
import type { Source, SyncOptions } from './sync_model';
import type { Faults, World } from './world';

const asked = {
  file: fc.option(pick, { freq: 2 }),
  swap: sometimes(4),
  allowShrink: sometimes(3),
  removeOthers: sometimes(5),
};
type Asked = SyncOptions & { file: number | null };

/** The folder, unless a file is picked or the folder repeats a key. */
function sourceOf(model: Model, file: number | null): Source & { path: string } {
  const all = [...model.disk.values()].flatMap(linesOf);
  const repeats = model.synced.keyed && new Set(all.map(keyOf)).size < all.length;
  const path = file === null && !repeats ? '' : fileOf(model, file ?? 0);
  const rows = path ? linesOf(model.disk.get(path)) : all;
  const lines = model.setup.format === 'ndjson' ? rows.filter(isWhole) : rows;
  return { path, lines, broken: rows.length - lines.length };
}

/** Unset if this source cannot mend a kill. */
function prepare({ file, ...chosen }: Asked, model: Model, world: World, faults: Faults) {
  const { synced } = model;
  synced.documents ??= model.lines.map((line) => ({ line }));
  const source = sourceOf(model, file);
  if (synced.mendWith && source.broken > 0) return undefined;
  const options: SyncOptions = Object.fromEntries(
    Object.entries({ ...chosen, ...synced.mendWith }).filter(([, value]) => value),
  );
  const request = { ...world.request(world.sources([source.path]), {}), ...options } as SyncRequest;
  delete request.options.operation;
  tell(world, 'sync', source.path || 'folder', options, faults);
  return { source, options, request, start: (caller) => world.engine.syncs.start(caller, request) };
}

/** Of a sync that was stopped: a swap shows no mixture, and any other has removed nothing that is to stay. */
async function expectSafe(before: string[], after: string[], { swap }: SyncOptions, world: World) {
  const lines = await world.lines();
  if (swap) expect([before, after]).toContainEqual(lines);
  else expect(lines).toEqual(expect.arrayContaining(before.filter((line) => after.includes(line))));
}

async function sync(input: Asked, model: Model, world: World, given: Faults): Promise<void> {
  const { synced } = model;
  const { engine, caller } = world;
  const isKnown = !synced.mendWith;
  const faults = { ...given, refusing: given.refusing && isKnown };
  const prepared = prepare(input, model, world, faults);
  if (!prepared) return;
  const { source, options, request, start } = prepared;
  if (isKnown) {
    const { counts, held } = synced.foresee(source, options);
    const foretold = await engine.syncs.preview(caller, request);
    expect({ ...foretold, held: foretold.held !== undefined }).toMatchObject({ ...counts, held });
  }

  const before = synced.lines;
  let report = await world.perform(start, faults);
  const { run, stopped } = report;
  const { counts, held } = synced.sync(run, { ...source, refusing: faults.refusing }, options);
  if (stopped) {
    if (isKnown) await expectSafe(before, synced.lines, options, world);
    report = await world.perform((as) => engine.resume(as, run), { refusing: faults.refusing });
  }
  tell(world, `  ${run.slice(-4)}`, report.status, report.reason ?? '');
  await expectIndex(synced, world);
  const isComplete = !held && counts.rejected === 0;
  expect(report).toMatchObject({ status: isComplete ? 'succeeded' : 'incomplete' });
  if (isKnown && !held && !options.swap) {
    const { created: added, updated: changed, existing: unchanged, rejected } = report.totals;
    expect({ added, changed, unchanged, rejected, removed: report.sync.removed }).toEqual(counts);
  }
  if (!isComplete) return;
  // A load's rows that a swap has left behind are missing for good.
  if (world.runs.length === 0)
    expect(await engine.verify(caller, world.index, true)).toMatchObject({
      expected: source.lines.length,
      missing: 0,
      altered: 0,
    });
}

export const SYNC_COMMANDS = [
  command('sync', 7, { ...asked, refusing: sometimes(3) }, ({ refusing, ...input }, model, world) =>
    sync(input, model, world, { refusing }),
  ),
  command(
    'stop a sync and resume',
    3,
    { ...asked, stop: stopAnywhere(60) },
    ({ stop, ...input }, model, world) => sync(input, model, world, { stop }),
  ),
  command('kill a sync', 2, { ...asked, stop: killed(60) }, async ({ stop, ...input }, model, world) => {
    const { synced } = model;
    const prepared = prepare(input, model, world, { stop });
    if (!prepared) return;
    const { source, options, start } = prepared;
    const { after, held, counts } = synced.foresee(source, options);
    await world.perform(start, { stop });
    const goal = held || (options.swap && counts.rejected > 0) ? synced.documents : after;
    if (!synced.mendWith) await expectSafe(synced.lines, goal.map(({ line }) => line).sort(), options, world);
    // Documents that it may have taken over or removed can be foretold only if all go.
    const reachedOthers = synced.documents.some((old) => !old.own && !goal.includes(old));
    synced.undoable = [];
    synced.mendWith = { allowShrink: true, ...(reachedOthers && { removeOthers: true }), ...options };
  }),
  command(
    'undo a sync',
    4,
    { stop: fc.option(killed(40), { freq: 2 }) },
    async ({ stop }, { synced }, world) => {
      if (synced.undoable.length === 0) return;
      const [{ run, previous }] = synced.undoable;
      const before = synced.documents.length;
      const undone = await undo(world, run, stop);
      synced.undo();
      await expectIndex(synced, world);
      const counted = previous ? {} : { documents: before - synced.documents.length };
      expect(undone).toMatchObject({ status: 'undone', foretold: counted, report: counted });
    },
  ),
  command(
    'write behind its back',
    4,
    { document: pick, how: fc.constantFrom('add', 'edit', 'delete') },
    async ({ document, how }, { synced }, world) => {
      const old = synced.documents && picked(synced.documents, document);
      if (!old?.own || synced.mendWith || (how === 'edit' && !synced.keyed)) return;
      const line = world.newLine(false, how === 'edit' ? keyOf(old.line) : undefined).trim();
      tell(world, how, how === 'add' ? line : old.line);
      if (how === 'add') synced.documents = [...synced.documents, { line }];
      else if (synced.documents.some((other) => other !== old && other.line === old.line)) return;
      else synced.alter(old, how === 'edit' ? line : undefined);
      await world.tamper(how === 'add' ? undefined : old.line, how === 'delete' ? undefined : line);
      await expectIndex(synced, world);
    },
  ),
  command('load before the first sync', 4, { file: pick }, ({ file }, model, world) =>
    model.synced.documents ? undefined : loadPaths(model, world, [fileOf(model, file)], {}, {}),
  ),
].flat();
