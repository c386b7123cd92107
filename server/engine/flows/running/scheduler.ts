/** Gives each scheduled time to one instance. A time stays due until a pass has ended, so a missed one is made up. */
import type { Schedule } from '../../../../common/flows';
import { livingInstances, type FlowState } from '../flow_state';
import { timeAfter } from '../schedule';

/** How often an instance checks whether the one that has the pass is still alive. */
const WATCH_MS = 2000;

/** Runs `pass` if one is due and no other instance has it. Returns when to call again. */
export async function passIfDue(
  schedule: Schedule,
  flowState: FlowState,
  me: string,
  pass: () => Promise<void>,
): Promise<number> {
  const now = Date.now();
  let againAt: number | undefined;
  await flowState.changeActivity((activity) => {
    const isFirst = !activity.schedule;
    const { doneUpTo, holder = me } = (activity.schedule ??= { doneUpTo: now });
    const dueAt = timeAfter(schedule, doneUpTo);
    const isTaken = holder !== me && holder in livingInstances(activity);
    againAt = dueAt > now ? dueAt : isTaken ? now + WATCH_MS : undefined;
    if (againAt === undefined) activity.schedule.holder = me;
    return isFirst || againAt === undefined;
  });
  if (againAt !== undefined) return againAt;
  await pass();
  await flowState.changeActivity((activity) => Boolean((activity.schedule = { doneUpTo: now })));
  return timeAfter(schedule, now);
}
