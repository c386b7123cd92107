/** Reads a ledger of format 1, whose records are sealed with AES-256-GCM under a key in a second index. */
import { createDecipheriv } from 'crypto';
import { inflateRawSync } from 'zlib';
import { Problem } from '../../../../common/problem';
import { batchCalls } from '../../basics/batching';
import { apiPath, type Cluster } from '../../opensearch/cluster';
import { ClusterError } from '../../opensearch/errors';
import { unlessForbidden } from '../../opensearch/target_reads';
import { versionOf, type Found, type Versioned } from '../ledger';
import { fromStored, type Stored } from '../stored_form';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const PAGE = 200;

/** In a ledger that is migrated in place, some records are in format 2 already. */
type OldRecord = { sealed: string } | Stored;

export const keyIndexOf = (ledgerIndex: string) =>
  `${ledgerIndex.replace(/^(\.(opensearch_dashboards|kibana)(_|$))+/, '.')}_key`;

export async function readKey(cluster: Cluster, ledgerIndex: string): Promise<Buffer | undefined> {
  const path = apiPath`/${keyIndexOf(ledgerIndex)}/_source/key`;
  const found = await cluster.find<{ key: string }>({
    method: 'GET',
    path,
    query: { preference: '_primary' },
  });
  return found && Buffer.from(found.key, 'base64');
}

export class SealedLedger {
  private readonly readOne = batchCalls(PAGE, (ids: string[]) => this.readMany(ids));

  constructor(
    private readonly cluster: Cluster,
    private readonly index: string,
    private readonly key?: Buffer,
  ) {}

  async read<T>(id: string): Promise<T | undefined> {
    const found = await this.readOne(id);
    return found && this.open<T>(found);
  }

  /** The records that are still sealed. */
  async *pages<T>(filter: object[] = []): AsyncIterable<Array<Versioned<T>>> {
    for (let after: string[] | undefined; ;) {
      const { hits } = await this.search(filter, { size: PAGE, sort: ['id'], search_after: after });
      const sealed = hits.filter(({ _source }) => 'sealed' in _source);
      yield sealed.map((hit) => ({ id: hit._id, record: this.open<T>(hit), version: versionOf(hit) }));
      if (hits.length < PAGE) return;
      after = [hits[PAGE - 1]._id];
    }
  }

  /** Makes every record searchable. The security plugin answers a search of a system index as if it were empty. */
  async expectVisible(): Promise<void> {
    const path = apiPath`/${this.index}`;
    await unlessForbidden(this.cluster.send({ method: 'POST', path: `${path}/_refresh` }));
    if ((await this.search([], { size: 0 })).total.value > 0) return;
    type Stats = { _all: { primaries: { docs?: { count: number } } } };
    const stats = await unlessForbidden(
      this.cluster.send<Stats>({ method: 'GET', path: `${path}/_stats/docs` }),
    );
    if (stats === 'forbidden' || !stats._all.primaries.docs?.count) return;
    const message = `The earlier ledger ${this.index} is a system index, which hides its records. Run one command with the cluster's admin certificate to migrate it.`;
    throw new Problem('forbidden', message);
  }

  private async search(filter: object[], page: object) {
    const { hits } = await this.cluster.send<{
      hits: { hits: Array<Found<OldRecord>>; total: { value: number } };
    }>({
      method: 'POST',
      path: apiPath`/${this.index}/_search`,
      query: { allow_partial_search_results: false, preference: '_primary', search_pipeline: '_none' },
      body: { query: { bool: { filter } }, seq_no_primary_term: true, ...page },
    });
    return hits;
  }

  private async readMany(ids: string[]): Promise<Array<Found<OldRecord> | undefined>> {
    const { docs } = await this.cluster.send<{ docs: Array<Found<OldRecord>> }>({
      method: 'POST',
      path: apiPath`/${this.index}/_mget`,
      query: { preference: '_primary' },
      body: { ids },
    });
    const error = docs.find((doc) => doc.error)?.error;
    if (error) throw ClusterError.fromReply(503, { error });
    return docs.map((doc) => (doc.found ? doc : undefined));
  }

  private open<T>({ _id: id, _source: source }: Found<OldRecord>): T {
    if (!('sealed' in source)) return fromStored(source);
    try {
      const bytes = Buffer.from(source.sealed, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', this.key as Buffer, bytes.subarray(0, NONCE_BYTES));
      decipher.setAAD(Buffer.from(id)).setAuthTag(bytes.subarray(-TAG_BYTES));
      const body = Buffer.concat([
        decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
        decipher.final(),
      ]);
      // The first byte says whether the rest is deflated.
      return JSON.parse((body[0] ? inflateRawSync(body.subarray(1)) : body.subarray(1)).toString());
    } catch {
      const message = `The earlier ledger ${this.index} cannot be migrated: its record ${id} was altered, or its key in ${keyIndexOf(this.index)} was lost. Restore both indices from a snapshot, or set another ledgerIndex.`;
      throw new Problem('conflict', message);
    }
  }
}
