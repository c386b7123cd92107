/** Puts finished files in their place in a store. `convert` and flows both do it here. */
import { posix } from 'path';
import type { DraftFile } from '../outputs/drafts';
import type { Folder, StoredFile } from '../stores/store';
import type { IfTaken } from '../stores/transfers';
import { forEachFile, type CallStore } from '../worker/store_calls';

export interface Publication {
  /** No link may lead a write out of it. */
  to: Folder;
  /** In `to`. Each partition's folder goes before the file's name. */
  path: string;
  /** The same at each attempt, so that one clears away what another left. */
  token: string;
  ifTaken?: IfTaken;
  /** By path: files of an earlier delivery, which are replaced whatever `ifTaken` says. */
  own?: ReadonlyMap<string, unknown>;
  /** The source, which must not be written onto itself. */
  origin?: StoredFile;
  callStore: CallStore;
  signal?: AbortSignal;
  /** Called after each file is delivered or skipped. */
  onFile?(): void;
}

/** The path of the file in a partition's folder. */
export const pathIn = (folder: string, path: string) =>
  posix.join(posix.dirname(path), folder, posix.basename(path));

/** Each file appears whole or not at all. `skipped`: other content kept a name. `written`: the paths that it wrote. */
export async function publish(
  files: DraftFile[],
  publication: Publication,
): Promise<{ skipped?: boolean; written: string[] }> {
  const { to, path, token, ifTaken, origin, own, callStore, signal, onFile } = publication;
  const written: string[] = [];
  let skipped;
  const deliver = async ({ folder, file }: DraftFile) => {
    signal?.throwIfAborted();
    const name = pathIn(folder, path);
    const delivered = await callStore(
      'deliverFile',
      file,
      to,
      name,
      token,
      own?.has(name) ? 'replace' : ifTaken,
      origin,
    );
    if (delivered === 'skipped') skipped = true;
    if (delivered === 'written') written.push(name);
    onFile?.();
  };
  // The first goes alone, so that nothing is written where the store refuses it.
  for (const some of [files.slice(0, 1), files.slice(1)])
    await forEachFile(some, ({ folder }) => ({ paths: [pathIn(folder, path)] }), deliver);
  return { skipped, written };
}
