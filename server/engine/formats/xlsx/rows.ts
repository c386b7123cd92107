/** Parses a run of whole `<row>` elements. */
import { check, refusal } from '../damage';
import { type Cell, cellOf } from './cells';
import type { CellContext } from './workbook';
import { type Attributes, RichText, xmlParser } from './xml';

export interface SheetRow {
  /** As the sheet shows it, from 1. */
  number: number;
  /** By column, from 0. Empty cells are holes. */
  cells: Array<Cell | undefined>;
  hasFormula: boolean;
}

/** Excel's own limit. */
const MOST_COLUMNS = 16_384;
const [LETTER_A, LETTERS] = [65, 26];

/** Of a reference such as `AB12`. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= LETTER_A; at++)
    column = column * LETTERS + reference.charCodeAt(at) - LETTER_A + 1;
  return column - 1;
}

export function referenceOf(column: number, row: number | string): string {
  const rest = String.fromCharCode(LETTER_A + (column % LETTERS)) + row;
  return column < LETTERS ? rest : referenceOf(Math.floor(column / LETTERS) - 1, rest);
}

/** Gives the rows that hold a value, and the number of the row after the last. `first` is for one with no number. */
export function parseRows(
  xml: Buffer,
  first: number,
  context: CellContext,
): { rows: SheetRow[]; next: number } {
  const rows: SheetRow[] = [];
  const inline = new RichText();
  let row: SheetRow = { number: first - 1, cells: [], hasFormula: false };
  let [column, attributes]: [number, Attributes] = [-1, {}];
  let [stored, inValue, hasValue, isFormula] = ['', false, false, false];

  function open(tag: string, given: Attributes): void {
    if (tag === 'c') {
      column = given.r ? columnOf(given.r) : column + 1;
      check(column >= 0 && column < MOST_COLUMNS, 'a cell lies outside the sheet');
      attributes = given;
      stored = '';
      hasValue = isFormula = false;
    } else if (tag === 'v') inValue = hasValue = true;
    else if (tag === 'f') row.hasFormula = isFormula = true;
    else if (tag === 'row') {
      const number = Number(given.r ?? row.number + 1);
      check(number > row.number, 'its rows are out of order');
      row = { number, cells: [], hasFormula: false };
      column = -1;
    } else inline.toggle(tag, true);
  }

  function closeCell(): void {
    const { t: type, s: style } = attributes;
    const value = inline.take() || stored;
    // Only a formula that gives text can have saved an empty value.
    if (isFormula && value === '' && !(hasValue && type === 'str')) {
      const cause = `The formula in cell ${referenceOf(column, row.number)} has no saved value.`;
      throw refusal(`${cause} Open the workbook in a spreadsheet program, and save it.`);
    }
    const cell = cellOf(value, type, Number(style ?? 0), context);
    if (cell) row.cells[column] = cell;
  }

  function close(tag: string): void {
    if (tag === 'v') inValue = false;
    else if (tag === 'c') closeCell();
    else if (tag !== 'row') inline.toggle(tag, false);
    else if (row.cells.length > 0) rows.push(row);
  }

  const text = (piece: string) => void (inValue ? (stored += piece) : inline.add(piece));
  xmlParser({ open, text, close }, true).write(xml.toString()).close();
  return { rows, next: row.number + 1 };
}
