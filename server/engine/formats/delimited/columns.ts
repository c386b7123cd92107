/** Infers each column's type: one that holds every value exactly, or else text. */
import type { ReadOptions } from '../../../../common/formats';
import type { Column, TimeUnit, ValueType } from '../../../../common/values';
import { COMMA, POINT } from '../../basics/ascii';
import { FRACTION_DIGITS } from '../../basics/calendar';
import { LONG_DIGITS } from '../../basics/exact';
import type { AvroField } from '../avro/schema';
import { conventionResolver, type Convention } from './conventions';
import type { ColumnStats, Example } from './column_stats';
import type { AmbiguousInput } from '../ambiguous_input';
import type { TextValues } from '../text/text_values';
import type { Omissions } from '../omissions';

const MOST_DECIMAL_DIGITS = 38;
const IDENTIFIER_DIGITS = 9;
/** The whole years that 64 bits of nanoseconds reach. */
const NANOSECOND_YEARS = { first: 1678, last: 2261 };
const TEXT: ValueType = { kind: 'string' };
export const CODE_NAME = /(code|version|diagnosis|diag|icd)[\d_ -]*$/i;
const COORDINATE_NAME = /(?<![a-z])(lat|lon|lng|long)$|latitude|longitude/i;
const LIST_NAME = /(?<![a-z])(ports?|ids|codes|tags|list)$/i;

/** Where a column comes from. */
export interface SourceColumn {
  name: string;
  /** Its position in a row. Unset for a field of the schema that the file lacks. */
  position?: number;
  field?: AvroField;
  stats: ColumnStats;
  /** Set while its values are dates in a spelling that `stats` takes for text. */
  dates?: TextValues;
}

export interface Typed {
  column: Column;
  convention?: Convention;
  /** Why it is text: a value that breaks the convention, or none that shows one. */
  counterexample?: Example;
  ambiguity?: AmbiguousInput;
}

/** Grouped digits such as 555 123 456 and 192.168.100.200 are identifiers, not quantities. */
function looksLikeCodes(stats: ColumnStats): boolean {
  const { scale, grouped, groupedBySpace, values, whole, leastWhole, votes } = stats;
  if (scale > 0) return false;
  const isUniform = grouped === values && whole === leastWhole && whole >= IDENTIFIER_DIGITS;
  return groupedBySpace || (isUniform && !votes['.']);
}

export const isCoordinate = ({ name }: SourceColumn) => COORDINATE_NAME.test(name);

/** IPv4 addresses, and lists such as `80,443`, whose separators would be taken for those of thousands. */
export function looksLikeAddressesOrLists({ name, stats }: SourceColumn): boolean {
  const { isDeclared, addresses, values, ambiguousMarks, firstGrouped, votes, scale, hasUngrouped } = stats;
  if (isDeclared || values === 0 || scale > 0) return false;
  const hasCommas = !votes[','] && (ambiguousMarks[COMMA] || !!firstGrouped?.text.includes(','));
  return addresses === values || (hasCommas && (hasUngrouped || LIST_NAME.test(name)));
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

export function typeOf(stats: ColumnStats, convention?: Convention): ValueType {
  if (stats.kind === 'number') return numberType(stats, convention);
  if (stats.kind === 'dateTime') return dateTimeType(stats);
  return { kind: stats.kind ?? 'null' };
}

interface ColumnContext {
  options: ReadOptions;
  delimiter: number;
  omissions?: Omissions;
  /** Columns that are text whatever their values show, and those whose trailing zeros never make them text. */
  isText?: (column: SourceColumn) => boolean;
  isNumber?: (column: SourceColumn) => boolean;
}

export function typeColumns(sourceColumns: SourceColumn[], context: ColumnContext): Typed[] {
  const { options, delimiter, omissions, isText, isNumber } = context;
  const typed = new Set(sourceColumns.filter((column) => isTyped(column.stats) && !isText?.(column)));
  const resolve = conventionResolver(
    [...typed].map(({ stats }) => stats),
    options,
    delimiter,
    omissions,
  );
  return sourceColumns.map((source): Typed => {
    const { name, field, stats } = source;
    const { convention, counterexample, ambiguity } = typed.has(source) ? resolve(stats, name) : {};
    if (field) return { column: { name, type: field.type }, convention, ambiguity };
    const type = typed.has(source) && !counterexample && !ambiguity ? typeOf(stats, convention) : TEXT;
    if (convention === '.' && looksLikeDottedCodes(name, type, stats) && !isNumber?.(source))
      return { column: { name, type: { kind: 'string', numbers: true }, inferred: true } };
    const column = { name, type, inferred: true };
    return type === TEXT ? { column, counterexample, ambiguity } : { column, convention };
  });
}
