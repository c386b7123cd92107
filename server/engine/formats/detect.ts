/** Tells a file's format from its first bytes, the `format` option and its name, in that order. */
import { constants, gunzipSync } from 'zlib';
import { formatByName, statedFormat, type InputFormat } from '../../../common/formats';
import { Problem } from '../../../common/problem';
import type { ByteSource } from '../stores/store';
import { compressionOf, zstdChunks } from './codecs/streams';
import type { Opening } from './format';

const HEAD_BYTES = 1024;

/** Formats that start with magic bytes. */
const SIGNED: Array<[magic: string, format: InputFormat, name: string]> = [
  ['PAR1', 'parquet', 'Parquet'],
  ['PARE', 'parquet', 'Parquet'],
  ['Obj\x01', 'avro', 'Avro'],
  ['ARROW1', 'arrow', 'Arrow'],
  ['\xff\xff\xff\xff', 'arrow', 'Arrow'],
  ['FEA1', 'arrow', 'Feather'],
  ['PK\x03\x04', 'xlsx', 'a zip file'],
];

const UNREAD: Array<[magic: string, what: string]> = [
  [
    '\xd0\xcf\x11\xe0',
    'an old .xls spreadsheet, or an Office file with a password. Save it as .xlsx without one',
  ],
  ['\xfd7zXZ', 'compressed with xz. Unpack it, or use gzip'],
  ['BZh91AY&SY', 'compressed with bzip2. Unpack it, or use gzip'],
  ['%PDF-', 'a PDF document'],
];

/** Text may start with the same letters as a binary format, but holds no control characters. */
const isBinary = (head: string) =>
  !/^(\xff\xfe|\xfe\xff)/.test(head) && [...head].some((character) => character < '\t');

async function zstdHead(source: ByteSource): Promise<string> {
  for await (const [chunk] of zstdChunks(source)) return chunk.toString('latin1', 0, HEAD_BYTES);
  return '';
}

function gzipHead(head: Buffer): string {
  try {
    return gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, HEAD_BYTES);
  } catch {
    throw new Problem('bad_source', 'The file starts as gzip, but is damaged.');
  }
}

export async function detectFormat(source: ByteSource, { name, options }: Opening): Promise<InputFormat> {
  const given = statedFormat(options);
  // Trust the extension, so that a damaged file gets that format's error.
  if (/\.parquet$/i.test(name) && (given ?? 'parquet') === 'parquet') return 'parquet';

  const bytes = Buffer.from(await source.read(0, Math.min(HEAD_BYTES, source.size)));
  const compression = compressionOf(bytes);
  const head =
    compression === 'zstd'
      ? await zstdHead(source)
      : compression
        ? gzipHead(bytes)
        : bytes.toString('latin1');
  const binary = isBinary(head);
  const [, own, called] = (binary && SIGNED.find(([magic]) => head.startsWith(magic))) || [];
  if (own && compression) throw unread(`${called} inside ${compression}. Unpack it first`);
  if (own) return own;

  if (binary && head.startsWith('ORC')) throw unread('ORC, which can be written but not read');
  if (binary && head.startsWith('ustar', 257)) throw unread('a tar archive. Unpack it first');
  const other = UNREAD.find(([magic]) => head.startsWith(magic));
  if (other) throw unread(other[1]);

  const stated = given ?? formatByName(name);
  if (stated) return stated;
  if (source.size === 0) throw unread('empty');
  if (binary && !options.encoding && !options.delimiter) throw unread('not Parquet, Avro or text');
  const text = head.replaceAll('\0', '').replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*/, '');
  return /^\[\s*[{\]]/.test(text) ? 'json' : /^\{\s*["}]/.test(text) ? 'ndjson' : 'csv';
}

const unread = (what: string) => new Problem('bad_source', `The file is ${what}.`);
