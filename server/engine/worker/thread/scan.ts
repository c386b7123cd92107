/** Jobs that look through a store, which can take long and blocks its thread. */
import type { Listing } from '../../../../common/api';
import { Problem } from '../../../../common/problem';
import { openStore, surveyStore } from '../../stores';
import type { Scan } from '../../sources/scan';
import { compileFilter } from '../../stores/names';
import { listFolder, type ListOptions } from '../../sources/listing';
import { SourceScanner, type ScanOptions } from '../../sources/scanner';
import { isOutage } from '../../stores/problems';
import type { Folder, StoreAddress } from '../../stores/store';

/** Give all of a store's paths at once: the folders above them are then listed once, and overlaps dropped. */
export async function scan({ path, ...options }: ScanOptions & { path: string | string[] }): Promise<Scan> {
  return new SourceScanner(surveyStore(options.store), options).scan([path].flat());
}

export function matchFilter(filter: string, names: string[]): boolean[] {
  return names.map(compileFilter(filter) ?? (() => true));
}

export async function list({ store, ...options }: ListOptions & { store: StoreAddress }): Promise<Listing> {
  return listFolder(surveyStore(store), options);
}

/** Each file's stamp, or null if it is gone. Unset where that cannot be told. */
export function currentStamps(files: Folder[]): Promise<Array<string | null | undefined>> {
  const stampOf = async ({ store, path }: Folder) => {
    try {
      return (await openStore(store).stat(path)).stamp;
    } catch (error) {
      if (!(error instanceof Problem) || isOutage(error)) throw error;
      return error.kind === 'not_found' ? null : undefined;
    }
  };
  return Promise.all(files.map(stampOf));
}
