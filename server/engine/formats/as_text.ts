import type { Column, ValueType } from '../../../common/values';
import { place } from '../columns/schema';

/** For `Table.asWritten`. The inferred columns at `addresses` get the type that `written` gives for theirs. */
export function columnsAsWritten(
  columns: Column[],
  addresses: string[],
  written: (type: ValueType) => ValueType,
): Column[] {
  const wanted = new Set(addresses);
  const columnsOf = (members: Column[], parent?: string): Column[] =>
    place(members, parent).map(({ name, type, inferred, address }, at) =>
      inferred && wanted.has(address)
        ? { name, type: written(type), inferred }
        : { ...members[at], type: within(type, address) },
    );
  const within = (type: ValueType, address: string): ValueType => {
    if (type.kind === 'list') return { ...type, element: within(type.element, address) };
    return type.kind === 'struct' ? { ...type, fields: columnsOf(type.fields, address) } : type;
  };
  return columnsOf(columns);
}
