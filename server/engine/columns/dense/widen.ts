/** Gives values the wider type that `mergeSchemas` chose. One that would change on the way is refused. */
import { Problem } from '../../../../common/problem';
import { typeName, type Column, type ValueType } from '../../../../common/values';
import { viewAs } from '../../basics/bytes';
import { DAY_SECONDS } from '../../basics/calendar';
import { compareNumerals, parseNumeral } from '../../basics/exact';
import { place } from '../schema';
import { allNull, childrenOf, inexact, NO_VALUES } from './column';
import { wordsPerValue, type DenseColumn } from './column';
import { countsIn, daysAndNanos } from './times';
import { decimalText, jsonTexts, scaleOf, textsOf, unscaledOf, uuidTexts, type ExactNumber } from './to_text';

/** For each target, the position of the column with its name, or -1. Repeated names are matched in order. */
export function matchByName(columns: Column[], targets: Column[]): number[] {
  const positions = new Map(place(columns).map(({ address }, at) => [address, at]));
  return place(targets).map(({ address }) => positions.get(address) ?? -1);
}

export function widen(dense: DenseColumn, from: ValueType, to: ValueType, path: string): DenseColumn {
  const { length, count, present, children } = dense;
  if (from === to) return dense;
  if (count === 0) return allNull(to, length);
  if (from.kind === 'struct' && to.kind === 'struct') {
    const members = matchByName(from.fields, to.fields).map((at, n) => {
      const { name, type } = to.fields[n];
      return at < 0
        ? allNull(type, count)
        : widen(children[at], from.fields[at].type, type, `${path}.${name}`);
    });
    return { ...dense, children: members };
  }
  if (from.kind === to.kind && (to.kind === 'list' || to.kind === 'map')) {
    const [ours, theirs] = [from, to].map(childrenOf);
    return {
      ...dense,
      children: children.map((child, at) => widen(child, ours[at].type, theirs[at].type, path)),
    };
  }
  if (to.kind === 'json') {
    if (from.kind === 'json') return dense;
    const texts = jsonTexts(dense, from, () => inexact(path, 'JSON'));
    return { ...NO_VALUES, ...textsOf(texts), length, count, present };
  }
  if (to.kind === 'list') {
    const elements = widen({ ...dense, length: count, present: undefined }, from, to.element, path);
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
  if (typeName(from) === typeName(to)) return dense;
  const values = widenValues(dense, from, to, path);
  if (!values) throw inexact(path, typeName(to));
  return { ...NO_VALUES, ...values, length, count, present };
}

function widenValues(
  dense: DenseColumn,
  from: ValueType,
  to: ValueType,
  path: string,
): Partial<DenseColumn> | undefined {
  if (from.kind === 'integer' || from.kind === 'decimal') {
    const [values, scale] = [unscaledOf(dense, from), scaleOf(from)];
    if (to.kind === 'integer' && scale === 0) return integersAs(values, to);
    if (to.kind === 'decimal' && to.scale >= scale) {
      const factor = 10n ** BigInt(to.scale - scale);
      return integersAs(
        values.map((value) => value * factor),
        to,
      );
    }
    if (to.kind === 'float' && to.bits === 64) return doublesOf(values, scale);
    if (to.kind === 'string') return textsOf(values.map((value) => decimalText(value, scale)));
  }
  if (from.kind === 'float' && to.kind === 'float' && from.bits < to.bits) {
    if (to.bits === 32) return dense;
    return { words: viewAs(Int32Array, new Float64Array(viewAs(Float32Array, dense.words))) };
  }
  if (from.kind === 'date' && to.kind === 'timestamp') {
    const seconds = BigInt64Array.from(dense.words, (day) => BigInt(day * DAY_SECONDS));
    return widenValues({ ...dense, words: viewAs(Int32Array, seconds) }, { ...to, unit: 's' }, to, path);
  }
  if (from.kind === to.kind && 'unit' in from && 'unit' in to) {
    if (from.unit === to.unit) return dense;
    const words = countsIn(dense, from.unit, to.unit);
    if (words) return { words };
    return to.kind === 'timestamp' && to.unit === 'ns' ? daysAndNanos(dense, from.unit) : undefined;
  }
  if (from.kind === 'bytes' && (to.kind === 'string' || (to.kind === 'bytes' && !to.length))) return dense;
  if (from.kind === 'uuid' && to.kind === 'string') return textsOf(uuidTexts(dense));
  throw new Problem(
    'bad_source',
    `"${path}" is ${typeName(from)}, and cannot be written as ${typeName(to)}.`,
  );
}

function integersAs(values: bigint[], type: ExactNumber): Partial<DenseColumn> | undefined {
  const width = wordsPerValue(type);
  const cut = type.kind === 'integer' && !type.signed ? BigInt.asUintN : BigInt.asIntN;
  const bits = type.kind === 'integer' ? type.bits : 32 * width;
  if (values.some((value) => cut(bits, value) !== value)) return undefined;
  const wordAt = (at: number) => values[Math.floor(at / width)] >> BigInt(32 * (at % width));
  return {
    words: new Int32Array(values.length * width).map((_, at) => Number(BigInt.asIntN(32, wordAt(at)))),
  };
}

/** A double counts as exact when it equals the number, or prints as it. */
function doublesOf(values: bigint[], scale: number): Partial<DenseColumn> | undefined {
  const doubles = Float64Array.from(values, (value) => Number(`${value}e${-scale}`));
  const exact = values.every((value, at) => {
    if (scale === 0 && Number.isFinite(doubles[at]) && BigInt(doubles[at]) === value) return true;
    const [given, kept] = [`${value}e${-scale}`, String(doubles[at])].map(parseNumeral);
    return given && kept && compareNumerals(given, kept) === 0;
  });
  return exact ? { words: viewAs(Int32Array, doubles) } : undefined;
}
