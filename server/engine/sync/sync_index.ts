/** Makes one index equal the source, and proves it. Done again, it sends what is left. */
import { Problem, type Diagnostic } from '../../../common/problem';
import type { SyncReport } from '../../../common/sync';
import { plural } from '../../../common/wording';
import { sum } from '../basics/collections';
import type { PlanRecord } from '../ledger/records';
import type { SyncRejectsRecord } from '../ledger/sync_records';
import { restoreSettings, settingsForLoad } from '../opensearch/load_settings';
import { continues, deletedProblem, sameSeqNos, writesBetween } from '../opensearch/index_probe';
import { prepareTarget } from '../opensearch/target';
import { rowsIn } from '../runs/tally';
import { compare } from './comparison';
import type { SyncContext } from './context';
import { takeStock } from './inventory';
import { releaseLoadedRows } from './loaded_rows';
import { Pass } from './pass';
import { doublingHold, mayDouble, noticesOf, removalOf, rowsAtStake, shrinkHold } from './safety';
import { openSource, partsOf, type SyncSource } from './source';
import { findIndex, setHidden, rememberNames, type SyncedIndex } from './synced_index';

/** How often the index is put right while something else keeps changing it. */
const MOST_ATTEMPTS = 3;
const NO_REMOVAL = { own: false, others: false };

const reportOf = ({ run }: SyncContext) => run.record.sync as SyncReport;
const documentsOf = (source: SyncSource) => sum(partsOf(source), ({ tally }) => rowsIn(tally.counts));

/** Returns whether the index has every row. `replaces` is how many rows a swap's readers see now. */
export async function syncIndex(context: SyncContext, first: SyncedIndex, replaces = 0): Promise<boolean> {
  const { run, request } = context;
  for (let attempt = 1, index = first; ; attempt++) {
    run.stage = 'planning';
    const source = await openToWrite(context, index, attempt > 1);
    run.files = source.files;
    const atStake = Math.max(replaces, rowsAtStake(source, request));
    const hold = shrinkHold(source, atStake, request);
    if (hold) holdAll(source, hold);
    if (source.files.every(({ refused }) => refused) || source.files.some(({ held }) => held)) return false;

    const { count, settled } = await write(context, index, source, atStake).finally(() =>
      saveRejects(context, source),
    );
    if (!settled) index = await findIndex(context, index.target.name);
    const proof = settled ? { count, faults: 0 } : await audit(context, index, source);
    if (proof.faults > 0 && attempt < MOST_ATTEMPTS) continue;

    const expected = documentsOf(source);
    run.record.proofs = [
      { index: request.options.index, expected, found: expected - proof.faults, count: proof.count },
    ];
    if (proof.faults > 0)
      throw new Problem(
        'conflict',
        `Something else keeps changing ${index.name}: ${plural(proof.faults, 'row was', 'rows were')} edited or deleted again.`,
      );
    for (const file of source.files.filter(({ refused }) => !refused)) {
      file.stage = 'verified';
      if (!file.failed) file.happened('verified');
    }
    return run.results().every(({ report }) => report.status === 'loaded');
  }
}

function holdAll({ files }: SyncSource, hold: Diagnostic): void {
  for (const file of files) if (!file.failed) file.refuse('held', hold);
}

/** Before the first sync of an index that has documents, the rows are compared once without writing. */
async function openToWrite(context: SyncContext, index: SyncedIndex, again: boolean): Promise<SyncSource> {
  const source = await openSource(context, index, again);
  if (!mayDouble(source, context.request)) return source;
  let twins = 0;
  if (source.key.length > 0) for await (const rows of compare(context, source)) twins += rows.twins;
  for (const part of source.toRead) part.reset();
  const hold = doublingHold(source, twins);
  if (hold) holdAll(source, hold);
  return source;
}

