import type { Config } from '../../../common/config';
import type { Plan } from '../../../common/plan';
import type { IndexProbe } from '../opensearch/probe';
import type { Run } from '../runs/run';
import type { Thread } from '../worker/pool';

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
