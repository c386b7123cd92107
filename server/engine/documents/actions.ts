/** The action lines of a bulk request. */
import { ID_ALPHABET, ROW_DIGITS } from './ids';
import { Literal, out, Refusal } from './output';
import type { Write } from './writer';

const MAX_ID_BYTES = 512;
const ID_DIGITS = Buffer.from(ID_ALPHABET);
const END = '}}\n';

/** Gives a writer of the line for a row of the file. It spells what `rowId` does, with no string. */
export function rowAction(operation: string, identity: string): (row: number) => void {
  const line = new Literal(`{"${operation}":{"_id":"${identity}${ID_ALPHABET[0].repeat(ROW_DIGITS)}"${END}`);
  return (row) => {
    out.literal(line);
    const { view } = out;
    let at = out.at - END.length - 1;
    for (let rest = row; rest > 0; rest = Math.floor(rest / 64)) view.setUint8(--at, ID_DIGITS[rest & 63]);
  };
}

/** Gives a writer of the line for an id that `writeId` puts as a JSON string. It returns the id. */
export function fieldAction(operation: string, key: string) {
  const opening = new Literal(`{"${operation}":{"_id":`);
  const closing = new Literal(END);
  const missing = new Refusal(`no id: "${key}" is null or empty`);
  const tooLong = new Refusal(`the id in "${key}" is over ${MAX_ID_BYTES} bytes`);

  return (writeId: Write, index: number): string | Refusal => {
    out.literal(opening);
    const { at, noteCount } = out;
    writeId(index);
    // The document notes the same value, if it holds it.
    out.rewind(out.at, noteCount);
    if (out.at - at <= 2) return missing;
    let id = out.bytes.toString('utf8', at + 1, out.at - 1);
    let bytes = out.at - at - 2;
    if (id.includes('\\')) bytes = Buffer.byteLength((id = JSON.parse(`"${id}"`)));
    if (bytes > MAX_ID_BYTES) return tooLong;
    out.literal(closing);
    return id;
  };
}
