/** The arrays in one message's body. Nothing is read or decompressed until a range of it is asked for. */
import { CompressionType, MetadataVersion } from 'apache-arrow/fb/Message_generated';
import type { Limits } from '../../../../common/limits';
import { viewOf } from '../../basics/bytes';
import type { ByteSource } from '../../stores/store';
import { loadZstd } from '../codecs/zstd';
import { check, refusal } from '../damage';
import { decompressInWasm } from '../parquet/wasm';
import { sizeFrom } from './flatbuffers';
import { recordBatchOf, type IpcMessage } from './messages';
import type { ArrowField } from './schema';

/** Reads a range of one buffer. */
export type BufferReader = (offset: number, length: number) => Promise<Uint8Array>;

export interface StoredArray {
  field: ArrowField;
  length: number;
  /** Unset where nothing is null. */
  validity?: BufferReader;
  /** The others, in the order of the specification. */
  buffers: BufferReader[];
  children: StoredArray[];
}

/** How many buffers follow the validity bitmap. Views have more, which each batch counts. */
const BUFFERS: Record<ArrowField['layout'], number> = {
  null: 0,
  bits: 1,
  fixed: 1,
  bytes: 2,
  views: 1,
  list: 1,
  list_view: 2,
  fixed_list: 0,
  struct: 0,
  sparse_union: 1,
  dense_union: 2,
  run_ends: 0,
  dictionary: 1,
};

const SHORT_BUFFER = 'a buffer is shorter than its values';
const LENGTH_BYTES = 8;
const NOT_COMPRESSED = -1n;

async function decompress(codec: CompressionType, bytes: Uint8Array, size: number) {
  if (codec === CompressionType.ZSTD) return (await loadZstd()).decompress(bytes, size);
  check(codec === CompressionType.LZ4_FRAME, 'its codec is unknown');
  // parquet-wasm takes LZ4 frames, and checks them, as one of the framings that Parquet writers have used.
  return decompressInWasm(bytes, 'LZ4', size);
}

export function arraysOf(
  source: ByteSource,
  message: IpcMessage,
  fields: ArrowField[],
  { pageBytes }: Limits,
): StoredArray[] {
  const batch = recordBatchOf(message);
  const codec = batch.compression()?.codec();
  const next = { node: 0, buffer: 0, variadic: 0 };
  let decompressedBytes = 0;

  /** A compressed buffer can only be read whole. */
  async function contentOf(codec: CompressionType, start: number, length: number): Promise<Uint8Array> {
    const spend = (bytes: number) => {
      if ((decompressedBytes += bytes) <= pageBytes) return;
      throw refusal(
        `A compressed record batch takes more than the limit of ${pageBytes} bytes (pageBytes). Write smaller batches, or no compression.`,
      );
    };
    check(length >= LENGTH_BYTES, SHORT_BUFFER);
    const stated = viewOf(await source.read(start, LENGTH_BYTES)).getBigInt64(0, true);
    const size = stated === NOT_COMPRESSED ? length - LENGTH_BYTES : sizeFrom(stated);
    spend(Math.max(size, length));
    const bytes = await source.read(start + LENGTH_BYTES, length - LENGTH_BYTES);
    const content =
      stated === NOT_COMPRESSED || size === 0
        ? bytes.subarray(0, size)
        : await decompress(codec, bytes, size);
    check(content?.length === size, 'a buffer is not as long as it says');
    return content;
  }

  function nextBuffer(): BufferReader {
    const region = next.buffer < batch.buffersLength() && batch.buffers(next.buffer++);
    check(region, 'it has fewer buffers than its schema needs');
    const [start, size] = [message.bodyStart + sizeFrom(region.offset()), sizeFrom(region.length())];
    check(start + size <= message.end, 'a buffer lies outside its message');
    let content: Uint8Array | undefined;
    return async (offset, length) => {
      if (length === 0) return new Uint8Array(0);
      if (codec !== undefined) content ??= await contentOf(codec, start, size);
      check(offset >= 0 && length > 0 && offset + length <= (content?.length ?? size), SHORT_BUFFER);
      return content?.subarray(offset, offset + length) ?? source.read(start + offset, length);
    };
  }

  function nextArray(field: ArrowField): StoredArray {
    const { layout } = field;
    const node = next.node < batch.nodesLength() && batch.nodes(next.node++);
    check(node, 'it has fewer arrays than its schema');
    const isUnion = layout === 'sparse_union' || layout === 'dense_union';
    const hasBitmap = isUnion
      ? message.metadata.version() === MetadataVersion.V4
      : layout !== 'null' && layout !== 'run_ends';
    const bitmap = hasBitmap ? nextBuffer() : undefined;
    const variadic =
      layout === 'views' ? sizeFrom(batch.variadicBufferCounts(next.variadic++), batch.buffersLength()) : 0;
    const buffers = [];
    while (buffers.length < BUFFERS[layout] + variadic) buffers.push(nextBuffer());
    const validity = node.nullCount() === 0n ? undefined : bitmap;
    return {
      field,
      length: sizeFrom(node.length()),
      validity,
      buffers,
      children: field.children.map(nextArray),
    };
  }

  const arrays = fields.map(nextArray);
  check(
    next.node === batch.nodesLength() && next.buffer === batch.buffersLength(),
    'it has more arrays than its schema',
  );
  check(
    arrays.every(({ length }) => length === Number(batch.length())),
    'its columns differ in length',
  );
  return arrays;
}
