/** Tells how columns were read, wherever another reading is plausible. */
import type { FieldType } from '../../../../common/options';
import type { Diagnostic, Notice, Remedy } from '../../../../common/problem';
import { SERIAL_FORMAT } from '../../../../common/date_format';
import { COMMA, POINT } from '../../basics/ascii';
import { quote, quoteValue, type Omissions } from '../omissions';
import { unitOf } from '../text/spellings';
import type { ColumnStats, Example } from './column_stats';
import { looksLikeAddressesOrLists, type SourceColumn, type Typed } from './columns';
import { NULL_WORD } from './values';

type Described = SourceColumn & Typed;
type Show = (text: string) => string;

const DATE_NAME =
  /date(?![a-z])|datum|birth|(?<![a-z])(day|time(stamp)?|born|dob|seen|at|on|start|end|due|created|updated|admitted|discharged)$/i;
const PLURALS = { number: 'numbers', dateTime: 'dates', boolean: 'booleans' };
const CONVENTIONS = {
  mdy: 'Read with the month before the day',
  dmy: 'Read with the day before the month',
  ',': 'Read with a decimal comma',
};

/** A notice that holds only while its column is read as it is now. */
export const onColumn = (field: string, predicate: string, remedies?: Remedy[]): Diagnostic => ({
  code: 'column_reading',
  field,
  message: `The column ${quote(field)} ${predicate}`,
  remedies,
});

const mapAs = (field: string, value: FieldType, label: string): Remedy[] => [
  { label, option: 'type', field, value },
];

/** The notices that still hold once the columns with these names are read in another way. */
export const withoutNoticesOn = (names: string[], notices: Notice[] = []) =>
  notices.filter(
    (notice) =>
      typeof notice === 'string' || notice.code !== 'column_reading' || !names.includes(notice.field ?? ''),
  );

/** A spreadsheet counts days from 1900, which gives five digits since 1927. */
function looksLikeSerialDates(name: string, { whole, leastWhole }: ColumnStats): boolean {
  return whole === 5 && leastWhole === 5 && DATE_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1 $2'));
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
      `is kept as text, since ${show(list.text)} may be a list.`,
      mapAs(name, 'long', 'If it is a number'),
    );
  if (first && values === 0 && mismatches.every(({ text }) => unitOf(text)))
    return onColumn(
      name,
      `is kept as text because its numbers carry a unit, as ${show(first.text)} does.`,
      mapAs(name, 'double', 'Read them as numbers'),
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
        'is kept as text, since trailing zeros may tell its values apart, as in codes.',
        mapAs(name, 'double', 'If they are quantities'),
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
        `is read as numbers, so ${show(grouped.text)} on line ${grouped.line} loses its separators.`,
        mapAs(name, 'keyword', 'If it holds lists or codes'),
      ),
    looksLikeSerialDates(name, stats) &&
      onColumn(name, "may hold a spreadsheet's day numbers. They are read as numbers, not dates.", [
        { label: 'If they are dates', option: 'dateFormat', value: [`${name}=${SERIAL_FORMAT}`] },
      ]),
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
