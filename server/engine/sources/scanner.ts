/** Turns picked files, folders and archives into entries. */
import { posix } from 'path';
import { formatByName, type ReadOptions } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { checkInflation } from '../stores/inflation';
import * as names from '../stores/names';
import type { Child, FileStat, Store, StoreAddress } from '../stores/store';
import { archiveAt } from '../stores/zip/store';
import { type Folder, DataSetFinder, type Membership, nameOf, type TableFolder, wholeOf } from './data_sets';
import type { Entry } from './entry';
import { recognizeDates } from './partitions';
import { PartFactory } from './parts';
import { nonePassedOver, passOver } from './passed_over';
import { filterOfParts, finishDataSet, type PendingDataSet } from './pending_data_set';
import type { Scan } from './scan';
import { type FileSelection, selectionIn, selectionOf } from './selection';
import { filterOf, type Shard } from './shards';

export interface ScanOptions {
  store: StoreAddress;
  /** Put before each path in reports. */
  label: string;
  filter?: string;
  format?: ReadOptions['format'];
  recursive: boolean;
  /** See `PartFactory`. */
  keepRemoved?: boolean;
  /** An archive is a file like any other, as for a flow that moves it. */
  closedArchives?: boolean;
  limits: Limits;
}

/** The state of the directory walk at one file or folder. */
interface Walk {
  /** The parent folders, from the picked one down. */
  folders: Folder[];
  selection: FileSelection;
  inArchive?: boolean;
  dataSet?: PendingDataSet;
}

/** What macOS, Hadoop and Spark leave beside files. */
const BOOKKEEPING =
  /^(__MACOSX|\.DS_Store|\._.*|\..*\.crc|_SUCCESS|_(common_)?metadata|_(started|committed)_\d+)$/;

