/** Compares an index with the ledger, id by id. It changes nothing. */
import type { VerifyReport } from '../../../common/report';
import { slices } from '../basics/batching';
import { isIn } from '../ledger/block';
import type { Ledger } from '../ledger/ledger';
import { LoadFinder } from '../ledger/load_finder';
import { ROWS_AT_ONCE, type LoadState } from '../ledger/load_state';
import { countRows } from '../ledger/ownership';
import { recordId, type RunRecord } from '../ledger/records';
import type { IndexProbe, ProbedIndex } from '../opensearch/probe';

export const ROWS_NAMED = { perFile: 1000, inAll: 100_000 };

/**
 * The loads into the index as it is now, and into any index that it is a copy of. If it was deleted or rebuilt
 * with other rows, those into the last index of its name, unless `onlyHere`.
 */
async function expectedIn(index: ProbedIndex, loads: LoadState[], onlyHere: boolean): Promise<LoadState[]> {
  const isHere = (load: LoadState) =>
    load.belongsTo(index.now) || countRows(load, index, { to: load.record.rows, enough: 1 });
  const here: LoadState[] = [];
  for (const some of slices(loads, ROWS_AT_ONCE, ({ record }) => record.rows)) {
    const found = await Promise.all(some.map(isHere));
    here.push(...some.filter((_, n) => found[n]));
  }
  if (here.length === 0 && !onlyHere) here.push(loads.reduce((a, b) => (b.record.at > a.record.at ? b : a)));
  const uuids = new Set(here.flatMap(({ record }) => record.uuids));
  return loads.filter(({ record }) => record.uuids.some((uuid) => uuids.has(uuid)));
}

/** Unset if no load counts. */
export async function verifyLoads(
  ledger: Ledger,
  probe: IndexProbe,
  onlyHere: boolean,
): Promise<VerifyReport | undefined> {
  const { index } = probe;
  const now = await probe.snapshot();
  const recorded = await new LoadFinder(ledger, index, now).all();
  const loads = recorded.length > 0 ? await expectedIn({ probe, now }, recorded, onlyHere) : [];
  if (loads.length === 0) return undefined;
  const report: VerifyReport = { index, expected: 0, missing: 0, count: now.count, files: [], fileCount: 0 };
  let named = 0;

  const check = async (load: LoadState) => {
    const { path, runs, open } = load.record;
    const file: VerifyReport['files'][number] = { path, missing: 0, rows: [] };
    let expected = 0;
    let writer: string | undefined;
    for await (const block of load.blocks()) {
      expected += block.offsets(isIn).length;
      let missing = await load.missingFrom(block, probe.lookUpIn(now));
      // A run is at work: these rows may have gone in since the snapshot.
      if (missing.length > 0 && open)
        missing = await load.missingFrom(block, probe.lookUpIn(await probe.snapshot()));
      if (missing.length === 0) continue;
      load.expectOpen(now);
      file.missing += missing.length;
      writer ??= runs[block.writers[missing[0]]];
      for (const offset of missing.slice(0, ROWS_NAMED.perFile - file.rows.length)) {
        if (named++ < ROWS_NAMED.inAll)
          file.rows.push({ row: block.first + offset + 1, id: load.idAt(block, offset) });
      }
    }
    report.expected += expected;
    report.missing += file.missing;
    if (expected > 0) report.fileCount++;
    if (writer === undefined) return;
    const { run, flow } = (await ledger.read<RunRecord>(recordId.run(writer)))?.record ?? {};
    report.files.push({ ...file, run, flow });
  };
  for (const some of slices(loads, ROWS_AT_ONCE, ({ record }) => record.rows))
    await Promise.all(some.map(check));
  report.files.sort((a, b) => a.path.localeCompare(b.path));
  return report;
}

export function addReports(a: VerifyReport, b: VerifyReport): VerifyReport {
  const total = { ...a, files: [...a.files, ...b.files] };
  for (const name of ['expected', 'missing', 'altered', 'uncompared', 'fileCount'] as const)
    if (b[name] !== undefined) total[name] = (a[name] ?? 0) + b[name];
  return total;
}
