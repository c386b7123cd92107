/** The ledger's index: records that are read in real time and written with optimistic concurrency. */
import { randomBytes } from 'crypto';
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { batchCalls } from '../basics/batching';
import { sendActions } from '../opensearch/bulk';
import { apiPath, type Cluster } from '../opensearch/cluster';
import { ClusterError, type ErrorBody } from '../opensearch/errors';
import type { RetryPolicy } from '../opensearch/retry';
import { fromStored, toStored, type Stored } from './stored_form';

/** A record in hand. Change `record`, then write it. */
export interface Versioned<T> {
  id: string;
  record: T;
  /** The version that a write replaces. Unset for a record that is not stored yet. */
  version?: { if_seq_no: number; if_primary_term: number };
  /** Marks this holder's writes, to tell its own lost answer from another's write. */
  writer?: string;
}

export interface Found<Source = Stored> {
  _id: string;
  found?: boolean;
  error?: ErrorBody;
  _seq_no: number;
  _primary_term: number;
  _source: Source;
}

interface Bucket {
  key: string;
  doc_count: number;
}

interface SearchAnswer {
  hits: { hits: Found[]; total: { value: number } };
  aggregations?: { found: { buckets: Bucket[] } };
}

/** Another process has written a record that this one holds the lease of. */
export class LeaseLost extends Problem {
  constructor() {
    super('conflict', 'Another process has taken this work over.');
  }
}

const AT_ONCE = 500;

/** Marks that start alike take next to no room once the index has compressed them. */
const WRITER_PREFIX = randomBytes(9).toString('base64url');
let writers = 0;
const newWriter = () => WRITER_PREFIX + (writers++).toString(36);

/** A pipeline that the index has by default must not hide or change records. */
const SEARCH = { allow_partial_search_results: false, ignore_unavailable: true, search_pipeline: '_none' };

export const versionOf = ({ _seq_no, _primary_term }: Found<unknown>) => ({
  if_seq_no: _seq_no,
  if_primary_term: _primary_term,
});

const versioned = <T>(found: Found): Versioned<T> => ({
  id: found._id,
  record: fromStored<T>(found._source),
  version: versionOf(found),
});

export class Ledger {
  private readonly cluster: Cluster;
  private readonly readOne = batchCalls(AT_ONCE, (ids: string[]) => this.readMany(ids));
  private readonly writeOne = batchCalls(AT_ONCE, (records: Array<Versioned<object>>) =>
    this.writeMany(records),
  );

  /** `prepare` checks the index's format, and creates the index if asked to. `openLedger` supplies it. */
  constructor(
    private readonly once: Cluster,
    private readonly index: string,
    private readonly retries: RetryPolicy,
    private readonly prepare: (create: boolean) => Promise<void>,
  ) {
    this.cluster = once.withRetries(retries);
  }

  /** Call it before the first write. */
  ensure(): Promise<void> {
    return this.prepare(true);
  }

  async read<T>(id: string): Promise<Versioned<T> | undefined> {
    const found = await this.readOne(id);
    return found && versioned<T>(found);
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
    await this.prepare(false);
    await this.cluster.find({ method: 'POST', path: apiPath`/${this.index}/_refresh` });
  }

  /** One page of the records that match all filters. */
  async search<T>(filter: Json[], page: Json): Promise<{ records: Array<Versioned<T>>; total: number }> {
    const { hits, total } = await this.hits(filter, page);
    return { records: hits.map(versioned<T>), total: total.value };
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
    const found: Array<Versioned<T>> = [];
    for await (const page of this.pages<T>([{ term: { kind } }, { term: { [field]: value } }]))
      found.push(...page);
    return found;
  }

  /** All records that match, as of the latest refresh. */
  async *pages<T>(filter: Json[]): AsyncIterable<Array<Versioned<T>>> {
    for await (const hits of this.hitPages(filter)) yield hits.map(versioned<T>);
  }

  /** Removes the records that match, as of the latest refresh. One that is written meanwhile stays. */
  async remove(filter: Json[]): Promise<void> {
    for await (const hits of this.hitPages(filter, { _source: false })) {
      const actions = hits.map((hit) => ({
        delete: { _index: this.index, _id: hit._id, ...versionOf(hit) },
      }));
      const lines = actions.map((action) => `${JSON.stringify(action)}\n`);
      await sendActions(this.once, this.retries, lines);
    }
  }

  private async *hitPages(filter: Json[], more?: Json): AsyncIterable<Found[]> {
    for (let after: string[] | undefined; ;) {
      const { hits } = await this.hits(filter, { size: AT_ONCE, sort: ['id'], search_after: after, ...more });
      yield hits;
      if (hits.length < AT_ONCE) return;
      after = [hits[AT_ONCE - 1]._id];
    }
  }

  private async hits(filter: Json[], page: Json): Promise<SearchAnswer['hits']> {
    return (await this.ask(filter, { seq_no_primary_term: true, track_total_hits: true, ...page })).hits;
  }

  private async buckets(filter: Json[], terms: Json): Promise<Bucket[]> {
    return (
      (await this.ask(filter, { size: 0, aggs: { found: { terms } } })).aggregations?.found.buckets ?? []
    );
  }

  private async ask(filter: Json[], rest: Json): Promise<SearchAnswer> {
    await this.prepare(false);
    return this.cluster.send({
      method: 'POST',
      path: apiPath`/${this.index}/_search`,
      query: { ...SEARCH, preference: '_primary' },
      body: { query: { bool: { filter } }, ...rest },
    });
  }

  private async readMany(ids: string[]): Promise<Array<Found | undefined>> {
    await this.prepare(false);
    return this.retries.retry(async () => {
      const { docs } = await this.once.send<{ docs: Found[] }>({
        method: 'POST',
        path: apiPath`/${this.index}/_mget`,
        query: { preference: '_primary' },
        body: { ids },
      });
      // A shard that is not there yet must not read as "never loaded".
      const error = docs.find((doc) => doc.error && doc.error.type !== 'index_not_found_exception')?.error;
      if (error)
        throw ClusterError.fromReply(error.type === 'security_exception' ? 403 : 503, { error }, this.index);
      return docs.map((doc) => (doc.found ? doc : undefined));
    });
  }

  private async writeMany(records: Array<Versioned<object>>): Promise<boolean[]> {
    await this.prepare(false);
    const written = new Set<Versioned<object>>();
    for (let open = [...new Set(records)]; open.length > 0;) {
      const items = await sendActions(
        this.once,
        this.retries,
        open.map((record) => this.action(record)),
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

  private action(entry: Versioned<object>): string {
    const { id, record, version } = entry;
    const writer = (entry.writer ??= newWriter());
    const action = { [version ? 'index' : 'create']: { _index: this.index, _id: id, ...version } };
    return `${JSON.stringify(action)}\n${JSON.stringify(toStored(id, writer, record))}\n`;
  }
}
