/**
 * Tells whether an output would replace an input, or lie in it. Two roots can reach one folder under names that show
 * nothing of it: through another host name, user, mount or protocol. So where two places look alike, a marker file is
 * put in one and looked for in the other.
 */
import { posix } from 'path';
import { keepAlive } from '../basics/keep_alive';
import { openStore } from '.';
import { locationOf, separatorOf } from './address';
import { draftName, pathWithin } from './names';
import { unlessMissing, unlessRefused } from './problems';
import type { ByteSource, FileStat, Store, StoredFile } from './store';

const EMPTY: ByteSource = { size: 0, read: async () => new Uint8Array() };

async function sharesMarker(from: Store, folder: string, to: Store, toFolder: string, token: string) {
  const [sought, marker] = [folder, toFolder].map((each) => posix.join(each, draftName(`${token}-mark`)));
  await to.put(marker, EMPTY, { token, replace: false });
  try {
    return (await from.stat(sought).catch(unlessMissing)) !== undefined;
  } finally {
    await to.remove(marker, (await to.stat(marker)).stamp, token);
  }
}

/** Some disks ignore case, and how accents are composed. */
const nameOf = ({ realPath }: FileStat) => posix.basename(realPath).normalize().toLowerCase();

/** Whether `path` in `to`, which exists, is the file `input`. */
export async function isSameFile(
  input: StoredFile,
  to: Store,
  path: string,
  token: string,
): Promise<boolean> {
  const from = openStore(input.store);
  const [here, there] = [await from.stat(input.path).catch(unlessMissing), await to.stat(path)];
  if (here?.location === there.location) return true;
  if (here?.bytes !== there.bytes || nameOf(here) !== nameOf(there)) return false;
  return sharesMarker(from, posix.dirname(here.realPath), to, posix.dirname(there.realPath), token);
}

/** Whether `output` is one of these files, under any name. */
export async function isOneOf(
  output: StoredFile,
  inputs: Array<StoredFile & { bytes: number; stamp: string }>,
  token: string,
) {
  const to = openStore(output.store);
  const there = await to.stat(output.path).catch(unlessRefused);
  for (const input of inputs.filter(({ bytes }) => bytes === there?.bytes)) {
    // A local stamp holds the inode, so hard links share it.
    if (input.store.kind === 'local' && input.stamp === there?.stamp) return true;
    if (await isSameFile(input, to, output.path, token)) return true;
    keepAlive();
  }
  return false;
}

/** The folder at `path`, or else the nearest one above it. */
async function nearestFolder(store: Store, path: string): Promise<FileStat | undefined> {
  const found = await store.stat(path).catch(unlessRefused);
  if (found?.folder) return found;
  return path === posix.dirname(path) ? undefined : nearestFolder(store, posix.dirname(path));
}

async function namesIn(store: Store, folder: string): Promise<string | undefined> {
  const children = await store.list(folder).catch(unlessRefused);
  return children
    ?.map(({ name }) => name)
    .sort()
    .join('/');
}

/** Whether `output`, which need not exist, is the folder `input` or lies anywhere under it. */
export async function liesIn(output: StoredFile, input: StoredFile, token: string): Promise<boolean> {
  const [from, to] = [openStore(input.store), openStore(output.store)];
  const top = await from.stat(input.path).catch(unlessRefused);
  if (!top?.folder) return false;
  const isUnder = (folder: string, location: string) =>
    pathWithin(folder, location, separatorOf(location)) !== undefined;
  if (isUnder(locationOf(input.store, input.path), locationOf(output.store, output.path))) return true;

  const folder = await nearestFolder(to, output.path);
  if (!folder) return false;
  if (isUnder(top.location, folder.location)) return true;
  // If the input holds that folder under another name, some end of the folder's path leads to it from the input.
  const steps = folder.location.split(separatorOf(folder.location)).filter(Boolean);
  const names = await namesIn(to, folder.realPath);
  for (let at = steps.length; names !== undefined && at >= 0; at--) {
    const candidate = posix.join(top.realPath, ...steps.slice(at));
    const alike = (await namesIn(from, candidate)) === names;
    if (alike && (await sharesMarker(from, candidate, to, folder.realPath, token))) return true;
  }
  return false;
}
