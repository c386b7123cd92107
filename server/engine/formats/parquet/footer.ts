/** Finds the footer, and reads what it says of row groups and column chunks. */
import type { CompressionCodec } from 'hyparquet';
import type { Limits } from '../../../../common/limits';
import { bufferOf } from '../../basics/bytes';
import type { ByteSource } from '../../stores/store';
import { Cursor, withCachedRange } from '../cursor';
import { check, refusal } from '../damage';
import { CompressionCodecs } from './hyparquet';
import { Struct } from './thrift';

/** Holds most footers, and the whole of a small file. */
const TAIL_BYTES = 64 * 1024;
const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length and the magic. */
const TRAILER_BYTES = 8;

export interface Footer {
  source: ByteSource;
  schema: Iterable<Struct>;
  groups: RowGroup[];
  rows: number;
  /** The file's key-value metadata. A key with no value gives the empty string. */
  note(key: string): string | undefined;
}

export interface RowGroup {
  /** From 1, for messages. */
  number: number;
  firstRow: number;
  rows: number;
  /** Parsed anew at each call, so that only the group being read takes memory. */
  chunks(): ColumnChunk[];
}

/** One leaf column within one row group. */
export interface ColumnChunk {
  codec: CompressionCodec;
  start: number;
  end: number;
  /** Values, nulls and empty lists. */
  levels: number;
  uncompressedBytes: number;
  offsetIndex?: { start: number; length: number };
  /** For statistics, which few columns need. */
  metadata: Struct;
}

export async function readFooter(file: ByteSource, limits: Limits): Promise<Footer> {
  const tailStart = Math.max(0, file.size - TAIL_BYTES);
  const tail = await file.read(tailStart, file.size - tailStart);
  const source = withCachedRange(file, tailStart, tail);
  await expectMagic(source);

  const length = new Cursor(tail, tail.length - TRAILER_BYTES).littleEndian(4);
  const start = file.size - TRAILER_BYTES - length;
  check(start >= MAGIC.length, `it claims ${length} bytes, more than the file has`);
  if (length > limits.footerBytes) {
    throw refusal(`The footer takes ${length} bytes, over the limit of ${limits.footerBytes} (footerBytes).`);
  }
  const metadata = new Struct(new Cursor(await source.read(start, length)));
  if (metadata.has(8)) throw encrypted();
  check(metadata.has(4), 'the list of row groups is missing');

  const groups: RowGroup[] = [];
  let [number, rows] = [0, 0];
  for (const group of metadata.structs(4)) {
    const count = group.count(3, "a row group's row count");
    const chunks = () => Array.from(group.structs(1), (chunk) => readChunk(chunk, start));
    number++;
    if (count > 0) groups.push({ number, firstRow: rows, rows: count, chunks });
    rows += count;
  }
  // Early releases of the Rust writer left the total at 0.
  const total = metadata.count(3, 'the row count') || rows;
  check(total === rows, `it counts ${total} rows, but its row groups count ${rows}`);

  const notes = new Map(Array.from(metadata.structs(5), (pair) => [pair.text(1), pair]));
  const note = (key: string) => notes.get(key) && (notes.get(key)?.text(2) ?? '');
  return { source, schema: metadata.structs(2), groups, rows, note };
}

async function expectMagic(source: ByteSource): Promise<void> {
  const { size } = source;
  if (size === 0) throw refusal('The file is empty: it is incomplete, or not a Parquet file.');
  const length = Math.min(size, MAGIC.length);
  const textAt = async (offset: number) => bufferOf(await source.read(offset, length)).toString('latin1');
  const last = size >= MAGIC.length + TRAILER_BYTES && (await textAt(size - length));
  if (last === MAGIC) return;
  if (last === ENCRYPTED_MAGIC) throw encrypted();
  const first = await textAt(0);
  throw MAGIC.startsWith(first) || first === ENCRYPTED_MAGIC
    ? refusal('The file is incomplete: it starts as Parquet but has no footer. It may still be being copied.')
    : refusal(`This is not a Parquet file: it neither starts nor ends with "${MAGIC}".`);
}

function encrypted(): Error {
  return refusal('The file is encrypted, which is not supported. Write a decrypted copy and load that.');
}

function readChunk(chunk: Struct, dataEnd: number): ColumnChunk {
  if (chunk.text(1)) throw refusal('The file is only a summary: its columns are stored in other files.');
  const metadata = chunk.struct(3);
  check(metadata, 'a column has no metadata');
  const codec = CompressionCodecs[metadata.count(4, "a column's codec")];
  if (codec === undefined || codec === 'LZO') {
    throw refusal(`The file is compressed with ${codec ?? 'an unknown codec'}, which is not supported.`);
  }
  // Writers say "no dictionary" with 0 as well, and some count the dictionary as the first data page.
  const start = Math.min(metadata.int(11) || Infinity, metadata.count(9, "a column's offset"));
  const end = start + metadata.count(7, "a column's size");
  check(start >= MAGIC.length && end <= dataEnd, 'a column lies outside the data');
  const [indexStart, indexLength] = [chunk.int(4), chunk.int(5)];
  return {
    codec,
    start,
    end,
    levels: metadata.count(5, "a column's value count"),
    uncompressedBytes: Math.max(end - start, metadata.int(6) ?? 0),
    offsetIndex: indexStart && indexLength ? { start: indexStart, length: indexLength } : undefined,
    metadata,
  };
}
