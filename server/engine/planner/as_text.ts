/** A type that was inferred from one file's text is a guess. It gives way to text, or to the type that is chosen. */
import { keyColumns } from '../../../common/keys';
import type { PlanOptions } from '../../../common/options';
import { elementType, type Column } from '../../../common/values';
import { isStringType } from '../plan/compatibility';
import { pathsOf } from '../plan/mappings';
import { mergeSchemas } from '../columns/merge';
import { innermostType, joinPath, keysOf, membersOf, place, type PlacedColumn } from '../columns/schema';
import type { ChosenType, ReadSettings } from '../sources/entry';
import type { Target } from '../plan/target';

const TYPED_FIELD = /^(boolean|byte|short|integer|double|date|date_nanos|\w*long|\w*float)$/;
const NUMBER_FIELD = /^(byte|short|integer|double|\w*long|\w*float)$/;

/** Each column at any depth, with the mapping that the user or the index gives it. */
function* withMappings(schemas: Column[][], options: PlanOptions, target: Target) {
  const overrides = new Map(Object.entries(options.fields ?? {}));
  const mapped = new Map([...pathsOf(options.mappings ?? {}), ...pathsOf(target.mappings)]);
  type Mapped = PlacedColumn & { key: string; chosen?: string; isMapped: boolean; readsIso: boolean };
  function* visit(
    columns: Column[],
    keys: Map<string, string>,
    parent?: string,
    parentPath?: string,
  ): Iterable<Mapped> {
    for (const column of place(columns, parent)) {
      const key = keys.get(column.address) as string;
      const override = overrides.get(key);
      const path = joinPath(parentPath, override?.name ?? column.name);
      const { type, format = 'iso8601' } = mapped.get(path) ?? { type: undefined, format: undefined };
      yield* visit(membersOf(column.type) ?? [], keys, column.address, path);
      const chosen = override?.include === false ? undefined : (override?.type ?? type);
      const readsIso = String(format)
        .split('||')
        .every((each) => /optional_time|iso8601|^epoch_millis$/.test(each));
      yield {
        ...column,
        key,
        chosen,
        isMapped: mapped.has(path),
        readsIso: readsIso && format !== 'epoch_millis',
      };
    }
  }
  for (const schema of schemas) yield* visit(schema, keysOf(schema));
}

/** By address: the text and numbers that are mapped as dates, and the text that is mapped as numbers. */
export function wantedAsTypes(
  schemas: Column[][],
  options: PlanOptions,
  target: Target,
): ReadSettings['asTypes'] {
  // A pipeline may parse the text itself.
  if (options.pipeline) return undefined;
  const wanted = new Map<string, ChosenType>();
  for (const { type, address, inferred, chosen = '', isMapped, readsIso } of withMappings(
    schemas,
    options,
    target,
  )) {
    const inner = elementType(type);
    const isJsonText = inner.kind === 'json' && inner.holds === 'scalars';
    const isText = isJsonText || (inner.kind === 'string' && !inner.dates);
    const isNumber = ['integer', 'float', 'decimal'].includes(inner.kind);
    if (/^date(_nanos)?$/.test(chosen) && readsIso && (isText || isNumber))
      wanted.set(address, isMapped ? 'isoDate' : 'date');
    if (NUMBER_FIELD.test(chosen) && inferred && isText) wanted.set(address, 'number');
  }
  return wanted.size > 0 ? Object.fromEntries(wanted) : undefined;
}

/**
 * The addresses of inferred columns that are to be read as they were written: those that files disagree on, such
 * as postal codes with a leading zero in only some files, those that the user or the index maps as text, and
 * fractions that give ids. One that is mapped otherwise stays, so that a file which fits is not lost with another.
 */
export function wantedAsText(schemas: Column[][], options: PlanOptions, target: Target): string[] {
  const guessed = new Set<string>();
  const wanted = new Set<string>();
  const named = [...Object.keys(options.fields ?? {}), options.id ?? []].flat();
  const inferring = schemas.filter((schema) => schema.some(({ inferred }) => inferred));
  for (const column of withMappings(inferring, options, target)) {
    const { type, inferred, reformatted, address, key, chosen, readsIso } = column;
    if (!inferred || ['null', 'json'].includes(type.kind)) continue;
    const isId = keyColumns(options.id).includes(key);
    // The keys of an object can be data too, and must not become a plan's fields.
    if (
      membersOf(type) &&
      options.fields?.[key]?.include === false &&
      !named.some((other) => other.startsWith(`${key}.`))
    )
      wanted.add(address);
    if (reformatted && (isId || !readsIso || options.pipeline)) wanted.add(address);
    if (chosen !== undefined && TYPED_FIELD.test(chosen)) continue;
    guessed.add(address);
    const { kind } = innermostType(type);
    if (['string', 'struct', 'null'].includes(kind)) continue;
    const isText = chosen !== undefined && isStringType({ type: chosen });
    if (isText || (isId && (kind === 'float' || kind === 'decimal'))) wanted.add(address);
  }
  if (guessed.size === 0) return [...wanted];

  let merged: Column[] = [];
  for (const schema of schemas) {
    const { columns, conflicts } = mergeSchemas(merged, schema);
    for (const { address } of conflicts) if (guessed.has(address)) wanted.add(address);
    merged = columns;
  }
  // Where one file has JSON or numbers as they were written, the others follow.
  const follow = (columns: Column[], parent?: string): void => {
    for (const { type, address } of place(columns, parent)) {
      const inner = elementType(type);
      const isWritten = inner.kind === 'json' || (inner.kind === 'string' && inner.numbers);
      if (isWritten && guessed.has(address)) wanted.add(address);
      follow(membersOf(type) ?? [], address);
    }
  };
  if (schemas.length > 1) follow(merged);
  return [...wanted];
}
