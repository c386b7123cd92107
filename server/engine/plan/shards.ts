/** How many shards a new index gets, and why. */
import type { Limits } from '../../../common/limits';
import type { Json, Shards } from '../../../common/plan';
import { formatBytes, plural } from '../../../common/wording';
import { originOf, type Target } from './target';

export const NUMBER_OF_SHARDS = 'index.number_of_shards';
/** These hold only for some numbers of shards. */
const BOUND_TO_SHARDS = [
  'index.number_of_routing_shards',
  'index.routing_partition_size',
  'index.routing.allocation.total_shards_per_node',
  'index.routing.allocation.total_primary_shards_per_node',
];
/** OpenSearch's limit for one index. */
const MOST_SHARDS = 1024;

export interface Nodes {
  dataNodes: number;
  /** Set where the cluster has a default of its own. */
  defaultShards?: number;
}

export interface ShardInput {
  /** Of the data, uncompressed. */
  bytes: number;
  target: Target;
  /** The user's, flat. */
  settings: Json;
  limits: Pick<Limits, 'minShardBytes' | 'maxShardBytes'>;
}

/** One for each node while they are large enough, and then as many on each node as keep them small enough. */
function countFor({ bytes, limits }: ShardInput, nodes: number): number {
  const [least, most] = [Math.ceil(bytes / limits.maxShardBytes), Math.floor(bytes / limits.minShardBytes)];
  const count = least > nodes ? Math.ceil(least / nodes) * nodes : Math.max(1, least, Math.min(nodes, most));
  return Math.min(count, MOST_SHARDS);
}

/** `readNodes` is called only where its answer matters, and gives nothing to a user who may not ask. */
export async function chooseShards(
  input: ShardInput,
  readNodes: () => Promise<Nodes | undefined>,
): Promise<Shards> {
  const { bytes, target, settings } = input;
  const data = `about ${formatBytes(bytes)} of data`;
  const isSmall = countFor(input, Infinity) === 1;
  if (NUMBER_OF_SHARDS in settings)
    return { count: Number(settings[NUMBER_OF_SHARDS]), reason: 'Your settings say so.' };
  if (NUMBER_OF_SHARDS in target.settings)
    return { count: Number(target.settings[NUMBER_OF_SHARDS]), reason: `It comes from ${originOf(target)}.` };
  if (!target.templates) {
    const count = isSmall ? 1 : countFor(input, (await readNodes())?.dataNodes ?? 1);
    const advice = count > 1 ? ` If none does, set number_of_shards: ${count} would suit ${data}.` : '';
    return { reason: `You may not read index templates, and one may set the number.${advice}` };
  }
  const bound = BOUND_TO_SHARDS.find((name) => name in settings || name in target.settings);
  if (bound) return { reason: `${bound} is set, which depends on the number.` };
  if (isSmall)
    return { count: 1, reason: `One is enough for ${data}. If the cluster has another default, that holds.` };

  const nodes = await readNodes();
  if (nodes?.defaultShards) return { count: nodes.defaultShards, reason: "It is the cluster's own default." };
  const count = countFor(input, nodes?.dataNodes ?? 1);
  const reason = nodes
    ? `For ${data} on ${plural(nodes.dataNodes, 'data node')}.`
    : `For ${data}. You may not count the nodes, which takes the right cluster:monitor/nodes/info.`;
  return { count, reason, ...(count > 1 && { chosen: true }) };
}
