/**
 * The files of a sequence. Whatever its format, a file is known by a text with a line for each row: `key,value`, or in a
 * change file `key,value,order,op`.
 */
import { gzipSync } from 'zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';

export type Format = 'csv' | 'ndjson' | 'parquet';

export const linesOf = (text: string) => text.split('\n').filter(Boolean);
export const keyOf = (line: string) => line.split(',')[0];

/** A value ends in a full stop, or in `!` if OpenSearch can be made to refuse it. Any other is half written. */
export const isWhole = (line: string) => /[.!]$/.test(line);
export const isBad = (line: string) => line.endsWith('!');

/** Numbers and text in turn. */
const COLUMNS = ['k', 'v', 'at', 'op'];

function encode(text: string, format: Format): string | ArrayBuffer {
  const rows = linesOf(text).map((line) => line.split(',').map((cell, n) => (n % 2 ? cell : Number(cell))));
  const names = COLUMNS.slice(0, rows[0].length);
  if (format === 'csv') return `${names}\n${text}`;
  if (format === 'ndjson')
    return text.replace(/.+/g, () => {
      const row = rows.shift();
      const json = JSON.stringify(Object.fromEntries(names.map((name, n) => [name, row[n]])));
      return isWhole(String(row[1])) ? json : json.slice(0, -2);
    });
  return parquetWriteBuffer({
    columnData: names.map((name, n) => ({
      name,
      type: n % 2 ? 'STRING' : 'INT32',
      data: rows.map((row) => row[n]),
    })),
  });
}

export function bytesOf(name: string, text: string, format: Format): Buffer {
  const bytes = Buffer.from(encode(text, format) as string);
  return name.endsWith('.gz') ? gzipSync(bytes) : bytes;
}
