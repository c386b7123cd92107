/** Questions to an index, alias or data stream about which documents it holds, and since when. */
import type { Json } from '../../../common/plan';
import { batchCalls } from '../basics/batching';
import { sum } from '../basics/collections';
import { inHalves, sendActions } from './bulk';
import { apiPath, type Cluster } from './cluster';
import { ClusterError } from './errors';
import type { RetryPolicy } from './retry';

/**
 * A moment in an index's life: each shard's highest sequence number, by `uuid/shard`. Every write takes the
 * next number, so marks tell what was written after them, and that nothing was.
 */
export type SeqNos = Record<string, number>;

export interface IndexState {
  count: number;
  marks: SeqNos;
  indices: Array<{ name: string; uuid: string }>;
}

/** Gives a set that has those of the ids that the index holds. */
export type IdLookup = (ids: string[]) => Promise<Set<string>>;

interface Hit {
  _index: string;
  _id: string;
  _routing?: string;
}

interface SearchReply {
  _shards: { total: number };
  hits: { total: { value: number }; hits?: Hit[] };
}

interface ShardCopy {
  routing: { primary: boolean };
  seq_no?: { max_seq_no: number };
}

interface StatsReply {
  indices?: Record<string, { uuid: string; shards: Record<string, ShardCopy[]> }>;
}

export function writesBetween(before: SeqNos, after: SeqNos): number {
  return sum(Object.entries(after), ([shard, mark]) => mark - (before[shard] ?? -1));
}

export function sameSeqNos(a: SeqNos, b: SeqNos): boolean {
  return Object.keys({ ...a, ...b }).every((shard) => a[shard] === b[shard]);
}

/** False when the index was deleted between the two, even if one of its name exists again. */
export function continues(before: IndexState, after: IndexState): boolean {
  return before.indices.some(({ uuid }) => after.indices.some((index) => index.uuid === uuid));
}

export class IndexProbe {
  readonly cluster: Cluster;

  constructor(
    private readonly once: Cluster,
    readonly index: string,
    private readonly retries: RetryPolicy,
  ) {
    this.cluster = once.withRetries(retries);
  }

  /** Makes all writes so far searchable. The other questions are answered as of the latest snapshot, or later. */
  snapshot(): Promise<IndexState> {
    return this.retries.retry(async () => {
      const refreshed = await this.once.find<{ _shards: { failed: number } }>({
        method: 'POST',
        path: apiPath`/${this.index}/_refresh`,
        timeoutMs: 600_000,
      });
      if (!refreshed) {
        await this.confirmAbsence();
        return { count: 0, marks: {}, indices: [] };
      }
      const [all, stats] = await Promise.all([
        this.search(this.once, this.index, { match_all: {} }, 0),
        this.once.send<StatsReply>({
          method: 'GET',
          path: apiPath`/${this.index}/_stats/docs`,
          query: { level: 'shards', filter_path: 'indices.*.uuid,**.routing.primary,**.seq_no.max_seq_no' },
        }),
      ]);
      const indices = Object.entries(stats.indices ?? {});
      const marks: SeqNos = {};
      for (const [, { uuid, shards = {} }] of indices) {
        for (const [shard, copies] of Object.entries(shards)) {
          const numbers = copies.find((copy) => copy.routing.primary)?.seq_no;
          if (numbers) marks[`${uuid}/${shard}`] = numbers.max_seq_no;
        }
      }
      if (refreshed._shards.failed > 0 || Object.keys(marks).length < all._shards.total) {
        throw ClusterError.notReady(`a shard of ${this.index} is not available`);
      }
      return {
        count: all.hits.total.value,
        marks,
        indices: indices.map(([name, { uuid }]) => ({ name, uuid })),
      };
    });
  }

  /** Whether an index of that snapshot is still behind the name. It costs no refresh. */
  async outlives(before: IndexState): Promise<boolean> {
    const found = await this.cluster.find<Record<string, { settings: Record<string, string> }>>({
      method: 'GET',
      path: apiPath`/${this.index}/_settings/index.uuid`,
      query: { flat_settings: true },
    });
    const uuids = Object.values(found ?? {}).map(({ settings }) => settings['index.uuid']);
    return (
      before.indices.some(({ uuid }) => uuids.includes(uuid)) || continues(before, await this.snapshot())
    );
  }

