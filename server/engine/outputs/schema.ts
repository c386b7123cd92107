/** The schema of an output file, merged from those of its inputs. */
import type { FieldOverride } from '../../../common/options';
import { Problem } from '../../../common/problem';
import { typeName, type Column, type ValueType } from '../../../common/values';
import { mergeSchemas } from '../columns/merge';
import { innermostType, keysOf, membersOf, place } from '../columns/schema';

/** The files' merged columns that are written, and the same under the names that they are written with. */
export interface OutputSchema {
  columns: Column[];
  named: Column[];
}

/** As when a processor has filtered out every record, or a JSON array is empty. */
export class NoColumns extends Problem {
  constructor() {
    super('bad_source', 'It has no columns, which only NDJSON with no partitions can do without.');
  }
}

/** Each column's innermost type, by address. */
function leavesOf(columns: Column[], parent?: string): Array<[string, ValueType]> {
  return place(columns, parent).flatMap(({ address, type }): Array<[string, ValueType]> => [
    [address, innermostType(type)],
    ...leavesOf(membersOf(type) ?? [], address),
  ]);
}

/** A document can say for each time whether it is in UTC. A column cannot. */
function zoneConflicts(ours: Column[], theirs: Column[]) {
  const known = new Map(leavesOf(ours));
  return leavesOf(theirs).flatMap(([address, later]) => {
    const earlier = known.get(address);
    const differ = earlier?.kind === 'timestamp' && later.kind === 'timestamp' && earlier.utc !== later.utc;
    return differ ? { address, earlier: typeName(earlier), later: typeName(later) } : [];
  });
}

/** Columns that hold both files' rows, or why there are none. Single values are checked as they are written. */
export function mergeColumns(ours: Column[], theirs: Column[]): Column[] | string {
  const { columns, conflicts } = mergeSchemas(ours, theirs);
  const [conflict] = [...conflicts, ...zoneConflicts(ours, theirs)];
  if (!conflict) return columns;
  const { address, earlier, later } = conflict;
  return `Column "${keysOf(theirs).get(address)}" is ${later} here, but ${earlier} in an earlier file.`;
}

function withMembers(type: ValueType, change: (members: Column[]) => Column[]): ValueType {
  if (type.kind === 'list') return { ...type, element: withMembers(type.element, change) };
  if (type.kind === 'map') return { ...type, value: withMembers(type.value, change) };
  return type.kind === 'struct' ? { ...type, fields: change(type.fields) } : type;
}

/** `overrides` leave columns out or rename them, by key. */
export function reshape(
  schema: Column[],
  overrides: Map<string, FieldOverride>,
  renaming: boolean,
): Column[] {
  const keys = keysOf(schema);
  const visit = (columns: Column[], parent?: string): Column[] =>
    place(columns, parent).flatMap(({ address }, at) => {
      const { include = true, name } = overrides.get(keys.get(address) as string) ?? {};
      const column = columns[at];
      const type = membersOf(column.type)
        ? withMembers(column.type, (members) => visit(members, address))
        : column.type;
      return include ? { ...column, name: (renaming && name) || column.name, type } : [];
    });
  return visit(schema);
}

/** Of two columns with one name, most readers show only one. `named` are `columns` after renaming. */
export function expectOwnNames(columns: Column[], named: Column[]): void {
  named.forEach(({ name, type }, at) => {
    if (name !== columns[at].name && named.some((other, n) => n !== at && other.name === name))
      throw new Problem(
        'invalid',
        `"${columns[at].name}" cannot be renamed to "${name}", which another column is called.`,
      );
    expectOwnNames(membersOf(columns[at].type) ?? [], membersOf(type) ?? []);
  });
}

/** The columns whose values name folders. */
export function partitionColumns(schema: Column[], names: string[] = []): Column[] {
  return names.map((name) => {
    if (schema.length === 0) throw new NoColumns();
    const [column, twin] = schema.filter((each) => each.name === name);
    if (!column || twin)
      throw new Problem(
        'bad_source',
        `There is ${twin ? 'more than one' : 'no'} column "${name}" to partition by.`,
      );
    if (['list', 'struct', 'map', 'geometry', 'json'].includes(column.type.kind))
      throw new Problem('bad_source', `"${name}" is ${typeName(column.type)}, which cannot name a folder.`);
    return column;
  });
}
