/** Reads one file of a Delta log, keeping only what decides which files are live and how they are read. */
import type { AsyncBuffer, FileMetaData, SchemaElement, SchemaTree } from 'hyparquet';
import { parquetMetadataAsync, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import * as z from 'zod';
import { childPath } from '../../stores/names';
import { because } from '../../stores/problems';
import type { ByteSource, Store } from '../../stores/store';

const CHUNK_BYTES = 1024 * 1024;

/** Passed on as it is: a parsed copy would lose a key named `__proto__`. */
const textMap = z.custom<Record<string, unknown>>((value) => typeof value === 'object').nullish();

const file = z.object({
  path: z.string(),
  partitionValues: textMap,
  deletionVector: z
    .object({
      storageType: z.string().nullish(),
      pathOrInlineDv: z.string().nullish(),
      offset: z.number().nullish(),
      sizeInBytes: z.number().min(0).nullish(),
      cardinality: z.coerce.number().nullish(),
    })
    .nullish(),
});

const protocol = z.object({ minReaderVersion: z.number(), readerFeatures: z.array(z.string()).nullish() });

const metaData = z.object({
  /** Delta Live Tables leaves it out of a table's first version. */
  schemaString: z.string().nullish(),
  partitionColumns: z.array(z.string()).nullish(),
  configuration: textMap,
});

const action = z.object({
  add: file.nullish(),
  remove: file.nullish(),
  protocol: protocol.nullish(),
  metaData: metaData.nullish(),
  sidecar: z.object({ path: z.string() }).nullish(),
});

export type LogAction = z.infer<typeof action>;
export type FileAction = z.infer<typeof file>;
export type Protocol = z.infer<typeof protocol>;
export type Metadata = z.infer<typeof metaData>;

export async function* readActions(store: Store, log: string, name: string): AsyncIterable<LogAction> {
  try {
    const source = await store.open(childPath(log, name));
    try {
      if (source.size === 0) throw new Error('It is empty.');
      for await (const record of name.endsWith('.json') ? jsonLines(source) : parquetRows(source)) {
        yield action.parse(record);
      }
    } finally {
      await source.close();
    }
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : error;
    throw because(`The Delta log's file ${name} cannot be read.`, cause);
  }
}

async function* jsonLines(source: ByteSource): AsyncIterable<unknown> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let unfinished = '';
  for (let offset = 0; offset < source.size; offset += CHUNK_BYTES) {
    const more = offset + CHUNK_BYTES < source.size;
    const bytes = await source.read(offset, more ? CHUNK_BYTES : source.size - offset);
    const lines = decoder.decode(bytes, { stream: more }).split('\n');
    lines[0] = unfinished + lines[0];
    if (more) unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) yield JSON.parse(line);
  }
}

async function* parquetRows(source: ByteSource): AsyncIterable<unknown> {
  const file: AsyncBuffer = {
    byteLength: source.size,
    slice: async (start, end = source.size) => new Uint8Array(await source.read(start, end - start)).buffer,
  };
  const metadata = narrowed(await parquetMetadataAsync(file));
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    yield* await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd });
    rowStart = rowEnd;
  }
}

/** hyparquet picks only whole columns, and most of `add` is statistics. So it gets a footer without them. */
function narrowed(metadata: FileMetaData): FileMetaData {
  const flatten = ({ element, children }: SchemaTree): SchemaElement[] => {
    const kept = children.filter(({ path }) => isNeeded(path));
    return [
      children.length > 0 ? { ...element, num_children: kept.length } : element,
      ...kept.flatMap(flatten),
    ];
  };
  return {
    ...metadata,
    schema: flatten(parquetSchema(metadata)),
    row_groups: metadata.row_groups.map((group) => ({
      ...group,
      columns: group.columns.filter((chunk) => isNeeded(chunk.meta_data?.path_in_schema ?? [])),
    })),
  };
}

/** A checkpoint's `remove` rows only say what may be vacuumed. */
function isNeeded([column, member]: string[]): boolean {
  if (column === 'add') return member === undefined || Object.hasOwn(file.shape, member);
  return column !== 'remove' && Object.hasOwn(action.shape, column);
}
