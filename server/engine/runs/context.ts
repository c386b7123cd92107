import type { Cluster } from '../opensearch/cluster';

/** Whom the engine works for. */
export interface Caller {
  user: string;
  /** With the caller's own rights. */
  cluster: Cluster;
  /** Dashboards' own account. It is used only to read and remove a ledger of format 1, which it owned. */
  hostCluster?: Cluster;
  /** The id of the data source that `cluster` reaches. Unset for the host's own cluster. */
  dataSource?: string;
}

export interface Logger {
  info(message: string): void;
  error(message: string): void;
}
