/** Reads and writes the records of paths. */
import { basename, dirname } from 'path';
import { digest } from '../basics/digest';
import { locationUnder } from '../stores/address';
import type { Ledger, Versioned } from './ledger';
import { recordId, type FileRecord, type Version } from './records';

export type RecordedFile = Versioned<FileRecord>;

/** A path that is used for ever, as by a daily export, forgets its oldest contents. */
const MOST_VERSIONS = 1000;

/** As Spark, Hadoop and Hive name the files of one output, all of which the next output replaces. */
const PART_NAME = /^(part[-_.]([mr]-)?\d|\d{6}_\d)/i;

/** Where a part lies, and its set. `location` is that of the data set if `relativePath` is not empty. */
export function placeOf(location: string, relativePath: string): { location: string; set?: string } {
  if (relativePath) return { location: locationUnder(location, relativePath), set: location };
  const inFolder = basename(location) !== location && PART_NAME.test(basename(location));
  return { location, set: inFolder ? dirname(location) : undefined };
}

/** An upload is known by its name. */
export const uploadLocation = (name: string) => `upload:${name}`;

export async function readFile(ledger: Ledger, location: string): Promise<RecordedFile> {
  const id = recordId.file(location);
  const record: FileRecord = { kind: 'file', location, versions: [], sets: [], heads: [], runs: [] };
  return (await ledger.read<FileRecord>(id)) ?? { id, record };
}

/** The files that have been loaded as members of a set, or as sheets of a workbook, as of now. */
export const filesOfSet = (ledger: Ledger, set: string) =>
  ledger.all<FileRecord>('file', 'sets', digest(set));

/** False when someone else has written the record since it was read. */
export function saveFile(ledger: Ledger, file: RecordedFile): Promise<boolean> {
  const { record } = file;
  record.versions = record.versions.slice(-MOST_VERSIONS);
  const all = (valueOf: (version: Version) => string | undefined) => [
    ...new Set(record.versions.flatMap((version) => valueOf(version) ?? [])),
  ];
  record.sets = [...all(({ set }) => set), ...all(({ workbook }) => workbook)].map((set) => digest(set));
  record.heads = all(({ text }) => text?.head);
  record.runs = all(({ keptBy }) => keptBy);
  return ledger.tryWrite(file);
}

/** Applies `change` to each version of a stored file, again if another writer gets in between. */
export async function changeVersions(
  ledger: Ledger,
  id: string,
  change: (version: Version, at: number, all: Version[]) => void,
): Promise<void> {
  for (;;) {
    const file = await ledger.read<FileRecord>(id);
    if (!file) return;
    const before = JSON.stringify(file.record);
    file.record.versions.forEach(change);
    if (JSON.stringify(file.record) === before || (await saveFile(ledger, file))) return;
  }
}

/** The next file at the path is then simply new: it is not held, and replaces no rows. */
export function markDeparted(version: Version): void {
  version.departed = true;
  delete version.set;
}

/** The versions that may have rows in an index: those of its names, and those of other loads, whose name it may once have had. */
export function versionsIn({ versions }: FileRecord, names: string[]): Version[] {
  const own = versions.filter((version) => names.includes(version.index));
  return versions.filter(
    (version) => names.includes(version.index) || !own.some((each) => isSameLoad(each, version)),
  );
}

/** Their rows have the same ids. So have those of a text and of what it grows to, or is compressed to. */
export const isSameLoad = (a: Version, b: Version) => a.identity === b.identity && a.idField === b.idField;

/** They are also the same bytes, under whichever name of an index. */
export const isSameContent = (a: Version, b: Version) => isSameLoad(a, b) && a.hash === b.hash;

/**
 * They also went to the same name, so a file record holds only one of them. Each name has its own, since an alias can
 * move to another index. A change to one is made to those of all names that lead to the same index at that time.
 */
export const isSameVersion = (a: Version, b: Version) => a.index === b.index && isSameContent(a, b);
