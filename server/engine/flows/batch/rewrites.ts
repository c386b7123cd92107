/**
 * A flow meets a data set one part at a time. When the set is overwritten or compacted, its rows come again in
 * parts with new names, and only the loss of the old parts shows that they are not new rows.
 */
import type { Versioned, Ledger } from '../../ledger/ledger';
import type { SourceRecord, Version } from '../../ledger/records';
import type { Entry } from '../../sources/entry';
import type { FlowTools } from '../tools';

export const REWRITTEN =
  'Its data set has lost parts that were loaded, as when it is rewritten. Choose append to keep their rows, ' +
  'or load the whole data set with replace and then retry.';

/** `entry` is any part of the data set, as it lies in the watched folder. */
export async function lostParts(
  source: Versioned<SourceRecord>,
  entry: Entry,
  tools: FlowTools,
): Promise<Version[]> {
  const [{ path, relativePath }] = entry.parts;
  // Otherwise the top of the data set is out of the root's reach.
  if (!`/${path}`.endsWith(`/${relativePath}`)) return [];
  const pathOf = (version: Version) => path.slice(0, -relativePath.length) + version.relativePath;
  const loaded = source.record.versions.filter(({ role }) => role === 'current');
  const options = { store: entry.store, label: '', recursive: false, limits: tools.config.limits };
  const found = await tools.withThread((thread) => thread.call('scanFiles', options, loaded.map(pathOf)));
  const live = new Set(found.filter(({ problem }) => !problem).map((one) => one.path));
  return loaded.filter((version) => !live.has(pathOf(version)));
}

/** Keeps their rows, so that later parts are not held. If the write loses a race, the next part tries again. */
export async function keepRowsOf(
  lost: Version[],
  source: Versioned<SourceRecord>,
  ledger: Ledger,
): Promise<void> {
  for (const version of lost) version.role = 'appended';
  await ledger.tryWrite(source);
}
