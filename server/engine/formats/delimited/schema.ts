/** Matches an Avro schema's fields to a file's columns. */
import type { ReadOptions } from '../../../../common/formats';
import type { Limits } from '../../../../common/limits';
import { typeName } from '../../../../common/values';
import { readAvroSchema, type AvroField } from '../avro/schema';
import { refusal } from '../damage';
import { filled, ambiguousHeader, type HeadRow, type TableStart } from './header';
import { quote } from '../omissions';

const NOT_IN_A_FIELD = ['list', 'map', 'struct', 'interval', 'geometry'];

export function readFields(schema: string, limits: Limits): AvroField[] {
  const fields = readAvroSchema(schema, limits);
  const nested = fields.find(({ type }) => NOT_IN_A_FIELD.includes(type.kind));
  if (nested)
    throw refusal(
      `The schema makes ${quote(nested.name)} a ${typeName(nested.type)}, which delimited text cannot hold.`,
    );
  return fields;
}

/** Avro allows no spaces in a name, so `Visit ID` is `visit_id`. */
const loosely = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '') || name;

/** For each field, the position of its name among `names`. Exact matches are served first. */
function matchNames(fields: AvroField[], names: string[]): Array<number | undefined> {
  const positions = fields.map((): number | undefined => undefined);
  for (const spell of [String, loosely]) {
    const taken = new Set(positions);
    const free = new Map(
      names.flatMap((name, at) => (taken.has(at) ? [] : [[spell(name), at] as const])).reverse(),
    );
    fields.forEach(({ name, aliases }, field) => {
      const found = [name, ...aliases].map(spell).find((each) => free.has(each));
      if (found === undefined || positions[field] !== undefined) return;
      positions[field] = free.get(found);
      free.delete(found);
    });
  }
  return positions;
}

/** A header is a row that gives the schema's names. */
export function findTableStartBy(
  fields: AvroField[],
  rows: HeadRow[],
  { header, skipLines }: ReadOptions,
): TableStart {
  if (header === false) return { first: 0, hasHeader: false };
  for (const [first, row] of rows.entries()) {
    const matches = matchNames(fields, row.cells).filter((at) => at !== undefined).length;
    const most = Math.min(fields.length, Math.max(filled(row), 2));
    if (2 * matches > most) return { first, hasHeader: true };
    const couldBeData = row.count >= fields.length && 2 * filled(row) > fields.length;
    if (!couldBeData && skipLines === undefined) continue;
    if (matches > 0 && header === undefined) throw ambiguousHeader(row);
    break;
  }
  return { first: 0, hasHeader: header === true && rows.length > 0 };
}

/** Where each field lies in a row. One that the header lacks has no position. */
export function positionsOf(fields: AvroField[], names?: string[]): Array<number | undefined> {
  const inOrder = fields.map((_, at) => at);
  if (!names) return inOrder;
  const positions = matchNames(fields, names);
  const lacking = fields.find(
    (field, at) => positions[at] === undefined && !field.nullable && field.default === undefined,
  );
  const agrees = names.length === fields.length && positions.every((at, field) => (at ?? field) === field);
  if (agrees && (lacking || positions.every((at) => at === undefined))) return inOrder;
  if (lacking) throw refusal(`The header has no column ${quote(lacking.name)}, which the schema requires.`);
  return positions;
}
