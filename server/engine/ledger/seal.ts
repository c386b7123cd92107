/**
 * The security plugin's `kibana_user` role may read and write every index that the Dashboards server may, the
 * ledger among them. So records are sealed, under a key in an index that neither of the two can reach.
 */
import { createCipheriv, createDecipheriv, randomBytes } from 'crypto';
import { deflateRawSync, inflateRawSync } from 'zlib';
import { Problem } from '../../../common/problem';
import { apiPath, type Cluster } from '../opensearch/cluster';
import { ClusterError } from '../opensearch/errors';
import type { RetryPolicy } from '../opensearch/retry';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Sealed text does not compress in the index. Short records are not worth doing it here. */
const DEFLATE_FROM = 2048;
const Form = { plain: 0, deflated: 1 };

const KEY_INDEX = {
  settings: { number_of_shards: 1, auto_expand_replicas: '0-1', hidden: true },
  mappings: { enabled: false },
};

export const keyIndexOf = (ledgerIndex: string) =>
  `${ledgerIndex.replace(/^(\.(opensearch_dashboards|kibana)(_|$))+/, '.')}_key`;

/** A caller's connection lasts for one request or one run, and so does the seal that it has fetched. */
const seals = new WeakMap<Cluster, Promise<Seal>>();

export class Seal {
  private constructor(
    private readonly key: Buffer,
    private readonly ledgerIndex: string,
  ) {}

  /** `cluster` has the caller's own rights. The first caller makes the key. */
  static of(cluster: Cluster, ledgerIndex: string, retries: RetryPolicy): Promise<Seal> {
    let seal = seals.get(cluster);
    if (!seal) {
      seal = fetchKey(cluster.withRetries(retries), keyIndexOf(ledgerIndex)).then(
        (key) => new Seal(key, ledgerIndex),
      );
      seals.set(cluster, seal);
      seal.catch(() => seals.delete(cluster));
    }
    return seal;
  }

  /** The result opens only under the same `id`, so one record cannot stand in for another. */
  close(id: string, record: object): string {
    const json = Buffer.from(JSON.stringify(record));
    const [form, content] =
      json.length < DEFLATE_FROM ? [Form.plain, json] : [Form.deflated, deflateRawSync(json, { level: 1 })];
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce).setAAD(Buffer.from(id));
    const body = [cipher.update(Uint8Array.of(form)), cipher.update(content), cipher.final()];
    return Buffer.concat([nonce, ...body, cipher.getAuthTag()]).toString('base64');
  }

  open<T>(id: string, sealed: string): T {
    try {
      const bytes = Buffer.from(sealed, 'base64');
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, this.key, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(id)).setAuthTag(bytes.subarray(-TAG_BYTES));
      const body = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      const content = body.subarray(1);
      return JSON.parse((body[0] === Form.deflated ? inflateRawSync(content) : content).toString());
    } catch {
      throw new Problem(
        'conflict',
        `The record ${id} in ${this.ledgerIndex} was altered, or its key in ${keyIndexOf(this.ledgerIndex)} was lost. Restore both indices, or delete the ledger to start a new one.`,
      );
    }
  }
}

async function fetchKey(cluster: Cluster, index: string): Promise<Buffer> {
  const read = {
    method: 'GET',
    path: apiPath`/${index}/_source/key`,
    query: { preference: '_primary' },
  } as const;
  let found = await cluster.find<{ key: string }>(read);
  if (!found) {
    const body = { key: randomBytes(KEY_BYTES).toString('base64') };
    await cluster.send({ method: 'PUT', path: apiPath`/${index}`, body: KEY_INDEX }).catch(unlessThere);
    await cluster.send({ method: 'PUT', path: apiPath`/${index}/_create/key`, body }).catch(unlessThere);
    found = await cluster.send<{ key: string }>(read);
  }
  return Buffer.from(found.key, 'base64');
}

/** Another process may have been quicker. */
function unlessThere(error: unknown): void {
  const there = ['resource_already_exists_exception', 'version_conflict_engine_exception'];
  if (!(error instanceof ClusterError && there.includes(error.body.type ?? ''))) throw error;
}
