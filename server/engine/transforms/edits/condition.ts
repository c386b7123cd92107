/** Tests one value against a filter. The value is given as the document would spell it, so no digit is lost. */
import { Problem } from '../../../../common/problem';
import { typeName, type Column, type ValueType } from '../../../../common/values';
import { compareNumerals, order, parseClock, parseNumeral } from '../../basics/exact';
import { parseIsoDate } from '../../basics/iso_dates';
import type { Filter } from '../../sources/processing';
import { patternOf } from './pattern';

/** Compares a value with the operand: below 0, 0, above 0, or NaN where they have no order. */
type CompareTo = (value: string) => number;

interface Comparator {
  /** What an operand must be. */
  expects: string;
  against(operand: string): CompareTo | undefined;
}

const NUMBERS: Comparator = {
  expects: 'a number',
  against(operand) {
    const [rough, exact] = [Number(operand), parseNumeral(operand)];
    if (operand === 'NaN') return (value) => (value === operand ? 0 : NaN);
    if (!exact && !/^-?Infinity$/.test(operand)) return undefined;
    return (value) => {
      // Rounding keeps the order, so only numbers that round alike need all their digits.
      const gap = Number(value) - rough;
      if (gap < 0 || gap > 0) return gap;
      const own = parseNumeral(value);
      if (own && exact) return compareNumerals(own, exact);
      return order(own ? 0 : Number(value), exact ? 0 : rough) || (value === operand ? 0 : NaN);
    };
  },
};

/** `Number` would also read '', ' 1' and '0x10'. */
const NUMERALS: Comparator = {
  ...NUMBERS,
  against(operand) {
    const comparison = NUMBERS.against(operand);
    return comparison && ((value) => (parseNumeral(value) ? comparison(value) : NaN));
  },
};

const SURROGATE = /[\ud800-\udfff]/;

/** By code point. JavaScript's own order differs only where there are surrogates. */
const TEXT: Comparator = {
  expects: 'text',
  against: (operand) => (value) =>
    SURROGATE.test(value) || SURROGATE.test(operand)
      ? Buffer.compare(Buffer.from(value), Buffer.from(operand))
      : order(value, operand),
};

function comparatorBy<Key>(expects: string, keyOf: (text: string) => Key | undefined): Comparator {
  return {
    expects,
    against(operand) {
      const key = keyOf(operand);
      return key === undefined ? undefined : (value) => order(keyOf(value), key);
    },
  };
}

const INSTANTS = comparatorBy(
  'a date or time such as 2024-02-29T12:00:00Z',
  (text) => parseIsoDate(text)?.nanos,
);
const LOCAL_TIMES = comparatorBy('a date or time with no zone, such as 2024-02-29T12:00:00', (text) => {
  const moment = parseIsoDate(text);
  return moment?.zone ? undefined : moment?.nanos;
});

function comparatorOf(type: ValueType, numeric: boolean): Comparator {
  switch (type.kind) {
    case 'integer':
    case 'float':
    case 'decimal':
    case 'duration':
      return NUMBERS;
    case 'timestamp':
      return type.utc ? INSTANTS : LOCAL_TIMES;
    case 'date':
      return LOCAL_TIMES;
    case 'time':
      return comparatorBy('a time such as 23:59:59', parseClock);
    case 'boolean':
      return comparatorBy('true or false', (text) => (/^(true|false)$/.test(text) ? text : undefined));
    case 'uuid':
      return comparatorBy('text', (text) => text.toLowerCase());
    default:
      return numeric ? NUMERALS : TEXT;
  }
}

const HOLDS = {
  '=': (comparison: number) => comparison === 0,
  '!=': (comparison: number) => comparison !== 0,
  '<': (comparison: number) => comparison < 0,
  '<=': (comparison: number) => comparison <= 0,
  '>': (comparison: number) => comparison > 0,
  '>=': (comparison: number) => comparison >= 0,
};

/** For values that are not null. */
export function conditionOf(filter: Filter, { type, inferred }: Column): (value: string) => boolean {
  const { column, operator, operands, numeric } = filter;
  const refusal = (why: string) => new Problem('bad_source', `"${column}" is ${typeName(type)}, ${why}`);
  if (operator === 'is empty') return () => false;
  if (['list', 'struct', 'map', 'geometry'].includes(type.kind)) {
    throw refusal('which only "is empty" can test');
  }
  if (operator === 'contains') return (value) => value.includes(operands[0]);
  if (operator === 'starts with') return (value) => value.startsWith(operands[0]);
  if (operator === 'matches') {
    const pattern = patternOf(operands[0]);
    return (value) => pattern.matches(value);
  }

  const comparator = comparatorOf(type, numeric);
  // One stray value makes text of a column, and as text 100 is below 65.
  const isGuessedText = inferred && comparator === TEXT && !(type.kind === 'string' && type.dates);
  if (/^[<>]/.test(operator) && isGuessedText && (parseNumeral(operands[0]) || parseIsoDate(operands[0])))
    throw refusal(
      'which would be ordered letter by letter. Name what stands for no value in the read option nulls, or set numeric to compare numbers',
    );
  if (comparator === TEXT && operator === 'in') {
    const texts = new Set(operands);
    return (value) => texts.has(value);
  }
  const comparisons = operands.map((operand) => {
    const comparison = comparator.against(operand);
    if (!comparison) throw refusal(`and "${operand.slice(0, 100)}" is not ${comparator.expects}`);
    return comparison;
  });
  const holds = HOLDS[operator === 'in' ? '=' : operator];
  return (value) => comparisons.some((comparison) => holds(comparison(value)));
}
