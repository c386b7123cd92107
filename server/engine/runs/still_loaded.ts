/** Asks an index whether it still has the rows of a file that was loaded or synced. */
import { getOrCreate } from '../basics/collections';
import { State } from '../ledger/block';
import type { LoadedFile } from '../ledger/flow_records';
import type { Ledger } from '../ledger/ledger';
import { LoadFinder } from '../ledger/load_finder';
import { recordId, type FileRecord, type RunRecord } from '../ledger/records';
import { syncedFiles } from '../ledger/sync_state';
import type { Cluster } from '../opensearch/cluster';
import { IndexProbe, type ProbedIndex } from '../opensearch/index_probe';
import { briefRetries } from './runs';

/** An undo that is under way or has stopped may not have reached the rows yet. */
const isUndone = (run?: RunRecord) =>
  run?.status === 'undoing' || run?.status === 'undone' || run?.undoFailed;

/**
 * The result says whether no row of these files, or of the syncs among these runs, has been undone or deleted. It
 * refreshes each index once.
 */
export function stillLoaded(
  ledger: Ledger,
  cluster: Cluster,
): (files: LoadedFile[], runs?: string[]) => Promise<boolean> {
  const indices = new Map<string, Promise<ProbedIndex>>();
  const records = new Map<string, Promise<RunRecord | undefined>>();
  const indexOf = (name: string) =>
    getOrCreate(indices, name, async () => {
      const probe = new IndexProbe(cluster, name, briefRetries());
      return { probe, now: await probe.snapshot() };
    });
  const runOf = (id: string) =>
    getOrCreate(records, id, async () => (await ledger.read<RunRecord>(recordId.run(id)))?.record);

  async function isLoaded({ file, index: name }: LoadedFile): Promise<boolean> {
    const [stored, index] = await Promise.all([ledger.read<FileRecord>(file), indexOf(name)]);
    const version = stored?.record.versions.filter((each) => each.index === name).at(-1);
    const load =
      version && (await new LoadFinder(ledger, name, index.now).find(version.identity, version.idField));
    if (!version || !load) return false;
    const counting = load.record.sources.find((source) => source.file === file)?.runs ?? [];
    if ((await Promise.all(counting.map(runOf))).some(isUndone)) return false;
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

  /** A later sync may well have changed the rows, so it is enough that the index is still the synced one. */
  async function isSynced(id: string): Promise<boolean> {
    const run = await runOf(id);
    if (!run?.sync) return true;
    if (isUndone(run)) return false;
    const [name] = run.indices;
    const { now } = await indexOf(name);
    if (now.count === 0) return now.closed.length > 0 || run.proofs.every(({ found }) => found === 0);
    return (await syncedFiles(ledger, name, now)).isHere;
  }

  return async (files, runs = []) =>
    (await Promise.all([...files.map(isLoaded), ...runs.map(isSynced)])).every(Boolean);
}
