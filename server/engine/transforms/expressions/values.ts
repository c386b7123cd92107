/** The language's values, and how one type is taken as another. A `bigint` is Java's long, a `number` its double. */
import { formatDate, parseDate } from './dates';
import { quoted } from './limits';

export type Value = string | bigint | number | boolean | Date | null;
export type Numeric = bigint | number;

const DATE_TEXT = 'EEE MMM dd HH:mm:ss zzz yyyy';
const WHOLE = /^([+-]?)(\d+|0x[\da-f]+)$/i;
const DECIMAL = /^[+-]?(Infinity|NaN|(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?)$/;

/** As Java's: it takes off spaces and control characters, and no other blanks. */
export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && text[start] <= ' ') start++;
  while (start < end && text[end - 1] <= ' ') end--;
  return text.slice(start, end);
}

export function toText(value: Value): string | null {
  if (value instanceof Date) return formatDate(value, DATE_TEXT, null);
  return typeof value === 'number' ? doubleText(value) : (value?.toString() ?? null);
}

/** As Java writes it: `2.0`, `1.0E7`, `1.5E-4`. */
function doubleText(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-3 && size < 1e7);
  const [digits, exponent] = (plain ? String(value) : value.toExponential()).split('e');
  return (digits.includes('.') ? digits : `${digits}.0`) + (plain ? '' : `E${Number(exponent)}`);
}

/** Java would wrap around, and give a wrong number. */
export function long(value: bigint): bigint {
  if (BigInt.asIntN(64, value) !== value) throw new Error('the number does not fit in 64 bits');
  return value;
}

export function toNumber(value: Value): Numeric | null {
  if (value instanceof Date) return BigInt(value.getTime());
  if (typeof value !== 'string') return typeof value === 'boolean' ? null : value;
  const text = trim(value);
  const [, sign, digits] = WHOLE.exec(text) ?? [];
  if (!digits) return DECIMAL.test(text) ? Number(text) : null;
  // Twenty digits are already too many, and reading a million would be slow.
  return long(BigInt(digits.replace(/^0+(?=\d)/, '').slice(0, 20)) * (sign === '-' ? -1n : 1n));
}

export function toWhole(value: Value): bigint | null {
  const number = toNumber(value);
  if (typeof number !== 'number') return number;
  return Number.isFinite(number) ? long(BigInt(Math.trunc(number))) : null;
}

export const isTrue = (value: Value) => value === true || trim(toText(value) ?? '').toLowerCase() === 'true';

export function toDate(value: Value): Date | null {
  if (value === null || value instanceof Date) return value;
  const millis = toWhole(value);
  if (millis === null) {
    const text = String(value).trim();
    if (/^\d{4}\//.test(text)) return parseDate(text, 'yyyy/MM/dd HH:mm:ss[.SSS]', null);
    if (/^[a-z]{3} [a-z]{3} /i.test(text)) return parseDate(text, DATE_TEXT, null);
    throw new Error(`${quoted(text)} is not a date; read it with toDate and its pattern first`);
  }
  const date = new Date(Number(millis));
  if (Number.isNaN(date.getTime())) throw new Error(`${millis} ms from 1970 is too far to be a date`);
  return date;
}
