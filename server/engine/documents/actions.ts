/** The action lines of a bulk request. */
import { BACKSLASH } from '../basics/ascii';
import { BadRow } from '../columns/bad_row';
import { ID_ALPHABET, ROW_DIGITS } from './ids';
import { Literal, out } from './output';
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

/** Between the values of a key of several columns. Stored ids depend on it. */
const SEPARATOR = '|';

/** Puts a backslash before each backslash and separator of the JSON string that starts at `at`. */
function escapeSeparators(at: number): void {
  let plain = true;
  for (let n = at; plain && n < out.at; n++)
    plain = out.bytes[n] !== BACKSLASH && out.bytes[n] !== SEPARATOR.charCodeAt(0);
  if (plain) return;
  const value: string = JSON.parse(out.textFrom(at));
  out.at = at;
  out.text(JSON.stringify(value.replace(/[\\|]/g, '\\$&')));
}

/** Gives a writer of the line for an id. Each of `writers` puts one of its values as a JSON string. */
export function fieldAction(operation: string, keys: string[]) {
  const opening = new Literal(`{"${operation}":{"_id":`);
  const closing = new Literal(END);
  const missing = keys.map((key) => new BadRow(`no id: "${key}" is null or empty`));
  const tooLong = new BadRow(`the id in "${keys.join('", "')}" is over ${MAX_ID_BYTES} bytes`);

  return (writers: Write[], index: number): BadRow | undefined => {
    out.literal(opening);
    const { at: start, noteCount } = out;
    for (let n = 0; n < writers.length; n++) {
      // A later value's opening quote takes the place of the closing one before it, and then becomes the separator.
      const at = n === 0 ? out.at : --out.at;
      writers[n](index);
      // The document notes the same value, if it holds it.
      out.rewind(out.at, noteCount);
      if (out.at - at <= 2) return missing[n];
      if (writers.length > 1) escapeSeparators(at);
      if (n > 0) out.bytes[at] = SEPARATOR.charCodeAt(0);
    }
    if (
      out.at - start - 2 > MAX_ID_BYTES &&
      Buffer.byteLength(JSON.parse(out.textFrom(start))) > MAX_ID_BYTES
    )
      return tooLong;
    out.literal(closing);
  };
}

/** The id of the line that `fieldAction` has written from `from` to `to`. */
export function idOfAction(operation: string, from: number, to: number): string {
  const id = out.bytes.toString('utf8', from + operation.length + '{"":{"_id":"'.length, to - END.length - 1);
  return id.includes('\\') ? JSON.parse(`"${id}"`) : id;
}
