/** Delivering, moving and deleting files, between any two stores. */
import { posix } from 'path';
import { messageOf, Problem } from '../../../common/problem';
import { limitConcurrency } from '../basics/batching';
import { causeOf } from '../basics/system_errors';
import { openStore } from '.';
import { isSameFile } from './overlap';
import { piecesOf } from './pieces';
import { changedWhileRead } from './problems';
import { SMALL_FILE } from './remote/file';
import {
  withOpenFile,
  type Folder,
  type KnownFile,
  type OpenFile,
  type Store,
  type StoredFile,
} from './store';

/** What to do when other content has the name. */
export type IfTaken = 'fail' | 'replace' | 'skip';
/** `already_there`: the name held this very content. `skipped`: it holds other content, which stays. */
export type Delivered = 'written' | 'already_there' | 'skipped';

/** A thread copies many files at once, and a large one holds tens of megabytes in buffers. */
const fewAtOnce = limitConcurrency(2);

async function isCopy(file: OpenFile, other: OpenFile): Promise<boolean> {
  if (file.size !== other.size) return false;
  for await (const [at, bytes] of piecesOf(file))
    if (Buffer.compare(bytes, await other.read(at, bytes.length)) !== 0) return false;
  return true;
}

async function withContext<T>(action: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem('bad_source', `The file cannot be ${action}: ${causeOf(error)}.`);
  }
}

function copy(
  file: KnownFile,
  to: Store,
  path: string,
  token: string,
  ifTaken: IfTaken,
  origin: StoredFile = file,
): Promise<Delivered> {
  const copyFrom = async (source: OpenFile): Promise<Delivered> => {
    if (source.stamp !== file.stamp) throw changedWhileRead();
    if (await to.put(path, source, { token, replace: false })) return 'written';
    // Otherwise the source would count as its own copy, and could be deleted as delivered.
    if (await isSameFile(origin, to, path, token))
      throw new Problem('conflict', 'The file would be written onto itself.');
    if (await withOpenFile(to, path, (other) => isCopy(source, other))) return 'already_there';
    if (ifTaken === 'skip') return 'skipped';
    if (ifTaken === 'replace' && (await to.put(path, source, { token, replace: true }))) return 'written';
    throw new Problem('conflict', `The name ${JSON.stringify(path)} is taken by other content.`);
  };
  return withOpenFile(openStore(file.store), file.path, (source) =>
    source.size > SMALL_FILE ? fewAtOnce(() => copyFrom(source)) : copyFrom(source),
  );
}

const enter = ({ store, path }: Folder) => openStore(store).enter(path);

/**
 * `token` names the draft, so that a second attempt clears away what the first one left. `origin` is the source
 * that `file` was made from.
 */
export function deliverFile(
  file: KnownFile,
  to: Folder,
  path: string,
  token: string,
  ifTaken: IfTaken = 'fail',
  origin?: StoredFile,
): Promise<Delivered> {
  return withContext(`written as ${JSON.stringify(path)}`, async () =>
    copy(file, await enter(to), path, token, ifTaken, origin),
  );
}

/** False, with nothing removed, when the file has changed since it was read. */
export function deleteFile({ store, path, stamp }: KnownFile, token: string): Promise<boolean> {
  return withContext('deleted', () => openStore(store).remove(path, stamp, token));
}

/** As `deleteFile`. Where other content has the name already, this file's name gains the token. */
export function moveFile(file: KnownFile, to: Folder, path: string, token: string): Promise<boolean> {
  return withContext('moved', async () => {
    const target = await enter(to);
    const adopted = await target.adopt(file, path, token);
    if (adopted !== undefined) return adopted;
    if ((await openStore(file.store).stat(file.path)).stamp !== file.stamp) return false;
    const { dir, name, ext } = posix.parse(path);
    if ((await copy(file, target, path, token, 'skip')) === 'skipped')
      await copy(file, target, posix.join(dir, `${name}.${token}${ext}`), token, 'fail');
    return deleteFile(file, token);
  });
}

/** Why nothing can be written to this folder, or to the nearest one above it that exists. */
export function writeProblem({ store, path }: Folder): Promise<string | undefined> {
  return openStore(store)
    .checkWritable(path)
    .then(() => undefined, messageOf);
}
