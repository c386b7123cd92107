import type { Config } from '../../../common/config';
import type { Plan } from '../../../common/plan';
import type { Ledger } from '../ledger/ledger';
import type { IndexProbe } from '../opensearch/index_probe';
import type { Target } from '../plan/target';
import type { Run } from '../runs/run';
import type { SourceResolver } from '../sources/resolver';
import type { Thread } from '../worker/pool';
import type { FingerprintCache } from './fingerprints';

/** What is needed to find out how files stand to an index. A preview has no more than this. */
export interface FactsContext {
  config: Config;
  resolver: SourceResolver;
  fingerprints: FingerprintCache;
  ledger: Ledger;
  plan: Plan;
  target: Target;
  probe: IndexProbe;
  /** The thread that reads files. */
  thread: Thread;
  /** Unset in a preview. */
  run?: Run;
}

/** What the steps that load one plan's files share. */
export interface LoadContext extends FactsContext {
  run: Run;
  /** See `PlannedGroup`. */
  shaping: string;
  /** With an id column: the thread of the id sets, which a bad file cannot bring down. */
  idThread?: Thread;
  /** Send this run's rejected rows again. */
  retry: boolean;
  /** Also put right the documents that differ from what was written. */
  values?: boolean;
}
