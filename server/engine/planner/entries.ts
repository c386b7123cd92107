/** Finds the files and data sets that a request names. */
import { sep } from 'path';
import type { Limits } from '../../../common/limits';
import type { LoadRequest } from '../../../common/options';
import { type Diagnostic, Problem } from '../../../common/problem';
import { getOrCreate } from '../basics/collections';
import { uploadLocation } from '../ledger/file_records';
import type { Entry } from '../sources/entry';
import { addPassedOver, nonePassedOver, passedOverNotice } from '../sources/passed_over';
import { asSent, type Scan, withPaths } from '../sources/scan';
import type { SourceRef, SourceResolver } from '../sources/resolver';
import { locationOf } from '../stores/address';
import { isArchive, pathWithin } from '../stores/names';
import type { StoreAddress } from '../stores/store';
import type { Thread } from '../worker/pool';

/** The entries, each with the upload that it came from, and a notice of the files that were passed over. */
export type FoundEntries = Map<Entry, string | undefined> & { passedOver?: Diagnostic };

/** An entry that several sources lead to comes once. */
export async function findEntries(
  sources: SourceRef[],
  { read, filter, recursive = true }: LoadRequest,
  resolver: SourceResolver,
  limits: Limits,
  thread: Thread,
): Promise<FoundEntries> {
  const options = { filter, format: read?.format, recursive, limits };
  const found: FoundEntries = new Map();
  const passedOver = nonePassedOver();
  const add = (scan: Scan, upload?: string) => {
    for (const entry of scan.entries) found.set(entry, upload);
    addPassedOver(passedOver, scan.passedOver);
  };

  const byStore = new Map<string, { store: StoreAddress; label: string; path: string[] }>();
  for (const source of sources) {
    if (!('location' in source)) continue;
    const { store, label, path } = resolver.reach(source.location, source.root);
    getOrCreate(byStore, JSON.stringify(store), () => ({ store, label, path: [] })).path.push(path);
  }
  for (const picks of byStore.values()) {
    const scan = await thread.call('scan', { ...picks, ...options });
    add(resolver.anywhere ? withPaths(scan, (path) => fromHere(picks.store, path)) : scan);
  }

  for (const upload of new Set(sources.flatMap((source) => ('upload' in source ? [source.upload] : [])))) {
    const entry = await resolver.uploads.entry(upload);
    if (entry.problem || !isArchive(upload)) found.set(entry, upload);
    else {
      const scan = await thread.call('scan', { store: entry.store, label: '', path: upload, ...options });
      add(asSent(scan, entry, uploadLocation(entry.path)), upload);
    }
  }

  found.passedOver = passedOverNotice(passedOver, Boolean(filter));
  if (found.size > 0) return found;
  const { message = '', remedies } = found.passedOver ?? {};
  const cause = filter ? `No file matches the filter ${filter}.` : 'No file was found to read.';
  throw new Problem('not_found', { code: 'no_files', message: `${cause} ${message}`.trim(), remedies });
}

/** As `findEntries`. A link out of its root fails a run: only a refusal by the cluster is a reason to pause. */
export function findRunEntries(...input: Parameters<typeof findEntries>): Promise<FoundEntries> {
  return findEntries(...input).catch((error) => {
    throw error instanceof Problem && error.kind === 'forbidden'
      ? new Problem('invalid', error.message)
      : error;
  });
}

/** The command line shows paths as its user would type them. */
function fromHere(store: StoreAddress, path: string): string {
  if (store.kind === 'remote') return `${store.name}:${path}`;
  const whole = locationOf(store, path);
  return pathWithin(process.cwd(), whole, sep) || whole;
}