  /** Which of these distinct ids the target holds. */
  async present(ids: string[], now: IndexState): Promise<Set<string>> {
    const found = await Promise.all(now.indices.map(({ name }) => this.matching(ids, name)));
    return new Set(found.flat());
  }

  /** As `present`, for many small files at once: their questions share requests. */
  presence(now: IndexState): IdLookup {
    return batchCalls(50, async (lists: string[][]) => {
      const present = await this.present([...new Set(lists.flat())], now);
      return lists.map(() => present);
    });
  }

  /** Which of these distinct ids were last written after `since`. */
  async writtenSince(ids: string[], since: SeqNos, now: IndexState): Promise<Set<string>> {
    const found: string[][] = [];
    for (const [key, mark] of Object.entries(now.marks)) {
      const [uuid, shard] = key.split('/');
      const index = now.indices.find((candidate) => candidate.uuid === uuid);
      const before = since[key] ?? -1;
      if (index && mark > before) {
        found.push(await this.matching(ids, index.name, [{ range: { _seq_no: { gt: before } } }], shard));
      }
    }
    return new Set(found.flat());
  }

  /** Deletes the documents with these ids. */
  async remove(ids: string[], now: IndexState): Promise<void> {
    const plain = now.indices.length === 1 && now.indices[0].name === this.index;
    const hits: Hit[] = plain ? ids.map((_id) => ({ _index: this.index, _id })) : await this.locate(ids, now);
    await this.delete(hits);
  }

  /** Where an id is in several indices, deletes the copies in those that were added after `before`. */
  async removeDoubles(ids: string[], before: IndexState): Promise<void> {
    const now = await this.snapshot();
    const isAdded = (name: string) => !before.indices.some((index) => index.name === name);
    if (!now.indices.some(({ name }) => isAdded(name))) return;
    const hits = await this.locate(ids, now);
    const kept = new Set(hits.filter((hit) => !isAdded(hit._index)).map((hit) => hit._id));
    const doubles: Hit[] = [];
    for (const hit of hits.filter(({ _index }) => isAdded(_index))) {
      if (kept.has(hit._id)) doubles.push(hit);
      kept.add(hit._id);
    }
    await this.delete(doubles);
  }

  /** A node that is starting, and many a proxy, answer a refresh with 404. A search tells them apart. */
  private async confirmAbsence(): Promise<void> {
    try {
      await this.search(this.once, this.index, { match_all: {} }, 0);
    } catch (error) {
      if (!(error instanceof ClusterError) || error.status !== 404) throw error;
      if (error.body.type === 'index_not_found_exception') return;
    }
    throw ClusterError.notReady(`${this.index} is not available`);
  }

  private async delete(hits: Hit[]): Promise<void> {
    const actions = hits.map(({ _index, _id, _routing }) => ({ delete: { _index, _id, routing: _routing } }));
    await sendActions(
      this.once,
      this.retries,
      actions.map((action) => `${JSON.stringify(action)}\n`),
    );
  }

  private async locate(ids: string[], now: IndexState): Promise<Hit[]> {
    const inIndex = (name: string) =>
      inHalves(ids, async (values) => {
        const reply = await this.search(this.cluster, name, { ids: { values } }, values.length);
        return reply.hits.hits ?? [];
      });
    return (await Promise.all(now.indices.map(({ name }) => inIndex(name)))).flat();
  }

  /** Counts first: mostly all or none match, and fetching ids costs ten times as much. */
  private matching(ids: string[], index: string, filters: Json[] = [], shard?: string): Promise<string[]> {
    return inHalves(ids, async (values) => {
      const query = { bool: { filter: [{ ids: { values } }, ...filters] } };
      const count = (await this.search(this.cluster, index, query, 0, shard)).hits.total.value;
      if (count === 0 || count === values.length) return values.slice(0, count);
      const { hits = [] } = (await this.search(this.cluster, index, query, values.length, shard)).hits;
      return hits.map((hit) => hit._id);
    });
  }

  private search(cluster: Cluster, index: string, query: Json, size: number, shard?: string) {
    return cluster.send<SearchReply>({
      method: 'POST',
      path: apiPath`/${index}/_search`,
      query: {
        // A replica may lag behind a refresh.
        preference: shard === undefined ? '_primary' : `_shards:${shard}|_primary`,
        allow_partial_search_results: false,
        request_cache: false,
        filter_path: '_shards.total,hits.total,hits.hits._index,hits.hits._id,hits.hits._routing',
      },
      body: { query, size, _source: false, track_total_hits: true },
    });
  }
}
