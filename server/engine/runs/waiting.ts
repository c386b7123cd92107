import { setTimeout as sleep } from 'timers/promises';
import { LEASE_MS } from '../ledger/liveness';
import type { Run } from './run';

const WAIT_MS = 500;

/** Waits until another run has given a lease back, or has died. `remark` is shown meanwhile. */
export async function waitWhile(
  run: Run,
  remark: string,
  isBusy: () => Promise<boolean | undefined>,
): Promise<void> {
  run.remark = remark;
  for (let busy: boolean | undefined = true, graceUntil = 0; busy || Date.now() < graceUntil;) {
    await sleep(WAIT_MS * (0.5 + Math.random()));
    run.stop.signal.throwIfAborted();
    const askedAt = Date.now();
    busy = await isBusy();
    // The cluster was away, so the other run's silence is not its death. It gets time to be heard again.
    if (Date.now() - askedAt > LEASE_MS / 2) graceUntil = Date.now() + LEASE_MS / 2;
  }
  run.remark = undefined;
}
