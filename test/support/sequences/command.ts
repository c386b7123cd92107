/** How a step of a sequence is made. A new job adds a file of such steps, and its rules to the model. */
import fc from 'fast-check';
import type { Model } from './model';
import type { Faults, World } from './world';

export type Command = fc.Arbitrary<fc.AsyncCommand<Model, World>>;

/** Picks one of whatever there is when the step is played. */
export const pick = fc.nat(59);
export const picked = <T>(items: T[], n: number): T | undefined => items[n % items.length];
export const sometimes = (oneIn: number) => fc.nat(oneIn - 1).map((n) => n === oneIn - 1);
/** Half of the time, the one that was written last. */
export const fileOf = ({ disk }: Model, n: number) => picked([...disk.keys()].reverse(), n % 2 ? n >> 1 : 0);

const arrives = fc.boolean();
const how = fc.constantFrom('kill' as const, 'cancel' as const);
export const stopAtRows = fc.record({ how, at: fc.constant('rows' as const), arrives });
export const stopAnywhere = (requests: number) => fc.record({ how, at: fc.nat(requests), arrives });
export const killed = (requests: number) =>
  fc.record({ how: fc.constant('kill' as const), at: fc.nat(requests), arrives });

/** `weight` says how often it is drawn. `play` does nothing where the step makes no sense. */
export function command<T>(
  name: string,
  weight: number,
  inputs: { [Key in keyof T]: fc.Arbitrary<T[Key]> },
  play: (input: T, model: Model, world: World) => unknown,
): Command[] {
  const arbitrary = fc.record(inputs).map((input) => ({
    check: ({ disk }: Model) => disk.size > 0 || name === 'write',
    run: async (model: Model, world: World) => void (await play(input as T, model, world)),
    toString: () => name,
  }));
  return Array(weight).fill(arbitrary);
}

export async function expectIndex(model: { lines: string[] }, world: World): Promise<void> {
  expect({ index: await world.lines() }).toEqual({ index: model.lines });
}

export const tell = (world: World, ...words: unknown[]) =>
  world.story.push(words.map((word) => (typeof word === 'string' ? word : JSON.stringify(word))).join(' '));

/** An undo that is killed is done again. */
export async function undo(world: World, run: string, stop: Faults['stop'] | null) {
  const { engine, caller } = world;
  tell(world, 'undo', run.slice(-4), { stop });
  const foretold = await engine.previewUndo(caller, run);
  const start = (as) => engine.undo(as, run);
  const first = await world.perform(start, { stop });
  const { status, reason, undo: report } = first.stopped ? await world.perform(start) : first;
  if (reason) tell(world, ' ', reason);
  return { status, foretold, report };
}
