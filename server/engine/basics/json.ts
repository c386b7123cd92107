/** What both readers and writers do with JSON text. */

export const isJsonLine = (text: string) => parseJson(text) !== undefined && !/[\n\r]/.test(text);

/**
 * Zero when none of the four bytes needs an escape. Otherwise its lowest set bit is in the first that does.
 * Flipping one bit puts the quote just above the control characters, so one subtraction finds both.
 */
export function escapesIn(word: number): number {
  return (
    (((word ^ 0x02020202) - 0x21212121) | 0 | (((word ^ 0x5c5c5c5c) - 0x01010101) | 0)) & ~word & 0x80808080
  );
}

/** `otherwise` stands in for text that is not JSON. */
export function parseJson(text: string, otherwise?: unknown): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return otherwise;
  }
}
