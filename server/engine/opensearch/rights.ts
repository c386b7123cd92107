/** Whether the caller may write to an index, found out without writing. */
import { randomUUID } from 'crypto';
import { apiPath, type Cluster } from './cluster';
import { ClusterError } from './errors';

/**
 * Rights are checked before a request reaches its shard. So this deletes a document that is not there, on a
 * condition that cannot hold: that changes nothing, creates no index, and is refused to whoever may not write.
 */
export async function missingRights(cluster: Cluster, index: string): Promise<string | undefined> {
  const action = { delete: { _index: index, _id: randomUUID(), if_seq_no: 0, if_primary_term: 1 } };
  try {
    const { items } = await cluster.send<{ items: Array<{ delete: { status: number } }> }>({
      method: 'POST',
      path: '/_bulk',
      lines: `${JSON.stringify(action)}\n`,
    });
    const [{ delete: answer }] = items;
    if (answer.status === 403 || answer.status === 429) throw ClusterError.fromReply(answer.status, answer);
    await cluster.find({
      method: 'POST',
      path: apiPath`/${index}/_count`,
      query: { ignore_unavailable: true },
    });
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    return error.diagnostic.code === 'missing_right' ? error.message : `${index}: ${error.message}`;
  }
}
