/** A custom processor's process gets no secrets, so it cannot reach a server. */
import { openStore } from '../../../stores';
import type { Entry } from '../../../sources/entry';
import { fileStampOf } from '../../../sources/stamps';
import { deliverFile } from '../../../stores/transfers';

type Files = Pick<Entry, 'store' | 'parts'>;

/** The same parts, in an empty folder on this machine. */
export async function localCopy({ store, parts }: Files, directory: string): Promise<Files> {
  const copy: Files = { store: { kind: 'local', directory }, parts: [] };
  for (const part of parts) {
    await deliverFile(
      { store, path: part.path, stamp: fileStampOf(part) },
      { store: copy.store, path: '' },
      part.path,
      'copy',
    );
    copy.parts.push({ ...part, stamp: (await openStore(copy.store).stat(part.path)).stamp });
  }
  return copy;
}
