/** The entry point to flows, for the routes and the command line. */
import { randomUUID } from 'crypto';
import { homedir } from 'os';
import { join } from 'path';
import type { Api } from '../../../common/api';
import type { DryRun, Flow, FlowCheck, FlowView, Receipt } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import { plural, shorten } from '../../../common/wording';
import { limitConcurrency } from '../basics/batching';
import { formsOf } from './forms';
import { Processors } from '../transforms/processors';
import { isBeingRemoved, type FlowRecord } from '../ledger/flow_records';
import type { Identity } from '../opensearch/identity';
import { Inbox } from '../sources/inbox';
import type { Caller } from '../runs/context';
import type { SourceResolver } from '../sources/resolver';
import type { ThreadPool } from '../worker/pool';
import { checkFlow, definitionProblems } from './check';
import { dryRun, type DryRunSubject } from './dry_run';
import { discard, listFiles, retry } from './failures';
import { allFlows, FlowState } from './flow_state';
import { Folders } from './folders';
import { receive, type Post } from './intake';
import { noteWatched, removeFlow, storeFlow, storeFromFile } from './definitions';
import { History } from './operating/history';
import { Monitor, type MonitorOptions } from './operating/monitor';
import { statusOf } from './operating/status';
import { Runner, type RunnerOptions } from './running/runner';
import { Supervisor } from './running/supervisor';
import { Service, type Connect } from './service';
import type { FlowTools } from './tools';

/** Threads for polls and for the steps around a run, over all flows. */
const THREADS = 3;

const defaultStateDirectory = () =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'parquet-ingest');

function refuse(what: string, problems: string[], kind: 'invalid' | 'conflict'): void {
  if (problems.length > 0) throw new Problem(kind, `The flow cannot ${what}. ${problems.join(' ')}`);
}

/** What flows use of the engine. */
interface FlowEngine extends Pick<FlowTools, 'runs' | 'loads' | 'syncs'> {
  options: Pick<FlowTools, 'config' | 'logger'> & { workerFile: string };
  resolver: SourceResolver;
  workers: ThreadPool;
}

export class Flows {
  readonly history: History;
  private readonly tools: FlowTools;
  private supervisor?: Supervisor;

  /** `stateDirectory` is where the host keeps what must survive a restart of the machine. */
  constructor(engine: FlowEngine, stateDirectory = defaultStateDirectory()) {
    const { config, workerFile, logger } = engine.options;
    const { workers, runs, loads, syncs } = engine;
    const limited = limitConcurrency(THREADS);
    this.tools = {
      config,
      runs,
      loads,
      syncs,
      logger,
      processors: new Processors({ config: config.processors, limits: config.limits, workerFile, workers }),
      inbox: new Inbox(config.flows.directory ?? join(stateDirectory, 'inbox')),
      folders: new Folders(engine.resolver),
      withThread: (work) => limited(() => workers.use(work)),
      call: (job, ...input) => this.tools.withThread((thread) => thread.call(job, ...input)),
    };
    this.history = new History(this.tools);
    engine.resolver.allowReading(this.tools.inbox.store);
  }

  /** For servers: from now on, this process works on every flow that is running. */
  serve(connect: Connect, onHealth?: MonitorOptions['onHealth']): void {
    const service = new Service(this.tools.config.flows.serviceAccount, connect);
    this.supervisor = new Supervisor(service, this.tools, onHealth);
  }

  /** For the command line, which raises the alerts of the flows that it runs. */
  monitor(caller: Caller, flows: Flow[]): Monitor {
    return new Monitor(() => caller, this.tools, { only: flows.map(({ name }) => name) });
  }

  async close(): Promise<void> {
    await this.supervisor?.stop();
  }

  async setup(): Promise<Api['flowSetup']['output']> {
    return { ...this.tools.folders.names, processors: await this.tools.processors.describe() };
  }

  check(caller: Caller, flow: Flow): Promise<FlowCheck[]> {
    return checkFlow(flow, async () => this.supervisor?.service.writer() ?? caller, this.tools);
  }

  async dryRun(caller: Caller, flow: Flow, of: DryRunSubject): Promise<DryRun> {
    refuse('be tried', await definitionProblems(flow, this.tools), 'invalid');
    return dryRun(flow, of, caller, this.tools);
  }

  async list(caller: Caller): Promise<FlowView[]> {
    const records = await allFlows(this.tools.runs.ledger(caller));
    return Promise.all(records.map((record) => this.viewOf(caller, record)));
  }

  async view(caller: Caller, name: string): Promise<FlowView> {
    return this.viewOf(caller, (await this.flowState(caller, name).read()).record);
  }

  async save(caller: Caller, flow: Flow, revision?: number): Promise<FlowView> {
    refuse('be saved', await definitionProblems(flow, this.tools), 'invalid');
    const flowState = this.flowState(caller, flow.name);
    const stored = await flowState.find();
    if (stored?.record.revision !== revision) {
      const cause = revision === undefined ? 'exists already' : 'was changed or removed since you read it';
      throw new Problem('conflict', `The flow "${flow.name}" ${cause}.`);
    }
    if (stored?.record.state === 'running')
      await this.expectChecksPass(caller, flow, 'be changed to this while it runs');
    const record = await storeFlow(flowState, this.tools, flow, stored, caller.user, false);
    if (!record) return this.save(caller, flow, revision);
    await this.history.note(caller, flow.name, stored ? 'edited' : 'created');
    return this.changed(caller, record);
  }

