/** A pipeline that gives a row another id or index defeats the proof, the undo and any resend. */
import { Problem } from '../../../common/problem';
import { plural } from '../../../common/wording';
import { groupBy } from '../basics/collections';
import type { BulkItem } from './bulk';
import type { Cluster } from './cluster';
import { IndexProbe, type IndexState } from './index_probe';
import type { RetryPolicy } from './retry';

interface BulkTarget {
  cluster: Cluster;
  probe: IndexProbe;
  retries: RetryPolicy;
  before: IndexState;
}

/** Throws if a bulk reply shows such rows, after removing the documents that they created. */
export async function refuseRedirected(
  items: BulkItem[],
  ids: Set<string>,
  { cluster, probe, retries, before }: BulkTarget,
): Promise<void> {
  const written = items.filter(({ status, result }) => (status < 300 && result !== 'noop') || status === 409);
  const outside = ({ indices }: IndexState) =>
    written.filter(({ _index, _id = '' }) => !ids.has(_id) || !indices.some(({ name }) => name === _index));
  if (outside(before).length === 0) return;
  // The name may have rolled over to a new index.
  const strays = outside(await probe.snapshot());
  if (strays.length === 0) return;

  const created = strays.filter(({ status }) => status === 201);
  let left = created.length;
  for (const [index, some] of await groupBy(created, ({ _index }) => _index as string)) {
    const there = new IndexProbe(cluster, index, retries);
    const remove = async () =>
      there.remove(
        await there.locate(
          some.map(({ _id }) => _id as string),
          await there.snapshot(),
        ),
      );
    // The caller may have no right to that index. The message then says what is left.
    left -= await remove().catch(() => 0);
  }
  const [{ _index, _id = '' }] = strays;
  const cause = ids.has(_id)
    ? `sends rows to the index ${_index}. Load into that index, with a pipeline that leaves _index alone.`
    : "changes the rows' ids. Take ids from a column instead, with a pipeline that leaves _id alone.";
  const rest = left > 0 ? ` ${plural(left, 'document')} that it made could not be removed.` : '';
  throw new Problem('invalid', {
    code: 'pipeline_redirects',
    message: `An ingest pipeline of ${probe.index} ${cause}${rest}`,
  });
}
