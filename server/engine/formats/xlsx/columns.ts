/** Types a column by the kinds of its cells, and fills it. A text cell is text, whatever it looks like. */
import type { Notice } from '../../../../common/problem';
import type { ValueType } from '../../../../common/values';
import { DAY_MS } from '../../basics/calendar';
import type { BooleanBuilder, Builder, BytesBuilder, FixedBuilder } from '../../columns/builders';
import { quote } from '../omissions';
import { type Cell, textOf } from './cells';

type CellKind = Cell['kind'];

const NAMES: Record<CellKind, string> = {
  text: 'text',
  error: 'an error',
  boolean: 'a boolean',
  integer: 'a number',
  float: 'a number',
  date: 'a date',
  timestamp: 'a date',
  time: 'a time',
  duration: 'a time',
};

export class CellStats {
  /** The first row of each kind. */
  private readonly kinds = new Map<CellKind, number>();
  private hasMilliseconds = false;
  private hasBigInts = false;

  add({ kind, value }: Cell, row: number): void {
    if (!this.kinds.has(kind)) this.kinds.set(kind, row);
    if (kind === 'timestamp' || kind === 'time') this.hasMilliseconds ||= value % 1000 !== 0;
    this.hasBigInts ||= typeof value === 'bigint';
  }

  /** The one that holds every value, or else text. */
  get type(): ValueType {
    const only = (...kinds: CellKind[]) => [...this.kinds.keys()].every((kind) => kinds.includes(kind));
    const unit = this.hasMilliseconds ? 'ms' : 's';
    if (only()) return { kind: 'null' };
    if (only('boolean')) return { kind: 'boolean' };
    if (only('integer')) return { kind: 'integer', bits: 64, signed: true };
    if (only('integer', 'float') && !this.hasBigInts) return { kind: 'float', bits: 64 };
    if (only('date')) return { kind: 'date' };
    if (only('date', 'timestamp')) return { kind: 'timestamp', unit, utc: false };
    if (only('time')) return { kind: 'time', unit };
    return only('time', 'duration') ? { kind: 'duration', unit: 'ms' } : { kind: 'string' };
  }

  /** Why a column is text though some of its cells are not. */
  notice(name: string): Notice | undefined {
    const [typed] = [...this.kinds].filter(([kind]) => kind !== 'text' && kind !== 'error');
    const other = typed && [...this.kinds].find(([kind]) => NAMES[kind] !== NAMES[typed[0]]);
    if (!other) return undefined;
    const found = [typed, other].map(([kind, row]) => `${NAMES[kind]} in row ${row}`).join(' and ');
    return {
      code: 'mixed_column',
      message: `The column ${quote(name)} is kept as text, because it has ${found}.`,
      remedies: [{ label: 'Name what stands for no value, such as #N/A', option: 'nulls' }],
    };
  }
}

export function putterOf(type: ValueType, builder: Builder): (cell: Cell) => void {
  const fixed = builder as FixedBuilder;
  switch (type.kind) {
    case 'boolean':
      return ({ value }) => (builder as BooleanBuilder).add(value === true);
    case 'integer':
      return ({ value }) =>
        typeof value === 'bigint' ? fixed.addBigInt(value) : fixed.addInteger(Number(value));
    case 'float':
      return ({ value }) => fixed.addFloat(Number(value));
    case 'date':
      return ({ value }) => fixed.addInteger(Number(value) / DAY_MS);
    case 'timestamp':
    case 'time':
    case 'duration':
      return ({ value }) => fixed.addInteger(Number(value) / (type.unit === 's' ? 1000 : 1));
    default:
      return (cell) => (builder as BytesBuilder).addBytes(Buffer.from(textOf(cell)));
  }
}
