/** Writes and reads dates by the patterns of Java's DateTimeFormatter, in US English as NiFi does. */
import { DAY_MS } from '../../basics/calendar';
import { MONTHS } from '../../basics/date_time';
import { type Clock, clockOf } from './clocks';
import { cached, quoted, spend } from './limits';
import { Pattern } from './patterns';

const MOST_LENGTH = 200;
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
// prettier-ignore
const ZONE_NAMES: Record<string, string> = {
  EST: '-5', EDT: '-4', CST: '-6', CDT: '-5', MST: '-7', MDT: '-6', PST: '-8', PDT: '-7',
  BST: '+1', CET: '+1', CEST: '+2', EET: '+2', EEST: '+3', JST: '+9', AEST: '+10', AEDT: '+11',
};

/** `wall` holds, in its UTC fields, what the zone's clocks show. */
type Moment = { wall: Date; instant: number; offset: number; clock: Clock };
type DateUnit = 'year' | 'month' | 'day' | 'dayOfYear' | 'hour' | 'halfDay' | 'minute' | 'second' | 'milli';
type Fields = Partial<Record<DateUnit, number>> & { zone?: string };

interface DateField {
  write(moment: Moment): string;
  /** The pattern of its text, or its usual number of digits. */
  shape: string | number;
  read?(text: string): Fields;
}

const padded = (value: number, width: number) =>
  (value < 0 ? '-' : '') + String(Math.abs(value)).padStart(width, '0');
const newYear = (wall: Date) => new Date(wall).setUTCMonth(0, 1);
const dayOfYear = (wall: Date) => (wall.getTime() - newYear(wall)) / DAY_MS + 1;
/** Weeks start on Sunday, and belong to the year of their Saturday. */
const saturday = (wall: Date) => new Date(wall.getTime() + (6 - wall.getUTCDay()) * DAY_MS);

const digits =
  (of: (wall: Date) => number, unit?: DateUnit, convert = (value: number) => value) =>
  (width: number): DateField => ({
    write: ({ wall }) => padded(of(wall), width),
    shape: width,
    read: unit && ((text) => ({ [unit]: convert(Number(text)) })),
  });

const year = (of: (wall: Date) => number, unit?: DateUnit) => (width: number) =>
  width === 2
    ? digits(
        (wall) => of(wall) % 100,
        unit,
        (value) => (value < 100 ? 2000 + value : value),
      )(2)
    : digits(of, unit)(width);

function named(names: string[], width: number, of: (wall: Date) => number, unit?: DateUnit): DateField {
  const short = names.map((name) => name.slice(0, 3));
  const place = (text: string) =>
    short.findIndex((name) => text.toLowerCase().startsWith(name.toLowerCase()));
  return {
    write: ({ wall }) => (width < 4 ? short : names)[of(wall)].slice(0, width > 4 ? 1 : undefined),
    shape: [...names, ...short].join('|'),
    read: (text) => (unit ? { [unit]: place(text) } : {}),
  };
}

const month = (width: number) =>
  width > 2
    ? named(MONTHS, width, (wall) => wall.getUTCMonth(), 'month')
    : digits(
        (wall) => wall.getUTCMonth() + 1,
        'month',
        (value) => value - 1,
      )(width);

const zone = (write: DateField['write']): DateField => ({
  write,
  shape: String.raw`(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[a-z]+(?:/[\w+-]+)*`,
  read: (text) => ({ zone: ZONE_NAMES[text.toUpperCase()] ?? text }),
});

/** Widths 1, 2 and 3 give `+01`, `+0100` and `+01:00`. */
const offset = (width: number, zero?: string, prefix = '') =>
  zone(({ offset: seconds }) => {
    if (seconds === 0 && zero) return zero;
    const minutes = Math.floor(Math.abs(seconds) / 60);
    const hours = prefix + (seconds < 0 ? '-' : '+') + padded(Math.floor(minutes / 60), 2);
    if (width === 1 && minutes % 60 === 0) return hours;
    return hours + (width === 3 || width === 5 ? ':' : '') + padded(minutes % 60, 2);
  });

