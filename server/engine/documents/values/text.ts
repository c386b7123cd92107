/** Strings, copied from the column's UTF-8 without being decoded. */
import { isAscii, isUtf8 } from 'buffer';
import { spansOf } from '../../columns/arrow_data';
import { QUOTE } from '../../basics/ascii';
import { viewOf } from '../../basics/bytes';
import { escapesIn } from '../../basics/json';
import { out } from '../output';
import { valueTooLarge, type WriterContext, type Writer } from '../writer';
import { writeBase64 } from './bytes';
import { isLongerThan, keywordLimit } from './keywords';

const MAX_ESCAPE_LENGTH = 6;
/** Long values go in pieces, so that room for the worst case is never six times a whole value. */
const PIECE_BYTES = 64 * 1024;

/** What JSON has for each byte, in eight bytes each: the text, and its length in the last. */
const ESCAPES = new DataView(new ArrayBuffer(8 * 256));
for (let byte = 0; byte < 256; byte++) {
  const text = Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1), 'latin1');
  text.forEach((code, i) => ESCAPES.setUint8(8 * byte + i, code));
  ESCAPES.setUint8(8 * byte + 7, text.length);
}

/** `source` may be read up to `readable`, which lets the end of a value go as a whole word too. */
function putEscaped(
  view: DataView,
  at: number,
  source: DataView,
  from: number,
  to: number,
  readable: number,
) {
  while (from < to) {
    if (from + 4 <= readable) {
      const word = source.getInt32(from, true);
      view.setInt32(at, word, true);
      const escapes = escapesIn(word);
      if (escapes === 0) {
        from += 4;
        at += 4;
        continue;
      }
      const clean = (31 - Math.clz32(escapes & -escapes)) >> 3;
      from += clean;
      at += clean;
      if (from >= to) break;
    }
    const entry = 8 * source.getUint8(from++);
    view.setFloat64(at, ESCAPES.getFloat64(entry, true), true);
    at += ESCAPES.getUint8(entry + 7);
  }
  return at - (from - to);
}

export function textWriter(context: WriterContext): Writer {
  const { key } = context.field;
  const { valueBytes } = context.limits;
  const limit = keywordLimit(context);
  return (data) => {
    const { bytes, offsets } = spansOf(data);
    const source = viewOf(bytes);
    const readable = bytes.length;
    const last = offsets[data.length];
    const column = bytes.subarray(offsets[0], last);
    const ascii = isAscii(column);
    const valid = ascii || isUtf8(column);
    const startsCharacter = (at: number) => at === last || (bytes[at] & 0xc0) !== 0x80;
    // In a valid column, a value is valid unless a character straddles one of its ends.
    const isText = (start: number, end: number) =>
      (valid && startsCharacter(start) && startsCharacter(end)) || isUtf8(bytes.subarray(start, end));

    return (index) => {
      const start = offsets[index];
      const end = offsets[index + 1];
      if (end - start > valueBytes) throw valueTooLarge(context);
      if (!ascii && !isText(start, end)) {
        writeBase64(bytes, start, end);
        out.note(key, 'not_utf8');
        if (4 * Math.ceil((end - start) / 3) > limit) out.note(key, 'too_long_for_keyword');
        return;
      }
      out.byte(QUOTE);
      for (let from = start; from < end; from += PIECE_BYTES) {
        const to = Math.min(end, from + PIECE_BYTES);
        out.at = putEscaped(out.reserve(MAX_ESCAPE_LENGTH * (to - from)), out.at, source, from, to, readable);
      }
      out.byte(QUOTE);
      if (end - start > limit && (ascii || isLongerThan(limit, bytes, start, end))) {
        out.note(key, 'too_long_for_keyword');
      }
    };
  };
}
