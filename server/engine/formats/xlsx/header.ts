/** Finds where a sheet's table starts and what its columns are called, by the rules for delimited text. */
import type { ReadOptions } from '../../../../common/formats';
import type { Notice } from '../../../../common/problem';
import { ambiguousStart, filled, findTableStart, type HeadRow } from '../delimited/header';
import { checkStart } from '../delimited/layout_checks';
import { type Omissions, quoteLine } from '../omissions';
import { textOf } from './cells';
import type { Merge } from './merges';
import type { SheetRow } from './rows';

export interface SheetLayout {
  /** The number of the first row that may hold data. */
  firstRow: number;
  /** By column. */
  names: Array<string | undefined>;
}

/** A row, or the two rows of a header. `last` is the number of the lower one. */
interface TextRow {
  number: number;
  last: number;
  texts: string[];
}

const columnsIn = ({ texts }: TextRow) => texts.flatMap((text, column) => (text ? [column] : []));
const isAllText = ({ cells }: SheetRow) => cells.every((cell) => cell?.kind === 'text');

/** Joins a header of two rows, in which merged cells name groups of columns. Unset for any other two rows. */
function joined(upper: TextRow, lower: TextRow, all: Merge[]): TextRow | undefined {
  const merges = all.filter(({ top }) => top === upper.number);
  const mergeAt = (column: number) => merges.find(({ left, right }) => left <= column && column <= right);
  const isNested =
    merges.some(({ bottom }) => bottom === lower.number) ||
    (merges.length > 0 && columnsIn(lower).every((column) => mergeAt(column) || !upper.texts[column]));
  if (!isNested || lower.number !== upper.number + 1) return undefined;
  const texts = [...upper.texts];
  for (const column of columnsIn(lower))
    texts[column] = [upper.texts[mergeAt(column)?.left ?? column], lower.texts[column]]
      .filter(Boolean)
      .join(' ');
  return { number: upper.number, last: lower.number, texts };
}

/** As lines of text would be, without the empty columns around and between those of the table. */
function asHeadRows(rows: TextRow[], omissions?: Omissions): HeadRow[] {
  const wide = rows.filter((row) => columnsIn(row).length > 1);
  const used = [...new Set((wide.length > 0 ? wide : rows).flatMap(columnsIn))].sort((a, b) => a - b);
  return rows.map(({ number, last, texts }) => {
    const cells = used.map((column) => texts[column] ?? '');
    if (!cells.some(Boolean)) cells[0] = texts.find(Boolean) ?? '';
    const text = cells.filter(Boolean).join(', ');
    return {
      count: cells.length,
      line: number,
      nextLine: last + 1,
      start: 0,
      next: 0,
      text,
      shown: quoteLine(text, omissions),
      cells,
    };
  });
}

/** `head` holds the first rows below `skipLines`. */
export function findLayout(
  head: SheetRow[],
  merges: Merge[],
  options: ReadOptions,
  omissions?: Omissions,
): { layout: SheetLayout; notices: Notice[] } {
  const rows = head.map(({ number, cells }): TextRow => {
    return { number, last: number, texts: cells.map((cell) => (cell ? textOf(cell).trim() : '')) };
  });
  if (rows.length === 0)
    return { layout: { firstRow: (options.skipLines ?? 0) + 1, names: [] }, notices: [] };
  const top = rows.findIndex((row) => columnsIn(row).length > 1);
  const mayJoin =
    options.header !== false &&
    top >= 0 &&
    top + 2 < rows.length &&
    head.slice(top, top + 2).every(isAllText);
  const twoRows = mayJoin && joined(rows[top], rows[top + 1], merges);
  if (twoRows) rows.splice(top, 2, twoRows);

  const headRows = asHeadRows(rows, omissions);
  const start = findTableStart(headRows, options);
  checkStart(headRows, start, options);
  const { first, hasHeader, isAssumed } = start;
  const { number, last, texts } = rows[first];
  const isGuess = options.header === undefined && options.skipLines === undefined;
  const fuller = headRows.slice(first).find((row) => filled(row) >= 2 * filled(headRows[first]));
  if (hasHeader && isGuess && fuller && filled(fuller) > 2)
    throw ambiguousStart(
      `Row ${number} could be a title, or name only some of the columns.`,
      fuller.line,
      number,
    );
  const notices: Array<Notice | false | undefined> = [
    first > 0 &&
      `Skipped as a title above the table: row ${rows
        .slice(0, first)
        .map((row) => row.number)
        .join(', ')}.`,
    last > number && `Rows ${number} and ${last} together name the columns.`,
    !hasHeader &&
      options.header === undefined &&
      `Row ${number} holds values and not names, so the columns are numbered.`,
    isAssumed && {
      code: 'header_assumed',
      message: `Row ${number} is taken as the names of the columns.`,
      remedies: [{ label: 'The first row is data', option: 'header', value: false }],
    },
  ];
  return {
    layout: hasHeader ? { firstRow: last + 1, names: texts } : { firstRow: number, names: [] },
    notices: notices.filter((notice): notice is Notice => !!notice),
  };
}
