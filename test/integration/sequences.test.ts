/**
 * Random sequences of changes to files, and of runs on them, against a real index and a plain model of it.
 * SEQUENCE_SEED is the seed of the first, SEQUENCES how many are played, and SECURED_SEQUENCES how many more on a node
 * with the security plugin. With SEQUENCE_SHRINK=1, one that fails is cut down to the steps that matter.
 */
import fc from 'fast-check';
import { needs } from '../support/needs';
import { CHANGE_COMMANDS } from '../support/sequences/change_commands';
import { FILE_COMMANDS, newText, write } from '../support/sequences/file_commands';
import { FLOW_COMMANDS } from '../support/sequences/flow_commands';
import { startHost, startSecuredHost, type Host } from '../support/sequences/host';
import { LOAD_COMMANDS } from '../support/sequences/load_commands';
import { Model, type Setup } from '../support/sequences/model';
import { SYNC_COMMANDS } from '../support/sequences/sync_commands';
import { World } from '../support/sequences/world';

const { SEQUENCE_SEED = '1', SEQUENCES = '18', SECURED_SEQUENCES = '6', SEQUENCE_SHRINK } = process.env;
const TIMEOUT_MS = SEQUENCE_SHRINK ? 3_600_000 : 300_000;

const format = fc.constantFrom<Setup['format']>('csv', 'csv', 'ndjson', 'ndjson', 'parquet');
const ids = (...kinds: Array<Setup['ids']>) => fc.constantFrom(...kinds);

/** The seeds take these in turn. */
const JOBS = [
  {
    setups: fc.record<Setup>({ format, ids: ids('derived', 'derived', 'create', 'index') }),
    commands: [...FILE_COMMANDS, ...LOAD_COMMANDS, ...FLOW_COMMANDS],
    maxCommands: 50,
  },
  {
    setups: fc.record<Setup>({ format, ids: ids('derived', 'create') }),
    commands: [...FILE_COMMANDS, ...SYNC_COMMANDS],
    maxCommands: 30,
  },
  {
    setups: fc.record<Setup>({ format, ids: ids('index'), changes: fc.constantFrom('ordered', 'unordered') }),
    commands: CHANGE_COMMANDS,
    maxCommands: 24,
  },
];

async function playSeed(host: Host, seed: number): Promise<void> {
  async function play(setup: Setup, steps: Iterable<fc.AsyncCommand<Model, World>>): Promise<void> {
    const [model, world] = [new Model(setup), new World(host, setup)];
    try {
      if (!setup.changes) write(model, world, `a.${setup.format}`, newText(world, 2));
      await fc.asyncModelRun(() => ({ model, real: world }), steps);
    } catch (error) {
      const story = [JSON.stringify(setup), ...world.story, error.message].join('\n');
      throw Object.assign(error, { message: story.replaceAll(world.name, '') });
    } finally {
      await world.close();
    }
  }
  const { setups, commands, maxCommands } = JOBS[seed % JOBS.length];
  const property = fc.asyncProperty(setups, fc.commands(commands, { maxCommands, size: 'max' }), play);
  const options = { seed, numRuns: 1, unbiased: true, endOnFailure: !SEQUENCE_SHRINK };
  const { errorInstance } = await fc.check(property, options);
  if (errorInstance) throw new Error((errorInstance as Error).message);
}

function playSeeds(first: number, count: number, start: () => Promise<Host>): void {
  if (count === 0) return;
  let host: Host;
  beforeAll(async () => void (host = await start()), TIMEOUT_MS);
  afterAll(() => host.stop());
  test.concurrent.each(Array.from({ length: count }, (_, n) => first + n))(
    'the index equals the model after each step of sequence %i',
    (seed) => playSeed(host, seed),
    TIMEOUT_MS,
  );
}

const [first, plain, secured] = [SEQUENCE_SEED, SEQUENCES, SECURED_SEQUENCES].map(Number);

describe('on a plain node', () => playSeeds(first, plain, startHost));

needs('security').describe('on a secured node, with the documented rights', () =>
  playSeeds(first + plain, secured, startSecuredHost),
);
