/** Gathers each column's statistics, and what the rows show of the file. */
import type { Limits } from '../../../../common/limits';
import type { Notice } from '../../../../common/problem';
import type { ValueType } from '../../../../common/values';
import type { AvroField } from '../avro/schema';
import { refusal } from '../damage';
import type { Opening } from '../format';
import type { Observer } from '../text/one_pass';
import { USUAL_DATES } from '../text/spellings';
import { TextValues } from '../text/text_values';
import type { SourceColumn } from './columns';
import { ColumnStats } from './column_stats';
import { FieldValue } from './field';
import { rejectionOf, type FileLayout } from './layout';
import { Scanner } from './scanner';
import { BARE } from './styles';
import { positionsOf } from './schema';
import type { ValueKind } from './values';
import { RowWarnings } from './warnings';

/** So many whole rows in a row are taken for a sign that the first is one. */
const TRIAL_ROWS = 4;

export interface Observed {
  /** What is known before the first row. Its layout takes no account of the option `shortRows`. */
  head: { layout: FileLayout; fields?: AvroField[]; notices: Notice[] };
  layout: FileLayout;
  columns: SourceColumn[];
  /** Every field is in quotes. */
  quotesAll: boolean;
  /** They hold none of the file's values. */
  notices: Notice[];
}

type Found = ReturnType<RowObserver<Observed>['found']>;

const DECLARED: Partial<Record<ValueType['kind'], ValueKind>> = {
  integer: 'number',
  float: 'number',
  decimal: 'number',
  date: 'dateTime',
  timestamp: 'dateTime',
};

/** The schema's fields come first. A column that it does not name is kept all the same. */
function sourceColumnsOf(
  { header, width }: FileLayout,
  fields: AvroField[] = [],
  limits: Limits,
): SourceColumn[] {
  if (width > limits.columns)
    throw refusal(`The file has more than ${limits.columns} columns (limits.columns).`);
  const positions = positionsOf(fields, header?.names);
  const named = new Set(positions);
  const others = Array.from({ length: width }, (_, position) => position).filter((at) => !named.has(at));
  return [
    ...fields.map((field, at) => ({
      name: field.name,
      position: positions[at],
      field,
      stats: new ColumnStats(DECLARED[field.type.kind] ?? 'other'),
    })),
    ...others.map((position) => ({
      name: header?.names[position] || `column_${position + 1}`,
      position,
      stats: new ColumnStats(),
      dates: new TextValues(USUAL_DATES),
    })),
  ];
}

/** For a value that was just found. True where it is of its column's kind, and was left in that kind's parser. */
export function seeValue(column: SourceColumn, row: Scanner, position: number, value: FieldValue): boolean {
  const { stats, dates } = column;
  const { start, end } = value;
  if (end - start < row.ends[position] - row.starts[position] && row.styles[position] === BARE)
    stats.spacedLine ||= row.line;
  const isOfKind = !stats.isText && stats.add(row.bytes, start, end, row.line);
  if (dates && (stats.values > 0 || !dates.add(row.bytes, start, end, row.line))) column.dates = undefined;
  return isOfKind;
}

/** `Start` is all that is known of the file so far. What is observed takes the place of its own. */
export class RowObserver<Start extends Pick<Observed, 'head'>> implements Observer<Start & Observed, Found> {
  readonly columns: SourceColumn[];
  /** Those that the file has. */
  readonly watched: SourceColumn[];
  readonly value: FieldValue;
  private readonly layout: FileLayout;
  readonly warnings: RowWarnings;
  private quotesAll: boolean;

  constructor(
    private readonly start: Start,
    { options, limits }: Opening,
  ) {
    const { layout, fields } = start.head;
    this.layout = options.shortRows ? { ...layout, least: 1 } : layout;
    this.columns = sourceColumnsOf(layout, fields, limits);
    this.watched = this.columns.filter(({ position }) => position !== undefined);
    this.value = new FieldValue(options.nulls);
    this.warnings = new RowWarnings(layout, options);
    this.quotesAll = layout.dialect.quotesAll;
  }

  seeBlank(row: Scanner): void {
    this.warnings.seeBlank(row);
  }

  /** Gives the reason where the row is none of the table's. Otherwise its values are to be seen next. */
  see(row: Scanner): string | undefined {
    this.warnings.see(row);
    const reason = rejectionOf(row, this.layout);
    if (reason === undefined) this.quotesAll &&= row.quoted === row.count;
    return reason;
  }

  seeValues(row: Scanner, columns: SourceColumn[]): void {
    const { value } = this;
    for (let at = 0; at < columns.length; at++) {
      const { position = 0 } = columns[at];
      if (position < row.count && value.find(row, position)) seeValue(columns[at], row, position, value);
    }
  }

  startsRow(bytes: Buffer): boolean {
    const row = new Scanner(bytes, this.layout.dialect, 1, false);
    for (let rows = 0; rows < TRIAL_ROWS && row.advance(); rows++)
      if (!row.isBlank && rejectionOf(row, this.layout) !== undefined) return false;
    return true;
  }

  found() {
    const columns = this.columns.map(({ stats, dates }) => ({ stats, dates: dates?.found() }));
    return { columns, warnings: this.warnings.found(), quotesAll: this.quotesAll };
  }

  absorb(later: Found, linesBefore: number): boolean {
    this.warnings.absorb(later.warnings, linesBefore);
    this.quotesAll &&= later.quotesAll;
    return this.columns.every((column, at) => {
      const { stats, dates } = later.columns[at];
      if (dates) column.dates?.absorb(dates, linesBefore);
      else column.dates = undefined;
      return column.stats.absorb(stats, linesBefore);
    });
  }

  finish(partial: boolean): Start & Observed {
    const { start, layout, quotesAll } = this;
    // What a separator at the end of each line leaves behind is no column.
    const isUnused = ({ position = 0, field, stats }: SourceColumn) =>
      !field &&
      position > 0 &&
      !layout.header?.names[position] &&
      stats.values + stats.mismatches.length === 0;
    const columns = this.columns.slice(0, this.columns.map(isUnused).lastIndexOf(false) + 1);
    const notices = [...start.head.notices, ...this.warnings.notices(partial)];
    return { ...start, layout, columns, quotesAll, notices };
  }
}
