/** Reads a search reply without parsing its documents, which would round their numbers. */
import { QUOTE } from '../basics/ascii';
import { viewOf } from '../basics/bytes';
import { checksum } from '../basics/checksum';

const SOURCE = Buffer.from('"_source":');
const [OPEN, CLOSE, BACKSLASH] = Buffer.from('{}\\');

/** Follows a JSON object through pieces of text. It gives the position after it, or -1 if it goes on past the piece. */
function objectScanner(): (json: Buffer, from: number) => number {
  const state = { depth: 0, quoted: false, skip: 0 };
  return (json, from) => {
    let { depth, quoted } = state;
    let at = from + state.skip;
    for (; at < json.length; at++) {
      const byte = json[at];
      if (byte === QUOTE) quoted = !quoted;
      else if (quoted) at += Number(byte === BACKSLASH);
      else if (byte === OPEN) depth++;
      else if (byte === CLOSE && --depth === 0) return at + 1;
    }
    Object.assign(state, { depth, quoted, skip: at - json.length });
    return -1;
  };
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
    const end = objectScanner()(json, at + SOURCE.length);
    from = end < 0 ? json.length : end;
    result += replace(view, at + SOURCE.length, from);
  }
  return result + json.toString('utf8', from);
}

/** Puts a `checksum` in place of each `_source` as the reply arrives, so that only one document is in memory. */
export async function* withChecksums(pieces: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  let source: { pieces: Buffer[]; scan: ReturnType<typeof objectScanner> } | undefined;
  for await (const piece of pieces) {
    rest = rest.length > 0 ? Buffer.concat([rest, piece]) : piece;
    for (;;) {
      if (!source) {
        const at = rest.indexOf(SOURCE);
        // The piece may end within that name.
        const passed = at < 0 ? Math.max(0, rest.length - SOURCE.length) : at;
        yield Buffer.from(rest.subarray(0, passed));
        rest = rest.subarray(at < 0 ? passed : at + SOURCE.length);
        if (at < 0) break;
        source = { pieces: [], scan: objectScanner() };
      }
      const end = source.scan(rest, 0);
      source.pieces.push(end < 0 ? rest : rest.subarray(0, end));
      rest = rest.subarray(end < 0 ? rest.length : end);
      if (end < 0) break;
      yield Buffer.from(`"checksum":${checksum(viewOf(Buffer.concat(source.pieces)))}`);
      source = undefined;
    }
  }
  yield rest;
}
