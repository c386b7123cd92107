/** A Delta table at its newest version: its schema, and its live files. */
import { Problem } from '../../../../common/problem';
import { digest } from '../../basics/digest';
import type { Constant } from '../../columns/schema';
import type { Store } from '../../stores/store';
import { locateVector, type VectorPointer } from './deletion_vectors';
import { expectInside, replay } from './log';
import { partitionReader } from './partition_values';
import { schemaOf, type TableSchema, unsupported } from './schema';

export interface LiveFile {
  constants: Constant[];
  vector?: VectorPointer;
  /** Changes when the log changes the file's rows or columns. Unset where it can change neither. */
  revision?: string;
}

export interface DeltaTable extends TableSchema {
  /** By path inside the table. */
  files: Map<string, LiveFile>;
  /** The newest file of the log, by its path inside the table. */
  lastLogFile: string;
}

/** Variant columns themselves are refused by the schema. */
const KNOWN_FEATURES = new Set([
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantType',
]);
const NEWEST_READER_VERSION = 3;

export async function readTable(store: Store, path: string, location: string): Promise<DeltaTable> {
  const snapshot = await replay(store, path, location);
  const { minReaderVersion, readerFeatures } = snapshot.protocol;
  const unknown = (readerFeatures ?? []).filter((name) => !KNOWN_FEATURES.has(name.replace(/-preview$/, '')));
  if (minReaderVersion > NEWEST_READER_VERSION) unknown.unshift(`reader version ${minReaderVersion}`);
  if (unknown.length > 0) throw unsupported(unknown);

  const schema = schemaOf(snapshot);
  const readers = schema.partitions.map(partitionReader);
  const mapping = schema.columns.some(({ storedAs }) => storedAs !== undefined) && digest(schema);
  const files = new Map<string, LiveFile>();
  for (const { path, partitionValues, deletionVector } of snapshot.files) {
    if (files.has(path)) throw new Problem('bad_source', `The Delta log lists ${path} twice.`);
    const vector = locateVector(deletionVector, snapshot.resolve);
    files.set(expectInside(path), {
      constants: readers.map((read) => read(partitionValues ?? {})),
      vector,
      revision: vector || mapping ? digest(vector, mapping) : undefined,
    });
  }
  return { ...schema, files, lastLogFile: snapshot.lastLogFile };
}
