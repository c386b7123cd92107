/** What a scan has found, and ways to show it under other names. */
import { posix } from 'path';
import { withoutZip } from '../stores/names';
import type { Entry } from './entry';
import type { PassedOver } from './passed_over';

export interface Scan {
  entries: Entry[];
  passedOver: PassedOver;
}

export function withPaths({ entries, passedOver }: Scan, shown: (path: string) => string): Scan {
  return {
    entries: entries.map((entry) => ({ ...entry, path: shown(entry.path) })),
    passedOver: { ...passedOver, paths: passedOver.paths.map(shown) },
  };
}

/**
 * An upload or a post is stored under a name of no meaning. This gives the members of such an archive the name and
 * the `location` that it is known by.
 */
export function asSent(scan: Scan, archive: Entry, location: string): Scan {
  const [{ path: stored }] = archive.parts;
  const storedName = posix.basename(stored);
  const relocated = (old: string) => location + old.slice(old.indexOf(storedName) + storedName.length);
  const { entries, passedOver } = withPaths(scan, (path) => archive.path + path.slice(stored.length));
  const renamed = entries.map(({ name, whole, ...entry }) => ({
    ...entry,
    name: name.replace(withoutZip(storedName), () => withoutZip(archive.name)),
    location: archive.location && entry.location && relocated(entry.location),
    whole: whole && { ...whole, location: relocated(whole.location) },
  }));
  return { entries: renamed, passedOver };
}
