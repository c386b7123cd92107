/** Loads and uploads, and what a user does with their runs. */
import { basename } from 'path';
import fc from 'fast-check';
import type { RunReport, RunSummary } from '../../../common/report';
import type { Caller } from '../../../server/engine/runs/context';
import {
  command,
  expectIndex,
  fileOf,
  killed,
  pick,
  picked,
  sometimes,
  stopAnywhere,
  stopAtRows,
  tell,
  undo,
} from './command';
import { bytesOf, keyOf, linesOf } from './files';
import type { Choice, Course, File, Model, Verdict } from './model';
import type { Faults, PlayedRun, World } from './world';

const choice = fc.constantFrom<Choice>(
  {},
  {},
  { onChange: 'append' },
  { onChange: 'replace' },
  { onChange: 'replace', allowShrink: true },
);
const refusing = sometimes(2);

const nameOf = (path: string) => basename(path.replace('upload:', ''));

/** Which of two rows with one id a run takes is not the model's business. */
export function repeatsIds({ setup }: Model, texts: string[]): boolean {
  const keys = [...new Set(texts)].flatMap(linesOf).map(keyOf);
  return setup.ids !== 'derived' && new Set(keys).size < keys.length;
}

export function expectReport(report: RunReport, verdicts: Verdict[]): void {
  const fileAt = (path: string) => report.files.find((file) => basename(file.path) === nameOf(path));
  const statuses = (statusOf) => Object.fromEntries(verdicts.map((each) => [each.path, statusOf(each)]));
  expect(statuses(({ path }) => fileAt(path)?.status)).toEqual(statuses(({ status }) => status));
}

/** Does a run's work, in the engine and in the model. One that is stopped at just any request is resumed at once. */
async function play(
  model: Model,
  world: World,
  played: Omit<PlayedRun, 'id' | 'state'>,
  files: File[],
  start: (caller: Caller) => Promise<RunSummary>,
  { refusing, stop, resumed }: Faults & Course,
): Promise<void> {
  const before = model.lines;
  let report = await world.perform(start, { refusing, stop });
  const { run } = report;
  const isLeft = report.stopped && stop.at === 'rows';
  const ends = !isLeft ? undefined : stop.how === 'kill' && !stop.arrives ? 'unsent' : 'sent';
  const verdicts = model.load(run, files, { refusing, ends, resumed });
  if (report.stopped && !isLeft) {
    const between = await world.lines();
    expect(between).toEqual(expect.arrayContaining(before.filter((line) => model.lines.includes(line))));
    if (!(played.upload && report.status === 'succeeded'))
      report = await world.perform((caller) => world.engine.loads.resume(caller, run), { refusing });
  }
  tell(
    world,
    `  ${run.slice(-4)}`,
    report.status,
    report.reason ?? '',
    report.files.map((file) => file.reason ?? file.status),
  );
  for (const { path, text, choice, status } of verdicts)
    played.shown.set(path, { text, choice, held: status === 'held' });
  Object.assign(played, { id: run, state: isLeft ? 'stopped' : 'ended' });
  if (!isLeft) expectReport(report, verdicts);
  await expectIndex(model, world);
}

async function load(
  model: Model,
  world: World,
  asked: Pick<PlayedRun, 'paths' | 'upload' | 'choice'>,
  files: File[],
  faults: Faults,
) {
  const { engine, caller } = world;
  const { upload, paths = [''] } = asked;
  const request = world.request(upload ? [{ upload }] : world.sources(paths), asked.choice);
  tell(world, 'load', asked.paths ?? 'folder', asked.choice, faults);

  const previewed = (await engine.preview(request, caller)).plans.flatMap((plan) => plan.files);
  for (const { path, action, newRows, oldRows, twins } of model.foresee(files)) {
    const { outlook } = previewed.find((file) => basename(file.path) === nameOf(path));
    expect({ path, outlook }).toMatchObject({ path, outlook: { action, newRows, oldRows } });
    // A post is named after its flow and its sender's file.
    if (outlook.twin && !outlook.twin.includes('-http/'))
      expect(twins.map(nameOf)).toContain(basename(outlook.twin));
  }
  const played = { ...asked, shown: new Map() } as PlayedRun;
  await play(model, world, played, files, (as) => engine.loads.start(as, request), faults);
  world.runs.push(played);
}

