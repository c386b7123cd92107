/** Who the cluster takes a caller for. */
import { Problem } from '../../../common/problem';
import type { Cluster } from './cluster';
import { ClusterError } from './errors';

/** The name that runs get on a cluster with no security plugin. */
export const ANYONE = 'anonymous';

export interface Identity {
  user: string;
  roles: string[];
}

/** `undefined` only when OpenSearch itself says that it has no security plugin. Anything unclear throws. */
export async function identify(cluster: Cluster): Promise<Identity | undefined> {
  let reply: { user_name?: unknown; roles?: unknown } | null;
  try {
    reply = await cluster.send({ method: 'GET', path: '/_plugins/_security/authinfo', timeoutMs: 10_000 });
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    if (error.status === 400 && error.body.reason?.startsWith('no handler found for uri')) return undefined;
    if (error.kind === 'unavailable' || error.kind === 'unauthenticated') throw error;
    throw new Problem('forbidden', `Cannot tell who you are. ${error.message}`);
  }
  if (typeof reply?.user_name !== 'string' || !Array.isArray(reply.roles)) {
    throw new Problem('forbidden', 'Cannot tell who you are: the security plugin named no user and roles.');
  }
  return { user: reply.user_name, roles: reply.roles };
}
