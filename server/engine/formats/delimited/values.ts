/** The parsers of single values that this reader shares. */
import { readBoolean } from '../../basics/ascii';
import { DateTimeParser } from '../../basics/date_time';
import { NumberParser } from '../text/numbers';

export const number = new NumberParser();
export const dateTime = new DateTimeParser();

export type ValueKind = 'number' | 'dateTime' | 'boolean';

/** Leaves the value in `number` or `dateTime`. */
export function isOf(kind: ValueKind, bytes: Buffer, start: number, end: number): boolean {
  if (kind === 'number') return number.read(bytes, start, end);
  return kind === 'dateTime'
    ? dateTime.read(bytes, start, end)
    : readBoolean(bytes, start, end) !== undefined;
}

const KINDS: ValueKind[] = ['number', 'dateTime', 'boolean'];

export function kindOf(bytes: Buffer, start = 0, end = bytes.length): ValueKind | undefined {
  return KINDS.find((kind) => isOf(kind, bytes, start, end));
}

/** Texts that often stand for no value. They are only ever taken so when the option `nulls` names them. */
export const NULL_WORD = /^(#?n\/?a|null|nil|none|missing|unknown|\\n|[-–—.?]+|#[a-z/0]+[!?])$/i;
