/** The events index: plain documents for Discover, the Alerting plugin and the panel. Nothing depends on them. */
import { randomUUID } from 'crypto';
import { posix } from 'path';
import type { ChartPoint, FlowEvent } from '../../../../common/flow_history';
import type { FlowOutput } from '../../../../common/flows';
import type { Json } from '../../../../common/plan';
import { messageOf } from '../../../../common/problem';
import { digest } from '../../basics/digest';
import { sendActions } from '../../opensearch/bulk';
import { apiPath } from '../../opensearch/cluster';
import { ClusterError } from '../../opensearch/errors';
import { containing } from '../../runs/history';
import { briefRetries } from '../../runs/runs';
import type { Caller } from '../../runs/context';
import type { VersionedFile } from '../flow_state';
import type { FlowTools } from '../tools';

const keyword = { type: 'keyword', ignore_above: 4096 };
const long = { type: 'long' };
const DEFINITION = {
  settings: { number_of_shards: 1, auto_expand_replicas: '0-1', hidden: true },
  mappings: {
    dynamic: false,
    properties: {
      '@timestamp': { type: 'date' },
      ...Object.fromEntries(
        ['flow', 'event', 'file', 'stage', 'run', 'targets', 'user', 'kind'].map((name) => [name, keyword]),
      ),
      bytes: long,
      rows: long,
      message: { type: 'text' },
    },
  },
};
const CHART_POINTS = 48;
const PAGE = 1000;

type TimeBucket = { key: number; rows: { value: number } } & Record<
  'files' | 'failed',
  { doc_count: number }
>;

interface EventsFound {
  hits: { hits: Array<{ _id: string; _source: FlowEvent }>; total: { value: number } };
  aggregations?: { times: { buckets: TimeBucket[] } };
}

/** Events with the same `id` are written once. */
export type NewEvent = Omit<FlowEvent, '@timestamp'> & { id?: string };

export const targetOf = ({ folder = '', path }: FlowOutput) => posix.join(folder, path);

/** For a file that has just left a batch. */
export function eventsOf({ id, record }: VersionedFile): NewEvent[] {
  const { flow, state, path: file, bytes, stage, held, run, after, movedTo, outputs, attempts } = record;
  const about = { flow, file, bytes, stage, run };
  const of = (event: FlowEvent['event'], attempt: number, targets?: string[]) => ({
    ...about,
    id: digest(id, record.attributes.uuid, event, attempt),
    event,
    targets,
  });
  if (state === 'failed' || state === 'unmatched') return [of(held ? 'held' : state, attempts)];
  if (state === 'queued') return stage ? [of('delayed', 0)] : [];
  if (state !== 'done' && state !== 'delivered') return [];
  const done = of('done', 0, outputs?.filter(({ skipped }) => !skipped).map(targetOf));
  return after ? [done, of(after, 0, movedTo === undefined ? undefined : [movedTo])] : [done];
}

export class EventLog {
  private readonly index: string;
  private lastLogged?: string;

  constructor(
    private readonly caller: Caller,
    private readonly tools: Pick<FlowTools, 'config' | 'logger'>,
  ) {
    this.index = `${tools.config.ledgerIndex}_events`;
  }

  /** Never rejects: a flow goes on without its events. */
  async write(events: NewEvent[]): Promise<void> {
    if (events.length === 0) return;
    const time = { '@timestamp': new Date().toISOString() };
    const actions = events.map(
      ({ id = randomUUID(), ...event }) =>
        `${JSON.stringify({ create: { _index: this.index, _id: id } })}\n${JSON.stringify({ ...time, ...event })}\n`,
    );
    try {
      await this.ensure();
      await sendActions(this.caller.cluster, briefRetries(), actions);
    } catch (error) {
      this.log(error);
    }
  }

  /** The latest first. `file` is any part of a path, in any case. */
  async list(flow: string, file: string | undefined, from: number, size: number) {
    const filter = [{ term: { flow } }, ...(file ? [containing('file', file)] : [])];
    const sort = [{ '@timestamp': { order: 'desc', unmapped_type: 'date' } }, { _doc: 'desc' }];
    const { hits } = await this.search(filter, { from, size, sort });
    return { events: hits.hits.map(({ _source }) => _source), total: hits.total.value };
  }

  async chart(flow: string, hours: number): Promise<ChartPoint[]> {
    const stepMs = (hours * 3_600_000) / CHART_POINTS;
    const first = (Math.floor(Date.now() / stepMs) - CHART_POINTS + 1) * stepMs;
    const aggs = {
      files: { filter: { term: { event: 'done' } } },
      failed: { filter: { terms: { event: ['failed', 'held', 'unmatched'] } } },
      rows: { sum: { field: 'rows' } },
    };
    const { aggregations } = await this.search(
      [{ term: { flow } }, { range: { '@timestamp': { gte: first } } }],
      {
        size: 0,
        aggs: { times: { date_histogram: { field: '@timestamp', fixed_interval: `${stepMs}ms` }, aggs } },
      },
    );
    return Array.from({ length: CHART_POINTS }, (_, n) => {
      const at = first + n * stepMs;
      const { files, failed, rows } = aggregations?.times.buckets.find(({ key }) => key === at) ?? {};
      return {
        at: new Date(at).toISOString(),
        files: files?.doc_count ?? 0,
        failed: failed?.doc_count ?? 0,
        rows: rows?.value ?? 0,
      };
    });
  }

  /** Deletes a flow's events from before `time`, with the rights that the ledger needs. A failure waits for the next sweep. */
  async trim(flow: string, time: Date): Promise<void> {
    const old = [{ term: { flow } }, { range: { '@timestamp': { lt: time.toISOString() } } }];
    try {
      for (let more = true; more;) {
        const { hits } = await this.search(old, { size: PAGE, _source: false });
        const actions = hits.hits.map(
          ({ _id }) => `${JSON.stringify({ delete: { _index: this.index, _id } })}\n`,
        );
        await sendActions(this.caller.cluster, briefRetries(), actions);
        more = actions.length === PAGE;
      }
    } catch (error) {
      this.log(error);
    }
  }

  private log(error: unknown): void {
    const message = `Events of flows cannot be kept in ${this.index}: ${messageOf(error)}`;
    if (message !== this.lastLogged) this.tools.logger.error(message);
    this.lastLogged = message;
  }

  private async search(filter: Json[], rest: Json): Promise<EventsFound> {
    const { cluster } = this.caller;
    await cluster.find({ method: 'POST', path: apiPath`/${this.index}/_refresh` });
    const body = { query: { bool: { filter } }, ...rest };
    const query = { ignore_unavailable: true };
    return cluster.send({ method: 'POST', path: apiPath`/${this.index}/_search`, query, body });
  }

  /** At each write, since an index that was deleted would come back with guessed mappings. */
  private async ensure(): Promise<void> {
    const [{ cluster }, path] = [this.caller, apiPath`/${this.index}`];
    if (await cluster.find({ method: 'GET', path: `${path}/_mapping` })) return;
    await cluster.send({ method: 'PUT', path, body: DEFINITION }).catch((error) => {
      if (!(error instanceof ClusterError) || error.body.type !== 'resource_already_exists_exception')
        throw error;
    });
  }
}
