/**
 * Random sequences of changes to files, and of runs on them, against a real index and a plain model of it.
 * SEQUENCE_SEED is the seed of the first, and SEQUENCES how many are played. With SEQUENCE_SHRINK=1 one that fails
 * is cut down to the steps that matter, and with SEQUENCE_SECURED=1 the node has the security plugin.
 */
import { join } from 'path';
import fc from 'fast-check';
import { config } from '../../common/config';
import { scratchFolder } from '../../scripts/lib/cache';
import { inProject } from '../../scripts/lib/project';
import { Engine } from '../../server/engine/engine';
import { Flows } from '../../server/engine/flows/flows';
import { Cluster } from '../../server/engine/opensearch/cluster';
import { ownClient } from '../../server/standalone/connection';
import { newName } from '../support/loading';
import { OPENSEARCH_URL, systemIndexName } from '../support/opensearch';
import { startSecuredNode } from '../support/secured_node';
import { FILE_COMMANDS, newText, write } from '../support/sequences/file_commands';
import { FLOW_COMMANDS } from '../support/sequences/flow_commands';
import { LOAD_COMMANDS } from '../support/sequences/load_commands';
import { Model, type Setup } from '../support/sequences/model';
import { CHEAP_INDEX, DEAD, ROOT, World, type Host } from '../support/sequences/world';

const { SEQUENCE_SEED = '1', SEQUENCES = '12', SEQUENCE_SHRINK, SEQUENCE_SECURED } = process.env;
const MOST_STEPS = 50;
const AT_ONCE = 5;

const setups = fc.record<Setup>({
  format: fc.constantFrom('csv', 'csv', 'ndjson', 'ndjson', 'parquet'),
  ids: fc.constantFrom('derived', 'derived', 'create', 'index'),
});
const steps = fc.commands([...FILE_COMMANDS, ...LOAD_COMMANDS, ...FLOW_COMMANDS], {
  maxCommands: MOST_STEPS,
  size: 'max',
});

let host: Host, secured;
const errors = [];

beforeAll(async () => {
  secured = SEQUENCE_SECURED && (await startSecuredNode());
  const url = new URL(secured ? secured.url : OPENSEARCH_URL);
  if (secured) Object.assign(url, { username: secured.admin.username, password: secured.admin.password });
  const client = await ownClient({ url: url.href, ca: secured?.ca });
  const [directory, own] = [scratchFolder('sequences'), scratchFolder('engine')];
  const ledgerIndex = systemIndexName();
  const engine = new Engine({
    config: config.parse({
      ledgerIndex,
      runs: AT_ONCE,
      writableRoots: [ROOT],
      uploads: { directory: join(own, 'uploads') },
      flows: { directory: join(own, 'flows') },
    }),
    roots: { [ROOT]: directory },
    workerFile: inProject('dist/worker.js'),
    logger: { info: () => undefined, error: (message) => errors.push(message) },
  });
  await engine.runs.ledger({ user: '', cluster: new Cluster(client) }).ensure();
  await client.indices.putSettings({
    index: ledgerIndex,
    body: { 'translog.durability': CHEAP_INDEX['translog.durability'] },
  });
  host = { engine, flows: new Flows(engine), client, directory, prefix: newName() };
}, 300_000);

afterAll(async () => {
  await host.engine.stop();
  await host.client.indices.delete({ index: `${host.engine.config.ledgerIndex}*`, expand_wildcards: 'all' });
  await host.client.close();
  await secured?.stop();
  expect(errors.filter((message) => !message.includes(DEAD))).toEqual([]);
});

async function play(setup: Setup, commands: Iterable<fc.AsyncCommand<Model, World>>): Promise<void> {
  const [model, world] = [new Model(setup), new World(host, setup)];
  try {
    write(model, world, `a.${setup.format}`, newText(world, 2));
    await fc.asyncModelRun(() => ({ model, real: world }), commands);
  } catch (error) {
    const story = [JSON.stringify(setup), ...world.story, error.message].join('\n');
    throw Object.assign(error, { message: story.replaceAll(world.name, '') });
  } finally {
    await world.close();
  }
}

const seeds = Array.from({ length: Number(SEQUENCES) }, (_, n) => Number(SEQUENCE_SEED) + n);

test.concurrent.each(seeds)(
  'the index equals the model after each step of sequence %i',
  async (seed) => {
    const options = { seed, numRuns: 1, unbiased: true, endOnFailure: !SEQUENCE_SHRINK };
    const { errorInstance } = await fc.check(fc.asyncProperty(setups, steps, play), options);
    if (errorInstance) throw new Error((errorInstance as Error).message);
  },
  SEQUENCE_SHRINK ? 3_600_000 : 300_000,
);
