/** Keeps a server's runners in step with the ledger, so that flows come back after a restart and on every instance. */
import type { FlowFile } from '../../../../common/flows';
import { messageOf, Problem } from '../../../../common/problem';
import type { FlowRecord } from '../../ledger/flow_records';
import type { Caller } from '../../runs/context';
import { allFlows, FlowState } from '../flow_state';
import { Monitor, type MonitorOptions } from '../operating/monitor';
import type { Service } from '../service';
import type { FlowTools } from '../tools';
import { Sleeper } from './sleeper';
import { Runner } from './runner';

const POLL_MS = 5000;
/** For a server that may not read the ledger, since it has no service account. */
const REFUSED_MS = 300_000;

/** A runner is replaced when this changes. Unset for a flow that should have none. */
const runnerKey = ({ state, once, revision, inboxFolder }: FlowRecord) =>
  state === 'running' || once
    ? JSON.stringify([inboxFolder, revision, state === 'running' || once])
    : undefined;

export class Supervisor {
  private readonly runners = new Map<string, Runner>();
  private readonly sleeper = new Sleeper();
  private readonly monitor: Monitor;
  private lastLogged?: string;

  constructor(
    readonly service: Service,
    private readonly tools: FlowTools,
    onHealth?: MonitorOptions['onHealth'],
  ) {
    this.monitor = new Monitor(() => service.reader(), tools, { onHealth });
    void this.watch();
  }

  /** A flow was changed, or has something new in its queue. */
  wake(flow: string, what: 'changed' | 'queued'): void {
    if (what === 'changed') this.sleeper.wake();
    else this.runners.get(flow)?.wake();
  }

  /** Returns once this process has released the flow's files. */
  async halt(flow: string): Promise<void> {
    await this.runners.get(flow)?.stop();
  }

  async stop(): Promise<void> {
    this.sleeper.stop();
    // A check may be waiting for a cluster that is away, and holds nothing that must be released.
    void this.monitor.stop();
    await Promise.all([...this.runners.values()].map((runner) => runner.stop()));
  }

  private async watch(): Promise<void> {
    while (!this.sleeper.stopped) {
      let wait = POLL_MS;
      try {
        await this.reconcile();
        this.lastLogged = undefined;
      } catch (error) {
        const refused = error instanceof Problem && ['unauthenticated', 'forbidden'].includes(error.kind);
        if (refused) wait = REFUSED_MS;
        // A secured server with no service account has no flows, which is no fault.
        const level = refused && !this.tools.config.flows.serviceAccount ? 'info' : 'error';
        if (messageOf(error) !== this.lastLogged)
          this.tools.logger[level](`Flows cannot start: ${messageOf(error)}`);
        this.lastLogged = messageOf(error);
      }
      await this.sleeper.sleep(wait);
    }
  }

  private async reconcile(): Promise<void> {
    const flows = await allFlows(this.tools.runs.ledger(this.service.reader()));
    const wanted = new Map(flows.filter(runnerKey).map((record) => [record.flow, record]));
    for (const [name, runner] of this.runners) {
      const record = wanted.get(name);
      if (!record || runnerKey(record) !== runnerKey(runner.record)) void runner.stop();
    }
    const missing = [...wanted.values()].filter(({ flow }) => !this.runners.has(flow));
    if (missing.length === 0) return;
    const caller = await this.service.writer();
    for (const { flow } of missing) {
      // A search lags, and a flow that was stopped a moment ago must not start again.
      const record = (await new FlowState(this.tools.runs.ledger(caller), flow).find())?.record;
      if (record && runnerKey(record) && !this.sleeper.stopped) this.launch(record, caller);
    }
  }

  private logFile(flow: string, { path, state, held, stage, reason }: FlowFile): void {
    if (!stage) return;
    const outcome =
      state === 'queued' ? 'waits' : held ? 'is held' : state === 'failed' ? 'failed' : 'is unmatched';
    this.tools.logger.error(
      `Flow ${flow}: ${JSON.stringify(path)} ${outcome} at the ${stage} stage: ${JSON.stringify(reason)}`,
    );
  }

  private launch(record: FlowRecord, caller: Caller): void {
    const once = record.state !== 'running';
    const runner = new Runner(record, caller, this.tools, {
      once,
      onFile: (file) => this.logFile(record.flow, file),
    });
    this.runners.set(record.flow, runner);
    if (!once) this.monitor.wake();
    const clearRequest = (stored: FlowRecord) => void (stored.once === record.once && delete stored.once);
    void runner.ended
      .then(async () => {
        if (once && !runner.stopped)
          await new FlowState(this.tools.runs.ledger(caller), record.flow).change(clearRequest);
      })
      .catch((error) => this.tools.logger.error(`Flow ${record.flow}: ${messageOf(error)}`))
      .finally(() => {
        this.runners.delete(record.flow);
        this.monitor.wake();
        if (runner.stopped) this.sleeper.wake();
      });
  }
}
