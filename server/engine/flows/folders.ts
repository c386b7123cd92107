/** The folders that a flow names, as places in this host's roots. */
import { posix } from 'path';
import type { Flow, FolderDestination } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import type { NamedFolder } from '../ledger/flow_records';
import { unlessRefused } from '../stores/problems';
import type { Folder } from '../stores/store';
import { sourceAt, type SourceResolver } from '../sources/resolver';

/** The folders that a flow puts files into. */
export function outputsOf({ source, destinations }: Flow): NamedFolder[] {
  const archive = source.type === 'folder' && source.moveTo ? [source.moveTo] : [];
  return [...archive, ...destinations.flatMap((each) => (each.type === 'folder' ? foldersOf(each) : []))];
}

/** Its directory, and the fixed prefix of its path. A root's top is left out, since it holds other files too. */
function foldersOf({ root, directory, path }: FolderDestination): NamedFolder[] {
  const fixed = posix.normalize(`/${/^[^$]*\//.exec(path)?.[0] ?? ''}`).slice(1);
  const below = fixed ? [{ root, directory: posix.join(directory, fixed) }] : [];
  return directory === '' && fixed ? below : [{ root, directory }, ...below];
}

/** For people. */
export const folderName = ({ root = '', directory }: NamedFolder) => posix.join(root, directory);

export class Folders {
  constructor(private readonly resolver: SourceResolver) {}

  get names(): { roots: string[]; writableRoots: string[] } {
    return { roots: this.resolver.rootNames, writableRoots: this.resolver.writableNames };
  }

  toRead(named: NamedFolder): Folder {
    return this.resolver.toRead(...this.rooted(named));
  }

  /** Unset if this host does not have the root. */
  ifReadable(named: NamedFolder): Folder | undefined {
    try {
      return this.toRead(named);
    } catch (error) {
      return unlessRefused(error);
    }
  }

  toChange(named: NamedFolder): Folder {
    return this.resolver.toChange(...this.rooted(named));
  }

  /** On the command line a folder needs no root, since the flow belongs to the user who started the process. */
  private rooted({ root, directory }: NamedFolder): [string, string] {
    if (root !== undefined) return [root, directory];
    if (!this.resolver.anywhere) throw new Problem('invalid', 'On a server, a folder needs a root.');
    const source = sourceAt(directory);
    return [source.root, source.path];
  }
}
