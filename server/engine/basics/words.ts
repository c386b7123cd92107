/**
 * Looks at four bytes at once, as a little-endian word. A mark is the top bit of a byte.
 *
 * Like `ascii.ts`, it imports nothing: only then does the bundler put its constants in place.
 */

/** Times a byte, it gives a word of four of them. */
export const EACH = 0x01010101;

/** Marks the first byte that is as in `pattern` or below `least`. Later ones may be marked wrongly, by the borrow. */
export function marksIn(word: number, pattern: number, least: number): number {
  const other = word ^ pattern;
  return (((other - EACH) & ~other) | ((word - least * EACH) & ~word)) & 0x80808080;
}

/** Which of a word's four bytes has its lowest set bit. */
export function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & (0 - marks))) >> 3;
}
