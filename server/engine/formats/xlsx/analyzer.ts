/** The first pass over a sheet's XML: finds its table, counts its rows and types its columns. */
import type { ReadOptions } from '../../../../common/formats';
import type { Notice } from '../../../../common/problem';
import type { Column } from '../../../../common/values';
import { check, refusal } from '../damage';
import { identityOptions } from '../delimited/identity_options';
import type { Opening } from '../format';
import type { Analyzer } from '../text/analysis';
import type { Text } from '../text/text';
import { textOf } from './cells';
import { CellStats } from './columns';
import { findLayout } from './header';
import { FillDown, type Merge } from './merges';
import { parseRows, referenceOf, type SheetRow } from './rows';
import type { CellContext } from './workbook';

export interface SheetStructure {
  columns: Column[];
  /** Each column's position in the sheet. */
  positions: number[];
  /** The table's rows in a block of the XML, which starts at the row `first`. */
  rowsIn(xml: Buffer, first: number): SheetRow[];
  hasFormulas: boolean;
  notices: Notice[];
  readWith: ReadOptions;
}

const HEAD = { rows: 30, bytes: 64 * 1024, mostBytes: 16 * 1024 * 1024 };
const MOST_NOTICES = 20;
const TOTAL = /^\s*(grand |sub)?(totals?|sum)\b/i;

/** Moves to the first row. The result says how far some bytes from there hold whole rows, and if those are the last. */
async function enterRows(text: Text): Promise<(xml: Buffer) => { length: number; ends: boolean }> {
  let start;
  for (let length = HEAD.bytes; !start; length *= 4) {
    check(length <= HEAD.mostBytes, 'it has no rows');
    start = /<(\w+:)?sheetData\b[^>]*>/.exec((await text.peek(length)).toString('latin1'));
  }
  const [tag, prefix = ''] = start;
  await text.skip(start.index + tag.length);
  return (xml) => {
    const end = tag.endsWith('/>') ? 0 : xml.indexOf(`</${prefix}sheetData`);
    return { length: end < 0 ? Math.max(0, xml.lastIndexOf(`<${prefix}row`)) : end, ends: end >= 0 };
  };
}

/** Made apart from the pass, so that what is kept of a sheet holds nothing of its file. */
function rowReader(context: CellContext, fillDown: FillDown, firstRow: number, nulls: string[] = []) {
  const [words, met] = [new Set(nulls.map((word) => word.trim())), new Set<string>()];
  function read(xml: Buffer, first: number) {
    const parsed = parseRows(xml, first, context);
    const rows = parsed.rows.filter(({ number }) => number >= firstRow);
    for (const row of rows) {
      fillDown.fill(row);
      if (words.size === 0) continue;
      row.cells.forEach((cell, column) => {
        const word = cell && textOf(cell).trim();
        if (word === undefined || !words.has(word)) return;
        met.add(word);
        row.cells[column] = undefined;
      });
    }
    return { rows, next: parsed.next };
  }
  return { read, met, rowsIn: (xml: Buffer, first: number) => read(xml, first).rows };
}

export async function beginAnalysis(
  text: Text,
  context: CellContext,
  merges: Merge[],
  { options, limits, omissions }: Opening,
): Promise<Analyzer<SheetStructure>> {
  const wholeRows = await enterRows(text);
  let head: SheetRow[] = [];
  const below = (rows: SheetRow[], skipLines = 0) =>
    rows.filter(({ number }) => number > skipLines).slice(0, HEAD.rows);
  for (
    let length = HEAD.bytes, ends = false;
    !ends && below(head, options.skipLines).length < HEAD.rows;
    length *= 4
  ) {
    if (length > HEAD.mostBytes && below(head, options.skipLines).length > 0) break;
    if (length > HEAD.mostBytes)
      throw refusal(`The table does not start within ${HEAD.mostBytes} bytes of the sheet.`);
    const xml = await text.peek(length);
    const whole = wholeRows(xml);
    ends = whole.ends || xml.length < length;
    head = parseRows(xml.subarray(0, whole.length), 1, context).rows;
  }
  const layoutWith = (some: ReadOptions) => findLayout(below(head, some.skipLines), merges, some, omissions);
  const { layout, notices } = layoutWith(options);
  const shaping = identityOptions(options, ['header', 'skipLines'], (some) => layoutWith(some).layout);

  const fillDown = new FillDown(merges);
  const { read, met, rowsIn } = rowReader(context, fillDown, layout.firstRow, options.nulls);
  const stats: CellStats[] = [];
  layout.names.forEach((name, column) => name && (stats[column] = new CellStats()));
  let [ended, hasFormulas] = [false, false];
  let lastRow: SheetRow | undefined;

  return {
    take(xml, line, last) {
      if (ended) return { length: xml.length, rows: 0, lines: 0 };
      const { length, ends } = wholeRows(xml);
      check(ends || !last, 'its rows do not end');
      ended = ends;
      const { rows, next } = read(xml.subarray(0, length), line);
      for (const { number, cells, hasFormula } of rows) {
        cells.forEach((cell, column) => cell && (stats[column] ??= new CellStats()).add(cell, number));
        hasFormulas ||= hasFormula;
      }
      lastRow = rows.at(-1) ?? lastRow;
      return { length, rows: rows.length, lines: next - line };
    },
    finish(partial) {
      const positions = stats.flatMap((_, column) => column);
      if (positions.length > limits.columns)
        throw refusal(`The sheet has more than ${limits.columns} columns (limits.columns).`);
      const columns = positions.map((column) => ({
        name: layout.names[column] || `column_${column + 1}`,
        type: stats[column].type,
        inferred: true,
      }));
      const filled = fillDown.first && referenceOf(fillDown.first.column, fillDown.first.row);
      const more = [
        filled && `A cell that is merged over several rows gives its value to each of them, as in ${filled}.`,
        !partial &&
          TOTAL.test(String(lastRow?.cells.find(Boolean)?.value)) &&
          `The last row (${lastRow?.number}) looks like a total. It is read like any other.`,
        ...positions.map((column, at) => stats[column].notice(columns[at].name)),
      ].filter((notice): notice is Notice => !!notice);
      return {
        columns,
        positions,
        rowsIn,
        hasFormulas,
        notices: [...notices, ...more].slice(0, MOST_NOTICES),
        readWith: { ...shaping, ...(met.size > 0 && { nulls: [...met].sort() }) },
      };
    },
  };
}
