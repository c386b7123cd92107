/** A flow that watches the folder, and one that takes posts. Each works in single passes, which retry what has failed. */
import { existsSync } from 'fs';
import { basename } from 'path';
import { Readable } from 'stream';
import fc from 'fast-check';
import type { FlowFile } from '../../../common/flows';
import type { RunReport } from '../../../common/report';
import { FlowState } from '../../../server/engine/flows/flow_state';
import { flowOf } from '../../../server/engine/flows/forms';
import { command, expectIndex, fileOf, pick, sometimes, tell } from './command';
import { bytesOf, keyOf, linesOf } from './files';
import { ROOT } from './host';
import { expectReport, repeatsIds } from './load_commands';
import type { Choice, File, Model, Post, Verdict, Watching } from './model';
import type { World } from './world';

const watching = fc.constantFrom<Watching>(
  { after: 'keep', choice: {} },
  { after: 'keep', choice: { onChange: 'append' } },
  { after: 'keep', choice: { onChange: 'replace' } },
  { after: 'move', choice: {} },
  { after: 'delete', choice: {} },
  { after: 'delete', choice: { onChange: 'append' }, dropCopies: true },
);

/** Returns the runs and the files that the pass told of, in order. */
async function pass(
  world: World,
  source: { type: string },
  choice: Choice,
  refusing = false,
  killAt = Infinity,
) {
  const { read, options } = world.request([], {}, world.index);
  const name = `${world.name}-${source.type}`;
  const flow = flowOf({
    flow: { name, source, read, destinations: [{ type: 'index', ...options, ...choice }] },
  });
  const events: Array<RunReport | FlowFile> = [];
  const note = (event: RunReport | FlowFile) => {
    events.push(event);
    if (!('files' in event)) tell(world, `  ${event.path}`, event.after ?? event.state, event.reason ?? '');
  };
  world.flows.add(name);
  const process = world.newProcess({ refusing, stop: { how: 'kill', at: killAt, arrives: true } });
  const runner = await world.host.flows.runHere(process.caller, flow, {
    once: true,
    onRun: note,
    onFile: note,
  });
  process.begun = true;
  const failure = await runner.ended;
  await process.exit();
  if (!process.stopped) {
    expect(failure).toBeUndefined();
    return events;
  }
  const flowState = new FlowState(world.engine.runs.ledger(world.caller), name);
  const activity = await flowState.activity();
  for (const { owner } of Object.values(activity.record.instances)) owner.instance = 'killed';
  await flowState.ledger.write(activity);
  return events;
}

function follow(model: Model, world: World, report: RunReport, files: File[], refusing: boolean): Verdict[] {
  tell(world, `  run ${report.run.slice(-4)}`);
  const shown = new Map(files.map(({ path, text, choice }) => [path, { text, choice, held: false }]));
  world.runs.push({ id: report.run, flow: true, choice: {}, shown, state: 'ended' });
  return model.load(report.run, files, { refusing });
}

/** The files that the flow has not finished with, as they are now. */
const dueFiles = ({ disk, finished }: Model) =>
  [...disk.keys()].filter((path) => finished.get(path) !== disk.get(path)).sort();

function sourceOf({ watching: { after, dropCopies } }: Model, { name }: World) {
  const moveTo = after === 'move' ? { root: ROOT, directory: `${name}-done` } : undefined;
  return {
    type: 'folder',
    root: ROOT,
    directory: name,
    settleTime: '0s',
    quietTime: '0s',
    after,
    moveTo,
    dropCopies,
  };
}

function takeAway(model: Model, path: string): void {
  model.depart(path);
  model.disk.delete(path);
  model.finished.delete(path);
}

/** A pass that is killed, and the next, do together what one would. With one file, they cannot batch it otherwise. */
async function killPoll(model: Model, world: World, killAt: number): Promise<void> {
  const [path, ...others] = dueFiles(model);
  if (path === undefined || others.length > 0) return;
  const [text, { choice, after, dropCopies }] = [model.disk.get(path), model.watching];
  tell(world, 'kill a poll, and poll again', model.watching, { killAt });
  const [{ status, twins }] = model.load(`killed ${world.story.length}`, [{ path, text, choice }]);
  model.finished.set(path, status === 'loaded' ? text : undefined);
  await pass(world, sourceOf(model, world), choice, false, killAt);
  if (!existsSync(world.pathOf(path))) await expectIndex(model, world);
  await pass(world, sourceOf(model, world), choice);
  await expectIndex(model, world);
  const gone = !existsSync(world.pathOf(path));
  const mayBeCopy = twins.length > 0 && after === 'delete' && !dropCopies;
  if (gone || !mayBeCopy) expect({ gone }).toEqual({ gone: status === 'loaded' && after !== 'keep' });
  if (gone) takeAway(model, path);
}

