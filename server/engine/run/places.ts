/** Where a host lets files come from: its roots and its uploads. */
import { isAbsolute, join, parse, relative, resolve, sep } from 'path';
import type { Limits } from '../../../common/limits';
import type { LoadRequest, Source } from '../../../common/options';
import { Problem } from '../../../common/problem';
import type { Place } from '../ledger/records';
import type { Entry } from '../stores/entry';
import type { StoreAddress } from '../stores/store';
import type { Uploads } from '../stores/uploads';
import type { Thread } from './workers';

/** Folders by name, or every file of the user who started the process. */
export type Roots = Record<string, string> | 'anywhere';

/** `path` as seen from `folder`, with `/`, if it is in there. */
function inside(folder: string, path: string): string | undefined {
  const way = relative(folder, path);
  return way.split(sep)[0] === '..' || isAbsolute(way) ? undefined : way.split(sep).join('/');
}

/** A path of the command line as a source, for a host whose roots are `anywhere`. */
export function sourceAt(path: string): Source {
  const { root } = parse(resolve(path));
  return { root, path: inside(root, resolve(path)) as string };
}

export class Places {
  private readonly named: Map<string, string>;
  private readonly ownFolders: string[][] = [];

  constructor(
    private readonly roots: Roots,
    readonly uploads: Uploads,
    private readonly limits: Limits,
  ) {
    const entries = roots === 'anywhere' ? [] : Object.entries(roots);
    this.named = new Map(entries.map(([name, directory]) => [name, resolve(directory)]));
  }

  get rootNames(): string[] {
    return [...this.named.keys()];
  }

  /** For a folder of the engine's own, whose files runs may name though no request can. */
  allowReading({ directory }: StoreAddress): void {
    this.ownFolders.push(['', directory]);
  }

  store(root: string): StoreAddress {
    const directory = this.roots === 'anywhere' ? root : this.named.get(root);
    if (directory === undefined) throw new Problem('not_found', `No root is named "${root}".`);
    return { kind: 'local', directory };
  }

  /** Checks that the user may use each source. */
  async placesOf(sources: Source[], user: string): Promise<Place[]> {
    const places: Place[] = [];
    for (const source of sources) {
      if ('upload' in source) {
        await this.uploads.entry(source.upload, user);
        places.push(source);
        continue;
      }
      const { directory } = this.store(source.root);
      const location = join(directory, source.path);
      if (isAbsolute(source.path) || inside(directory, location) === undefined) {
        throw new Problem('forbidden', `"${source.path}" is outside the root "${source.root}".`);
      }
      places.push({ location });
    }
    return places;
  }

  /** A recorded location is reachable only through a root that this host has now. */
  reach(location: string): { store: StoreAddress; path: string; label: string } {
    const roots = this.roots === 'anywhere' ? [['', parse(location).root]] : [...this.named];
    for (const [name, directory] of [
      ...roots.sort((a, b) => a[1].length - b[1].length),
      ...this.ownFolders,
    ]) {
      const path = inside(directory, location);
      if (path !== undefined)
        return { store: { kind: 'local', directory }, path, label: roots.length > 1 ? name : '' };
    }
    throw new Problem('conflict', 'The files of this run are outside the roots of this server.');
  }

  /** The entries at these places, each once, with the upload that each came from. */
  async scan(places: Place[], request: LoadRequest, thread: Thread): Promise<Map<Entry, string | undefined>> {
    const { filter, recursive = true } = request;
    const entries = new Map<Entry, string | undefined>();
    const byStore = new Map<string, { store: StoreAddress; label: string; path: string[] }>();
    for (const place of places) {
      if (!('location' in place)) continue;
      const { store, label, path } = this.reach(place.location);
      if (!byStore.has(store.directory)) byStore.set(store.directory, { store, label, path: [] });
      byStore.get(store.directory)?.path.push(path);
    }
    for (const picks of byStore.values()) {
      for (const entry of await thread.call('scan', { ...picks, filter, recursive, limits: this.limits })) {
        entries.set(this.roots === 'anywhere' ? fromHere(entry) : entry, undefined);
      }
    }
    for (const upload of new Set(places.flatMap((place) => ('upload' in place ? [place.upload] : [])))) {
      entries.set(await this.uploads.entry(upload), upload);
    }
    if (entries.size === 0) {
      throw new Problem(
        'not_found',
        `No file ${filter ? `matches the filter ${filter}` : 'there ends in .parquet'}.`,
      );
    }
    return entries;
  }
}

/** The command line shows paths as its user would type them. */
function fromHere(entry: Entry): Entry {
  const whole = join(entry.store.directory, entry.path);
  return { ...entry, path: inside(process.cwd(), whole) || whole };
}
