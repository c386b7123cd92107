import { parentPort } from 'worker_threads';

export const KEEP_ALIVE = 'pulse';
const EVERY_MS = 5000;
let last = Date.now();

/** Tells the host that a long job is getting on, so that its thread is not taken for stuck. */
export function keepAlive(): void {
  if (Date.now() - last < EVERY_MS) return;
  last = Date.now();
  parentPort?.postMessage(KEEP_ALIVE);
}
