/** The admin gate. Every route passes it first. */
import { Problem } from '../../common/problem';
import { Cluster, type Client } from '../engine/opensearch/cluster';
import { ANYONE, identify } from '../engine/opensearch/identity';
import type { Caller } from '../engine/runs/context';

export interface Clients {
  /** With the caller's rights. */
  client: Client;
  /** See `Caller.hostCluster`. */
  hostClient?: Client;
  /** The other cluster that the request is for, if any. */
  dataSource?: { id: string; connect(): Promise<Client> };
}

/**
 * The host's own cluster is always asked. A data source logs in with an account that all its users share, and
 * anyone may be allowed to add one, so its word alone must not open the server's files.
 */
export async function admit(clients: Clients, allowedRoles: string[]): Promise<Caller> {
  const own = new Cluster(clients.client);
  const user = await userOf(own, allowedRoles);
  const { dataSource, hostClient } = clients;
  if (!dataSource) return { user, cluster: own, hostCluster: hostClient && new Cluster(hostClient) };

  const cluster = new Cluster(await dataSource.connect());
  await userOf(cluster, allowedRoles).catch((error) => {
    if (!(error instanceof Problem) || error.kind === 'unavailable') throw error;
    // Never a 401, which would say that the caller's own login has ended.
    throw new Problem('forbidden', `The account of this data source is not let in. ${error.message}`);
  });
  return { user, cluster, dataSource: dataSource.id };
}

async function userOf(cluster: Cluster, allowedRoles: string[]): Promise<string> {
  const identity = await identify(cluster);
  if (!identity) return ANYONE;
  if (identity.roles.some((role) => allowedRoles.includes(role))) return identity.user;
  throw new Problem('forbidden', `Parquet Ingest needs one of these roles: ${allowedRoles.join(', ')}.`);
}
