/**
 * A flow meets a data set one part at a time. When the set is overwritten or compacted, its rows come again in
 * parts with new names, and only the loss of the old parts shows that they are not new rows.
 */
import { changeVersions, filesOfSet, type StoredFile } from '../../ledger/file_records';
import type { Ledger } from '../../ledger/ledger';
import type { Entry } from '../../sources/entry';
import { separatorOf } from '../../stores/address';
import { pathWithin } from '../../stores/names';
import type { FlowTools } from '../tools';

export const REWRITTEN =
  'Its data set has lost parts that were loaded, as when it is rewritten. Choose append to keep their rows, ' +
  'or load the whole data set with replace and then retry.';

/** `entry` is any part of the data set, as it lies in the watched folder. */
export async function lostParts(
  entry: Entry,
  index: string,
  ledger: Ledger,
  tools: FlowTools,
): Promise<StoredFile[]> {
  const [{ path, relativePath }] = entry.parts;
  const set = entry.whole?.location as string;
  // Otherwise the top of the data set is out of the root's reach.
  if (!`/${path}`.endsWith(`/${relativePath}`)) return [];
  const pathOf = ({ record }: StoredFile) =>
    path.slice(0, -relativePath.length) + pathWithin(set, record.location, separatorOf(set));
  const loaded = (await filesOfSet(ledger, set)).filter(({ record }) =>
    record.versions.some((version) => version.index === index && version.set && !version.keptBy),
  );
  const options = { store: entry.store, label: '', recursive: false, limits: tools.config.limits };
  const found = await tools.withThread((thread) => thread.call('scanFiles', options, loaded.map(pathOf)));
  const live = new Set(found.filter(({ problem }) => !problem).map((one) => one.path));
  return loaded.filter((file) => !live.has(pathOf(file)));
}

/** Keeps their rows, so that later parts are not held. */
export async function keepRowsOf(
  lost: StoredFile[],
  index: string,
  flow: string,
  ledger: Ledger,
): Promise<void> {
  await Promise.all(
    lost.map(({ id }) =>
      changeVersions(ledger, id, (version) => version.index === index && (version.keptBy = flow)),
    ),
  );
}
