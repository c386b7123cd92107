import { parentPort } from 'worker_threads';

export const KEEP_ALIVE = 'keep_alive';
const EVERY_MS = 5000;
let last = Date.now();

/** Tells the main thread that a long job is making progress, so that it is not timed out. */
export function keepAlive(): void {
  if (Date.now() - last < EVERY_MS) return;
  last = Date.now();
  parentPort?.postMessage(KEEP_ALIVE);
}
