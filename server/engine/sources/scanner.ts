/** Turns picked files and folders into entries. */
import { posix } from 'path';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import type { Entry } from './entry';
import * as names from '../stores/names';
import type { Child, FileStat, Store, StoreAddress } from '../stores/store';
import { type Folder, DataSetFinder, type Membership, nameOf, type TableFolder, wholeOf } from './data_sets';
import { recognizeDates } from './partitions';
import { PartFactory } from './parts';

export interface ScanOptions {
  store: StoreAddress;
  /** Put before each path in reports. */
  label: string;
  filter?: string;
  recursive: boolean;
  limits: Limits;
}

/** A data set's entry while its parts are gathered. */
interface PendingDataSet {
  entry: Entry;
  /** The filter, unless it accepts the data set's own name and with that all of it. */
  filter?: names.NameTest;
  /** False for what may be only a folder of other kinds of files. */
  reportIfEmpty: boolean;
  emptyMessage: string;
}

/** The state of the directory walk at one file or folder. */
interface Walk {
  /** The parent folders, from the picked one down. */
  folders: Folder[];
  dataSet?: PendingDataSet;
}

export class Scanner {
  private readonly finder: DataSetFinder;
  private readonly parts: PartFactory;
  private readonly filter?: names.NameTest;
  private readonly entries: Entry[] = [];
  private readonly pending: PendingDataSet[] = [];
  private readonly seen = new Set<string>();
  /** By table, the folders whose live files have been taken. */
  private readonly tableFolders = new Map<string, string[]>();
  /** Links are followed last, so that a file is reported under its own path where the scan meets that too. */
  private readonly links: Array<() => Promise<void>> = [];
  private files = 0;

  constructor(
    private readonly store: Store,
    private readonly options: ScanOptions,
  ) {
    this.finder = new DataSetFinder(store);
    this.parts = new PartFactory(store);
    this.filter = names.compileFilter(options.filter);
  }

  async scan(paths: string[]): Promise<Entry[]> {
    for (const path of [...paths].sort()) await this.pick(path);
    for (const follow of this.links) await follow();
    for (const { entry, reportIfEmpty, emptyMessage } of this.pending) {
      entry.parts.sort((a, b) => names.compareText(a.relativePath, b.relativePath));
      if (entry.parts.length === 0 && reportIfEmpty) entry.problem ??= emptyMessage;
      if (entry.parts.length > 0 || entry.problem) this.entries.push(entry);
    }
    for (const { parts } of this.entries) recognizeDates(parts);
    return this.entries.sort((a, b) => names.compareText(a.path, b.path));
  }

  private async pick(given: string): Promise<void> {
    const path = names.tidyPath(given);
    const walk = { folders: [] };
    await this.recordingFailure(path, walk, async () => this.visit(path, await this.store.stat(path), walk));
  }

  private async visit(path: string, stat: FileStat, walk: Walk): Promise<void> {
    await (stat.folder ? this.visitFolder(path, stat, walk) : this.visitFile(path, stat, walk));
  }

  private async visitFolder(path: string, stat: FileStat, walk: Walk): Promise<void> {
    const loops = walk.folders.some((above) => names.contains(stat.realPath, above.stat.realPath));
    if (loops) return;
    const children = await this.store.list(path);
    const folder = await this.finder.folder(path, children);
    const { membership } = folder;
    if (membership?.table) return this.visitTable(folder, membership.table, membership, walk);

    // A folder with no segments is a data set of its own, also when it lies in another.
    let dataSet = membership?.segments.length ? walk.dataSet : undefined;
    if (!this.isNew(stat, dataSet, membership)) return;
    if (membership && !dataSet) {
      const isSubset = names.isPartition(membership.segments.at(-1) ?? '') || children.some(isGeneratedFile);
      if (folder.marker || isSubset) dataSet = this.startDataSet(folder, membership, walk);
    }
    const unrelated = new Set(membership?.includes === 'parts' ? children.filter(isUnrelated) : []);
    if (dataSet && unrelated.size > 0) dataSet.reportIfEmpty = false;
    const folders = [...walk.folders, folder];
    for (const child of children.sort((a, b) => names.compareText(a.name, b.name))) {
      await this.visitChild(folder, child, { folders, dataSet: unrelated.has(child) ? undefined : dataSet });
    }
  }

  /** A table's log names its files, so its folders are not walked. */
  private async visitTable(
    folder: Folder,
    table: TableFolder,
    membership: Membership,
    walk: Walk,
  ): Promise<void> {
    const taken = this.tableFolders.get(table.stat.location) ?? [];
    if (taken.some((above) => names.contains(above, folder.stat.realPath))) return;
    this.tableFolders.set(table.stat.location, [...taken, folder.stat.realPath]);
    const dataSet = this.startDataSet(folder, membership, walk);
    await this.recordingFailure(folder.path, { ...walk, dataSet }, async () => {
      for await (const [part, { location }] of this.parts.ofTable(table, membership)) {
        if (dataSet.filter?.(posix.basename(part.path)) === false) continue;
        dataSet.entry.parts.push(part);
        this.seen.add(location);
        this.countFile();
      }
    });
  }

