import { createHash } from 'crypto';

/** A short hash of these values. The ledger's ids are made of it, so it must never change. */
export const digest = (...values: unknown[]) =>
  createHash('sha256').update(JSON.stringify(values)).digest('base64url').slice(0, 22);
