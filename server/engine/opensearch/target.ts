/** Finds out what an index name stands for, and makes it ready for a plan's documents. */
import { randomUUID } from 'crypto';
import type { Json, Plan } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { getOrCreate } from '../basics/collections';
import { expectIndexName } from '../plan/index_name';
import { asJson, flatSettings } from '../plan/mappings';
import { creationMappings, missingMappings } from '../plan/reconcile';
import { exists, type Target } from '../plan/target';
import { apiPath, type Cluster, type Request } from './cluster';
import { ClusterError } from './errors';
import { readJson } from './target_reads';
import { describeNew, listTemplates } from './target_templates';

export type { Target };

interface IndexDefinition {
  aliases?: Json;
  mappings?: Json;
  settings: Json;
  data_stream?: string;
}

/** Creating, and adding fields, each take a round, and each can lose a race once. */
const ROUNDS = 6;
const LOST_RACE = /already exists|cannot be changed|conflicts with|can't merge|cannot update/i;

export async function describeTarget(cluster: Cluster, index: string): Promise<Target> {
  expectIndexName(index);
  const [existing, templates] = await Promise.all([describeExisting(cluster, index), listTemplates(cluster)]);
  return existing ?? describeNew(cluster, index, templates);
}

async function describeExisting(cluster: Cluster, name: string): Promise<Target | undefined> {
  const found = await readJson<Record<string, IndexDefinition>>(cluster, {
    method: 'GET',
    path: apiPath`/${name}`,
    query: { flat_settings: true },
  });
  const states = Object.entries(found ?? {}).map(([index, state]) => ({
    ...state,
    index,
    alias: asJson(state.aliases?.[name]),
  }));
  if (states.length === 0) return undefined;

  const kind = states[0].index === name ? 'index' : states[0].data_stream === name ? 'data_stream' : 'alias';
  // A data stream writes to its highest generation, with which its indices' names end.
  const generation = (index: string) => Number(/\d+$/.exec(index));
  states.sort((a, b) =>
    kind === 'data_stream'
      ? generation(b.index) - generation(a.index)
      : Number(b.alias.is_write_index === true) - Number(a.alias.is_write_index === true),
  );
  const [{ mappings = {}, settings, index, alias }] = states;
  const timestampField = asJson(asJson(mappings._data_stream_timestamp).timestamp_field).name ?? '@timestamp';
  const fault = kind === 'alias' && aliasFault(index, alias, states.length);
  return {
    name,
    kind,
    indices: states.map((state) => ({ name: state.index, uuid: String(state.settings['index.uuid']) })),
    aliases: Object.keys(states[0].aliases ?? {}).filter((each) =>
      states.every(({ aliases }) => aliases?.[each]),
    ),
    mappings,
    settings,
    templates: [],
    ...(kind === 'data_stream' && { timestampField: String(timestampField) }),
    ...(fault && { problem: `The alias "${name}" ${fault}` }),
  };
}

function aliasFault(index: string, alias: Json, indices: number): string | undefined {
  if (!(alias.is_write_index ?? indices === 1)) return 'has no write index. Give it one, or name an index.';
  if (index.startsWith('.')) return `leads to "${index}", a system or hidden index.`;
  const remedy = `Load into its index "${index}" instead.`;
  if (alias.filter) return `has a filter, which could hide rows from the check of the load. ${remedy}`;
  const routed = alias.index_routing !== undefined || alias.search_routing !== undefined;
  return routed ? `has routing, so rows could not be found again by their ids. ${remedy}` : undefined;
}

/** Written into the `_meta` of the index that a plan creates: after a lost answer, it shows whose index it is. */
const marks = new WeakMap<Plan, string>();
const MARK = 'parquet_ingest_creation';

/**
 * Call it just before the first write. Repeated with the same plan, it changes nothing and answers the same.
 * `extraSettings` go only to a plain index that it creates, and only where no template or user sets them.
 */
export async function prepareTarget(
  cluster: Cluster,
  plan: Plan,
  planned: Target,
  extraSettings: Json,
): Promise<{ target: Target; created: boolean }> {
  const mark = getOrCreate(marks, plan, randomUUID);
  let madeStream = false;
  for (let round = 1; round <= ROUNDS; round++) {
    const found = round > 1 || exists(planned) ? await describeExisting(cluster, planned.name) : undefined;
    const target = found ?? (await describeTarget(cluster, planned.name));
    const request = exists(target)
      ? addition(plan, planned, target)
      : creation(plan, target, extraSettings, mark);
    if (!request) return { target, created: madeStream || asJson(target.mappings._meta)[MARK] === mark };
    try {
      await cluster.send(request);
      madeStream ||= target.kind === 'new_data_stream';
    } catch (error) {
      if (!(error instanceof ClusterError) || round === ROUNDS) throw error;
      if (LOST_RACE.test(error.message)) continue;
      if (exists(target) || error.status !== 400 || Object.keys(extraSettings).length === 0) throw error;
      // The cluster may forbid them, as with a minimum refresh interval. They only save time.
      extraSettings = {};
    }
  }
  throw new Problem('unavailable', `"${planned.name}" keeps changing while it is being prepared.`);
}

function creation(plan: Plan, target: Target, extraSettings: Json, mark: string): Request {
  if (target.kind === 'new_data_stream')
    return { method: 'PUT', path: apiPath`/_data_stream/${target.name}` };
  const taken = { ...target.settings, ...plan.settings };
  const extra = Object.entries(flatSettings(extraSettings)).filter(
    ([name]) => target.templates && !(name in taken),
  );
  const mappings = creationMappings(plan, target);
  mappings._meta = { ...asJson(mappings._meta ?? target.mappings._meta), [MARK]: mark };
  const settings = { ...Object.fromEntries(extra), ...plan.settings };
  return { method: 'PUT', path: apiPath`/${target.name}`, body: { settings, mappings } };
}

function addition(plan: Plan, planned: Target, target: Target): Request | undefined {
  const body = missingMappings(plan, planned, target);
  return (
    body && {
      method: 'PUT',
      path: apiPath`/${target.name}/_mapping`,
      query: { write_index_only: true },
      body,
    }
  );
}
