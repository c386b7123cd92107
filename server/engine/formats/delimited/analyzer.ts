/** The first pass: counts the rows and gathers each column's statistics. */
import type { ReadOptions } from '../../../../common/formats';
import type { Limits } from '../../../../common/limits';
import type { Column, ValueType } from '../../../../common/values';
import { plural } from '../../../../common/wording';
import type { AvroField } from '../avro/schema';
import { refusal } from '../damage';
import type { Opening } from '../format';
import type { Analyzer } from '../text/analysis';
import type { Text } from '../text/text';
import { identityOptions } from './identity_options';
import { typeColumns, type SourceColumn, type Typed } from './columns';
import { ColumnStats } from './column_stats';
import { FieldValue } from './field';
import { rejectionOf, findLayout, peekHead, type FileLayout } from './layout';
import { RowWarnings } from './warnings';
import { BARE, Scanner } from './scanner';
import { positionsOf, readFields } from './schema';
import { quote, type ValueKind } from './values';

/** After a very long row, the rest of its window is left for further steps, so that blocks stay small. */
const MOST_STEP_BYTES = 1024 * 1024;
const MOST_NOTICES = 20;

export type Source = Pick<SourceColumn, 'position' | 'field'> & Pick<Typed, 'convention'>;

export interface Structure {
  layout: FileLayout;
  columns: Column[];
  sources: Source[];
  /** Not one field is written without quotes. */
  quotesAll: boolean;
  notices: string[];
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
    })),
  ];
}

export async function createAnalyzer(text: Text, { options, limits }: Opening): Promise<Analyzer<Structure>> {
  const fields = options.schema === undefined ? undefined : readFields(options.schema, limits);
  const head = await peekHead(text, options, limits);
  const { layout, notices } = findLayout(head, options, fields);
  const { dialect, header } = layout;
  const layoutOptions = identityOptions(
    options,
    ['delimiter', 'header', 'skipLines'],
    (some) => findLayout(head, some, fields).layout,
  );
  await text.skip(layout.start);

  const sourceColumns = sourceColumnsOf(layout, fields, limits);
  const watched = sourceColumns.flatMap(({ position, stats }) =>
    position === undefined ? [] : [{ position, stats }],
  );
  const value = new FieldValue(options.nulls);
  const warnings = new RowWarnings(layout, options);
  let quotesAll = dialect.quotesAll;
  let hasQuotes = head.bytes.includes('"');

  function observe(row: Scanner): void {
    quotesAll &&= row.quoted === row.count;
    for (let at = 0; at < watched.length; at++) {
      const { position, stats } = watched[at];
      if (position >= row.count || !value.find(row, position)) continue;
      const { start, end } = value;
      if (end - start < row.ends[position] - row.starts[position] && row.styles[position] === BARE)
        stats.spacedLine ||= row.line;
      if (!stats.isText) stats.add(row.bytes, start, end, row.line);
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
      const kept = withoutTrailing();
      const typeWith = (some: ReadOptions) => typeColumns(kept, some, dialect.delimiter, partial);
      const all = [...notices, ...warnings.notices(partial)];
      const { typed, notices: onColumns } = typeWith(options);
      const unnamed = fields ? kept.slice(fields.length).map(({ name }) => quote(name)) : [];
      if (unnamed.length > 0) all.push(`Kept, though the schema does not name them: ${unnamed.join(', ')}.`);
      all.push(...onColumns);
      const more = all.splice(MOST_NOTICES).length;
      if (more > 0) all.push(`And ${plural(more, 'more notice')} like these.`);
      return {
        layout,
        columns: typed.map(({ column }) => column),
        sources: kept.map(({ position, field }, at) => ({
          position,
          field,
          convention: typed[at].convention,
        })),
        quotesAll,
        notices: all,
        readWith: {
          ...layoutOptions,
          ...identityOptions(options, ['decimalMark', 'dateOrder'], (some) => typeWith(some).typed),
          ...(options.quotes === false && hasQuotes && { quotes: false }),
          ...(value.met.size > 0 && { nulls: [...value.met].sort() }),
          ...(fields && { schema: options.schema }),
        },
      };
    },
  };
}
