/** The first pass: counts the rows and gathers each column's statistics. */
import type { ReadOptions } from '../../../../common/formats';
import type { Opening } from '../format';
import type { Analyzer } from '../text/analysis';
import type { Text } from '../text/text';
import { identityOptions } from './identity_options';
import { typeColumns } from './columns';
import type { Example } from './column_stats';
import { findLayout, guessLayout, peekHead } from './layout';
import { RowObserver, type Observed } from './observer';
import { Scanner } from './scanner';
import { readFields } from './schema';

/** After a very long row, the rest of its window is left for further steps, so that blocks stay small. */
const MOST_STEP_BYTES = 1024 * 1024;

/** It is cached, and so holds nothing that depends on what is left out. */
export interface CsvStructure extends Observed {
  /** The lines that were skipped. */
  titles: Example[];
  readWith: ReadOptions;
}

export async function createAnalyzer(text: Text, opening: Opening): Promise<Analyzer<CsvStructure>> {
  const { options, limits, omissions } = opening;
  const fields = options.schema === undefined ? undefined : readFields(options.schema, limits);
  const head = await peekHead(text, options, limits);
  const { layout, titles, notices } = findLayout(head, options, fields, omissions);
  const { dialect } = layout;
  const layoutOptions = {
    // Ids have always been made from the options that matter under double quotes.
    ...identityOptions(options, ['delimiter', 'header', 'skipLines'], (some) =>
      guessLayout(head, { ...some, quoteChar: '"' }, fields),
    ),
    ...identityOptions(options, ['quoteChar'], (some) => guessLayout(head, some, fields)),
  };
  await text.skip(layout.start);

  const observer = new RowObserver({ head: { layout, fields, notices } }, opening);
  let hasQuotes = head.bytes.includes('"');

  return {
    firstLine: layout.line,
    take(bytes, line, last) {
      const row = new Scanner(bytes, dialect, line, last);
      let rows = 0;
      while ((last || row.next < MOST_STEP_BYTES) && row.advance()) {
        if (row.isBlank) observer.seeBlank(row);
        else {
          rows++;
          if (observer.see(row) === undefined) observer.seeValues(row, observer.watched);
        }
      }
      hasQuotes ||= bytes.includes('"');
      return { length: row.next, rows, lines: row.nextLine - line };
    },
    canGuess: () => true,
    finish(partial) {
      const observed = observer.finish(partial);
      // Ids must stay as they are, so this counts every column, also one that is left out or kept as text later.
      const typesWith = (some: ReadOptions) =>
        typeColumns(observed.columns, { options: some, delimiter: dialect.delimiter }).map(
          ({ column, convention, ambiguity }) => [column, convention, !ambiguity],
        );
      return {
        ...observed,
        titles,
        readWith: {
          ...layoutOptions,
          ...identityOptions(options, ['decimalMark', 'dateOrder'], typesWith),
          ...(options.quotes === false && hasQuotes && { quotes: false }),
          ...(observer.value.met.size > 0 && { nulls: [...observer.value.met].sort() }),
          ...(fields && { schema: options.schema }),
        },
      };
    },
  };
}
