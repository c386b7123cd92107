/** What the cluster's nodes mean for a new index. */
import type { Nodes } from '../plan/shards';
import type { Cluster } from './cluster';
import { unlessForbidden } from './target_reads';

interface NodesReply {
  nodes?: Record<string, { roles?: string[]; jvm?: { input_arguments?: string[] } }>;
}

/** No cluster setting holds the default number of shards. This system property does. */
const DEFAULT_SHARDS = /^-Dopensearch\.index\.default_number_of_shards=(\d+)$/;

/** Unset where the user may not list them. */
export async function readNodes(cluster: Cluster): Promise<Nodes | undefined> {
  const reply = await unlessForbidden(
    cluster.find<NodesReply>({
      method: 'GET',
      path: '/_nodes/_all/jvm',
      query: { filter_path: 'nodes.*.roles,nodes.*.jvm.input_arguments' },
    }),
  );
  const nodes = Object.values((reply !== 'forbidden' && reply?.nodes) || {});
  const dataNodes = nodes.filter(({ roles }) => roles?.includes('data')).length;
  const [defaultShards] = nodes
    .flatMap(({ jvm }) => jvm?.input_arguments ?? [])
    .flatMap((argument) => DEFAULT_SHARDS.exec(argument)?.slice(1).map(Number) ?? []);
  return dataNodes > 0 ? { dataNodes, defaultShards } : undefined;
}
