/** Values as text that sorts as they do, by code point. The ledger stores these keys, so their form must never change. */

export type OrderKind = 'number' | 'time' | 'text';

const NUMBER = /^([-+]?)(\d*)\.?(\d*)(?:e([-+]?\d{1,8}))?$/i;
const TIME =
  /^([-+]?\d{4,6})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?\s?(?:Z|([-+])(\d\d)(?::?(\d\d))?(?::(\d\d))?)?)?$/i;
const EXPONENT_BIAS = 500_000_000;

function numberKey(text: string): string | undefined {
  const [, sign, whole = '', fraction = '', exponent = 0] = NUMBER.exec(text) ?? [];
  const all = whole + fraction;
  if (all === '') return undefined;
  const first = all.search(/[1-9]/);
  if (first < 0) return 'b';
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const magnitude = `${EXPONENT_BIAS + Number(exponent) + whole.length - first}${all.slice(first, end)}`;
  // Of two negative numbers that start alike, the longer is the smaller.
  return sign === '-' ? `a${magnitude.replace(/\d/g, (digit) => `${9 - Number(digit)}`)}~` : `c${magnitude}`;
}

/** A time with no zone counts as UTC. */
function timeKey(text: string): string | undefined {
  const parts = TIME.exec(text);
  if (!parts) return undefined;
  const [, year, month, day, hour, minute, second, , , ...zone] = parts.map((part) => Number(part ?? 0));
  const offset = (zone[0] * 3600 + zone[1] * 60 + zone[2]) * (parts[8] === '-' ? -1 : 1);
  const midnight = new Date(0).setUTCFullYear(year, month - 1, day) / 1000;
  if (Number.isNaN(midnight)) return undefined;
  const seconds = BigInt(midnight + hour * 3600 + minute * 60 + second - offset);
  return numberKey(`${seconds * BigInt(1e9) + BigInt((parts[7] ?? '').padEnd(9, '0'))}`);
}

/** Unset if the text is no value of that kind. */
export function orderKey(kind: OrderKind, text: string): string | undefined {
  if (text === '') return undefined;
  return kind === 'text' ? text : kind === 'number' ? numberKey(text) : timeKey(text);
}

export const compareOrders = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
