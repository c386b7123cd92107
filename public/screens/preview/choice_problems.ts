/** Choices that the server would carry out, but that nobody means. */
import type { Field } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';

export const UNMEANT = 'unmeant_choice';

export function choiceProblems(fields: Field[]): Diagnostic[] {
  if (fields.length === 0 || fields.some(({ include }) => include)) return takenNames(fields);
  return [{ code: UNMEANT, field: fields[0].key, message: 'Every field is left out. Tick at least one.' }];
}

/** A new name that makes an untouched column give up its own. */
function takenNames(siblings: Field[]): Diagnostic[] {
  const loaded = siblings.filter(({ include }) => include);
  const displaced = new Set(loaded.filter(({ renamed }) => renamed).map(({ column }) => column));
  return loaded.flatMap(({ key, name, column, renamed, fields = [] }) => {
    const message = `"${key}" cannot be named "${name}": another field has that name. Rename either, or leave one out.`;
    const takes = name !== column && !renamed && displaced.has(name);
    return [...(takes ? [{ code: UNMEANT, field: key, message }] : []), ...takenNames(fields)];
  });
}
