/** The proleptic Gregorian calendar, and the units in which files count time. */
import type { TimeUnit } from '../../../common/values';

export const FRACTION_DIGITS: Record<TimeUnit, number> = { s: 0, ms: 3, us: 6, ns: 9 };
export const DAY_SECONDS = 86_400;
export const DAY_MS = 1000 * DAY_SECONDS;
export const DAY_NANOS = BigInt(DAY_SECONDS * 1e9);
/** The calendar repeats after 400 years, weekdays included. That brings any year within the reach of `Date`. */
export const ERA_YEARS = 400;
export const ERA_DAYS = 146_097;
export const JULIAN_DAY_OF_1970 = 2_440_588;
export const DAYS_FROM_MARCH_0000_TO_1970 = 719_468;

const MONTH_DAYS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export function isDate(year: number, month: number, day: number): boolean {
  if (month < 1 || month > 12 || day < 1) return false;
  if (day <= MONTH_DAYS[month]) return true;
  return month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
}

/** Years are counted from March, which puts a leap day last, and from one era earlier, to stay positive. */
export function daysOf(year: number, month: number, day: number): number {
  const years = year + 400 - +(month <= 2);
  const leapDays = (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0);
  const dayOfYear = (((153 * (month > 2 ? month - 3 : month + 9) + 2) / 5) | 0) + day - 1;
  return years * 365 + leapDays + dayOfYear - ERA_DAYS - DAYS_FROM_MARCH_0000_TO_1970;
}

/** Whether the text is a date that exists, written as `YYYY-MM-DD`. */
export function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && Boolean(new Date(text).toJSON()?.startsWith(text));
}
