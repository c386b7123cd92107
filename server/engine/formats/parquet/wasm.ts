/**
 * parquet-wasm, which decodes packed values and decompresses LZ4.
 *
 * It never sees the user's file. Each call hands it a file of one page, under a footer of one required column
 * with no annotation. So it cannot hold a row group, wrap an INT96, or fail on a string's bytes or on an
 * unusual footer. Every call is synchronous, so a trap is thrown and leaves no promise waiting.
 */
import type { CompressionCodec } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer';
import type * as ParquetWasm from 'parquet-wasm/node';
import { messageOf } from '../../../../common/problem';
import { check, Damage, SHORT_PAGE } from '../damage';
import { writePageHeader, writeMetadata } from './hyparquet';
import type { Storage } from './leaf_type';
import type { Values } from './values';

export const ENCODINGS = [
  'PLAIN',
  'RLE',
  'DELTA_BINARY_PACKED',
  'DELTA_LENGTH_BYTE_ARRAY',
  'DELTA_BYTE_ARRAY',
  'BYTE_STREAM_SPLIT',
] as const;

export interface Encoded {
  bytes: Uint8Array;
  count: number;
  encoding: (typeof ENCODINGS)[number];
  compression?: { codec: CompressionCodec; uncompressedBytes: number };
}

const MAGIC = Buffer.from('PAR1');
const FOOTER_ROOM = 512;
/** Reused, because fresh memory costs more to touch than to fill. */
const SCRATCH_BYTES = 4 * 1024 * 1024;
/** Positions in an ArrowArray of Arrow's C data interface, with 32-bit pointers. */
const ARRAY = { length: 0, buffers: 40, children: 44 };

let scratch: ByteWriter | undefined;

/** Loaded at its first use: it takes longer to start than a small file takes to read, and most need none of it. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- its callers cannot wait for an import()
const wasm = (): typeof ParquetWasm => require('parquet-wasm/node');

/** To parquet-wasm, the whole content is one value of fixed length. */
export function decompressInWasm(
  bytes: Uint8Array,
  codec: CompressionCodec,
  uncompressedBytes: number,
): Uint8Array {
  const page: Encoded = { bytes, count: 1, encoding: 'PLAIN', compression: { codec, uncompressedBytes } };
  return decode({ physical: 'FIXED_LEN_BYTE_ARRAY', width: uncompressedBytes }, page).data;
}

/** `limit` values, after the first `offset`. */
export function decode(storage: Storage, page: Encoded, offset = 0, limit = page.count): Values {
  const stream = read(fileOf(storage, page), { offset, limit, batchSize: limit });
  try {
    check(stream.numArrays() === 1, SHORT_PAGE);
    return copyOut(stream.arrayAddr(0), storage, limit);
  } finally {
    stream.free();
  }
}

function read(file: Uint8Array, options: ParquetWasm.ReaderOptions): ParquetWasm.FFIStream {
  try {
    return wasm().readParquet(file, options).intoFFI();
  } catch (error) {
    // An error that Rust returned has left the module sound. A trap has not.
    if (Object(error).name !== 'Error') throw error;
    throw new Damage(`a page cannot be decoded (${messageOf(error)})`);
  }
}

function fileOf({ physical, width }: Storage, { bytes, count, encoding, compression }: Encoded): Uint8Array {
  const room = bytes.length + FOOTER_ROOM;
  const file = room > SCRATCH_BYTES ? new ByteWriter(room) : (scratch ??= new ByteWriter(SCRATCH_BYTES));
  file.index = file.offset = 0;
  file.appendBytes(MAGIC);
  writePageHeader(file, {
    type: 'DATA_PAGE',
    compressed_page_size: bytes.length,
    uncompressed_page_size: compression?.uncompressedBytes ?? bytes.length,
    data_page_header: {
      num_values: count,
      encoding,
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
    },
  });
  file.appendBytes(bytes);

  const type = physical === 'INT96' ? 'FIXED_LEN_BYTE_ARRAY' : physical;
  const [rows, start, size] = [count, MAGIC.length, file.offset - MAGIC.length].map(BigInt);
  const meta_data = {
    type,
    encodings: [encoding],
    path_in_schema: ['value'],
    codec: compression?.codec ?? 'UNCOMPRESSED',
    num_values: rows,
    total_uncompressed_size: size,
    total_compressed_size: size,
    data_page_offset: start,
  };
  writeMetadata(file, {
    version: 1,
    schema: [
      { name: 'file', num_children: 1 },
      { name: 'value', type, type_length: width, repetition_type: 'REQUIRED' },
    ],
    num_rows: rows,
    row_groups: [{ num_rows: rows, total_byte_size: size, columns: [{ file_offset: start, meta_data }] }],
    metadata_length: 0,
  });
  file.appendBytes(MAGIC);
  return file.getBytes();
}

/** Straight from the module's memory: going through Arrow's IPC format would copy everything twice more. */
function copyOut(batch: number, { physical, width }: Storage, count: number): Values {
  const memory = wasm().wasmMemory().buffer;
  const view = new DataView(memory);
  const word = (address: number) => view.getUint32(address, true);
  const column = word(word(batch + ARRAY.children));
  check(word(column + ARRAY.length) === count, SHORT_PAGE);
  const buffer = (index: number, length: number) =>
    new Uint8Array(new Uint8Array(memory, word(word(column + ARRAY.buffers) + 4 * index), length));

  if (physical === 'BOOLEAN') {
    const bits = buffer(1, Math.ceil(count / 8));
    const data = new Uint8Array(count);
    for (let at = 0; at < count; at++) data[at] = (bits[at >> 3] >> (at & 7)) & 1;
    return { count, width, data };
  }
  if (width) return { count, width, data: buffer(1, count * width) };
  const offsets = new Int32Array(buffer(1, 4 * (count + 1)).buffer);
  return { count, width, data: buffer(2, offsets[count]), offsets };
}
