/** What the start of a file determines: its dialect, where its rows begin, and how many fields they have. */
import type { ReadOptions } from '../../../../common/formats';
import type { Limits } from '../../../../common/limits';
import type { Notice } from '../../../../common/problem';
import { plural } from '../../../../common/wording';
import { COMMA, equals, TAB } from '../../basics/ascii';
import type { AvroField } from '../avro/schema';
import { refusal } from '../damage';
import { checkUtf8 } from '../text/analysis';
import { wrongEncoding, type Text } from '../text/text';
import { DELIMITERS, findDialect, firstRows, usualCount, type Head } from './dialect';
import { findTableStart, headRowOf, usedWidth, underlines, withRowNames, type HeadRow } from './header';
import { Scanner, type Dialect } from './scanner';
import { findTableStartBy } from './schema';
import { checkDelimiter, checkStart, possibleDelimiter } from './layout_checks';
import { quote, type Omissions } from '../omissions';

const HEAD = { bytes: 1024 * 1024, lines: 30, mostBytes: 4 * 1024 * 1024 };

export interface FileLayout {
  dialect: Dialect;
  /** The header as it is written, and its names. */
  header?: { bytes: Buffer; names: string[] };
  /** Bytes of text before the rows, and the line on which they start. */
  start: number;
  line: number;
  /** Fields that may hold values. A row has `least` to `most`, where the file has trailing separators. */
  width: number;
  least: number;
  most: number;
}

/** Moves past `count` lines, or as many as there are. */
function below({ bytes, line, last }: Head, count: number): Head {
  const lines = new Scanner(
    bytes,
    { delimiter: COMMA, quotes: false, padded: false, quotesAll: false },
    line,
    last,
  );
  while (lines.nextLine < line + count && lines.advance());
  return { bytes: bytes.subarray(lines.next), line: lines.nextLine, last };
}

export async function peekHead(text: Text, { skipLines = 0 }: ReadOptions, limits: Limits): Promise<Head> {
  for (let length = HEAD.bytes; ; length = Math.min(4 * length, limits.rowBytes + 1)) {
    const bytes = await text.peek(length);
    const head = { bytes, line: 1, last: bytes.length < length };
    const lines = below(head, skipLines + HEAD.lines).line - 1 - skipLines;
    if (head.last || lines >= (length < HEAD.mostBytes ? HEAD.lines : 1)) {
      checkUtf8(bytes, 1, head.last);
      // UTF-16 of Latin letters passes for UTF-8.
      if (bytes.subarray(0, 2).includes(0)) throw wrongEncoding('Line 1', 'utf-8');
      return head;
    }
    if (length > limits.rowBytes)
      throw refusal(`The first row does not end within ${limits.rowBytes} bytes (limits.rowBytes).`);
  }
}

/** The dialect and the first rows, from where the options say that the file starts. */
function readHead(whole: Head, options: ReadOptions, omissions?: Omissions) {
  // Excel's way to name the separator.
  const hint = /^("?)sep=([^"\r\n\x80-\xff])\1[,;\t]*[\r\n]/i.exec(
    whole.bytes.toString('latin1', 0, 1000),
  )?.[2];
  const head = below(whole, Math.max(options.skipLines ?? 0, hint ? 1 : 0));
  const dialect = findDialect(head, { ...options, delimiter: options.delimiter ?? hint });
  const written = firstRows(head, dialect, (row) => headRowOf(row, omissions));
  const rows = options.header === false ? written : withRowNames(written);
  return { head, dialect, rows, skippedBytes: whole.bytes.length - head.bytes.length };
}

function layOut(
  { head, dialect, rows, skippedBytes }: ReturnType<typeof readHead>,
  options: ReadOptions,
  fields?: AvroField[],
) {
  if (rows.length === 0 && !head.last)
    throw refusal(`No row ends near line ${head.line}. Is a quote left open?`);
  if (rows.length === 0 && !fields) throw refusal('The file is empty: it has neither a header nor rows.');

  const start = fields ? findTableStartBy(fields, rows, options) : findTableStart(rows, options);
  const { first, hasHeader } = start;
  const header = hasHeader ? rows[first] : undefined;
  const under = rows[first + 1];
  const underline = header && underlines(under, header) ? under : undefined;
  const above = underline ?? header;
  const layout: FileLayout = {
    dialect,
    header: header && { bytes: Buffer.from(header.text), names: header.cells },
    start: skippedBytes + (above?.next ?? rows[first]?.start ?? 0),
    line: above?.nextLine ?? rows[first]?.line ?? head.line,
    ...widthOf(rows.slice(first + +hasHeader), header, fields),
  };
  return { layout, start, header, underline };
}

