/** Turns picked files and folders into entries. */
import { posix } from 'path';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import type { Entry } from './entry';
import * as names from '../stores/names';
import type { Child, FileStat, Store, StoreAddress } from '../stores/store';
import { type Folder, DataSetFinder, type Membership, nameOf, type Table, wholeOf } from './data_sets';
import { recognizeDates } from './partitions';
import { Parts } from './parts';

export interface ScanOptions {
  store: StoreAddress;
  /** Put before each path in reports. */
  label: string;
  filter?: string;
  recursive: boolean;
  limits: Limits;
}

/** A data set's entry while its parts are gathered. */
interface Group {
  entry: Entry;
  /** The filter, unless it accepts the data set's own name and with that all of it. */
  filter?: names.NameTest;
  /** Having no parts is then worth a report. Otherwise it is just a folder of other kinds of files. */
  expected: boolean;
  /** What that report says. */
  ifEmpty: string;
}

/** How the walk came to a file or folder. */
interface Route {
  /** The folders walked through. There are none before what was picked. */
  folders: Folder[];
  group?: Group;
}

export class Scanner {
  private readonly layout: DataSetFinder;
  private readonly parts: Parts;
  private readonly filter?: names.NameTest;
  private readonly entries: Entry[] = [];
  private readonly groups: Group[] = [];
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
    this.layout = new DataSetFinder(store);
    this.parts = new Parts(store);
    this.filter = names.compileFilter(options.filter);
  }

  async scan(paths: string[]): Promise<Entry[]> {
    for (const path of [...paths].sort()) await this.pick(path);
    for (const follow of this.links) await follow();
    for (const { entry, expected, ifEmpty } of this.groups) {
      entry.parts.sort((a, b) => names.compareText(a.relativePath, b.relativePath));
      if (entry.parts.length === 0 && expected) entry.problem ??= ifEmpty;
      if (entry.parts.length > 0 || entry.problem) this.entries.push(entry);
    }
    for (const { parts } of this.entries) recognizeDates(parts);
    return this.entries.sort((a, b) => names.compareText(a.path, b.path));
  }

  private async pick(given: string): Promise<void> {
    const path = names.tidyPath(given);
    const route = { folders: [] };
    await this.attempt(path, route, async () => this.visit(path, await this.store.stat(path), route));
  }

  private async visit(path: string, place: FileStat, route: Route): Promise<void> {
    await (place.folder ? this.visitFolder(path, place, route) : this.visitFile(path, place, route));
  }

  private async visitFolder(path: string, place: FileStat, route: Route): Promise<void> {
    const loops = route.folders.some((above) => names.contains(place.realPath, above.place.realPath));
    if (loops) return;
    const children = await this.store.list(path);
    const folder = await this.layout.folder(path, children);
    const { membership } = folder;
    if (membership?.table) return this.visitTable(folder, membership.table, membership, route);

    // A folder with an empty trail is a data set of its own, also when it lies in another.
    let group = membership?.trail.length ? route.group : undefined;
    if (!this.isNew(place, group, membership)) return;
    if (membership && !group) {
      const piece = names.isPartition(membership.trail.at(-1) ?? '') || children.some(isGeneratedFile);
      if (folder.mark || piece) group = this.startGroup(folder, membership, route);
    }
    const others = new Set(membership?.claims === 'parts' ? children.filter(isOtherThing) : []);
    if (group && others.size > 0) group.expected = false;
    const folders = [...route.folders, folder];
    for (const child of children.sort((a, b) => names.compareText(a.name, b.name))) {
      await this.visitChild(folder, child, { folders, group: others.has(child) ? undefined : group });
    }
  }

  /** A table's log names its files, so its folders are not walked. */
  private async visitTable(
    folder: Folder,
    table: Table,
    membership: Membership,
    route: Route,
  ): Promise<void> {
    const taken = this.tableFolders.get(table.place.location) ?? [];
    if (taken.some((above) => names.contains(above, folder.place.realPath))) return;
    this.tableFolders.set(table.place.location, [...taken, folder.place.realPath]);
    const group = this.startGroup(folder, membership, route);
    await this.attempt(folder.path, { ...route, group }, async () => {
      for await (const [part, { location }] of this.parts.ofTable(table, membership)) {
        if (group.filter?.(posix.basename(part.path)) === false) continue;
        group.entry.parts.push(part);
        this.seen.add(location);
        this.count();
      }
    });
  }

  private async visitChild(parent: Folder, child: Child, route: Route): Promise<void> {
    if (!this.wants(child, route)) return;
    const path = names.childPath(parent.path, child.name);
    await this.attempt(path, route, async () => {
      const place = await this.store.stat(path);
      // A data set counts as a file of its folder, so it is found without recursion too.
      const shallow = place.folder && !route.group && !this.options.recursive;
      if (shallow && !(await this.layout.folder(path)).mark) return;
      const isLink = place.realPath !== names.childPath(parent.place.realPath, child.name);
      if (!isLink) return this.visit(path, place, route);
      // Links between folders can multiply the ways through them without end.
      if (place.folder) this.count();
      this.links.push(() => this.attempt(path, route, () => this.visit(path, place, route)));
    });
  }

  private wants({ name, folder, unreachable }: Child, { folders, group }: Route): boolean {
    if (names.isHidden(name)) return false;
    const deep = Boolean(group) || this.options.recursive;
    if (!deep && folders.length > 1) return false;
    // A link that cannot be followed may stand for a folder full of files.
    if (folder || (deep && unreachable && (names.isPartition(name) || !/\.[a-z]\w*$/i.test(name))))
      return true;
    return group ? (group.filter ?? names.mayBePart)(name) : (this.filter ?? names.isParquet)(name);
  }

  private async visitFile(path: string, place: FileStat, { folders, group }: Route): Promise<void> {
    const membership = await this.layout.membership(path, place);
    const name = nameOf(path, place);
    if (group && !group.filter && !(await this.parts.holdsRows(path, name, place))) return;
    if (!this.isNew(place, group, membership)) return;
    const part = await this.parts.of(path, place, membership);
    if (group) {
      group.entry.parts.push(part);
    } else {
      const whole = membership && wholeOf(place, membership);
      const entry = { ...this.entryOf(path, name), location: place.location, whole, parts: [part] };
      const anonymous = names.isGeneratedPart(name) || names.isPartition(membership?.trail.at(-2) ?? '');
      const named = membership && (membership.table || (anonymous && folders.length === 0));
      this.entries.push(
        named
          ? { ...entry, name: membership.name, dataSet: true, inTable: Boolean(membership.table) }
          : entry,
      );
    }
    this.count();
  }

  private startGroup({ path, place, mark }: Folder, membership: Membership, route: Route): Group {
    const { name, table } = membership;
    const picked = route.folders.length === 0;
    const filter = this.filter?.(name) ? undefined : this.filter;
    const whole = {
      location: place.location,
      within: '',
      ...wholeOf(place, membership),
      filter: filter && this.options.filter,
    };
    const entry = { ...this.entryOf(path, name), location: place.location, whole, dataSet: true };
    const expected = picked || (!filter && (mark === 'name' || Boolean(table)));
    const advice =
      table || this.filter || mark === 'name'
        ? ''
        : ` Only Parquet was looked for. ${names.FOR_OTHER_FORMATS}`;
    const ifEmpty = filter
      ? 'No file of the data set matches the filter.'
      : `It holds no data files.${advice}`;
    const group = { entry, filter, expected, ifEmpty };
    this.groups.push(group);
    return group;
  }

  private entryOf(path: string, name: string): Entry {
    const { store, label } = this.options;
    const shown = label && path ? `${label.replace(/\/$/, '')}/${path}` : label || path || name;
    return { store, path: shown, name, dataSet: false, parts: [] };
  }

  /** In a data set, one file linked into two partitions is two lots of rows. */
  private isNew({ location }: FileStat, group?: Group, membership?: Membership): boolean {
    const partitions = membership?.trail.filter(names.isPartition) ?? [];
    const key = group ? [group.entry.location, location, ...partitions].join('\0') : location;
    if (this.seen.has(key)) return false;
    this.seen.add(key).add(location);
    return true;
  }

  /** What cannot be read fails alone, or fails its data set, which would otherwise look complete. */
  private async attempt(path: string, { folders, group }: Route, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Problem) || error.kind === 'too_large' || error.kind === 'unavailable')
        throw error;
      const entry = this.entryOf(path, posix.basename(path));
      if (error.kind === 'forbidden' && folders.length === 0) {
        throw new Problem('forbidden', `${entry.path}: ${error.message}`);
      }
      if (group) {
        const inside = entry.path.slice(group.entry.path.length + 1);
        group.entry.problem ??= inside ? `${inside}: ${error.message}` : error.message;
      } else {
        this.entries.push({ ...entry, problem: error.message });
        this.count();
      }
    }
  }

  private count(): void {
    const { files } = this.options.limits;
    if (++this.files <= files) return;
    const cause = `There are more than ${files.toLocaleString('en')} files, the limit for one run (limits.files).`;
    throw new Problem('too_large', `${cause} Pick fewer, or raise the limit.`);
  }
}

function isGeneratedFile({ name, folder }: Child): boolean {
  return !folder && names.isGeneratedPart(name);
}

function isOtherThing(child: Child): boolean {
  const partition = (child.folder || child.unreachable) && names.isPartition(child.name);
  return !partition && !isGeneratedFile(child) && !names.isHidden(child.name);
}
