/** Opens the ledger: creates its index, migrates an earlier one, and refuses one that this release cannot read. */
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { apiPath, type Cluster } from '../opensearch/cluster';
import { ClusterError } from '../opensearch/errors';
import type { RetryPolicy } from '../opensearch/retry';
import { unlessForbidden } from '../opensearch/target_reads';
import { Ledger } from './ledger';
import { copyRecords, expectIdle } from './migration/migrate';
import { keyIndexOf, readKey, SealedLedger } from './migration/sealed';
import { LEDGER_DEFINITION, LEDGER_VERSION, SEARCHED } from './stored_form';

export interface LedgerAccess {
  /** With the caller's own rights. */
  cluster: Cluster;
  /** Dashboards' own account. It is used only to read and remove a ledger of format 1, which it owned. */
  hostCluster?: Cluster;
}

interface Meta {
  ledgerVersion?: number;
  /** While a migration is under way: the index of format 1, and whether all its records have been copied. */
  migration?: { from: string; copied?: boolean };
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
      checked.set(access, (check = new LedgerIndex(access, index, retries).prepare(create)));
      check.catch(() => checked.delete(access));
    }
    return check;
  });
}

async function mappingOf(
  cluster: Cluster,
  index: string,
): Promise<{ _meta?: Meta; properties: Json } | undefined> {
  type FormatReply = Record<string, { mappings: { _meta?: Meta; properties: Json } }>;
  const found = await cluster.find<FormatReply>({ method: 'GET', path: apiPath`/${index}/_mapping` });
  return found && Object.values(found)[0]?.mappings;
}

class LedgerIndex {
  private readonly cluster: Cluster;

  constructor(
    private readonly access: LedgerAccess,
    private readonly index: string,
    private readonly retries: RetryPolicy,
  ) {
    this.cluster = access.cluster.withRetries(retries);
  }

  async prepare(create: boolean): Promise<void> {
    const { cluster, index } = this;
    const mapping = await mappingOf(cluster, index);
    if (!mapping) {
      // Format 1 had this name by default.
      const from = index.replace(/^\./, '.opensearch_dashboards_');
      const isOld = from !== index && (await this.ownerOf(from)) !== undefined;
      if (!isOld && !create) return;
      const isNew = await this.create(isOld ? { from } : undefined);
      return isNew && !isOld ? undefined : this.prepare(create);
    }
    const { ledgerVersion, migration } = mapping._meta ?? {};
    if (ledgerVersion === 1 || migration) return this.migrate(migration);
    if (ledgerVersion !== LEDGER_VERSION) {
      const fault = ledgerVersion
        ? `was written by a newer Parquet Ingest (format ${ledgerVersion})`
        : 'is not a ledger';
      throw new Problem('conflict', `The index ${index} ${fault}. Upgrade, or set another ledgerIndex.`);
    }
    if (create && !SEARCHED.every((field) => field in mapping.properties)) await this.setMapping();
  }

  /** Whoever may read a ledger of format 1. Unset if there is none. */
  private async ownerOf(old: string): Promise<Cluster | undefined> {
    const { hostCluster } = this.access;
    for (const cluster of hostCluster
      ? [hostCluster.withRetries(this.retries), this.cluster]
      : [this.cluster]) {
      const mapping = await unlessForbidden(mappingOf(cluster, old));
      if (mapping !== 'forbidden') return mapping?._meta?.ledgerVersion === 1 ? cluster : undefined;
    }
    // A refusal does not tell whether it exists, but every such ledger has a key.
    if (!(await readKey(this.cluster, old))) return undefined;
    const message = `An earlier release may have left a ledger in ${old}, which you may not read. Run one command as a user who may, to migrate it. If there is none, delete the index ${keyIndexOf(old)}.`;
    throw new Problem('forbidden', message);
  }

  /** False if another process was quicker. */
  private async create(migration: Meta['migration']): Promise<boolean> {
    const body = { ...LEDGER_DEFINITION, mappings: mappingsWith(migration) };
    try {
      await this.cluster.send({ method: 'PUT', path: apiPath`/${this.index}`, body });
      return true;
    } catch (error) {
      if (error instanceof ClusterError && error.body.type === 'resource_already_exists_exception')
        return false;
      throw error;
    }
  }

  private async setMapping(migration?: Meta['migration']): Promise<void> {
    await this.cluster.send({
      method: 'PUT',
      path: apiPath`/${this.index}/_mapping`,
      body: mappingsWith(migration),
    });
  }

  /** A ledger under a configured name is migrated in place. */
  private async migrate(begun: Meta['migration']): Promise<void> {
    const { cluster, index } = this;
    const { from, copied } = begun ?? { from: index };
    const inPlace = from === index;
    const ledger = new Ledger(this.access.cluster, index, this.retries, async () => undefined);
    const isCopying = async () => {
      const { ledgerVersion, migration } = (await mappingOf(cluster, index))?._meta ?? {};
      return ledgerVersion === 1 || (migration !== undefined && !migration.copied);
    };
    const owner = inPlace ? cluster : await this.ownerOf(from);
    if (!copied && owner) {
      try {
        const old = new SealedLedger(owner, from, await readKey(cluster, from));
        await expectIdle(old);
        // From here on the earlier release refuses the index.
        if (!begun && (await isCopying())) await this.setMapping({ from });
        await copyRecords(old, ledger, inPlace, isCopying);
      } catch (error) {
        // Another process may have finished, and removed what was being read.
        if (await isCopying()) throw error;
      }
      await this.setMapping({ from, copied: true });
    }
    await ledger.refresh();
    if (inPlace) await ledger.remove([{ term: { kind: 'source' } }]);
    // The built-in role kibana_user could go on reading it. Its key stays, for any snapshot of it.
    else if (owner) await unlessForbidden(owner.find({ method: 'DELETE', path: apiPath`/${from}` }));
    await this.setMapping();
  }
}

const mappingsWith = (migration: Meta['migration']) => ({
  ...LEDGER_DEFINITION.mappings,
  _meta: { ledgerVersion: LEDGER_VERSION, migration },
});