/** The guess alone, without the checks that may stop the file. */
export const guessLayout = (whole: Head, options: ReadOptions, fields?: AvroField[]) =>
  layOut(readHead(whole, options), options, fields).layout;

export function findLayout(whole: Head, options: ReadOptions, fields?: AvroField[], omissions?: Omissions) {
  const read = readHead(whole, options, omissions);
  const { dialect, rows } = read;
  const isUnsplit = usualCount(rows) === 1 || rows[0]?.count === 1;
  if (isUnsplit) checkDelimiter(rows, options);
  const { layout, start, header, underline } = layOut(read, options, fields);
  checkStart(
    rows.filter((row) => row !== underline),
    start,
    options,
  );
  const delimiter = layout.width === 1 && options.delimiter === undefined && possibleDelimiter(rows);
  const notices: Array<Notice | false | undefined> = [
    delimiterNotice(layout, options),
    !!delimiter && {
      code: 'one_column',
      message: `The file is read as one column, though each line has ${JSON.stringify(delimiter)}.`,
      remedies: [{ label: 'Split the rows there', option: 'delimiter', value: delimiter }],
    },
    dialect.quote !== undefined &&
      options.quoteChar === undefined && {
        code: 'single_quotes',
        message: 'Single quotes enclose its fields, and are taken off.',
        remedies: [{ label: 'Keep them as text', option: 'quoteChar', value: '"' }],
      },
    !header &&
      !fields &&
      options.header === undefined &&
      `Line ${layout.line} holds values and not names, so the columns are numbered. The option header overrules this.`,
    underline && `Line ${underline.line} underlines the names, and was skipped.`,
    dialect.delimiter === TAB &&
      rows.some(({ cells }) => cells.includes('\\N')) &&
      'Escapes such as \\t and \\n are kept as they are written. To read them as what they stand for, export as CSV.',
    start.isAssumed && {
      code: 'header_assumed',
      message: `Line ${header?.line} is taken as the names of the columns.`,
      remedies: [{ label: 'The first row is data', option: 'header', value: false }],
    },
  ];
  const titles = rows.slice(0, start.first).map(({ line, text }) => ({ line, text }));
  return { layout, titles, notices: notices.filter((notice): notice is Notice => !!notice) };
}

function delimiterNotice(
  { dialect: { delimiter }, width }: FileLayout,
  options: ReadOptions,
): string | false {
  const isExpected =
    options.delimiter !== undefined || delimiter === (options.format === 'tsv' ? TAB : COMMA);
  const name = DELIMITERS.get(delimiter) ?? quote(String.fromCharCode(delimiter));
  return !isExpected && width > 1 && `Its fields are separated by ${name}.`;
}

/** An extra separator is accepted only where most rows have it. Elsewhere it shows an unquoted comma in a value. */
function widthOf(rows: HeadRow[], header?: HeadRow, fields?: AvroField[]) {
  const usual = usualCount(rows);
  const usualRows = rows.filter(({ count }) => count === usual);
  const width = header?.count ?? fields?.length ?? usual;
  const isUsual = 2 * usualRows.length > rows.length;
  const trails = isUsual && usualRows.filter((row) => usedWidth(row) <= width).length * 2 > usualRows.length;
  const least = header && isUsual && usual >= usedWidth(header) ? Math.min(usual, width) : width;
  return { width, least, most: trails ? Math.max(usual, width) : width };
}

/** Why the row is not one of the table's. */
export function rejectionOf(row: Scanner, { header, width, least, most }: FileLayout): string | undefined {
  const { count } = row;
  if (row.unclosed)
    return 'A quote is never closed. If quotes mean nothing in this file, set the option quotes to false.';
  if (count < least || count > most || (count > width && !row.isEmptyFrom(width))) {
    const joined = row.innerBreaks > 0 ? ' Quotes join several lines into this row.' : '';
    const advice = count < least && !joined ? ' If its last fields are empty, set the option shortRows.' : '';
    return `The row has ${count < least ? 'fewer' : 'more'} fields than the table's ${plural(width, 'column')}.${joined}${advice}`;
  }
  if (header && width > 1 && equals(row.bytes, row.start, row.end, header.bytes))
    return 'The row repeats the header.';
  return undefined;
}
