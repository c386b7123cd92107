/** What a source says about its values, whatever its format. Plain data, so it crosses threads and HTTP. */

export type TimeUnit = 's' | 'ms' | 'us' | 'ns';

export type ValueType =
  | { kind: 'null' | 'boolean' | 'uuid' | 'date' | 'interval' }
  /**
   * `dates` is set where the file was seen to hold nothing here but ISO 8601 dates and times, and `numbers` where
   * it holds only plain numbers whose trailing zeros may count.
   */
  | { kind: 'string'; dates?: boolean; numbers?: boolean }
  /** JSON text on one line, for values that no other type holds as written. `holds` looks through arrays. */
  | { kind: 'json'; holds: 'numbers' | 'scalars' | 'objects' | 'anything' }
  | { kind: 'integer'; bits: 8 | 16 | 32 | 64; signed: boolean }
  | { kind: 'float'; bits: 16 | 32 | 64 }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'timestamp'; unit: TimeUnit; utc: boolean }
  | { kind: 'time' | 'duration'; unit: TimeUnit }
  /** Bytes with no annotation. `length` is set when every value has that length. */
  | { kind: 'bytes'; length?: number }
  /**
   * WKB. `pointsOnly` is set only where the file declares that it holds nothing but points. `crs` is a known
   * system other than WGS 84, by name or as PROJJSON. `spherical` edges follow great circles.
   */
  | { kind: 'geometry'; lonLat: boolean; pointsOnly: boolean; crs?: string; spherical?: boolean }
  | { kind: 'list'; element: ValueType }
  | { kind: 'struct'; fields: Column[] }
  | { kind: 'map'; key: ValueType; value: ValueType };

export interface Column {
  /** As the file spells it. It may be empty, or repeat a sibling's. */
  name: string;
  type: ValueType;
  /** Set on a decimal of scale 0 whose statistics prove that every value fits a signed 64-bit integer. */
  fitsLong?: boolean;
  /** Its type was worked out from text, so it can also be read as a wider number, or as that text. */
  inferred?: boolean;
  /** Inferred dates whose text an id or a mapping's own format may count on. */
  reformatted?: boolean;
}

/** The type under any number of lists: the one that an index maps. */
export function elementType(type: ValueType): ValueType {
  return type.kind === 'list' ? elementType(type.element) : type;
}

/** A type's name for people, such as `list<decimal(10,2)>`. */
export function typeName(type: ValueType): string {
  switch (type.kind) {
    case 'integer':
      return `${type.signed ? 'int' : 'uint'}${type.bits}`;
    case 'float':
      return `float${type.bits}`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'timestamp':
      return `timestamp(${type.unit}${type.utc ? ', UTC' : ''})`;
    case 'time':
    case 'duration':
      return `${type.kind}(${type.unit})`;
    case 'bytes':
      return type.length === undefined ? 'bytes' : `bytes(${type.length})`;
    case 'list':
      return `list<${typeName(type.element)}>`;
    case 'map':
      return `map<${typeName(type.key)}, ${typeName(type.value)}>`;
    default:
      return type.kind;
  }
}
