/** Objects and arrays. */
import type { Data } from 'apache-arrow';
import { Validity } from '../../columns/arrow_data';
import { CLOSE_ARRAY, CLOSE_OBJECT, COMMA, OPEN_ARRAY, OPEN_OBJECT } from '../../basics/ascii';
import { Literal, out } from '../output';
import { rowTooLarge, type WriterContext, type Write, type Writer } from '../writer';

const NULL = new Literal('null');

/** Where a value comes from: given the data of the struct that holds it, whether it is there, and its writer. */
export type ValueSource = (struct: Data) => { presence: Pick<Validity, 'has'>; write: Write };

export function childSource(position: number, writer: Writer): ValueSource {
  return ({ children }) => ({
    presence: new Validity(children[position]),
    write: writer(children[position]),
  });
}

export interface StructMember {
  name: string;
  source: ValueSource;
  context: WriterContext;
}

/** Each item is written with a comma before it. This turns the first comma into the opening bracket. */
export function enclose(start: number, open: number, close: number): void {
  const view = out.reserve(2);
  const end = Math.max(out.at, start + 1);
  view.setUint8(start, open);
  view.setUint8(end, close);
  out.at = end + 1;
}

export function structWriter(members: StructMember[]): Writer {
  const keys = members.map(({ name }) => new Literal(`,${JSON.stringify(name)}:`));
  return (data) => {
    const slots = members.map(({ source, context }, i) => {
      const { presence, write } = source(data);
      return { key: keys[i], presence, write, context };
    });
    return (index) => {
      const start = out.at;
      for (let i = 0; i < slots.length; i++) {
        const slot = slots[i];
        if (!slot.presence.has(index)) continue;
        out.literal(slot.key);
        slot.write(index);
        if (out.at >= out.rowLimit) throw rowTooLarge(slot.context);
      }
      enclose(start, OPEN_OBJECT, CLOSE_OBJECT);
    };
  };
}

/** For the items of lists and maps, where a null keeps its place. */
export function orNull(writer: Writer, data: Data): Write {
  const write = writer(data);
  if (data.nullCount === 0) return write;
  const presence = new Validity(data);
  return (index) => (presence.has(index) ? write(index) : out.literal(NULL));
}

export function listWriter(element: Writer, context: WriterContext): Writer {
  return (data) => {
    const offsets: Int32Array = data.valueOffsets;
    const write = orNull(element, data.children[0]);
    return (index) => {
      const start = out.at;
      for (let item = offsets[index], end = offsets[index + 1]; item < end; item++) {
        out.byte(COMMA);
        write(item);
        if (out.at >= out.rowLimit) throw rowTooLarge(context);
      }
      enclose(start, OPEN_ARRAY, CLOSE_ARRAY);
    };
  };
}
