/** The indices that loads and syncs have filled. The cost is bounded, however many files the ledger has. */
import type { IndexSummary } from '../../../common/indices';
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { mapInSlices } from '../basics/batching';
import { sum } from '../basics/collections';
import { isIn } from '../ledger/block';
import type { Ledger, Versioned } from '../ledger/ledger';
import { LoadState } from '../ledger/load_state';
import type { LoadRecord, RunRecord } from '../ledger/records';
import type { SyncGenerationRecord } from '../ledger/sync_records';
import { SyncState } from '../ledger/sync_state';
import type { IndexProbe, IndexState } from '../opensearch/index_probe';
import { containing, withLiveness } from './history';

const LISTING = { searches: 100, records: 200 };
const SHOWN = { sources: 100, runs: 30 };
/** Blocks with ids are large. */
const COUNTED = { files: 1000, rows: 10_000_000, rowsWithIds: 500_000, rowsAtOnce: 100_000 };

/** `isHere`: they went into the index as it is now, and not into an earlier one of its name. */
type Holdings = Pick<IndexSummary, 'recorded' | 'sources' | 'sourceCount'> & { isHere: boolean };

/** The ledger cannot group by index, so each search leaves out the indices that are known already. */
export async function filledIndices(
  ledger: Ledger,
  search = '',
): Promise<{ names: string[]; more: boolean }> {
  await ledger.refresh();
  const names = new Map<string, string>();
  let more = true;
  for (let searches = 0; more && searches < LISTING.searches; searches++) {
    const filter = [
      { terms: { kind: ['load', 'sync_generation'] } },
      { bool: { must_not: { terms: { index: [...names.keys()] } } } },
      ...(search.trim() ? [containing('index', search.trim())] : []),
    ];
    // The first generation of an index that a swap built has the alias that users know it by.
    const page = { size: LISTING.records, sort: ['run'] };
    const { records, total } = await ledger.search<LoadRecord | SyncGenerationRecord>(filter, page);
    for (const { record } of records.reverse())
      names.set(record.index, (record.kind === 'sync_generation' && record.swap?.alias) || record.index);
    more = total > records.length;
  }
  return { names: [...new Set(names.values())].sort(), more };
}

export async function summarizeIndex(ledger: Ledger, probe: IndexProbe): Promise<IndexSummary> {
  const { index } = probe;
  await ledger.refresh();
  const known = { index, runs: await runsInto(ledger, index) };
  let now: IndexState;
  try {
    now = await probe.snapshot();
  } catch (error) {
    // One index that cannot be asked must not hide the others in a list.
    if (!(error instanceof Problem) || error.kind === 'unauthenticated') throw error;
    return { ...known, problem: error.message, sources: [], sourceCount: 0 };
  }
  const both = await Promise.all([loadedInto(ledger, index, now), syncedInto(ledger, index, now)]);
  // What went into an earlier index of the name counts only while the present one has nothing of ours.
  const here = both.filter(({ isHere }) => isHere);
  const holdings = here.length > 0 ? here : both;
  const isCounted = holdings.every(({ recorded }) => recorded !== undefined);
  return {
    ...known,
    problem: now.indices.length === 0 && now.closed.length > 0 ? `The index ${index} is closed.` : undefined,
    count: now.indices.length > 0 ? now.count : undefined,
    recorded: isCounted ? sum(holdings, ({ recorded = 0 }) => recorded) : undefined,
    sources: holdings
      .flatMap(({ sources }) => sources)
      .sort((a, b) => a.path.localeCompare(b.path))
      .slice(0, SHOWN.sources),
    sourceCount: sum(holdings, ({ sourceCount }) => sourceCount),
  };
}

async function runsInto(ledger: Ledger, index: string): Promise<IndexSummary['runs']> {
  const filter = [{ term: { kind: 'run' } }, { term: { indices: index } }];
  const { records } = await ledger.search<RunRecord>(filter, {
    size: SHOWN.runs,
    sort: [{ startedAt: 'desc' }],
  });
  return records.map(({ record }) => {
    const { run, flow, status, startedAt, endedAt, totals, proofs } = withLiveness(record);
    const proof = proofs.find((each) => each.index === index);
    const proven = status !== 'undone' && proof !== undefined && proof.found === proof.expected;
    return { run, flow, status, startedAt, endedAt, rejected: totals.rejected, count: proof?.count, proven };
  });
}

async function loadedInto(ledger: Ledger, index: string, now: IndexState): Promise<Holdings> {
  const find = (filter: Json) =>
    ledger.search<LoadRecord>([{ term: { kind: 'load' } }, filter], { size: COUNTED.files, sort: ['id'] });
  const here = await find({ terms: { uuids: [...now.indices, ...now.closed].map(({ uuid }) => uuid) } });
  const isHere = here.total > 0;
  const { records, total } = isHere ? here : await find({ term: { index } });
  const rowsOf = (withIds: boolean) =>
    sum(records, ({ record }) => (withIds && record.idField === undefined ? 0 : record.rows));
  if (total > records.length || rowsOf(false) > COUNTED.rows || rowsOf(true) > COUNTED.rowsWithIds) {
    const sources = records.map(({ record: { path, rows } }) => ({ path, rows }));
    return { isHere, sources, sourceCount: total };
  }

  const sources: Holdings['sources'] = [];
  let recorded = 0;
  const count = async (stored: Versioned<LoadRecord>) => {
    const load = new LoadState(ledger, stored);
    let rowsIn = 0;
    for await (const block of load.blocks()) rowsIn += block.offsets(isIn).length;
    recorded += rowsIn;
    if (rowsIn > 0) sources.push({ path: load.record.path, rows: load.record.rows });
  };
  await mapInSlices(records, count, COUNTED.rowsAtOnce, ({ record }) => record.rows);
  return { isHere, recorded, sources, sourceCount: sources.length };
}

async function syncedInto(ledger: Ledger, index: string, now: IndexState): Promise<Holdings> {
  const home = await SyncState.homeOf(ledger, index, now.indices[0]?.name ?? index);
  const { record, parts } = await SyncState.read(ledger, home);
  const sources = parts.flatMap(({ file, rows }) => (file ? { path: file.path, rows, synced: true } : []));
  return {
    isHere: Object.keys(record.inventory?.seqNos ?? {}).some((shard) => shard in now.seqNos),
    // Only the blocks tell which rows are in after an undo, or where some were not written.
    recorded:
      record.undone.length > 0 || parts.some(({ file }) => file?.rejected || file?.filtered)
        ? undefined
        : sum(sources, ({ rows }) => rows),
    sources,
    sourceCount: sources.length,
  };
}
