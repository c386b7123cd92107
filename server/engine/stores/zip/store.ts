/** Makes a zip archive in any store readable as a folder: `export.zip/2024/a.csv`. The archive itself stays a file. */
import { posix } from 'path';
import { locationUnder } from '../address';
import { childPath, isArchive, tidyPath } from '../names';
import { changedWhileRead, missing, notAFile, notAFolder } from '../problems';
import type { Child, FileStat, OpenFile, Store } from '../store';
import type { ZipDirectory } from './directory';

export interface Archive extends ZipDirectory {
  path: string;
  stat: FileStat;
}

/** A run reads the members of one archive after another, and each would otherwise list them all again. */
let latest: { key: string; directory: ZipDirectory } | undefined;

async function directoryOf(store: Store, path: string, { location, stamp }: FileStat): Promise<ZipDirectory> {
  const key = `${location}\0${stamp}`;
  if (latest?.key === key) return latest.directory;
  const { readDirectory } = await import('./directory');
  const file = await store.open(path);
  const directory = await readDirectory(file).finally(() => file.close());
  if (file.stamp !== stamp) throw changedWhileRead();
  latest = { key, directory };
  return directory;
}

/** The archive that `path` is or lies in. An archive inside another is a plain member. */
export async function archiveAt(store: Store, path: string): Promise<Archive | undefined> {
  const names = path.split('/');
  for (const [at, name] of names.entries()) {
    if (!isArchive(name)) continue;
    const own = names.slice(0, at + 1).join('/');
    const stat = await store.stat(own);
    if (!stat.folder) return { ...(await directoryOf(store, own, stat)), path: own, stat };
  }
}

const pathIn = (archive: Archive, path: string) => tidyPath(path.slice(archive.path.length + 1));

function statIn(archive: Archive, inner: string): FileStat {
  const member = archive.members.get(inner);
  if (!member && !archive.folders.has(inner)) throw missing();
  const { modifiedAt, stamp, realPath, location } = archive.stat;
  return {
    folder: !member,
    bytes: member?.bytes ?? 0,
    modifiedAt,
    stamp: `${stamp}/${member?.offset}`,
    realPath: childPath(realPath, inner),
    location: locationUnder(location, inner),
  };
}

export function withArchives(store: Store): Store {
  const around = (path: string) => archiveAt(store, posix.dirname(path));

  async function list(path: string): Promise<Child[]> {
    const archive = await archiveAt(store, path);
    if (!archive) return store.list(path);
    const inner = pathIn(archive, path);
    const children = archive.folders.get(inner);
    if (!children) throw archive.members.has(inner) ? notAFolder() : missing();
    return [...children];
  }

  async function stat(path: string): Promise<FileStat> {
    const archive = await around(path);
    return archive ? statIn(archive, pathIn(archive, path)) : store.stat(path);
  }

  async function open(path: string): Promise<OpenFile> {
    const archive = await around(path);
    if (!archive) return store.open(path);
    const { stamp } = statIn(archive, pathIn(archive, path));
    const member = archive.members.get(pathIn(archive, path));
    if (!member) throw notAFile(true);
    const { openMember } = await import('./member');
    const file = await store.open(archive.path);
    const content = openMember(file, member);
    const close = () => content.close().finally(() => file.close());
    if (file.stamp === archive.stat.stamp)
      return { size: content.size, stamp, read: content.read.bind(content), close };
    await close();
    throw changedWhileRead();
  }

  return {
    list,
    stat,
    open,
    parent: () => store.parent(),
    enter: (folder) => store.enter(folder),
    put: (...input) => store.put(...input),
    remove: (...input) => store.remove(...input),
    adopt: (...input) => store.adopt(...input),
    checkWritable: (folder) => store.checkWritable(folder),
  };
}
