/** What the user left out of a file. A reader quotes the file only through these functions, so none of it leaks. */
import type { Column } from '../../../common/values';
import { shorten } from '../../../common/wording';

export interface Omissions {
  /** Rows are left out too, so no value of any column may be shown. */
  hidesValues: boolean;
  /** The addresses of the columns that are dropped or masked. They need no type, and no notice speaks of them. */
  columns(all: Column[]): Set<string>;
}

const SHOWN_CHARACTERS = 60;
const HIDDEN = '[hidden]';

/** A name, for a message. */
export const quote = (text: string) => `"${shorten(text, SHOWN_CHARACTERS)}"`;

/** A line may hold any column, so it is shown only where nothing is left out. */
export const quoteLine = (text: string, omissions?: Omissions) => (omissions ? HIDDEN : quote(text));

/** A value of a column that is kept. */
export const quoteValue = (text: string, omissions?: Omissions) =>
  omissions?.hidesValues ? HIDDEN : quote(text);
