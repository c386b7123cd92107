/** One value's text into its column. */
import type { ValueType } from '../../../../common/values';
import { COMMA, POINT, readBoolean } from '../../basics/ascii';
import { DAY_SECONDS, FRACTION_DIGITS } from '../../basics/calendar';
import { LONG_DIGITS, parseUuid } from '../../basics/exact';
import type { BooleanBuilder, Builder, BytesBuilder, FixedBuilder } from '../../columns/builders';
import type { Convention } from './conventions';
import { moment, number } from './values';

/** False where the value does not fit. */
export type Put = (bytes: Buffer, start: number, end: number) => boolean;

/** Databases export booleans so, which only a schema can tell from letters and numbers. */
const TRUTHS = new Map(
  ['t f', 'y n', 'yes no', '1 0'].flatMap((pair) =>
    pair.split(' ').map((word, at) => [word, at === 0] as const),
  ),
);

/** For any type but text and bytes, which keep their spaces and are copied as they are. */
export function putterOf(type: ValueType, builder: Builder, convention?: Convention): Put {
  const column = builder as FixedBuilder;
  const mark = convention === ',' ? COMMA : POINT;
  const order = convention === 'mdy' ? 'mdy' : 'dmy';
  const isNumber: Put = (bytes, start, end) => number.read(bytes, start, end) && number.settle(mark);
  const isMoment: Put = (bytes, start, end) => moment.read(bytes, start, end) && moment.settle(order);
  /** Avro's own form of a time. */
  const putCount: Put = (bytes, start, end) => isNumber(bytes, start, end) && number.addUnscaledTo(column, 0);

  switch (type.kind) {
    case 'boolean':
      return (bytes, start, end) => {
        const value =
          readBoolean(bytes, start, end) ?? TRUTHS.get(bytes.toString('utf8', start, end).toLowerCase());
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
      return decimalPutter(type, builder, isNumber);
    case 'date':
      return (bytes, start, end) => {
        if (!isMoment(bytes, start, end) || !moment.isMidnight) return false;
        column.addInteger(moment.days);
        return true;
      };
    case 'timestamp':
      return (bytes, start, end) =>
        isMoment(bytes, start, end)
          ? (type.utc || !moment.zoned) && moment.addCountTo(column, type.unit)
          : putCount(bytes, start, end);
    case 'time': {
      const day = DAY_SECONDS * 10 ** FRACTION_DIGITS[type.unit];
      return (bytes, start, end) =>
        moment.readTime(bytes, start, end)
          ? moment.addCountTo(column, type.unit)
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

function decimalPutter(
  { precision, scale }: Extract<ValueType, { kind: 'decimal' }>,
  builder: Builder,
  isNumber: Put,
): Put {
  if (precision <= LONG_DIGITS)
    return (bytes, start, end) =>
      isNumber(bytes, start, end) && number.addUnscaledTo(builder as FixedBuilder, scale, precision);
  return (bytes, start, end) => {
    const value = isNumber(bytes, start, end) ? number.toUnscaled(scale, precision) : undefined;
    if (value !== undefined) (builder as BytesBuilder).addBigInt(value);
    return value !== undefined;
  };
}
