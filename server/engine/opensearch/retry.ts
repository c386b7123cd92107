/** How long, and in what steps, a busy or absent cluster is waited for. */
import { setTimeout as sleep } from 'timers/promises';
import { backoffMs } from '../../../common/backoff';
import { Problem } from '../../../common/problem';
import { ClusterError } from './errors';

const BACKOFF = { firstMs: 100, maxMs: 5000, jitter: true };
/** Once a run is stopping, its last writes get only this long. */
const STOPPING_LIMIT_MS = 3000;

export class RetryPolicy {
  private last?: { message: string; until: number };

  constructor(
    private readonly limitMs: number,
    private readonly stopping: AbortSignal,
  ) {}

  /** The failure that is being waited out, if any. */
  get waitingFor(): string | undefined {
    return this.last && Date.now() < this.last.until ? this.last.message : undefined;
  }

  /** For one piece of work: a function that waits after each failure, or throws when that cannot help. */
  backOff(): (error: unknown) => Promise<void> {
    let failures = 0;
    let since: number | undefined;
    return async (error) => {
      if (!(error instanceof ClusterError) || !error.transient) throw error;
      const waited = Date.now() - (since ??= Date.now());
      if (waited >= (this.stopping.aborted ? STOPPING_LIMIT_MS : this.limitMs)) {
        throw new Problem('unavailable', `${error.message} (tried for ${Math.round(waited / 1000)} s)`);
      }
      const wait = backoffMs(++failures, BACKOFF);
      this.last = { message: error.message, until: Date.now() + wait + 1000 };
      await sleep(wait);
    };
  }

  async retry<T>(attempt: () => Promise<T>): Promise<T> {
    const wait = this.backOff();
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await wait(error);
      }
    }
  }
}
