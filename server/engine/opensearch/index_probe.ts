/** Questions to an index, alias or data stream about which documents it holds, and since when. */
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { batchCalls } from '../basics/batching';
import { getOrCreate, sum } from '../basics/collections';
import { inHalves, sendActions } from './bulk';
import { apiPath, type Cluster, type Request } from './cluster';
import { ClusterError } from './errors';
import type { RetryPolicy } from './retry';
import { withChecksums } from './source_checksums';

/**
 * A moment in an index's life: each shard's highest sequence number, by `uuid/shard`. Every write takes the
 * next number, so these tell what was written after them, and that nothing was.
 */
export type SeqNos = Record<string, number>;

export interface IndexState {
  count: number;
  seqNos: SeqNos;
  indices: IndexRef[];
  /** Closed indices behind an alias or data stream. Nothing can be asked of them. */
  closed: IndexRef[];
}

interface IndexRef {
  name: string;
  uuid: string;
}

/** An index to ask, and its state as of a refresh. */
export interface ProbedIndex {
  probe: IndexProbe;
  now: IndexState;
}

export const NO_INDEX: IndexState = { count: 0, seqNos: {}, indices: [], closed: [] };

/** A row that was sent with an id from a column. Its checksum is 0 where the index changes documents. */
export interface SentRow {
  id: string;
  checksum?: number;
}

/** Gives a set that has those of the ids that the index holds. */
export type IdLookup = (ids: string[]) => Promise<Set<string>>;

