/** What a flow does unless told otherwise. They stand apart from the schema so that the panel can show them. */
import { INPUT_FORMATS, type ReadOptions } from './formats';

export const FOLDER_DEFAULTS = {
  directory: '',
  recursive: true,
  hiddenFiles: false,
  interval: '30s',
  filesPerPoll: 10,
  settleTime: '2s',
  quietTime: '15m',
  order: 'oldest',
  after: 'keep',
} as const;

const ENDINGS = {
  parquet: 'parquet',
  avro: 'avro',
  arrow: '(arrows?|feather|ipc)',
  csv: 'csv(\\.gz|\\.zst)?',
  tsv: '(tsv|tab)(\\.gz|\\.zst)?',
  ndjson: '(ndjson|jsonl|json)(\\.gz|\\.zst)?',
  json: 'json(\\.gz|\\.zst)?',
  xlsx: 'xls[xm]',
  zip: 'zip',
};

/** The file filter that takes the usual names of these formats. */
export function fileFilterFor(formats: ReadonlyArray<keyof typeof ENDINGS>): string {
  const endings = formats.map((format) => ENDINGS[format]).join('|');
  return `(?i).*\\.${formats.length > 1 ? `(${endings})` : endings}`;
}

/** A folder gives its Parquet files, unless another format is asked for. */
export const defaultFileFilter = ({ format = 'parquet' }: ReadOptions = {}) =>
  fileFilterFor(format === 'all' ? [...INPUT_FORMATS, 'zip'] : [format]);

export const MERGE_DEFAULTS = { files: 1000, size: '128MB', age: '5m' } as const;

export const HTTP_DEFAULTS = { maxSize: '1GB', queueFiles: 1000, queueSize: '10GB' } as const;

export const ALERT_DEFAULTS = { stuckAfter: '15m' } as const;
