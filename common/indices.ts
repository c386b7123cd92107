/** What is known of an index that loads or syncs have filled. */
import type { RunSummary } from './report';

export interface IndexSummary {
  index: string;
  /** Its documents now. Unset if it does not exist, or `problem` says why it cannot be asked. */
  count?: number;
  problem?: string;
  /** The rows that the ledger has recorded in it. Unset where there are too many to count without a verify. */
  recorded?: number;
  /** The first 100 by path, with the rows that each file has. */
  sources: Array<{ path: string; rows: number; synced?: boolean }>;
  sourceCount: number;
  /** The latest 30, the newest first. `count` is the index's when the run ended, and `proven` that it had all of the run's rows. */
  runs: Array<
    Pick<RunSummary, 'run' | 'flow' | 'status' | 'startedAt' | 'endedAt'> & {
      rejected: number;
      count?: number;
      proven: boolean;
    }
  >;
}
