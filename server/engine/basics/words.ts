/**
 * Looks at four bytes at once, as a little-endian word. A mark is the top bit of a byte.
 *
 * Like `ascii.ts`, it imports nothing: only then does the bundler put its constants in place.
 */

/** Times a byte, it gives a word of four of them. */
export const EACH = 0x01010101;
/** `copyOver` reads and writes up to this many bytes too many. From `LONG_COPY` on, a call to copy is quicker. */
export const OVERRUN = 16;
export const LONG_COPY = 192;

/** Marks the first byte that is as in `pattern` or below `least`. Later ones may be marked wrongly, by the borrow. */
export function marksIn(word: number, pattern: number, least: number): number {
  const other = word ^ pattern;
  return (((other - EACH) & ~other) | ((word - least * EACH) & ~word)) & 0x80808080;
}

/** Which of a word's four bytes has its lowest set bit. */
export function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & (0 - marks))) >> 3;
}

/** For short values, where a call to copy costs more, and a loop that stops exactly is mispredicted. */
export function copyOver(source: DataView, from: number, end: number, target: DataView, to: number): void {
  for (; from < end; from += OVERRUN, to += OVERRUN) {
    target.setInt32(to, source.getInt32(from, true), true);
    target.setInt32(to + 4, source.getInt32(from + 4, true), true);
    target.setInt32(to + 8, source.getInt32(from + 8, true), true);
    target.setInt32(to + 12, source.getInt32(from + 12, true), true);
  }
}