  async remove(caller: Caller, name: string): Promise<void> {
    await removeFlow(this.flowState(caller, name), this.tools.inbox);
    await this.history.note(caller, name, 'deleted');
  }

  async start(caller: Caller, name: string, how: 'continuous' | 'once'): Promise<FlowView> {
    const flowState = this.flowState(caller, name);
    const { record: saved } = await flowState.read();
    await this.expectChecksPass(caller, saved.definition, 'start');
    await noteWatched(flowState, saved, this.tools);
    const record = await flowState.change((stored) => {
      if (isBeingRemoved(stored)) throw new Problem('conflict', 'The flow is being removed.');
      delete stored.removingUntil;
      if (how === 'continuous' && stored.state !== 'running') stored.startedAt = new Date().toISOString();
      if (how === 'continuous') Object.assign(stored, { state: 'running', once: undefined });
      else if (stored.state === 'running') throw new Problem('conflict', 'The flow is running already.');
      else stored.once ??= randomUUID();
    });
    await this.history.note(caller, name, how === 'once' ? 'ran once' : 'started');
    return this.changed(caller, record);
  }

  async stop(caller: Caller, name: string): Promise<FlowView> {
    const record = await this.flowState(caller, name).change((stored) =>
      Object.assign(stored, { state: 'stopped', once: undefined, stops: stored.stops + 1 }),
    );
    await this.supervisor?.halt(name);
    await this.history.note(caller, name, 'stopped');
    return this.changed(caller, record);
  }

  files(caller: Caller, { name, ...query }: Api['listFlowFiles']['input']) {
    return listFiles(this.flowState(caller, name), query);
  }

  async retry(caller: Caller, { name, ...which }: Api['retryFlowFiles']['input']): Promise<number> {
    const files = await retry(this.flowState(caller, name), which);
    this.supervisor?.wake(name, 'queued');
    const detail = plural(files, 'file') + (which.onChange ? ` with ${which.onChange}` : '');
    if (files > 0) await this.history.note(caller, name, 'retried', detail);
    return files;
  }

  async discard(caller: Caller, name: string, ids: string[]): Promise<number> {
    const paths = await discard(this.flowState(caller, name), ids, this.tools.inbox);
    const detail = shorten(paths.map((path) => JSON.stringify(path)).join(', '), 2000);
    if (paths.length > 0) await this.history.note(caller, name, 'discarded', detail);
    return paths.length;
  }

  /**
   * A sender has no rights on the ledger, so the service account writes it, or `own` on a command line.
   * `sender` is unset on a cluster with no security plugin.
   */
  async receive(
    name: string,
    sender: Identity | undefined,
    post: Omit<Post, 'user'>,
    own?: Caller,
  ): Promise<Receipt> {
    const { config } = this.tools;
    const caller = own ?? (await (sender ? this.service.writer() : this.service.reader()));
    const flowState = this.flowState(caller, name);
    const record = (await flowState.find())?.record;
    const source = record?.definition.source.type === 'http' ? record.definition.source : undefined;
    const roles = [...config.allowedRoles, ...(source?.senderRoles ?? [])];
    // Checked first, so that a refused sender cannot tell whether the flow exists.
    if (sender && !sender.roles.some((role) => roles.includes(role)))
      throw new Problem('forbidden', 'You may not post to a flow of this name.');
    if (!record || !source) throw new Problem('not_found', `No flow named "${name}" takes posts.`);
    const intake = { flowState, caller, tools: this.tools };
    const receipt = await receive({ ...post, user: sender?.user }, record, source, intake);
    this.supervisor?.wake(name, 'queued');
    return receipt;
  }

  /** For the command line: works on a flow file as `caller`, along with any other process that has the same. */
  async runHere(caller: Caller, flow: Flow, options: RunnerOptions): Promise<Runner> {
    refuse('start', await definitionProblems(flow, this.tools), 'invalid');
    await this.expectChecksPass(caller, flow, 'start');
    const flowState = this.flowState(caller, flow.name);
    const record = await storeFromFile(flowState, this.tools, flow, caller.user);
    if (!options.once) await this.history.note(caller, flow.name, 'started');
    // A command line has no other way to retry.
    await retry(flowState);
    return new Runner(record, caller, this.tools, { ...options, onCommandLine: true });
  }

  /** Whether someone has stopped or removed the flow since this record of it was read. */
  async wasStopped(caller: Caller, { flow, stops }: FlowRecord): Promise<boolean> {
    return (await this.flowState(caller, flow).find())?.record.stops !== stops;
  }

  private get service(): Service {
    if (!this.supervisor) throw new Problem('unavailable', 'The server is still starting.');
    return this.supervisor.service;
  }

  private flowState(caller: Caller, name: string): FlowState {
    return new FlowState(this.tools.runs.ledger(caller), name);
  }

  private async viewOf(caller: Caller, record: FlowRecord): Promise<FlowView> {
    const { definition, revision, savedBy, savedAt } = record;
    const status = await statusOf(this.flowState(caller, record.flow), record);
    return { ...formsOf(definition), revision, savedBy, savedAt, status };
  }

  private changed(caller: Caller, record: FlowRecord): Promise<FlowView> {
    this.supervisor?.wake(record.flow, 'changed');
    return this.viewOf(caller, record);
  }

  private async expectChecksPass(caller: Caller, flow: Flow, what: string): Promise<void> {
    const problems = (await this.check(caller, flow)).flatMap((check) => check.problems);
    refuse(what, problems, 'conflict');
  }
}
