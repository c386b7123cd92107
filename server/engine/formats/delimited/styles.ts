/** How a field is written. The last two hold a quote, doubled or behind a backslash. See `basics/words.ts` for why they stand apart. */
export const BARE = 0;
export const QUOTED = 1;
export const DOUBLED = 2;
export const BACKSLASHED = 3;
