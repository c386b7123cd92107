/** One page of a folder, for the picker. Only the page's entries are inspected. */
import type { Listing, ListingEntry } from '../../../common/api';
import { limitConcurrency } from '../basics/batching';
import {
  childPath,
  compareText,
  compileFilter,
  isHidden,
  isParquet,
  mayBePart,
  tidyPath,
} from '../stores/names';
import { unlessRefused } from '../stores/problems';
import type { Child, Store } from '../stores/store';
import { DataSetFinder } from './data_sets';

/** Telling a data set from a folder takes a request to its server. */
const CONCURRENCY = 8;

export interface ListOptions {
  path: string;
  filter?: string;
  search?: string;
  offset: number;
  limit: number;
}

export async function listFolder(store: Store, options: ListOptions): Promise<Listing> {
  const filter = compileFilter(options.filter);
  const children = await store.list(options.path);
  const path = tidyPath(options.path);
  const dataSets = new DataSetFinder(store);
  const { membership } = await dataSets.folder(path, children);
  const accepts = filter ?? (membership ? mayBePart : isParquet);
  const search = options.search?.toLowerCase() ?? '';
  const shown = children
    .map((child) => ({ child, key: child.name.toLowerCase() }))
    .filter(({ child, key }) => !child.unreachable && !isHidden(child.name) && key.includes(search))
    .filter(({ child }) => child.folder || accepts(child.name))
    .sort(
      (a, b) =>
        Number(b.child.folder) - Number(a.child.folder) ||
        compareText(a.key, b.key) ||
        compareText(a.child.name, b.child.name),
    );

  async function describe({ name, folder }: Child): Promise<ListingEntry> {
    const entry: ListingEntry = { name, path: childPath(path, name), kind: folder ? 'folder' : 'file' };
    try {
      const { bytes, modifiedAt } = await store.stat(entry.path);
      entry.modifiedAt = new Date(modifiedAt).toISOString();
      if (!folder) entry.bytes = bytes;
      else if ((await dataSets.folder(entry.path)).marker) entry.kind = 'data_set';
    } catch (error) {
      // It stays on the page: picking it shows the error.
      unlessRefused(error);
    }
    return entry;
  }

  const page = shown.slice(options.offset, options.offset + options.limit);
  const limited = limitConcurrency(CONCURRENCY);
  return {
    entries: await Promise.all(page.map(({ child }) => limited(() => describe(child)))),
    total: shown.length,
  };
}