const hourOf = (wall: Date) => wall.getUTCHours();
const LETTERS: Record<string, (width: number) => DateField | false> = {
  y: year((wall) => wall.getUTCFullYear(), 'year'),
  u: year((wall) => wall.getUTCFullYear(), 'year'),
  Y: year((wall) => saturday(wall).getUTCFullYear()),
  Q: (width) => width < 3 && digits((wall) => Math.floor(wall.getUTCMonth() / 3) + 1)(width),
  M: month,
  L: month,
  w: digits((wall) => Math.ceil(dayOfYear(saturday(wall)) / 7)),
  D: digits(dayOfYear, 'dayOfYear'),
  d: digits((wall) => wall.getUTCDate(), 'day'),
  E: (width) => named(WEEKDAYS, width, (wall) => wall.getUTCDay()),
  a: () => named(['AM', 'PM'], 3, (wall) => Math.floor(hourOf(wall) / 12), 'halfDay'),
  H: digits(hourOf, 'hour'),
  k: digits(
    (wall) => hourOf(wall) || 24,
    'hour',
    (hour) => (hour === 24 ? 0 : hour),
  ),
  K: digits((wall) => hourOf(wall) % 12, 'hour'),
  h: digits((wall) => hourOf(wall) % 12 || 12, 'hour'),
  m: digits((wall) => wall.getUTCMinutes(), 'minute'),
  s: digits((wall) => wall.getUTCSeconds(), 'second'),
  S: (width) => ({
    write: ({ wall }) => padded(wall.getUTCMilliseconds(), 3).padEnd(width, '0').slice(0, width),
    shape: width,
    read: (text) => ({ milli: Number(text.padEnd(3, '0').slice(0, 3)) }),
  }),
  V: () => zone(({ clock }) => clock.id),
  z: (width) => zone(({ clock, instant }) => clock.nameAt(instant, width < 4 ? 'short' : 'long')),
  X: (width) => offset(width, 'Z'),
  x: (width) => offset(width),
  Z: (width) => (width < 4 ? offset(2) : width === 4 ? offset(3, 'GMT', 'GMT') : offset(3, 'Z')),
};

/** Text that stands as it is; for the brackets around an optional part, none. */
type DateLiteral = { text: string; shape: string };

export const datePattern = cached(64, (pattern): Array<DateField | DateLiteral> => {
  if (pattern.length > MOST_LENGTH) throw new Error('the date pattern is too long');
  return (pattern.match(/([a-zA-Z])\1*|'(?:[^']|'')*'|[^]/g) ?? []).map((token) => {
    if (token === "'") throw new Error(`a quote is left open in the date pattern ${quoted(pattern)}`);
    if (token === '[' || token === ']') return { text: '', shape: token === '[' ? '(?:' : ')?' };
    if (/^[a-z]/i.test(token)) {
      const field = LETTERS[token[0]]?.(token.length);
      if (!field) throw new Error(`${token} is not supported in a date pattern; put plain letters in quotes`);
      return field;
    }
    const text = token[0] === "'" ? token.slice(1, -1).replaceAll("''", "'") || "'" : token;
    return { text, shape: text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') };
  });
});

export function formatDate(date: Date, pattern: string, zoneId: string | null): string {
  spend(pattern.length * 50);
  const clock = clockOf(zoneId);
  const instant = date.getTime();
  const offset = clock.offsetAt(instant);
  const moment = { wall: new Date(instant + offset * 1000), instant, offset, clock };
  return datePattern(pattern)
    .map((part) => ('text' in part ? part.text : part.write(moment)))
    .join('');
}

export function parseDate(text: string, pattern: string, zoneId: string | null): Date {
  const parts = datePattern(pattern);
  const shapes = parts.map(({ shape }, at) => {
    if ('text' in parts[at]) return shape;
    if (typeof shape === 'string') return `(${shape})`;
    // Where numbers touch, only their widths tell them apart.
    const touches = [parts[at - 1], parts[at + 1]].some((other) => typeof other?.shape === 'number');
    return `(\\d{${touches ? shape + (shape === 1 ? ',2' : '') : '1,9'}})`;
  });
  const matcher = Pattern.of(`(?i)${shapes.join('')}`).on(text);
  const mismatch = () => new Error(`${quoted(text)} is not a date of the form ${pattern}`);
  if (!matcher.matches()) throw mismatch();
  const fields: Fields = {};
  for (const [at, field] of parts.filter((part) => 'write' in part).entries()) {
    if (!field.read) throw new Error('weeks and quarters (Y, w, Q) cannot be read; a year is yyyy');
    const found = matcher.group(at + 1);
    if (found !== null) Object.assign(fields, field.read(found));
  }
  const wall = wallTime(fields);
  if (wall === undefined) throw mismatch();
  return new Date(wall - clockOf(fields.zone ?? zoneId).offsetOnWall(wall) * 1000);
}

/** Nothing for a day or time that does not exist. */
function wallTime(fields: Fields): number | undefined {
  const { year = 1970, month = 0, day = 1, halfDay, minute = 0, second = 0, milli = 0 } = fields;
  let { hour = 0 } = fields;
  if (halfDay !== undefined && hour <= 12) hour = (hour % 12) + halfDay * 12;
  const wall = new Date(0);
  if (fields.dayOfYear === undefined) wall.setUTCFullYear(year, month, day);
  else wall.setUTCFullYear(year, 0, fields.dayOfYear);
  const dayExists = wall.getUTCFullYear() === year && (fields.dayOfYear || wall.getUTCMonth() === month);
  if (!dayExists || hour > 23 || minute > 59 || second > 59) return undefined;
  return wall.setUTCHours(hour, minute, second, milli);
}
