/** Parses a field's text into its column. */
import type { ValueType } from '../../../../common/values';
import { COMMA, POINT, readBoolean } from '../../basics/ascii';
import { DAY_SECONDS, FRACTION_DIGITS } from '../../basics/calendar';
import { LONG_DIGITS, parseUuid } from '../../basics/exact';
import type { BooleanBuilder, Builder, BytesBuilder, FixedBuilder } from '../../columns/builders';
import type { Convention } from './conventions';
import { dateTime, number } from './values';

/** False where the value does not fit. */
export type CellWriter = (bytes: Buffer, start: number, end: number) => boolean;

/** Databases export booleans so, which only a schema can tell from letters and numbers. */
const BOOLEAN_WORDS = new Map(
  ['t f', 'y n', 'yes no', '1 0'].flatMap((pair) =>
    pair.split(' ').map((word, at) => [word, at === 0] as const),
  ),
);

/**
 * For any type but text and bytes, which keep their spaces and are copied as they are. `isParsed`: each number or
 * date has just been read by its parser, and is taken from there.
 */
export function cellWriter(
  type: ValueType,
  builder: Builder,
  convention?: Convention,
  isParsed = false,
): CellWriter {
  const column = builder as FixedBuilder;
  const mark = convention === ',' ? COMMA : POINT;
  const order = convention === 'mdy' ? 'mdy' : 'dmy';
  const isNumber: CellWriter = (bytes, start, end) =>
    (isParsed || number.read(bytes, start, end)) && number.resolve(mark);
  const isDateTime: CellWriter = (bytes, start, end) =>
    (isParsed || dateTime.read(bytes, start, end)) && dateTime.resolve(order);
  /** Avro's own form of a time. */
  const putCount: CellWriter = (bytes, start, end) =>
    isNumber(bytes, start, end) && number.addUnscaledTo(column, 0);

  switch (type.kind) {
    case 'boolean':
      return (bytes, start, end) => {
        const value =
          readBoolean(bytes, start, end) ??
          BOOLEAN_WORDS.get(bytes.toString('utf8', start, end).toLowerCase());
        if (value !== undefined) (builder as BooleanBuilder).add(value);
        return value !== undefined;
      };
    case 'integer':
      if (type.bits === 64) return putCount;
      return (bytes, start, end) => {
        const value = isNumber(bytes, start, end) && number.survivesDouble ? number.toDouble() : NaN;
        column.addInteger(value);
        return value === (value | 0);
      };
    case 'float':
      return (bytes, start, end) => {
        if (!isNumber(bytes, start, end)) return false;
        const value = type.bits === 32 ? Math.fround(number.toDouble()) : number.toDouble();
        column.addFloat(value);
        return !number.finite || (Number.isFinite(value) && (value !== 0 || number.isZero));
      };
    case 'decimal':
      return decimalWriter(type, builder, isNumber);
    case 'date':
      return (bytes, start, end) => {
        if (!isDateTime(bytes, start, end) || !dateTime.isMidnight) return false;
        column.addInteger(dateTime.days);
        return true;
      };
    case 'timestamp':
      return (bytes, start, end) =>
        isDateTime(bytes, start, end)
          ? (type.utc || !dateTime.zoned) && dateTime.addCountTo(column, type.unit)
          : putCount(bytes, start, end);
    case 'time': {
      const day = DAY_SECONDS * 10 ** FRACTION_DIGITS[type.unit];
      return (bytes, start, end) =>
        dateTime.readTime(bytes, start, end)
          ? dateTime.addCountTo(column, type.unit)
          : putCount(bytes, start, end) && !number.negative && number.toDouble() < day;
    }
    case 'duration':
      return putCount;
    case 'uuid':
      return (bytes, start, end) => {
        const uuid = parseUuid(bytes.toString('latin1', start, end));
        if (!uuid) return false;
        column.addBytes(uuid, 0);
        return true;
      };
    default:
      return () => false;
  }
}

function decimalWriter(
  { precision, scale }: Extract<ValueType, { kind: 'decimal' }>,
  builder: Builder,
  isNumber: CellWriter,
): CellWriter {
  if (precision <= LONG_DIGITS)
    return (bytes, start, end) =>
      isNumber(bytes, start, end) && number.addUnscaledTo(builder as FixedBuilder, scale, precision);
  return (bytes, start, end) => {
    const value = isNumber(bytes, start, end) ? number.toUnscaled(scale, precision) : undefined;
    if (value !== undefined) (builder as BytesBuilder).addBigInt(value);
    return value !== undefined;
  };
}
