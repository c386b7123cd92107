/** The formats that are written from columns. NDJSON is written from documents. */
import { COMPRESSIONS, STRIPE_BYTES, type Compression, type OutputFormat } from '../../../common/formats';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { loadCompressor } from './writing/compressors';
import type { TableWriter, WriterOptions, WriterClass } from './writing/table_writer';

/** Each is loaded when it is first asked for. */
const WRITERS: Record<Exclude<OutputFormat, 'ndjson'>, () => Promise<WriterClass>> = {
  parquet: async () => (await import('./parquet/write/writer')).ParquetWriter,
  orc: async () => (await import('./orc/writer')).OrcWriter,
  avro: async () => (await import('./avro/writer')).AvroWriter,
};

export async function createWriter(
  format: Exclude<OutputFormat, 'ndjson'>,
  columns: Column[],
  { compression = COMPRESSIONS[format][0], stripeBytes = STRIPE_BYTES, ...rest }: WriterOptions = {},
): Promise<TableWriter> {
  const known: readonly Compression[] = COMPRESSIONS[format];
  if (!known.includes(compression)) {
    throw new Problem('invalid', `${format} takes no ${compression}. Choose from ${known.join(', ')}.`);
  }
  const Writer = await WRITERS[format]();
  return new Writer(columns, {
    ...rest,
    compression,
    stripeBytes,
    compress: await loadCompressor(compression),
  });
}
