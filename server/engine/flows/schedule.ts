/** The times that a cron expression stands for. */
import { Cron } from 'croner';
import type { Flow, Schedule } from '../../../common/flows';
import { messageOf } from '../../../common/problem';

const cronOf = ({ cron, timeZone }: Schedule) => new Cron(cron, { timezone: timeZone });

/** `Infinity` if there is none. */
export const timeAfter = (schedule: Schedule, time: number) =>
  cronOf(schedule).nextRun(new Date(time))?.getTime() ?? Infinity;

/** The last two, the latest first. */
export const timesBefore = (schedule: Schedule, time: number) =>
  cronOf(schedule).previousRuns(2, new Date(time)).map(Number);

export function scheduleProblems({ source, alerts }: Flow): string[] {
  return [source.type === 'folder' ? source.schedule : undefined, alerts?.expectBy].flatMap((schedule) => {
    if (!schedule) return [];
    const name = `The schedule "${schedule.cron}" in ${schedule.timeZone}`;
    try {
      return timeAfter(schedule, Date.now()) === Infinity ? `${name} names no time in the future.` : [];
    } catch (error) {
      return `${name} is not valid: ${messageOf(error).replace(/^Cron\w+: |\.$/g, '')}.`;
    }
  });
}