  private async visitChild(parent: Folder, child: Child, walk: Walk): Promise<void> {
    if (!this.wants(child, walk)) return;
    const path = names.childPath(parent.path, child.name);
    await this.recordingFailure(path, walk, async () => {
      const stat = await this.store.stat(path);
      // A data set counts as a file of its folder, so it is found without recursion too.
      const shallow = stat.folder && !walk.dataSet && !this.options.recursive;
      if (shallow && !(await this.finder.folder(path)).marker) return;
      const isLink = stat.realPath !== names.childPath(parent.stat.realPath, child.name);
      if (!isLink) return this.visit(path, stat, walk);
      // Links between folders can multiply the paths without end.
      if (stat.folder) this.countFile();
      this.links.push(() => this.recordingFailure(path, walk, () => this.visit(path, stat, walk)));
    });
  }

  private wants({ name, folder, unreachable }: Child, { folders, dataSet }: Walk): boolean {
    if (names.isHidden(name)) return false;
    const deep = Boolean(dataSet) || this.options.recursive;
    if (!deep && folders.length > 1) return false;
    // A link that cannot be followed may stand for a folder full of files.
    if (folder || (deep && unreachable && (names.isPartition(name) || !/\.[a-z]\w*$/i.test(name))))
      return true;
    return dataSet ? (dataSet.filter ?? names.mayBePart)(name) : (this.filter ?? names.isParquet)(name);
  }

  private async visitFile(path: string, stat: FileStat, { folders, dataSet }: Walk): Promise<void> {
    const membership = await this.finder.membership(path, stat);
    const name = nameOf(path, stat);
    if (dataSet && !dataSet.filter && !(await this.parts.holdsRows(path, name, stat))) return;
    if (!this.isNew(stat, dataSet, membership)) return;
    const part = await this.parts.of(path, stat, membership);
    if (dataSet) {
      dataSet.entry.parts.push(part);
    } else {
      const whole = membership && wholeOf(stat, membership);
      const entry = { ...this.entryOf(path, name), location: stat.location, whole, parts: [part] };
      const anonymous = names.isGeneratedPart(name) || names.isPartition(membership?.segments.at(-2) ?? '');
      const named = membership && (membership.table || (anonymous && folders.length === 0));
      this.entries.push(
        named
          ? { ...entry, name: membership.name, dataSet: true, inTable: Boolean(membership.table) }
          : entry,
      );
    }
    this.countFile();
  }

  private startDataSet({ path, stat, marker }: Folder, membership: Membership, walk: Walk): PendingDataSet {
    const { name, table } = membership;
    const picked = walk.folders.length === 0;
    const filter = this.filter?.(name) ? undefined : this.filter;
    const whole = {
      location: stat.location,
      within: '',
      ...wholeOf(stat, membership),
      filter: filter && this.options.filter,
    };
    const entry = { ...this.entryOf(path, name), location: stat.location, whole, dataSet: true };
    const reportIfEmpty = picked || (!filter && (marker === 'name' || Boolean(table)));
    const advice =
      table || this.filter || marker === 'name'
        ? ''
        : ` Only Parquet was looked for. ${names.FOR_OTHER_FORMATS}`;
    const emptyMessage = filter
      ? 'No file of the data set matches the filter.'
      : `It holds no data files.${advice}`;
    const dataSet = { entry, filter, reportIfEmpty, emptyMessage };
    this.pending.push(dataSet);
    return dataSet;
  }

  private entryOf(path: string, name: string): Entry {
    const { store, label } = this.options;
    const shown = label && path ? `${label.replace(/\/$/, '')}/${path}` : label || path || name;
    return { store, path: shown, name, dataSet: false, parts: [] };
  }

  /** In a data set, a file that is linked into two partitions loads once for each. */
  private isNew({ location }: FileStat, dataSet?: PendingDataSet, membership?: Membership): boolean {
    const partitions = membership?.segments.filter(names.isPartition) ?? [];
    const key = dataSet ? [dataSet.entry.location, location, ...partitions].join('\0') : location;
    if (this.seen.has(key)) return false;
    this.seen.add(key).add(location);
    return true;
  }

  /** What cannot be read fails alone, or fails its data set, which would otherwise look complete. */
  private async recordingFailure(
    path: string,
    { folders, dataSet }: Walk,
    work: () => Promise<void>,
  ): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Problem) || error.kind === 'too_large' || error.kind === 'unavailable')
        throw error;
      const entry = this.entryOf(path, posix.basename(path));
      if (error.kind === 'forbidden' && folders.length === 0) {
        throw new Problem('forbidden', `${entry.path}: ${error.message}`);
      }
      if (dataSet) {
        const inside = entry.path.slice(dataSet.entry.path.length + 1);
        dataSet.entry.problem ??= inside ? `${inside}: ${error.message}` : error.message;
      } else {
        this.entries.push({ ...entry, problem: error.message });
        this.countFile();
      }
    }
  }

  private countFile(): void {
    const { files } = this.options.limits;
    if (++this.files <= files) return;
    const cause = `There are more than ${files.toLocaleString('en')} files, the limit for one run (limits.files).`;
    throw new Problem('too_large', `${cause} Pick fewer, or raise the limit.`);
  }
}

function isGeneratedFile({ name, folder }: Child): boolean {
  return !folder && names.isGeneratedPart(name);
}

function isUnrelated(child: Child): boolean {
  const partition = (child.folder || child.unreachable) && names.isPartition(child.name);
  return !partition && !isGeneratedFile(child) && !names.isHidden(child.name);
}
