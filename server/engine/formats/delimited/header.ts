/** Tells a title from a header, and a header from data. Where the rows do not show which, it asks. */
import type { ReadOptions } from '../../../../common/formats';
import { AmbiguousInput } from '../ambiguous_input';
import { usualCount } from './dialect';
import type { Scanner } from './scanner';
import { quoteLine, type Omissions } from '../omissions';
import { kindOf, NULL_WORD, type ValueKind } from './values';

/** How many rows below a header are sampled for the kinds of its columns. */
const SAMPLE_ROWS = 20;

/** One of a file's first rows. Its cells have no spaces around them. */
export interface HeadRow extends Pick<Scanner, 'count' | 'line' | 'nextLine' | 'start' | 'next'> {
  text: string;
  /** The text as a message may show it. */
  shown: string;
  cells: string[];
}

export function headRowOf(row: Scanner, omissions?: Omissions): HeadRow {
  const { bytes, count, line, nextLine, start, end, next } = row;
  const scratch = Buffer.allocUnsafe(end - start);
  const cells = Array.from({ length: count }, (_, field) =>
    scratch.toString('utf8', 0, row.unescape(field, scratch, 0)).trim(),
  );
  const text = bytes.toString('utf8', start, end);
  return { count, line, nextLine, start, next, text, shown: quoteLine(text, omissions), cells };
}

/** `first` is the position of the table's first row. Those before it are a title. */
export interface TableStart {
  first: number;
  hasHeader: boolean;
  /** The row and its columns are all text, so it is a header only by convention. */
  isAssumed?: boolean;
}

export const filled = ({ cells }: HeadRow) => cells.filter(Boolean).length;
/** Its fields up to the last that is not empty. */
export const usedWidth = ({ cells }: HeadRow) => cells.map(Boolean).lastIndexOf(true) + 1;

const kindOfCell = (cell: string) => kindOf(Buffer.from(cell));
export const isValue = (cell = '') => cell !== '' && !NULL_WORD.test(cell);

export function ambiguousHeader({ line, shown }: HeadRow): AmbiguousInput {
  return new AmbiguousInput(
    `Line ${line} (${shown}) could be the names of the columns, or the first row of data.`,
    [
      { label: 'The first row has the names', option: 'header', value: true },
      { label: 'The first row is data', option: 'header', value: false },
    ],
  );
}

/** A possible header, compared with the rows below it. */
export class HeaderCandidate {
  readonly below: HeadRow[];
  /** What each of its own cells is. */
  readonly kinds: Array<ValueKind | undefined>;
  readonly isAllText: boolean;

  constructor(
    readonly row: HeadRow,
    later: HeadRow[],
  ) {
    this.below = later.filter((other) => other.count >= usedWidth(row) && other.text !== row.text);
    this.kinds = row.cells.map(kindOfCell);
    this.isAllText = !this.kinds.some(Boolean);
  }

  /** Some cell is of another kind than its column, such as a name above numbers. */
  get differsFromColumns(): boolean {
    return this.row.cells.some((cell, at) => {
      const kind = isValue(cell) && this.columnKind(at);
      return kind && kind !== this.kinds[at];
    });
  }

  /** Its numbers, dates and booleans that stand over more of the same. */
  get cellsLikeColumns(): string[] {
    return this.row.cells.filter((_, at) => this.kinds[at] && this.kinds[at] === this.columnKind(at));
  }

  /** A cell comes again in its column, or is a gap above numbers. A data frame's index has no name. */
  get hintsAtData(): boolean {
    return this.row.cells.some((cell, at) => {
      if (!isValue(cell)) return (at > 0 || cell !== '') && this.columnKind(at);
      return this.below.some(({ cells }) => cells[at] === cell);
    });
  }

  /** What most of the column holds. */
  columnKind(at: number): ValueKind | undefined {
    const kinds = this.below
      .slice(0, SAMPLE_ROWS)
      .map(({ cells }) => cells[at])
      .filter(isValue)
      .map(kindOfCell);
    const kind = kinds.find(Boolean);
    return 2 * kinds.filter((each) => each === kind).length > kinds.length ? kind : undefined;
  }
}

/** How many rows stand above the table. */
function titleRows(rows: HeadRow[]): number {
  const count = usualCount(rows);
  const span = Math.max(...rows.filter((row) => row.count === count).map(usedWidth));
  // The index column of a data frame has no name.
  const first = rows.findIndex(
    (row) => usedWidth(row) === span && filled(row) >= span - +(row.cells[0] === ''),
  );
  const above = rows.slice(0, Math.max(0, first));
  const isTableRow = (row: HeadRow) => row.count === count && 2 * filled(row) > span;
  if (above.length === 0 || above.some(isTableRow)) return 0;

  const candidate = new HeaderCandidate(rows[first], rows.slice(first + 1));
  const isSetOff = rows[first].line > above[above.length - 1].nextLine;
  const areLone = above.every((row) => filled(row) === 1);
  if (
    candidate.isAllText &&
    (candidate.differsFromColumns || (isSetOff && (areLone || candidate.below.length > 0)))
  )
    return first;
  if (!areLone || (rows[0].count === count && !candidate.isAllText && !isSetOff)) return 0;
  const cause = `Line ${rows[0].line} (${rows[0].shown}) could be a title, or belong to the table.`;
  throw ambiguousStart(cause, rows[first].line, 1);
}

/** Offers to start the table at each of these lines. */
export function ambiguousStart(cause: string, ...lines: number[]): AmbiguousInput {
  return new AmbiguousInput(
    cause,
    lines.map((line) => ({ label: `Start the table at line ${line}`, option: 'skipLines', value: line - 1 })),
  );
}

function isHeader(candidate: HeaderCandidate): boolean {
  const { differsFromColumns, row } = candidate;
  if (candidate.isAllText && (differsFromColumns || !candidate.hintsAtData)) return true;
  const alike = candidate.cellsLikeColumns;
  if (differsFromColumns && alike.length === 0) return true;
  // Years and other whole numbers do name columns. Fractions, dates over dates and booleans do not.
  if (!differsFromColumns && alike.some((cell) => !/^\d+$/.test(cell))) return false;
  throw ambiguousHeader(row);
}

/** The dashes that sqlcmd puts under the names. */
export function underlines(row: HeadRow | undefined, { cells }: HeadRow): row is HeadRow {
  const fits = (cell: string, at: number) => /^-+$/.test(cell) && cell.length >= cells[at].length;
  return row?.count === cells.length && row.text.includes('--') && row.cells.every(fits);
}

/** R's `write.table` starts each row with its name in quotes, and gives that column no place in the header. */
export function withRowNames(rows: HeadRow[]): HeadRow[] {
  const [header, ...others] = rows;
  const isNamed = (row: HeadRow) => row.count === header.count + 1 && row.text.startsWith('"');
  if (others.length === 0 || !others.every(isNamed) || !/^".*"$/.test(header.text)) return rows;
  if (header.count < 2 || others.every((row) => row.cells.at(-1) === '')) return rows;
  return [{ ...header, count: header.count + 1, cells: ['', ...header.cells] }, ...others];
}

export function findTableStart(rows: HeadRow[], { header, skipLines }: ReadOptions): TableStart {
  const first = skipLines === undefined && header !== false ? titleRows(rows) : 0;
  if (header !== undefined) return { first, hasHeader: header };
  const candidate = new HeaderCandidate(rows[first], rows.slice(first + 1));
  const hasHeader = isHeader(candidate);
  return { first, hasHeader, isAssumed: hasHeader && !candidate.differsFromColumns };
}
