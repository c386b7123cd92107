/**
 * Finds the row groups whose pages can be copied from one Parquet file to another: those that this writer could have
 * made. They are still decoded, so that damage is found, and the statistics are taken from the values.
 */
import type { CompressionCodec, Encoding } from 'hyparquet';
import type { Compression } from '../../../../../common/formats';
import type { Column } from '../../../../../common/values';
import type { Table } from '../../format';
import type { ColumnChunk, RowGroup } from '../footer';
import { Encodings } from '../hyparquet';
import { Pages } from '../pages';
import type { Leaf } from '../schema';
import type { StoredParquet } from '../stored';
import { fieldsOf, leavesOf, storageOf, storedUnit, type WriteField } from './schema';
import type { ChunkSizes } from './summary';

/** Smaller row groups are better joined. */
const LEAST_GROUP_BYTES = 256 * 1024;
const USUAL_ENCODINGS: Encoding[] = ['PLAIN', 'PLAIN_DICTIONARY', 'RLE_DICTIONARY'];

export interface CopiedChunk {
  start: number;
  encodings: Encoding[];
  sizes: ChunkSizes;
}

export const codecOf = (compression: Compression) =>
  compression === 'none' ? 'UNCOMPRESSED' : (compression.toUpperCase() as CompressionCodec);

function isStoredAlike(leaf: Leaf, field: WriteField): boolean {
  const { type } = field;
  const { physical, length = leaf.width } = storageOf(field);
  const isConverted =
    (type.kind === 'time' || type.kind === 'timestamp') && type.unit !== storedUnit(type.unit);
  const hasLevels = leaf.definition === field.definition && leaf.repetition === field.repetition;
  const hasValues = physical === leaf.physical && length === leaf.width && !isConverted;
  return hasLevels && hasValues && type.kind !== 'geometry' && type.kind !== 'null';
}

/** Unset unless the footer shows that writing the table as `columns` changes nothing. */
export function copyable(
  table: Table,
  columns: Column[],
  compression: Compression,
): StoredParquet | undefined {
  const { stored } = table;
  if (stored?.batches !== table.batches || JSON.stringify(table.columns) !== JSON.stringify(columns))
    return undefined;
  const { groups, leaves, source } = stored;
  const fields = fieldsOf(columns).flatMap(leavesOf);
  const isAlike =
    fields.length === leaves.length && leaves.every((leaf, at) => isStoredAlike(leaf, fields[at]));
  if (!isAlike || groups.length === 0 || source.size < LEAST_GROUP_BYTES * groups.length) return undefined;
  const isCompressedAlike = chunksIn(groups[0])?.every(({ codec }) => codec === codecOf(compression));
  return isCompressedAlike ? stored : undefined;
}

/** Decoding the group says what is wrong with it. */
function chunksIn(group: RowGroup): ColumnChunk[] | undefined {
  try {
    return group.chunks();
  } catch {
    return undefined;
  }
}

/** Unset unless each page is of the first version, in a usual encoding, and just where the footer says. */
export async function copiedChunks(stored: StoredParquet, group: RowGroup, codec: CompressionCodec) {
  const copied: CopiedChunk[] = [];
  for (const chunk of chunksIn(group) ?? []) {
    const found = chunk.codec === codec && (await walk(stored, chunk).catch(() => undefined));
    if (!found) return undefined;
    copied.push(found);
  }
  return copied.length === stored.leaves.length ? copied : undefined;
}

async function walk(stored: StoredParquet, chunk: ColumnChunk): Promise<CopiedChunk | undefined> {
  const pages = new Pages(chunk, { ...stored, cache: { used: 0, max: 0 } });
  const encodings = new Set<Encoding>(['RLE']);
  const sizes = { compressedBytes: chunk.end - chunk.start, uncompressedBytes: 0, dictionaryBytes: 0 };
  let end = chunk.start;
  for (let page; (page = await pages.next());) {
    const { dictionary, encoding, levels } = page;
    const hasRuns = dictionary || (levels.version === 1 && Encodings[levels.definition] === 'RLE');
    if (!hasRuns || !USUAL_ENCODINGS.includes(encoding)) return undefined;
    encodings.add(encoding);
    sizes.uncompressedBytes += page.start - end + page.uncompressedBytes;
    end = page.start + page.compressedBytes;
    if (dictionary) sizes.dictionaryBytes = end - chunk.start;
  }
  return end === chunk.end
    ? { start: chunk.start, encodings: Encodings.filter((each) => encodings.has(each)), sizes }
    : undefined;
}
