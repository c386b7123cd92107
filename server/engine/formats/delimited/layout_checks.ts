/**
 * Stops a file where the guess at its layout could lose a line of data. These checks never change the guess,
 * since an option that agrees with it is no part of the file's identity.
 */
import type { ReadOptions } from '../../../../common/formats';
import { AmbiguousInput } from '../ambiguous_input';
import { respellDate } from '../text/spellings';
import { ambiguousHeader, ambiguousStart, HeaderCandidate, filled, isValue } from './header';
import type { HeadRow, TableStart } from './header';
import { kindOf } from './values';

const COMMENT = /^"?(#|\/\/|%\s|--\s)/;
/** As in `Exported by:,ann`. */
const LABEL = /[:=]$/;
const MOST_TITLE_LINES = 4;
/** Characters that are seldom anything but a delimiter, and those that often are. */
// eslint-disable-next-line no-control-regex
const LIKELY_DELIMITERS = /[\x01-\x08\x0b\x0c\x0e-\x1f^~]/g;
const POSSIBLE_DELIMITERS = /[:!#*=/\\ ¦§þ¬]/g;

const isComment = ({ text }: HeadRow) => COMMENT.test(text);
const hasValue = ({ cells }: HeadRow) => cells.some((cell) => kindOf(Buffer.from(cell)));

/** The form of a value, where its column has one that no name has: `0.0.0.0`, `$0.0`, `0%`, a date. */
function shapeOf(cell: string): string | undefined {
  if (kindOf(Buffer.from(respellDate(cell))) === 'dateTime') return 'date';
  if (/^\S+@\S+\.\w+$|^\w+:\/\//.test(cell)) return 'address';
  return /\d/.test(cell) && /^\p{L}{0,3}[^\p{L}]+$/u.test(cell) ? cell.replace(/\d+/g, '0') : undefined;
}

/** Lines that were taken for a title, but have the form of rows, or tell columns of one name apart. */
function checkTitle(rows: HeadRow[], first: number): void {
  const { line, cells } = rows[first];
  const above = rows.slice(0, first).filter((row) => !isComment(row));
  const wide = above.filter((row) => filled(row) > 1 && !LABEL.test(row.cells[0]));
  const lone = above.filter((row) => filled(row) === 1);
  if (wide.length > 1 || lone.length > MOST_TITLE_LINES || lone.filter(hasValue).length > 1)
    throw ambiguousStart(`The lines above line ${line} could be a title, or a table of their own.`, line, 1);
  if (wide.length === 1 && new Set(cells.filter(Boolean)).size < filled(rows[first]))
    throw ambiguousStart(
      `Line ${wide[0].line} (${wide[0].shown}) could be a title, or a part of the header.`,
      line,
      1,
    );
}

/** All text above columns of numbers or dates, as a header is. */
function looksLikeNames(row: HeadRow | undefined, later: HeadRow[]): row is HeadRow {
  const candidate = row && new HeaderCandidate(row, later);
  if (!candidate?.isAllText) return false;
  const over = row?.cells.filter((_, at) => candidate.columnKind(at)) ?? [];
  const names = over.filter(
    (cell) =>
      isValue(cell) &&
      /\p{L}|^[\p{Sc}%°]$/u.test(cell) &&
      !candidate.below.some(({ cells }) => cells.includes(cell)),
  );
  const isUnits = names.length > 0 && over.filter(Boolean).length === filled(candidate.row);
  return isUnits || 2 * names.length > over.length;
}

/** A comment or a title that has as many fields as the table would be taken for its header. */
function checkFirstRow([top, ...rest]: HeadRow[], { hasHeader, isAssumed }: TableStart): void {
  const next = rest.find((row) => !isComment(row));
  if (!next) return;
  const hasNamesBelow = hasHeader && looksLikeNames(next, rest.slice(rest.indexOf(next) + 1));
  if (isComment(top) && (isAssumed || !hasHeader || hasNamesBelow || next !== rest[0])) {
    const cause = `Line ${top.line} (${top.shown}) could be a comment, or belong to the table.`;
    throw ambiguousStart(cause, next.line, top.line);
  }
  const unnamed = top.cells.filter((cell, at) => !cell && rest.some(({ cells }) => cells[at])).length;
  if (
    (isAssumed || (hasHeader && !hasValue(next))) &&
    !hasNamesBelow &&
    unnamed > 1 &&
    unnamed >= filled(top)
  ) {
    const cause = `Line ${top.line} (${top.shown}) names few of the columns. It could be a title, or a part of the header.`;
    throw ambiguousStart(cause, next.line, top.line);
  }
  if (!hasNamesBelow) return;
  const cause = `Line ${top.line} (${top.shown}) and line ${next.line} (${next.shown}) could each be the names of the columns.`;
  throw ambiguousStart(cause, next.line, top.line);
}

/** A header has a cell of the same form as the values below it. */
function checkHeader([header, ...rows]: HeadRow[]): void {
  const isLikeColumn = (cell: string, at: number) => {
    const shape = shapeOf(cell);
    return shape && 2 * rows.filter(({ cells }) => shapeOf(cells[at] ?? '') === shape).length > rows.length;
  };
  if (header.cells.some(isLikeColumn)) throw ambiguousHeader(header);
}

/** A character that stands equally often in each line of a file that has one column. */
function unusedDelimiter(rows: HeadRow[], candidates: RegExp): string | undefined {
  if (rows.length < 2) return undefined;
  return [...new Set(rows.at(-1)?.text.match(candidates))].find((character) => {
    const counts = rows.map(({ text }) => text.replace(/ +/g, ' ').trim().split(character).length);
    return counts[0] > 1 && counts.filter((count) => count === counts[0]).length > 0.8 * rows.length;
  });
}

/** Before the header is judged, which cannot be done for rows that are not yet split. */
export function checkDelimiter(rows: HeadRow[], options: ReadOptions): void {
  const found = options.delimiter === undefined && unusedDelimiter(rows, LIKELY_DELIMITERS);
  if (!found) return;
  throw new AmbiguousInput(`The file has one column, unless ${JSON.stringify(found)} separates its fields.`, [
    { label: 'Split the rows there', option: 'delimiter', value: found },
    { label: 'Keep one column', option: 'delimiter', value: ',' },
  ]);
}

export const possibleDelimiter = (rows: HeadRow[]) => unusedDelimiter(rows, POSSIBLE_DELIMITERS);

export function checkStart(rows: HeadRow[], start: TableStart, options: ReadOptions): void {
  const table = rows.slice(start.first);
  if (table.length === 0) return;
  if (options.skipLines === undefined) {
    checkTitle(rows, start.first);
    if (options.schema === undefined) checkFirstRow(table, start);
  }
  if (start.isAssumed) checkHeader(table);
}
