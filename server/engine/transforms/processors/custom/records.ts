/** A table's rows as JavaScript values. They are read from the encoder's documents, which have every digit. */
import type { Limits } from '../../../../../common/limits';
import type { Field } from '../../../../../common/plan';
import type { Column, ValueType } from '../../../../../common/values';
import { bufferOf } from '../../../basics/bytes';
import { createEncoder } from '../../../documents/encoder';
import type { Table } from '../../../formats/format';
import { joinPath, mapLeaves, membersOf, place, type Constant } from '../../../columns/schema';
import type { Row, Value } from './api';
import { ExactDecimal } from './decimal';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** With numbers as text, which `JSON.parse` cannot round. */
export const parseExactly = (json: string): unknown =>
  JSON.parse(json.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"${token}"`)));

/** A record has one field of a name, so a repeated name is numbered as it is in a plan's keys. */
function distinctNames(columns: Column[]): string[] {
  const taken = new Set(columns.map(({ name }) => name));
  return place(columns).map(({ name, occurrence }) => {
    if (occurrence === 0) return name;
    let n = 2;
    while (taken.has(`${name}#${n}`)) n++;
    taken.add(`${name}#${n}`);
    return `${name}#${n}`;
  });
}

/** Every column under its own name. */
export function fieldsOf(columns: Column[], parent?: string): Field[] {
  const names = distinctNames(columns);
  return place(columns).map(({ name: column, occurrence, type }, at) => {
    const [key, members] = [joinPath(parent, names[at]), membersOf(type)];
    const unmapped = { include: true, mapping: { type: 'keyword' }, reason: '', choices: [] };
    return {
      key,
      column,
      occurrence,
      name: names[at],
      type,
      fields: members && fieldsOf(members, key),
      ...unmapped,
    };
  });
}

/** Geometry stays WKB and JSON stays text: their values could not be turned back into what the file said. */
const asStored = (leaf: ValueType): ValueType =>
  leaf.kind === 'geometry' ? { kind: 'bytes' } : leaf.kind === 'json' ? { kind: 'string' } : leaf;

type Revive = (json: never) => Value;

function reviverOf(type: ValueType): Revive {
  const orNull = (inner: ValueType): Revive => {
    const revive = reviverOf(inner);
    return (json) => (json === null ? null : revive(json));
  };
  switch (type.kind) {
    case 'integer':
      return type.bits === 64 ? BigInt : Number;
    case 'duration':
      return BigInt;
    case 'float':
      return Number;
    case 'decimal':
      return (text) => new ExactDecimal(text);
    case 'bytes':
    case 'geometry':
      return (text: string) => Buffer.from(text, 'base64');
    case 'list': {
      const revive = orNull(type.element);
      return (items: never[]) => items.map((item) => revive(item));
    }
    case 'map': {
      const revive = orNull(type.value);
      return (entries: Record<string, never>) =>
        new Map(
          Object.entries(entries).map(([key, item]) => {
            // The document has an array of values for such a key.
            if (Array.isArray(item) && type.value.kind !== 'list') throw new Error('a map has a key twice');
            return [key, revive(item)];
          }),
        );
    }
    case 'struct': {
      const names = distinctNames(type.fields);
      const members = new Map(type.fields.map((field, at) => [names[at], reviverOf(field.type)]));
      return (row: Row) => {
        for (const name of Object.keys(row)) row[name] = members.get(name)?.(row[name] as never);
        return row;
      };
    }
    default:
      return (json) => json;
  }
}

/** `rows` has a null for each row that an earlier step filtered out. */
export function recordsOf(table: Table, constants: Constant[], limits: Limits) {
  const added = constants.filter(({ name }) => !table.columns.some((column) => column.name === name));
  const columns: Column[] = [...table.columns, ...added];
  const encoder = createEncoder({
    fields: fieldsOf(columns),
    columns: table.columns.map((column) => ({ ...column, type: mapLeaves(column.type, asStored) })),
    constants,
    framing: { kind: 'ndjson' },
    limits,
  });
  const revive = reviverOf({ kind: 'struct', fields: columns });

  async function* rows(): AsyncIterable<Row | null> {
    for await (const batch of table.batches({ columns: encoder.columns })) {
      for (const { bytes, ends, refused, notes } of encoder.encode(batch, 0)) {
        const text = bufferOf(bytes);
        const garbled = notes.filter(({ kind }) => kind === 'not_utf8');
        for (const [at, end] of ends.entries()) {
          const { offset, reason, line: place } = refused[0] ?? {};
          if (offset === at) throw new Error(place ? `${reason} (line ${place})` : reason);
          const note = garbled.find(({ offsets }) => offsets[0] === at);
          if (note) throw new Error(`"${note.field}" is not UTF-8, so it cannot be handed over as text`);
          const line = text.toString('utf8', ends[at - 1] ?? 0, end);
          yield line === '' ? null : (revive(parseExactly(line) as never) as Row);
        }
      }
    }
  }
  return { columns, rows: rows() };
}
