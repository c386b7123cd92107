/** Joins text files line by line, where that gives a file of the same kind. */
import { createHash } from 'crypto';
import { formatByName, statedFormat } from '../../../common/formats';
import { isTypedFormat } from '../../../common/input_formats';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { detectFormat } from '../formats/detect';
import { Text } from '../formats/text/text';
import { openPart } from '../transforms/open_part';
import type { Part } from '../sources/entry';
import { piecesOf } from '../stores/pieces';
import type { OpenFile, StoreAddress } from '../stores/store';
import type { OutputChunk } from './chunk';

export type TextFile = Part & { store: StoreAddress };

const HEAD_BYTES = 1024 * 1024;
const LINE_END = /\r\n?|\n/g;

const unmergeable = (what: string, advice = 'Give the destination a format, or set merge.as.') =>
  new Problem('bad_source', `The file is ${what}, whose bytes cannot be merged with another's. ${advice}`);

/** The start of the text, a character for each byte, and how long the byte order mark before it is. */
async function startOf(file: OpenFile, limits: Limits) {
  const text = await Text.open(file, { options: {}, limits });
  try {
    if (!text.seekable) throw unmergeable('gzip, zstd or UTF-16');
    return { bomBytes: text.offset, start: (await text.peek(HEAD_BYTES)).toString('latin1') };
  } finally {
    await text.close();
  }
}

/** Files of one `key` can be joined, the later ones without their first `headBytes`. */
export async function examine(file: OpenFile, part: TextFile, limits: Limits) {
  const { name = '', options = {} } = part.read ?? {};
  const { bomBytes, start } = await startOf(file, limits);
  const lines = { key: 'lines', headBytes: bomBytes, lineEnd: start.match(LINE_END)?.[0] ?? '\n' };
  if (start === '') return lines;
  const format = await detectFormat(file, { name, options, limits }).catch((error) => {
    throw error instanceof Problem && error.kind === 'bad_source'
      ? unmergeable('not lines of text', 'Set merge.as to bytes or zip.')
      : error;
  });
  if (isTypedFormat(format)) throw unmergeable(format[0].toUpperCase() + format.slice(1));
  if (format === 'xlsx') throw unmergeable('a workbook or a zip archive');
  if (format === 'json' || format === 'ndjson') {
    if (/^\s*\[/.test(start)) throw unmergeable('a JSON array');
    if (/^\s*\{\s*[\r\n]/.test(start)) throw unmergeable('JSON that is spread over lines');
    return { ...lines, key: 'json' };
  }
  if (/^\s*<(\?xml|!doctype|html)/i.test(start))
    throw unmergeable('XML or HTML', 'Set merge.as, or leave out merge.');
  // Any text passes for CSV, and the first line of a log must not be dropped as a header.
  const isTable =
    formatByName(name) ?? statedFormat(options) ?? options.schema ?? options.delimiter ?? options.header;
  if (!isTable) return lines;

  const { table } = await openPart(file, part, limits);
  // A quote that is never closed would take in the next file's rows.
  for await (const { refused: [row] = [] } of table.batches({ columns: [] }))
    if (row) throw new Problem('bad_source', `Line ${row.line} is rejected: ${row.reason}`);
  const { lines: headLines = 0, dialect } = table.head ?? {};
  const ends = Array.from(start.matchAll(LINE_END), (end) => (end.index as number) + end[0].length);
  if (headLines > ends.length && file.size > HEAD_BYTES)
    throw unmergeable('a table with over 1 MB above its first row');
  const head = start.slice(0, [0, ...ends][headLines]);
  // Where all is text, a header looks like a row. Dropping it would be a guess, so such a file joins no other.
  const isStated = options.header !== undefined || options.schema !== undefined;
  const isGuess =
    headLines > 0 &&
    !isStated &&
    table.columns.every(
      ({ type }) => type.kind === 'null' || (type.kind === 'string' && !type.dates && !type.numbers),
    );
  const key = JSON.stringify([
    dialect,
    table.columns.length,
    head.replace(LINE_END, '\n').trimEnd(),
    isGuess && part.path,
  ]);
  return {
    ...lines,
    key: createHash('sha256').update(key).digest('base64url'),
    headBytes: bomBytes + head.length,
  };
}

/** Gives a function that takes each file in turn. */
export function concatenation(
  limits: Limits,
): (file: OpenFile, part: TextFile) => AsyncIterable<OutputChunk> {
  let key: string | undefined;
  /** The line end to add before the next file, if the last file lacked one. */
  let pendingLineEnd = '';
  return async function* (file, part) {
    const found = await examine(file, part, limits);
    const from = key === undefined ? 0 : found.headBytes;
    if (found.key !== (key ??= found.key))
      throw new Problem('bad_source', 'Its header is not that of the other files.');
    yield { folder: '', bytes: new Uint8Array(0) };
    for await (const [at, piece] of piecesOf(file)) {
      const bytes = piece.subarray(Math.max(0, from - at));
      if (bytes.length === 0) continue;
      if (at <= from) yield { folder: '', bytes: Buffer.from(pendingLineEnd) };
      yield { folder: '', bytes };
      pendingLineEnd = '\r\n'.includes(String.fromCharCode(bytes[bytes.length - 1])) ? '' : found.lineEnd;
    }
  };
}
