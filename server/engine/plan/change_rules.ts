/** What `orderBy` and `deleteWhen` ask of a plan's columns, and what they will do, in words. */
import type { PlanOptions } from '../../../common/options';
import type { ChangeRules, Field } from '../../../common/plan';
import { typeName, type ValueType } from '../../../common/values';
import { orderKey, type OrderKind } from '../basics/order';
import { allFields, singleFields } from './field_tree';

function orderKindOf(type: ValueType): OrderKind | undefined {
  if (['integer', 'decimal', 'float', 'duration'].includes(type.kind)) return 'number';
  if (type.kind === 'timestamp' || type.kind === 'date') return 'time';
  if (type.kind === 'json') return type.holds === 'numbers' ? 'number' : undefined;
  if (type.kind === 'string') return type.dates ? 'time' : type.numbers ? 'number' : 'text';
  return type.kind === 'uuid' ? 'text' : undefined;
}

const COMPARED = { number: 'as a number', time: 'as a time', text: 'as text, character by character' };

export function planChanges(
  { operation, orderBy, deleteWhen }: PlanOptions,
  fields: Field[],
): { changes?: ChangeRules; stops: string[]; notices: string[] } {
  const [stops, notices]: string[][] = [[], []];
  if (orderBy === undefined && !deleteWhen) return { stops, notices };
  if (operation !== 'index')
    stops.push('Ordering and deleting rows need an id column and the operation "index".');
  const changes: ChangeRules = {};
  /** A file that lacks the column is refused by the validator. */
  const typeOf = (column: string, purpose: string) => {
    const field = allFields(fields).find(({ key }) => key === column);
    if (!field || singleFields(fields).includes(field)) return field?.type ?? ({ kind: 'string' } as const);
    stops.push(`"${column}" cannot ${purpose}: it is not one value a row.`);
  };

  const ordering = orderBy !== undefined && typeOf(orderBy, 'order rows');
  if (ordering) {
    const kind = orderKindOf(ordering);
    if (!kind)
      stops.push(
        `"${orderBy}" cannot order rows: it is ${typeName(ordering)}. Choose numbers, times or text.`,
      );
    else {
      changes.orderBy = { column: orderBy, kind };
      notices.push(
        `Of the rows of one id, the greatest "${orderBy}" wins, ${COMPARED[kind]}, also over earlier runs.`,
      );
    }
  } else notices.push('Of the rows of one id, the last wins.');

  const marking = deleteWhen && typeOf(deleteWhen.column, 'mark deletions');
  if (marking) {
    const { column, value } = deleteWhen;
    const isNumber = marking.kind !== 'string' && orderKindOf(marking) === 'number';
    const isBoolean = marking.kind === 'boolean';
    if (isNumber ? !orderKey('number', value) : isBoolean && !/^(true|false)$/i.test(value))
      stops.push(`"${column}" is ${typeName(marking)}, so it is never "${value}".`);
    changes.deleteWhen = {
      column,
      value: isBoolean ? value.toLowerCase() : value,
      kind: isNumber ? 'number' : 'text',
    };
    notices.push(
      `A row whose "${column}" is "${value}" deletes the document of its id. Undo does not bring that back.`,
    );
  }
  return { changes, stops, notices };
}
