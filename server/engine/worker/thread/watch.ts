/** Jobs that look at a watched folder. They read no file's content. */
import { posix } from 'path';
import type { FolderSource } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { bytesOf, millisecondsOf } from '../../../../common/units';
import { openStore, surveyStore } from '../../stores';
import { hasRealFolders, locationOf, originOf } from '../../stores/address';
import type { Entry } from '../../sources/entry';
import { VisitedStore, type Visits } from '../../stores/local/visits';
import { withArchives } from '../../stores/zip/store';
import { childPath, compileFilter, isDraft, isHidden } from '../../stores/names';
import { notAFolder, unlessMissing, unlessRefused } from '../../stores/problems';
import { partStamps } from '../../sources/parts';
import { nonePassedOver, passOver, type PassedOver } from '../../sources/passed_over';
import { SourceScanner, type ScanOptions } from '../../sources/scanner';
import type { FileFacts, Folder, FileStat } from '../../stores/store';

export interface SeenFile extends FileFacts {
  /** From the watched folder. */
  path: string;
  location: string;
}

export interface WatchListing {
  files: SeenFile[];
  /** Sub-folders that could not be read. */
  problems: string[];
  passedOver: PassedOver;
  /** Of a local folder. Unset while a file waits to be old enough, since time alone then changes the listing. */
  visits?: Visits;
}

export { fingerprintOf } from '../../stores/local/visits';

const isTooYoung = ({ minAge }: FolderSource, { modifiedAt }: FileStat) =>
  minAge !== undefined && Math.max(Date.now() - modifiedAt, 0) < millisecondsOf(minAge);

function withinLimits({ maxAge, minSize, maxSize }: FolderSource, { bytes, modifiedAt }: FileStat): boolean {
  return (
    (maxAge === undefined || Date.now() - modifiedAt <= millisecondsOf(maxAge)) &&
    (minSize === undefined || bytes >= bytesOf(minSize)) &&
    (maxSize === undefined || bytes <= bytesOf(maxSize))
  );
}

/** Unset for a folder that is not there. */
export async function locate({ store, path }: Folder): Promise<string | undefined> {
  const place = await openStore(store).stat(path).catch(unlessMissing);
  if (place && !place.folder) throw notAFolder();
  return place?.location ?? (hasRealFolders(store) ? undefined : locationOf(store, path));
}

/** An entry for each of these paths that is still a file. */
export async function scanFiles(options: ScanOptions, paths: string[]): Promise<Entry[]> {
  const store = surveyStore(options.store);
  const [files, unreadable]: [string[], Entry[]] = [[], []];
  for (const path of paths) {
    try {
      if (!(await store.stat(path)).folder) files.push(path);
    } catch (error) {
      if (!(error instanceof Problem) || error.kind === 'unavailable') throw error;
      const entry = { store: options.store, path, name: posix.basename(path), dataSet: false, parts: [] };
      if (error.kind !== 'not_found') unreadable.push({ ...entry, problem: error.message });
    }
  }
  return [
    ...unreadable,
    ...(await new SourceScanner(store, { ...options, closedArchives: true }).scan(files)).entries,
  ];
}

/** `outputs` are the folders that the flow writes to, where it must not find its own work. */
export async function look(
  top: Folder,
  source: FolderSource,
  outputs: Folder[],
  limit: number,
): Promise<WatchListing> {
  const local = top.store.kind === 'local' ? new VisitedStore(top.store.directory) : undefined;
  const store = local ? withArchives(local) : surveyStore(top.store);
  let waitsForAge = false;
  const [fileFilter, pathFilter] = [source.fileFilter, source.pathFilter].map(compileFilter);
  const near = outputs.filter(({ store }) => originOf(locationOf(store)) === originOf(locationOf(top.store)));
  const met = new Set(await Promise.all(near.map((folder) => locate(folder).catch(unlessRefused))));
  const result: WatchListing = { files: [], problems: [], passedOver: nonePassedOver() };
  /** Links wait for the end, so that a file is found under its own path where the walk meets that too. */
  const links: Array<[string, FileStat]> = [];

  const stampOf = partStamps(store);

  async function visit(path: string, place: FileStat): Promise<void> {
    if (met.has(place.location)) return;
    met.add(place.location);
    if (place.folder) return walk(path, place).catch((error) => note(path, error));
    if (isTooYoung(source, place)) return void (waitsForAge = true);
    if (!withinLimits(source, place)) return;
    const { bytes, modifiedAt, location } = place;
    const stamp = await stampOf(posix.join(top.path, path), place);
    if (result.files.push({ path, bytes, modifiedAt, stamp, location }) <= limit) return;
    throw new Problem(
      'too_large',
      `The folder has more than ${limit} files, which is the limit (limits.files).`,
    );
  }

  async function walk(folder: string, { realPath }: FileStat): Promise<void> {
    const takesFiles = folder === '' || pathFilter?.(folder) !== false;
    for (const child of await store.list(posix.join(top.path, folder))) {
      const wanted = child.folder ? source.recursive : takesFiles && fileFilter?.(child.name);
      const hidden = isDraft(child.name) || (isHidden(child.name) && !source.hiddenFiles);
      const path = childPath(folder, child.name);
      if (!wanted && !hidden && !child.folder && takesFiles) passOver(result.passedOver, path);
      if (!wanted || hidden) continue;
      const place = await store.stat(posix.join(top.path, path)).catch((error) => note(path, error));
      if (place?.realPath === childPath(realPath, child.name)) await visit(path, place);
      else if (place) links.push([path, place]);
    }
  }

  /** What has gone since it was listed is no fault. */
  function note(path: string, error: unknown): undefined {
    if (!(error instanceof Problem) || error.kind === 'too_large' || error.kind === 'unavailable')
      throw error;
    if (error.kind !== 'not_found') result.problems.push(`${path}: ${error.message}`);
  }

  const place = await store.stat(top.path).catch(hasRealFolders(top.store) ? undefined : unlessMissing);
  if (!place) return result;
  met.add(place.location);
  await walk('', place);
  for (const [path, target] of links) await visit(path, target);
  return { ...result, visits: waitsForAge ? undefined : local?.visits };
}
