/** Opens a job's files, and keeps one open between its pieces, so that the next goes on where the last ended. */
import type { Limits } from '../../../../common/limits';
import { getOrCreate } from '../../basics/collections';
import type { Part } from '../../sources/entry';
import { fileStampOf } from '../../sources/stamps';
import { openStore } from '../../stores';
import { prefetchingOpener } from '../../stores/prefetch';
import { changedWhileRead } from '../../stores/problems';
import type { OpenFile, StoreAddress } from '../../stores/store';
import { openPart, type OpenPart } from '../../transforms/open_part';
import type { Span } from '../pieces';

export interface JobFile {
  store: StoreAddress;
  part: Pick<Part, 'path' | 'stamp' | 'constants' | 'processing' | 'read'>;
  span?: Span;
}

/** Until `closeKept`, which ends each job, so its position in the job names the file. */
let kept: { position: number; file: OpenFile } | undefined;
const tables = new WeakMap<OpenFile, Promise<OpenPart>>();

export async function closeKept(): Promise<void> {
  const file = kept?.file;
  kept = undefined;
  await file?.close();
}

export function tableOf(file: OpenFile, { store, part }: JobFile, limits: Limits): Promise<OpenPart> {
  return getOrCreate(tables, file, () => openPart(file, { ...part, store }, limits));
}

/** The result opens one of these files for `use`, and fails unless it is the one that was planned throughout. */
export function whileUnchanged(files: JobFile[]) {
  const open = prefetchingOpener(files.map(({ store, part }) => ({ store, path: part.path })));
  return async function* <T>(at: number, use: (file: OpenFile) => AsyncIterable<T>): AsyncIterable<T> {
    const { store, part, span } = files[at];
    const unchanged = (stamp: string) => {
      if (stamp !== fileStampOf(part)) throw changedWhileRead();
    };
    if (kept?.position !== span?.file) await closeKept();
    const file = kept?.file ?? (await open(at));
    kept = undefined;
    try {
      unchanged(file.stamp);
      yield* use(file);
      // On a server, each read has been checked against the file's name already.
      if (store.kind === 'local') unchanged((await openStore(store).stat(part.path)).stamp);
      if (span?.more) kept = { position: span.file, file };
    } finally {
      if (!kept) await file.close();
    }
  };
}
