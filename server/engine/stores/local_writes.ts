/** Putting files into folders of this machine, and taking them out. For workers only: it blocks its thread. */
import fs, { type BigIntStats } from 'fs';
import { join, posix } from 'path';
import { Problem } from '../../../common/problem';
import { changedWhileRead, isSameFile, safestConfine } from './confine';
import { causeOf, codeOf, factsOf } from './disk';
import { LocalStore } from './local';
import { draftName } from './names';
import type { Folder, OpenFile, StoreAddress } from './store';

/** A file, as it was when it was read. */
export interface KnownFile {
  store: StoreAddress;
  path: string;
  stamp: string;
}

const PIECE_BYTES = 1024 * 1024;
const statOf = (path: string) => fs.statSync(path, { bigint: true });
const exists = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** For after a link or a rename, which alter a file's stamp but not its content. */
const isUntouched = (a: BigIntStats, b: BigIntStats) =>
  isSameFile(a, b) && a.size === b.size && a.mtimeNs === b.mtimeNs;

/** `use` gets a path that leads to that very folder, whatever links are swapped meanwhile. */
function inFolder<T>({ store, path }: Folder, use: (handle: string) => T): T {
  return safestConfine(fs.realpathSync.native(store.directory), path, ({ handle }) => use(handle));
}

/** Makes `folder` and `below` in it. The result is its own root, so no link leads from there out of `folder`. */
function makeFolder(folder: Folder, below = ''): Folder {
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
  if (below === '') return folder;
  const directory = inFolder(folder, (handle) => fs.realpathSync.native(handle));
  return makeFolder({ store: { ...folder.store, directory }, path: below });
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

async function opened<T>({ store, path }: Folder, use: (file: OpenFile) => Promise<T>): Promise<T> {
  const file = await new LocalStore(store.directory).open(path);
  return use(file).finally(() => file.close());
}

const locationOf = async ({ store, path }: Folder) =>
  (await new LocalStore(store.directory).stat(path)).location;

async function* pieces(file: OpenFile): AsyncIterable<[number, Uint8Array]> {
  for (let at = 0; at < file.size; at += PIECE_BYTES)
    yield [at, await file.read(at, Math.min(PIECE_BYTES, file.size - at))];
}

async function isCopy(file: OpenFile, other: OpenFile): Promise<boolean> {
  if (file.size !== other.size) return false;
  for await (const [at, bytes] of pieces(file))
    if (Buffer.compare(bytes, await other.read(at, bytes.length)) !== 0) return false;
  return true;
}

/** False when other content has the name. The file appears whole, and is on disk before this returns. */
async function copy(file: OpenFile, folder: Folder, name: string, token: string): Promise<boolean> {
  const at = <T>(entry: string, use: (path: string) => T) => inFolder(folder, (to) => use(join(to, entry)));
  const draft = draftName(token);
  const discardDraft = () => at(draft, (path) => fs.rmSync(path, { force: true }));
  discardDraft();
  if (!at(name, exists)) {
    const descriptor = at(draft, (path) => fs.openSync(path, 'wx'));
    try {
      for await (const [, bytes] of pieces(file)) fs.writeFileSync(descriptor, bytes);
      fs.fsyncSync(descriptor);
      inFolder(folder, (to) => {
        if (!isSameFile(statOf(join(to, draft)), fs.fstatSync(descriptor, { bigint: true })))
          throw new Problem('conflict', 'Another process is writing this file.');
      });
      if (inFolder(folder, (to) => rename(join(to, draft), join(to, name)))) {
        inFolder(folder, flush);
        return true;
      }
    } finally {
      fs.closeSync(descriptor);
      discardDraft();
    }
  }
  return opened({ ...folder, path: posix.join(folder.path, name) }, (other) => isCopy(file, other));
}

async function explained<T>(action: string, work: () => Promise<T> | T): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem('bad_source', `The file cannot be ${action}: ${causeOf(error)}.`);
  }
}

function copyUnder(file: KnownFile, to: Folder, path: string, token: string): Promise<boolean> {
  return opened(file, async (source) => {
    if (source.stamp !== file.stamp) throw changedWhileRead();
    const [folder, name] = [makeFolder(to, posix.dirname(path)), posix.basename(path)];
    const there = await locationOf({ ...folder, path: posix.join(folder.path, name) }).catch(() => undefined);
    // It would pass for its own copy, and could then be deleted as delivered.
    if (there === (await locationOf(file)))
      throw new Problem('conflict', 'The file would be written onto itself.');
    return copy(source, folder, name, token);
  });
}

const parentOf = ({ store, path }: KnownFile): Folder => ({ store, path: posix.dirname(path) });

/** `token` names the draft, so that a second attempt clears away what the first one left. */
export function deliverFile(file: KnownFile, to: Folder, path: string, token: string): Promise<void> {
  return explained('written', async () => {
    if (!(await copyUnder(file, to, path, token)))
      throw new Problem('conflict', `The name ${JSON.stringify(path)} is taken by other content.`);
  });
}

/** It is set aside and looked at again there, so a file that takes its name meanwhile is never the one to go. */
function takeOut(folder: string, name: string, known: BigIntStats, token: string): boolean {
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

/** Unset when the file has changed since it was read. */
function ifUnchanged<T>(file: KnownFile, use: (folder: string, name: string, known: BigIntStats) => T) {
  const name = posix.basename(file.path);
  return inFolder(parentOf(file), (folder) => {
    const stats = statOf(join(folder, name));
    return factsOf(stats).stamp === file.stamp ? use(folder, name, stats) : undefined;
  });
}

/** False, with nothing removed, when the file has changed since it was read. */
export function deleteFile(file: KnownFile, token: string): Promise<boolean> {
  return explained('deleted', () => ifUnchanged(file, (...found) => takeOut(...found, token)) ?? false);
}

/** As `deleteFile`. Where other content has the name already, this file's name gains the token. */
export function moveFile(file: KnownFile, to: Folder, path: string, token: string): Promise<boolean> {
  return explained('moved', async () => {
    const target = makeFolder(to, posix.dirname(path));
    const linked = ifUnchanged(file, (folder, name, known) =>
      inFolder(target, (there) => {
        try {
          if (!fs.lstatSync(join(folder, name)).isFile()) return 'no';
          fs.linkSync(join(folder, name), join(there, name));
        } catch {
          return 'no'; // Another disk, no hard links, or a name that is taken.
        }
        flush(there);
        const moved = isUntouched(known, statOf(join(there, name))) && takeOut(folder, name, known, token);
        if (!moved) fs.unlinkSync(join(there, name));
        return moved;
      }),
    );
    if (linked !== 'no') return linked ?? false;
    const { dir, name, ext } = posix.parse(path);
    if (!(await copyUnder(file, to, path, token)))
      await deliverFile(file, to, posix.join(dir, `${name}.${token}${ext}`), token);
    return deleteFile(file, token);
  });
}

/** Why nothing can be written to this folder, or to the nearest one above it that exists. */
export function writeProblem(folder: Folder): string | undefined {
  try {
    inFolder(folder, (handle) => fs.accessSync(handle, fs.constants.W_OK));
  } catch (error) {
    if (error instanceof Problem) return error.message;
    const above = posix.dirname(folder.path);
    if (codeOf(error) === 'ENOENT' && above !== folder.path) return writeProblem({ ...folder, path: above });
    return `The folder cannot be written to: ${causeOf(error)}.`;
  }
}
