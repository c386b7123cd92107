/** The size, time and stamp of a local file. */
import type { BigIntStats } from 'fs';
import type { FileFacts } from '../store';

export function factsOf(stats: BigIntStats): FileFacts {
  return {
    bytes: Number(stats.size),
    modifiedAt: Number(stats.mtimeMs),
    // A copy can set mtime back, but not ctime.
    stamp: `${stats.size}-${stats.mtimeNs}-${stats.ctimeNs}-${stats.ino}`,
  };
}
