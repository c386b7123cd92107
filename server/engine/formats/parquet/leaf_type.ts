/** What a leaf's annotations make of its stored values. */
import type { ParquetType } from 'hyparquet';
import type { TimeUnit, ValueType } from '../../../../common/values';
import { check } from '../damage';
import { ConvertedTypes } from './hyparquet';
import type { Struct } from './thrift';

/** How values are stored. `width` is in bytes, and 0 where each value has its own length. */
export interface Storage {
  physical: ParquetType;
  width: number;
}

/** The members of the LogicalType union. */
export const LOGICAL = {
  string: 1,
  map: 2,
  list: 3,
  enum: 4,
  decimal: 5,
  date: 6,
  time: 7,
  timestamp: 8,
  integer: 10,
  null: 11,
  json: 12,
  uuid: 14,
  float16: 15,
  geometry: 17,
  geography: 18,
} as const;

/** Far beyond any database's. It keeps a damaged scale from becoming gigabytes of zeros. */
const MAX_SCALE = 20_000;

export function leafType(element: Struct, storage: Storage): ValueType {
  const logical = element.struct(10);
  const annotated = (logical && logicalType(logical)) ?? convertedType(element);
  return annotated && canStore(storage, annotated) ? annotated : plainType(storage);
}

function logicalType(logical: Struct): ValueType | undefined {
  if ([LOGICAL.string, LOGICAL.enum, LOGICAL.json].some((id) => logical.has(id))) return { kind: 'string' };
  for (const kind of ['date', 'uuid', 'null'] as const) if (logical.has(LOGICAL[kind])) return { kind };
  if (logical.has(LOGICAL.float16)) return { kind: 'float', bits: 16 };
  let detail;
  if ((detail = logical.struct(LOGICAL.decimal))) return decimal(detail.int(2), detail.int(1));
  if ((detail = logical.struct(LOGICAL.integer))) return integer(detail.int(1), detail.flag(2) !== false);
  if ((detail = logical.struct(LOGICAL.time))) return { kind: 'time', unit: unitOf(detail) };
  if ((detail = logical.struct(LOGICAL.timestamp))) {
    return { kind: 'timestamp', unit: unitOf(detail), utc: detail.flag(1) === true };
  }
}

function convertedType(element: Struct): ValueType | undefined {
  const converted = ConvertedTypes[element.int(6) ?? -1];
  const unit = converted?.endsWith('MILLIS') ? 'ms' : 'us';
  switch (converted) {
    case 'UTF8':
    case 'ENUM':
    case 'JSON':
      return { kind: 'string' };
    case 'DECIMAL':
      return decimal(element.int(8), element.int(7));
    case 'DATE':
      return { kind: 'date' };
    case 'INTERVAL':
      return { kind: 'interval' };
    case 'TIME_MILLIS':
    case 'TIME_MICROS':
      return { kind: 'time', unit };
    case 'TIMESTAMP_MILLIS':
    case 'TIMESTAMP_MICROS':
      return { kind: 'timestamp', unit, utc: true };
    default: {
      const match = /^(U?)INT_(\d+)$/.exec(converted ?? '');
      return match ? integer(Number(match[2]), !match[1]) : undefined;
    }
  }
}

function decimal(precision = 0, scale = 0): ValueType {
  check(precision > 0 && scale >= 0 && scale <= MAX_SCALE, `decimal(${precision},${scale}) is impossible`);
  return { kind: 'decimal', precision, scale };
}

function integer(bits: number | undefined, signed: boolean): ValueType {
  check(bits === 8 || bits === 16 || bits === 32 || bits === 64, `an integer claims ${bits} bits`);
  return { kind: 'integer', bits, signed };
}

function unitOf(time: Struct): TimeUnit {
  const union = time.struct(2);
  const unit = (['ms', 'us', 'ns'] as const).find((_, index) => union?.has(index + 1));
  check(unit, 'a time has no known unit');
  return unit;
}

/** An annotation that cannot apply to what is stored is ignored, as other readers ignore it. */
export function canStore({ physical, width }: Storage, type: ValueType): boolean {
  const fixed = physical === 'FIXED_LEN_BYTE_ARRAY';
  const bytes = fixed || physical === 'BYTE_ARRAY';
  const whole = physical === 'INT32' || physical === 'INT64';
  switch (type.kind) {
    case 'string':
      return bytes;
    case 'decimal':
      return bytes || whole;
    case 'integer':
      return physical === (type.bits === 64 ? 'INT64' : 'INT32');
    case 'date':
      return physical === 'INT32';
    case 'time':
      return whole;
    case 'timestamp':
    case 'duration':
      return physical === 'INT64';
    case 'float':
      return fixed && width === 2;
    case 'interval':
      return fixed && width === 12;
    case 'uuid':
      return fixed && width === 16;
    default:
      return true;
  }
}

function plainType({ physical, width }: Storage): ValueType {
  switch (physical) {
    case 'BOOLEAN':
      return { kind: 'boolean' };
    case 'INT32':
    case 'INT64':
      return integer(width * 8, true);
    case 'INT96':
      return { kind: 'timestamp', unit: 'ns', utc: true };
    case 'FLOAT':
    case 'DOUBLE':
      return { kind: 'float', bits: width === 4 ? 32 : 64 };
    default:
      return width ? { kind: 'bytes', length: width } : { kind: 'bytes' };
  }
}
