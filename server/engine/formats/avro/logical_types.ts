/** What Avro's single values mean. */
import type { TimeUnit, ValueType } from '../../../../common/values';

/** A type or field as the schema's JSON has it. */
export type AvroDefinition = Partial<Record<string, unknown>>;

const PLAIN = {
  null: { kind: 'null' },
  boolean: { kind: 'boolean' },
  int: { kind: 'integer', bits: 32, signed: true },
  long: { kind: 'integer', bits: 64, signed: true },
  float: { kind: 'float', bits: 32 },
  double: { kind: 'float', bits: 64 },
  bytes: { kind: 'bytes' },
  string: { kind: 'string' },
} satisfies Record<string, ValueType>;

export type Primitive = keyof typeof PLAIN;

export const isPrimitive = (name: string): name is Primitive => Object.keys(PLAIN).includes(name);

export const UNIT_NAMES: Record<TimeUnit, string> = { s: 'seconds', ms: 'millis', us: 'micros', ns: 'nanos' };

/** Far beyond any database's. It keeps a damaged scale from becoming gigabytes of zeros. */
const MAX_PRECISION = 20_000;

/** Debezium says what a number counts in `connect.name`, and gives it no logical type. */
const DEBEZIUM = new Map<unknown, string>([
  ['io.debezium.time.Date', 'date'],
  ['io.debezium.time.Timestamp', 'local-timestamp-millis'],
  ['io.debezium.time.MicroTimestamp', 'local-timestamp-micros'],
  ['io.debezium.time.NanoTimestamp', 'local-timestamp-nanos'],
]);

/** As the specification asks, a logical type that is unknown or does not fit what is stored is ignored. */
export function leafType(stored: Primitive | 'fixed', definition: AvroDefinition): ValueType {
  const plain: ValueType =
    stored === 'fixed' ? { kind: 'bytes', length: Number(definition.size) } : PLAIN[stored];
  return logicalType(stored, definition) ?? plain;
}

function logicalType(stored: Primitive | 'fixed', definition: AvroDefinition): ValueType | undefined {
  const { logicalType: name = DEBEZIUM.get(definition['connect.name']), size } = definition;
  switch (name) {
    case 'decimal':
      return stored === 'bytes' || stored === 'fixed' ? decimal(definition) : undefined;
    case 'uuid':
      return stored === 'string' || (stored === 'fixed' && size === 16) ? { kind: 'uuid' } : undefined;
    case 'date':
      return stored === 'int' ? { kind: 'date' } : undefined;
    case 'duration':
      return stored === 'fixed' && size === 12 ? { kind: 'interval' } : undefined;
    case 'time-millis':
      return stored === 'int' ? { kind: 'time', unit: 'ms' } : undefined;
    // These two, `time-nanos` and `elapsed-*` are our writer's, for types that Avro has no name for.
    case 'json':
      return stored === 'string' ? json(definition) : undefined;
    case 'wkb':
      return stored === 'bytes' ? geometry(definition) : undefined;
    default:
      return stored === 'long' && typeof name === 'string' ? temporalType(name) : undefined;
  }
}

function json({ holds: given }: AvroDefinition): ValueType | undefined {
  const holds = (['numbers', 'scalars', 'objects', 'anything'] as const).find((each) => each === given);
  return holds && { kind: 'json', holds };
}

function geometry({ lonLat, pointsOnly, crs, spherical }: AvroDefinition): ValueType {
  const system = { ...(typeof crs === 'string' && { crs }), ...(spherical === true && { spherical }) };
  return { kind: 'geometry', lonLat: lonLat === true, pointsOnly: pointsOnly === true, ...system };
}

function temporalType(name: string): ValueType | undefined {
  const [, what, unitName] = /^(time|timestamp|local-timestamp|elapsed)-(\w+)$/.exec(name) ?? [];
  const unit = (Object.keys(UNIT_NAMES) as TimeUnit[]).find((key) => UNIT_NAMES[key] === unitName);
  if (!unit) return undefined;
  if (what === 'time' || what === 'elapsed') return { kind: what === 'time' ? 'time' : 'duration', unit };
  return { kind: 'timestamp', unit, utc: what === 'timestamp' };
}

function decimal({ precision, scale = 0 }: AvroDefinition): ValueType | undefined {
  if (typeof precision !== 'number' || typeof scale !== 'number') return undefined;
  const whole = Number.isInteger(precision) && Number.isInteger(scale);
  const possible = precision > 0 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision;
  return whole && possible ? { kind: 'decimal', precision, scale } : undefined;
}
