/** The entry point of the sync job: previews, starts, resumes and undoes a sync, and answers for a synced index. */
import type { Config } from '../../../common/config';
import { Problem } from '../../../common/problem';
import type { Origin, RunStatus, RunSummary, UndoReport } from '../../../common/report';
import type { Difference, SyncRequest } from '../../../common/sync';
import { indexNameProblem } from '../plan/index_name';
import { findEntries, findRunEntries, type FoundEntries } from '../planner/entries';
import type { Caller } from '../runs/context';
import type { Run } from '../runs/run';
import { briefRetries, newLaunch, type Command, type Launch, type RunDetails, type Runs } from '../runs/runs';
import { markUndone } from '../runs/undo';
import type { Entry } from '../sources/entry';
import type { SourceRef, SourceResolver } from '../sources/resolver';
import type { Thread, ThreadPool } from '../worker/pool';
import { scopeOf, type SyncScope } from './context';
import { differenceOf } from './difference';
import { builtName, copyName, swap } from './swap';
import { syncIndex } from './sync_index';
import { findIndex, findSynced, leaseIndex } from './synced_index';
import { traceSynced } from './trace';
import { planUndo } from './undo';
import { verifySynced } from './verify';

export interface SyncTools {
  config: Config;
  resolver: SourceResolver;
  workers: ThreadPool;
  /** Limits how many previews and checks run at once. */
  limited<T>(work: () => Promise<T>): Promise<T>;
}

/** What a user may choose for a sync that was held. It lasts for that attempt. */
export type SyncChoice = Pick<SyncRequest, 'allowShrink' | 'removeOthers'>;

type FindEntries = (reader: Thread) => Promise<FoundEntries>;

export class Syncs {
  constructor(
    private readonly runs: Runs,
    private readonly tools: SyncTools,
  ) {}

  async preview(caller: Caller, request: SyncRequest): Promise<Difference> {
    const { resolver, workers, config } = this.tools;
    const sources = await resolver.refsOf(request.sources, caller.user);
    return this.look(caller, (scope) =>
      workers.use(async (reader) => {
        const entries = await findEntries(sources, request, resolver, config.limits, reader);
        return differenceOf({ ...scope, request, entries, reader });
      }),
    );
  }

  async start(caller: Caller, request: SyncRequest, command?: Command): Promise<RunSummary> {
    const { filter } = request;
    const [sources] = await Promise.all([
      this.tools.resolver.refsOf(request.sources, caller.user),
      this.runs.ledger(caller).ensure(),
      // A filter that is no regular expression is the request's fault, so no run is made for it.
      filter && this.tools.workers.use((thread) => thread.call('matchFilter', filter, [])),
    ]);
    const launch = syncLaunch(newLaunch(caller.user, request, sources, { command }), request);
    return this.runs.start(caller, launch, (run) =>
      this.sync(run, request, this.entriesAt(sources, request)),
    );
  }

  /** As `start`, but the same request goes on with its earlier run if that one was stopped. */
  startOrResume(caller: Caller, request: SyncRequest): Promise<RunSummary> {
    const { index } = request.options;
    return this.runs.startOrResume(caller, request, {
      start: (command) => this.start(caller, request, command),
      resume: async (id) => {
        // Once readers see its index, going on with a swap would show them a mixture.
        if (request.swap && (await findIndex(this.lookup(caller), index)).name === builtName(index, id))
          throw new Problem('conflict', 'The alias has moved.');
        return this.resume(caller, id);
      },
    });
  }

  async resume(caller: Caller, id: string, choice: SyncChoice = {}): Promise<RunSummary> {
    const { sources, ...launch } = await this.runs.readResumable(caller, id, this.tools.resolver);
    const original = launch.request as SyncRequest;
    const request = {
      ...original,
      allowShrink: choice.allowShrink ?? original.allowShrink,
      removeOthers: choice.removeOthers ?? original.removeOthers,
    };
    return this.runs.start(caller, { ...launch, again: () => this.resume(caller, id, choice) }, (run) =>
      this.sync(run, request, this.entriesAt(sources, request)),
    );
  }

