/** Change files are written and grow, and are applied in any order, again, and with stops and undos. */
import fc from 'fast-check';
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
import { write } from './file_commands';
import type { Model } from './model';
import type { Faults, World } from './world';

const change = fc.record({ key: fc.nat(5), order: fc.nat(9), deletes: sometimes(4), bad: sometimes(8) });
const rows = fc.array(change, { minLength: 1, maxLength: 6 });
const files = fc.array(pick, { minLength: 1, maxLength: 3 });

const textOf = (world: World, changes) =>
  changes
    .map(
      ({ key, order, deletes, bad }) => `${world.newLine(bad, key).trim()},${order},${deletes ? 'D' : 'U'}\n`,
    )
    .join('');

async function apply(picks: number[], model: Model, world: World, faults: Faults): Promise<void> {
  const { changes, disk } = model;
  const { engine, caller } = world;
  const paths = [...new Set(picks.map((n) => fileOf(model, n)))].sort();
  const request = world.request(world.sources(paths), {});
  Object.assign(request.options, {
    deleteWhen: { column: 'op', value: 'D' },
    ...(changes.ordered && { orderBy: 'at' }),
  });
  tell(world, 'apply', paths, faults);
  let report = await world.perform((as) => engine.loads.start(as, request), faults);
  const { run, stopped } = report;
  if (stopped) report = await world.perform((as) => engine.resume(as, run));
  tell(world, `  ${run.slice(-4)}`, report.status, report.reason ?? '', report.totals);
  const texts = paths.map((path) => disk.get(path));
  const isComplete = changes.load(run, texts, faults.refusing);
  world.runs.push({ id: run, choice: {}, shown: new Map(), state: 'ended' });
  await expectIndex(changes, world);
  const { rows, ...outcomes } = report.totals;
  expect({ status: report.status, rows: Object.values<number>(outcomes).reduce((a, b) => a + b) }).toEqual({
    status: isComplete ? 'succeeded' : 'incomplete',
    rows,
  });
  // An undo can remove a document that another run has overwritten or passed over.
  if (world.runs.every(({ state }) => state !== 'undone'))
    expect(await engine.verify(caller, world.index, true)).toMatchObject({ missing: 0, altered: 0 });
}

export const CHANGE_COMMANDS = [
  command('write', 4, { rows }, (input, model, world) =>
    write(model, world, `${model.disk.size}.${model.setup.format}`, textOf(world, input.rows)),
  ),
  command('grow', 1, { file: pick, rows }, (input, model, world) => {
    const path = fileOf(model, input.file);
    if (model.setup.format !== 'parquet')
      write(model, world, path, model.disk.get(path) + textOf(world, input.rows), 'grow');
  }),
  command('apply', 4, { files, refusing: sometimes(3) }, ({ files, ...faults }, model, world) =>
    apply(files, model, world, faults),
  ),
  command('stop and resume', 2, { files, stop: stopAnywhere(50) }, ({ files, ...faults }, model, world) =>
    apply(files, model, world, faults),
  ),
  command(
    'undo',
    1,
    { run: pick, stop: fc.option(killed(25), { freq: 2 }) },
    async (input, { changes }, world) => {
      const played = picked(world.runs.filter(({ state }) => state !== 'undone').reverse(), input.run % 3);
      if (!played) return;
      const undone = await undo(world, played.id, input.stop);
      played.state = 'undone';
      const documents = changes.undo(played.id);
      await expectIndex(changes, world);
      expect(undone).toMatchObject({ status: 'undone', foretold: { documents }, report: { documents } });
    },
  ),
].flat();
