import { createHash } from 'crypto';

/** The start of a hash in base64url, as a string of its own: a slice would keep the whole in memory. */
export const shortHash = (hash: Buffer, length: number) =>
  Buffer.from(hash.toString('base64url')).toString('latin1', 0, length);

/** A short hash of these values. The ledger's ids are made of it, so it must never change. */
export const digest = (...values: unknown[]) =>
  shortHash(createHash('sha256').update(JSON.stringify(values)).digest(), 22);
