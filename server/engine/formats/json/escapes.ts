/** The escapes in JSON's strings. */
import { BACKSLASH } from '../../basics/ascii';

const LETTER_U = 0x75;
const UNIT_LENGTH = 6;

/** By the byte after the backslash: the byte that it stands for. */
const SHORT = new Uint8Array(256);
for (const letter of '"\\/bfnrt') SHORT[letter.charCodeAt(0)] = JSON.parse(`"\\${letter}"`).charCodeAt(0);

const HEX = Int8Array.from({ length: 256 }, (_, byte) => {
  const value = parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(value) ? -1 : value;
});

/** The UTF-16 unit of the `\u` escape at `at`. Negative where there is none. */
function unitAt(bytes: Uint8Array, at: number): number {
  if (at + UNIT_LENGTH > bytes.length || bytes[at] !== BACKSLASH || bytes[at + 1] !== LETTER_U) return -1;
  return (
    (HEX[bytes[at + 2]] << 12) | (HEX[bytes[at + 3]] << 8) | (HEX[bytes[at + 4]] << 4) | HEX[bytes[at + 5]]
  );
}

const isHigh = (unit: number) => unit >> 10 === 0xd800 >> 10;
const isLow = (unit: number) => unit >> 10 === 0xdc00 >> 10;

/** 0 for a wrong escape. A surrogate pair counts as one. One that the bytes cut off reaches past their end. */
export function escapeLength(bytes: Uint8Array, at: number): number {
  if (at + 1 === bytes.length || SHORT[bytes[at + 1]] !== 0) return 2;
  if (bytes[at + 1] === LETTER_U && at + UNIT_LENGTH > bytes.length) return UNIT_LENGTH;
  const unit = unitAt(bytes, at);
  if (unit < 0) return 0;
  return isHigh(unit) && isLow(unitAt(bytes, at + UNIT_LENGTH)) ? 2 * UNIT_LENGTH : UNIT_LENGTH;
}

export function isLoneSurrogate(bytes: Uint8Array, at: number, length: number): boolean {
  return length === UNIT_LENGTH && unitAt(bytes, at) >> 11 === 0xd800 >> 11;
}

/** Writes a valid string's UTF-8, which is never longer than its JSON, and gives where that ends. */
export function unescape(bytes: Uint8Array, at: number, end: number, out: Uint8Array, to: number): number {
  while (at < end) {
    if (bytes[at] !== BACKSLASH) out[to++] = bytes[at++];
    else if (bytes[at + 1] !== LETTER_U) {
      out[to++] = SHORT[bytes[at + 1]];
      at += 2;
    } else {
      let code = unitAt(bytes, at);
      if (isHigh(code))
        code = 0x10000 + ((code & 0x3ff) << 10) + (unitAt(bytes, (at += UNIT_LENGTH)) & 0x3ff);
      at += UNIT_LENGTH;
      let more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
      out[to++] = more === 0 ? code : (0xff80 >> more) | (code >> (6 * more));
      while (more-- > 0) out[to++] = 0x80 | ((code >> (6 * more)) & 0x3f);
    }
  }
  return to;
}
