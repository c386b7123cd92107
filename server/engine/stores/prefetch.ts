/** Opens files in turn. Small ones on a server are fetched ahead, or its latency would set the pace. */
import { openStore } from '.';
import { RemoteFile, SMALL_FILE } from './remote/file';
import type { OpenFile, StoredFile } from './store';

const FILES_AHEAD = 24;

/** The result holds nothing open on the server, so it needs no closing if it is never used. */
async function prefetch({ store, path }: StoredFile): Promise<OpenFile> {
  const file = await openStore(store).open(path);
  if (file.size > SMALL_FILE) return file;
  const { size, stamp } = file;
  const bytes = await file.read(0, size).finally(() => file.close());
  return new RemoteFile({ read: async () => bytes }, { bytes: size, stamp });
}

/** The result opens the file at a position. Positions must rise. */
export function prefetchingOpener(files: StoredFile[]): (at: number) => Promise<OpenFile> {
  const ahead = new Map<number, Promise<OpenFile | undefined>>();
  return async (at) => {
    const { store, path } = files[at];
    if (store.kind === 'local') return openStore(store).open(path);
    const mine = ahead.get(at);
    ahead.delete(at);
    for (let next = at + 1; next <= at + FILES_AHEAD && files[next]?.store.kind === 'remote'; next++)
      // A file that fails here is opened again when it is needed.
      if (!ahead.has(next))
        ahead.set(
          next,
          prefetch(files[next]).catch(() => undefined),
        );
    return (await mine) ?? openStore(store).open(path);
  };
}
