/** The ledger's index: records that are read in real time and written with optimistic concurrency. */
import { randomUUID } from 'crypto';
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { batchCalls } from '../basics/batching';
import { sendActions } from '../opensearch/bulk';
import { apiPath, type Cluster } from '../opensearch/cluster';
import { ClusterError, type ErrorBody } from '../opensearch/errors';
import type { RetryPolicy } from '../opensearch/retry';
import { LEDGER_DEFINITION, LEDGER_VERSION } from './records';
import { Seal } from './seal';

/** A record in hand. Change `record`, then write it. */
export interface Versioned<T> {
  id: string;
  record: T;
  /** The version that a write replaces. Unset for a record that is not stored yet. */
  version?: { if_seq_no: number; if_primary_term: number };
  /** Marks this holder's writes, to tell its own lost answer from another's write. */
  writer?: string;
}

interface Found {
  _id: string;
  found?: boolean;
  error?: ErrorBody;
  _seq_no: number;
  _primary_term: number;
  _source: { writer?: string; sealed: string };
}

interface Bucket {
  key: string;
  doc_count: number;
}

/** Another process has written a record that this one holds the lease of. */
export class LeaseLost extends Problem {
  constructor() {
    super('conflict', 'Another process has taken this work over.');
  }
}

const AT_ONCE = 500;

/** These are stored a second time, outside the seal, to find records by. */
const SEARCHED = Object.keys(LEDGER_DEFINITION.mappings.properties);

const versionOf = ({ _seq_no, _primary_term }: Found) => ({
  if_seq_no: _seq_no,
  if_primary_term: _primary_term,
});

export class Ledger {
  private readonly cluster: Cluster;
  private readonly readOne = batchCalls(AT_ONCE, (ids: string[]) => this.readMany(ids));
  private readonly writeOne = batchCalls(AT_ONCE, (records: Array<Versioned<object>>) =>
    this.writeMany(records),
  );

  private readonly once: Cluster;

  /** The ledger is reached through `ledgerCluster`, and its key with the caller's own rights. */
  constructor(
    private readonly rights: { cluster: Cluster; ledgerCluster: Cluster },
    private readonly index: string,
    private readonly retries: RetryPolicy,
  ) {
    this.once = rights.ledgerCluster;
    this.cluster = this.once.withRetries(retries);
  }

  /** Creates the index where there is none, and refuses one that this version cannot read. */
  async ensure(): Promise<void> {
    const path = apiPath`/${this.index}`;
    type Mappings = Record<string, { mappings: { _meta?: { ledgerVersion?: number } } }>;
    const [found] = await Promise.all([
      this.cluster.find<Mappings>({ method: 'GET', path: `${path}/_mapping` }),
      this.seal(),
    ]);
    if (!found) {
      await this.cluster.send({ method: 'PUT', path, body: LEDGER_DEFINITION }).catch((error) => {
        if (!(error instanceof ClusterError) || error.body.type !== 'resource_already_exists_exception')
          throw error;
      });
      return;
    }
    const version = Object.values(found)[0]?.mappings._meta?.ledgerVersion;
    if (version === LEDGER_VERSION) return;
    const fault = version ? `was written by a newer Parquet Ingest (format ${version})` : 'is not a ledger';
    throw new Problem('conflict', `The index ${this.index} ${fault}. Upgrade, or set another ledgerIndex.`);
  }

  /** A ledger may be older than some of the fields that records are found by. */
  async completeMapping(): Promise<void> {
    const path = apiPath`/${this.index}/_mapping`;
    const found = await this.cluster.send<Record<string, { mappings: { properties: Json } }>>({
      method: 'GET',
      path,
    });
    if (SEARCHED.every((field) => field in Object.values(found)[0].mappings.properties)) return;
    await this.cluster.send({
      method: 'PUT',
      path,
      body: { properties: LEDGER_DEFINITION.mappings.properties },
    });
  }

  async read<T>(id: string): Promise<Versioned<T> | undefined> {
    const found = await this.readOne(id);
    return found && this.held<T>(found);
  }

  /** False when someone else has written the record since it was read. It is serialised as it goes out. */
  tryWrite(record: Versioned<object>): Promise<boolean> {
    return this.writeOne(record);
  }

  /** For records that this process has the lease of. */
  async write(record: Versioned<object>): Promise<void> {
    if (!(await this.writeOne(record))) throw new LeaseLost();
  }

  /** For records where the last writer wins. */
  async put(id: string, record: object): Promise<void> {
    while (!(await this.writeOne({ id, record, version: (await this.read(id))?.version })));
  }

  /** Lets searches see every write so far. */
  async refresh(): Promise<void> {
    await this.cluster.find({ method: 'POST', path: apiPath`/${this.index}/_refresh` });
  }

