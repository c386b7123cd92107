/**
 * Says which data set a file or folder belongs to. The answer depends only on what is in the store, never on
 * what was picked, so a part has one identity whether it is loaded alone or with the rest.
 */
import { posix } from 'path';
import { separatorOf } from '../stores/address';
import type { Entry } from './entry';
import { childPath, isGeneratedPart, isHidden, isParquet, isPartition, withoutZip } from '../stores/names';
import { type Shard, shardOf, splitName } from './shards';
import { unlessRefused } from '../stores/problems';
import type { Child, FileStat, Store } from '../stores/store';

export type TableFormat = 'Delta' | 'Iceberg' | 'Hudi';

/** What makes a folder a data set. */
export type Marker = TableFormat | 'name' | 'success' | 'partitions';

export interface TableFolder {
  format: TableFormat;
  path: string;
  stat: FileStat;
  /** The table's path in an outer data set, if it lies in one of its partitions. */
  segments: string[];
  /** Its folder is above the root, so its log is out of reach. `path` and `stat` are then the root's. */
  aboveRoot?: boolean;
}

export interface Membership {
  /** The name of the data set's folder. */
  name: string;
  /** The path from that folder to the member. */
  segments: string[];
  /** Which children belong to it too: all, all but other data sets, or only partitions and numbered parts. */
  includes: 'all' | 'unmarked' | 'parts';
  table?: TableFolder;
  /** Set where only the file's name makes it a part. */
  shard?: Shard;
}

export interface Folder {
  path: string;
  stat: FileStat;
  marker?: Marker;
  membership?: Membership;
}

const MARKERS = ['_delta_log', '.hoodie', 'metadata', '_SUCCESS'];

export function nameOf(path: string, stat: FileStat): string {
  return posix.basename(path) || (namesOf(stat).at(-1) ?? '');
}

/** Where a member's data set or table is, and the member's path in it. Unset for one that a link has brought in. */
export function wholeOf({ location }: FileStat, { segments, table }: Membership): Entry['whole'] {
  const below = ['', ...segments.slice(table?.segments.length)].join(separatorOf(location));
  if (!location.endsWith(below)) return undefined;
  return { location: location.slice(0, location.length - below.length), within: segments.join('/') };
}

export class DataSetFinder {
  private readonly folders = new Map<string, Folder>();

  constructor(private readonly store: Store) {}

  /** Pass `children` to avoid listing the folder again. */
  async folder(path: string, children?: Child[]): Promise<Folder> {
    const known = this.folders.get(path);
    if (known) return known;
    const stat = await this.store.stat(path);
    const marker = await this.markerOf(path, stat, children ?? (await this.listOrProbe(path)));
    const outer = path ? await this.membership(path, stat) : await this.membershipOfRoot(stat);
    const folder = { path, stat, marker, membership: resolveMembership({ path, stat, marker }, outer) };
    this.folders.set(path, folder);
    return folder;
  }

  /** A link joins the data set of its folder, else that of its target. A target in a table always wins. */
  async membership(path: string, stat: FileStat): Promise<Membership | undefined> {
    const ofLink = await this.inherited(path, stat);
    if (stat.realPath === path || !stat.realPath) return ofLink;
    const ofTarget = await this.inherited(stat.realPath, stat);
    return ofTarget?.table ? ofTarget : (ofLink ?? ofTarget);
  }

  private async inherited(path: string, stat: FileStat): Promise<Membership | undefined> {
    const split = path.lastIndexOf('/');
    const name = path.slice(split + 1);
    const { membership, stat: parent } = await this.folder(path.slice(0, Math.max(split, 0)));
    if (!membership) {
      const shard = stat.folder ? undefined : shardOf(name);
      return (
        shard && {
          name: splitName(namesOf(parent).map(withoutZip), shard),
          segments: [name],
          includes: 'parts',
          shard,
        }
      );
    }
    const segments = [...membership.segments, name];
    if (membership.table || (stat.folder && isPartition(name)))
      return { ...membership, segments, includes: 'all' };
    const included =
      membership.includes === 'parts' ? !stat.folder && isGeneratedPart(name) : !isHidden(name);
    return included ? { ...membership, segments } : undefined;
  }

  private async membershipOfRoot(stat: FileStat): Promise<Membership | undefined> {
    const partition = asPartition(stat);
    for (let above = await this.store.parent(); above; above = await above.parent()) {
      const format = await tableFormatOf(above, '', await probeMarkers(above, ''));
      if (!format) continue;
      const { name, segments } = partition ?? { name: nameOf('', stat), segments: [] };
      return {
        name,
        segments,
        includes: 'all',
        table: { format, path: '', stat, segments, aboveRoot: true },
      };
    }
    return partition;
  }

  /** A parent folder may be traversable but not listable. */
  private async listOrProbe(path: string): Promise<Child[]> {
    return (await this.store.list(path).catch(unlessRefused)) ?? probeMarkers(this.store, path);
  }

  private async markerOf(path: string, stat: FileStat, children: Child[]): Promise<Marker | undefined> {
    const format = await tableFormatOf(this.store, path, children);
    if (format) return format;
    if (isParquet(path) || isParquet(stat.location)) return 'name';
    if (children.some(({ name }) => name === '_SUCCESS')) return 'success';
    return children.some(({ name, folder }) => folder && isPartition(name)) ? 'partitions' : undefined;
  }
}

/** Finds a folder's markers without listing it. */
async function probeMarkers(store: Store, path: string): Promise<Child[]> {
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

/** Decides between a folder's own marker and the data set around it. */
function resolveMembership(
  { path, stat, marker }: Folder,
  outer: Membership | undefined,
): Membership | undefined {
  if (!marker) return outer;
  const own = { name: withoutZip(nameOf(path, stat)), segments: [] };
  if (marker === 'Delta' || marker === 'Iceberg' || marker === 'Hudi') {
    const { name, segments } = outer && isPartition(own.name) ? outer : own;
    return { name, segments, includes: 'all', table: { format: marker, path, stat, segments } };
  }
  if (outer?.includes === 'all') return outer;
  if (marker === 'name') return { ...own, includes: 'all' };
  // A root often holds unrelated files, and a folder named `a=b` need not be a partition.
  return { ...own, includes: marker === 'success' && path ? 'unmarked' : 'parts' };
}

/** A root named `key=value` is itself a partition. */
function asPartition(root: FileStat): Membership | undefined {
  const names = namesOf(root);
  const segments: string[] = [];
  while (isPartition(names.at(-1) ?? '')) segments.unshift(...names.splice(-1));
  return segments.length > 0 ? { name: names.at(-1) ?? '', segments, includes: 'all' } : undefined;
}

function namesOf({ location }: FileStat): string[] {
  return location.split(separatorOf(location));
}
