/** What the footer says of one leaf in one row group. */
import type { CompressionCodec, Encoding } from 'hyparquet';
import type { DenseColumn } from '../../../columns/dense/column';
import { MinMax } from '../../writing/min_max';
import { CompressionCodecs, Encodings } from '../hyparquet';
import { geometryTypesOf } from './key_value_metadata';
import type { WriteField, Thrift } from './schema';
import { boundBytes, storedType } from './values';

export interface ChunkSizes {
  uncompressedBytes: number;
  compressedBytes: number;
  dictionaryBytes: number;
}

/** It holds wherever in the file the chunk comes to lie. */
export interface WrittenChunk extends ChunkSizes {
  /** Its ColumnMetaData, but for the physical type and the offsets. */
  metadata: Thrift;
}

export class ChunkSummary {
  readonly bounds: MinMax;
  private entries = 0;
  private nulls = 0;

  constructor(private readonly field: WriteField) {
    this.bounds = new MinMax(storedType(field));
  }

  count(values: DenseColumn, definition: Int32Array): void {
    this.entries += definition.length;
    this.nulls += definition.length - values.count;
  }

  written(codec: CompressionCodec, encodings: Encoding[], sizes: ChunkSizes): WrittenChunk {
    const { field } = this;
    const [min, max] = this.bounds.range?.map((bound) => boundBytes(bound, storedType(field))) ?? [];
    const geometryTypes = geometryTypesOf(field);
    const metadata = {
      field_2: encodings.map((encoding) => Encodings.indexOf(encoding)),
      field_3: field.path,
      field_4: CompressionCodecs.indexOf(codec),
      field_5: BigInt(this.entries),
      field_6: BigInt(sizes.uncompressedBytes),
      field_7: BigInt(sizes.compressedBytes),
      field_12: { field_3: BigInt(this.nulls), field_5: max, field_6: min },
      field_17: field.path.length > 1 && geometryTypes.length > 0 ? { field_2: geometryTypes } : undefined,
    };
    return { ...sizes, metadata };
  }
}
