/** Turns files into parts, each with its path in its data set and its partition values. */
import { Problem } from '../../../common/problem';
import { getOrCreate } from '../basics/collections';
import type { Part } from './entry';
import { childPath, contains, hasParquetExtension, isGeneratedPart } from '../stores/names';
import { because, unlessRefused } from '../stores/problems';
import { withOpenFile, type FileFacts, type FileStat, type Store } from '../stores/store';
import { type DeletionVector, readVector, type VectorPointer } from './delta/deletion_vectors';
import { type DeltaTable, readTable } from './delta/table';
import { DataSetFinder, type Membership, type TableFolder } from './data_sets';
import { partitionValues } from './partitions';
import { withRevision } from './stamps';

/** A scan holds its parts' deletion vectors in memory. */
const MOST_VECTOR_BYTES = 256 * 1024 * 1024;

const REMOVED = 'removed';

export class PartFactory {
  private readonly tables = new Map<string, Promise<DeltaTable>>();
  private vectorBytes = 0;

  /** With `keepRemoved`, a file that its table does not list is a part with no rows, and no error. */
  constructor(
    private readonly store: Store,
    private readonly keepRemoved = false,
  ) {}

  async of(path: string, facts: FileFacts, membership?: Membership): Promise<Part> {
    const { segments = [], table } = membership ?? {};
    const { bytes, modifiedAt, stamp } = facts;
    const part = { path, bytes, modifiedAt, stamp, relativePath: segments.join('/') };
    if (membership?.shard) return { ...part, constants: [], idPath: '' };
    if (!table) return { ...part, constants: partitionValues(segments.slice(0, -1)) };

    const { columns, files } = await this.read(table);
    const file = files.get(pathInTable(table, segments));
    if (!file && this.keepRemoved) {
      const constants = partitionValues(table.segments);
      return {
        ...part,
        stamp: withRevision(stamp, REMOVED),
        constants,
        read: { delta: { columns, removed: true } },
      };
    }
    if (!file) {
      const cause = 'It lies in a Delta table that has removed it, or never added it.';
      throw new Problem('bad_source', `${cause} To load it anyway, copy it out of the table's folder.`);
    }
    return {
      ...part,
      stamp: withRevision(stamp, file.revision),
      constants: [...partitionValues(table.segments), ...file.constants],
      read: { delta: { columns, vector: file.vector && (await this.readVector(table, file.vector)) } },
    };
  }

  /** The stamp that `of` would give, with no deletion vector read. */
  async stampOf({ stamp }: FileFacts, { segments, table }: Membership): Promise<string> {
    const file = table && (await this.read(table)).files.get(pathInTable(table, segments));
    return withRevision(stamp, table && !file ? REMOVED : file?.revision);
  }

  /** The table's live files under the folder that `membership` describes. */
  async *ofTable(table: TableFolder, membership: Membership): AsyncIterable<[Part, FileStat]> {
    const folder = pathInTable(table, membership.segments);
    const delta = await this.read(table);
    if (delta.files.size === 0 && !folder) yield await this.emptyPart(table, delta);
    for (const file of delta.files.keys()) {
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
    const start = await withOpenFile(this.store, path, (file) => file.read(0, Math.min(file.size, 4)));
    return /^PAR[1E]$/.test(Buffer.from(start).toString());
  }

  private async emptyPart({ path, segments }: TableFolder, table: DeltaTable): Promise<[Part, FileStat]> {
    const stat = await this.store.stat(childPath(path, table.lastLogFile));
    const { bytes, modifiedAt, stamp } = stat;
    const part = {
      ...{ bytes, modifiedAt, stamp, path: childPath(path, table.lastLogFile) },
      relativePath: [...segments, table.lastLogFile].join('/'),
      constants: [
        ...partitionValues(segments),
        ...table.partitions.map(({ name, type }) => ({ name, type })),
      ],
      read: { delta: { columns: table.columns, empty: true } },
    };
    return [part, stat];
  }

  private readVector(table: TableFolder, pointer: VectorPointer): Promise<DeletionVector> {
    if ((this.vectorBytes += pointer.bytes) <= MOST_VECTOR_BYTES)
      return readVector(this.store, table.path, pointer);
    const cause = `The deletion vectors take over ${MOST_VECTOR_BYTES} bytes, which is the limit for one run.`;
    throw new Problem('bad_source', `${cause} Pick fewer partitions, or purge the vectors (REORG TABLE).`);
  }

  private read({ format, path, stat, aboveRoot }: TableFolder): Promise<DeltaTable> {
    if (format !== 'Delta') {
      const cause = `${format} tables are not supported, and their files may hold deleted rows.`;
      throw new Problem('bad_source', `${cause} Export the table as Parquet.`);
    }
    if (aboveRoot) {
      const cause =
        'The root lies inside a Delta table, so it cannot see the log that says which files are live.';
      throw new Problem('bad_source', `${cause} Set the root to the table's folder, or above it.`);
    }
    return getOrCreate(this.tables, path, () => readTable(this.store, path, stat.location));
  }
}

/** The result gives the stamp that a scan would. A file whose table cannot be read has its own. */
export function partStamps(store: Store): (path: string, stat: FileStat) => Promise<string> {
  const [finder, parts] = [new DataSetFinder(store), new PartFactory(store)];
  return async (path, stat) => {
    const membership = await finder.membership(path, stat).catch(unlessRefused);
    return (membership && (await parts.stampOf(stat, membership).catch(unlessRefused))) ?? stat.stamp;
  };
}

function pathInTable(table: TableFolder, segments: string[]): string {
  return segments.slice(table.segments.length).join('/');
}
