/** A built-in step once its expressions are evaluated. Rows' identities hash these: never change their form. */
import type { Column } from '../../../common/values';
import type { Constant } from '../columns/schema';

export const OPERATORS = [
  '=',
  '!=',
  '<',
  '<=',
  '>',
  '>=',
  'in',
  'contains',
  'starts with',
  'matches',
  'is empty',
] as const;

export interface Filter {
  kind: 'filter';
  column: string;
  operator: (typeof OPERATORS)[number];
  /** Any number for `in`, none for `is empty`, else one. */
  operands: string[];
  numeric: boolean;
  /** Whether the rows that match stay, or the others. */
  keep: boolean;
}

export type Mask = { kind: 'mask'; columns: string[] } & (
  | { method: 'text'; text: string }
  | { method: 'last'; keep: number }
  /** `key` is the key's fingerprint. */
  | { method: 'hash'; key: string }
);

export type Edit =
  | { kind: 'select' | 'drop'; columns: string[] }
  | { kind: 'rename'; column: string; name: string }
  | { kind: 'add'; constant: Constant; replace: boolean }
  /** No columns stands for all. */
  | { kind: 'drop_empty'; columns: string[] }
  | Mask
  | Filter;

/** `position` is the column's place in a stored record, or -1 for one that is always null. */
export interface RecordColumn {
  column: Column;
  position: number;
}

/** What processors have made of a file. */
export interface Processing {
  /** Applied while its rows are read. */
  edits: Edit[];
  /** Set on a custom processor's output: the SHA-256 of the file that it came from. */
  origin?: string;
  /** The output holds records, in the form of `custom/record_file.ts`. */
  records?: boolean;
  /** How to read those records. It is kept apart from their file, whose bytes are part of ids. */
  layout?: RecordColumn[];
  /** A digest of the steps as written, and of their code. It is the same for every file, and no part of ids. */
  recipe?: string;
}

export function columnsNamedBy(edit: Edit): string[] {
  if (edit.kind === 'add') return edit.replace ? [edit.constant.name] : [];
  return 'columns' in edit ? edit.columns : [edit.column];
}

/** Whether it keeps some of a file's values from every output. */
export const leavesOut = (edit: Edit) =>
  edit.kind === 'add' ? edit.replace : edit.kind !== 'rename' && edit.kind !== 'drop_empty';