  /** A flow's run, from its start to its end. `signal` interrupts it. */
  runForFlow(
    caller: Caller,
    flow: string,
    { entries, ...given }: Omit<SyncRequest, 'sources'> & { entries: Entry[] },
    signal: AbortSignal,
    onProgress: (summary: RunSummary) => void,
  ): Promise<RunDetails> {
    const request = { ...given, sources: [] };
    const launch = syncLaunch(newLaunch(caller.user, request, [], { flow }), request);
    const found = new Map(entries.map((entry) => [entry, undefined]));
    return this.runs.runToEnd(
      caller,
      launch,
      (run) => this.sync(run, request, async () => found),
      signal,
      onProgress,
    );
  }

  async previewUndo(caller: Caller, id: string): Promise<UndoReport> {
    const { stored } = await this.runs.readStopped(caller, id);
    const { request } = await this.runs.readRequest(this.runs.ledger(caller), id);
    return this.look(
      caller,
      async (scope) => (await planUndo(scope, stored.record, request as SyncRequest)).report,
    );
  }

  async undo(caller: Caller, id: string): Promise<RunSummary> {
    const { summary, request } = await this.runs.read(caller, id);
    // A refusal must leave the run as it is.
    if (summary.status !== 'undone') await this.previewUndo(caller, id);
    return this.runs.undo(caller, id, (run) =>
      this.withInventory(async (thread) => {
        const scope = scopeOf(run, this.tools.config, thread);
        await leaseIndex(scope, (request as SyncRequest).options.index);
        const { report, perform } = await planUndo(scope, run.record, request as SyncRequest);
        // An undo that is interrupted cannot count what it has removed.
        run.record.undo ??= report;
        await run.save();
        await perform();
        return markUndone(run);
      }),
    );
  }

  /** Unset if no sync knows the name. */
  async verify(caller: Caller, name: string, values: boolean) {
    const index = await findSynced(this.lookup(caller), name);
    return index && this.look(caller, (scope) => verifySynced(scope, index, values));
  }

  trace(caller: Caller, id: string, index?: string): Promise<Origin[]> {
    return traceSynced(this.lookup(caller), id, index);
  }

  private entriesAt(sources: SourceRef[], request: SyncRequest): FindEntries {
    const { resolver, config } = this.tools;
    return (reader) => findRunEntries(sources, request, resolver, config.limits, reader);
  }

  private sync(run: Run, request: SyncRequest, find: FindEntries): Promise<RunStatus> {
    const { config, workers, resolver } = this.tools;
    return workers.use((reader) =>
      this.withInventory(async (thread) => {
        const scope = scopeOf(run, config, thread);
        // The files are looked at only now, so that a sync that had to wait does not bring back an older state.
        const index = await leaseIndex(scope, request.options.index);
        const context = { ...scope, request, reader, entries: await find(reader) };
        Object.assign(run.record, { proofs: [], passedOver: context.entries.passedOver });
        if (!(await (request.swap ? swap : syncIndex)(context, index))) return 'incomplete';
        for (const upload of new Set(context.entries.values()))
          if (upload) await resolver.uploads.release(upload);
        return 'succeeded';
      }),
    );
  }

  private lookup(caller: Caller): Omit<SyncScope, 'thread'> {
    return {
      config: this.tools.config,
      ledger: this.runs.ledger(caller),
      cluster: caller.cluster,
      retries: briefRetries(),
    };
  }

  private look<T>(caller: Caller, work: (scope: SyncScope) => Promise<T>): Promise<T> {
    return this.tools.limited(() => this.withInventory((thread) => work({ ...this.lookup(caller), thread })));
  }

  private withInventory<T>(work: (thread: Thread) => Promise<T>): Promise<T> {
    return this.tools.workers.use((thread) => work(thread).finally(() => thread.call('closeInventory')));
  }
}

function syncLaunch(launch: Launch, { options: { index }, swap: swaps }: SyncRequest): Launch {
  const { record } = launch.stored;
  const problem = indexNameProblem(index) ?? (swaps && indexNameProblem(copyName(index, record.run)));
  if (problem) throw new Problem('invalid', problem);
  record.sync = { removed: 0, kept: 0, others: 0, drifted: 0, unread: 0, notices: [] };
  return launch;
}
