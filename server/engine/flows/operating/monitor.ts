/** Checks the health of flows at intervals, and raises and clears their alerts. */
import { ALERT_DEFAULTS } from '../../../../common/flow_defaults';
import type { Alert } from '../../../../common/flow_history';
import { messageOf } from '../../../../common/problem';
import { millisecondsOf } from '../../../../common/units';
import type { Caller } from '../../runs/context';
import { allFlows, FlowState } from '../flow_state';
import { Sleeper } from '../running/sleeper';
import type { FlowTools } from '../tools';
import { alertOf, updateAlerts } from './alerts';
import { EventLog } from './events';
import { statusOf } from './status';
import { postAlert } from './webhook';

const CHECK_MS = 10_000;
/** While it knows of no flow, as on a server that may not read the ledger. A flow that starts wakes it. */
const IDLE_MS = 300_000;

export interface MonitorOptions {
  /** Default: all flows. */
  only?: string[];
  /** Called after each check with the number of running flows that need attention. */
  onHealth?(needingAttention: number): void;
}

export class Monitor {
  private readonly sleeper = new Sleeper();
  private readonly ended: Promise<void>;
  /** As of the last time that the ledger could be read: the running flows, each with its `stuckAfter`. */
  private running = new Map<string, string>();
  private hasFlows = false;
  private readAt = Date.now();
  /** The flows that this process has reported as stuck because it could not read the ledger. */
  private readonly cutOff = new Set<string>();
  private logged = new Set<string>();

  constructor(
    private readonly caller: () => Caller,
    private readonly tools: FlowTools,
    private readonly options: MonitorOptions,
  ) {
    this.ended = this.main();
  }

  wake(): void {
    this.sleeper.wake();
  }

  /** Returns once a check that is in progress has ended. */
  stop(): Promise<void> {
    this.sleeper.stop();
    return this.ended;
  }

  /** Never rejects. */
  async check(): Promise<void> {
    const errors = new Set<string>();
    const note = (error: unknown) => void errors.add(messageOf(error));
    // Whoever runs the flows reports that the ledger cannot be read.
    await this.checkFlows(note).catch(() => this.reportCutOff().catch(note));
    for (const message of errors) if (!this.logged.has(message)) this.tools.logger.error(message);
    this.logged = errors;
  }

  private async main(): Promise<void> {
    await this.sleeper.sleep(CHECK_MS);
    while (!this.sleeper.stopped) {
      await this.check();
      await this.sleeper.sleep(this.hasFlows ? CHECK_MS : IDLE_MS);
    }
  }

  private async checkFlows(note: (error: unknown) => void): Promise<void> {
    const caller = this.caller();
    const { only, onHealth } = this.options;
    const [ledger, events] = [this.tools.runs.ledger(caller), new EventLog(caller, this.tools)];
    const running = new Map<string, string>();
    let needingAttention = 0;
    const send = async (alert: Alert) => {
      await this.send(alert);
      const { flow, kind, message, status } = alert;
      await events.write([{ flow, event: status === 'firing' ? 'alert' : 'resolved', kind, message }]);
    };
    for (const record of await allFlows(ledger)) {
      if (only && !only.includes(record.flow)) continue;
      this.hasFlows = true;
      const flowState = new FlowState(ledger, record.flow);
      const { state, attention } = await statusOf(flowState, record);
      if (state === 'running')
        running.set(record.flow, record.definition.alerts?.stuckAfter ?? ALERT_DEFAULTS.stuckAfter);
      if (state === 'running' && attention.length > 0) needingAttention++;
      await updateAlerts(flowState, attention, send).catch(note);
    }
    Object.assign(this, { running, readAt: Date.now() });
    onHealth?.(needingAttention);
    for (const flow of this.cutOff) {
      const alert = alertOf(flow, { kind: 'stuck', status: 'resolved', message: 'The cluster is back.' });
      await send(alert).then(() => this.cutOff.delete(flow), note);
    }
  }

  /** Without the ledger, instances cannot agree on who tells, so each does. */
  private async reportCutOff(): Promise<void> {
    for (const [flow, limit] of this.running) {
      if (this.cutOff.has(flow) || Date.now() - this.readAt <= millisecondsOf(limit)) continue;
      const message = `Its ledger in the cluster has been out of reach for ${limit}.`;
      await this.send(alertOf(flow, { kind: 'stuck', status: 'firing', message }));
      this.cutOff.add(flow);
    }
  }

  private async send(alert: Alert): Promise<void> {
    const { config, logger } = this.tools;
    if (config.flows.webhook) await postAlert(config.flows.webhook, alert);
    logger[alert.status === 'firing' ? 'error' : 'info'](alert.text);
  }
}
