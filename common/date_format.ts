/** The read option `dateFormat`: patterns with the letters of Java's DateTimeFormatter, and Unix times. */
import type { TimeUnit } from './values';

export const EPOCH_FORMATS: Record<string, TimeUnit | undefined> = {
  epoch_second: 's',
  epoch_millis: 'ms',
  epoch_micros: 'us',
  epoch_nanos: 'ns',
};

/** A spreadsheet's count of days from 1900. */
export const SERIAL_FORMAT = 'excel_serial';

/** Any number fits such a format. */
export const isCount = (pattern: string) =>
  pattern === SERIAL_FORMAT || Object.hasOwn(EPOCH_FORMATS, pattern);

/** Years of two digits lie in the hundred years from this one, as in POSIX. */
export const FIRST_SHORT_YEAR = 1969;

export const fullYear = (year: number, first = FIRST_SHORT_YEAR) =>
  first + ((year - (first % 100) + 100) % 100);

/** Splits `[COLUMN=]PATTERN` at the last `=`, so that a column's own name may have one. */
export function splitDateFormat(text: string): { column?: string; pattern: string } {
  const at = text.lastIndexOf('=');
  return { column: at < 0 ? undefined : text.slice(0, at), pattern: text.slice(at + 1) };
}

const TOKEN = /yy\(\d{4}\)|([a-z])\1*|'[^']*'|[^]/gi;
const NUMBERS: Record<string, string | undefined> = {
  M: 'month',
  d: 'day',
  H: 'hour',
  h: 'hour',
  m: 'minute',
  s: 'second',
};

function shapeOf(token: string, touchesNumber: boolean): string {
  const [letter] = token;
  if (/^(yyyy|uuuu)$/.test(token)) return '(?<year>\\d{4})';
  if (/^(yy|uu)(\(|$)/.test(token)) return '(?<shortYear>\\d\\d)';
  if (/^MMMM?$/.test(token)) return '(?<monthName>[a-z]{3,9})';
  if (NUMBERS[letter] && token.length <= 2)
    return `(?<${NUMBERS[letter]}>\\d{${touchesNumber ? token.length : 1},2})`;
  if (letter === 'S') return '(?<fraction>\\d{1,9})';
  if (letter === 'a') return '(?<halfDay>[ap]m)';
  if (letter === 'E') return '[a-z]{3,9}';
  if (/[XxZz]/.test(letter)) return '(?<zone>z|utc|gmt|[+-]\\d\\d(?::?\\d\\d)?)';
  if (/[a-z%']/i.test(letter) && !/^'.*'$/.test(token))
    throw new Error(
      `cannot have ${token}. Write it like dd.MM.yyyy HH:mm:ss, with other letters in single quotes`,
    );
  return token.replace(/^'|'$/g, '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/**
 * Gives a function that respells a date of this pattern year first, or with its month's name. The patterns of
 * expressions cannot serve here: they round to milliseconds, and give every time a zone.
 */
export function compileDatePattern(pattern: string): (text: string) => string | undefined {
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  const isNumber = (token = '') => /^([yudHhmsS]|MM?$)/.test(token);
  const shapes = tokens.map((token, at) =>
    shapeOf(token, isNumber(tokens[at - 1]) || isNumber(tokens[at + 1])),
  );
  const parts: string[] = shapes.join('').match(/(?<=\(\?<)[a-zA-Z]+/g) ?? [];
  const has = (start: string) => parts.some((part) => part.toLowerCase().includes(start));
  if (new Set(parts).size < parts.length)
    throw new Error('has a part twice. MM is the month, and mm the minute');
  if (!has('year') || !has('month')) throw new Error('needs a year (yyyy) and a month (MM)');
  if (tokens.some((token) => token[0] === 'h') && !has('halfday'))
    throw new Error('needs a for AM and PM, or HH for hours up to 23');
  const matcher = new RegExp(`^${shapes.join('')}$`, 'i');
  const firstYear = Number(/yy\((\d{4})\)/.exec(pattern)?.[1] ?? FIRST_SHORT_YEAR);

  return (text) => {
    const found: Record<string, string | undefined> | undefined = matcher.exec(text)?.groups;
    if (!found) return undefined;
    const {
      month,
      monthName,
      day = '1',
      hour,
      minute = '0',
      second = '0',
      fraction,
      halfDay = '',
      zone = '',
    } = found;
    const year = found.year ?? fullYear(Number(found.shortYear), firstYear);
    const date = monthName ? `${day} ${monthName} ${year}` : `${year}-${month}-${day}`;
    if (hour === undefined) return date;
    const clock = `${hour}:${minute.padStart(2, '0')}:${second.padStart(2, '0')}${fraction ? `.${fraction}` : ''}`;
    return [date, clock, halfDay, zone].filter(Boolean).join(' ');
  };
}

/** What is wrong with one entry of the option. */
export function dateFormatFault(text: string): string | undefined {
  const { pattern } = splitDateFormat(text);
  try {
    if (!isCount(pattern)) compileDatePattern(pattern);
  } catch (error) {
    return `"${pattern}" ${(error as Error).message}`;
  }
}