async function poll(model: Model, world: World, refusing: boolean): Promise<void> {
  const {
    disk,
    finished,
    watching: { choice, ...ending },
  } = model;
  const due = dueFiles(model);
  if (
    repeatsIds(
      model,
      due.map((path) => disk.get(path)),
    )
  )
    return;
  tell(world, 'poll', model.watching, { refusing });
  const taken = new Map<string, Verdict & { twin?: string }>();
  for (const event of await pass(world, sourceOf(model, world), choice, refusing)) {
    if ('files' in event) {
      const files = event.files.map(({ path }) => ({
        path: basename(path),
        text: disk.get(basename(path)),
        choice,
      }));
      const verdicts = follow(model, world, event, files, refusing);
      expectReport(event, verdicts);
      for (const verdict of verdicts) {
        const { twin } = event.files.find(({ path }) => basename(path) === verdict.path);
        taken.set(verdict.path, { ...verdict, twin });
        finished.set(verdict.path, verdict.status === 'loaded' ? verdict.text : undefined);
      }
    } else if (taken.has(event.path) && !existsSync(world.pathOf(event.path))) {
      takeAway(model, event.path);
    }
  }
  expect([...taken.keys()].sort()).toEqual(due);
  await expectIndex(model, world);
  expect([...disk.keys()].filter((path) => !existsSync(world.pathOf(path)))).toEqual([]);
  for (const { path, text, status, twin } of taken.values()) {
    const isKeptCopy = twin !== undefined && ending.after === 'delete' && !ending.dropCopies;
    const gone = status === 'loaded' && ending.after !== 'keep' && !isKeptCopy;
    expect({ path, gone: !disk.has(path) }).toEqual({ path, gone });
    // With ids from a column, another file's row may rightly stand under the same id.
    const known = (lines: string[]) => (model.setup.ids === 'derived' ? lines : lines.map(keyOf));
    if (gone) expect(known(model.lines)).toEqual(expect.arrayContaining(known(linesOf(text))));
  }
}

/** A post mends a failed one if it has half of the rows that that one got in. */
function mendedBy(post: Post, { posts }: Model): Post | undefined {
  const sharedWith = ({ text }: Post) =>
    linesOf(text).filter((line) => linesOf(post.text).includes(line)).length;
  return posts
    .filter((other) => other !== post && other.partly && 2 * sharedWith(other) >= other.partly.rows)
    .sort((a, b) => b.partly.turn - a.partly.turn)[0];
}

async function post(model: Model, world: World, text: string, refusing: boolean): Promise<void> {
  const { posts, setup } = model;
  const open = posts.filter(({ done }) => !done);
  if (!text.endsWith('\n') || repeatsIds(model, [text, ...open.map((each) => each.text)])) return;
  const source = { type: 'http' };
  if (posts.length === 0) await pass(world, source, {});
  const earlier = posts.find((each) => each.text === text);
  const filename = earlier?.name ?? `post${posts.length}.${setup.format}`;
  const sent: Post = earlier ?? { name: filename, text, path: `post:${filename}` };
  const isLost = sent.done && model.foresee([{ ...sent, choice: {} }])[0].newRows > 0;
  if (!earlier) posts.push(sent);
  tell(world, 'post', filename, [text], { refusing });
  const body = Readable.from([bytesOf(filename, text, setup.format)]);
  const receipt = await world.host.flows.receive(
    `${world.name}-http`,
    undefined,
    { headers: { filename }, body },
    world.caller,
  );
  expect(receipt).toMatchObject({ repeated: earlier !== undefined && !isLost });
  if (isLost) sent.done = false;

  const due = new Set(posts.filter(({ done }) => !done));
  for (const event of await pass(world, source, {}, refusing)) {
    if (!('files' in event)) continue;
    const batch = event.files.map(({ path }) => posts.find(({ name }) => name === basename(path)));
    for (const each of batch) {
      expect(due.delete(each)).toBe(true);
      const mended = !each.mends && !each.wasLoaded && mendedBy(each, model);
      if (mended) Object.assign(each, { mends: true, path: mended.path });
    }
    const choiceOf = ({ mends, mended }: Post): Choice => (mends && !mended ? { onChange: 'replace' } : {});
    const verdicts = follow(
      model,
      world,
      event,
      batch.map((each) => ({ ...each, choice: choiceOf(each) })),
      refusing,
    );
    batch.forEach((each, n) => {
      const { status, rowsIn } = verdicts.find(({ text }) => text === each.text);
      expect(event.files[n]).toMatchObject({ status });
      each.wasLoaded ||= rowsIn > 0;
      each.done = status === 'loaded';
      if (rowsIn > 0) each.partly = { rows: rowsIn, turn: world.runs.length };
      for (const other of each.done ? posts.filter(({ path, partly }) => path === each.path && partly) : [])
        Object.assign(other, { partly: undefined, mended: other.mended || other !== each });
    });
  }
  expect([...due]).toEqual([]);
  await expectIndex(model, world);
}

export const FLOW_COMMANDS = [
  command('poll', 5, { refusing: sometimes(2) }, ({ refusing }, model, world) =>
    poll(model, world, refusing),
  ),
  command('kill a poll', 3, { killAt: fc.integer({ min: 0, max: 70 }) }, ({ killAt }, model, world) =>
    killPoll(model, world, killAt),
  ),
  command('edit the flow', 3, { watching }, (input, model) => (model.watching = input.watching)),
  command('post', 4, { file: pick, relents: sometimes(4) }, ({ file, relents }, model, world) =>
    post(model, world, model.disk.get(fileOf(model, file)), !relents),
  ),
].flat();
