/** The processors that every host has. Each one becomes an edit, which is made while rows are read. */
import { Problem } from '../../../../common/problem';
import type { ProcessorSpec, ProcessorsConfig, PropertySpec } from '../../../../common/processors';
import { fitsLong } from '../../basics/exact';
import { parseIsoDate } from '../../basics/iso_dates';
import type { Constant } from '../../columns/schema';
import { isDay } from '../../basics/calendar';
import { OPERATORS, type Edit, type Filter } from '../../sources/processing';
import { patternOf } from '../edits/pattern';
import { readMaskKey } from '../mask_key';
import type { Properties } from './properties';

export interface BuiltIn {
  spec: ProcessorSpec;
  /** Throws a `Problem` for values that do not go together. */
  edit(properties: Properties, config: ProcessorsConfig): Edit;
}

function builtIn(name: string, description: string, properties: PropertySpec[], edit: BuiltIn['edit']) {
  return { spec: { name, description, properties, custom: false, takes: 'records' as const }, edit };
}

const NESTED = 'Write address.city for a member of a struct.';
const columns: PropertySpec = { name: 'columns', label: 'Columns', type: 'list', description: NESTED };
const column: PropertySpec = { ...columns, name: 'column', label: 'Column', type: 'text', required: true };
const flag = (name: string, label: string): PropertySpec => ({
  name,
  label,
  type: 'boolean',
  default: false,
});
const optional = flag('optional', 'Accept files that lack the column');
const choice = (name: string, label: string, choices: readonly string[]): PropertySpec => ({
  name,
  label,
  type: 'choice',
  choices: [...choices],
  default: choices[0],
});

/** For each type of an added field: its value as JSON, where the text spells one. */
const ADDED: Record<string, (text: string) => Omit<Constant, 'name'> | false> = {
  text: (text) => ({ type: { kind: 'string' }, json: JSON.stringify(text) }),
  integer: (text) =>
    /^-?\d{1,30}$/.test(text) &&
    fitsLong(BigInt(text)) && { type: { kind: 'integer', bits: 64, signed: true }, json: `${BigInt(text)}` },
  number: (json) =>
    /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(json) &&
    Number.isFinite(Number(json)) && { type: { kind: 'float', bits: 64 }, json },
  boolean: (json) => /^(true|false)$/.test(json) && { type: { kind: 'boolean' }, json },
  date: (text) => isDay(text) && { type: { kind: 'date' }, json: JSON.stringify(text) },
  timestamp(text) {
    const iso = /^\d{1,14}$/.test(text) ? new Date(Number(text)).toISOString() : text;
    const valid = /^\d{4}-.{5}T.{8}(\.\d+)?Z$/.test(iso) && parseIsoDate(iso) !== undefined;
    return valid && { type: { kind: 'timestamp', unit: 'ms', utc: true }, json: JSON.stringify(iso) };
  },
};

function addField({ name, value = '', type, replace }: Properties): Edit {
  const typed = ADDED[type as string](value as string);
  if (!typed) throw new Problem('invalid', `"${String(value).slice(0, 100)}" is not a valid ${type}`);
  return { kind: 'add', constant: { name: name as string, ...typed }, replace: replace as boolean };
}

function filterRows({ column, operator, value, values = [], numeric, action }: Properties): Filter {
  const one = value === undefined ? [] : [value];
  const operands = (operator === 'in' ? values : operator === 'is empty' ? [] : one) as string[];
  if (operator !== 'is empty' && operands.length === 0) {
    throw new Problem('invalid', `"${operator}" needs "${operator === 'in' ? 'values' : 'value'}"`);
  }
  if (operator === 'matches') patternOf(operands[0]);
  return { kind: 'filter', column, operator, operands, numeric, keep: action === 'keep' } as Filter;
}

const ofColumns = (kind: 'select' | 'drop' | 'drop_empty') => (properties: Properties) => ({
  kind,
  columns: [...new Set(properties.columns as string[] | undefined)].sort(),
});

function mask(properties: Properties, { maskKey }: ProcessorsConfig): Edit {
  const { method, text, keep } = properties as { method: string; text: string; keep: number };
  const edit = { ...ofColumns('drop')(properties), kind: 'mask' as const };
  if (method === 'text') return { ...edit, method, text };
  if (method === 'hash') return { ...edit, method, key: readMaskKey(maskKey).fingerprint };
  if (!Number.isInteger(keep) || keep < 0)
    throw new Problem('invalid', '"keep" must be a whole number from 0');
  return { ...edit, method: 'last', keep };
}

export const BUILT_INS: BuiltIn[] = [
  builtIn(
    'select_columns',
    'Keeps only these columns.',
    [{ ...columns, required: true }, optional],
    ofColumns('select'),
  ),
  builtIn(
    'rename_column',
    'Gives a column a new name.',
    [column, { name: 'name', label: 'New name', type: 'text', required: true }, optional],
    ({ column, name }) => ({ kind: 'rename', column: column as string, name: name as string }),
  ),
  builtIn(
    'drop_columns',
    'Leaves these columns out.',
    [{ ...columns, required: true }, optional],
    ofColumns('drop'),
  ),
  builtIn(
    'mask',
    'Hides the values of these columns: behind a fixed text, but for their last characters, or as a keyed hash.',
    [
      { ...columns, required: true },
      choice('method', 'Method', ['text', 'last', 'hash']),
      {
        name: 'text',
        label: 'Fixed text',
        type: 'text',
        default: '***',
        description: 'For the method "text".',
      },
      {
        name: 'keep',
        label: 'Characters to keep',
        type: 'number',
        default: 4,
        description: 'For the method "last".',
      },
      optional,
    ],
    mask,
  ),
  builtIn(
    'add_field',
    "Adds a field to every row. Its value is an expression over the file's attributes.",
    [
      { name: 'name', label: 'Name', type: 'text', required: true },
      { name: 'value', label: 'Value', type: 'expression', required: true },
      choice('type', 'Type', Object.keys(ADDED)),
      { ...flag('replace', 'Replace a column of that name'), description: NESTED },
      flag('optional', 'Accept files that lack the column to replace'),
    ],
    addField,
  ),
  builtIn(
    'filter_rows',
    'Keeps or drops the rows whose column matches. The rest are counted as filtered.',
    [
      column,
      choice('operator', 'Operator', OPERATORS),
      { name: 'value', label: 'Value', type: 'expression' },
      { name: 'values', label: 'Values', type: 'list', description: 'For the operator "in".' },
      choice('action', 'Rows that match', ['keep', 'drop']),
      flag('numeric', 'Compare text as numbers'),
      optional,
    ],
    filterRows,
  ),
  builtIn(
    'drop_empty',
    'Leaves empty strings, lists, maps and structs out of each document.',
    [{ ...columns, description: `All, unless some are named. ${NESTED}` }, optional],
    ofColumns('drop_empty'),
  ),
];
