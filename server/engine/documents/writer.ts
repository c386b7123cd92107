/** What the writers of all value types share. */
import type { Data } from 'apache-arrow';
import type { Limits } from '../../../common/limits';
import type { Field } from '../../../common/plan';
import { BadRow } from '../columns/bad_row';

/** Appends the value at `index`, which is not null, to the output as JSON. */
export type Write = (index: number) => void;

/** Made once for a column of a file, and called with that column's data in each batch. */
export type Writer = (data: Data) => Write;

/** What the plan says about the values being written. Lists and maps pass it on to what they hold. */
export interface WriterContext {
  field: Pick<Field, 'key' | 'mapping' | 'bytes' | 'timeZone' | 'fields'>;
  limits: Limits;
}

export function valueTooLarge({ field, limits }: WriterContext): BadRow {
  return new BadRow(`"${field.key}" has a value over the limit of ${limits.valueBytes} bytes (valueBytes)`);
}

export function rowTooLarge({ field, limits }: WriterContext): BadRow {
  return new BadRow(
    `"${field.key}" takes the document over the limit of ${limits.rowBytes} bytes (rowBytes)`,
  );
}
