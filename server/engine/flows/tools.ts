import type { Config } from '../../../common/config';
import type { Processors } from '../transforms/processors';
import type { Inbox } from '../sources/inbox';
import type { Logger } from '../runs/context';
import type { Loads } from '../load/loads';
import type { Runs } from '../runs/runs';
import type { Syncs } from '../sync/syncs';
import type { Thread } from '../worker/pool';
import type { Folders } from './folders';

/** What all flows of a process share. */
export interface FlowTools {
  config: Config;
  runs: Runs;
  loads: Loads;
  syncs: Syncs;
  processors: Processors;
  inbox: Inbox;
  folders: Folders;
  logger: Logger;
  withThread<T>(work: (thread: Thread) => Promise<T>): Promise<T>;
  /** Runs one job in any thread. */
  call: Thread['call'];
}
