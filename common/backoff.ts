export interface Backoff {
  firstMs: number;
  maxMs?: number;
  /** How much longer each wait is than the one before. Default: 2. */
  factor?: number;
  /** Shortens each wait by up to half, at random, so that clients that failed together do not retry together. */
  jitter?: boolean;
}

/** Exponential backoff: how long to wait after this many failures in a row, counted from 1. */
export function backoffMs(failures: number, backoff: Backoff): number {
  const { firstMs, maxMs = Infinity, factor = 2, jitter } = backoff;
  const ms = Math.min(firstMs * factor ** (failures - 1), maxMs);
  return jitter ? (ms * (1 + Math.random())) / 2 : ms;
}
