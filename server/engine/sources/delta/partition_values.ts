/** A Delta log holds partition values as text. The table's schema says what they are. */
import { Problem } from '../../../../common/problem';
import { typeName, type ValueType } from '../../../../common/values';
import { isDay } from '../../basics/calendar';
import type { Constant } from '../../columns/schema';
import type { TableSchema } from './schema';

/** Gives JSON, or nothing for text that is not of the type. */
type PartitionParser = (text: string) => string | undefined;

const INTEGER = /^-?(0|[1-9]\d*)$/;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const TIMESTAMP = /^(.{10})[ T]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d{1,6}))?Z?$/;

const matching = (pattern: RegExp) => (text: string) => (pattern.test(text) ? text : undefined);

function float(text: string): string | undefined {
  if (/^-?inf(inity)?$/i.test(text)) return text.startsWith('-') ? '"-Infinity"' : '"Infinity"';
  return text === 'NaN' ? '"NaN"' : matching(NUMBER)(text);
}

const timestamp = (utc: boolean) => (text: string) => {
  const [, day = '', time, fraction = ''] = TIMESTAMP.exec(text) ?? [];
  return isDay(day) ? `"${day}T${time}.${fraction.padEnd(6, '0')}${utc ? 'Z' : ''}"` : undefined;
};

/** Binary is left out: writers disagree on how to spell its bytes. */
const PARSERS: Partial<Record<ValueType['kind'], PartitionParser>> = {
  string: (text) => JSON.stringify(text),
  boolean: matching(/^(true|false)$/),
  integer: matching(INTEGER),
  decimal: matching(NUMBER),
  float,
  date: (text) => (isDay(text) ? `"${text}"` : undefined),
};

export function partitionReader({
  name,
  type,
  key,
}: TableSchema['partitions'][number]): (values: Record<string, unknown>) => Constant {
  const refusal = (cause: string) => new Problem('bad_source', `The Delta partition "${name}" ${cause}.`);
  const declared = type.kind === 'bytes' ? 'binary' : typeName(type);
  const parse = type.kind === 'timestamp' ? timestamp(type.utc) : PARSERS[type.kind];
  if (!parse) throw refusal(`has the type "${declared}", which is not supported`);
  return (values) => {
    const given = Object.hasOwn(values, key);
    // hyparquet reads a checkpoint's maps into plain objects, which drop this one key.
    if (!given && key === '__proto__') throw refusal('cannot be read from a checkpoint under that name');
    const text = String((given && values[key]) ?? '');
    if (!given || text === '') return { name, type };
    const json = parse(text);
    if (json === undefined) throw refusal(`has the value "${text}", which is not of its type, ${declared}`);
    return { name, type, json };
  };
}
