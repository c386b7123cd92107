import { BehaviorSubject } from 'rxjs';
import { reportStatus } from '../../server/status';

const statusAt = (name, severity) => ({
  level: { toString: () => name, valueOf: () => severity },
  summary: 'Core',
});

test("the plugin's status is degraded while a flow needs attention, and never hides a worse one", () => {
  const derivedStatus$ = new BehaviorSubject(statusAt('available', 0));
  const shown = [];
  const set = (own) => own.subscribe(({ level, summary }) => shown.push(`${level.toString()}: ${summary}`));
  const report = reportStatus({ status: { derivedStatus$, set } } as any);
  report(2);
  derivedStatus$.next(statusAt('unavailable', 2));
  derivedStatus$.next(statusAt('available', 0));
  report(0);
  expect(shown.slice(-4)).toEqual([
    'degraded: 2 flows need attention',
    'unavailable: Core',
    'degraded: 2 flows need attention',
    'available: Core',
  ]);
});
