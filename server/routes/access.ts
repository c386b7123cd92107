/** The admin gate. Every route passes it first. */
import { Problem } from '../../common/problem';
import type { Cluster } from '../engine/opensearch/cluster';
import { ANYONE, identify } from '../engine/opensearch/identity';

/** Returns the caller's name. */
export async function admit(cluster: Cluster, allowedRoles: string[]): Promise<string> {
  const identity = await identify(cluster);
  if (!identity) return ANYONE;
  if (identity.roles.some((role) => allowedRoles.includes(role))) return identity.user;
  throw new Problem('forbidden', `Parquet Ingest needs one of these roles: ${allowedRoles.join(', ')}.`);
}
