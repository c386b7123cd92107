/** Maps as objects. OpenSearch refuses a repeated key, so such a key gets an array of all its values. */
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from '../../basics/ascii';
import { addToGroup } from '../../basics/collections';
import { out } from '../output';
import { rowTooLarge, type WriterContext, type Write, type Writer } from '../writer';
import { enclose, orNull } from './containers';

/** Up to this many keys are compared pair by pair, which needs no strings. */
const FEW_KEYS = 64;

/** Writes any value as a JSON string: a string as it is, anything else as its JSON text. */
export function asText(write: Write): Write {
  return (index) => {
    const start = out.at;
    write(index);
    const first = out.bytes[start];
    if (first === QUOTE) return;
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      const json = out.textFrom(start);
      out.at = start;
      return out.text(JSON.stringify(json));
    }
    const view = out.reserve(2);
    for (let at = out.at++; at > start; at--) view.setUint8(at, view.getUint8(at - 1));
    enclose(start, QUOTE, QUOTE);
  };
}

function hashFrom(start: number): number {
  const { view, at: end } = out;
  view.setInt32(end, 0);
  let hash = 0;
  for (let at = start; at < end; at += 4)
    hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x2c1b3c6d);
  return hash;
}

export function mapWriter(key: Writer, value: Writer, context: WriterContext): Writer {
  const hashes = new Int32Array(FEW_KEYS);
  return (data) => {
    const offsets: Int32Array = data.valueOffsets;
    const [keys, values] = data.children[0].children;
    const writeKey = asText(orNull(key, keys));
    const writeValue = orNull(value, values);

    const beginEntry = (entry: number) => {
      out.byte(COMMA);
      writeKey(entry);
      out.byte(COLON);
    };
    const checkSize = () => {
      if (out.at >= out.rowLimit) throw rowTooLarge(context);
    };

    const surelyDistinct = (first: number, end: number) => {
      if (end - first < 2) return true;
      if (end - first > FEW_KEYS) return false;
      const { at, noteCount } = out;
      for (let i = 0; i < end - first; i++) {
        writeKey(first + i);
        const hash = (hashes[i] = hashFrom(at));
        out.rewind(at, noteCount);
        for (let earlier = 0; earlier < i; earlier++) if (hashes[earlier] === hash) return false;
      }
      return true;
    };

    const writeGrouped = (first: number, end: number) => {
      const groups = new Map<string, number[]>();
      const { at, noteCount } = out;
      for (let entry = first; entry < end; entry++) {
        const start = out.at;
        writeKey(entry);
        const text = out.textFrom(start);
        if (groups.has(text)) out.at = start;
        addToGroup(groups, text, entry);
        checkSize();
      }
      out.rewind(at, noteCount);
      for (const entries of groups.values()) {
        beginEntry(entries[0]);
        const start = out.at;
        for (const entry of entries) {
          if (entries.length > 1) out.byte(COMMA);
          writeValue(entry);
          checkSize();
        }
        if (entries.length > 1) enclose(start, OPEN_ARRAY, CLOSE_ARRAY);
      }
    };

    return (index) => {
      const start = out.at;
      const end = offsets[index + 1];
      if (surelyDistinct(offsets[index], end)) {
        for (let entry = offsets[index]; entry < end; entry++) {
          beginEntry(entry);
          writeValue(entry);
          checkSize();
        }
      } else writeGrouped(offsets[index], end);
      enclose(start, OPEN_OBJECT, CLOSE_OBJECT);
    };
  };
}
