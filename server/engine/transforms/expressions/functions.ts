/** The functions that follow a colon. What each does with a missing value is what NiFi does. */
import { formatDate, parseDate } from './dates';
import { ENCODINGS } from './encodings';
import { allowLength, joined, quoted, spend } from './limits';
import {
  anything,
  dateForm,
  integer,
  on,
  type Operation,
  optional,
  pattern,
  repeated,
  text,
  textOrEmpty,
  zone,
} from './signature';
import { isTrue, long, type Numeric, toDate, toNumber, toText, toWhole, trim, type Value } from './values';

const onText = on(toText);
const onTextOrEmpty = on(textOrEmpty);
const textTest = on(toText, false);
/** To Java, a space that does not break is no blank. */
// eslint-disable-next-line no-control-regex
const NOT_BLANK = /[^\s\x1c-\x1f]|[\u00a0\u2007\u202f\ufeff]/;
const isBlank = (value: Value) => !NOT_BLANK.test(textOrEmpty(value));
const comparable = (value: Value) => toText(value instanceof Date ? toWhole(value) : value);
const lazy = (count: number, apply: Operation['apply']): Operation => ({
  params: Array(count).fill(anything),
  apply,
});

/** A search can compare the whole of what it looks for at each place. */
function indexOf(subject: string, search: string, which: 'indexOf' | 'lastIndexOf' = 'indexOf'): number {
  spend((subject.length * search.length) / 16);
  return subject[which](search);
}

const cut = (side: 'before' | 'after', which?: 'lastIndexOf') =>
  onTextOrEmpty([textOrEmpty], (subject, search) => {
    const at = search ? indexOf(subject, search, which) : -1;
    if (at < 0) return subject;
    return side === 'before' ? subject.slice(0, at) : subject.slice(at + search.length);
  });

const pad = (side: 'padStart' | 'padEnd') =>
  onText([integer, optional(text)], (it, width, fill) => it[side](allowLength(width), fill || '_'));

const character = optional((value) => {
  if (text(value).length !== 1) throw new Error(`${quoted(text(value))} is not a single character`);
  return text(value);
});

const getDelimitedField = onTextOrEmpty(
  [integer, character, character, character, optional(isTrue)],
  (line, wanted, delimiter, quote, escape, strip) => {
    let [field, number, inQuotes, escaped] = ['', 1, false, false];
    spend(line.length * 4);
    for (const next of line) {
      const isQuote = !escaped && next === (quote ?? '"');
      const isEscape: boolean = !escaped && next === (escape ?? '\\');
      if (isQuote) inQuotes = !inQuotes;
      if (next === (delimiter ?? ',') && !escaped && !inQuotes) number++;
      else if (number === wanted && !(strip && (isQuote || isEscape))) field += next;
      escaped = isEscape;
    }
    return field;
  },
);

const TEXT: Record<string, Operation> = {
  toUpper: onText([], (it) => it.toUpperCase()),
  toLower: onText([], (it) => it.toLowerCase()),
  trim: onText([], trim),
  length: onTextOrEmpty([], (it) => BigInt(it.length)),
  append: onTextOrEmpty([textOrEmpty], (it, end) => it + end),
  prepend: onTextOrEmpty([textOrEmpty], (it, start) => start + it),
  substring: onTextOrEmpty([integer, optional(integer)], (it, start, end) =>
    start < 0 || (end ?? 0) < 0 || (end ?? 0) > it.length ? '' : it.slice(start, end ?? undefined),
  ),
  substringBefore: cut('before'),
  substringBeforeLast: cut('before', 'lastIndexOf'),
  substringAfter: cut('after'),
  substringAfterLast: cut('after', 'lastIndexOf'),
  indexOf: on(toText, -1n)([text], (it, search) => BigInt(indexOf(it, search))),
  lastIndexOf: on(toText, -1n)([text], (it, search) => BigInt(indexOf(it, search, 'lastIndexOf'))),
  replace: onText([text, text], (it, search, other) =>
    indexOf(it, search) < 0 ? it : joined(search ? it.split(search) : ['', ...it, ''], other),
  ),
  replaceFirst: onText([pattern, text], (it, search, other) => search.replace(it, other, 1)),
  replaceAll: onText([pattern, text], (it, search, other) => search.replace(it, other, Infinity)),
  replaceNull: lazy(1, (it, other) => toText(it ?? other())),
  replaceEmpty: lazy(1, (it, other) => toText(isBlank(it) ? other() : it)),
  ifElse: lazy(2, (it, yes, no) => toText(isTrue(it) ? yes() : no())),
  padLeft: pad('padStart'),
  padRight: pad('padEnd'),
  repeat: onTextOrEmpty([integer], (it, count) => {
    if (count < 1) throw new Error('the count must be at least 1');
    return ''.padEnd(allowLength(it.length * count), it);
  }),
  getDelimitedField,
};

