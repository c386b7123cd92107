/** The frame of a container file: a header, then blocks that each end with the file's sync marker. */
import type { Limits } from '../../../../common/limits';
import { bufferOf } from '../../basics/bytes';
import { keepAlive } from '../../basics/keep_alive';
import type { ByteSource } from '../../stores/store';
import { Truncated } from '../cursor';
import { check, located, refusal } from '../damage';
import { PARTITION_NOTE } from '../partition_types';
import { SPARK_KEYS } from '../spark_calendar';
import { blockTooLarge } from './codecs';
import { AvroCursor } from './cursor';

export const MAGIC = Buffer.from('Obj\x01', 'latin1');
export const SYNC_BYTES = 16;
/** Two longs: its rows and its size. */
const BLOCK_HEAD_BYTES = 20;
const FIRST_READ_BYTES = 64 * 1024;
/** Reading this much costs a remote store about as long as one more request does. */
const READ_BYTES = 4 * 1024 * 1024;

const KEYS = ['avro.schema', 'avro.codec', PARTITION_NOTE, ...Object.values(SPARK_KEYS)];

export interface Header {
  schema: string;
  codec: string;
  /** Only the `KEYS`. */
  metadata: Map<string, string>;
  sync: Buffer;
  /** Where the first block starts. */
  end: number;
}

export async function readHeader(source: ByteSource, { footerBytes }: Limits): Promise<Header> {
  for (let length = FIRST_READ_BYTES; ; length *= 8) {
    const bytes = bufferOf(await source.read(0, Math.min(length, source.size, footerBytes)));
    if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) throw refusal('The file is not an Avro container.');
    try {
      return parseHeader(bytes);
    } catch (error) {
      if (!(error instanceof Truncated) || bytes.length === source.size) throw located(error, 'its header');
      if (length >= footerBytes)
        throw refusal(`The file's header is over ${footerBytes} bytes (limits.footerBytes).`);
    }
  }
}

function parseHeader(bytes: Buffer): Header {
  const input = new AvroCursor(bytes, MAGIC.length);
  const text = () => bytes.toString('utf8', input.span(), input.at);
  const metadata = new Map<string, string>();
  for (let left = input.items(); left > 0; left = left - 1 || input.items()) {
    const key = text();
    if (KEYS.includes(key)) metadata.set(key, text());
    else input.span();
  }
  const [schema, codec] = [metadata.get('avro.schema') ?? '', metadata.get('avro.codec') ?? 'null'];
  check(schema !== '', 'it has no schema');
  const sync = Buffer.from(bytes.subarray(input.skip(SYNC_BYTES), input.at));
  return { schema, codec, metadata, sync, end: input.at };
}

export interface AvroBlock {
  rows: number;
  /** Where its compressed rows lie. */
  start: number;
  size: number;
  /** Where the next block starts. */
  end: number;
}

export const placeOf = (offset: number) => `the block at byte ${offset}`;

/** Reads blocks in file order, many at a time where they are small. */
export class Blocks {
  private buffered: Buffer = Buffer.alloc(0);
  private bufferedFrom = 0;
  private readBytes = FIRST_READ_BYTES;

  constructor(
    private readonly source: ByteSource,
    private readonly sync: Buffer,
    private readonly limits: Limits,
  ) {}

  async at(offset: number): Promise<AvroBlock> {
    const { source, limits } = this;
    const input = new AvroCursor(await this.read(offset, Math.min(BLOCK_HEAD_BYTES, source.size - offset)));
    const [rows, size] = [input.count(), input.count()];
    check(rows >= 0 && rows <= limits.pageBytes && size >= 0, 'its size or its count of rows is impossible');
    const start = offset + input.at;
    const end = start + size + SYNC_BYTES;
    check(end <= source.size, 'the file ends before the block does, so it may be incomplete');
    if (size > limits.pageBytes) throw blockTooLarge(limits.pageBytes);
    return { rows, start, size, end };
  }

  /** Proves that a block ends where it says. */
  async checkEnd({ end }: AvroBlock): Promise<void> {
    check(this.sync.equals(await this.read(end - SYNC_BYTES, SYNC_BYTES)), 'its sync marker does not match');
  }

  content({ start, size }: AvroBlock): Promise<Buffer> {
    return this.read(start, size);
  }

  private async read(offset: number, length: number): Promise<Buffer> {
    const gap = offset - this.bufferedFrom - this.buffered.length;
    if (offset < this.bufferedFrom || gap + length > 0) {
      // Reads grow while they follow each other. After a seek, the next read is likely to be a seek too.
      this.readBytes = gap > READ_BYTES / 4 ? FIRST_READ_BYTES : Math.min(4 * this.readBytes, READ_BYTES);
      const wanted = Math.min(Math.max(length, this.readBytes), this.source.size - offset);
      this.buffered = bufferOf(await this.source.read(offset, wanted));
      this.bufferedFrom = offset;
      keepAlive();
    }
    return this.buffered.subarray(offset - this.bufferedFrom, offset - this.bufferedFrom + length);
  }
}
