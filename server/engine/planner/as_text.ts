/** A type that was inferred from one file's text is a guess. It gives way wherever text is known to be right. */
import type { PlanOptions } from '../../../common/options';
import { elementType, type Column } from '../../../common/values';
import { isStringType } from '../plan/compatibility';
import { pathsOf } from '../plan/mappings';
import { mergeSchemas } from '../columns/merge';
import { innermostType, joinPath, keysOf, membersOf, place } from '../columns/schema';
import type { Target } from '../plan/target';

const TYPED_FIELD = /^(boolean|byte|short|integer|double|date|date_nanos|\w*long|\w*float)$/;

/**
 * The addresses of inferred columns that are to be read as they were written: those that files disagree on, such
 * as postal codes with a leading zero in only some files, those that the user or the index maps as text, and
 * fractions that give ids. One that is mapped otherwise stays, so that a file which fits is not lost with another.
 */
export function wantedAsText(schemas: Column[][], options: PlanOptions, target: Target): string[] {
  const overrides = new Map(Object.entries(options.fields ?? {}));
  const mapped = new Map([...pathsOf(options.mappings ?? {}), ...pathsOf(target.mappings)]);
  const guessed = new Set<string>();
  const wanted = new Set<string>();

  for (const schema of schemas) {
    let keys: Map<string, string> | undefined;
    const visit = (columns: Column[], parent?: string, parentPath?: string) => {
      if (!columns.some(({ inferred }) => inferred)) return;
      for (const { name, type, inferred, address } of place(columns, parent)) {
        const key = (keys ??= keysOf(schema)).get(address) as string;
        const override = overrides.get(key);
        const path = joinPath(parentPath, override?.name ?? name);
        visit(membersOf(type) ?? [], address, path);
        if (!inferred || ['null', 'json'].includes(type.kind)) continue;
        const { kind } = innermostType(type);
        const chosen = override?.type ?? mapped.get(path)?.type;
        const isText = chosen !== undefined && isStringType({ type: chosen });
        if (chosen !== undefined && TYPED_FIELD.test(chosen)) continue;
        guessed.add(address);
        if (['string', 'struct', 'null'].includes(kind)) continue;
        if (isText || (key === options.id && (kind === 'float' || kind === 'decimal'))) wanted.add(address);
      }
    };
    visit(schema);
  }
  if (guessed.size === 0) return [];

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
