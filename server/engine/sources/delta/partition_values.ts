/** A Delta log holds partition values as text. The table's schema says what they are. */
import { Problem } from '../../../../common/problem';
import type { ValueType } from '../../../../common/values';
import type { Constant } from '../../columns/schema';
import { isDay } from '../../basics/calendar';

/** `toJson` gives nothing for text that is not of the type. */
type PartitionParser = [type: ValueType, toJson: (text: string) => string | undefined];

const INTEGER = /^-?(0|[1-9]\d*)$/;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const TIMESTAMP = /^(.{10})[ T]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d{1,6}))?Z?$/;

const matching = (pattern: RegExp) => (text: string) => (pattern.test(text) ? text : undefined);
const integer = (bits: 8 | 16 | 32 | 64): PartitionParser => [
  { kind: 'integer', bits, signed: true },
  matching(INTEGER),
];

function float(text: string): string | undefined {
  if (/^-?inf(inity)?$/i.test(text)) return text.startsWith('-') ? '"-Infinity"' : '"Infinity"';
  return text === 'NaN' ? '"NaN"' : matching(NUMBER)(text);
}

function timestamp(utc: boolean): PartitionParser {
  const toJson = (text: string) => {
    const [, day = '', time, fraction = ''] = TIMESTAMP.exec(text) ?? [];
    return isDay(day) ? `"${day}T${time}.${fraction.padEnd(6, '0')}${utc ? 'Z' : ''}"` : undefined;
  };
  return [{ kind: 'timestamp', unit: 'us', utc }, toJson];
}

/** Binary is left out: writers disagree on how to spell its bytes. */
const PARSERS = new Map<unknown, PartitionParser>([
  ['string', [{ kind: 'string' }, (text) => JSON.stringify(text)]],
  ['boolean', [{ kind: 'boolean' }, matching(/^(true|false)$/)]],
  ['byte', integer(8)],
  ['short', integer(16)],
  ['integer', integer(32)],
  ['long', integer(64)],
  ['float', [{ kind: 'float', bits: 32 }, float]],
  ['double', [{ kind: 'float', bits: 64 }, float]],
  ['date', [{ kind: 'date' }, (text) => (isDay(text) ? `"${text}"` : undefined)]],
  ['timestamp', timestamp(true)],
  ['timestamp_ntz', timestamp(false)],
]);

function decimal(declared: unknown): PartitionParser | undefined {
  const [, precision, scale] = /^decimal\((\d+),\s*(\d+)\)$/.exec(String(declared))?.map(Number) ?? [];
  return precision ? [{ kind: 'decimal', precision, scale }, matching(NUMBER)] : undefined;
}

export function partitionReader(
  name: string,
  declared: unknown,
): (values: Record<string, unknown>) => Constant {
  const refusal = (cause: string) => new Problem('bad_source', `The Delta partition "${name}" ${cause}.`);
  if (declared === undefined) throw refusal("is not in the table's schema");
  const parser = PARSERS.get(declared) ?? decimal(declared);
  if (!parser) throw refusal(`has the type ${JSON.stringify(declared)}, which is not supported`);
  const [type, toJson] = parser;
  return (values) => {
    const given = Object.hasOwn(values, name);
    // hyparquet reads a checkpoint's maps into plain objects, which drop this one key.
    if (!given && name === '__proto__') throw refusal('cannot be read from a checkpoint under that name');
    const text = String((given && values[name]) ?? '');
    if (!given || text === '') return { name, type };
    const json = toJson(text);
    if (json === undefined) throw refusal(`has the value "${text}", which is not of its type, ${declared}`);
    return { name, type, json };
  };
}
