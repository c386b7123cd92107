/** The write side of a folder on this machine. Its calls block the thread. */
import fs, { type BigIntStats } from 'fs';
import { join, posix } from 'path';
import { Problem } from '../../../../common/problem';
import { causeOf, codeOf } from '../../basics/system_errors';
import { draftName, leavesRoot } from '../names';
import { piecesOf } from '../pieces';
import { outsideRoot, writtenByAnother } from '../problems';
import type { ByteSource, PutOptions } from '../store';
import { isSameFile, safestConfine } from './confine';
import { factsOf } from './facts';

/** A path under a root folder. */
export interface LocalPath {
  directory: string;
  path: string;
}

const statOf = (path: string) => fs.statSync(path, { bigint: true });
const exists = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** For after a link or a rename, which alter a file's stamp but not its content. */
const isUntouched = (a: BigIntStats, b: BigIntStats) =>
  isSameFile(a, b) && a.size === b.size && a.mtimeNs === b.mtimeNs;

function parentOf({ directory, path }: LocalPath): LocalPath {
  if (leavesRoot(path)) throw outsideRoot();
  return { directory, path: posix.dirname(path) };
}

/** `use` gets a path that leads to that very folder, whatever links are swapped meanwhile. */
function inFolder<T>({ directory, path }: LocalPath, use: (handle: string) => T): T {
  return safestConfine(fs.realpathSync.native(directory), path, ({ handle }) => use(handle));
}

/** Returns its real path. */
export function makeFolder(folder: LocalPath): string {
  if (leavesRoot(folder.path)) throw outsideRoot();
  let path = '';
  for (const name of folder.path.split('/').filter((each) => each !== '' && each !== '.')) {
    inFolder({ ...folder, path }, (handle) => {
      try {
        if (!exists(join(handle, name))) fs.mkdirSync(join(handle, name));
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
      }
    });
    path = posix.join(path, name);
  }
  return inFolder(folder, (handle) => fs.realpathSync.native(handle));
}

function flush(folder: string): void {
  if (process.platform === 'win32') return; // There a folder cannot be opened.
  const descriptor = fs.openSync(folder, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Renames, but never over another file. False when the name is taken. */
function rename(from: string, to: string): boolean {
  try {
    fs.linkSync(from, to);
  } catch {
    if (exists(to)) return false;
    fs.renameSync(from, to); // Some file systems have no hard links.
  }
  fs.rmSync(from, { force: true });
  return true;
}

/** The file is on disk before this returns. */
export async function put(
  file: LocalPath,
  content: ByteSource,
  { token, replace }: PutOptions,
): Promise<boolean> {
  const [folder, name, draft] = [parentOf(file), posix.basename(file.path), draftName(token)];
  const at = <T>(entry: string, use: (path: string) => T) => inFolder(folder, (to) => use(join(to, entry)));
  const discardDraft = () => at(draft, (path) => fs.rmSync(path, { force: true }));
  makeFolder(folder);
  discardDraft();
  if (!replace && at(name, exists)) return false;
  const descriptor = at(draft, (path) => fs.openSync(path, 'wx'));
  try {
    for await (const [, bytes] of piecesOf(content)) fs.writeFileSync(descriptor, bytes);
    fs.fsyncSync(descriptor);
    return inFolder(folder, (to) => {
      if (!isSameFile(statOf(join(to, draft)), fs.fstatSync(descriptor, { bigint: true })))
        throw writtenByAnother();
      if (replace) fs.renameSync(join(to, draft), join(to, name));
      else if (!rename(join(to, draft), join(to, name))) return false;
      flush(to);
      return true;
    });
  } finally {
    fs.closeSync(descriptor);
    discardDraft();
  }
}

/** Renames the file aside and checks it there, so a new file that takes its name meanwhile is never deleted. */
function removeIfUntouched(folder: string, name: string, known: BigIntStats, token: string): boolean {
  const [path, aside] = [join(folder, name), join(folder, draftName(token))];
  if (fs.lstatSync(path).isSymbolicLink()) {
    fs.unlinkSync(path);
    return true;
  }
  fs.renameSync(path, aside);
  const untouched = isUntouched(known, statOf(aside));
  if (untouched) fs.unlinkSync(aside);
  else if (!rename(aside, path)) rename(aside, join(folder, `${token}-${name}`));
  return untouched;
}

/** False when the file has changed since it was read. */
function ifUnchanged<T>(
  file: LocalPath,
  stamp: string,
  use: (folder: string, name: string, known: BigIntStats) => T,
) {
  const name = posix.basename(file.path);
  return inFolder(parentOf(file), (folder) => {
    const stats = statOf(join(folder, name));
    return factsOf(stats).stamp === stamp && use(folder, name, stats);
  });
}

export function remove(file: LocalPath, stamp: string, token: string): boolean {
  return ifUnchanged(file, stamp, (...found) => removeIfUntouched(...found, token));
}

export function moveByLink(
  file: LocalPath,
  stamp: string,
  to: LocalPath,
  token: string,
): boolean | undefined {
  makeFolder(parentOf(to));
  return ifUnchanged(file, stamp, (folder, name, known) =>
    inFolder(parentOf(to), (there) => {
      const target = join(there, posix.basename(to.path));
      try {
        if (!fs.lstatSync(join(folder, name)).isFile()) return undefined;
        fs.linkSync(join(folder, name), target);
      } catch {
        return undefined; // Another disk, no hard links, or a name that is taken.
      }
      flush(there);
      const moved = isUntouched(known, statOf(target)) && removeIfUntouched(folder, name, known, token);
      if (!moved) fs.unlinkSync(target);
      return moved;
    }),
  );
}

export function checkWritable(folder: LocalPath): void {
  try {
    inFolder(folder, (handle) => fs.accessSync(handle, fs.constants.W_OK));
  } catch (error) {
    if (error instanceof Problem) throw error;
    const above = parentOf(folder);
    if (codeOf(error) === 'ENOENT' && above.path !== folder.path) return checkWritable(above);
    throw new Problem('bad_source', `The folder cannot be written to: ${causeOf(error)}.`);
  }
}
