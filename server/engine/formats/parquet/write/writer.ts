/**
 * Writes Parquet. hyparquet-writer encodes the page headers and the footer, and the pages are encoded here.
 *
 * parquet-wasm 0.8 can stream a file (`transformParquetStream`), but it writes no UUID or JSON annotation, and refuses
 * strings that are not UTF-8 and structs without fields. On the benchmark's shapes it also took 1.2 to 2.7 times this
 * writer's CPU time, and 64 to 184 MB of WASM memory. hyparquet-writer's own columns make an object of each value.
 */
import { ByteWriter } from 'hyparquet-writer';
import type { Compression } from '../../../../../common/formats';
import type { Column } from '../../../../../common/values';
import { sum } from '../../../basics/collections';
import { denseConverter } from '../../../columns/dense';
import type { DenseColumn } from '../../../columns/dense/column';
import { piecesOf } from '../../../stores/pieces';
import type { Table } from '../../format';
import type { WriterSettings } from '../../writing/table_writer';
import { GroupedWriter, type OpenGroup } from '../../writing/grouped_writer';
import { serializeTCompactProtocol, ParquetTypes } from '../hyparquet';
import type { StoredParquet } from '../stored';
import { ChunkWriter, type Codec } from './chunk';
import { codecOf, copiedChunks, copyable } from './copy';
import { shred, type WriteLevels } from './levels';
import { keyValueMetadata } from './key_value_metadata';
import { fieldsOf, leavesOf, schemaElements, storageOf, type WriteField, type Thrift } from './schema';
import { ChunkSummary, type WrittenChunk } from './summary';
import { toStored } from './values';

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
  leaves: Array<Pick<WriteField, 'int96' | 'geometryTypes'>>;
}

export class ParquetWriter extends GroupedWriter {
  private readonly fields: WriteField[];
  private readonly leaves: WriteField[];
  private readonly notes: WriterSettings['notes'];
  private readonly compression: Compression;
  private readonly codec: Codec;
  private readonly groups: WrittenGroup[] = [];
  private readonly hasFooter: boolean;

  constructor(columns: Column[], { compression, compress, stripeBytes, notes, sectioning }: WriterSettings) {
    const { opens, closes } = sectioning ?? { opens: true, closes: [] };
    super(opens ? MAGIC : new Uint8Array(0), { bytes: stripeBytes, rows: GROUP_ROWS });
    this.notes = notes;
    this.fields = fieldsOf(columns);
    this.leaves = this.fields.flatMap(leavesOf);
    this.compression = compression;
    this.codec = { name: codecOf(compression), compress };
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

  copy(table: Table, columns: Column[]): AsyncIterable<Uint8Array | number> | undefined {
    const stored = copyable(table, columns, this.compression);
    return stored && this.copyGroups(table, stored);
  }

  private async *copyGroups(table: Table, stored: StoredParquet): AsyncIterable<Uint8Array | number> {
    const toDense = denseConverter(table.columns);
    for (const group of stored.groups) {
      const { firstRow: from, rows } = group;
      const copied = await copiedChunks(stored, group, this.codec.name);
      const summaries = this.leaves.map((leaf) => new ChunkSummary(leaf));
      const summarize = (at: number, values: DenseColumn, { definition }: WriteLevels) => {
        summaries[at].count(values, definition);
        summaries[at].bounds.add(toStored(this.leaves[at], values));
      };
      for await (const batch of table.batches({ from, to: from + rows })) {
        if (copied) this.eachLeaf(toDense(batch).columns, summarize);
        else yield* this.write(toDense(batch));
        yield batch.numRows;
      }
      if (!copied) continue;
      yield* this.flush();
      const chunks = copied.map(({ encodings, sizes }, at) =>
        summaries[at].written(this.codec.name, encodings, sizes),
      );
      this.groups.push({ rows, chunks });
      for (const { start, sizes } of copied) {
        const read = (at: number, length: number) => stored.source.read(start + at, length);
        for await (const [, bytes] of piecesOf({ size: sizes.compressedBytes, read }))
          yield* this.output(() => [bytes]);
      }
    }
  }

  private eachLeaf(
    columns: DenseColumn[],
    take: (at: number, values: DenseColumn, levels: WriteLevels) => void,
  ): void {
    let next = 0;
    this.fields.forEach((field, at) => {
      for (const [values, levels] of shred(field, columns[at])) take(next++, values, levels);
    });
  }

  protected openGroup(): OpenGroup {
    const chunks = this.leaves.map((leaf) => new ChunkWriter(leaf, this.codec));
    return {
      add: ({ columns }) => this.eachLeaf(columns, (at, values, levels) => chunks[at].add(values, levels)),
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
