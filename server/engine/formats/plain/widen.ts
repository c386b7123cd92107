/** Gives values the wider type that `mergeSchemas` chose. One that would change on the way is refused. */
import { Problem } from '../../../../common/problem';
import { typeName, type Column, type ValueType } from '../../../../common/values';
import { viewAs } from '../../basics/bytes';
import { DAY_SECONDS } from '../../basics/calendar';
import { compareNumerals, parseNumeral } from '../../basics/exact';
import { place } from '../../columns/schema';
import { allNull, childrenOf, inexact, NO_VALUES } from './layout';
import { wordsPerValue, type Plain } from './layout';
import { countsIn, daysAndNanos } from './moments';
import { decimalText, jsonTexts, scaleOf, textsOf, unscaledOf, uuidTexts, type Exact } from './texts';

/** For each target, the position of the column with its name, or -1. A repeated name goes by its turn. */
export function matchByName(columns: Column[], targets: Column[]): number[] {
  const positions = new Map(place(columns).map(({ address }, at) => [address, at]));
  return place(targets).map(({ address }) => positions.get(address) ?? -1);
}

export function widen(plain: Plain, from: ValueType, to: ValueType, path: string): Plain {
  const { length, count, present, children } = plain;
  if (from === to) return plain;
  if (count === 0) return allNull(to, length);
  if (from.kind === 'struct' && to.kind === 'struct') {
    const members = matchByName(from.fields, to.fields).map((at, n) => {
      const { name, type } = to.fields[n];
      return at < 0
        ? allNull(type, count)
        : widen(children[at], from.fields[at].type, type, `${path}.${name}`);
    });
    return { ...plain, children: members };
  }
  if (from.kind === to.kind && (to.kind === 'list' || to.kind === 'map')) {
    const [ours, theirs] = [from, to].map(childrenOf);
    return {
      ...plain,
      children: children.map((child, at) => widen(child, ours[at].type, theirs[at].type, path)),
    };
  }
  if (to.kind === 'json') {
    if (from.kind === 'json') return plain;
    const texts = jsonTexts(plain, from, () => inexact(path, 'JSON'));
    return { ...NO_VALUES, ...textsOf(texts), length, count, present };
  }
  if (to.kind === 'list') {
    const elements = widen({ ...plain, length: count, present: undefined }, from, to.element, path);
    const offsets = new Int32Array(count + 1).map((_, at) => at);
    return { ...NO_VALUES, length, count, present, offsets, children: [elements] };
  }
  if (
    from.kind === 'geometry' &&
    to.kind === 'geometry' &&
    (from.crs !== to.crs || from.lonLat !== to.lonLat)
  ) {
    throw new Problem('bad_source', `"${path}" has another coordinate system than in the other files.`);
  }
  if (typeName(from) === typeName(to)) return plain;
  const values = widenValues(plain, from, to, path);
  if (!values) throw inexact(path, typeName(to));
  return { ...NO_VALUES, ...values, length, count, present };
}

function widenValues(plain: Plain, from: ValueType, to: ValueType, path: string): Partial<Plain> | undefined {
  if (from.kind === 'integer' || from.kind === 'decimal') {
    const [values, scale] = [unscaledOf(plain, from), scaleOf(from)];
    if (to.kind === 'integer' && scale === 0) return wholesIn(values, to);
    if (to.kind === 'decimal' && to.scale >= scale) {
      const factor = 10n ** BigInt(to.scale - scale);
      return wholesIn(
        values.map((value) => value * factor),
        to,
      );
    }
    if (to.kind === 'float' && to.bits === 64) return doublesOf(values, scale);
    if (to.kind === 'string') return textsOf(values.map((value) => decimalText(value, scale)));
  }
  if (from.kind === 'float' && to.kind === 'float' && from.bits < to.bits) {
    if (to.bits === 32) return plain;
    return { words: viewAs(Int32Array, new Float64Array(viewAs(Float32Array, plain.words))) };
  }
  if (from.kind === 'date' && to.kind === 'timestamp') {
    const seconds = BigInt64Array.from(plain.words, (day) => BigInt(day * DAY_SECONDS));
    return widenValues({ ...plain, words: viewAs(Int32Array, seconds) }, { ...to, unit: 's' }, to, path);
  }
  if (from.kind === to.kind && 'unit' in from && 'unit' in to) {
    if (from.unit === to.unit) return plain;
    const words = countsIn(plain, from.unit, to.unit);
    if (words) return { words };
    return to.kind === 'timestamp' && to.unit === 'ns' ? daysAndNanos(plain, from.unit) : undefined;
  }
  if (from.kind === 'bytes' && (to.kind === 'string' || (to.kind === 'bytes' && !to.length))) return plain;
  if (from.kind === 'uuid' && to.kind === 'string') return textsOf(uuidTexts(plain));
  throw new Problem(
    'bad_source',
    `"${path}" is ${typeName(from)}, and cannot be written as ${typeName(to)}.`,
  );
}

function wholesIn(values: bigint[], type: Exact): Partial<Plain> | undefined {
  const width = wordsPerValue(type);
  const cut = type.kind === 'integer' && !type.signed ? BigInt.asUintN : BigInt.asIntN;
  const bits = type.kind === 'integer' ? type.bits : 32 * width;
  if (values.some((value) => cut(bits, value) !== value)) return undefined;
  const wordAt = (at: number) => values[Math.floor(at / width)] >> BigInt(32 * (at % width));
  return {
    words: new Int32Array(values.length * width).map((_, at) => Number(BigInt.asIntN(32, wordAt(at)))),
  };
}

/** A double stands for a number when it is that number, or when its shortest text is. */
function doublesOf(values: bigint[], scale: number): Partial<Plain> | undefined {
  const doubles = Float64Array.from(values, (value) => Number(`${value}e${-scale}`));
  const exact = values.every((value, at) => {
    if (scale === 0 && Number.isFinite(doubles[at]) && BigInt(doubles[at]) === value) return true;
    const [given, kept] = [`${value}e${-scale}`, String(doubles[at])].map(parseNumeral);
    return given && kept && compareNumerals(given, kept) === 0;
  });
  return exact ? { words: viewAs(Int32Array, doubles) } : undefined;
}
