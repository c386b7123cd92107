/** Keeps file access inside a root, also when links are swapped meanwhile. */
import fs, { type BigIntStats } from 'fs';
import { join, sep } from 'path';
import { leavesRoot, pathWithin } from '../names';
import { changedWhileRead, outsideRoot } from '../problems';

/** A file or folder that is proven to be inside the root. */
export interface ConfinedPath {
  /** Absolute, with no links. */
  location: string;
  stats: BigIntStats;
  /** What to open or list in order to reach this very target. */
  handle: string;
}

/** Calls `use` on what `path` leads to, unless that is outside `root`, which is absolute and has no links. */
export type Confine = <T>(root: string, path: string, use: (target: ConfinedPath) => T) => T;

/** Linux's flag for holding a file without opening it, so FIFOs and devices notice nothing. */
const O_PATH = 0o10000000;
const DESCRIPTORS = '/proc/self/fd';

export function isSameFile(a: BigIntStats, b: BigIntStats): boolean {
  return a.ino === b.ino && a.dev === b.dev;
}

function confined(root: string, location: string): string {
  if (pathWithin(root, location, sep) === undefined) throw outsideRoot();
  return location;
}

function absolute(root: string, path: string): string {
  // On Windows a backslash separates names, and a colon names a drive or a stream. Elsewhere they are text.
  if (leavesRoot(path) || (sep !== '/' && /[\\:]/.test(path))) throw outsideRoot();
  return join(root, path);
}

/** Opens the target first and then asks the kernel for its path, so no link can be swapped in between. */
const byDescriptor: Confine = (root, path, use) => {
  const descriptor = fs.openSync(absolute(root, path), O_PATH);
  try {
    const handle = `${DESCRIPTORS}/${descriptor}`;
    const location = confined(root, fs.readlinkSync(handle));
    return use({ location, handle, stats: fs.fstatSync(descriptor, { bigint: true }) });
  } finally {
    fs.closeSync(descriptor);
  }
};

/** Where the kernel cannot be asked: resolves the path before and after its use, and expects one answer. */
export const byResolving: Confine = (root, path, use) => {
  const location = confined(root, fs.realpathSync.native(absolute(root, path)));
  const stats = fs.lstatSync(location, { bigint: true });
  const result = use({ location, stats, handle: location });
  const unmoved = fs.realpathSync.native(location) === location;
  if (unmoved && isSameFile(stats, fs.lstatSync(location, { bigint: true }))) return result;
  throw changedWhileRead();
};

export const safestConfine =
  process.platform === 'linux' && fs.existsSync(DESCRIPTORS) ? byDescriptor : byResolving;
