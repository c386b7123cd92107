/** The files of a sequence. A text has a line for each row, `key,value`, whatever format it is stored in. */
import { gzipSync } from 'zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';

export type Format = 'csv' | 'ndjson' | 'parquet';

export const linesOf = (text: string) => text.split('\n').filter(Boolean);
export const keyOf = (line: string) => line.split(',')[0];

/** A value ends in a full stop, or in `!` if OpenSearch can be made to refuse it. Any other is half written. */
export const isWhole = (line: string) => /[.!]$/.test(line);
export const isBad = (line: string) => line.endsWith('!');

function encode(text: string, format: Format): string | ArrayBuffer {
  if (format === 'csv') return `k,v\n${text}`;
  if (format === 'ndjson')
    return text.replace(/(\d+),(.*)/g, (line, k, v) => `{"k":${k},"v":"${v}${isWhole(line) ? '"}' : ''}`);
  const rows = linesOf(text).map((line) => line.split(','));
  return parquetWriteBuffer({
    columnData: [
      { name: 'k', type: 'INT32', data: rows.map(([k]) => Number(k)) },
      { name: 'v', type: 'STRING', data: rows.map(([, v]) => v) },
    ],
  });
}

export function bytesOf(name: string, text: string, format: Format): Buffer {
  const bytes = Buffer.from(encode(text, format) as string);
  return name.endsWith('.gz') ? gzipSync(bytes) : bytes;
}
