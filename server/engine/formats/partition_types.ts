/** A folder's name holds no type. So a file that we write into partitions notes their types, and we read them back. */
import { typeName, type Column, type TimeUnit, type ValueType } from '../../../common/values';
import type { Constant } from '../columns/schema';
import { isDay } from '../basics/calendar';

/** The key in a Parquet or Avro file's metadata. Its value has a line for each column: the type, a tab, the name. */
export const PARTITION_NOTE = 'parquet-ingest.partitions';

const FLOAT = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$|^(NaN|-?Infinity)$/;
const TIMESTAMP = /^(.{10})T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?(Z?)$/;

const lineOf = (name: string, type: string) => `${type}\t${JSON.stringify(name)}`;

export const partitionNote = (columns: Column[]) =>
  columns.map(({ name, type }) => lineOf(name, typeName(type))).join('\n');

/** Unset for the types whose values are mere text in a document too, such as a time of day. */
function typeNamed(name: string): ValueType | undefined {
  if (name === 'null' || name === 'boolean' || name === 'string' || name === 'date') return { kind: name };
  const [, number, bits] = /^(u?int|float(?!8))(8|16|32|64)$/.exec(name) ?? [];
  if (number === 'float') return { kind: 'float', bits: Number(bits) as 32 };
  if (number) return { kind: 'integer', bits: Number(bits) as 32, signed: number === 'int' };
  const [, precision, scale] = /^decimal\((\d\d?),(\d\d?)\)$/.exec(name)?.map(Number) ?? [];
  if (precision) return { kind: 'decimal', precision, scale };
  const [, kind, unit, utc] = /^(timestamp|duration)\(([mun]?s)(, UTC)?\)$/.exec(name) ?? [];
  if (kind === 'duration') return { kind, unit: unit as TimeUnit };
  return kind ? { kind: 'timestamp', unit: unit as TimeUnit, utc: Boolean(utc) } : undefined;
}

/** A folder may have been renamed since. */
function fits(text: string, type: ValueType): boolean {
  switch (type.kind) {
    case 'string':
      return true;
    case 'boolean':
      return text === 'true' || text === 'false';
    case 'date':
      return isDay(text);
    case 'float':
      return FLOAT.test(text);
    case 'duration':
      return fits(text, { kind: 'integer', bits: 64, signed: true });
    case 'integer': {
      const wrap = type.signed ? BigInt.asIntN : BigInt.asUintN;
      return /^-?\d+$/.test(text) && String(wrap(type.bits, BigInt(text))) === text;
    }
    case 'decimal': {
      const [found, whole = '', fraction = ''] = /^-?(?:0|([1-9]\d*))(?:\.(\d+))?$/.exec(text) ?? [];
      return Boolean(found) && whole.length <= type.precision - type.scale && fraction.length <= type.scale;
    }
    case 'timestamp': {
      const [, day = '', zone] = TIMESTAMP.exec(text) ?? [];
      return isDay(day) && Boolean(zone) === type.utc;
    }
    default:
      return false;
  }
}

/** They count as inferred: where the files of a data set disagree on a type, it gives way to the folders' text. */
export function withNotedTypes(constants: Constant[], note = ''): Constant[] {
  const lines = note.split('\n');
  return constants.map((constant) => {
    const { name, json } = constant;
    const type = typeNamed(lines.find((line) => line.endsWith(lineOf(name, '')))?.split('\t')[0] ?? '');
    if (!type || !['string', 'date'].includes(constant.type.kind)) return constant;
    const column = { name, type, ...(type.kind !== 'string' && { inferred: true }) };
    if (json === undefined) return column;
    const text: string = JSON.parse(json);
    if (!fits(text, type)) return constant;
    const isQuoted = ['string', 'date', 'timestamp'].includes(type.kind) || /NaN|Infinity/.test(text);
    return { ...column, json: isQuoted ? json : text };
  });
}

export function asFolderText({ name, json }: Constant): Constant {
  return { name, type: { kind: 'string' }, json: json && (json.startsWith('"') ? json : `"${json}"`) };
}
