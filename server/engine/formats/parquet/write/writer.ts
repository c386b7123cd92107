/**
 * Writes Parquet. hyparquet-writer encodes the page headers and the footer, and the pages are encoded here.
 *
 * parquet-wasm 0.8 can stream a file (`transformParquetStream`), but it writes no UUID or JSON annotation, and refuses
 * strings that are not UTF-8 and structs without fields. On the benchmark's shapes it also took 1.2 to 2.7 times this
 * writer's CPU time, and 64 to 184 MB of WASM memory. hyparquet-writer's own columns make an object of each value.
 */
import type { CompressionCodec } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer';
import type { Column } from '../../../../../common/values';
import { sum } from '../../../basics/collections';
import type { WriterSettings } from '../../writing/table_writer';
import { GroupedWriter, lengthOf, type RowGroup } from '../../writing/grouped_writer';
import { serializeTCompactProtocol, ParquetTypes } from '../hyparquet';
import { ChunkWriter, type Codec } from './chunk';
import { shred } from './levels';
import { keyValueMetadata } from './key_value_metadata';
import { fieldsOf, leavesOf, schemaElements, storageOf, type Field, type Thrift } from './schema';

const MAGIC = Buffer.from('PAR1');
/** The writer's own version and not the product's, so that a retry after an upgrade still gives the same bytes. */
const CREATED_BY = 'parquet-ingest version 1.0.0';
/** Many readers decode a whole row group at once, however well it was compressed. */
const GROUP_ROWS = 1_000_000;

export class ParquetWriter extends GroupedWriter {
  private readonly fields: Field[];
  private readonly leaves: Field[];
  private readonly notes: WriterSettings['notes'];
  private readonly codec: Codec;
  private readonly groups: Array<{ rows: number; offset: number; chunks: WrittenChunk[] }> = [];

  constructor(columns: Column[], { compression, compress, stripeBytes, notes }: WriterSettings) {
    super(MAGIC, { bytes: stripeBytes, rows: GROUP_ROWS });
    this.notes = notes;
    this.fields = fieldsOf(columns);
    this.leaves = this.fields.flatMap(leavesOf);
    const name = compression === 'none' ? 'UNCOMPRESSED' : (compression.toUpperCase() as CompressionCodec);
    this.codec = { name, compress };
  }

  protected openGroup(): RowGroup {
    const chunks = this.leaves.map((leaf) => new ChunkWriter(leaf, this.codec));
    return {
      add: ({ columns }) => {
        let next = 0;
        this.fields.forEach((field, at) => {
          for (const [values, levels] of shred(field, columns[at])) chunks[next++].add(values, levels);
        });
      },
      get heldBytes() {
        return sum(chunks, ({ heldBytes }) => heldBytes);
      },
      close: (rows, offset) => {
        const written: WrittenChunk[] = [];
        this.groups.push({ rows, offset, chunks: written });
        return chunks.flatMap((chunk) => {
          const { pages, ...rest } = chunk.close(offset);
          written.push({ ...rest, compressedBytes: lengthOf(pages) });
          offset += lengthOf(pages);
          return pages;
        });
      },
    };
  }

  protected footer(): Uint8Array[] {
    // Known only now, since a column's first values may come in any row group.
    const physical = this.leaves.map((leaf) =>
      ParquetTypes.findIndex((name) => name === storageOf(leaf).physical),
    );
    const rowGroups = this.groups.map(({ rows, offset, chunks }) => ({
      field_1: chunks.map(({ metadata }, at) => ({
        field_2: 0n,
        field_3: { field_1: physical[at], ...metadata },
      })),
      field_2: BigInt(sum(chunks, ({ uncompressedBytes }) => uncompressedBytes)),
      field_3: BigInt(rows),
      field_5: BigInt(offset),
      field_6: BigInt(sum(chunks, ({ compressedBytes }) => compressedBytes)),
    }));
    const notes = keyValueMetadata(this.fields, this.notes);
    const footer = new ByteWriter();
    serializeTCompactProtocol(footer, {
      field_1: 1,
      field_2: schemaElements(this.fields),
      field_3: BigInt(sum(this.groups, ({ rows }) => rows)),
      field_4: rowGroups,
      field_5: notes.length > 0 ? notes : undefined,
      field_6: CREATED_BY,
      // Each column's bounds follow its type's own order.
      field_7: this.leaves.map(() => ({ field_1: {} })),
    });
    footer.appendUint32(footer.offset);
    return [footer.getBytes(), MAGIC];
  }
}

interface WrittenChunk {
  metadata: Thrift;
  uncompressedBytes: number;
  compressedBytes: number;
}
