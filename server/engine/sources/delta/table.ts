/** Which files of a Delta table are live, provided that reading them plainly gives the table's rows. */
import * as z from 'zod';
import { Problem } from '../../../../common/problem';
import type { Constant } from '../../columns/schema';
import type { Store } from '../../stores/store';
import type { Metadata } from './actions';
import { replay, type Snapshot } from './log';
import { partitionReader } from './partition_values';

/** Partition values by path inside the table. */
export type LiveFiles = Map<string, Constant[]>;

/** Reader features that need nothing from us, or whose actual use `featuresInUse` detects. */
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
const OUTSIDE = /^(\/|\.\.(\/|$)|[a-z][a-z\d+.-]*:\/)/i;

const schema = z.object({ fields: z.array(z.object({ name: z.string(), type: z.unknown() })) });

export async function liveFiles(store: Store, path: string, location: string): Promise<LiveFiles> {
  const snapshot = await replay(store, path, location);
  const unsupported = featuresInUse(snapshot);
  if (unsupported.length > 0) {
    const cause = `The Delta table uses what is not supported: ${unsupported.join(', ')}.`;
    throw new Problem('bad_source', `${cause} Export the table as Parquet.`);
  }
  const types = columnTypes(snapshot.metadata);
  const readers = (snapshot.metadata.partitionColumns ?? []).map((name) =>
    partitionReader(name, types.get(name)),
  );
  const files: LiveFiles = new Map();
  for (const file of snapshot.files) {
    if (OUTSIDE.test(file.path)) {
      const name = file.path.split('/').at(-1);
      throw new Problem('bad_source', `The Delta log lists a file outside the table's folder: ${name}.`);
    }
    files.set(
      file.path,
      readers.map((read) => read(file.partitionValues ?? {})),
    );
  }
  return files;
}

function featuresInUse({ protocol, metadata, files }: Snapshot): string[] {
  const { minReaderVersion, readerFeatures } = protocol;
  const mapping = metadata.configuration?.['delta.columnMapping.mode'] ?? 'none';
  return [
    minReaderVersion > NEWEST_READER_VERSION && `reader version ${minReaderVersion}`,
    String(mapping).toLowerCase() !== 'none' && 'column mapping (columnMapping)',
    files.some((file) => file.deletionVector?.pathOrInlineDv) && 'deletion vectors (deletionVectors)',
    /"(type|elementType|keyType|valueType)"\s*:\s*"variant"/.test(metadata.schemaString) &&
      'variant columns (variantType)',
    ...(readerFeatures ?? []).filter((name) => !KNOWN_FEATURES.has(name.replace(/-preview$/, ''))),
  ].filter((name) => name !== false);
}

function columnTypes({ schemaString }: Metadata): Map<string, unknown> {
  try {
    return new Map(schema.parse(JSON.parse(schemaString)).fields.map(({ name, type }) => [name, type]));
  } catch {
    throw new Problem('bad_source', "The Delta table's schema is damaged.");
  }
}
