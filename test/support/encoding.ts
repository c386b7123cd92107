/** Runs the encoder on Arrow data made in memory. */
import { Field, makeData, RecordBatch, Schema, Struct } from 'apache-arrow';
import { limits } from '../../common/limits';
import { createEncoder } from '../../server/engine/documents/encoder';

function membersOf(type) {
  if (type.kind === 'list') return membersOf(type.element);
  return type.kind === 'map' ? membersOf(type.value) : type.fields;
}

/** A plan's fields that include every column under its own name. `changes` are by field key. */
export function identityFields(columns, changes = {}, prefix = '') {
  const seen = new Map();
  return columns.map(({ name, type }) => {
    const occurrence = seen.get(name) ?? 0;
    seen.set(name, occurrence + 1);
    const unique = occurrence === 0 ? name : `${name}#${occurrence + 1}`;
    const key = prefix + unique;
    const members = membersOf(type);
    return {
      ...{ key, column: name, occurrence, name: unique, type, include: true },
      ...{ mapping: { type: 'keyword' }, reason: '', choices: [] },
      fields: members && identityFields(members, changes, `${key}.`),
      ...(Object.hasOwn(changes, key) && changes[key]),
    };
  });
}

export function linesOf(chunks): string[] {
  return [...chunks].flatMap(({ bytes }) => Buffer.from(bytes).toString().split('\n').slice(0, -1));
}

export function batchOf(children, length = children[0].length) {
  const fields = children.map(({ type }, i) => new Field(`c${i}`, type, true));
  return new RecordBatch(new Schema(fields), makeData({ type: new Struct(fields), length, children }));
}

/** `columns` are `{ name, type, data }`, where `data` is Arrow's `Data`, or a `Vector` of one. */
export function encode(columns, { changes, firstRow = 0, ...options } = {}) {
  const encoder = createEncoder({
    fields: identityFields(columns, changes),
    columns,
    constants: [],
    framing: { kind: 'ndjson' },
    ...options,
    limits: limits.parse(options.limits ?? {}),
  });
  const all = columns.map(({ data }) => data.data?.[0] ?? data);
  const needed = encoder.columns.map((position) => all[position]);
  const chunks = [...encoder.encode(batchOf(needed, all[0].length), firstRow)];
  const rowsOf = (chunk, offsets) => offsets.map((offset) => chunk.firstRow + offset);
  return {
    columns: encoder.columns,
    chunks,
    lines: linesOf(chunks),
    notes: chunks.flatMap((chunk) =>
      chunk.notes.map((note) => [note.field, note.kind, rowsOf(chunk, note.offsets)]),
    ),
    refused: chunks.flatMap((chunk) =>
      chunk.refused.map(({ offset, reason }) => [chunk.firstRow + offset, reason]),
    ),
  };
}

/** One column, called `v`: the JSON text of each of its values, unset for a null, and the rows noted by kind. */
export function encodeValues(type, data, field = {}) {
  const { lines, notes } = encode([{ name: 'v', type, data }], { changes: { v: field } });
  const noted = {};
  for (const [, kind, rows] of notes) noted[kind] = [...(noted[kind] ?? []), ...rows];
  return { texts: lines.map((line) => (line === '{}' ? undefined : line.slice('{"v":'.length, -1))), noted };
}
