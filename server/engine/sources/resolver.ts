/** Where a host lets files come from: its roots and its uploads. */
import { parse, resolve, sep } from 'path';
import type { Config } from '../../../common/config';
import type { Source } from '../../../common/options';
import { Problem } from '../../../common/problem';
import type { Root } from '../../../common/roots';
import { addressOf, locationOf, originOf, pathTo } from '../stores/address';
import type { Uploads } from './uploads';
import { leavesRoot, pathWithin, tidyPath } from '../stores/names';
import type { Folder, StoreAddress } from '../stores/store';

/** A file or folder by its absolute path, which each host checks against its own roots; or an upload. */
export type SourceRef = { location: string; root?: string } | { upload: string };

/** Roots by name; or those of the config, and every file of the user who started the process. */
export type Roots = Record<string, Root> | 'anywhere';

/** A path of the command line, for a host whose roots are `anywhere`. `NAME:path` is in the root of that name. */
export function sourceAt(text: string, rootNames: string[] = []): { root: string; path: string } {
  const name = rootNames.find((each) => text.startsWith(`${each}:`));
  if (name !== undefined)
    return { root: name, path: tidyPath(text.slice(name.length + 1)).replace(/^\//, '') };
  if (/^[a-z][a-z\d]+:\/\//i.test(text))
    throw new Problem(
      'invalid',
      'A path cannot be an address. Name the server under roots in a --config file, and write NAME:path.',
    );
  const { root } = parse(resolve(text));
  return { root, path: pathWithin(root, resolve(text), sep) as string };
}

const diskOf = (location: string) => addressOf('', parse(location).root);
const outside = (path: string, root: string) =>
  new Problem('forbidden', `"${path}" is outside the root "${root}".`);

export class SourceResolver {
  readonly anywhere: boolean;
  private readonly named: Map<string, StoreAddress>;
  private readonly ownFolders: StoreAddress[] = [];

  constructor(
    roots: Roots,
    readonly uploads: Uploads,
    private readonly config: Config,
  ) {
    this.anywhere = roots === 'anywhere';
    const entries = Object.entries(roots === 'anywhere' ? config.roots : roots);
    this.named = new Map(entries.map(([name, root]) => [name, addressOf(name, root)]));
  }

  get rootNames(): string[] {
    return [...this.named.keys()];
  }

  get writableNames(): string[] {
    return this.rootNames.filter((name) => this.config.writableRoots.includes(name));
  }

  /** For a folder of the engine's own, whose files runs may name though no request can. */
  allowReading(store: StoreAddress): void {
    this.ownFolders.push(store);
  }

  store(root: string): StoreAddress {
    const store = this.named.get(root);
    if (store) return store;
    if (this.anywhere && root !== '' && parse(root).root === root) return diskOf(root);
    throw new Problem('not_found', `No root is named "${root}".`);
  }

  toRead(root: string, path: string): Folder {
    const store = this.store(root);
    if (leavesRoot(path)) throw outside(path, root);
    return { store, path: tidyPath(path) };
  }

  toChange(root: string, path: string): Folder {
    const folder = this.toRead(root, path);
    if (!this.named.has(root) || this.writableNames.includes(root)) return folder;
    throw new Problem(
      'forbidden',
      `The root "${root}" is read-only. To allow this, list it in writableRoots.`,
    );
  }

  /** A folder to write to, as the command line names it. */
  folderAt(text: string): Folder {
    const { root, path } = sourceAt(text, this.rootNames);
    return this.toChange(root, path);
  }

  /** Checks that the user may use each source. */
  async refsOf(sources: Source[], user: string): Promise<SourceRef[]> {
    const refs: SourceRef[] = [];
    for (const source of sources) {
      if ('upload' in source) {
        await this.uploads.entry(source.upload, user);
        refs.push(source);
        continue;
      }
      const store = this.store(source.root);
      const location = locationOf(store, source.path);
      if (source.path.startsWith('/') || pathTo(store, location) === undefined)
        throw outside(source.path, source.root);
      refs.push(sourceRefAt(store, source.path));
    }
    return refs;
  }

  /**
   * A recorded location is reachable only through a root that this host has now. The outermost one sees most of a
   * data set. But on a server each root has rights of its own, so there the one that was `used` comes first.
   */
  reach(location: string, used?: string): Folder & { label: string } {
    const onDisk = this.anywhere && !originOf(location);
    const roots = onDisk ? [['', diskOf(location)] as const] : [...this.named];
    roots.sort(
      ([a, one], [b, other]) =>
        Number(b === used) - Number(a === used) || locationOf(one).length - locationOf(other).length,
    );
    for (const [name, store] of [...roots, ...this.ownFolders.map((own) => ['', own] as const)]) {
      const path = pathTo(store, location);
      if (path !== undefined) return { store, path, label: roots.length > 1 && !this.anywhere ? name : '' };
    }
    const cause = this.anywhere
      ? 'in no root. Name the config that has it with --config'
      : 'outside the roots of this server';
    throw new Problem('conflict', `The files of this run are ${cause}.`);
  }
}

/** What the ledger keeps of a path. */
export function sourceRefAt(store: StoreAddress, path: string): SourceRef {
  return { location: locationOf(store, path), ...(store.kind === 'remote' && { root: store.name }) };
}
