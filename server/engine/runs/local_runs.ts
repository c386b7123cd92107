/** The runs that this process has: those at work, and ended ones that the ledger could not be told about. */
import type { LoadRequest } from '../../../common/options';
import { messageOf, Problem } from '../../../common/problem';
import type { RunStatus } from '../../../common/report';
import { THIS_PROCESS } from '../ledger/liveness';
import type { RunRecord } from '../ledger/records';
import type { Caller, Logger } from './context';
import type { Run } from './run';

const MOST_QUEUED = 100;

export interface LocalRun {
  run: Run;
  request: LoadRequest;
  working: boolean;
  ended: Promise<void>;
  /** Does the same work again under another login. Unset for a flow's run. */
  restart?(caller: Caller): Promise<void>;
}

export class LocalRuns {
  private readonly byId = new Map<string, LocalRun>();

  constructor(
    private readonly runsAtOnce: number,
    private readonly logger: Logger,
  ) {}

  /** Give the stored record where there is one: what is remembered here is outdated once another has taken over. */
  get({ dataSource }: Caller, id: string, stored?: RunRecord): LocalRun | undefined {
    // Being let in to one cluster shows nothing of another's runs.
    if (this.byId.get(id)?.run.caller.dataSource !== dataSource) return undefined;
    const takenOver = stored && stored.owner.instance !== THIS_PROCESS.instance;
    if (takenOver && !this.byId.get(id)?.working) this.byId.delete(id);
    return this.byId.get(id);
  }

  /** The caller's runs whose login expired. The ledger refused that login too, so only this process knows. */
  signedOut({ user, dataSource }: Caller): LocalRun[] {
    return [...this.byId.values()]
      .filter(
        ({ run, working }) => !working && run.caller.user === user && run.caller.dataSource === dataSource,
      )
      .filter(({ run }) => run.record.diagnostic?.code === 'unauthenticated');
  }

  expectRoom(): void {
    const working = [...this.byId.values()].filter((local) => local.working);
    if (working.length >= this.runsAtOnce + MOST_QUEUED) {
      throw new Problem('unavailable', `${MOST_QUEUED} runs are waiting already. Try again later.`);
    }
  }

  perform(run: Run, request: LoadRequest, work: () => Promise<RunStatus>): LocalRun {
    const { logger } = this;
    const { user, dataSource } = run.caller;
    const where = dataSource ? ` on data source ${JSON.stringify(dataSource)}` : '';
    logger.info(`Run ${run.id} by ${JSON.stringify(user)}${where}: ${run.record.status}`);
    const ended = run.perform(work).then((unforeseen) => {
      if (unforeseen) logger.error(`Run ${run.id}: ${(unforeseen as Error).stack ?? messageOf(unforeseen)}`);
      logger.info(`Run ${run.id}: ${run.record.status}`);
      local.working = false;
      if (!run.unsaved) this.byId.delete(run.id);
    });
    const local = { run, request, ended, working: true };
    this.byId.set(run.id, local);
    return local;
  }

  /** Lets each run save its checkpoint. */
  async stop(): Promise<void> {
    for (const { run } of this.byId.values()) run.interrupt();
    await Promise.all([...this.byId.values()].map(({ ended }) => ended));
  }
}
