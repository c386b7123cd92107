/** What all sequences share: an engine with its ledger, and clients of a node. */
import { join } from 'path';
import type { Client } from '@opensearch-project/opensearch';
import { parse } from 'yaml';
import { config } from '../../../common/config';
import { scratchFolder } from '../../../scripts/lib/cache';
import { inProject } from '../../../scripts/lib/project';
import { batchCalls } from '../../../server/engine/basics/batching';
import { Engine } from '../../../server/engine/engine';
import { Flows } from '../../../server/engine/flows/flows';
import { LEDGER_DEFINITION } from '../../../server/engine/ledger/stored_form';
import { ownClient } from '../../../server/standalone/connection';
import { newName } from '../loading';
import { blocks } from '../manual';
import { OPENSEARCH_URL, systemIndexName } from '../opensearch';
import { startSecuredNode } from '../secured_node';

export const ROOT = 'files';
export const DEAD = 'The process is dead.';
/** Each refresh makes tiny files, which cost more to map into memory than to read. */
export const CHEAP_INDEX = { number_of_replicas: 0, 'translog.durability': 'async', 'store.type': 'niofs' };

export interface Host {
  engine: Engine;
  flows: Flows;
  /** Of the engine's user, and of one that may do anything. */
  client: { transport: { request(params, options) } };
  admin: Client;
  /** Of the root. */
  directory: string;
  /** Of every index. */
  prefix: string;
  stop(): Promise<void>;
}

async function hostOf(client: Client, admin: Client, ledgerIndex: string, prefix: string): Promise<Host> {
  const [directory, own] = [scratchFolder('sequences'), scratchFolder('engine')];
  const errors = [];
  const engine = new Engine({
    config: config.parse({
      ledgerIndex,
      runs: 16,
      writableRoots: [ROOT],
      uploads: { directory: join(own, 'uploads') },
      flows: { directory: join(own, 'flows') },
    }),
    roots: { [ROOT]: directory },
    workerFile: inProject('dist/worker.js'),
    logger: { info: () => undefined, error: (message) => errors.push(message) },
  });
  const settings = { ...LEDGER_DEFINITION.settings, ...CHEAP_INDEX };
  await admin.indices.create({ index: ledgerIndex, body: { ...LEDGER_DEFINITION, settings } as never });

  // Refreshes are the node's largest cost, so those of the ledger that wait at the same time are sent as one.
  const refresh = batchCalls(Infinity, async (requests: Array<[never, never]>) =>
    Array(requests.length).fill(await client.transport.request(...requests[0])),
  );
  const request = (params, options) =>
    params.path === `/${ledgerIndex}/_refresh`
      ? refresh([params, options] as never)
      : client.transport.request(params, options);

  async function stop() {
    await engine.stop();
    await admin.indices.delete({ index: `${ledgerIndex}*`, expand_wildcards: 'all' });
    await Promise.all([...new Set([client, admin])].map((each) => each.close()));
    expect(errors.filter((message) => !message.includes(DEAD))).toEqual([]);
  }
  return {
    engine,
    flows: new Flows(engine),
    client: { transport: { request } },
    admin,
    directory,
    prefix,
    stop,
  };
}

export async function startHost(): Promise<Host> {
  const client = await ownClient({ url: OPENSEARCH_URL });
  return hostOf(client, client, systemIndexName(), newName());
}

/** Its user has the roles that the docs give for loads and swaps. */
export async function startSecuredHost(): Promise<Host> {
  const node = await startSecuredNode();
  const clientOf = ({ username, password }) =>
    ownClient({ url: Object.assign(new URL(node.url), { username, password }).href, ca: node.ca });
  const roles = {
    ...parse(blocks.get('security#the-least-privileges-of-a-loader yaml')),
    ...parse(blocks.get('sync#rights yaml')),
  };
  for (const [name, role] of Object.entries<object>(roles)) await node.putRole(name, role);
  const client = await clientOf(await node.addUser('tester', Object.keys(roles)));
  const host = await hostOf(client, await clientOf(node.admin), '.parquet_ingest', 'sales');
  return { ...host, stop: () => host.stop().finally(node.kill) };
}