  /** One page of the records that match all filters. */
  async search<T>(filter: Json[], page: Json): Promise<{ records: Array<Versioned<T>>; total: number }> {
    const { hits } = await this.cluster.send<{ hits: { hits: Found[]; total: { value: number } } }>({
      method: 'POST',
      path: apiPath`/${this.index}/_search`,
      query: { allow_partial_search_results: false, ignore_unavailable: true, preference: '_primary' },
      body: { query: { bool: { filter } }, seq_no_primary_term: true, track_total_hits: true, ...page },
    });
    return { records: await Promise.all(hits.hits.map((hit) => this.held<T>(hit))), total: hits.total.value };
  }

  /** The runs that the matching records belong to. It opens none of them. */
  async runsOf(filter: Json[], most: number): Promise<string[]> {
    const buckets = await this.buckets(filter, { field: 'run', size: most, order: { _key: 'desc' } });
    return buckets.map(({ key }) => key);
  }

  /** How many of the matching records have each value of a field that has only a few. */
  async countBy(field: string, filter: Json[]): Promise<Map<string, number>> {
    const buckets = await this.buckets(filter, { field });
    return new Map(buckets.map(({ key, doc_count }) => [key, doc_count]));
  }

  /** Every record of a kind whose field has this value, as of now. */
  async all<T extends { kind: string }>(
    kind: T['kind'],
    field: string,
    value: string,
  ): Promise<Array<Versioned<T>>> {
    await this.refresh();
    const filter = [{ term: { kind } }, { term: { [field]: value } }];
    const found: Array<Versioned<T>> = [];
    for (let more = true; more;) {
      const after = found.length > 0 ? [found[found.length - 1].id] : undefined;
      const { records } = await this.search<T>(filter, { size: AT_ONCE, sort: ['id'], search_after: after });
      found.push(...records);
      more = records.length === AT_ONCE;
    }
    return found;
  }

  async remove(filter: Json[]): Promise<void> {
    await this.cluster.send({
      method: 'POST',
      path: apiPath`/${this.index}/_delete_by_query`,
      query: { conflicts: 'proceed' },
      body: { query: { bool: { filter } } },
    });
  }

  private async buckets(filter: Json[], terms: Json): Promise<Bucket[]> {
    const { aggregations } = await this.cluster.send<{ aggregations?: { found: { buckets: Bucket[] } } }>({
      method: 'POST',
      path: apiPath`/${this.index}/_search`,
      query: { allow_partial_search_results: false, ignore_unavailable: true },
      body: { size: 0, query: { bool: { filter } }, aggs: { found: { terms } } },
    });
    return aggregations?.found.buckets ?? [];
  }

  private seal(): Promise<Seal> {
    return Seal.of(this.rights.cluster, this.index, this.retries);
  }

  private async held<T>(found: Found): Promise<Versioned<T>> {
    const record = (await this.seal()).open<T>(found._id, found._source.sealed);
    return { id: found._id, record, version: versionOf(found) };
  }

  private readMany(ids: string[]): Promise<Array<Found | undefined>> {
    return this.retries.retry(async () => {
      const { docs } = await this.once.send<{ docs: Found[] }>({
        method: 'POST',
        path: apiPath`/${this.index}/_mget`,
        query: { preference: '_primary' },
        body: { ids },
      });
      // A shard that is not there yet must not read as "never loaded".
      const error = docs.find((doc) => doc.error && doc.error.type !== 'index_not_found_exception')?.error;
      if (error) throw ClusterError.fromReply(error.type === 'security_exception' ? 403 : 503, { error });
      return docs.map((doc) => (doc.found ? doc : undefined));
    });
  }

  private async writeMany(records: Array<Versioned<object>>): Promise<boolean[]> {
    const seal = await this.seal();
    const written = new Set<Versioned<object>>();
    for (let open = [...new Set(records)]; open.length > 0;) {
      const items = await sendActions(
        this.once,
        this.retries,
        open.map((record) => this.action(record, seal)),
      );
      items.forEach(({ error, _seq_no = 0, _primary_term = 0 }, n) => {
        if (error) return;
        open[n].version = { if_seq_no: _seq_no, if_primary_term: _primary_term };
        written.add(open[n]);
      });
      const conflicts = open.filter((record) => !written.has(record));
      const stored = await Promise.all(conflicts.map(({ id }) => this.readOne(id)));
      open = conflicts.filter((record, n) => {
        const found = stored[n];
        if (!found || found._source.writer !== record.writer) return false;
        record.version = versionOf(found);
        return true;
      });
    }
    return records.map((record) => written.has(record));
  }

  private action(entry: Versioned<object>, seal: Seal): string {
    const { id, record, version } = entry;
    const writer = (entry.writer ??= randomUUID());
    const action = { [version ? 'index' : 'create']: { _index: this.index, _id: id, ...version } };
    const searched = Object.fromEntries(SEARCHED.map((field) => [field, (record as Json)[field]]));
    const stored = { ...searched, id, writer, sealed: seal.close(id, record) };
    return `${JSON.stringify(action)}\n${JSON.stringify(stored)}\n`;
  }
}
