/** Infers each column's type: one that holds every value exactly, or else text. */
import type { ReadOptions } from '../../../../common/formats';
import type { Column, TimeUnit, ValueType } from '../../../../common/values';
import { COMMA, POINT } from '../../basics/ascii';
import { FRACTION_DIGITS } from '../../basics/calendar';
import { LONG_DIGITS } from '../../basics/exact';
import type { AvroField } from '../avro/schema';
import { conventionResolver, type Convention } from './conventions';
import type { ColumnStats, Example } from './column_stats';
import { NULL_WORD, quote } from './values';

const MOST_DECIMAL_DIGITS = 38;
const IDENTIFIER_DIGITS = 9;
/** The whole years that 64 bits of nanoseconds reach. */
const NANOSECOND_YEARS = { first: 1678, last: 2261 };
const TEXT: ValueType = { kind: 'string' };
const AMOUNT = /^[-(]?\p{Sc} ?-?\d[\d.,]*\)?$|^-?\d[\d.,]*\s?[%\p{Sc}]$/u;
const CODE_NAME = /(code|version|diagnosis|diag|icd)[\d_ -]*$/i;
const PLURALS = { number: 'numbers', dateTime: 'dates', boolean: 'booleans' };

/** Where a column comes from. */
export interface SourceColumn {
  name: string;
  /** Its position in a row. Unset for a field of the schema that the file lacks. */
  position?: number;
  field?: AvroField;
  stats: ColumnStats;
}

export interface Typed {
  column: Column;
  convention?: Convention;
}

/** Grouped digits such as 555 123 456 and 192.168.100.200 are identifiers, not quantities. */
function looksLikeCodes(stats: ColumnStats): boolean {
  const { scale, grouped, groupedBySpace, values, whole, leastWhole, votes } = stats;
  if (scale > 0) return false;
  const isUniform = grouped === values && whole === leastWhole && whole >= IDENTIFIER_DIGITS;
  return groupedBySpace || (isUniform && !votes['.']);
}

/** A spreadsheet counts days from 1900, which gives five digits since 1927. */
function looksLikeSerialDates(name: string, { whole, leastWhole }: ColumnStats): boolean {
  return whole === 5 && leastWhole === 5 && /(?<![a-z])(date|day)(?![a-z])/i.test(name);
}

/** Fractions whose spelling counts, such as diagnoses and versions. */
function looksLikeDottedCodes(name: string, { kind }: ValueType, { padding }: ColumnStats): boolean {
  return (
    (kind === 'float' || kind === 'decimal') && padding.isPlain && (padding.isUneven || CODE_NAME.test(name))
  );
}

function isTyped(stats: ColumnStats): boolean {
  return stats.isDeclared || (stats.mismatches.length === 0 && !looksLikeCodes(stats));
}

function numberType(stats: ColumnStats, convention?: Convention): ValueType {
  let { whole, scale, leastScale } = stats;
  const [mark, separator] = convention === ',' ? ([COMMA, POINT] as const) : ([POINT, COMMA] as const);
  if (stats.ambiguousMarks[mark])
    [whole, scale, leastScale] = [Math.max(whole, 3), Math.max(scale, 3), Math.min(leastScale, 3)];
  if (stats.ambiguousMarks[separator]) [whole, leastScale] = [Math.max(whole, 6), 0];

  const { floating, nonFinite, fitsLong, survivesDouble } = stats;
  // With no number beside it, INF is a log level and Nan a name.
  if (nonFinite === stats.values) return TEXT;
  if (scale === 0 && !floating) return fitsLong ? { kind: 'integer', bits: 64, signed: true } : TEXT;
  const precision = [LONG_DIGITS, MOST_DECIMAL_DIGITS].find((most) => whole + scale <= most);
  const decimal: ValueType | undefined =
    nonFinite === 0 && precision ? { kind: 'decimal', precision, scale } : undefined;
  // A decimal would pad 1.5 to the length of its longest neighbour.
  if (survivesDouble && (floating || leastScale < scale || !decimal)) return { kind: 'float', bits: 64 };
  return decimal ?? TEXT;
}

