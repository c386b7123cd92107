/** From a name to the one index that it stands for, and to what the ledger knows of that. */
import { Problem } from '../../../common/problem';
import { livingRun } from '../ledger/liveness';
import { changeName, readName, SyncState } from '../ledger/sync_state';
import { apiPath } from '../opensearch/cluster';
import { IndexProbe } from '../opensearch/index_probe';
import { describeTarget, type Target } from '../opensearch/target';
import { nounOf } from '../plan/target';
import type { Run } from '../runs/run';
import { waitWhile } from '../runs/waiting';
import type { SyncScope } from './context';

export interface SyncedIndex {
  /** The index itself, where `target` is an alias. It may not exist. */
  name: string;
  target: Target;
  probe: IndexProbe;
  state: SyncState;
}

type Lookup = Omit<SyncScope, 'thread'>;

/** Why no sync can keep this target. */
function faultOf(target: Target): string | undefined {
  if (target.kind.endsWith('data_stream') || target.indices.length > 1)
    return `A sync needs one index, and the ${nounOf(target)} "${target.name}" stands for several.`;
  return target.problem;
}

async function indexOf({ ledger, cluster, retries }: Lookup, target: Target): Promise<SyncedIndex> {
  const name = target.indices[0]?.name ?? target.name;
  const state = await SyncState.read(ledger, await SyncState.homeOf(ledger, target.name, name));
  return { name, target, state, probe: new IndexProbe(cluster, name, retries) };
}

export async function findIndex(scope: Lookup, name: string): Promise<SyncedIndex> {
  const target = await describeTarget(scope.cluster.withRetries(scope.retries), name);
  const fault = faultOf(target);
  if (fault) throw new Problem('invalid', { code: 'not_syncable', message: fault });
  return indexOf(scope, target);
}

/** Unset if no sync has finished on it. */
export async function findSynced(scope: Lookup, name: string): Promise<SyncedIndex | undefined> {
  const target = await describeTarget(scope.cluster.withRetries(scope.retries), name);
  const index = faultOf(target) ? undefined : await indexOf(scope, target);
  return index?.state.record.inventory && index;
}

/** A resumed run that waits in the queue holds nothing yet. */
async function isAtWork({ ledger, id }: Run, holder?: string): Promise<boolean> {
  const other = await livingRun(ledger, holder, id);
  return other !== undefined && other.status !== 'queued';
}

/** The lease ends with the run. */
async function lease(run: Run, name: string): Promise<void> {
  const { ledger, id } = run;
  const take = () =>
    changeName(ledger, name, async (record) => !(await isAtWork(run, record.holder)) && (record.holder = id));
  const isTaken = async () => isAtWork(run, (await readName(ledger, name)).record.holder);
  while (!(await take())) await waitWhile(run, `Another sync is at work on ${name}.`, isTaken);
}

/** Waits until no other sync has the index under any of its names. */
export async function leaseIndex(scope: Lookup & { run: Run }, name: string): Promise<SyncedIndex> {
  const { run } = scope;
  // Others must see that this run is out of the queue.
  await run.save();
  await lease(run, name);
  const index = await findIndex(scope, name);
  if (index.state.record.index === name) return index;
  await lease(run, index.state.record.index);
  return findIndex(scope, name);
}

/** Call it under the lease. Both names then lead to the index's record, whatever becomes of the other. */
export async function rememberNames({ ledger }: Lookup, { name, target, state }: SyncedIndex): Promise<void> {
  const home = state.record.index;
  for (const each of new Set([name, target.name]))
    await changeName(ledger, each, (record) => record.home !== home && (record.home = home));
}

/** Patterns such as `sales*` pass over a hidden index, unless they match an alias that leads to it. */
export async function setHidden(
  { cluster, retries }: SyncScope,
  index: string,
  hidden: boolean,
): Promise<void> {
  const body = { 'index.hidden': hidden || null };
  await cluster.withRetries(retries).send({ method: 'PUT', path: apiPath`/${index}/_settings`, body });
}
