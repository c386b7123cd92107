/** What one sequence plays against: a folder, a real index, and the engine behind a client that can fail. */
import { randomBytes } from 'crypto';
import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'fs';
import { join } from 'path';
import type { Client } from '@opensearch-project/opensearch';
import type { LoadRequest } from '../../../common/options';
import type { RunReport, RunSummary } from '../../../common/report';
import type { Engine } from '../../../server/engine/engine';
import type { Flows } from '../../../server/engine/flows/flows';
import { recordId, type RunRecord } from '../../../server/engine/ledger/records';
import { Cluster } from '../../../server/engine/opensearch/cluster';
import type { Caller } from '../../../server/engine/runs/context';
import { bytesOf } from './files';
import type { Choice, Model, Setup } from './model';

export const ROOT = 'files';
export const DEAD = 'The process is dead.';
export const CHEAP_INDEX = { number_of_replicas: 0, 'translog.durability': 'async' };

/** What all sequences share. */
export interface Host {
  engine: Engine;
  flows: Flows;
  client: Client;
  /** Of the root. */
  directory: string;
  /** Of every index. */
  prefix: string;
}

export interface Faults {
  /** OpenSearch refuses the bad rows. */
  refusing?: boolean;
  /** `at` counts the run's requests, or is the first that has rows. A kill may let that one arrive. */
  stop?: { how: 'cancel' | 'kill'; at: number | 'rows'; arrives: boolean };
}

/** A run, and what its user was shown of each file. */
export interface PlayedRun {
  id: string;
  /** Unset for the whole folder. */
  paths?: string[];
  upload?: string;
  flow?: boolean;
  choice: Choice;
  shown: Map<string, { text: string; choice: Choice; held: boolean }>;
  state: 'ended' | 'stopped' | 'undone';
}

export class World {
  readonly name = `s${randomBytes(5).toString('hex')}`;
  readonly index: string;
  /** The name that loads go to: the index's own, or an alias. */
  target: string;
  readonly engine: Engine;
  readonly caller: Caller;
  readonly runs: PlayedRun[] = [];
  readonly flows = new Set<string>();
  /** The steps so far, to show when one goes wrong. */
  readonly story: string[] = [];
  private ticks = 0;
  private keys = 0;

  constructor(
    readonly host: Host,
    readonly setup: Setup,
  ) {
    this.target = this.index = `${host.prefix}-${this.name}`;
    this.engine = host.engine;
    this.caller = { user: 'tester', cluster: new Cluster(host.client) };
    mkdirSync(this.pathOf(''));
  }

  /** A line that no other sequence has. */
  newLine(bad: boolean, key: string | number = ++this.keys): string {
    return `${key},${this.name}v${++this.ticks}${bad ? '!' : '.'}\n`;
  }

  pathOf(name: string): string {
    return join(this.host.directory, this.name, name);
  }

  /** Its time of change is long ago, and is another for each write. */
  write({ disk }: Model, name: string, text: string): void {
    disk.delete(name);
    disk.set(name, text);
    writeFileSync(this.pathOf(name), bytesOf(name, text, this.setup.format));
    utimesSync(this.pathOf(name), ++this.ticks, this.ticks);
  }

  rename(model: Model, from: string, to: string): void {
    const text = model.disk.get(from);
    model.disk.delete(from);
    model.disk.delete(to);
    model.disk.set(to, text);
    renameSync(this.pathOf(from), this.pathOf(to));
    if (from.endsWith('.gz') !== to.endsWith('.gz')) this.write(model, to, text);
  }

  request(sources: LoadRequest['sources'], choice: Choice, index = this.target): LoadRequest {
    const { ids, format } = this.setup;
    const keyed = ids !== 'derived' && { id: 'k', operation: ids };
    return { sources, read: { format }, options: { index, settings: CHEAP_INDEX, ...keyed }, ...choice };
  }

  /** `around` is given each request to send, and whether it has rows. */
  callerThat(
    { refusing }: Faults,
    around = (send: () => Promise<unknown>, _hasRows: boolean, _asStream?: boolean) => send(),
  ): Caller {
    const request = (params, options) => {
      const hasRows = params.path.startsWith(`/${this.index}`) && params.path.endsWith('/_bulk');
      const spoilt =
        hasRows && refusing && Buffer.from(String(params.bulkBody).replace(/"\w+!"/g, '{"bad":1}'));
      const sent = spoilt ? { ...params, bulkBody: spoilt } : params;
      return around(() => this.host.client.transport.request(sent, options), hasRows, options.asStream);
    };
    return { ...this.caller, cluster: new Cluster({ transport: { request } } as never) };
  }

  /** Follows a run to its end. `stopped`: the run came as far as its stop. */
  async perform(
    start: (caller: Caller) => Promise<RunSummary>,
    { refusing, stop }: Faults = {},
  ): Promise<RunReport & { stopped: boolean }> {
    const { runs } = this.engine;
    const state = { run: '', requests: 0, stopped: false };
    const underWay = [];
    const isDead = () => state.stopped && stop.how === 'kill';
    const caller = this.callerThat({ refusing }, async (send, hasRows) => {
      const stops =
        state.run && !state.stopped && (stop?.at === 'rows' ? hasRows : stop?.at === state.requests++);
      if (stops) {
        state.stopped = true;
        // For a kill, this only ends the retries. Nothing that the run does from now on reaches the cluster.
        void runs.cancel(this.caller, state.run);
      }
      const answer = !isDead() || (stops && stop.arrives) ? send() : undefined;
      underWay.push(answer);
      const reply = await answer;
      if (isDead()) throw new Error(DEAD);
      return reply;
    });
    state.run = (await start(caller)).run;
    const report = await runs.follow(this.caller, state.run, () => undefined);
    await Promise.allSettled(underWay);
    if (isDead()) await this.disown(state.run);
    return { ...report, stopped: state.stopped };
  }

  /** Makes the run one of a process that is gone, so the engine forgets what it could not store. */
  async disown(run: string): Promise<void> {
    const ledger = this.engine.runs.ledger(this.caller);
    const held = await ledger.read<RunRecord>(recordId.run(run));
    held.record.owner.instance = 'killed';
    await ledger.write(held);
  }

  /** The index's documents, as lines. */
  async lines(): Promise<string[]> {
    const { client } = this.host;
    const target = { index: this.index, ignore_unavailable: true };
    await client.indices.refresh(target);
    const { body } = await client.search({ ...target, size: 1000 });
    return body.hits.hits.map(({ _source }) => `${_source.k},${_source.v}`).sort();
  }

  async close(): Promise<void> {
    const { flows } = this.host;
    for (const name of this.flows) {
      const { files } = await flows.files(this.caller, { name, state: 'failed' });
      await flows.discard(
        this.caller,
        name,
        files.map(({ id }) => id),
      );
      await flows.remove(this.caller, name);
    }
    rmSync(this.pathOf(''), { recursive: true });
    await this.host.client.indices.delete({ index: `${this.index}*` });
  }
}
