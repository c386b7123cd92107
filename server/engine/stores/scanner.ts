/** Turns picked files and folders into entries. */
import { posix } from 'path';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { type LiveFiles, liveFiles } from './delta/table';
import type { Constant, Entry, Part } from './entry';
import { type Folder, Layout, type Membership, nameOf, type Table } from './layout';
import * as names from './names';
import { partitionValues, recognizeDates } from './partitions';
import type { Child, Place, Store, StoreAddress } from './store';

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
}

/** How the walk came to a file or folder. */
interface Route {
  /** The folders walked through. There are none before what was picked. */
  folders: Folder[];
  group?: Group;
}

export class Scanner {
  private readonly layout: Layout;
  private readonly filter?: names.NameTest;
  private readonly entries: Entry[] = [];
  private readonly groups: Group[] = [];
  private readonly tables = new Map<string, Promise<LiveFiles>>();
  private readonly seen = new Set<string>();
  /** Links are followed last, so that a file is reported under its own path where the scan meets that too. */
  private readonly links: Array<() => Promise<void>> = [];
  private files = 0;

  constructor(
    private readonly store: Store,
    private readonly options: ScanOptions,
  ) {
    this.layout = new Layout(store);
    this.filter = names.compileFilter(options.filter);
  }

  async scan(paths: string[]): Promise<Entry[]> {
    for (const path of [...paths].sort()) await this.pick(path);
    for (const follow of this.links) await follow();
    for (const { entry, filter, expected } of this.groups) {
      entry.parts.sort((a, b) => names.compareText(a.relativePath, b.relativePath));
      if (entry.parts.length === 0 && expected) {
        entry.problem ??= filter ? 'No file of the data set matches the filter.' : 'It holds no data files.';
      }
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

  private async visit(path: string, place: Place, route: Route): Promise<void> {
    await (place.folder ? this.visitFolder(path, place, route) : this.visitFile(path, place, route));
  }

  private async visitFolder(path: string, place: Place, route: Route): Promise<void> {
    const loops = route.folders.some((above) => contains(place.realPath, above.place.realPath));
    if (loops) return;
    const children = await this.store.list(path);
    const folder = await this.layout.folder(path, children);
    const { membership, mark } = folder;
    const picked = route.folders.length === 0;
    const piece = names.isPartition(membership?.trail.at(-1) ?? '') || children.some(isGeneratedFile);
    const whole = Boolean(mark || (membership && (piece || membership.table)));
    if (!picked && !whole && !route.group && !this.options.recursive) return;

    // A folder with an empty trail is a data set of its own, also when it lies in another.
    const outer = membership?.trail.length && !membership.table ? route.group : undefined;
    if (!this.isNew(place, outer, membership)) return;
    const group = outer ?? (membership && whole ? this.startGroup(folder, membership, picked) : undefined);
    if (group && membership?.table) {
      const { table } = membership;
      return this.attempt(path, { ...route, group }, () => this.addTable(table, membership, group));
    }
    // Beside a mere hint of a data set there may be other things, so the hint alone promises no parts.
    if (group && membership?.claims === 'parts' && children.some(isOtherThing)) group.expected = false;
    const folders = [...route.folders, folder];
    for (const child of children.sort((a, b) => names.compareText(a.name, b.name))) {
      const claimed = membership?.claims !== 'parts' || !isOtherThing(child);
      await this.visitChild(folder, child, { folders, group: claimed ? group : undefined });
    }
  }

  private async visitChild(parent: Folder, child: Child, route: Route): Promise<void> {
    if (!this.wants(child, route)) return;
    const path = names.childPath(parent.path, child.name);
    await this.attempt(path, route, async () => {
      const place = await this.store.stat(path);
      const isLink = place.realPath !== names.childPath(parent.place.realPath, child.name);
      if (!isLink) return this.visit(path, place, route);
      // Links between folders can multiply the ways through them without end.
      if (place.folder) this.count();
      this.links.push(() => this.attempt(path, route, () => this.visit(path, place, route)));
    });
  }

  private wants({ name, folder, unreachable }: Child, { folders, group }: Route): boolean {
    if (names.isHidden(name)) return false;
    const mayBeFolder = folder || (unreachable && (names.isPartition(name) || !/\.[a-z]\w*$/i.test(name)));
    if (mayBeFolder) return Boolean(group) || this.options.recursive || folders.length === 1;
    return group ? (group.filter ?? mayBePart)(name) : (this.filter ?? names.isParquet)(name);
  }

  private async visitFile(path: string, place: Place, { folders, group }: Route): Promise<void> {
    const membership = await this.layout.membership(path, place);
    const name = nameOf(path, place);
    if (group && !group.filter && !(await this.holdsRows(path, place))) return;
    if (!this.isNew(place, group, membership)) return;
    const part = await this.partOf(path, place, membership);
    if (group) {
      group.entry.parts.push(part);
    } else {
      const entry = { ...this.entryOf(path, name), location: place.location, parts: [part] };
      const anonymous = names.isGeneratedPart(name) || names.isPartition(membership?.trail.at(-2) ?? '');
      const named = membership && (membership.table || (anonymous && folders.length === 0));
      this.entries.push(named ? { ...entry, name: membership.name, dataSet: true } : entry);
    }
    this.count();
  }

  private async holdsRows(path: string, place: Place): Promise<boolean> {
    const name = nameOf(path, place);
    if (names.isPart(name)) return place.bytes > 0 || !names.isBarePart(name);
    // Only its content tells a part named `data` from a `README`.
    const file = await this.store.open(path);
    const start = await file.read(0, Math.min(file.size, 4)).finally(() => file.close());
    return /^PAR[1E]$/.test(Buffer.from(start).toString());
  }

  private async partOf(path: string, place: Place, membership?: Membership): Promise<Part> {
    const { trail = [], table } = membership ?? {};
    if (!table) return part(path, place, trail, partitionValues(trail.slice(0, -1)));
    const constants = (await this.liveFiles(table)).get(trail.slice(table.trail.length).join('/'));
    if (constants) return part(path, place, trail, [...partitionValues(table.trail), ...constants]);
    const cause = 'It lies in a Delta table that has removed it, or never added it.';
    throw new Problem('bad_source', `${cause} To load it anyway, copy it out of the table's folder.`);
  }

  private async addTable(table: Table, membership: Membership, { entry, filter }: Group): Promise<void> {
    const folder = membership.trail.slice(table.trail.length).join('/');
    for (const file of (await this.liveFiles(table)).keys()) {
      if (!contains(folder, file) || filter?.(posix.basename(file)) === false) continue;
      const path = names.childPath(table.path, file);
      const place = await this.store.stat(path).catch((error: Problem) => {
        throw new Problem('bad_source', `The Delta log lists ${file}. ${error.message}`);
      });
      const trail = [...table.trail, ...file.split('/')];
      entry.parts.push(await this.partOf(path, place, { ...membership, trail }));
      this.seen.add(place.location);
      this.count();
    }
  }

  private liveFiles({ format, path, place }: Table): Promise<LiveFiles> {
    if (format !== 'Delta') {
      const cause = `${format} tables are not supported, and their files may hold deleted rows.`;
      throw new Problem('bad_source', `${cause} Export the table as Parquet.`);
    }
    const files = this.tables.get(path) ?? liveFiles(this.store, path, place.location);
    this.tables.set(path, files);
    return files;
  }

  private startGroup({ path, place, mark }: Folder, { name, table }: Membership, picked: boolean): Group {
    const filter = this.filter?.(name) ? undefined : this.filter;
    const entry = { ...this.entryOf(path, name), location: place.location, dataSet: true };
    const group = { entry, filter, expected: picked || (!filter && (mark === 'name' || Boolean(table))) };
    this.groups.push(group);
    return group;
  }

  private entryOf(path: string, name: string): Entry {
    const { store, label } = this.options;
    const shown = label && path ? `${label.replace(/\/$/, '')}/${path}` : label || path || name;
    return { store, path: shown, name, dataSet: false, parts: [] };
  }

  /** In a data set, one file linked into two partitions is two lots of rows. */
  private isNew({ location }: Place, group?: Group, membership?: Membership): boolean {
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
      if (!(error instanceof Problem) || error.kind === 'too_large') throw error;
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

function part(
  path: string,
  { bytes, modifiedAt, stamp }: Place,
  trail: string[],
  constants: Constant[],
): Part {
  return { path, bytes, modifiedAt, stamp, relativePath: trail.join('/'), constants };
}

function contains(folder: string, path: string): boolean {
  return !folder || `${path}/`.startsWith(`${folder}/`);
}

function mayBePart(name: string): boolean {
  return names.isPart(name) || !name.includes('.');
}

function isGeneratedFile({ name, folder }: Child): boolean {
  return !folder && names.isGeneratedPart(name);
}

function isOtherThing(child: Child): boolean {
  const partition = (child.folder || child.unreachable) && names.isPartition(child.name);
  return !partition && !isGeneratedFile(child) && !names.isHidden(child.name);
}