const seek = (found: (subject: string, search: string) => boolean) =>
  textTest([toText], (it, search) => search !== null && found(it, search));
const compare = (holds: (left: Numeric, right: Numeric) => boolean) =>
  on(toNumber, false)([toNumber], (left, right) => right !== null && holds(left, right));

/** The functions that give true or false. */
export const TESTS: Record<string, Operation> = {
  isNull: lazy(0, (it) => it === null),
  notNull: lazy(0, (it) => it !== null),
  isEmpty: lazy(0, isBlank),
  not: lazy(0, (it) => !isTrue(it)),
  and: lazy(1, (it, other) => isTrue(it) && isTrue(other())),
  or: lazy(1, (it, other) => isTrue(it) || isTrue(other())),
  equals: on(comparable, false)([comparable], (it, other) => it === other),
  equalsIgnoreCase: seek((it, other) => it.toLowerCase() === other.toLowerCase()),
  startsWith: seek((it, start) => it.startsWith(start)),
  endsWith: seek((it, end) => it.endsWith(end)),
  contains: seek((it, search) => indexOf(it, search) >= 0),
  in: {
    params: [repeated(anything)],
    apply: (it, ...choices) => it !== null && choices.some((choice) => toText(choice()) === toText(it)),
  },
  find: textTest([pattern], (it, search) => search.on(it).find()),
  matches: textTest([pattern], (it, search) => search.on(it).matches()),
  gt: compare((left, right) => left > right),
  ge: compare((left, right) => left >= right),
  lt: compare((left, right) => left < right),
  le: compare((left, right) => left <= right),
};

/** Whole numbers stay whole. The operators are the same for both types, which TypeScript cannot say. */
const arithmetic = (operate: (left: number, right: number) => Numeric) =>
  on(toNumber)([toNumber], (left, right) => {
    if (right === null) return null;
    if (typeof left === 'number' || typeof right === 'number') return operate(Number(left), Number(right));
    return long(BigInt(operate(left as never, right as never)));
  });

const MATH = new Map<string, (subject: Numeric, other: Numeric) => Numeric | null>([
  ['abs', (it) => (typeof it === 'number' ? Math.abs(it) : it < 0 ? -it : it)],
  ['round', (it) => toWhole(typeof it === 'number' ? Math.round(it) : it)],
  ['max', (it, other) => (it > other ? it : other)],
  ['min', (it, other) => (it < other ? it : other)],
  ['pow', (it, other) => Number(it) ** Number(other)],
  ...(['ceil', 'floor', 'sqrt', 'cbrt', 'exp', 'log', 'log10'] as const).map(
    (name) => [name, (it: Numeric) => Math[name](Number(it))] as const,
  ),
]);

function method(value: Value) {
  const found = MATH.get(text(value));
  if (!found) throw new Error(`${quoted(text(value))} is not one of ${[...MATH.keys()].join(', ')}`);
  return found;
}

function radix(value: Value): number {
  if (integer(value) < 2 || integer(value) > 36) throw new Error('the base must be from 2 to 36');
  return integer(value);
}

const NUMBERS: Record<string, Operation> = {
  toString: onText([], (it) => it),
  toNumber: on(toWhole)([], (it) => it),
  toDecimal: on(toNumber)([], Number),
  plus: arithmetic((left, right) => left + right),
  minus: arithmetic((left, right) => left - right),
  multiply: arithmetic((left, right) => left * right),
  divide: arithmetic((left, right) => left / right),
  mod: arithmetic((left, right) => left % right),
  math: on(toNumber)([method, optional(toNumber)], (it, apply, other) =>
    apply.length > 1 && other === null ? null : apply(it, other ?? NaN),
  ),
  toRadix: on(toWhole)([radix, optional(integer)], (it, base, width) =>
    it.toString(base).padStart(allowLength(width ?? 0), '0'),
  ),
  fromRadix: onText([radix], (it, base) => {
    const digits = [...(it.replace(/^[+-]/, '') || ' ')].map((digit) => parseInt(digit, base));
    if (digits.some(Number.isNaN)) throw new Error(`${quoted(it)} is not a number in base ${base}`);
    const sign = it[0] === '-' ? -1 : 1;
    return digits.reduce((sum, digit) => long(sum * BigInt(base) + BigInt(sign * digit)), 0n);
  }),
};

const DATES: Record<string, Operation> = {
  format: on(toDate)([dateForm, zone], formatDate),
  toDate: on(anything)([optional(dateForm), zone], (it, form, zoneId) =>
    typeof it === 'string' && form !== null ? parseDate(it, form, zoneId) : toDate(it),
  ),
};

export const FUNCTIONS = new Map(Object.entries({ ...TEXT, ...TESTS, ...NUMBERS, ...DATES, ...ENCODINGS }));
