/** A cell's value, from what the sheet stores and the format that it is shown in. */
import { DAY_MS } from '../../basics/calendar';
import { fitsLong } from '../../basics/exact';
import { check } from '../damage';
import type { CellContext } from './workbook';
import { unescapeText } from './xml';

export type Cell =
  | { kind: 'text' | 'error'; value: string }
  | { kind: 'boolean'; value: boolean }
  /** A bigint only where no double holds it. */
  | { kind: 'integer'; value: number | bigint }
  /** Dates and timestamps count milliseconds from 1970, and times from midnight. */
  | { kind: 'float' | 'date' | 'timestamp' | 'time' | 'duration'; value: number };

/** The day numbers of 1970-01-01. */
const EPOCH = { from1900: 25_569, from1904: 24_107 };
/** Excel counts a 29 February 1900, which never was. */
const FALSE_LEAP_DAY = 60;
/** Milliseconds from 1970 to the years 1 and 10000. */
const [FIRST_MS, END_MS] = [-62_135_596_800_000, 253_402_300_800_000];

/** `type` and `style` are the cell's attributes. Unset for an empty cell. */
export function cellOf(stored: string, type = 'n', style: number, context: CellContext): Cell | undefined {
  if (stored === '') return undefined;
  switch (type) {
    case 'n':
      return numberCell(stored, style, context);
    case 's': {
      const { bytes, offsets } = context.strings;
      const [start, end] = [offsets[Number(stored)], offsets[Number(stored) + 1]];
      check(start <= end, 'a cell refers to a text that the workbook lacks');
      return start < end ? { kind: 'text', value: bytes.toString('utf8', start, end) } : undefined;
    }
    case 'b':
      return { kind: 'boolean', value: stored === '1' || stored === 'true' };
    case 'e':
      return { kind: 'error', value: stored };
    case 'd':
      return isoCell(stored);
    default:
      return { kind: 'text', value: type === 'str' ? unescapeText(stored) : stored };
  }
}

function numberCell(stored: string, style: number, { formats, from1904 }: CellContext): Cell {
  const value = Number(stored);
  check(Number.isFinite(value), 'a cell of numbers holds something else');
  const format = formats[style] ?? { shows: 'number' };
  const isWhole = Number.isSafeInteger(value);
  if (format.shows === 'code' && isWhole && value >= 0)
    return { kind: 'text', value: padded(value, format.pattern) };
  if (format.shows === 'duration') return { kind: 'duration', value: Math.round(value * DAY_MS) };
  const dated =
    ['date', 'timestamp', 'time'].includes(format.shows) && serialCell(value, format.shows, from1904);
  if (dated) return dated;
  if (isWhole) return { kind: format.shows === 'fraction' ? 'float' : 'integer', value };
  if (!/^-?\d+$/.test(stored)) return { kind: 'float', value };
  // Excel itself keeps 15 digits, but other writers store them all.
  return fitsLong(BigInt(stored))
    ? { kind: 'integer', value: BigInt(stored) }
    : { kind: 'text', value: stored };
}

function padded(value: number, pattern: string): string {
  const digits = [...String(value)];
  const shown = [...pattern].reverse().map((place) => (place === '0' ? (digits.pop() ?? '0') : place));
  return digits.join('') + shown.reverse().join('');
}

/** A day number holds no more than milliseconds. Unset where it is no date. */
function serialCell(serial: number, shows: string, from1904: boolean): Cell | undefined {
  const count = Math.round(serial * DAY_MS);
  const day = Math.floor(count / DAY_MS);
  if (shows === 'time' && day < 0) return { kind: 'duration', value: count };
  if (day === 0 && (shows === 'time' || !from1904)) return { kind: 'time', value: count };
  // A clock that has run past midnight.
  if (shows === 'time' && day < FALSE_LEAP_DAY) return { kind: 'duration', value: count };
  if (!from1904 && day === FALSE_LEAP_DAY) return { kind: 'text', value: '1900-02-29' };
  const epoch = from1904 ? EPOCH.from1904 : EPOCH.from1900 - Number(day > 0 && day < FALSE_LEAP_DAY);
  const value = count - epoch * DAY_MS;
  if (value < FIRST_MS || value >= END_MS) return undefined;
  return { kind: shows === 'date' && count % DAY_MS === 0 ? 'date' : 'timestamp', value };
}

/** Strict workbooks store dates as ISO 8601. They have no zone, though some writers add a Z. */
function isoCell(stored: string): Cell {
  const [, day, clock] = /^(\d{4}-\d\d-\d\d)?T?(\d\d:\d\d[\d:.]*)?Z?$/.exec(stored) ?? [];
  const value = Date.parse(`${day ?? '1970-01-01'}T${clock ?? '00:00'}Z`);
  if (!(day || clock) || Number.isNaN(value)) return { kind: 'text', value: stored };
  return { kind: !day ? 'time' : clock ? 'timestamp' : 'date', value };
}

/** For a name, or a column of text. */
export function textOf(cell: Cell): string {
  const iso = () => new Date(Math.abs(Number(cell.value)) % DAY_MS).toISOString().replace(/(\.000)?Z/, '');
  switch (cell.kind) {
    case 'date':
      return new Date(cell.value).toISOString().slice(0, 10);
    case 'timestamp':
      return new Date(cell.value).toISOString().replace(/(\.000)?Z/, '');
    case 'time':
      return iso().slice(11);
    case 'duration':
      return `${cell.value < 0 ? '-' : ''}${Math.floor(Math.abs(cell.value) / 3_600_000)}${iso().slice(13)}`;
    default:
      return String(cell.value);
  }
}
