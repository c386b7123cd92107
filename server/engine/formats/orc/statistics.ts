/** What a column holds in a stride of rows, in a stripe or in the file. */
import type { ValueType } from '../../../../common/values';
import { FRACTION_DIGITS } from '../../basics/calendar';
import { floatsOf, textBytesOf, type DenseColumn } from '../../columns/dense/column';
import { decimalText } from '../../columns/dense/to_text';
import { MinMax, type Bound } from '../writing/min_max';
import { packed, type Message } from './protobuf';

const MILLI = 1_000_000n;

export class OrcStatistics {
  private values = 0;
  hasNull = false;
  /** Of floats, of the lengths of strings and bytes, or of the booleans that are true. */
  private sum = 0;
  private readonly bounds: MinMax;

  constructor(private readonly type: ValueType) {
    this.bounds = new MinMax(type);
  }

  add(dense: DenseColumn): void {
    const { kind } = this.type;
    this.values += dense.count;
    this.hasNull ||= dense.count < dense.length;
    this.sum += sumOf(dense, this.type);
    if (kind !== 'bytes' && kind !== 'boolean') this.bounds.add(dense);
  }

  merge(other: OrcStatistics): void {
    this.values += other.values;
    this.hasNull ||= other.hasNull;
    this.sum += other.sum;
    this.bounds.merge(other.bounds);
  }

  /** ColumnStatistics. */
  get message(): Message {
    return { 1: this.values, ...this.typed(), 10: this.hasNull };
  }

  private typed(): Message {
    const { type, sum } = this;
    if (type.kind === 'boolean') return { 5: { 1: packed([sum]) } };
    if (type.kind === 'bytes') return { 8: { 1: BigInt(sum) } };
    const { range } = this.bounds;
    // A reader takes typed statistics without bounds to mean that there are only nulls.
    if (!range && this.values > 0) return {};
    const ends = (spell: (bound: Bound) => Message[number] = (bound) => bound): Message =>
      range ? { 1: spell(range[0]), 2: spell(range[1]) } : {};
    switch (type.kind) {
      case 'integer':
        return { 2: ends() };
      case 'float':
        return { 3: { ...ends((bound) => Float64Array.of(Number(bound))), 3: Float64Array.of(sum) } };
      case 'string':
        return { 4: { ...ends(), 3: BigInt(sum) } };
      case 'decimal':
        return { 6: ends((bound) => decimalText(bound as bigint, type.scale)) };
      case 'date':
        return { 7: ends() };
      case 'timestamp': {
        const factor = 10n ** BigInt(9 - FRACTION_DIGITS[type.unit]);
        const [min, max] = range?.map((bound) => splitMillis((bound as bigint) * factor)) ?? [];
        return { 9: { 3: min?.millis, 4: max?.millis, 5: min?.nanos, 6: max?.nanos } };
      }
      default:
        return {};
    }
  }
}

/** The nanoseconds within the millisecond are stored with 1 added. */
function splitMillis(count: bigint): { millis: bigint; nanos: number } {
  const nanos = ((count % MILLI) + MILLI) % MILLI;
  return { millis: (count - nanos) / MILLI, nanos: Number(nanos) + 1 };
}

function sumOf(dense: DenseColumn, type: ValueType): number {
  if (type.kind !== 'boolean' && type.kind !== 'float') return textBytesOf(dense);
  const numbers = type.kind === 'float' ? floatsOf(dense, type) : dense.words;
  let sum = 0;
  for (let n = 0; n < dense.count; n++) sum += numbers[n];
  return sum;
}