export class SourceScanner {
  private readonly finder: DataSetFinder;
  private readonly parts: PartFactory;
  private readonly selection: FileSelection;
  private readonly entries: Entry[] = [];
  private readonly pending: PendingDataSet[] = [];
  /** The data sets of shards, by their location. */
  private readonly splits = new Map<string, PendingDataSet>();
  private readonly seen = new Set<string>();
  /** By path, with whether taking every format would take it. */
  private readonly unwanted = new Map<string, boolean>();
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
    this.parts = new PartFactory(store, options.keepRemoved);
    this.selection = selectionOf(options.filter, options.format);
  }

  async scan(given: string[]): Promise<Scan> {
    const paths = given.map(names.tidyPath).sort();
    for (const path of paths) await this.pick(path);
    for (const follow of this.links) await follow();
    for (const dataSet of this.pending) {
      const { entry, isSplit } = dataSet;
      for (const { path } of finishDataSet(dataSet)) this.unwanted.set(path, false);
      if (isSplit && entry.whole && this.options.filter) entry.whole.filter = filterOfParts(entry);
      if (entry.parts.length > 0 || entry.problem) this.entries.push(entry);
    }
    for (const { parts } of this.entries) recognizeDates(parts);
    for (const path of paths) this.unwanted.delete(path);
    const passedOver = nonePassedOver();
    for (const [path, isReadable] of this.unwanted) passOver(passedOver, this.shown(path), isReadable);
    return { entries: this.entries.sort((a, b) => names.compareText(a.path, b.path)), passedOver };
  }

  private async pick(path: string): Promise<void> {
    const walk: Walk = { folders: [], selection: this.selection };
    await this.recordingFailure(path, walk, async () => {
      const stat = await this.store.stat(path);
      await this.visit(path, stat, await this.enterArchive(posix.dirname(path), walk));
    });
  }

  private async visit(path: string, stat: FileStat, walk: Walk): Promise<void> {
    if (stat.folder) return this.visitFolder(path, stat, walk);
    if (!names.isArchive(path) || walk.inArchive || this.options.closedArchives)
      return this.visitFile(path, stat, walk);
    await this.visitFolder(path, stat, await this.enterArchive(path, walk));
  }

  /** The same walk, unless `path` is an archive or lies in one. */
  private async enterArchive(path: string, walk: Walk): Promise<Walk> {
    const archive = await archiveAt(this.store, path);
    if (!archive) return walk;
    const { filter, format, limits } = this.options;
    checkInflation(archive.stat.bytes, archive.bytes, limits);
    return { ...walk, inArchive: true, selection: selectionIn(posix.basename(archive.path), filter, format) };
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
    if (dataSet && unrelated.size > 0) dataSet.ifEmpty = undefined;
    const folders = [...walk.folders, folder];
    for (const child of children.sort((a, b) => names.compareText(a.name, b.name))) {
      await this.visitChild(folder, child, {
        ...walk,
        folders,
        dataSet: unrelated.has(child) ? undefined : dataSet,
      });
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
        if (dataSet.filter?.(posix.basename(part.path)) === false) {
          if (!part.read?.delta?.empty) this.unwanted.set(part.path, true);
          continue;
        }
        dataSet.entry.parts.push(part);
        this.seen.add(location);
        this.countFile();
      }
    });
  }

  private async visitChild(parent: Folder, child: Child, walk: Walk): Promise<void> {
    const path = names.childPath(parent.path, child.name);
    const deep = Boolean(walk.dataSet || walk.inArchive) || this.options.recursive;
    if (!deep && walk.folders.length > 1) return;
    if (names.isHidden(child.name)) {
      // All of an archive counts, since a flow may delete it.
      const mayHoldData = walk.inArchive
        ? !BOOKKEEPING.test(child.name)
        : child.name[0] === '_' && formatByName(child.name);
      if (mayHoldData) this.unwanted.set(path, false);
      return;
    }
    if (!this.wants(child, walk, deep)) {
      this.unwanted.set(path, !walk.selection.all);
      return;
    }
    await this.recordingFailure(path, walk, async () => {
      const stat = await this.store.stat(path);
      // A data set counts as a file of its folder, so it is found without recursion too.
      if (stat.folder && !deep && !(await this.finder.folder(path)).marker) return;
      const isLink = stat.realPath !== names.childPath(parent.stat.realPath, child.name);
      if (!isLink) return this.visit(path, stat, walk);
      // Links between folders can multiply the paths without end.
      if (stat.folder) this.countFile();
      this.links.push(() => this.recordingFailure(path, walk, () => this.visit(path, stat, walk)));
    });
  }

  private wants(
    { name, folder, unreachable }: Child,
    { dataSet, selection, inArchive }: Walk,
    deep: boolean,
  ): boolean {
    // A link that cannot be followed may stand for a folder full of files.
    if (folder || (deep && unreachable && (names.isPartition(name) || !/\.[a-z]\w*$/i.test(name))))
      return true;
    if (names.isArchive(name) && (dataSet || inArchive)) return false;
    if (!dataSet) return (selection.test ?? names.isParquet)(name);
    return (dataSet.filter ?? names.mayBePart)(name) || Boolean(dataSet.otherwise?.(name));
  }

  private async visitFile(path: string, stat: FileStat, { folders, dataSet }: Walk): Promise<void> {
    const membership = await this.finder.membership(path, stat);
    const name = nameOf(path, stat);
    const mayBeOther = dataSet && !dataSet.filter && names.mayBePart(name);
    if (mayBeOther && !(await this.parts.holdsRows(path, name, stat))) {
      if (stat.bytes > 0) this.unwanted.set(path, false);
      return;
    }
    if (!this.isNew(stat, dataSet, membership)) return;
    const part = await this.parts.of(path, stat, membership);
    const { shard } = membership ?? {};
    const parent = folders.at(-1);
    if (dataSet) {
      dataSet.entry.parts.push(part);
    } else if (membership && shard && parent && part.relativePath === name) {
      this.splitOf(parent, membership.name, shard).entry.parts.push(part);
    } else {
      const whole = membership && wholeOf(stat, membership);
      const entry = { ...this.entryOf(path, name), location: stat.location, whole, parts: [part] };
      const anonymous = names.isGeneratedPart(name) || names.isPartition(membership?.segments.at(-2) ?? '');
      const named = membership && (membership.table || shard || (anonymous && folders.length === 0));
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
    const { pattern, test, all } = walk.selection;
    const filter = all || test?.(name) ? undefined : test;
    const whole = {
      location: stat.location,
      within: '',
      ...wholeOf(stat, membership),
      filter: filter && pattern,
    };
    const entry = { ...this.entryOf(path, name), location: stat.location, whole, dataSet: true };
    const isExpected = walk.folders.length === 0 || (!filter && (marker === 'name' || Boolean(table)));
    const message = filter ? 'No file of the data set matches the filter.' : 'It holds no data files.';
    const dataSet = {
      entry,
      filter,
      otherwise: all && !table ? test : undefined,
      ifEmpty: isExpected ? message : undefined,
    };
    this.pending.push(dataSet);
    return dataSet;
  }

  private splitOf({ path, stat }: Folder, name: string, shard: Shard): PendingDataSet {
    const pattern = `${shard.split}-*${shard.ending}`;
    const location = `${stat.location}/${pattern}`;
    const known = this.splits.get(location);
    if (known) return known;
    const whole = { location: stat.location, within: '', filter: filterOf(shard) };
    const entry = { ...this.entryOf(names.childPath(path, pattern), name), location, whole, dataSet: true };
    const split = { entry, isSplit: true };
    this.splits.set(location, split);
    this.pending.push(split);
    return split;
  }

  private shown(path: string): string {
    const { label } = this.options;
    return label && path ? `${label.replace(/\/$/, '')}/${path}` : label || path;
  }

  private entryOf(path: string, name: string): Entry {
    return { store: this.options.store, path: this.shown(path) || name, name, dataSet: false, parts: [] };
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
