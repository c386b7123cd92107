/** Tells a title from a header, and a header from data. What the rows leave open is put to the user. */
import type { ReadOptions } from '../../../../common/formats';
import { AmbiguousInput } from '../ambiguous_input';
import { usualCount } from './dialect';
import type { Scanner } from './scanner';
import { familyOf, NULL_WORD, quote, type Family } from './values';

/** Rows below a header that are asked what its columns hold. */
const WITNESSES = 20;

/** One of a file's first rows. Its cells have no spaces around them. */
export interface HeadRow extends Pick<Scanner, 'count' | 'line' | 'nextLine' | 'start' | 'next'> {
  text: string;
  cells: string[];
}

export function headRowOf(row: Scanner): HeadRow {
  const { bytes, count, line, nextLine, start, end, next } = row;
  const scratch = Buffer.allocUnsafe(end - start);
  const cells = Array.from({ length: count }, (_, field) =>
    scratch.toString('utf8', 0, row.unescape(field, scratch, 0)).trim(),
  );
  return { count, line, nextLine, start, next, text: bytes.toString('utf8', start, end), cells };
}

/** `first` is the position of the table's first row. Those before it are a title. */
export interface Top {
  first: number;
  hasHeader: boolean;
  /** Text over text: only custom says that it is a header. */
  isAssumed?: boolean;
}

export const filled = ({ cells }: HeadRow) => cells.filter(Boolean).length;
/** Its fields up to the last that is not empty. */
export const reach = ({ cells }: HeadRow) => cells.map(Boolean).lastIndexOf(true) + 1;

const familyOfCell = (cell: string) => familyOf(Buffer.from(cell));
const isValue = (cell = '') => cell !== '' && !NULL_WORD.test(cell);

export function headerInDoubt({ line, text }: HeadRow): AmbiguousInput {
  return new AmbiguousInput(
    'header',
    `Line ${line} (${quote(text)}) could be the names of the columns, or the first row of data.`,
    'to true for names or to false (--no-header) for data',
  );
}

/** A row, held against the columns below it. */
class Candidate {
  readonly below: HeadRow[];
  /** What each of its own cells is. */
  readonly families: Array<Family | undefined>;
  readonly isAllText: boolean;

  constructor(
    readonly row: HeadRow,
    later: HeadRow[],
  ) {
    this.below = later.filter((other) => other.count >= reach(row) && other.text !== row.text);
    this.families = row.cells.map(familyOfCell);
    this.isAllText = !this.families.some(Boolean);
  }

  /** Some cell is not what its column holds, as a name over numbers is not. */
  get standsOut(): boolean {
    return this.row.cells.some((cell, at) => {
      const family = isValue(cell) && this.columnFamily(at);
      return family && family !== this.families[at];
    });
  }

  /** Its numbers, dates and booleans that stand over more of the same. */
  get blendingCells(): string[] {
    return this.row.cells.filter((_, at) => this.families[at] && this.families[at] === this.columnFamily(at));
  }

  /** A cell comes again in its column, or is a gap above numbers. A data frame's index has no name. */
  get hintsAtData(): boolean {
    return this.row.cells.some((cell, at) => {
      if (!isValue(cell)) return (at > 0 || cell !== '') && this.columnFamily(at);
      return this.below.some(({ cells }) => cells[at] === cell);
    });
  }

  /** What most of the column holds. */
  private columnFamily(at: number): Family | undefined {
    const families = this.below
      .slice(0, WITNESSES)
      .map(({ cells }) => cells[at])
      .filter(isValue)
      .map(familyOfCell);
    const family = families.find(Boolean);
    return 2 * families.filter((each) => each === family).length > families.length ? family : undefined;
  }
}

/** How many rows stand above the table. */
function titleRows(rows: HeadRow[]): number {
  const count = usualCount(rows);
  const span = Math.max(...rows.filter((row) => row.count === count).map(reach));
  // The index column of a data frame has no name.
  const first = rows.findIndex((row) => reach(row) === span && filled(row) >= span - +(row.cells[0] === ''));
  const above = rows.slice(0, Math.max(0, first));
  const isTableRow = (row: HeadRow) => row.count === count && 2 * filled(row) > span;
  if (above.length === 0 || above.some(isTableRow)) return 0;

  const candidate = new Candidate(rows[first], rows.slice(first + 1));
  const isSetOff = rows[first].line > above[above.length - 1].nextLine;
  const areLone = above.every((row) => filled(row) === 1);
  if (candidate.isAllText && (candidate.standsOut || (isSetOff && (areLone || candidate.below.length > 0))))
    return first;
  if (!areLone || (rows[0].count === count && !candidate.isAllText && !isSetOff)) return 0;
  throw new AmbiguousInput(
    'skipLines',
    `Line ${rows[0].line} (${quote(rows[0].text)}) could be a title, or belong to the table.`,
    `to ${rows[first].line - 1} to start the table at line ${rows[first].line}, or to 0`,
  );
}

function isHeader(candidate: Candidate): boolean {
  const { standsOut, row } = candidate;
  if (candidate.isAllText && (standsOut || !candidate.hintsAtData)) return true;
  const blending = candidate.blendingCells;
  if (standsOut && blending.length === 0) return true;
  // Years and other whole numbers do name columns. Fractions, dates over dates and booleans do not.
  if (!standsOut && blending.some((cell) => !/^\d+$/.test(cell))) return false;
  throw headerInDoubt(row);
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

export function findTop(rows: HeadRow[], { header, skipLines }: ReadOptions): Top {
  const first = skipLines === undefined && header !== false ? titleRows(rows) : 0;
  if (header !== undefined) return { first, hasHeader: header };
  const candidate = new Candidate(rows[first], rows.slice(first + 1));
  const hasHeader = isHeader(candidate);
  return { first, hasHeader, isAssumed: hasHeader && !candidate.standsOut };
}
