/** Delivering, moving and deleting files, between any two stores. */
import { posix } from 'path';
import { messageOf, Problem } from '../../../common/problem';
import { causeOf } from '../basics/system_errors';
import { openStore } from '.';
import { draftName } from './names';
import { piecesOf } from './pieces';
import { changedWhileRead, unlessMissing } from './problems';
import type { ByteSource, Folder, KnownFile, OpenFile, FileStat, Store, StoredFile } from './store';

/** What to do when other content has the name. */
export type IfTaken = 'fail' | 'replace' | 'skip';
/** `already_there`: the name held this very content. `skipped`: it holds other content, which stays. */
export type Delivered = 'written' | 'already_there' | 'skipped';

const NOTHING: ByteSource = { size: 0, read: async () => new Uint8Array() };

async function opened<T>(store: Store, path: string, use: (file: OpenFile) => Promise<T>): Promise<T> {
  const file = await store.open(path);
  return use(file).finally(() => file.close());
}

async function isCopy(file: OpenFile, other: OpenFile): Promise<boolean> {
  if (file.size !== other.size) return false;
  for await (const [at, bytes] of piecesOf(file))
    if (Buffer.compare(bytes, await other.read(at, bytes.length)) !== 0) return false;
  return true;
}

async function explained<T>(action: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem('bad_source', `The file cannot be ${action}: ${causeOf(error)}.`);
  }
}

/**
 * Two roots can reach one folder under names that show nothing of it: through another host name, user, mount or
 * protocol. So a mark is put beside one file, and looked for beside the other.
 */
async function isOneFile(origin: StoredFile, to: Store, path: string, token: string): Promise<boolean> {
  const from = openStore(origin.store);
  const [here, there] = [await from.stat(origin.path).catch(unlessMissing), await to.stat(path)];
  if (here?.location === there.location) return true;
  // Some disks ignore case, and how accents are composed.
  const nameOf = ({ realPath }: FileStat) => posix.basename(realPath).normalize().toLowerCase();
  if (here?.bytes !== there.bytes || nameOf(here) !== nameOf(there)) return false;
  const markBy = ({ realPath }: FileStat) => posix.join(posix.dirname(realPath), draftName(`${token}-mark`));
  await to.put(markBy(there), NOTHING, { token, replace: false });
  try {
    return (await from.stat(markBy(here)).catch(unlessMissing)) !== undefined;
  } finally {
    await to.remove(markBy(there), (await to.stat(markBy(there))).stamp, token);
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
  return opened(openStore(file.store), file.path, async (source) => {
    if (source.stamp !== file.stamp) throw changedWhileRead();
    if (await to.put(path, source, { token, replace: false })) return 'written';
    // It would pass for its own copy, and could then be deleted as delivered.
    if (await isOneFile(origin, to, path, token))
      throw new Problem('conflict', 'The file would be written onto itself.');
    if (await opened(to, path, (other) => isCopy(source, other))) return 'already_there';
    if (ifTaken === 'skip') return 'skipped';
    if (ifTaken === 'replace' && (await to.put(path, source, { token, replace: true }))) return 'written';
    throw new Problem('conflict', `The name ${JSON.stringify(path)} is taken by other content.`);
  });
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
  return explained(`written as ${JSON.stringify(path)}`, async () =>
    copy(file, await enter(to), path, token, ifTaken, origin),
  );
}

/** False, with nothing removed, when the file has changed since it was read. */
export function deleteFile({ store, path, stamp }: KnownFile, token: string): Promise<boolean> {
  return explained('deleted', () => openStore(store).remove(path, stamp, token));
}

/** As `deleteFile`. Where other content has the name already, this file's name gains the token. */
export function moveFile(file: KnownFile, to: Folder, path: string, token: string): Promise<boolean> {
  return explained('moved', async () => {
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
