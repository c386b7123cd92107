/** Further spellings of dates and numbers. Each rewrites a text into one that the parsers of bytes read. */
import {
  compileDatePattern,
  EPOCH_FORMATS,
  fullYear,
  SERIAL_FORMAT,
  splitDateFormat,
} from '../../../../common/date_format';
import type { ReadOptions } from '../../../../common/formats';
import type { TimeUnit } from '../../../../common/values';
import { DAY_SECONDS, FRACTION_DIGITS } from '../../basics/calendar';

export interface Spelling {
  kind: 'dateTime' | 'number';
  /** For a date, as the option `dateFormat` names it. */
  name: string;
  /** Unset for a text of another spelling. */
  respell(text: string): string | undefined;
}

/** With dashes, the year may as well come first. With points and single digits, it is a version. */
export const SHORT_YEAR = /^(\d\d\.\d\d\.|\d\d?\/\d\d?\/|\d\d?[- /]?[a-z]{3}[- /]?)(\d\d)(?=$|[ ,T])/i;

export function respellDate(text: string): string {
  return text
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/i, '')
    .replace(/^([a-z]{3}) +(\d\d?) (\d\d:[\d:.]+) (\S+ )?(\d{4})$/i, '$1 $2 $5 $3 $4')
    .replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)/, '$1-$2-$3T$4:$5:$6')
    .replace(/(\d)(st|nd|rd|th)\b/, '$1')
    .replace(/ (@|at) /, ' ')
    .replace(/ GMT([+-]\d{4})( \(.*\))?$| ([+-]\d{4}) UTC$/, ' $1$3')
    .replace(SHORT_YEAR, (_, before, year) => before + fullYear(Number(year)))
    .trimEnd();
}

export const USUAL_DATES: Spelling = { kind: 'dateTime', name: 'usual', respell: respellDate };

function fromEpoch(text: string, unit: TimeUnit): string | undefined {
  const [, whole, fraction = ''] = /^(-?\d{1,19})(?:\.(\d{1,9}))?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = FRACTION_DIGITS[unit] + fraction.length;
  const [count, scale] = [BigInt(whole + fraction), 10n ** BigInt(digits)];
  const rest = ((count % scale) + scale) % scale;
  const second = new Date(Number((count - rest) / scale) * 1000).toJSON()?.slice(0, -5);
  return second && `${second}${digits > 0 ? `.${String(rest).padStart(digits, '0')}` : ''}Z`;
}

/** To the second. Before March 1900, spreadsheets disagree on the day. */
function fromSerial(text: string): string | undefined {
  if (!/^\d{1,7}(\.\d+)?$/.test(text) || Number(text) < 61) return undefined;
  const iso = new Date(Date.UTC(1899, 11, 30) + Math.round(Number(text) * DAY_SECONDS) * 1000).toISOString();
  return iso.slice(0, text.includes('.') ? -5 : -14);
}

function spellingOf(name: string): Spelling {
  if (name === SERIAL_FORMAT) return { kind: 'dateTime', name, respell: fromSerial };
  const unit = Object.hasOwn(EPOCH_FORMATS, name) && EPOCH_FORMATS[name];
  return {
    kind: 'dateTime',
    name,
    respell: unit ? (text) => fromEpoch(text, unit) : compileDatePattern(name),
  };
}

/** What the option `dateFormat` gives for this column, or with none named, for any. The first pattern that fits counts. */
export function formatOf({ dateFormat = [] }: ReadOptions, column?: string): Spelling | undefined {
  const given = dateFormat.map(splitDateFormat).filter((each) => each.column === column);
  const spellings = given.map(({ pattern }) => spellingOf(pattern));
  if (spellings.length < 2) return spellings[0];
  return {
    kind: 'dateTime',
    name: spellings.map(({ name }) => name).join(' or '),
    respell: (text) =>
      spellings.reduce<string | undefined>((found, { respell }) => found ?? respell(text), undefined),
  };
}

function within(form: RegExp, name: string): Spelling {
  const { respell, ...spelling } = spellingOf(name);
  return { ...spelling, respell: (text) => (form.test(text) ? respell(text) : undefined) };
}

/** What digits alone may mean. A Unix time is recognized from 1973 to 2286, where its length shows its unit. */
export const DIGIT_DATES: Spelling[] = [
  within(/^(0|\d{9,10})(\.|$)/, 'epoch_second'),
  within(/^(0|\d{12,13})(\.|$)/, 'epoch_millis'),
  within(/^(0|\d{15,16})$/, 'epoch_micros'),
  within(/^(0|\d{18,19})$/, 'epoch_nanos'),
  ...['yyyyMMdd', 'yyyyMMddHH', 'yyyyMMddHHmm', 'yyyyMMddHHmmss'].map((name) => within(/^(1[89]|20)/, name)),
];

const UNIT = String.raw`[A-Z]{0,2}\p{Sc}|[%‰]|EUR|USD|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|INR|CNY|kr\.?|zł|Kč`;
/** A leading zero marks a code. Accountants put a negative amount in parentheses, or its minus last. */
const AMOUNT = new RegExp(
  String.raw`^(\(|[-−]|\+?)(${UNIT})?\s?(\(|[-−]?)((?!0\d)[\d.,](?:[\d.,'’\s]{0,60}\d)?)(\)?)\s?(${UNIT})?(\)|-?)$`,
  'u',
);

export function unitOf(text: string): string | undefined {
  const [, , before, , , , after] = AMOUNT.exec(text) ?? [];
  return before ?? after;
}

export const AMOUNTS: Spelling = {
  kind: 'number',
  name: 'amount',
  respell(text) {
    const [, open, , inner, digits, close, , last] = AMOUNT.exec(text) ?? [];
    const signs = `${open}${inner}${close}${last}`.replace('+', '');
    return digits && /^(|[-−]|\(\))$/.test(signs) ? (signs && '-') + digits : undefined;
  },
};
