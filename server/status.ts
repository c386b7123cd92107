/** The plugin's entry on Dashboards' status page. That page can be open to anyone, so it names no flow. */
import { BehaviorSubject } from 'rxjs';
import { plural } from '../common/wording';
import type { CoreSetup, ServiceStatus } from './dashboards';

/** As in Dashboards' `ServiceStatusLevels`. */
const levelOf = (name: string, severity: number) => ({
  toString: () => name,
  toJSON: () => name,
  valueOf: () => severity,
});
const [AVAILABLE, DEGRADED] = [levelOf('available', 0), levelOf('degraded', 1)];

/** Returns a function that takes the number of running flows that need attention. */
export function reportStatus({ status }: CoreSetup): (needingAttention: number) => void {
  let inherited: ServiceStatus = { level: AVAILABLE, summary: 'Starting' };
  let flows = 0;
  const own = new BehaviorSubject(inherited);
  const update = () => {
    const summary = `${plural(flows, 'flow needs', 'flows need')} attention`;
    own.next(flows > 0 && inherited.level.valueOf() === 0 ? { level: DEGRADED, summary } : inherited);
  };
  status.set(own);
  status.derivedStatus$.subscribe((latest) => ((inherited = latest), update()));
  return (count) => ((flows = count), update());
}
