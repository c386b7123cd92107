/** What one sequence plays against: a folder, a real index, and the engine behind a client that can fail. */
import { randomBytes } from 'crypto';
import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'fs';
import { join } from 'path';
import { Readable } from 'stream';
import type { LoadRequest } from '../../../common/options';
import type { RunReport, RunSummary } from '../../../common/report';
import type { Engine } from '../../../server/engine/engine';
import { recordId, type RunRecord } from '../../../server/engine/ledger/records';
import { Cluster } from '../../../server/engine/opensearch/cluster';
import type { Caller } from '../../../server/engine/runs/context';
import { bytesOf } from './files';
import { CHEAP_INDEX, DEAD, ROOT, type Host } from './host';
import type { Choice, Model, Setup } from './model';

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

  /** An empty path is the folder. */
  sources(paths: string[]): LoadRequest['sources'] {
    return paths.map((path) => ({ root: ROOT, path: join(this.name, path) }));
  }

  request(sources: LoadRequest['sources'], choice: Choice, index = this.target): LoadRequest {
    const { ids, format } = this.setup;
    const keyed = ids !== 'derived' && { id: 'k', operation: ids };
    return { sources, read: { format }, options: { index, settings: CHEAP_INDEX, ...keyed }, ...choice };
  }

  /** A process that meets these faults. Its requests count towards the stop once it has `begun`. */
  newProcess({ refusing, stop }: Faults, cancel?: () => void) {
    const runs = new Set<string>();
    const underWay = [];
    let requests = 0;
    const isDead = () => process.stopped && stop.how === 'kill';
    const request = async (params, options) => {
      const body = String(params.bulkBody);
      const hasRows = params.path.startsWith(`/${this.index}`) && params.path.endsWith('/_bulk');
      const stops =
        process.begun && !process.stopped && (stop?.at === 'rows' ? hasRows : stop?.at === requests++);
      process.stopped ||= stops;
      if (stops && stop.how === 'cancel') cancel();
      if (!isDead() || (stops && stop.arrives)) {
        for (const [, run] of body.matchAll(/"_id":"run:([^"]+)"/g)) runs.add(run);
        const spoilt = hasRows && refusing && { bulkBody: Buffer.from(body.replace(/"\w+!"/g, '{"bad":1}')) };
        const answer = this.host.client.transport.request({ ...params, ...spoilt }, options);
        underWay.push(answer);
        const reply = await answer;
        if (!isDead()) return reply;
      }
      // An answer that is not worth a retry, so that the dead process's work ends at once.
      const error = { error: { type: 'killed', reason: DEAD } };
      const stream = () => Readable.from([Buffer.from(JSON.stringify(error))]);
      return { statusCode: 400, body: options.asStream ? stream() : error };
    };
    const process = {
      caller: { ...this.caller, cluster: new Cluster({ transport: { request } } as never) },
      begun: false,
      stopped: false,
      /** Call it when its work has ended. */
      exit: async () => {
        await Promise.allSettled(underWay);
        if (isDead()) await Promise.all([...runs].map((run) => this.disown(run)));
      },
    };
    return process;
  }

  /** Follows a run to its end. `stopped`: the run came as far as its stop. */
  async perform(
    start: (caller: Caller) => Promise<RunSummary>,
    faults: Faults = {},
  ): Promise<RunReport & { stopped: boolean }> {
    const { runs } = this.engine;
    const process = this.newProcess(faults, () => void runs.cancel(this.caller, run));
    const { run } = await start(process.caller);
    process.begun = true;
    const report = await runs.follow(this.caller, run, () => undefined);
    await process.exit();
    return { ...report, stopped: process.stopped };
  }

  /** Makes the run one of a process that is gone, so the engine forgets what it could not store. */
  private async disown(run: string): Promise<void> {
    const ledger = this.engine.runs.ledger(this.caller);
    const held = await ledger.read<RunRecord>(recordId.run(run));
    held.record.owner.instance = 'killed';
    await ledger.write(held);
  }

  /** The index's documents, as lines. */
  async lines(): Promise<string[]> {
    return (await this.documents()).map(({ line }) => line).sort();
  }

  /** As another application: adds a line, deletes an old one, or puts one in the other's place. */
  async tamper(old?: string, line?: string): Promise<void> {
    const { admin } = this.host;
    const id = old && (await this.documents()).find((document) => document.line === old).id;
    const [k, v] = line?.split(',') ?? [];
    if (line) await admin.index({ index: this.index, id, body: { k: Number(k), v } });
    else await admin.delete({ index: this.index, id });
  }

  private async documents() {
    const { admin } = this.host;
    const target = { index: this.index, ignore_unavailable: true };
    await admin.indices.refresh(target);
    const { body } = await admin.search({ ...target, size: 1000 });
    return body.hits.hits.map(({ _id, _source }) => ({ id: _id, line: `${_source.k},${_source.v}` }));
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
    await this.host.admin.indices.delete({ index: `${this.index}*`, expand_wildcards: 'all' });
  }
}
