/** CSV and TSV. One pass over the whole file finds the types, and a second makes the batches. See also `one_pass.ts`. */
import type { Notice } from '../../../../common/problem';
import type { Column } from '../../../../common/values';
import { plural } from '../../../../common/wording';
import { place } from '../../columns/schema';
import { columnsAsWritten } from '../as_text';
import type { Format, Opening, Table } from '../format';
import { quote, quoteLine } from '../omissions';
import { analyze } from '../text/analysis';
import { concluded, onePass } from '../text/one_pass';
import { formatOf } from '../text/spellings';
import { textTable } from '../text/table';
import { createAnalyzer, type CsvStructure } from './analyzer';
import { isCoordinate, looksLikeAddressesOrLists, typeColumns, type SourceColumn } from './columns';
import { decoding, observedDecoding } from './decoder';
import { columnNotices, withoutNoticesOn } from './notices';
import { RowObserver } from './observer';

const MOST_NOTICES = 20;

/** With `partial` statistics an ambiguity is only a notice, since later rows may resolve it. */
function describe(structure: CsvStructure, { options, omissions }: Opening, partial = false) {
  const { layout, columns, titles } = structure;
  const general = formatOf(options);
  const hasFormat = ({ name, field, stats: { votes } }: SourceColumn) =>
    !field && !!(formatOf(options, name) ?? (votes.either && general?.respell(votes.either.text)));
  const isText = (column: SourceColumn) => looksLikeAddressesOrLists(column) || hasFormat(column);
  const typed = typeColumns(columns, {
    options,
    delimiter: layout.dialect.delimiter,
    omissions,
    isText,
    isNumber: isCoordinate,
  });
  const placed = place(typed.map(({ column }) => column));
  const omitted = omissions?.columns(placed);
  const sources = columns.map((column, at) => ({ ...column, ...typed[at], address: placed[at].address }));
  const kept = sources.filter(({ address }) => !omitted?.has(address));
  const stop = !partial && kept.find(({ ambiguity }) => ambiguity);
  if (stop) throw stop.ambiguity;

  const lines = titles.map(({ line, text }) => `line ${line}, ${quoteLine(text, omissions)}`);
  const unnamed = options.schema === undefined ? [] : kept.filter(({ field }) => !field);
  const notices: Notice[] = [
    ...(lines.length > 0
      ? [
          `${plural(lines.length, 'line')} above the table ${lines.length === 1 ? 'was' : 'were'} skipped as a title: ${lines.join('; ')}.`,
        ]
      : []),
    ...structure.notices,
    ...(unnamed.length > 0
      ? [`Kept, though the schema does not name them: ${unnamed.map(({ name }) => quote(name)).join(', ')}.`]
      : []),
    ...columnNotices(kept, omissions),
  ];
  const more = notices.splice(MOST_NOTICES).length;
  if (more > 0) notices.push(`And ${plural(more, 'more notice')} like these.`);
  return { sources, notices };
}

export const delimited: Format = {
  async open(source, opening) {
    const observe = (start: CsvStructure) => new RowObserver(start, opening);
    const first = await analyze(source, opening, (text) => createAnalyzer(text, opening));
    const analysis = concluded(first, opening.guess, observe);
    const { structure } = analysis;
    const { layout } = structure;
    const { sources, notices } = describe(structure, opening, analysis.partial);
    const conventions = new Set(
      sources.flatMap(({ convention = '.' }) => (convention === '.' ? [] : convention)),
    );
    const head = {
      lines: layout.line - 1,
      dialect: JSON.stringify([layout.dialect, [...conventions].sort()]),
    };
    const { delimiter, quotes, quote: quoteChar = 0x22 } = layout.dialect;
    const shown = <Value extends string>(...choices: Value[]) => {
      const used = choices.filter((choice) => sources.some(({ convention }) => convention === choice));
      return used.length === 1 ? used[0] : undefined;
    };
    const detected = {
      delimiter: String.fromCharCode(delimiter),
      quotes,
      quoteChar: String.fromCharCode(quoteChar),
      header: layout.header !== undefined,
      skipLines: opening.options.skipLines ?? structure.titles.at(-1)?.line ?? 0,
      decimalMark: shown('.', ','),
      dateOrder: shown('dmy', 'mdy'),
    };
    const textDates = new Map(
      sources.flatMap(({ address, dates }) => (dates?.first ? [[address, dates] as const] : [])),
    );
    const rules = [structure.quotesAll, sources.map(({ convention }) => convention)];
    const inOnePass = onePass(source, opening, analysis, textDates, rules);
    const tableOf = (columns: Column[]): Table => ({
      ...textTable(source, opening, analysis, columns, decoding(structure, sources, columns)),
      ...inOnePass?.(columns.length, (chosen) => {
        const observer = observe(structure);
        return [observer, observedDecoding(structure, sources, columns, chosen, observer)];
      }),
      head,
      detected,
      textDates,
      notices: withoutNoticesOn(
        columns.filter(({ type }, at) => type.kind !== sources[at].column.type.kind).map(({ name }) => name),
        notices,
      ),
      readWith: { ...analysis.readWith, ...structure.readWith },
      asWritten: (addresses) => tableOf(columnsAsWritten(columns, addresses, () => ({ kind: 'string' }))),
    });
    return tableOf(sources.map(({ column }) => column));
  },
};
