/** Loads the files of one plan into its index. */
import type { IndexProof } from '../../../common/report';
import { slices } from '../basics/batching';
import { sum } from '../basics/collections';
import { LoadState } from '../ledger/load_state';
import { settingsForLoad } from '../opensearch/load_settings';
import type { IndexState } from '../opensearch/index_probe';
import { prepareTarget } from '../opensearch/target';
import { exists } from '../plan/target';
import type { LoadContext } from './context';
import { rowsIn } from '../runs/tally';
import { waitWhile } from '../runs/waiting';
import { Admission, type Change } from './admission';
import { removeAltered } from './altered';
import type { FileContent, FileState } from './file_state';
import { leaseHistory } from './history_lease';
import { prepareChanges, renewedIds, settleAbandoned } from './id_conflicts';
import { finishChange } from './replace';
import { SendAttempt } from './send_attempt';
import { Winners } from './winners';

/** Files are hashed this much at a time, so that sending starts early and reads them from the page cache. */
const BYTES_AT_ONCE = 256 * 1024 * 1024;

/** Old rows stay while more parts of their data set are to come. */
const isDue = ({ action, members }: Change) =>
  action === 'append' || !members[0].file.entry.whole?.others?.awaited;

const bytesOf = (file: FileState) => sum(file.entry.parts, (part) => part.bytes);

/** Returns nothing when no file was let in, in which case the index is not touched. */
export async function loadIndex(files: FileState[], context: LoadContext): Promise<IndexProof | undefined> {
  const { run, probe, plan, target } = context;
  const admission = new Admission(context);
  let attempt: SendAttempt | undefined;
  let now: IndexState | undefined;
  let winners: Winners | undefined;
  try {
    const known = await admission.look();
    // Rows may have moved from one file to another, so where the index has any, all files must be known first.
    // So must they for an upsert, as a later file's row wins.
    for (const some of known.isEmpty && plan.operation === 'create'
      ? slices(files, BYTES_AT_ONCE, bytesOf)
      : [files]) {
      const begun = admission.changes.length;
      const contents = await admission.admit(some, attempt ? known.anew() : known);
      if (some.every((file) => file.refused)) continue;
      // A choice holds for this content alone, which a resume after a crash has to know.
      if (some.some(({ choice }) => choice.onChange)) await run.save();
      if (!attempt || !now) {
        await prepareTarget(probe.cluster, plan, target, settingsForLoad(sum(files, bytesOf)));
        now = await probe.snapshot();
        const lease = plan.id === undefined ? undefined : await leaseHistory(context, now);
        if (plan.id !== undefined) winners = new Winners(context, admission.contents, lease);
        if (plan.id !== undefined && exists(target)) await settleAbandoned(contents, context, { probe, now });
        if (context.values) await removeAltered(contents, context);
        if (lease || context.values) now = await probe.snapshot();
        attempt = new SendAttempt(context, now, winners);
      }
      await prepareChanges(admission.changes.slice(begun), contents, context, { probe, now });
      await attempt.send(contents.filter(({ problem }) => problem === undefined));
    }
    while (attempt) {
      now = await attempt.finish();
      const again: FileContent[] = attempt.again;
      attempt = undefined;
      if (again.length === 0) break;
      run.stage = 'loading';
      if (again.some(({ repaired, counted }) => !repaired && !counted))
        await waitForOthers(again[0], context);
      attempt = new SendAttempt(context, await probe.snapshot(), winners);
      await attempt.send(again);
    }
  } catch (error) {
    if (attempt) run.stop.abort(error);
    // What stopped the run may stop this too. The open leases then tell the next run where to look.
    await attempt?.abandon().catch(() => undefined);
    throw error;
  } finally {
    await winners?.close();
  }
  if (!now) return undefined;

  const due = admission.changes.filter(isDue);
  const spare = due.length > 0 ? await renewedIds([...admission.contents.values()], context) : undefined;
  for (const change of due) await finishChange(change, context, { probe, now }, spare);
  const tallies = [...admission.contents.values()]
    .filter(({ counted }) => !counted)
    .map(({ tally }) => tally.counts);
  const lost = sum([...admission.contents.values()], (content) => content.missing ?? 0);
  const found = sum(tallies, rowsIn);
  const { count } = admission.changes.length > 0 ? await probe.snapshot() : now;
  return { index: plan.index, expected: found + lost, found, count };
}

/** All leases are given back before this, so two runs never wait for each other. */
function waitForOthers({ id, file }: FileContent, { run }: LoadContext): Promise<void> {
  const isBusy = async () => (await LoadState.read(run.ledger, id))?.isBusy(run.id);
  return waitWhile(run, `Another run is loading ${file.entry.path}.`, isBusy);
}
