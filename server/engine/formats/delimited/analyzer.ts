/** The first pass: counts the rows and gathers each column's statistics. */
import type { ReadOptions } from '../../../../common/formats';
import type { Limits } from '../../../../common/limits';
import type { Notice } from '../../../../common/problem';
import type { ValueType } from '../../../../common/values';
import type { AvroField } from '../avro/schema';
import { refusal } from '../damage';
import type { Opening } from '../format';
import type { Analyzer } from '../text/analysis';
import type { Text } from '../text/text';
import { identityOptions } from './identity_options';
import { typeColumns, type SourceColumn } from './columns';
import { ColumnStats, type Example } from './column_stats';
import { FieldValue } from './field';
import { rejectionOf, findLayout, guessLayout, peekHead, type FileLayout } from './layout';
import { RowWarnings } from './warnings';
import { BARE, Scanner } from './scanner';
import { positionsOf, readFields } from './schema';
import { USUAL_DATES } from '../text/spellings';
import { TextValues } from '../text/text_values';
import type { ValueKind } from './values';

/** After a very long row, the rest of its window is left for further steps, so that blocks stay small. */
const MOST_STEP_BYTES = 1024 * 1024;

/** It is cached, and so holds nothing that depends on what is left out. */
export interface Structure {
  layout: FileLayout;
  columns: SourceColumn[];
  /** Every field is in quotes. */
  quotesAll: boolean;
  /** The lines that were skipped. */
  titles: Example[];
  /** They hold none of the file's values. */
  notices: Notice[];
  readWith: ReadOptions;
}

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

export async function createAnalyzer(
  text: Text,
  { options, limits, omissions }: Opening,
): Promise<Analyzer<Structure>> {
  const fields = options.schema === undefined ? undefined : readFields(options.schema, limits);
  const head = await peekHead(text, options, limits);
  const { layout: found, titles, notices } = findLayout(head, options, fields, omissions);
  const layout = options.shortRows ? { ...found, least: 1 } : found;
  const { dialect, header } = layout;
  const layoutOptions = {
    // Ids have always been made from the options that matter under double quotes.
    ...identityOptions(options, ['delimiter', 'header', 'skipLines'], (some) =>
      guessLayout(head, { ...some, quoteChar: '"' }, fields),
    ),
    ...identityOptions(options, ['quoteChar'], (some) => guessLayout(head, some, fields)),
  };
  await text.skip(layout.start);

  const sourceColumns = sourceColumnsOf(layout, fields, limits);
  const watched = sourceColumns.filter(({ position }) => position !== undefined);
  const value = new FieldValue(options.nulls);
  const warnings = new RowWarnings(found, options);
  let quotesAll = dialect.quotesAll;
  let hasQuotes = head.bytes.includes('"');

  function observe(row: Scanner): void {
    quotesAll &&= row.quoted === row.count;
    for (let at = 0; at < watched.length; at++) {
      const { position = 0, stats, dates } = watched[at];
      if (position >= row.count || !value.find(row, position)) continue;
      const { start, end } = value;
      if (end - start < row.ends[position] - row.starts[position] && row.styles[position] === BARE)
        stats.spacedLine ||= row.line;
      if (!stats.isText) stats.add(row.bytes, start, end, row.line);
      if (dates && (stats.values > 0 || !dates.add(row.bytes, start, end, row.line)))
        watched[at].dates = undefined;
    }
  }

  /** What a separator at the end of each line leaves behind is no column. */
  function withoutTrailing(): SourceColumn[] {
    const isUnused = ({ position = 0, field, stats }: SourceColumn) =>
      !field && position > 0 && !header?.names[position] && stats.values + stats.mismatches.length === 0;
    return sourceColumns.slice(0, sourceColumns.map(isUnused).lastIndexOf(false) + 1);
  }

  return {
    firstLine: layout.line,
    take(bytes, line, last) {
      const row = new Scanner(bytes, dialect, line, last);
      let rows = 0;
      while ((last || row.next < MOST_STEP_BYTES) && row.advance()) {
        if (row.isBlank) {
          warnings.seeBlank(row);
          continue;
        }
        rows++;
        warnings.see(row);
        if (rejectionOf(row, layout) === undefined) observe(row);
      }
      hasQuotes ||= bytes.includes('"');
      return { length: row.next, rows, lines: row.nextLine - line };
    },
    finish(partial) {
      const columns = withoutTrailing();
      // Ids must stay as they are, so this counts every column, also one that is left out or kept as text later.
      const typesWith = (some: ReadOptions) =>
        typeColumns(columns, { options: some, delimiter: dialect.delimiter }).map(
          ({ column, convention, ambiguity }) => [column, convention, !ambiguity],
        );
      return {
        layout,
        columns,
        quotesAll,
        titles,
        notices: [...notices, ...warnings.notices(partial)],
        readWith: {
          ...layoutOptions,
          ...identityOptions(options, ['decimalMark', 'dateOrder'], typesWith),
          ...(options.quotes === false && hasQuotes && { quotes: false }),
          ...(value.met.size > 0 && { nulls: [...value.met].sort() }),
          ...(fields && { schema: options.schema }),
        },
      };
    },
  };
}
