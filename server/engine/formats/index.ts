import type { InputFormat, ReadOptions } from '../../../common/formats';
import type { ByteSource } from '../stores/store';
import { detectFormat } from './detect';
import type { Format, Opening, Table } from './format';

/** Each is loaded when its first file comes, so that a thread starts no slower for the others. */
const FORMATS: Record<InputFormat, () => Promise<Format>> = {
  arrow: async () => (await import('./arrow/table')).arrowIpc,
  avro: async () => (await import('./avro/table')).avro,
  ndjson: async () => (await import('./json/table')).json,
  json: async () => (await import('./json/table')).json,
  parquet: async () => (await import('./parquet/table')).parquet(),
  csv: async () => (await import('./delimited')).delimited,
  xlsx: async () => (await import('./xlsx')).xlsx,
  tsv: async () => (await import('./delimited')).delimited,
};

export interface Opened extends Pick<Table, 'guessed'> {
  format: InputFormat;
  table: Table;
  /** The given options that change its rows. Unset where none does. */
  identityOptions?: ReadOptions;
}

/** The reader finds in `options.format` the detected format, whether or not the user gave it. */
export async function openFormat(source: ByteSource, opening: Opening): Promise<Opened> {
  const { options } = opening;
  const format = await detectFormat(source, opening);
  const reader = await FORMATS[format]();
  const table = await reader.open(source, { ...opening, options: { ...options, format } });

  const unaided = { ...opening, options: { ...options, format: undefined } };
  const overruled = options.format && format !== (await detectFormat(source, unaided).catch(() => undefined));
  const given = Object.entries({ ...table.readWith, format: overruled ? format : undefined });
  const identityOptions = given.filter(([, value]) => value !== undefined).sort();
  return {
    format,
    table,
    guessed: table.guessed,
    identityOptions: identityOptions.length > 0 ? Object.fromEntries(identityOptions) : undefined,
  };
}
