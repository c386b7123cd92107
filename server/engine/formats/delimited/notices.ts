/** Tells how columns were read, wherever another reading is plausible. */
import type { Diagnostic, Notice } from '../../../../common/problem';
import { COMMA, POINT } from '../../basics/ascii';
import { quote, quoteValue, type Omissions } from '../omissions';
import { unitOf } from '../text/spellings';
import type { ColumnStats, Example } from './column_stats';
import { looksLikeAddressesOrLists, type SourceColumn, type Typed } from './columns';
import { NULL_WORD } from './values';

type Described = SourceColumn & Typed;
type Show = (text: string) => string;

const PLURALS = { number: 'numbers', dateTime: 'dates', boolean: 'booleans' };
const CONVENTIONS = {
  mdy: 'Read with the month before the day',
  dmy: 'Read with the day before the month',
  ',': 'Read with a decimal comma',
};

/** A notice that holds only while its column is read as it is now. */
export const onColumn = (
  field: string,
  predicate: string,
  remedies?: Diagnostic['remedies'],
): Diagnostic => ({
  code: 'column_reading',
  field,
  message: `The column ${quote(field)} ${predicate}`,
  remedies,
});

/** The notices that still hold once the columns with these names are read in another way. */
export const withoutNoticesOn = (names: string[], notices: Notice[] = []) =>
  notices.filter(
    (notice) =>
      typeof notice === 'string' || notice.code !== 'column_reading' || !names.includes(notice.field ?? ''),
  );

/** A spreadsheet counts days from 1900, which gives five digits since 1927. */
function looksLikeSerialDates(name: string, { whole, leastWhole }: ColumnStats): boolean {
  return whole === 5 && leastWhole === 5 && /(?<![a-z])(date|day)(?![a-z])/i.test(name);
}

function whyText(described: Described, show: Show, omissions?: Omissions): Notice | undefined {
  const { name, stats, counterexample } = described;
  const { kind, values, nonFinite, mismatches, addresses, firstGrouped, votes } = stats;
  const first = counterexample ?? mismatches[0];
  const list =
    addresses === 0 &&
    mismatches.length === 0 &&
    looksLikeAddressesOrLists(described) &&
    (firstGrouped ?? votes.either);
  if (list)
    return onColumn(
      name,
      `is kept as text, since ${show(list.text)} may be a list. If it is a number, map it as long.`,
    );
  if (first && values === 0 && mismatches.every(({ text }) => unitOf(text)))
    return onColumn(
      name,
      `is kept as text because its numbers carry a unit, as ${show(first.text)} does. To read them as numbers, map it as double.`,
    );
  if (!kind || !first || (values - nonFinite < mismatches.length && !counterexample)) return undefined;
  const words = omissions?.hidesValues
    ? []
    : mismatches.map(({ text }) => text).filter((text) => NULL_WORD.test(text));
  return onColumn(
    name,
    `holds ${PLURALS[kind]}, but is kept as text because line ${first.line} has ${show(first.text)}.`,
    words.length > 0
      ? [{ label: `If ${words.map(show).join(' or ')} stands for no value`, option: 'nulls', value: words }]
      : undefined,
  );
}

/** A value that loses its thousands separators, in a column whose fractions do not show that it holds quantities. */
function groupedExample({ stats, convention, column }: Described): Example | undefined {
  if (column.type.kind !== 'integer') return undefined;
  return (
    stats.firstGrouped ??
    (stats.ambiguousMarks[convention === ',' ? POINT : COMMA] ? stats.votes.either : undefined)
  );
}

function noticesOn(
  described: Described,
  show: Show,
  omissions?: Omissions,
): Array<Notice | false | undefined> {
  const { name, field, stats, column, ambiguity } = described;
  if (ambiguity) return [`Unless later rows settle it, the load will stop: ${ambiguity.message}`];
  if (field) return [];
  const { type } = column;
  if (type.kind === 'string' && type.numbers)
    return [
      onColumn(
        name,
        'is kept as text, since trailing zeros may tell its values apart, as in codes. If they are quantities, map it as double.',
      ),
    ];
  if (type.kind === 'string')
    return [
      whyText(described, show, omissions),
      stats.spacedLine > 0 &&
        onColumn(name, `keeps the spaces around its values, as on line ${stats.spacedLine}.`),
    ];
  const grouped = groupedExample(described);
  return [
    grouped &&
      onColumn(
        name,
        `is read as numbers, so ${show(grouped.text)} on line ${grouped.line} loses its separators. If it holds lists or codes, map it as keyword.`,
      ),
    looksLikeSerialDates(name, stats) &&
      onColumn(name, "may hold a spreadsheet's day numbers. They are read as numbers, not dates."),
  ];
}

export function columnNotices(columns: Described[], omissions?: Omissions): Notice[] {
  const show: Show = (text) => quoteValue(text, omissions);
  const conventions = Object.entries(CONVENTIONS).map(([convention, sentence]) => {
    const examples = columns
      .filter((each) => each.convention === convention)
      .map(({ name, stats: { votes } }) => {
        const example = votes.either ?? votes[convention as keyof typeof CONVENTIONS];
        return quote(name) + (example ? ` (${show(example.text)})` : '');
      });
    const others = examples.length > 5 ? ' and others' : '';
    return examples.length > 0 && `${sentence}: ${examples.slice(0, 5).join(', ')}${others}.`;
  });
  const all = [...conventions, ...columns.flatMap((column) => noticesOn(column, show, omissions))];
  return all.filter((notice): notice is Notice => !!notice);
}
