/**
 * Says which data set a file or folder belongs to. The answer depends only on what is in the store, never on
 * what was picked, so a part has one identity whether it is loaded alone or with the rest.
 */
import { posix } from 'path';
import { separatorOf } from '../stores/address';
import type { Entry } from './entry';
import { childPath, isGeneratedPart, isHidden, isParquet, isPartition } from '../stores/names';
import { unlessRefused } from '../stores/problems';
import type { Child, FileStat, Store } from '../stores/store';

export type TableFormat = 'Delta' | 'Iceberg' | 'Hudi';

/** What makes a folder a data set. */
export type Mark = TableFormat | 'name' | 'success' | 'partitions';

export interface Table {
  format: TableFormat;
  path: string;
  place: FileStat;
  /** The table's own trail, where it sits in another data set's partition. */
  trail: string[];
  /** Its folder is above the root, so its log is out of reach. `path` and `place` are then the root's. */
  aboveRoot?: boolean;
}

export interface Membership {
  /** The name of the data set's folder. */
  name: string;
  /** The names that lead from that folder to here. */
  trail: string[];
  /** What it claims of the things below: all, all but other data sets, or only partitions and numbered parts. */
  claims: 'all' | 'unmarked' | 'parts';
  table?: Table;
}

export interface Folder {
  path: string;
  place: FileStat;
  mark?: Mark;
  membership?: Membership;
}

const MARKERS = ['_delta_log', '.hoodie', 'metadata', '_SUCCESS'];

export function nameOf(path: string, place: FileStat): string {
  return posix.basename(path) || (namesOf(place).at(-1) ?? '');
}

/** Where a member's data set or table is, and the member's path in it. Unset for one that a link has brought in. */
export function wholeOf({ location }: FileStat, { trail, table }: Membership): Entry['whole'] {
  const below = ['', ...trail.slice(table?.trail.length)].join(separatorOf(location));
  if (!location.endsWith(below)) return undefined;
  return { location: location.slice(0, location.length - below.length), within: trail.join('/') };
}

export class DataSetFinder {
  private readonly folders = new Map<string, Folder>();

  constructor(private readonly store: Store) {}

  /** `children` spares a listing where the caller has one. */
  async folder(path: string, children?: Child[]): Promise<Folder> {
    const known = this.folders.get(path);
    if (known) return known;
    const place = await this.store.stat(path);
    const mark = await this.markOf(path, place, children ?? (await this.glance(path)));
    const outer = path ? await this.membership(path, place) : await this.aroundRoot(place);
    const folder = { path, place, mark, membership: settle({ path, place, mark }, outer) };
    this.folders.set(path, folder);
    return folder;
  }

  /** A link belongs where it lies, or else where it leads. A table's files are the table's in any case. */
  async membership(path: string, place: FileStat): Promise<Membership | undefined> {
    const here = await this.claim(path, place);
    if (place.realPath === path || !place.realPath) return here;
    const there = await this.claim(place.realPath, place);
    return there?.table ? there : (here ?? there);
  }

  private async claim(path: string, place: FileStat): Promise<Membership | undefined> {
    const split = path.lastIndexOf('/');
    const name = path.slice(split + 1);
    const { membership } = await this.folder(path.slice(0, Math.max(split, 0)));
    if (!membership) return undefined;
    const trail = [...membership.trail, name];
    if (membership.table || (place.folder && isPartition(name)))
      return { ...membership, trail, claims: 'all' };
    const claimed = membership.claims === 'parts' ? !place.folder && isGeneratedPart(name) : !isHidden(name);
    return claimed ? { ...membership, trail } : undefined;
  }

  private async aroundRoot(place: FileStat): Promise<Membership | undefined> {
    const partition = asPartition(place);
    for (let above = await this.store.parent(); above; above = await above.parent()) {
      const format = await tableFormatOf(above, '', await markersIn(above, ''));
      if (!format) continue;
      const { name, trail } = partition ?? { name: nameOf('', place), trail: [] };
      return { name, trail, claims: 'all', table: { format, path: '', place, trail, aboveRoot: true } };
    }
    return partition;
  }

  /** A folder on the way to a file may allow passing through it but not listing it. */
  private async glance(path: string): Promise<Child[]> {
    return (await this.store.list(path).catch(unlessRefused)) ?? markersIn(this.store, path);
  }

  private async markOf(path: string, place: FileStat, children: Child[]): Promise<Mark | undefined> {
    const format = await tableFormatOf(this.store, path, children);
    if (format) return format;
    if (isParquet(path) || isParquet(place.location)) return 'name';
    if (children.some(({ name }) => name === '_SUCCESS')) return 'success';
    return children.some(({ name, folder }) => folder && isPartition(name)) ? 'partitions' : undefined;
  }
}

/** Those of a folder's children that mark it, without listing it. */
async function markersIn(store: Store, path: string): Promise<Child[]> {
  const found = await Promise.all(
    MARKERS.map((name) => store.stat(childPath(path, name)).catch(unlessRefused)),
  );
  return MARKERS.filter((_, at) => found[at]).map((name) => ({ name, folder: false }));
}

async function tableFormatOf(
  store: Store,
  path: string,
  children: Child[],
): Promise<TableFormat | undefined> {
  const has = (name: string) => children.some((child) => child.name === name);
  if (has('_delta_log')) return 'Delta';
  if (has('.hoodie')) return 'Hudi';
  const metadata = has('metadata') ? await store.list(childPath(path, 'metadata')).catch(unlessRefused) : [];
  return metadata?.some(({ name }) => /\.metadata\.json(\.gz)?$/.test(name)) ? 'Iceberg' : undefined;
}

/** Decides between a folder's own mark and the data set around it. */
function settle({ path, place, mark }: Folder, outer: Membership | undefined): Membership | undefined {
  if (!mark) return outer;
  const own = { name: nameOf(path, place), trail: [] };
  if (mark === 'Delta' || mark === 'Iceberg' || mark === 'Hudi') {
    const { name, trail } = outer && isPartition(own.name) ? outer : own;
    return { name, trail, claims: 'all', table: { format: mark, path, place, trail } };
  }
  if (outer?.claims === 'all') return outer;
  if (mark === 'name') return { ...own, claims: 'all' };
  // A root is where people keep many things, and `a=b` can be anybody's name for a folder.
  return { ...own, claims: mark === 'success' && path ? 'unmarked' : 'parts' };
}

/** A root may itself be a partition. Its own name tells. */
function asPartition(root: FileStat): Membership | undefined {
  const names = namesOf(root);
  const trail: string[] = [];
  while (isPartition(names.at(-1) ?? '')) trail.unshift(...names.splice(-1));
  return trail.length > 0 ? { name: names.at(-1) ?? '', trail, claims: 'all' } : undefined;
}

function namesOf({ location }: FileStat): string[] {
  return location.split(separatorOf(location));
}
