/**
 * A file's ids depend on the data set that it is in, and markers such as `_SUCCESS` come and go. So its rows may be
 * in the index under the record of the file alone, or of any folder above it.
 */
import { dirname } from 'path';
import { addToGroup } from '../basics/collections';
import { LoadState } from '../ledger/load_state';
import { recordId, type SourceRecord, type Version } from '../ledger/records';
import { locationUnder } from '../stores/address';
import type { Entry } from '../sources/entry';
import type { LoadContext } from './context';

export class Regrouping {
  /** By folder, the versions of the files below it, by their location. */
  private readonly folders = new Map<string, Promise<Map<string, Version[]>>>();

  constructor(private readonly context: LoadContext) {}

  /** What other records than `own` have loaded from an entry's files, and still answer for. */
  async loadedElsewhere({ whole, parts }: Entry, own: SourceRecord): Promise<Version[]> {
    const found = await Promise.all(
      parts.map(async ({ relativePath }) => {
        const file = whole ? locationUnder(own.location, relativePath) : own.location;
        const versions = await this.versionsOf(file, own.location);
        return versions.map((version) => ({ ...version, relativePath }));
      }),
    );
    const versions = found.flat();
    if (versions.length === 0) return [];
    const settled = new Set(own.versions.map(({ load }) => load));
    const unsettled = versions.filter(({ load }) => !settled.has(load));
    const books = await Promise.all(
      unsettled.map(({ load }) => LoadState.read(this.context.run.ledger, load)),
    );
    // A load that was killed still has its lease, and has not noted its sources.
    return unsettled.filter(
      ({ source }, n) => books[n]?.record.open || books[n]?.record.sources.includes(source as string),
    );
  }

  private async versionsOf(file: string, except: string): Promise<Version[]> {
    const folders: string[] = [];
    for (let at = file; at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
    const [alone, ...inFolders] = await Promise.all([
      file === except ? [] : this.read(file),
      ...folders.filter((at) => at !== except).map(async (at) => (await this.below(at)).get(file) ?? []),
    ]);
    return [...alone, ...inFolders.flat()];
  }

  private below(folder: string): Promise<Map<string, Version[]>> {
    const below =
      this.folders.get(folder) ??
      this.read(folder).then((versions) => {
        const byFile = new Map<string, Version[]>();
        for (const version of versions) {
          const file = locationUnder(folder, version.relativePath);
          addToGroup(byFile, file, version);
        }
        return byFile;
      });
    this.folders.set(folder, below);
    return below;
  }

  /** Versions that a record took over from another are found in that one. */
  private async read(location: string): Promise<Version[]> {
    const { plan, run } = this.context;
    const source = recordId.source(plan.index, location);
    const versions = (await run.ledger.read<SourceRecord>(source))?.record.versions ?? [];
    return versions.filter((version) => !version.source).map((version) => ({ ...version, source }));
  }
}
