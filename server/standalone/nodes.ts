/** A client for one or more nodes of a cluster. Its pool takes turns among them, and leaves out one that has failed. */
import { Client, Connection, type ClientOptions } from '@opensearch-project/opensearch';
import { messageOf, Problem } from '../../common/problem';
import { Cluster } from '../engine/opensearch/cluster';
import { ClusterError } from '../engine/opensearch/errors';

const FIRST_ANSWER_MS = 5000;
/** What a node says until it has joined its cluster. */
const NO_CLUSTER = '_na_';

/** The pool pings a failed node with HEAD and never reads the answer, whose socket would keep the process alive. */
const readingPings = (Base: typeof Connection) =>
  class extends Base {
    request(...[params, answered]: Parameters<Connection['request']>) {
      return super.request(params, (error, response) => {
        if (params.method === 'HEAD') response?.resume();
        answered(error, response);
      });
    }
  };

export async function clientFor(nodes: string[], options: ClientOptions): Promise<Client> {
  const client = new Client({
    ...options,
    nodes,
    Connection: readingPings(options.Connection ?? Connection),
  });
  const pool = client.connectionPool;
  // A request is aborted only when its time is up, which the pool does not count as a failure.
  client.on('response', (error, { meta }) => {
    if (error?.name === 'RequestAbortedError' && meta.connection) pool.markDead(meta.connection);
  });
  if (nodes.length === 1) return client;

  const clusters = new Map<string, string>();
  const greet = async (connection: Connection) => {
    const node = connection.url.href;
    try {
      const alone = new Cluster(new Client({ ...options, node })).within(FIRST_ANSWER_MS);
      const { cluster_uuid } = await alone.send<{ cluster_uuid?: string }>({ method: 'GET', path: '/' });
      if (cluster_uuid && cluster_uuid !== NO_CLUSTER) clusters.set(cluster_uuid, node);
    } catch (error) {
      // A node that refuses the question is there all the same.
      if (error instanceof ClusterError && error.kind !== 'unavailable') return;
      pool.markDead(connection);
      console.error(`${node} is left out until it answers. ${messageOf(error)}`);
    }
  };
  await Promise.all(pool.connections.map(greet));
  if (clusters.size <= 1) return client;
  const strangers = [...clusters.values()].sort().join(' and ');
  throw new Problem('invalid', `${strangers} belong to different clusters. Name the nodes of one.`);
}
