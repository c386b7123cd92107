/** Gives a batch's files to the destinations that sync to the newest export. */
import type { IndexDestination } from '../../../../common/flows';
import type { RunReport } from '../../../../common/report';
import { groupBy } from '../../basics/collections';
import { RELEASED, type FlowFileRecord } from '../../ledger/flow_records';
import { resultKey } from '../../runs/results';
import type { Entry } from '../../sources/entry';
import { inState } from '../flow_state';
import { failureOf, lastSync, noteSync, runSync, snapshotOf, syncSnapshot } from './syncing';
import { failedAt, waitingAt, type BatchContext, type Delivery, type Task } from './task';

const PIECEMEAL =
  'It is a part of a data set, which a sync needs whole, so its files cannot be moved or deleted. Use "after: keep".';

const fileOf = ({ task }: Delivery) => task.entry as Entry;
const timeOf = (delivery: Delivery) => fileOf(delivery).parts[0].modifiedAt;
/** An export is a file, or the data set that the file is a part of. */
const exportOf = (delivery: Delivery) => fileOf(delivery).whole?.location ?? fileOf(delivery).location;

export async function deliverToSyncs(deliveries: Delivery[], context: BatchContext): Promise<void> {
  const byTarget = await groupBy(deliveries, ({ target }) => `${target.position} ${target.name}`);
  for (const same of byTarget.values()) {
    const [{ target }] = same;
    // The poll syncs the whole folder once it has taken every file.
    if ((target.destination as IndexDestination).sync?.to === 'all')
      same.forEach(() => context.activity.delivered(target.position));
    else await syncNewest(same, context);
  }
}

async function syncNewest(deliveries: Delivery[], context: BatchContext): Promise<void> {
  const { flow, activity } = context;
  const newest = deliveries.reduce((a, b) =>
    (timeOf(b) - timeOf(a) || fileOf(b).path.localeCompare(fileOf(a).path)) > 0 ? b : a,
  );
  const { position, name: index } = newest.target;
  const target = { position, index, destination: newest.target.destination as IndexDestination };
  const [location, modifiedAt] = [exportOf(newest), timeOf(newest)];
  const last = await lastSync(context, index);
  const isOutdated = last !== undefined && last.location !== location && modifiedAt < (last.modifiedAt ?? 0);
  const chosen = deliveries.filter((delivery) => !isOutdated && exportOf(delivery) === location);
  for (const { task } of deliveries.filter((delivery) => !chosen.includes(delivery)))
    task.passedOver = `There is a newer export for ${index}, so this one is not synced, moved or deleted.`;
  if (chosen.length === 0) return;

  const allowShrink = chosen.some(({ task }) => task.file.record.allowShrink);
  let run: RunReport | undefined;
  const entries = chosen.map(({ entry }) => entry);
  if (!fileOf(newest).whole) run = await runSync(entries, target, context, allowShrink);
  else if (flow.source.type === 'folder' && flow.source.after === 'keep') {
    const snapshot = await snapshotOf({ definition: flow }, context, location);
    run = await syncSnapshot(snapshot, target, context, allowShrink);
  } else return void chosen.forEach(({ task }) => (task.outcome = failedAt('destinations', PIECEMEAL)));

  // Even a sync that was not complete may have written newer rows than an older export has.
  if (run && run.totals.created + run.totals.updated + run.totals.existing > 0)
    await noteSync(context, index, { location, modifiedAt });
  const synced = { index, location, modifiedAt };
  for (const { task, entry } of chosen) {
    // With no run, the data set's last part has yet to come, and will bring it.
    if (run) task.file.record.run = run.run;
    if (run) task.results.push({ run: run.run, key: resultKey(entry, index) });
    if (run && run.status !== 'succeeded') {
      task.file.record.failedSync = synced;
      task.outcome ??= outcomeOf(task, run, context);
    } else activity.delivered(position);
  }
  if (run?.status === 'succeeded') await requeueSuperseded(synced, context);
}

/** Failed exports need nobody once a newer one is in. Taken again, they are passed over, and their alert clears. */
async function requeueSuperseded(
  synced: NonNullable<FlowFileRecord['failedSync']>,
  { flowState }: BatchContext,
): Promise<void> {
  const requeued = { state: 'queued', dueAt: RELEASED, failedSync: undefined } as const;
  for await (const files of flowState.pages([inState('failed')])) {
    const superseded = files.filter(
      ({ record: { failedSync: failed } }) =>
        failed?.index === synced.index &&
        (failed.modifiedAt < synced.modifiedAt || failed.location === synced.location),
    );
    await Promise.all(superseded.map((file) => flowState.save(file, requeued)));
  }
}

function outcomeOf(task: Task, run: RunReport, context: BatchContext): Task['outcome'] {
  if (run.status === 'interrupted') return { state: 'queued' };
  if (run.status === 'paused') return waitingAt('destinations', failureOf(run), task, context);
  const held = run.files.some(({ diagnostic }) => diagnostic?.code === 'shrinks');
  return { ...failedAt('destinations', failureOf(run)), held: held || undefined };
}
