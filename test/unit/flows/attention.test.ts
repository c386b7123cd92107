import { flow as schema } from '../../../common/flows';
import { attentionOf } from '../../../server/engine/flows/operating/attention';
import { scheduleProblems, timeAfter } from '../../../server/engine/flows/schedule';

const at = (time) => `2026-03-${time}:00.000Z`;
const kinds = (now, { alerts = {}, status = {}, activity = {}, ...rest } = {}) => {
  const definition = schema.parse({
    name: 'a',
    source: { type: 'http' },
    destinations: [{ type: 'index' }],
    alerts,
  });
  const facts = {
    flow: { definition, savedAt: at('01T00:00'), startedAt: at('02T12:00') },
    status: { state: 'running', instances: 1, queue: {}, ...status },
    activity: { healthyAt: at(now), ...activity },
    ...rest,
  };
  return attentionOf(facts, Date.parse(at(now))).map(({ kind }) => kind);
};

test('a flow is stuck once it has had no instance, an error or a retried file for a while', () => {
  const healthyAt = at('03T00:00');
  for (const trouble of [
    { status: { instances: 0 }, activity: { healthyAt } },
    { activity: { healthyAt, lastError: { message: 'No folder.' } } },
    { retryingSince: healthyAt },
  ]) {
    expect([kinds('03T00:14', trouble), kinds('03T00:16', trouble)]).toEqual([[], ['stuck']]);
    expect(kinds('03T00:16', { ...trouble, status: { state: 'stopped' } })).toEqual([]);
  }
  expect(kinds('02T12:01', { status: { instances: 0 }, activity: { healthyAt: undefined } })).toEqual([]);
});

test.each([
  ['02T23:00', undefined, []],
  ['03T04:59', undefined, []],
  ['03T05:01', undefined, ['late']],
  ['03T05:01', '03T01:00', []],
  ['03T09:00', '03T08:00', []],
  ['04T05:01', '03T08:00', ['late']],
])('expecting a file by 6 in Berlin: at %s, with the last at %s', (now, last, expected) => {
  const alerts = { expectBy: { cron: '0 6 * * *', timeZone: 'Europe/Berlin' } };
  expect(kinds(now, { alerts, activity: { lastArrivalAt: last && at(last) } })).toEqual(expected);
});

test('a gap between files counts from the start', () => {
  const alerts = { expectEvery: '2h' };
  expect([kinds('02T13:59', { alerts }), kinds('02T14:01', { alerts })]).toEqual([[], ['late']]);
});

test('a nightly time comes once on the days when clocks change', () => {
  const schedule = { cron: '30 2 * * *', timeZone: 'Europe/Berlin' };
  for (const month of ['03-28', '10-24']) {
    const first = timeAfter(schedule, Date.parse(`2026-${month}T12:00Z`));
    const hours = [first - Date.parse(`2026-${month}T12:00Z`), timeAfter(schedule, first) - first].map(
      (ms) => ms / 3_600_000,
    );
    expect(hours[0]).toBeLessThan(15);
    expect(hours[1]).toBeGreaterThan(22);
  }
});

test.each([
  ['61 * * * *', 'UTC'],
  ['0 0 30 2 *', 'UTC'],
  ['0 0 * * *', 'Mars/Olympus'],
])('the schedule %s in %s is refused', (cron, timeZone) => {
  expect(scheduleProblems({ source: { type: 'folder', schedule: { cron, timeZone } } })).toEqual([
    expect.stringContaining(cron),
  ]);
});
