/** ASCII codes, and tests on bytes. */

export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const APOSTROPHE = 0x27;
export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const SLASH = 0x2f;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
/** The bit that makes a letter lower case. */
export const LOWER = 0x20;

export const HEX_DIGITS = Buffer.from('0123456789abcdef');

export const isBreak = (byte: number) => byte === LF || byte === CR;
export const isDigit = (byte: number) => (byte - ZERO) >>> 0 <= 9;
export const isLetter = (byte: number) => ((byte | LOWER) - 0x61) >>> 0 < 26;

/** Whether the bytes are the lower-case `word`, in any letter case. */
export function spells(bytes: Uint8Array, start: number, end: number, word: string): boolean {
  if (end - start !== word.length) return false;
  for (let at = start; at < end; at++) if ((bytes[at] | LOWER) !== word.charCodeAt(at - start)) return false;
  return true;
}

/** As `Buffer.compare`, whose call costs more than comparing a short value. */
export function equals(bytes: Uint8Array, start: number, end: number, other: Uint8Array): boolean {
  if (end - start !== other.length) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== other[at - start]) return false;
  return true;
}

export function readBoolean(bytes: Uint8Array, start: number, end: number): boolean | undefined {
  if (spells(bytes, start, end, 'true')) return true;
  return spells(bytes, start, end, 'false') ? false : undefined;
}
