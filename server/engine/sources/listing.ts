/** One page of a folder, for the picker. Only what is on the page is looked at more closely. */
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
const LOOKS_AT_ONCE = 8;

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
  const layout = new DataSetFinder(store);
  const { membership } = await layout.folder(path, children);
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
      else if ((await layout.folder(entry.path)).mark) entry.kind = 'data_set';
    } catch (error) {
      // It stays on the page: picking it tells what is wrong.
      unlessRefused(error);
    }
    return entry;
  }

  const page = shown.slice(options.offset, options.offset + options.limit);
  const inTurn = limitConcurrency(LOOKS_AT_ONCE);
  return {
    entries: await Promise.all(page.map(({ child }) => inTurn(() => describe(child)))),
    total: shown.length,
  };
}
