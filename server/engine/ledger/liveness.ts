/** Heartbeats. A lease names its holder, a run or an instance of a flow, and lasts while that one's heartbeat does. */
import { randomUUID } from 'crypto';
import { existsSync, readlinkSync } from 'fs';
import { hostname } from 'os';
import { codeOf } from '../basics/system_errors';
import type { Ledger } from './ledger';
import { recordId, type RunRecord } from './records';

const HEARTBEAT_MS = 2000;
export const LEASE_MS = 30_000;

/** Containers can share a host name, but a process id means something only inside one of them. */
const PID_NAMESPACE = '/proc/self/ns/pid';

export const THIS_PROCESS: RunRecord['owner'] = {
  machine: `${hostname()} ${existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ''}`.trim(),
  pid: process.pid,
  instance: randomUUID(),
};

export const ACTIVE_STATUSES = ['queued', 'running', 'undoing'];

export type Heartbeat = Pick<RunRecord, 'owner' | 'heartbeatAt'>;

/** Calls `beat`, which must not reject, at intervals and never twice at once. Returns a function that stops it. */
export function startHeartbeat(beat: () => Promise<void>): () => Promise<void> {
  let beating: Promise<void> | undefined;
  const timer = setInterval(() => (beating ??= beat().finally(() => (beating = undefined))), HEARTBEAT_MS);
  return async () => (clearInterval(timer), beating);
}

export const isAlive = (run: Heartbeat & Pick<RunRecord, 'status'>) =>
  ACTIVE_STATUSES.includes(run.status) && isBeating(run);

/** A crashed process on this machine is detected at once. One elsewhere is detected when its heartbeat expires. */
export function isBeating({ owner, heartbeatAt }: Heartbeat): boolean {
  if (Date.now() - heartbeatAt > LEASE_MS) return false;
  if (owner.machine !== THIS_PROCESS.machine) return true;
  if (owner.pid === THIS_PROCESS.pid) return owner.instance === THIS_PROCESS.instance;
  try {
    return process.kill(owner.pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** The record of the run that holds a lease, if that is alive and is not `me`. */
export async function livingRun(ledger: Ledger, holder: string | undefined, me: string) {
  if (holder === undefined || holder === me) return undefined;
  const { record } = (await ledger.read<RunRecord>(recordId.run(holder))) ?? {};
  return record && isAlive(record) ? record : undefined;
}
