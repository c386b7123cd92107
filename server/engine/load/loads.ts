/** The entry point of the load job: starts a load, and resumes or retries one. */
import type { LoadRequest } from '../../../common/options';
import type { RunSummary } from '../../../common/report';
import type { Choice } from '../ledger/records';
import { IndexProbe } from '../opensearch/index_probe';
import type { PlannedGroup } from '../planner/group';
import { checkIndexExpressions } from '../planner/index_names';
import type { Caller } from '../runs/context';
import { briefRetries, newLaunch, type Command, type RunDetails, type Runs } from '../runs/runs';
import type { Thread } from '../worker/pool';
import { load, loadGroups, type LoadGroup, type LoadTools } from './load';
import { foresee } from './outlook';

export class Loads {
  constructor(
    private readonly runs: Runs,
    private readonly tools: LoadTools,
  ) {}

  async start(caller: Caller, request: LoadRequest, command?: Command): Promise<RunSummary> {
    const { filter } = request;
    const [sources] = await Promise.all([
      this.tools.resolver.refsOf(request.sources, caller.user),
      this.runs.ledger(caller).ensure(),
      checkIndexExpressions(request),
      // A filter that is no regular expression is the request's fault, so no run is made for it.
      filter && this.tools.workers.use((thread) => thread.call('matchFilter', filter, [])),
    ]);
    const launch = newLaunch(caller.user, request, sources, { command });
    return this.runs.start(caller, launch, (run) =>
      load(sources, request, { ...this.tools, run, retry: false }),
    );
  }

  /** As `start`, but the same request goes on with its earlier run if that one was stopped. */
  startOrResume(caller: Caller, request: LoadRequest): Promise<RunSummary> {
    return this.runs.startOrResume(caller, request, {
      start: (command) => this.start(caller, request, command),
      resume: (id) => this.resume(caller, id, { renewed: true }),
    });
  }

  /** Gives each file of a preview its outlook. */
  async foresee(caller: Caller, groups: PlannedGroup[], request: LoadRequest, thread: Thread): Promise<void> {
    const ledger = this.runs.ledger(caller);
    for (const { entries, plan, target, problems } of groups) {
      if (!plan || !target || problems.length > 0) continue;
      const probe = new IndexProbe(caller.cluster, plan.index, briefRetries());
      await foresee(entries, request, { ...this.tools, ledger, plan, target, probe, thread });
    }
  }

  /** A flow's run, from its start to its end. `signal` interrupts it. */
  runForFlow(
    caller: Caller,
    flow: string,
    groups: LoadGroup[],
    signal: AbortSignal,
    onProgress: (summary: RunSummary) => void,
  ): Promise<RunDetails> {
    const launch = newLaunch(caller.user, { sources: [] }, [], { flow });
    return this.runs.runToEnd(
      caller,
      launch,
      (run) => loadGroups(groups, { ...this.tools, run, retry: false }),
      signal,
      onProgress,
    );
  }

  async resume(
    caller: Caller,
    id: string,
    how: Choice & { retry?: boolean; values?: boolean; renewed?: boolean } = {},
  ): Promise<RunSummary> {
    const { stored, results, request, sources } = await this.runs.readResumable(
      caller,
      id,
      this.tools.resolver,
    );
    const { retry = false, values, renewed, onChange, allowShrink } = how;
    const resumed = {
      renewed,
      forHeld: { ...(onChange && { onChange }), ...(allowShrink && { allowShrink }) },
    };
    return this.runs.start(
      caller,
      { stored, results, request, again: () => this.resume(caller, id, how) },
      (run) => load(sources, request, { ...this.tools, run, retry, values, resumed }),
    );
  }
}
