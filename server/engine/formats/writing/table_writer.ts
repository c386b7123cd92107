import type { Compression } from '../../../../common/formats';
import type { Column } from '../../../../common/values';
import type { DenseBatch } from '../../columns/dense/column';
import type { Table } from '../format';
import type { Compress } from './compressors';

/**
 * Batches to bytes. Each call gives the next bytes of the file, in buffers that the caller may keep, and must be
 * drained before the next. The same batches always give the same bytes, so a retry can recognise its own file.
 * A value that the format cannot hold exactly is a `Problem` that names its column.
 */
export interface TableWriter {
  write(batch: DenseBatch): Iterable<Uint8Array>;
  end(): Iterable<Uint8Array>;
  /**
   * In place of `write`, for all of a table that is written as its own `columns`. Where it can, it copies what is
   * stored. Beside bytes, it gives the number of rows of each batch that it has read. Unset where it cannot.
   */
  copy?(table: Table, columns: Column[]): AsyncIterable<Uint8Array | number> | undefined;
  /** After `end`: what the footer must say of the rows that it wrote. */
  section?(): Section;
}

/** Data that can be sent to another thread. Only the format's writer looks into it. */
export type Section = object;

/**
 * A Parquet file can be written in sections, each by its own writer in any thread. Their bytes are joined in order,
 * and one more writer adds the footer.
 */
export interface Sectioning {
  /** It writes the start of the file. */
  opens?: boolean;
  /** It writes the footer for all these. */
  closes?: Section[];
}

export interface WriterOptions {
  /** Default: the format's first. */
  compression?: Compression;
  /** About how large an ORC stripe or a Parquet row group may grow. */
  stripeBytes?: number;
  /** For the metadata of a Parquet or Avro file. */
  notes?: Record<string, string>;
  /** Unset for a whole file. */
  sectioning?: Sectioning;
}

export interface WriterSettings extends WriterOptions {
  compression: Compression;
  stripeBytes: number;
  compress: Compress;
}

export type WriterClass = new (columns: Column[], settings: WriterSettings) => TableWriter;
