/** Reads from each row of a change file its order, and whether it deletes. */
import type { ChangeRules } from '../../../common/plan';
import { orderKey } from '../basics/order';
import { BadRow } from '../columns/bad_row';
import { out } from './output';
import type { Write } from './writer';

const MAX_ORDER_LENGTH = 1000;

/** `write` puts a JSON string, which is taken back out. */
function textOf(write: Write, index: number): string {
  const { at, noteCount } = out;
  write(index);
  const text = JSON.parse(out.textFrom(at));
  out.rewind(at, noteCount);
  return text;
}

/** For one batch. `read` fills the lists at a row's index, or says why the row has no order. */
export function changeReader(
  { orderBy, deleteWhen }: ChangeRules,
  rows: number,
  writerOf: (column: string) => Write,
) {
  const orders = orderBy && new Array<string>(rows).fill('');
  const deletes = deleteWhen && new Uint8Array(rows);
  const [writeOrder, writeMark] = [orderBy, deleteWhen].map((rule) => rule && writerOf(rule.column));
  const mark = deleteWhen && orderKey(deleteWhen.kind, deleteWhen.value);

  function read(index: number): BadRow | undefined {
    if (deletes && writeMark)
      deletes[index] = Number(orderKey(deleteWhen.kind, textOf(writeMark, index)) === mark);
    if (!orders || !writeOrder) return;
    const { column, kind } = orderBy;
    const text = textOf(writeOrder, index);
    if (text.length > MAX_ORDER_LENGTH)
      return new BadRow(`no order: "${column}" is over ${MAX_ORDER_LENGTH} characters`);
    orders[index] = orderKey(kind, text) ?? '';
    if (orders[index] === '')
      return new BadRow(`no order: "${column}" is ${text ? `not a ${kind}` : 'null or empty'}`);
  }
  return { orders, deletes, read };
}