export function loadPaths(
  model: Model,
  world: World,
  paths: string[] | undefined,
  choice: Choice,
  faults: Faults,
) {
  const files = (paths ?? [...model.disk.keys()].sort()).map((path) => ({
    path,
    text: model.disk.get(path),
    choice,
  }));
  if (
    !repeatsIds(
      model,
      files.map(({ text }) => text),
    )
  )
    return load(model, world, { paths, choice }, files, faults);
}

/** Mostly one of the latest. */
const runOf = (runs: PlayedRun[], n: number) =>
  picked(
    runs
      .filter(({ state }) => state !== 'undone')
      .reverse()
      .slice(0, n % 2 ? 2 : undefined),
    n >> 1,
  );

export const LOAD_COMMANDS = [
  command('load', 5, { file: pick, choice, refusing }, ({ file, choice, ...faults }, model, world) =>
    loadPaths(model, world, [fileOf(model, file)], choice, faults),
  ),
  command('load the folder', 4, { choice, refusing }, ({ choice, ...faults }, model, world) =>
    loadPaths(model, world, undefined, choice, faults),
  ),
  command(
    'stop a load',
    2,
    { file: pick, choice, stop: stopAtRows },
    ({ file, choice, ...faults }, model, world) =>
      loadPaths(model, world, [fileOf(model, file)], choice, faults),
  ),
  command(
    'stop and resume',
    2,
    { choice, refusing, stop: stopAnywhere(45) },
    ({ choice, ...faults }, model, world) => loadPaths(model, world, undefined, choice, faults),
  ),
  command(
    'upload',
    2,
    { file: pick, choice, refusing },
    async ({ file, choice, ...faults }, model, world) => {
      const { engine, caller, setup } = world;
      const name = `${world.name}.${setup.format}`;
      const text = model.disk.get(fileOf(model, file));
      const bytes = bytesOf(name, text, setup.format);
      const { id } = await engine.uploads.start(caller.user, { name, bytes: bytes.length, modifiedAt: 0 });
      await engine.uploads.write(caller.user, id, 0, bytes);
      const path = `upload:${name}`;
      tell(world, 'upload', [text]);
      await load(model, world, { paths: [path], upload: id, choice }, [{ path, text, choice }], faults);
    },
  ),
  command('use the other name', 1, {}, async (_, model, world) => {
    if (model.lines.length === 0) return;
    const name = `${world.index}-alias`;
    await world.host.admin.indices.putAlias({ index: world.index, name });
    world.target = world.target === name ? world.index : name;
    tell(world, 'use', world.target === name ? 'the alias' : 'the index');
  }),
  command('load into another index', 1, { choice }, async ({ choice }, model, world) => {
    const request = world.request(world.sources(['']), choice, `${world.index}-other`);
    tell(world, 'load into another index', choice);
    await world.perform((caller) => world.engine.loads.start(caller, request));
  }),
  command('retry', 3, { run: pick, forHeld: choice, refusing: sometimes(4) }, async (input, model, world) => {
    const played = runOf(
      world.runs.filter(({ flow }) => !flow),
      input.run,
    );
    if (!played) return;
    const retry = played.state === 'ended';
    const files = [...played.shown].flatMap(([path, shown]) => {
      const text = played.upload ? shown.text : model.disk.get(path);
      // A choice holds only for the content that was shown.
      const choice = text === shown.text ? { ...shown.choice, ...(shown.held && input.forHeld) } : {};
      return text === undefined ? [] : [{ path, text, choice }];
    });
    const isReleased = played.upload && (await world.engine.uploads.entry(played.upload)).problem;
    if (
      isReleased ||
      repeatsIds(
        model,
        files.map(({ text }) => text),
      )
    )
      return;
    tell(world, retry ? 'retry' : 'resume', played.id.slice(-4), input.forHeld, { refusing: input.refusing });
    const start = (caller) => world.engine.loads.resume(caller, played.id, { retry, ...input.forHeld });
    await play(model, world, played, files, start, { refusing: input.refusing, resumed: !retry });
  }),
  command('undo', 3, { run: pick, stop: fc.option(killed(25), { freq: 2 }) }, async (input, model, world) => {
    const played = runOf(world.runs, input.run);
    if (!played) return;
    const undone = await undo(world, played.id, input.stop);
    played.state = 'undone';
    const documents = model.undo(played.id);
    await expectIndex(model, world);
    expect(undone).toMatchObject({ status: 'undone', foretold: { documents }, report: { documents } });
  }),
].flat();
