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
import { GroupedWriter, type RowGroup } from '../../writing/grouped_writer';
import { serializeTCompactProtocol, ParquetTypes } from '../hyparquet';
import { ChunkWriter, type Codec, type WrittenChunk } from './chunk';
import { shred } from './levels';
import { keyValueMetadata } from './key_value_metadata';
import { fieldsOf, leavesOf, schemaElements, storageOf, type Field, type Thrift } from './schema';

const MAGIC = Buffer.from('PAR1');
/** The writer's own version and not the product's, so that a retry after an upgrade still gives the same bytes. */
const CREATED_BY = 'parquet-ingest version 1.0.0';
/** Many readers decode a whole row group at once, however well it was compressed. */
const GROUP_ROWS = 1_000_000;

interface WrittenGroup {
  rows: number;
  chunks: WrittenChunk[];
}

interface ParquetSection {
  groups: WrittenGroup[];
  /** What each leaf's values have shown. */
  leaves: Array<Pick<Field, 'int96' | 'geometryTypes'>>;
}

export class ParquetWriter extends GroupedWriter {
  private readonly fields: Field[];
  private readonly leaves: Field[];
  private readonly notes: WriterSettings['notes'];
  private readonly codec: Codec;
  private readonly groups: WrittenGroup[] = [];
  private readonly hasFooter: boolean;

  constructor(columns: Column[], { compression, compress, stripeBytes, notes, sectioning }: WriterSettings) {
    const { opens, closes } = sectioning ?? { opens: true, closes: [] };
    super(opens ? MAGIC : new Uint8Array(0), { bytes: stripeBytes, rows: GROUP_ROWS });
    this.notes = notes;
    this.fields = fieldsOf(columns);
    this.leaves = this.fields.flatMap(leavesOf);
    const name = compression === 'none' ? 'UNCOMPRESSED' : (compression.toUpperCase() as CompressionCodec);
    this.codec = { name, compress };
    this.hasFooter = closes !== undefined;
    for (const section of closes ?? []) this.append(section as ParquetSection);
  }

  section(): ParquetSection {
    const leaves = this.leaves.map(({ int96, geometryTypes }) => ({ int96, geometryTypes }));
    return { groups: this.groups, leaves };
  }

  private append({ groups, leaves }: ParquetSection): void {
    for (const group of groups) this.groups.push(group);
    leaves.forEach(({ int96, geometryTypes }, at) => {
      const leaf = this.leaves[at];
      leaf.int96 ??= int96;
      if (leaf.int96 !== (int96 ?? leaf.int96)) throw new Error(`"${leaf.label}" was stored in two ways`);
      for (const type of geometryTypes) leaf.geometryTypes.add(type);
    });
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
      close: (rows) => {
        const closed = chunks.map((chunk) => chunk.close());
        this.groups.push({ rows, chunks: closed.map(({ written }) => written) });
        return closed.flatMap(({ pages }) => pages);
      },
    };
  }

  protected footer(): Uint8Array[] {
    if (!this.hasFooter) return [];
    // Known only now, since a column's first values may come in any row group.
    const physical = this.leaves.map((leaf) =>
      ParquetTypes.findIndex((name) => name === storageOf(leaf).physical),
    );
    let end = MAGIC.length;
    const columnOf = ({ metadata, compressedBytes, dictionaryBytes }: WrittenChunk, at: number) => {
      const start = end;
      end += compressedBytes;
      const offsets = {
        field_9: BigInt(start + dictionaryBytes),
        field_11: dictionaryBytes ? BigInt(start) : undefined,
      };
      return { field_2: 0n, field_3: inOrder({ field_1: physical[at], ...metadata, ...offsets }) };
    };
    const rowGroups = this.groups.map(({ rows, chunks }) => ({
      field_1: chunks.map(columnOf),
      field_2: BigInt(sum(chunks, ({ uncompressedBytes }) => uncompressedBytes)),
      field_3: BigInt(rows),
      field_5: BigInt(end - sum(chunks, ({ compressedBytes }) => compressedBytes)),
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

/** Thrift writes fields by rising number. */
const inOrder = (fields: Thrift): Thrift =>
  Object.fromEntries(Object.entries(fields).sort(([a], [b]) => a.length - b.length || (a < b ? -1 : 1)));
