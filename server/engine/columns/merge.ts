/** Merges the schemas of files that share an index. */
import { type Column, elementType, type TimeUnit, typeName, type ValueType } from '../../../common/values';
import { holdsOnlyLongs, innermostType, place } from './schema';

type TypeOfKind<Name extends ValueType['kind']> = Extract<ValueType, { kind: Name }>;

export interface Conflict {
  address: string;
  /** Type names. The merged schema keeps the earlier one. */
  earlier: string;
  later: string;
}

/** Merges by name. A merged type holds every value of both types. */
export function mergeSchemas(
  earlier: Column[],
  later: Column[],
): { columns: Column[]; conflicts: Conflict[] } {
  const conflicts: Conflict[] = [];

  function mergeColumns(ours: Column[], theirs: Column[], parent?: string): Column[] {
    const merged = new Map(place(ours, parent).map(({ address }, at) => [address, ours[at]]));
    place(theirs, parent).forEach(({ address }, at) => {
      const [a, b] = [merged.get(address), theirs[at]];
      const type = a && mergeTypes(a.type, b.type, address);
      if (!a) merged.set(address, b);
      else if (!type) conflicts.push({ address, earlier: typeName(a.type), later: typeName(b.type) });
      else {
        const proven = innermostType(type).kind === 'decimal' && holdsOnlyLongs(a) && holdsOnlyLongs(b);
        merged.set(address, { name: a.name, type, ...(proven && { fitsLong: true }) });
      }
    });
    return [...merged.values()];
  }

  function mergeTypes(a: ValueType, b: ValueType, address: string): ValueType | undefined {
    if (a.kind === 'null' || b.kind === 'null') return a.kind === 'null' ? b : a;
    if (a.kind === 'json' || b.kind === 'json') return asJson(a, b);
    if (a.kind === 'list' || b.kind === 'list') {
      const [x, y] = [a, b].map((type) => (type.kind === 'list' ? type.element : type));
      const element = mergeTypes(x, y, address);
      return element && { kind: 'list', element };
    }
    if (a.kind === 'struct' && b.kind === 'struct') {
      return { kind: 'struct', fields: mergeColumns(a.fields, b.fields, address) };
    }
    if (a.kind === 'map' && b.kind === 'map') {
      // Keys are written as text, so keys of any two types can share a map.
      const value = mergeTypes(a.value, b.value, address);
      return value && { kind: 'map', key: mergeTypes(a.key, b.key, address) ?? { kind: 'string' }, value };
    }
    return widen(a, b) ?? widen(b, a);
  }

  return { columns: mergeColumns(earlier, later), conflicts };
}

const isNumber = ({ kind }: ValueType) => kind === 'integer' || kind === 'float' || kind === 'decimal';

/** JSON text can hold a value of any type. */
export function asJson(...types: ValueType[]): ValueType {
  const [a, b] = types.map(elementType).map((type): TypeOfKind<'json'>['holds'] | undefined => {
    if (type.kind === 'json') return type.holds;
    if (['struct', 'map', 'geometry'].includes(type.kind)) return 'objects';
    if (type.kind === 'null') return undefined;
    return isNumber(type) ? 'numbers' : 'scalars';
  });
  if (!a || !b || a === b) return { kind: 'json', holds: a ?? b ?? 'scalars' };
  const plain = [a, b].every((holds) => holds === 'numbers' || holds === 'scalars');
  return { kind: 'json', holds: plain ? 'scalars' : 'anything' };
}

const UNITS: TimeUnit[] = ['s', 'ms', 'us', 'ns'];
const finer = (a: TimeUnit, b: TimeUnit) => (UNITS.indexOf(a) > UNITS.indexOf(b) ? a : b);

/** For one order of the pair. Whether whole numbers survive beside floats is judged later, by their values. */
function widen(a: ValueType, b: ValueType): ValueType | undefined {
  if (a.kind === 'string' && b.kind === 'string')
    return a.dates === b.dates && a.numbers === b.numbers ? a : { kind: 'string' };
  if (a.kind === 'string' && a.numbers && isNumber(b)) return a;
  if (typeName(a) === typeName(b) && a.kind !== 'geometry') return a;
  if (a.kind === 'integer' && b.kind === 'integer') return widenIntegers(a, b);
  if (a.kind === 'decimal' && (b.kind === 'decimal' || b.kind === 'integer')) return widenDecimals(a, b);
  if (a.kind === 'float' && b.kind === 'float') return a.bits > b.bits ? a : b;
  if (a.kind === 'float' && (b.kind === 'integer' || b.kind === 'decimal'))
    return { kind: 'float', bits: 64 };
  if (a.kind === 'timestamp' && b.kind === 'timestamp') {
    return { kind: 'timestamp', unit: finer(a.unit, b.unit), utc: a.utc && b.utc };
  }
  if (a.kind === 'timestamp' && b.kind === 'date') return a;
  if (a.kind === 'time' && b.kind === 'time') return { kind: 'time', unit: finer(a.unit, b.unit) };
  if (a.kind === 'string' && (b.kind === 'uuid' || (b.kind === 'bytes' && b.length === undefined)))
    return { kind: 'string' };
  if (a.kind === 'bytes' && b.kind === 'bytes') return { kind: 'bytes' };
  if (a.kind === 'geometry' && b.kind === 'geometry' && a.lonLat === b.lonLat) {
    return { ...a, pointsOnly: a.pointsOnly && b.pointsOnly };
  }
  return undefined;
}

function widenIntegers(a: TypeOfKind<'integer'>, b: TypeOfKind<'integer'>): ValueType {
  const signed = a.signed || b.signed;
  const needed = Math.max(...[a, b].map((type) => type.bits * (signed && !type.signed ? 2 : 1)));
  const bits = ([8, 16, 32, 64] as const).find((width) => width === needed);
  return bits ? { kind: 'integer', bits, signed } : widenDecimals(a, b);
}

function widenDecimals(...types: Array<TypeOfKind<'integer' | 'decimal'>>): ValueType {
  const scale = Math.max(...types.map((type) => (type.kind === 'decimal' ? type.scale : 0)));
  const wholeDigits = types.map((type) =>
    type.kind === 'decimal'
      ? type.precision - type.scale
      : Math.ceil((type.bits - +type.signed) * Math.log10(2)),
  );
  return { kind: 'decimal', precision: Math.max(...wholeDigits) + scale, scale };
}
