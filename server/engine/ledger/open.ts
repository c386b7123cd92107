/** Opens the ledger: creates its index, and refuses one that this release cannot read. */
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { apiPath, type Cluster } from '../opensearch/cluster';
import { ClusterError } from '../opensearch/errors';
import type { RetryPolicy } from '../opensearch/retry';
import { Ledger } from './ledger';
import { LEDGER_DEFINITION, LEDGER_VERSION, SEARCHED } from './stored_form';

export interface LedgerAccess {
  /** With the caller's own rights. */
  cluster: Cluster;
}

/** A caller's connection lasts for one request or one run, and the format is checked once for each. */
const checked = new WeakMap<LedgerAccess, Promise<void>>();

export function openLedger(
  access: LedgerAccess,
  index: string,
  retries: RetryPolicy,
  timeoutMs?: number,
): Ledger {
  const cluster = timeoutMs ? access.cluster.within(timeoutMs) : access.cluster;
  return new Ledger(cluster, index, retries, (create) => {
    let check = checked.get(access);
    if (!check || create) {
      checked.set(access, (check = prepare(cluster.withRetries(retries), index, create)));
      check.catch(() => checked.delete(access));
    }
    return check;
  });
}

async function prepare(cluster: Cluster, index: string, create: boolean): Promise<void> {
  const path = apiPath`/${index}`;
  type Mappings = Record<string, { mappings: { _meta?: { ledgerVersion?: number }; properties: Json } }>;
  const found = await cluster.find<Mappings>({ method: 'GET', path: `${path}/_mapping` });
  if (!found) {
    if (!create) return;
    await cluster.send({ method: 'PUT', path, body: LEDGER_DEFINITION }).catch((error) => {
      if (!(error instanceof ClusterError) || error.body.type !== 'resource_already_exists_exception')
        throw error;
    });
    return;
  }
  const { _meta, properties } = Object.values(found)[0].mappings;
  const version = _meta?.ledgerVersion;
  if (version !== LEDGER_VERSION) {
    const fault = version ? `was written by a newer Parquet Ingest (format ${version})` : 'is not a ledger';
    throw new Problem('conflict', `The index ${index} ${fault}. Upgrade, or set another ledgerIndex.`);
  }
  if (create && !SEARCHED.every((field) => field in properties))
    await cluster.send({ method: 'PUT', path: `${path}/_mapping`, body: LEDGER_DEFINITION.mappings });
}
