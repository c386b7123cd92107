/** Finds the files and data sets that a request names. */
import { sep } from 'path';
import { defaultFileFilter } from '../../../common/flow_defaults';
import type { Limits } from '../../../common/limits';
import type { LoadRequest } from '../../../common/options';
import { Problem } from '../../../common/problem';
import type { Entry } from '../sources/entry';
import type { SourceRef, SourceResolver } from '../sources/resolver';
import { locationOf } from '../stores/address';
import { FOR_OTHER_FORMATS, pathWithin } from '../stores/names';
import type { StoreAddress } from '../stores/store';
import type { Thread } from '../worker/pool';

/** The entries at these places, each once, with the upload that each came from. */
export async function findEntries(
  places: SourceRef[],
  request: LoadRequest,
  resolver: SourceResolver,
  limits: Limits,
  thread: Thread,
): Promise<Map<Entry, string | undefined>> {
  const { read, recursive = true } = request;
  const isOther = read?.format !== undefined && read.format !== 'parquet';
  const filter = request.filter || (isOther ? defaultFileFilter(read) : undefined);
  const entries = new Map<Entry, string | undefined>();
  const byStore = new Map<string, { store: StoreAddress; label: string; path: string[] }>();
  for (const place of places) {
    if (!('location' in place)) continue;
    const { store, label, path } = resolver.reach(place.location, place.root);
    const key = JSON.stringify(store);
    if (!byStore.has(key)) byStore.set(key, { store, label, path: [] });
    byStore.get(key)?.path.push(path);
  }
  for (const picks of byStore.values()) {
    for (const entry of await thread.call('scan', {
      ...picks,
      filter,
      recursive,
      limits,
    })) {
      entries.set(resolver.anywhere ? fromHere(entry) : entry, undefined);
    }
  }
  for (const upload of new Set(places.flatMap((place) => ('upload' in place ? [place.upload] : [])))) {
    entries.set(await resolver.uploads.entry(upload), upload);
  }
  if (entries.size === 0) {
    throw new Problem(
      'not_found',
      filter
        ? `No file matches the filter ${filter}.`
        : `No file there ends in .parquet. ${FOR_OTHER_FORMATS}`,
    );
  }
  return entries;
}

/** The command line shows paths as its user would type them. */
function fromHere(entry: Entry): Entry {
  if (entry.store.kind === 'remote') return { ...entry, path: `${entry.store.name}:${entry.path}` };
  const whole = locationOf(entry.store, entry.path);
  return { ...entry, path: pathWithin(process.cwd(), whole, sep) || whole };
}
