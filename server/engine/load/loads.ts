/** The entry point of the load job: starts a load, and resumes or retries one. */
import type { LoadRequest } from '../../../common/options';
import { Problem } from '../../../common/problem';
import type { RunStatus, RunSummary } from '../../../common/report';
import type { Versioned } from '../ledger/ledger';
import { recordId, type Choice, type CommandRecord, type RunRecord } from '../ledger/records';
import { IndexProbe } from '../opensearch/probe';
import type { PlannedGroup } from '../planner/group';
import { checkIndexExpressions } from '../planner/index_names';
import type { Caller } from '../runs/context';
import { withLiveness } from '../runs/history';
import { briefRetries, newLaunch, type RunDetails, type Runs } from '../runs/runs';
import type { Thread } from '../worker/pool';
import { load, loadGroups, type LoadGroup, type LoadTools } from './load';
import { foresee } from './outlook';

const STOPPED: RunStatus[] = ['paused', 'cancelled', 'interrupted'];

export class Loads {
  constructor(
    private readonly runs: Runs,
    private readonly tools: LoadTools,
  ) {}

  async start(
    caller: Caller,
    request: LoadRequest,
    command?: Omit<Versioned<object>, 'record'>,
  ): Promise<RunSummary> {
    const { filter } = request;
    const [places] = await Promise.all([
      this.tools.places.placesOf(request.sources, caller.user),
      this.runs.ledger(caller).ensure(),
      checkIndexExpressions(request),
      // A filter that is no regular expression is the request's fault, so no run is made for it.
      filter && this.tools.workers.use((thread) => thread.call('matchFilter', filter, [])),
    ]);
    const launch = newLaunch(caller.user, request, places);
    if (command) launch.also?.push({ ...command, record: { kind: 'command', run: launch.held.record.run } });
    return this.runs.start(caller, launch, (run) =>
      load(places, request, { ...this.tools, run, retry: false }),
    );
  }

  /** As `start`, but the same request goes on with its earlier run if that one was stopped. */
  async startOrResume(caller: Caller, request: LoadRequest): Promise<RunSummary> {
    const ledger = this.runs.ledger(caller);
    const id = recordId.command(caller.user, request);
    const last = await ledger.read<CommandRecord>(id);
    const held = last && (await ledger.read<RunRecord>(recordId.run(last.record.run)));
    if (held && STOPPED.includes(withLiveness(held.record).status)) {
      try {
        return await this.resume(caller, held.record.run, { renewed: true });
      } catch (error) {
        // Another process was quicker to resume it.
        if (!(error instanceof Problem && error.kind === 'conflict')) throw error;
      }
    }
    return this.start(caller, request, last ?? { id });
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
    const launch = newLaunch(caller.user, { sources: [] }, [], flow);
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
    how: Choice & { retry?: boolean; renewed?: boolean } = {},
  ): Promise<RunSummary> {
    const { held, lines } = await this.runs.readStopped(caller, id);
    if (held.record.status === 'undone')
      throw new Problem('conflict', 'This run was undone. Start a new one.');
    // Only the flow knows what its rules and processors make of a file.
    if (held.record.flow)
      throw new Problem('conflict', `This run is of the flow "${held.record.flow}". Retry its files there.`);
    const asked = await this.runs.readRequest(this.runs.ledger(caller), id);
    const { request, places } = asked.record;
    for (const place of places) if ('location' in place) this.tools.places.reach(place.location, place.root);
    const { retry = false, renewed, onChange, allowShrink } = how;
    const resumed = {
      renewed,
      forHeld: { ...(onChange && { onChange }), ...(allowShrink && { allowShrink }) },
    };
    return this.runs.start(
      caller,
      { held, lines, request, again: () => this.resume(caller, id, how) },
      (run) => load(places, request, { ...this.tools, run, retry, resumed }),
    );
  }
}
