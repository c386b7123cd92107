/** The kinds of tokens on a tape. See `basics/words.ts` for why they stand apart. */

/** `NOT_FINITE` is NaN or an infinity as Python writes them. `HALF_PAIR` is a string that UTF-8 cannot hold. */
export const NULL = 0,
  FALSE = 1,
  TRUE = 2,
  NUMBER = 3,
  NOT_FINITE = 4,
  STRING = 5,
  ESCAPED = 6,
  HALF_PAIR = 7,
  ARRAY = 8,
  OBJECT = 9;
