/** Finds a file's separator and quoting style from its first rows. */
import type { ReadOptions } from '../../../../common/formats';
import { APOSTROPHE, COMMA, SPACE, TAB } from '../../basics/ascii';
import { sum } from '../../basics/collections';
import { refusal } from '../damage';
import { Scanner, type Dialect } from './scanner';
import { BACKSLASHED, BARE, DOUBLED } from './styles';

const HEAD_ROWS = 100;
const TIE_BREAK = 1e-6;
export const SEMICOLON = 0x3b;
const PIPE = 0x7c;

/** Where two split the rows equally well, the first wins: it is the less likely to stand inside a value. */
export const DELIMITERS = new Map([
  [TAB, 'tabs'],
  [SEMICOLON, 'semicolons'],
  [COMMA, 'commas'],
  [PIPE, 'pipes'],
]);

/** The start of a text, from `line` on. Unless it is the `last`, it may end inside a row. */
export interface Head {
  bytes: Buffer;
  line: number;
  last: boolean;
}

/** What `look` makes of each of the first rows that are not blank. */
export function firstRows<Row>(head: Head, dialect: Dialect, look: (row: Scanner) => Row): Row[] {
  const scanner = new Scanner(head.bytes, dialect, head.line, head.last);
  const rows: Row[] = [];
  while (rows.length < HEAD_ROWS && scanner.advance()) if (!scanner.isBlank) rows.push(look(scanner));
  return rows;
}

/** The number of fields of the rows that hold the most fields between them. */
export function usualCount(rows: Array<{ count: number }>): number {
  const fields = new Map<number, number>();
  for (const { count } of rows) fields.set(count, (fields.get(count) ?? 0) + count);
  return [...fields].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}

function traitsOf({ count, stray, unclosed, quoted, bytes, starts, ends, styles }: Scanner) {
  let spaced = 0;
  let tight = 0;
  for (let field = 1; field < count; field++) {
    if (bytes[starts[field] - (styles[field] === BARE ? 1 : 2)] === SPACE) spaced++;
    else if (styles[field] === BARE && ends[field] > starts[field]) tight++;
  }
  const used = styles.subarray(0, count);
  const escapes = +used.includes(BACKSLASHED) - +used.includes(DOUBLED);
  return { count, escapes, sound: !stray && !unclosed, quotesAll: quoted === count, spaced, tight };
}

function tryDelimiter(
  head: Head,
  delimiter: number,
  options: ReadOptions,
): { dialect: Dialect; score: number } {
  const trial = {
    delimiter,
    quotes: options.quotes !== false,
    ...(options.quoteChar && options.quoteChar !== '"' && { quote: options.quoteChar.charCodeAt(0) }),
    padded: delimiter !== SPACE,
    quotesAll: false,
  };
  const rows = firstRows(head, trial, traitsOf);
  const count = usualCount(rows);
  const usual = rows.filter((row) => row.count === count);
  const padded = trial.padded && usual.some((row) => row.spaced > 0) && usual.every((row) => row.tight === 0);
  const backslashes = sum(usual, (row) => row.escapes) > 0;
  const dialect = { ...trial, padded, quotesAll: usual.every((row) => row.quotesAll), backslashes };
  // With skipLines the first row belongs to the table, so the delimiter must split it.
  if (count < 2 || (options.skipLines !== undefined && rows[0].count < 2)) return { dialect, score: 0 };
  const share = usual.filter((row) => row.sound).length / rows.length;
  return { dialect, score: share + (rows[0].count === count ? 2 : 1) * TIE_BREAK };
}

export function findDialect(head: Head, options: ReadOptions): Dialect {
  const { quoteChar, delimiter } = options;
  if (quoteChar !== undefined && (/[^!-~]|\\/.test(quoteChar) || quoteChar === delimiter))
    throw refusal('The quote must be a visible ASCII character other than a backslash or the delimiter.');
  const usual = findDelimiter(head, options);
  if (quoteChar !== undefined || !usual.quotes || !head.bytes.includes(APOSTROPHE)) return usual;
  if (firstRows(head, usual, (row) => row.quoted).some(Boolean)) return usual;
  const single = findDelimiter(head, { ...options, quoteChar: "'" });
  return isQuoted(head, single) ? single : usual;
}

/** An apostrophe at the start of a value, as Excel puts before digits, is never closed as a quote is. */
function isQuoted(head: Head, dialect: Dialect): boolean {
  const rows = firstRows(head, dialect, (row) => ({ ...traitsOf(row), quoted: row.quoted }));
  const count = usualCount(rows);
  const quoted = rows.filter((row) => row.quoted > 0 && row.sound && row.count === count).length;
  const isNeeded = () =>
    firstRows(head, { ...dialect, quotes: false }, traitsOf).some((row) => row.count > count);
  const isClean = rows.every((row) => row.sound && row.count === count);
  return 2 * quoted >= rows.length || (isClean && quoted > 0 && (rows[0].quotesAll || isNeeded()));
}

function findDelimiter(head: Head, options: ReadOptions): Dialect {
  const { delimiter, format } = options;
  if (delimiter !== undefined) {
    if (/["\r\n\u0080-\uffff]/.test(delimiter))
      throw refusal('The delimiter must be an ASCII character other than a quote or a line break.');
    return tryDelimiter(head, delimiter.charCodeAt(0), options).dialect;
  }
  const named = format === 'tsv' ? TAB : COMMA;
  const trials = [...DELIMITERS.keys()]
    .filter((candidate) => candidate === named || head.bytes.includes(candidate))
    .map((candidate) => tryDelimiter(head, candidate, options));
  const rank = ({ dialect, score }: (typeof trials)[number]) =>
    score || (dialect.delimiter === named ? 0 : -1);
  return trials.sort((a, b) => rank(b) - rank(a))[0].dialect;
}