function dateTimeType({ values, timed, zoned, digits, firstYear, lastYear }: ColumnStats): ValueType {
  if (timed === 0) return { kind: 'date' };
  const units: TimeUnit[] = ['s', 'ms', 'us'];
  const unit = units.find((each) => digits <= FRACTION_DIGITS[each]) ?? 'ns';
  const fits = unit !== 'ns' || (firstYear >= NANOSECOND_YEARS.first && lastYear <= NANOSECOND_YEARS.last);
  return fits && (zoned === 0 || zoned === values) ? { kind: 'timestamp', unit, utc: zoned > 0 } : TEXT;
}

function typeOf(stats: ColumnStats, convention?: Convention): ValueType {
  if (stats.kind === 'number') return numberType(stats, convention);
  if (stats.kind === 'dateTime') return dateTimeType(stats);
  return { kind: stats.kind ?? 'null' };
}

function mismatchNotice(
  name: string,
  { kind, values, nonFinite, mismatches }: ColumnStats,
  counterexample?: Example,
): string | undefined {
  const first = counterexample ?? mismatches[0];
  if (first && values === 0 && mismatches.every(({ text }) => AMOUNT.test(text)))
    return `The column ${quote(name)} is kept as text because its numbers carry a unit, as ${quote(first.text)} does.`;
  if (!kind || !first || (values - nonFinite < mismatches.length && !counterexample)) return undefined;
  const words = mismatches.filter(({ text }) => NULL_WORD.test(text)).map(({ text }) => quote(text));
  const advice =
    words.length > 0
      ? ` If ${words.join(' or ')} stands for no value, name it in the option nulls (--nulls).`
      : '';
  return `The column ${quote(name)} holds ${PLURALS[kind]}, but is kept as text because line ${first.line} has ${quote(first.text)}.${advice}`;
}

const CONVENTION_NOTICES: Partial<Record<Convention, string>> = {
  ',': 'Read with a decimal comma',
  dmy: 'Read with the day before the month',
  mdy: 'Read with the month before the day',
};

/** With `partial` statistics, an ambiguity is only a notice, since later rows may resolve it. */
export function typeColumns(
  sourceColumns: SourceColumn[],
  options: ReadOptions,
  delimiter: number,
  partial: boolean,
) {
  const rule = conventionResolver(
    sourceColumns.map(({ stats }) => stats).filter(isTyped),
    options,
    delimiter,
  );
  const notices: Array<string | undefined> = [];
  const typed = sourceColumns.map(({ name, field, stats }): Typed => {
    const { convention, counterexample, ambiguity } = isTyped(stats) ? rule(stats, name) : {};
    if (ambiguity && !partial) throw ambiguity;
    if (ambiguity) notices.push(`Unless later rows settle it, the load will stop: ${ambiguity.message}`);
    if (field) return { column: { name, type: field.type }, convention };
    const type = isTyped(stats) && !counterexample && !ambiguity ? typeOf(stats, convention) : TEXT;
    if (convention === '.' && looksLikeDottedCodes(name, type, stats)) {
      notices.push(
        `The column ${quote(name)} is kept as text, since trailing zeros may tell its values apart, as in codes. If they are quantities, map it as double.`,
      );
      return { column: { name, type: { kind: 'string', numbers: true }, inferred: true } };
    }
    if (type !== TEXT && looksLikeSerialDates(name, stats))
      notices.push(
        `The column ${quote(name)} may hold a spreadsheet's day numbers. They are read as numbers, not dates.`,
      );
    if (type !== TEXT) return { column: { name, type, inferred: true }, convention };
    notices.push(mismatchNotice(name, stats, counterexample));
    if (stats.spacedLine > 0)
      notices.push(
        `The column ${quote(name)} keeps the spaces around its values, as on line ${stats.spacedLine}.`,
      );
    return { column: { name, type, inferred: true } };
  });
  for (const [convention, sentence] of Object.entries(CONVENTION_NOTICES)) {
    const names = typed
      .filter((each) => each.convention === convention)
      .map(({ column }) => quote(column.name));
    if (names.length > 0)
      notices.unshift(
        `${sentence}: ${names.slice(0, 5).join(', ')}${names.length > 5 ? ' and others' : ''}.`,
      );
  }
  return { typed, notices: notices.filter((notice) => notice !== undefined) };
}
