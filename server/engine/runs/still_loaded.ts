/** Asks an index whether it still has the rows of a file that was loaded. */
import { getOrCreate } from '../basics/collections';
import { State } from '../ledger/block';
import type { LoadedFile } from '../ledger/flow_records';
import type { Ledger } from '../ledger/ledger';
import { LoadFinder } from '../ledger/load_finder';
import type { FileRecord } from '../ledger/records';
import type { Cluster } from '../opensearch/cluster';
import { IndexProbe, type ProbedIndex } from '../opensearch/index_probe';
import { briefRetries } from './runs';

/** The result says whether no row of these files has been undone or deleted. It refreshes each index once. */
export function stillLoaded(ledger: Ledger, cluster: Cluster): (files: LoadedFile[]) => Promise<boolean> {
  const indices = new Map<string, Promise<ProbedIndex>>();

  async function isLoaded({ file, index: name }: LoadedFile): Promise<boolean> {
    const probe = new IndexProbe(cluster, name, briefRetries());
    const probed = getOrCreate(indices, name, async () => ({ probe, now: await probe.snapshot() }));
    const [stored, index] = await Promise.all([ledger.read<FileRecord>(file), probed]);
    const version = stored?.record.versions.filter((each) => each.index === name).at(-1);
    const load =
      version && (await new LoadFinder(ledger, name, index.now).find(version.identity, version.idField));
    if (!version || !load) return false;
    for await (const block of load.blocks(version.rows)) {
      const isOwn = (offset: number) => block.first + offset < version.rows;
      if (block.offsets((state, _, offset) => state === State.absent && isOwn(offset)).length > 0)
        return false;
      const missing = await load.missingFrom(block, index.probe.lookUpIn(index.now), version.rows);
      // Rows that may be in a closed index are given the benefit of the doubt.
      if (missing.length > 0) return load.closedIndex(index.now) !== undefined;
    }
    return true;
  }
  return async (files) => (await Promise.all(files.map(isLoaded))).every(Boolean);
}
