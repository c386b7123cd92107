/** Rows that can be read, but perhaps not as their author meant. */
import type { ReadOptions } from '../../../../common/formats';
import type { Notice } from '../../../../common/problem';
import { plural } from '../../../../common/wording';
import { isDigit } from '../../basics/ascii';
import { AmbiguousInput } from '../ambiguous_input';
import { shiftedLine, type Example } from './column_stats';
import type { FileLayout } from './layout';
import { Scanner } from './scanner';

const TOTAL = /^\W*((grand )?totals?|sum)\W*$/i;

export type FoundWarnings = ReturnType<RowWarnings['found']>;

export class RowWarnings {
  private strayLine = 0;
  private shortLine = 0;
  private emptyRows = 0;
  /** The first row whose quotes join lines that would each be a row. */
  private joined?: { line: number; lastLine: number };
  /** Quotes also join lines that make no sense alone, so the file does mean them. */
  private quotesBreaks: boolean;
  private latest?: Scanner;
  private latestStart = 0;
  private latestEnd = 0;
  private latestLine = 0;
  /** The start of the last row before `latest`'s bytes. */
  private lastRow?: Example;

  constructor(
    private readonly layout: FileLayout,
    private readonly options: ReadOptions,
  ) {
    this.quotesBreaks = options.quotes === true || layout.width === 1;
  }

  seeBlank({ count }: Scanner): void {
    if (count > 1) this.emptyRows++;
  }

  see(row: Scanner): void {
    if (this.latest !== row) this.latest = row;
    this.latestStart = row.starts[0];
    this.latestEnd = row.ends[0];
    this.latestLine = row.line;
    if (row.count < this.layout.least && !row.unclosed) this.shortLine ||= row.line;
    if (row.stray) this.strayLine ||= row.line;
    if (row.innerBreaks === 0 || this.quotesBreaks) return;
    if (this.linesAreRows(row)) this.joined ??= { line: row.line, lastLine: row.nextLine - 1 };
    else this.quotesBreaks = true;
  }

  /** Keeps what it needs of the bytes that it has seen. */
  leaveBytes(): void {
    const { latest, latestStart: start, latestEnd: end, latestLine: line } = this;
    if (latest)
      this.lastRow = { line, text: latest.bytes.toString('utf8', start, Math.min(end, start + 30)) };
    this.latest = undefined;
  }

  found() {
    this.leaveBytes();
    const { strayLine, shortLine, emptyRows, joined, quotesBreaks, lastRow } = this;
    return { strayLine, shortLine, emptyRows, joined, quotesBreaks, lastRow };
  }

  absorb({ joined, lastRow, ...later }: FoundWarnings, linesBefore: number): void {
    this.strayLine ||= shiftedLine(later.strayLine, linesBefore);
    this.shortLine ||= shiftedLine(later.shortLine, linesBefore);
    this.emptyRows += later.emptyRows;
    this.joined ??= joined && { line: joined.line + linesBefore, lastLine: joined.lastLine + linesBefore };
    this.quotesBreaks ||= later.quotesBreaks;
    if (lastRow) this.lastRow = { ...lastRow, line: lastRow.line + linesBefore };
  }

  notices(partial: boolean): Notice[] {
    const { joined, strayLine, emptyRows, lastRow } = this.found();
    if (joined && !this.quotesBreaks && !partial)
      throw new AmbiguousInput(
        `A quote in the row at line ${joined.line} is closed on line ${joined.lastLine}, but each of those lines could be a row of its own.`,
        [
          { label: 'Quotes enclose values', option: 'quotes', value: true },
          { label: 'Quotes are plain text', option: 'quotes', value: false },
        ],
      );
    const notices: Array<Notice | false> = [
      this.shortLine > 0 &&
        !this.options.shortRows && {
          code: 'short_rows',
          message: `Line ${this.shortLine} has too few fields, and such rows are rejected.`,
          remedies: [{ label: 'If their last fields are empty', option: 'shortRows', value: true }],
        },
      strayLine > 0 && `Quotes that do not enclose a whole field are kept as text, as on line ${strayLine}.`,
      emptyRows > 0 && `Skipped: ${plural(emptyRows, 'row')} of only separators.`,
      !partial &&
        !!lastRow &&
        TOTAL.test(lastRow.text) &&
        `The last row (line ${lastRow.line}) looks like a total. It is read like any other.`,
    ];
    return notices.filter((notice) => notice !== false);
  }

  private linesAreRows({ bytes, start, end, dialect }: Scanner): boolean {
    const line = new Scanner(bytes.subarray(start, end), { ...dialect, quotes: false }, 1);
    const { least, most } = this.layout;
    while (line.advance()) {
      const startsAlike = isDigit(line.bytes[line.start]) === isDigit(bytes[start]);
      if (!line.isBlank && (line.count < least || line.count > most || !startsAlike)) return false;
    }
    return true;
  }
}
