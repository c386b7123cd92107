/** How files are read and written. The panel imports this, so the schemas, which need zod, stand elsewhere. */
import type { z } from 'zod';
import type { readOptions } from './options';
import { INPUT_FORMATS } from './input_formats';

export { FORMAT_CHOICES, INPUT_FORMATS, isTypedFormat } from './input_formats';

export const statedFormat = ({ format }: ReadOptions = {}) => (format === 'all' ? undefined : format);

/** About how large an ORC stripe or a Parquet row group may grow by default. */
export const STRIPE_BYTES = 64 * 1024 * 1024;

/** The first of each is the default. */
export const COMPRESSIONS = {
  parquet: ['snappy', 'gzip', 'zstd', 'none'],
  orc: ['zlib', 'snappy', 'none'],
  avro: ['deflate', 'snappy', 'none'],
  ndjson: ['none', 'gzip'],
} as const;

export const MEDIA_TYPES: Record<InputFormat, string> = {
  parquet: 'application/vnd.apache.parquet',
  avro: 'application/avro',
  arrow: 'application/vnd.apache.arrow.file',
  csv: 'text/csv',
  tsv: 'text/tab-separated-values',
  ndjson: 'application/x-ndjson',
  json: 'application/json',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};

/** The ending of a table's name, in any letter case, with `.gz` or `.zst` where it has that. */
export const TABLE_ENDING =
  /\.(parquet|avro|arrows?|feather|ipc|csv|tsv|tab|psv|txt|ndjson|jsonl|json|xlsx|xlsm)(\.gz|\.zst)?$/i;

/** Unset where the ending says nothing. */
export function formatByName(name: string): InputFormat | undefined {
  const ending = TABLE_ENDING.exec(name)?.[1].toLowerCase() ?? '';
  const usual =
    {
      tab: 'tsv',
      psv: 'csv',
      jsonl: 'ndjson',
      xlsm: 'xlsx',
      arrows: 'arrow',
      feather: 'arrow',
      ipc: 'arrow',
    }[ending] ?? ending;
  return INPUT_FORMATS.find((format) => format === usual);
}

export type InputFormat = (typeof INPUT_FORMATS)[number];
export type ReadOptions = z.infer<typeof readOptions>;
export type OutputFormat = keyof typeof COMPRESSIONS;
export type Compression<Format extends OutputFormat = OutputFormat> = (typeof COMPRESSIONS)[Format][number];
