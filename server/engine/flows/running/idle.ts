/** Spares an idle flow the listing of its local folder, while none of the files that it would look at has changed. */
import type { Visits } from '../../stores/local/visits';
import type { FlowTools } from '../tools';

const isSame = (a: Visits, b: Visits) => a.folders === b.folders && a.paths === b.paths;

export class IdleCheck {
  /** Of the last listing, if that left nothing to do. */
  private visits?: Visits;
  /** Taken before a listing, so a change during that listing shows too. */
  private fingerprint?: string;

  constructor(private readonly tools: Pick<FlowTools, 'call'>) {}

  /** `list` returns what it has visited, unless there is more to do even if nothing changes. */
  async listIfChanged(list: () => Promise<Visits | undefined>): Promise<void> {
    const { visits } = this;
    const now = visits && (await this.tools.call('fingerprintOf', visits));
    if (now !== undefined && now === this.fingerprint) return;
    this.reset();
    this.visits = await list();
    if (visits && this.visits && isSame(visits, this.visits)) this.fingerprint = now;
  }

  reset(): void {
    this.visits = this.fingerprint = undefined;
  }
}
