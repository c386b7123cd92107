import type { Config } from '../../../common/config';
import type { Plan } from '../../../common/plan';
import type { Cluster } from '../opensearch/cluster';
import type { IndexProbe } from '../opensearch/probe';
import type { Run } from './run';
import type { Thread } from '../worker/pool';

/** Whom the engine works for. */
export interface Caller {
  user: string;
  /** With the caller's own rights. */
  cluster: Cluster;
  /** With the rights that the ledger needs. */
  ledgerCluster: Cluster;
  /** The id of the data source that both of those reach. Unset for the host's own cluster. */
  dataSource?: string;
}

export interface Logger {
  info(message: string): void;
  error(message: string): void;
}

/** What the steps that load one plan's files share. */
export interface LoadContext {
  run: Run;
  config: Config;
  plan: Plan;
  /** See `PlannedGroup`. */
  shaping: string;
  probe: IndexProbe;
  /** The thread that reads files. */
  thread: Thread;
  /** With an id column: the thread of the id sets, which a bad file cannot bring down. */
  idThread?: Thread;
  onChange: 'hold' | 'replace' | 'append';
  /** Send this run's rejected rows again. */
  retry: boolean;
}
