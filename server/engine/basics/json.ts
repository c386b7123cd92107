/** Checks on JSON text that both readers and writers need. */

export function isJsonLine(text: string): boolean {
  try {
    JSON.parse(text);
    return !/[\n\r]/.test(text);
  } catch {
    return false;
  }
}

/**
 * Zero when none of the four bytes needs an escape. Otherwise its lowest set bit is in the first that does.
 * Flipping one bit puts the quote just above the control characters, so one subtraction finds both.
 */
export function escapesIn(word: number): number {
  return (
    (((word ^ 0x02020202) - 0x21212121) | 0 | (((word ^ 0x5c5c5c5c) - 0x01010101) | 0)) & ~word & 0x80808080
  );
}
