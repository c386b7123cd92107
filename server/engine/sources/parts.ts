/** Turns files into parts, each with its path in its data set and its partition values. */
import { Problem } from '../../../common/problem';
import type { Constant } from '../columns/schema';
import type { Part } from './entry';
import { childPath, contains, hasParquetExtension, isGeneratedPart } from '../stores/names';
import { because } from '../stores/problems';
import type { FileFacts, FileStat, Store } from '../stores/store';
import { type LiveFiles, liveFiles } from './delta/table';
import type { Membership, TableFolder } from './data_sets';
import { partitionValues } from './partitions';

export class PartFactory {
  private readonly tables = new Map<string, Promise<LiveFiles>>();

  constructor(private readonly store: Store) {}

  async of(path: string, facts: FileFacts, membership?: Membership): Promise<Part> {
    const { segments = [], table } = membership ?? {};
    const constants = table
      ? await this.tableValues(table, segments)
      : partitionValues(segments.slice(0, -1));
    const { bytes, modifiedAt, stamp } = facts;
    return { path, bytes, modifiedAt, stamp, relativePath: segments.join('/'), constants };
  }

  /** The table's live files under the folder that `membership` describes. */
  async *ofTable(table: TableFolder, membership: Membership): AsyncIterable<[Part, FileStat]> {
    const folder = pathInTable(table, membership.segments);
    for (const file of (await this.liveFiles(table)).keys()) {
      if (!contains(folder, file)) continue;
      const path = childPath(table.path, file);
      const stat = await this.store.stat(path).catch((error) => {
        throw because(`The Delta log lists ${file}.`, error);
      });
      yield [
        await this.of(path, stat, { ...membership, segments: [...table.segments, ...file.split('/')] }),
        stat,
      ];
    }
  }

  /** For a file that may be a part by its name. A damaged part counts, so that its data set fails. */
  async holdsRows(path: string, name: string, { bytes }: FileFacts): Promise<boolean> {
    if (hasParquetExtension(name)) return true;
    // Hive writes an empty file for a bucket with no rows.
    if (bytes === 0 || isGeneratedPart(name)) return bytes > 0;
    // Only its content tells a part named `data` from a `README`.
    const file = await this.store.open(path);
    const start = await file.read(0, Math.min(file.size, 4)).finally(() => file.close());
    return /^PAR[1E]$/.test(Buffer.from(start).toString());
  }

  private async tableValues(table: TableFolder, segments: string[]): Promise<Constant[]> {
    const values = (await this.liveFiles(table)).get(pathInTable(table, segments));
    if (values) return [...partitionValues(table.segments), ...values];
    const cause = 'It lies in a Delta table that has removed it, or never added it.';
    throw new Problem('bad_source', `${cause} To load it anyway, copy it out of the table's folder.`);
  }

  private liveFiles({ format, path, stat, aboveRoot }: TableFolder): Promise<LiveFiles> {
    if (format !== 'Delta') {
      const cause = `${format} tables are not supported, and their files may hold deleted rows.`;
      throw new Problem('bad_source', `${cause} Export the table as Parquet.`);
    }
    if (aboveRoot) {
      const cause =
        'The root lies inside a Delta table, so it cannot see the log that says which files are live.';
      throw new Problem('bad_source', `${cause} Set the root to the table's folder, or above it.`);
    }
    const files = this.tables.get(path) ?? liveFiles(this.store, path, stat.location);
    this.tables.set(path, files);
    return files;
  }
}

function pathInTable(table: TableFolder, segments: string[]): string {
  return segments.slice(table.segments.length).join('/');
}
