/** Reads text columns as dates or numbers, in spellings that a format's reader leaves as text. */
import type { Data } from 'apache-arrow';
import type { Limits } from '../../../../common/limits';
import type { Notice } from '../../../../common/problem';
import { elementType, type Column, type ValueType } from '../../../../common/values';
import { digest } from '../../basics/digest';
import { keepAlive } from '../../basics/keep_alive';
import { spansOf, Validity } from '../../columns/arrow_data';
import { joinPath, place } from '../../columns/schema';
import { cellWriter } from '../../formats/delimited/cells';
import type { Convention } from '../../formats/delimited/conventions';
import { withoutNoticesOn } from '../../formats/delimited/notices';
import type { Opening, Table } from '../../formats/format';
import { cachedPass } from '../../formats/pass_cache';
import { quote } from '../../formats/omissions';
import type { Spelling } from '../../formats/text/spellings';
import { respelled, TextValues } from '../../formats/text/text_values';
import { deriveValues, elementsOf } from '../edits/derive';
import { mapElements } from '../edits/project';
import { editedTable } from '../edits/table';
import { textReader } from '../edits/value_text';
import type { View } from '../edits/view';
import { viewsOf } from '../edits/views';

const SAMPLE_ROWS = 200;
const GLANCE_ROWS = 200_000;
const VALUES_WEIGHT = 1000;

/** A column that is no struct. `root` is the position of the top-level column that holds it. */
export interface Leaf extends Column {
  address: string;
  path: string;
  root: number;
  inList: boolean;
}

export interface Parser {
  spelling: Spelling;
  type: ValueType;
  convention?: Convention;
  /** The dates were detected, and not named by an option. */
  reformatted?: boolean;
}

/** How a column is read, or with no `parser`, why it stays as it is. */
export type Reading = { leaf: Leaf; parser?: Parser; notice?: Notice };

export function leavesOf(columns: Column[], parent?: Leaf): Leaf[] {
  return place(columns, parent?.address).flatMap((column, at) => {
    const type = elementType(column.type);
    const inList = parent?.inList === true || column.type.kind === 'list';
    const leaf = {
      ...column,
      type,
      inList,
      path: joinPath(parent?.path, column.name),
      root: parent?.root ?? at,
    };
    return type.kind === 'struct' ? leavesOf(type.fields, leaf) : leaf;
  });
}

function withLeaves(
  table: Table,
  limits: Limits,
  change: (view: View, address: string) => View | undefined,
): Table {
  const visit = (views: View[], parent?: string): View[] =>
    place(views, parent).map(({ address }, at) => {
      const view = views[at];
      return view.members
        ? { ...view, members: visit(view.members, address) }
        : (change(view, address) ?? view);
    });
  return editedTable(table, { views: visit(viewsOf(table.columns)), filters: [] }, limits);
}

type Read = (bytes: Buffer, start: number, end: number) => boolean;

/** Calls `read` with the bytes of a value. Unset for one that is blank or among the `nulls`. */
function valueReader(column: Column, data: Data, read: Read, { options: { nulls }, limits }: Opening) {
  if (column.type.kind === 'string' && !data.dictionary && !nulls) {
    const { bytes, offsets } = spansOf(data);
    return (index: number) => {
      const start = offsets[index];
      const end = offsets[index + 1];
      if (start === end) return undefined;
      return read(bytes, start, end) || (bytes.toString('utf8', start, end).trim() ? false : undefined);
    };
  }
  const textAt = textReader(column, limits)(data);
  return (index: number) => {
    const text = textAt(index).trim();
    if (text === '' || nulls?.includes(text)) return undefined;
    const bytes = Buffer.from(text);
    return read(bytes, 0, bytes.length);
  };
}

/** Tries each spelling on a column's values: on all of them, or on a sample. */
export async function trySpellings(
  table: Table,
  wanted: Array<{ leaf: Leaf; spellings: Spelling[] }>,
  extent: 'sample' | 'all',
  opening: Opening,
): Promise<TextValues[][]> {
  if (wanted.length === 0) return [];
  const names = wanted.map(({ leaf, spellings }) => [
    leaf.address,
    leaf.type,
    spellings.map(({ name }) => name),
  ]);
  const key = opening.key && digest(opening.key, extent, names);
  const { found } = await cachedPass({ ...opening, key }, async () => {
    const found = wanted.map(({ spellings }) => spellings.map((spelling) => new TextValues(spelling)));
    const byAddress = new Map(wanted.map(({ leaf }, at) => [leaf.address, found[at]]));
    const observed = withLeaves(table, opening.limits, (from, address) => {
      const all = byAddress.get(address);
      const add: Read = (bytes, start, end) => (
        all?.forEach((values) => values.add(bytes, start, end)),
        true
      );
      const observe = (data: Data) => {
        const [validity, read] = [new Validity(data), valueReader(elementsOf(from), data, add, opening)];
        for (let index = 0; index < data.length; index++) if (validity.has(index)) read(index);
        return data;
      };
      return all && { ...from, derived: { from, map: (data) => mapElements(from.type, data, observe) } };
    });
    const columns = [...new Set(wanted.map(({ leaf }) => leaf.root))].sort((a, b) => a - b);
    const to = opening.glance ? Math.min(GLANCE_ROWS, table.rows) : table.rows;
    const batches =
      extent === 'sample' ? observed.sample(SAMPLE_ROWS, columns) : observed.batches({ columns, to });
    for (const reader = batches[Symbol.asyncIterator](); !(await reader.next()).done;) keepAlive();
    return { found, bytes: found.flat().length * VALUES_WEIGHT, partial: table.partial || to < table.rows };
  });
  return found;
}

/** A value that its parser cannot read rejects its row. */
export function parsedTable(table: Table, readings: Reading[], opening: Opening): Table {
  if (readings.length === 0) return table;
  const byAddress = new Map(readings.map((reading) => [reading.leaf.address, reading]));
  const parsed = withLeaves(table, opening.limits, (view, address) => {
    const { leaf, parser } = byAddress.get(address) ?? {};
    if (!leaf || !parser) return undefined;
    const { spelling, type, convention, reformatted } = parser;
    const reason = `The value of ${quote(leaf.path)} cannot be read as ${spelling.kind === 'number' ? 'a number' : 'a date'}.`;
    const derived = deriveValues(view, type, (data, into, { refuse }) => {
      const write = cellWriter(type, into, convention);
      const parse: Read = (bytes, start, end) => respelled(spelling, bytes, start, end, write);
      const read = valueReader(leaf, data, parse, opening);
      return (index) => {
        const isRead = read(index);
        if (isRead === false && !leaf.inList) refuse?.(index, reason);
        return isRead === true;
      };
    });
    return { ...derived, inferred: view.inferred, reformatted };
  });
  const paths = readings.flatMap(({ leaf, parser }) => (parser ? leaf.path : []));
  const notices = [
    ...withoutNoticesOn(paths, table.notices),
    ...readings.flatMap(({ notice }) => notice ?? []),
  ];
  return { ...parsed, notices };
}
