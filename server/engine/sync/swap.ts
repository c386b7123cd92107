/** Builds a new index aside, and moves the alias to it in one step. */
import type { Json } from '../../../common/plan';
import { Problem, type Diagnostic } from '../../../common/problem';
import type { SyncReport } from '../../../common/sync';
import { changeName, forgetName, readName } from '../ledger/sync_state';
import { apiPath } from '../opensearch/cluster';
import { IndexProbe } from '../opensearch/index_probe';
import { readJson } from '../opensearch/target_reads';
import { exists } from '../plan/target';
import type { SyncContext, SyncScope } from './context';
import { takeStock } from './inventory';
import { syncIndex } from './sync_index';
import { findIndex, setHidden, type SyncedIndex } from './synced_index';

export const builtName = (alias: string, run: string) => `${alias}-${run}`;
/** An alias cannot have the name of an index, so an index of that name is kept as a copy. */
export const copyName = (alias: string, run: string) => `${builtName(alias, run)}-before`;

/** Returns whether the alias leads to an index that has every row. */
export async function swap(context: SyncContext, current: SyncedIndex): Promise<boolean> {
  const { run, request, ledger } = context;
  const alias = request.options.index;
  const built = builtName(alias, run.id);
  const { building } = (await readName(ledger, alias)).record;
  if (building && building !== built && building !== current.name)
    await deleteIndex(context, await findIndex(context, building));
  await changeName(ledger, alias, (record) => {
    // A swap was stopped just after it had moved the alias.
    if (building === current.name) record.built = [...new Set([...record.built, building])];
    record.building = built;
  });

  const { count } = await current.probe.snapshot();
  if (!(await syncIndex(context, await findIndex(context, built), count))) {
    run.record.reason =
      current.name === built
        ? undefined
        : `${alias} stays as it was, because not every row is in the new index.`;
    return false;
  }
  const { state } = await findIndex(context, built);
  const generation = state.generationOf(run.id);
  if (current.name !== built) {
    const isPlain = current.target.kind === 'index';
    const previous = isPlain ? copyName(alias, run.id) : exists(current.target) ? current.name : undefined;
    await state.beginGeneration(run.id, generation, { alias, previous });
    run.stop.signal.throwIfAborted();
    if (isPlain) await replaceIndex(context, current, built);
    else await moveAlias(context, alias, previous, built);
  }
  await setHidden(context, built, false);
  const previous = (await state.readGeneration(generation))?.swap?.previous;
  const report = run.record.sync as SyncReport;
  report.swapped = { index: built, previous };
  await changeName(ledger, alias, (record) => {
    Object.assign(record, {
      home: built,
      built: [...new Set([...record.built, built])],
      building: undefined,
    });
  });
  for (const older of (await readName(ledger, alias)).record.built)
    if (older !== built && older !== previous)
      report.notices.push(...(await retire(context, alias, older, request.removeOthers)));
  return true;
}

/** One request changes all of these or none. It cannot be repeated, so after a lost answer the alias is looked at. */
function changeAliases(
  scope: SyncScope,
  alias: string,
  to: string | undefined,
  actions: Json[],
): Promise<void> {
  return scope.retries.retry(async () => {
    const { target } = await findIndex(scope, alias);
    if (target.indices[0]?.name !== to)
      await scope.cluster.send({ method: 'POST', path: '/_aliases', body: { actions } });
  });
}

/** The index that the alias leaves is hidden first, so that no pattern finds the rows of both. */
export async function moveAlias(scope: SyncScope, alias: string, from?: string, to?: string): Promise<void> {
  if (from) await setHidden(scope, from, true);
  await changeAliases(scope, alias, to, [
    ...(from ? [{ remove: { index: from, alias } }] : []),
    ...(to ? [{ add: { index: to, alias } }] : []),
  ]);
}

async function aliasesOf({ cluster, retries }: SyncScope, index: string): Promise<Record<string, Json>> {
  const request = { method: 'GET', path: apiPath`/${index}`, query: { filter_path: '*.aliases' } } as const;
  const found = await readJson<Record<string, { aliases: Record<string, Json> }>>(
    cluster.withRetries(retries),
    request,
  );
  return Object.values(found ?? {})[0]?.aliases ?? {};
}

/** Clones the index, and puts an alias in its place. Its own aliases go on to the new index. */
async function replaceIndex(
  context: SyncContext,
  { name, target, probe, state }: SyncedIndex,
  built: string,
) {
  const { run, ledger, cluster, retries } = context;
  const copy = copyName(name, run.id);
  const block = (on: true | null) =>
    probe.cluster.send({
      method: 'PUT',
      path: apiPath`/${name}/_settings`,
      body: { 'index.blocks.write': on },
    });
  await changeName(ledger, name, (record) => (record.built = [...new Set([...record.built, copy])]));
  await changeName(ledger, copy, (record) => (record.home = state.record.index));
  await block(true);
  try {
    const settings = {
      'index.blocks.write': null,
      'index.hidden': true,
      'index.number_of_replicas': target.settings['index.number_of_replicas'],
    };
    await retries.retry(async () => {
      await cluster.find({ method: 'DELETE', path: apiPath`/${copy}` });
      await cluster.send({ method: 'POST', path: apiPath`/${name}/_clone/${copy}`, body: { settings } });
    });
    const [original, cloned] = await Promise.all([
      probe.snapshot(),
      new IndexProbe(cluster, copy, retries).snapshot(),
    ]);
    if (cloned.count !== original.count)
      throw new Problem('conflict', `The copy ${copy} lacks documents of ${name}.`);
    const aliases = Object.entries({ ...(await aliasesOf(context, name)), [name]: {} });
    const adds = aliases.map(([alias, options]) => ({ add: { ...options, index: built, alias } }));
    await changeAliases(context, name, built, [{ remove_index: { index: name } }, ...adds]);
  } catch (error) {
    await block(null).catch(() => undefined);
    throw error;
  }
}

/** Why an index that a swap made must stay. */
async function reasonToKeep(
  scope: SyncScope,
  index: SyncedIndex,
  removeOthers = false,
): Promise<Diagnostic | undefined> {
  const { name, state, probe } = index;
  const alias = Object.keys(await aliasesOf(scope, name))[0];
  if (alias !== undefined)
    return {
      code: 'index_kept',
      message: `The older index ${name} stays, because the alias ${alias} leads to it.`,
    };
  if (removeOthers) return undefined;
  const others =
    state.record.passes > 0 ? (await takeStock(scope, index, {})).all.others : (await probe.snapshot()).count;
  if (others === 0) return undefined;
  return {
    code: 'index_kept',
    message: `The older index ${name} stays, because it has documents that no sync wrote.`,
    remedies: [{ label: 'Remove it', option: 'removeOthers', value: true }],
  };
}

/** Deletes an index that the alias has left, or says why not. */
export async function retire(
  scope: SyncScope,
  alias: string,
  name: string,
  removeOthers?: boolean,
): Promise<Diagnostic[]> {
  const index = await findIndex(scope, name);
  const reason = await reasonToKeep(scope, index, removeOthers);
  if (reason) return [reason];
  await deleteIndex(scope, index);
  await changeName(scope.ledger, alias, (record) => {
    record.built = record.built.filter((other) => other !== name);
    if (record.building === name) delete record.building;
  });
  return [];
}

async function deleteIndex({ ledger }: SyncScope, { name, probe, state }: SyncedIndex): Promise<void> {
  await probe.cluster.find({ method: 'DELETE', path: apiPath`/${name}` });
  await state.forget();
  await forgetName(ledger, name);
}
