/** Writes Avro container files. */
import { buf as crc32 } from 'crc-32';
import { createHash } from 'crypto';
import type { Column } from '../../../../common/values';
import type { DenseBatch } from '../../columns/dense/column';
import type { WriterSettings, TableWriter } from '../writing/table_writer';
import { ByteBuffer } from '../writing/byte_buffer';
import { MAGIC, SYNC_BYTES } from './container';
import { encoderOf, putLong, putSpan } from './encoders';
import { sequence } from './sequence';
import { schemaText } from './write_schema';

const BLOCK_BYTES = 256 * 1024;
/** For rows that take no bytes. */
const BLOCK_ROWS = 1024 * 1024;

export class AvroWriter implements TableWriter {
  /** The rows of the open block. */
  private readonly block = new ByteBuffer();
  private rows = 0;
  /** What goes out before it: the file's header, and the block's own. */
  private readonly head = new ByteBuffer();
  private readonly sync: Buffer;

  constructor(
    private readonly columns: Column[],
    private readonly writing: WriterSettings,
  ) {
    const { head } = this;
    const schema = schemaText(columns);
    const codec = writing.compression === 'none' ? 'null' : writing.compression;
    // Not random, so that a retry writes the same file.
    this.sync = createHash('sha256').update(schema).digest().subarray(0, SYNC_BYTES);
    const metadata = Object.entries({ 'avro.schema': schema, 'avro.codec': codec, ...writing.notes });
    head.append(MAGIC);
    putLong(head, metadata.length);
    for (const text of metadata.flat()) putSpan(head, Buffer.from(text));
    putLong(head, 0);
    head.append(this.sync);
  }

  *write({ rows, columns }: DenseBatch): Iterable<Uint8Array> {
    const { block } = this;
    const putRow = sequence<void>(
      this.columns.map(({ name, type }, at) => encoderOf(block, columns[at], type, name)),
    );
    for (let row = 0; row < rows; row++) {
      putRow();
      if (++this.rows === BLOCK_ROWS || block.length >= BLOCK_BYTES) yield* this.flush();
    }
  }

  private *flush(): Iterable<Uint8Array> {
    if (this.rows === 0) return;
    const { head, writing } = this;
    const content = this.block.take();
    const compressed = writing.compress(content);
    const checksum = Buffer.alloc(writing.compression === 'snappy' ? 4 : 0);
    if (checksum.length > 0) checksum.writeInt32BE(crc32(content));
    putLong(head, this.rows);
    putLong(head, compressed.length + checksum.length);
    this.rows = 0;
    yield Buffer.concat([head.take(), compressed, checksum, this.sync]);
  }

  *end(): Iterable<Uint8Array> {
    yield* this.flush();
    if (this.head.length > 0) yield this.head.take();
  }
}
