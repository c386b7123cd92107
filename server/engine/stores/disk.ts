/** What the local store and the uploads share: facts and failures of files on this machine. */
import type { BigIntStats } from 'fs';
import { getSystemErrorMap } from 'util';
import type { FileFacts } from './store';

export function factsOf(stats: BigIntStats): FileFacts {
  return {
    bytes: Number(stats.size),
    modifiedAt: Number(stats.mtimeMs),
    // A copy can set mtime back, but not ctime.
    stamp: `${stats.size}-${stats.mtimeNs}-${stats.ctimeNs}-${stats.ino}`,
  };
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

export function ifMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
}

/** The system's own words for a failure. Node's message would add the server's path. */
export function causeOf(error: unknown): string {
  const { errno = 0, code } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? code ?? 'unknown error';
}
