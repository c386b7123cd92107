/** Numbers, times and UUIDs read from their text, with no digit lost. */

/** `digits` times ten to the `exponent`. Zero has no digits; others have no leading zero. */
export interface Numeral {
  sign: number;
  digits: string;
  exponent: number;
}

export function parseNumeral(text: string): Numeral | undefined {
  const [, sign, whole, fraction = '', exponent = 0] =
    /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,9}))?$/i.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = (whole + fraction).replace(/^0+/, '');
  return {
    sign: digits === '' ? 0 : sign === '-' ? -1 : 1,
    digits,
    exponent: Number(exponent) - fraction.length,
  };
}

/** No real decimal is longer, and a scale is spelled out in zeros. */
const MAX_DIGITS = 400;

export function numeralOf(text: string): Numeral {
  const numeral = parseNumeral(text);
  if (!numeral || Math.max(numeral.digits.length, Math.abs(numeral.exponent)) > MAX_DIGITS) {
    throw new Error(`"${text.slice(0, 100)}" is not a decimal of up to ${MAX_DIGITS} digits`);
  }
  return numeral;
}

/** The number times ten to the `scale`, which is at least its own. */
export function unscaled(text: string, scale: number): bigint {
  const { sign, digits, exponent } = numeralOf(text);
  return BigInt(sign) * BigInt(digits) * 10n ** BigInt(exponent + scale);
}

export const order = <T>(a: T, b: T) => (a < b ? -1 : a > b ? 1 : 0);

/** How many digits stand before the point. */
export const wholeDigits = ({ digits, exponent }: Numeral) => digits.length + exponent;

export function compareNumerals(a: Numeral, b: Numeral): number {
  if (a.sign !== b.sign || a.sign === 0) return order(a.sign, b.sign);
  const width = Math.max(a.digits.length, b.digits.length);
  const bySize = order(wholeDigits(a), wholeDigits(b));
  return a.sign * (bySize || order(a.digits.padEnd(width, '0'), b.digits.padEnd(width, '0')));
}

/** 64 bits hold every whole number of this many digits. */
export const LONG_DIGITS = 18;

export const fitsLong = (value: number | bigint) => value >= -(2 ** 63) && value < 2 ** 63;

const HOUR_NANOS = 3_600_000_000_000n;

/** A time of day, or a longer or negative one, in nanoseconds. */
export function parseClock(text: string): bigint | undefined {
  const [, minus, hours, minutes, seconds = 0, fraction = ''] =
    /^(-?)(\d{2,13}):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?$/.exec(text) ?? [];
  if (hours === undefined) return undefined;
  const inHour = (Number(minutes) * 60 + Number(seconds)) * 1e9 + Number(fraction.padEnd(9, '0'));
  const nanos = BigInt(hours) * HOUR_NANOS + BigInt(inHour);
  return minus ? -nanos : nanos;
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function parseUuid(text: string): Buffer | undefined {
  return UUID.test(text) ? Buffer.from(text.replaceAll('-', ''), 'hex') : undefined;
}

/** Of the first 16 bytes. */
export const uuidText = (bytes: Buffer) =>
  bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

/** Two's complement of any length. */
export const signedBigEndian = (bytes: Buffer) =>
  BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`));
