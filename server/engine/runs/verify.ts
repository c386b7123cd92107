/** Compares an index with the ledger, id by id, and on request value by value. It changes nothing. */
import type { UncomparedReason, VerifyReport } from '../../../common/report';
import { mapInSlices } from '../basics/batching';
import { isIn, type Block } from '../ledger/block';
import type { Ledger } from '../ledger/ledger';
import { LoadFinder } from '../ledger/load_finder';
import { ROWS_AT_ONCE, type LoadState } from '../ledger/load_state';
import { countRows } from '../ledger/ownership';
import { recordId, type RunRecord } from '../ledger/records';
import type { IndexProbe, ProbedIndex } from '../opensearch/index_probe';
import type { Thread } from '../worker/pool';
import { comparingValues, type Compare } from './values';

export const ROWS_NAMED = { perFile: 1000, inAll: 100_000 };

/**
 * The loads into the index as it is now, and into any index that it is a copy of. If it was deleted or rebuilt
 * with other rows, those into the last index of its name, unless `onlyHere`.
 */
export async function expectedIn(
  index: ProbedIndex,
  loads: LoadState[],
  onlyHere: boolean,
): Promise<LoadState[]> {
  const isHere = async (load: LoadState) =>
    load.belongsTo(index.now) || countRows(load, index, { to: load.record.rows, enough: 1 });
  const found = await mapInSlices(loads, isHere, ROWS_AT_ONCE, ({ record }) => record.rows);
  const here = loads.filter((_, n) => found[n]);
  if (here.length === 0 && !onlyHere) here.push(loads.reduce((a, b) => (b.record.at > a.record.at ? b : a)));
  const uuids = new Set(here.flatMap(({ record }) => record.uuids));
  return loads.filter(({ record }) => record.uuids.some((uuid) => uuids.has(uuid)));
}

/** Unset if no load counts. Given a thread, it compares values too. */
export async function verifyLoads(
  ledger: Ledger,
  probe: IndexProbe,
  onlyHere: boolean,
  thread?: Thread,
): Promise<VerifyReport | undefined> {
  const { index } = probe;
  const now = await probe.snapshot();
  const recorded = await new LoadFinder(ledger, index, now).all();
  const loads = recorded.length > 0 ? await expectedIn({ probe, now }, recorded, onlyHere) : [];
  if (loads.length === 0) return undefined;
  const report: VerifyReport = { index, expected: 0, missing: 0, count: now.count, files: [], fileCount: 0 };
  const add = (name: 'deleted' | 'altered' | 'overwritten' | 'uncompared', rows: number) =>
    (report[name] = (report[name] ?? 0) + rows);
  if (thread) Object.assign(report, { altered: 0, overwritten: 0, uncompared: 0 });
  let named = 0;

  const check = async (load: LoadState, compare?: Compare) => {
    const { path, runs, open } = load.record;
    const file: VerifyReport['files'][number] = {
      path,
      missing: 0,
      rows: [],
      ...(compare && { altered: 0, alteredRows: [] }),
    };
    let expected = 0;
    let writer: string | undefined;
    const name = (block: Block, offsets: number[], rows: typeof file.rows = []) => {
      if (offsets.length > 0) writer ??= runs[block.writers[offsets[0]]];
      for (const offset of offsets.slice(0, ROWS_NAMED.perFile - rows.length))
        if (named++ < ROWS_NAMED.inAll)
          rows.push({ row: block.first + offset + 1, id: load.idAt(block, offset) });
    };
    for await (const block of load.blocks()) {
      if (compare) await load.settleBlock(block, { probe, now });
      let absent = await load.missingFrom(block, probe.lookUpIn(now));
      // A run is at work: these rows may have gone in since the snapshot.
      if (absent.length > 0 && open)
        absent = await load.missingFrom(block, probe.lookUpIn(await probe.snapshot()));
      const deleted = await load.deletedAmong(block, absent, { probe, now });
      const missing = absent.filter((offset) => !deleted.has(offset));
      expected += block.offsets(isIn).length - deleted.size;
      if (deleted.size > 0) add('deleted', deleted.size);
      if (missing.length > 0) load.expectOpen(now);
      file.missing += missing.length;
      name(block, missing, file.rows);
      if (!compare) continue;

      const { altered, overwritten, uncompared } = await compare(load, block, absent);
      file.altered = (file.altered ?? 0) + altered.size;
      name(
        block,
        [...altered.keys()].sort((a, b) => a - b),
        file.alteredRows,
      );
      add('altered', altered.size);
      add('overwritten', overwritten);
      for (const [reason, rows] of Object.entries(uncompared) as Array<[UncomparedReason, number]>) {
        if (rows === 0) continue;
        add('uncompared', rows);
        (report.uncomparedBy ??= {})[reason] = (report.uncomparedBy[reason] ?? 0) + rows;
      }
    }
    report.expected += expected;
    report.missing += file.missing;
    if (expected > 0) report.fileCount++;
    if (writer === undefined) return;
    const { run, flow } = (await ledger.read<RunRecord>(recordId.run(writer)))?.record ?? {};
    report.files.push({ ...file, run, flow });
  };
  if (thread) {
    // One load at a time, since documents may be long.
    await comparingValues(loads, { probe, now }, thread, async (compare) => {
      for (const load of loads) await check(load, compare);
    });
  } else
    await mapInSlices(
      loads,
      (load) => check(load),
      ROWS_AT_ONCE,
      ({ record }) => record.rows,
    );
  report.files.sort((a, b) => a.path.localeCompare(b.path));
  return report;
}

export function addReports(a: VerifyReport, b: VerifyReport): VerifyReport {
  const total = { ...a, files: [...a.files, ...b.files] };
  for (const name of ['expected', 'missing', 'altered', 'uncompared', 'fileCount'] as const)
    if (b[name] !== undefined) total[name] = (a[name] ?? 0) + b[name];
  return total;
}
