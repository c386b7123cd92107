import type { Config } from '../../../common/config';
import type { SyncRequest } from '../../../common/sync';
import type { Ledger } from '../ledger/ledger';
import type { Cluster } from '../opensearch/cluster';
import type { RetryPolicy } from '../opensearch/retry';
import type { FoundEntries } from '../planner/entries';
import type { Run } from '../runs/run';
import type { Thread } from '../worker/pool';

/** What it takes to look at a synced index. */
export interface SyncScope {
  config: Config;
  ledger: Ledger;
  cluster: Cluster;
  retries: RetryPolicy;
  signal?: AbortSignal;
  /** The thread that holds the inventory. */
  thread: Thread;
}

/** What it takes to compare a source with it. */
export interface SourceScope extends SyncScope {
  request: SyncRequest;
  entries: FoundEntries;
  /** The thread that reads files. */
  reader: Thread;
  run?: Run;
}

export type SyncContext = SourceScope & { run: Run };

export function scopeOf(run: Run, config: Config, thread: Thread): SyncScope & { run: Run } {
  const { ledger, retries, caller, stop } = run;
  return { config, ledger, retries, cluster: caller.cluster, signal: stop.signal, thread, run };
}
