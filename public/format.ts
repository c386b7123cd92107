import type { InputFormat, OutputFormat } from '../common/formats';
import { formatCount, plural } from '../common/wording';

export const FORMAT_NAMES: Record<InputFormat | OutputFormat, string> = {
  parquet: 'Parquet',
  csv: 'CSV',
  tsv: 'TSV',
  ndjson: 'NDJSON',
  json: 'JSON',
  avro: 'Avro',
  arrow: 'Arrow',
  xlsx: 'Excel',
  orc: 'ORC',
};

export const formatTime = (iso: string) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Never rounds a little to none, or most to all. */
export function formatShare(part: number, whole: number): string {
  const percent = Math.round((100 * part) / whole);
  if (percent === 0 && part > 0) return '<1%';
  return percent === 100 && part < whole ? '>99%' : `${percent}%`;
}

/** An estimate is rounded. */
export const formatRows = (rows: number, estimated = false) =>
  estimated ? `about ${plural(Number(rows.toPrecision(2)), 'row')}` : plural(rows, 'row');

export const firstAndMore = (first: string, count: number) =>
  count > 1 ? `${first} and ${formatCount(count - 1)} more` : first;
