/** Apart from `formats.ts`, whose types come from the schemas that need these names. */
export const INPUT_FORMATS = ['parquet', 'avro', 'arrow', 'csv', 'tsv', 'ndjson', 'json', 'xlsx'] as const;

/** Their files state their columns' types, so they take no read options, and their bytes cannot be joined. */
export const isTypedFormat = (format?: string) =>
  format === 'parquet' || format === 'avro' || format === 'arrow';

/** `all` takes every format from folders, and reads each file as what it is. */
export const FORMAT_CHOICES = [...INPUT_FORMATS, 'all'] as const;
