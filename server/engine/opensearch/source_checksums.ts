/** Reads a search reply without parsing its documents, which would round their numbers. */
import { QUOTE } from '../basics/ascii';
import { viewOf } from '../basics/bytes';
import { checksum } from '../basics/checksum';

const SOURCE = Buffer.from('"_source":');
const [OPEN, CLOSE, BACKSLASH] = Buffer.from('{}\\');

/** The position after the JSON object that starts at or after `from`. */
function endOfObject(json: Buffer, from: number): number {
  for (let at = from, depth = 0, quoted = false; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) quoted = !quoted;
    else if (quoted) at += Number(byte === BACKSLASH);
    else if (byte === OPEN) depth++;
    else if (byte === CLOSE && --depth === 0) return at + 1;
  }
  return json.length;
}

/** The same reply, in which each hit has the member that `replace` gives in place of its `_source`. */
export function replaceSources(
  reply: string,
  replace: (view: DataView, from: number, to: number) => string,
): string {
  const json = Buffer.from(reply);
  const view = viewOf(json);
  let result = '';
  let from = 0;
  for (let at; (at = json.indexOf(SOURCE, from)) >= 0;) {
    result += json.toString('utf8', from, at);
    from = endOfObject(json, at + SOURCE.length);
    result += replace(view, at + SOURCE.length, from);
  }
  return result + json.toString('utf8', from);
}

export const withChecksums = (reply: string) =>
  replaceSources(reply, (view, from, to) => `"checksum":${checksum(view, from, to)}`);
