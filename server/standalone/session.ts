/** What every command starts with: settings, an engine, and the user's own connection. */
import { userInfo } from 'os';
import { join } from 'path';
import { getHeapStatistics, setFlagsFromString } from 'v8';
import type { z } from 'zod';
import { config as configSchema, type Config } from '../../common/config';
import { parse } from '../../common/parse';
import { messageOf, Problem } from '../../common/problem';
import { MB } from '../../common/units';
import { Cluster } from '../engine/opensearch/cluster';
import { identify } from '../engine/opensearch/identity';
import type { Caller, Logger } from '../engine/runs/context';
import { Engine } from '../engine/engine';
import { ownClient, readOptionFile, type ConnectionOptions } from './connection';

export interface CommonOptions extends ConnectionOptions {
  config?: string;
  ledger?: string;
  json?: boolean;
}

// A worker's heap is small, so V8 would collect all of it for every 25 MB or so of buffers. This reaches only the
// threads that start later. It is a setting of the whole process, so the plugin leaves it alone.
setFlagsFromString('--initial-old-space-size=128');

// V8 lets a heap grow to four times what is in use. That saves time while it is small, but not with many thousand files.
const LARGE_HEAP_BYTES = 64 * MB;
const heapWatch = setInterval(() => {
  if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
  setFlagsFromString('--heap-growing-percent=15');
  clearInterval(heapWatch);
}, 250).unref();

export const WORKER_FILE = join(__dirname, 'cli_worker.js');

/** A file of JSON or YAML. */
export async function readSettings(path: string, schema?: z.ZodType): Promise<Record<string, unknown>> {
  const text = readOptionFile(path).toString();
  try {
    return ((await import('../engine/basics/yaml')).fromYaml(text, schema) ?? {}) as Record<string, unknown>;
  } catch (error) {
    throw new Problem('invalid', `${path}: ${messageOf(error)}`);
  }
}

export async function readConfig({ config, ledger }: CommonOptions): Promise<Config> {
  return parse(configSchema, {
    ...(config && (await readSettings(config, configSchema))),
    ...(ledger && { ledgerIndex: ledger }),
  });
}

/** Lends an engine that reads any file of this user's. */
export async function withEngine<T>(
  options: CommonOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const logger: Logger = { info() {}, error: console.error };
  const engine = new Engine({
    config: await readConfig(options),
    roots: 'anywhere',
    workerFile: WORKER_FILE,
    logger,
  });
  try {
    return await work(engine);
  } finally {
    await engine.stop();
  }
}

/** Lends that engine, and the user's connection. `threads` start while it connects. */
export function withCluster<T>(
  options: CommonOptions,
  work: (engine: Engine, caller: Caller) => Promise<T>,
  threads = 0,
): Promise<T> {
  return withEngine(options, async (engine) => {
    engine.warmUp(threads);
    return work(engine, await connect(options));
  });
}

/** Fails here, before any file is read, when the cluster is out of reach or refuses the credentials. */
export async function connect(options: CommonOptions): Promise<Caller> {
  const cluster = new Cluster(await ownClient(options));
  const identity = await identify(cluster).catch(async (error) => {
    // Some managed services hide who the caller is, and may do it with a 401. The cluster still enforces their rights.
    const kind = error instanceof Problem && error.kind;
    if (kind === 'unauthenticated') await cluster.send({ method: 'GET', path: '/' });
    else if (kind !== 'forbidden') throw error;
  });
  return { user: identity?.user ?? localUser(), cluster };
}

function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`; // A container's user often has no name.
  }
}