export interface Hit {
  _index: string;
  _id: string;
  _routing?: string;
  _seq_no: number;
  _primary_term: number;
  /** Of its source, where that was asked for. */
  checksum?: number;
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

/** Documents can be long, so few of their sources are fetched at once. */
const SOURCES_AT_ONCE = 200;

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

export function deletedProblem(index: string, { count }: IndexState, job: 'load' | 'sync'): Problem {
  const remedy =
    count === 0
      ? `${job === 'load' ? 'Load' : 'Sync'} again.`
      : `Rows that were under way made it anew, with guessed mappings. Delete it, then ${job} again.`;
  return new Problem('conflict', `The index ${index} was deleted during the ${job}. ${remedy}`);
}

export class IndexProbe {
  readonly cluster: Cluster;
  private readonly lookUps = new WeakMap<IndexState, IdLookup>();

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
      try {
        return await this.stateOfOpen(false);
      } catch (error) {
        if (!(error instanceof ClusterError) || error.body.type !== 'index_closed_exception') throw error;
        const [state, all] = await Promise.all([this.stateOfOpen(true), this.indices()]);
        if (state.indices.length === 0) throw error;
        return {
          ...state,
          closed: all.filter(({ uuid }) => !state.indices.some((open) => open.uuid === uuid)),
        };
      }
    });
  }

  /** Whether an index of that snapshot is still behind the name. It costs no refresh. */
  async outlives(before: IndexState): Promise<boolean> {
    return (
      continues(before, { ...NO_INDEX, indices: await this.indices() }) ||
      continues(before, await this.snapshot())
    );
  }

  /** Which of these distinct ids the target holds. */
  async present(ids: string[], now: IndexState): Promise<Set<string>> {
    const found = await Promise.all(now.indices.map(({ name }) => this.matching(ids, name)));
    return new Set(found.flat());
  }

  /** As `present`, for many small files at once: their questions share requests. */
  lookUpIn(now: IndexState): IdLookup {
    return getOrCreate(this.lookUps, now, () =>
      batchCalls(50, async (lists: string[][]) => {
        const present = await this.present([...new Set(lists.flat())], now);
        return lists.map(() => present);
      }),
    );
  }

  /** Which of these distinct ids were last written after `since`. */
  async writtenSince(ids: string[], since: SeqNos, now: IndexState): Promise<Set<string>> {
    const found: string[][] = [];
    for (const [key, mark] of Object.entries(now.seqNos)) {
      const [uuid, shard] = key.split('/');
      const index = now.indices.find((candidate) => candidate.uuid === uuid);
      const before = since[key] ?? -1;
      if (index && mark > before) {
        found.push(await this.matching(ids, index.name, [{ range: { _seq_no: { gt: before } } }], shard));
      }
    }
    return new Set(found.flat());
  }

  /**
   * Which of these rows an unanswered request has written, each with its sequence number where it has a checksum.
   * An id from a column may have been written by somebody else, so then the content must match too.
   */
  async ownWrites(rows: SentRow[], since: SeqNos, now: IndexState): Promise<Map<string, number | undefined>> {
    const written = await this.writtenSince(
      rows.map(({ id }) => id),
      since,
      now,
    );
    const checksums = new Map(rows.filter(({ id }) => written.has(id)).map((row) => [row.id, row.checksum]));
    const own = new Map<string, number | undefined>();
    const keyed: string[] = [];
    for (const [id, sum] of checksums)
      if (sum === undefined) own.set(id, undefined);
      else keyed.push(id);
    for (const { _id, _seq_no, checksum } of await this.locate(keyed, now, { checksums: true }))
      if (!checksums.get(_id) || checksums.get(_id) === checksum) own.set(_id, _seq_no);
    return own;
  }

  /** The documents that have these distinct ids. */
  async locate(ids: string[], now: IndexState, { checksums = false } = {}): Promise<Hit[]> {
    const hits: Hit[][] = [];
    const step = checksums ? SOURCES_AT_ONCE : Infinity;
    for (let from = 0; from < ids.length; from += step) {
      const inIndex = ({ name }: IndexRef) =>
        inHalves(ids.slice(from, from + step), async (values) => {
          const request = searchRequest(name, { ids: { values } }, values.length, { source: checksums });
          const reply: SearchReply = checksums
            ? JSON.parse(await this.cluster.text(request, withChecksums))
            : await this.cluster.send(request);
          return reply.hits.hits ?? [];
        });
      hits.push(...(await Promise.all(now.indices.map(inIndex))));
    }
    return hits.flat();
  }

  /** Deletes these documents, except any that was written again since it was found. Returns how many went. */
  async remove(hits: Hit[]): Promise<number> {
    const actions = hits.map(({ _index, _id, _routing, _seq_no, _primary_term }) => ({
      delete: { _index, _id, routing: _routing, if_seq_no: _seq_no, if_primary_term: _primary_term },
    }));
    const lines = actions.map((action) => `${JSON.stringify(action)}\n`);
    const items = await sendActions(this.once, this.retries, lines);
    const conflicts = hits.filter((_, n) => items[n].status === 409);
    if (conflicts.length === 0) return hits.length;
    // A delete that was sent again, by us or within the cluster, conflicts with itself.
    const left = await this.present([...new Set(conflicts.map(({ _id }) => _id))], await this.snapshot());
    return hits.length - left.size;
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
    await this.remove(doubles);
  }

  private async stateOfOpen(skipClosed: boolean): Promise<IndexState> {
    const ignore = skipClosed ? { ignore_unavailable: true } : {};
    const refreshed = await this.once.find<{ _shards: { failed: number } }>({
      method: 'POST',
      path: apiPath`/${this.index}/_refresh`,
      query: ignore,
      timeoutMs: 600_000,
    });
    if (!refreshed) {
      await this.confirmAbsence();
      return NO_INDEX;
    }
    const count = searchRequest(this.index, { match_all: {} }, 0);
    const [all, stats] = await Promise.all([
      this.once.send<SearchReply>({ ...count, query: { ...count.query, ...ignore } }),
      this.once.send<StatsReply>({
        method: 'GET',
        path: apiPath`/${this.index}/_stats/docs`,
        query: {
          level: 'shards',
          filter_path: 'indices.*.uuid,**.routing.primary,**.seq_no.max_seq_no',
          ...ignore,
        },
      }),
    ]);
    const indices = Object.entries(stats.indices ?? {});
    const seqNos: SeqNos = {};
    for (const [, { uuid, shards = {} }] of indices) {
      for (const [shard, copies] of Object.entries(shards)) {
        // A primary that is moving has two copies.
        const numbers = copies.flatMap(({ routing, seq_no }) =>
          routing.primary && seq_no ? seq_no.max_seq_no : [],
        );
        if (numbers.length > 0) seqNos[`${uuid}/${shard}`] = Math.max(...numbers);
      }
    }
    if (refreshed._shards.failed > 0 || Object.keys(seqNos).length < all._shards.total)
      throw ClusterError.notReady(`a shard of ${this.index} is not available`);
    const open = indices.map(([name, { uuid }]) => ({ name, uuid }));
    return { count: all.hits.total.value, seqNos, indices: open, closed: [] };
  }

  /** Every index behind the name, open or closed. */
  private async indices(): Promise<IndexRef[]> {
    const found = await this.cluster.find<Record<string, { settings: Record<string, string> }>>({
      method: 'GET',
      path: apiPath`/${this.index}/_settings/index.uuid`,
      query: { flat_settings: true },
    });
    return Object.entries(found ?? {}).map(([name, { settings }]) => ({
      name,
      uuid: settings['index.uuid'],
    }));
  }

  /** A node that is starting, and many a proxy, answer a refresh with 404. A search tells them apart. */
  private async confirmAbsence(): Promise<void> {
    try {
      await this.once.send(searchRequest(this.index, { match_all: {} }, 0));
    } catch (error) {
      if (!(error instanceof ClusterError) || error.status !== 404) throw error;
      if (error.body.type === 'index_not_found_exception') return;
    }
    throw ClusterError.notReady(`${this.index} is not available`);
  }

  /** Counts first: mostly all or none match, and fetching ids costs ten times as much. */
  private matching(ids: string[], index: string, filters: Json[] = [], shard?: string): Promise<string[]> {
    return inHalves(ids, async (values) => {
      const query = { bool: { filter: [{ ids: { values } }, ...filters] } };
      const search = (size: number) =>
        this.cluster.send<SearchReply>(searchRequest(index, query, size, { shard }));
      const count = (await search(0)).hits.total.value;
      if (count === 0 || count === values.length) return values.slice(0, count);
      const { hits = [] } = (await search(values.length)).hits;
      return hits.map((hit) => hit._id);
    });
  }
}

export function searchRequest(
  index: string,
  query: Json,
  size: number,
  only: { shard?: string; source?: boolean } = {},
): Request {
  const { shard, source = false } = only;
  return {
    method: 'POST',
    path: apiPath`/${index}/_search`,
    query: {
      // A replica may lag behind a refresh.
      preference: shard === undefined ? '_primary' : `_shards:${shard}|_primary`,
      allow_partial_search_results: false,
      request_cache: false,
      // The index's default search pipeline could hide documents.
      search_pipeline: '_none',
      // A filtered reply is written anew, and its sources with it.
      filter_path: source ? undefined : '_shards.total,hits.total,hits.hits._*',
    },
    body: { query, size, _source: source, seq_no_primary_term: true, track_total_hits: true },
  };
}
