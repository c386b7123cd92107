/** Works on many files of a store at once, so that a server's latency does not set the pace. */
import { Problem } from '../../../common/problem';
import { batchCalls } from '../basics/batching';
import type { Thread } from './pool';
import type { StoreCall, StoreJobs } from './thread/store_jobs';

/** The bytes bound the disk that the files' conversions take. */
const AT_ONCE = { files: 32, bytes: 64 * 1024 * 1024 };

export type CallStore = <Name extends keyof StoreJobs>(
  job: Name,
  ...input: Parameters<StoreJobs[Name]>
) => Promise<Awaited<ReturnType<StoreJobs[Name]>>>;

/** Calls that are made together run side by side. They take one thread, and later ones wait for them. */
export function storeCaller(withThread: <T>(work: (thread: Thread) => Promise<T>) => Promise<T>): CallStore {
  const call = batchCalls(AT_ONCE.files, (calls: StoreCall[]) =>
    withThread((thread) => thread.call('runStoreJobs', calls)),
  );
  return async (job, ...input) => {
    const outcome = await call({ job, input });
    if ('value' in outcome) return outcome.value as never;
    throw new Problem(outcome.kind, outcome.diagnostic);
  };
}

/** The paths that the work on a file writes or removes, and the file's size. */
type Footprint = { paths: string[]; bytes?: number };

/**
 * Works on groups of files, one group after the other. Files that compete for a path are never in one group, so they
 * keep their order. After a failure it waits for the rest of that group, and starts no more.
 */
export async function forEachFile<File>(
  files: File[],
  footprintOf: (file: File) => Footprint,
  work: (file: File) => Promise<void>,
): Promise<void> {
  for (let next = 0; next < files.length;) {
    const [group, claimed] = [[] as File[], [] as string[]];
    for (let total = 0; next < files.length && group.length < AT_ONCE.files; next++) {
      const { paths, bytes = 0 } = footprintOf(files[next]);
      // Some disks ignore case, and a file also competes with a folder of its name.
      const own = paths.map((path) => `${path.normalize().toLowerCase()}/`);
      const competes = own.some((a) => claimed.some((b) => a.startsWith(b) || b.startsWith(a)));
      total += bytes;
      if (group.length > 0 && (competes || total > AT_ONCE.bytes)) break;
      group.push(files[next]);
      claimed.push(...own);
    }
    for (const result of await Promise.allSettled(group.map(work)))
      if (result.status === 'rejected') throw result.reason;
  }
}