/** `settled`: the index took this pass's writes and no others, so its answers prove the result. */
async function write(context: SyncContext, index: SyncedIndex, source: SyncSource, atStake: number) {
  const { run, request, thread } = context;
  const { probe, state } = index;
  const { stock, planned } = source;
  const report = reportOf(context);
  report.unread = source.unread.length;
  const { removing } = state.record;
  const { unfinished } = state;
  const conclude = (left: { kept: number; others: number }, gone: number) => {
    const drifted = Math.max(report.drifted, stock.all.missing + stock.all.edited - gone);
    Object.assign(report, {
      drifted,
      kept: left.kept,
      others: left.others,
      notices: noticesOf(source, left),
    });
  };
  await rememberNames(context, index);
  if (isUntouched(index, source) && !request.removeOthers) {
    conclude({ kept: 0, others: stock.all.others }, 0);
    return { count: stock.now.count, settled: true };
  }

  const bytes = sum(source.toRead, ({ part }) => part.bytes);
  if (planned) await prepareTarget(probe.cluster, planned.plan, planned.target, settingsForLoad(bytes));
  // Not as it is made, since templates for all indices pass over hidden ones.
  if (planned && request.swap) await setHidden(context, index.name, true);
  const isNew = stock.now.indices.length === 0;
  // What something else writes to a new index at once is found by its sequence number, like any later write.
  const created = isNew ? await probe.snapshot() : stock.now;
  const seqNos = isNew
    ? Object.fromEntries(Object.keys(created.seqNos).map((shard) => [shard, -1]))
    : created.seqNos;
  const before = { ...created, seqNos };

  run.stage = 'loading';
  const pass = await Pass.begin(context, index, source);
  const restore = () => restoreSettings(probe.cluster, index.name);
  await pass.send(before).catch(async (error) => {
    await restore().catch(() => undefined);
    throw error;
  });
  const hold = shrinkHold(source, atStake, request);
  if (hold) holdAll(source, hold);
  const removal = removalOf(source, request, hold !== undefined);
  const left = await thread.call('countLeftOver', removal);
  const others = removal.others
    ? (await thread.call('countLeftOver', { ...removal, others: false })).others
    : 0;
  const begun =
    removing?.run === run.id ? removing : { run: run.id, before: report.removed, gone: left.gone, others };
  if (left.removed > 0) await pass.remove(removal, begun);
  report.removed =
    begun.before + left.removed + Math.max(0, left.gone - begun.gone) + Math.max(0, begun.others - others);
  // After the commit, nothing else would tell a resumed run.
  if (report.removed > begun.before) await run.save();

  run.stage = 'verifying';
  if (pass.changed || unfinished) {
    const tookOthers = unfinished || left.others < stock.all.others;
    await releaseLoadedRows(context, index, { now: stock.now, removal, tookOthers });
  }
  const [after] = await Promise.all([probe.snapshot(), restore()]);
  if (!continues(before, after)) throw deletedProblem(index.name, after, 'sync');
  const quiet =
    writesBetween(before.seqNos, after.seqNos) === pass.writes &&
    after.count === documentsOf(source) + left.kept + left.others;
  const parts = partsOf(source).flatMap(({ recorded }) => recorded ?? []);
  await pass.commit(parts, removal, quiet ? after.seqNos : before.seqNos);
  conclude(left, removing ? left.gone : 0);
  return { count: after.count, settled: quiet || pass.writes === 0 };
}

/** The source and the index are both as the ledger has them. */
function isUntouched({ state }: SyncedIndex, source: SyncSource): boolean {
  const { stock, unread, toRead, files } = source;
  const recorded = [...stock.parts];
  return (
    toRead.length === 0 &&
    !files.some(({ failed }) => failed) &&
    !state.unfinished &&
    sameSeqNos(state.record.inventory?.seqNos ?? {}, stock.now.seqNos) &&
    recorded.filter(([{ file }]) => file).length === unread.length &&
    recorded.every(([{ file }, { census, intact }]) => intact && (file || census.own === 0))
  );
}

/** Reads back what was written since the pass began. If all rows are right, it stores what else it found. */
async function audit(context: SyncContext, index: SyncedIndex, source: SyncSource) {
  const { generation, transforms, seed } = source;
  const stock = await takeStock(context, index, { generation, transforms, again: true });
  const ofFiles = [...stock.parts].filter(([{ file }]) => file);
  const faults = sum(ofFiles, ([, { census }]) => census.altered);
  if (faults === 0) {
    const unread = ofFiles.map(([, { range }]) => range);
    await context.thread.call('startComparison', { seed, rows: 0, unread });
    const pass = await Pass.begin(context, index, source);
    await pass.commit(
      ofFiles.map(([part]) => part),
      NO_REMOVAL,
      stock.now.seqNos,
    );
    const report = reportOf(context);
    report.others = stock.all.others;
    report.notices = noticesOf(source, report);
  }
  return { count: stock.now.count, faults };
}

async function saveRejects({ run, ledger }: SyncContext, { toRead, planned }: SyncSource): Promise<void> {
  const parts = toRead.filter(({ rejects }) => rejects.size > 0);
  if (!planned || parts.length === 0) return;
  const plan: PlanRecord = { kind: 'plan', run: run.id, fields: planned.plan.fields };
  await ledger.put(parts[0].file.about.planId, plan);
  for (const { file, path, rejects } of parts) {
    for (const [first, block] of rejects) {
      const record: SyncRejectsRecord = {
        kind: 'sync_rejects',
        run: run.id,
        first,
        rows: block.rows,
        block: block.toRecord(0),
      };
      await ledger.put(`${file.about.rejectsId(path)}:${first}`, record);
    }
  }
}
