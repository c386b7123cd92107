/** The values of `key=value` folders. */
import { Problem } from '../../../common/problem';
import type { ValueType } from '../../../common/values';
import { isDay } from '../basics/calendar';
import type { Constant } from '../columns/schema';
import type { Part } from './entry';
import { isPartition, unescaped } from '../stores/names';

export const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__';
/** Text because no schema types it. A Delta table's string column is a different object. */
const UNTYPED: ValueType = { kind: 'string' };

/**
 * Values stay text. They are part of a row's identity, so `month=10` cannot be a number on one day and text
 * on the next, when `month=01` has arrived.
 */
export function partitionValues(folders: string[]): Constant[] {
  const values = new Map<string, string | undefined>();
  for (const folder of folders.filter(isPartition)) {
    const split = folder.indexOf('=');
    const [name, text] = [folder.slice(0, split), folder.slice(split + 1)].map(unescaped);
    const json = text === NULL_VALUE ? undefined : JSON.stringify(text);
    if (values.has(name) && values.get(name) !== json) {
      throw new Problem('bad_source', `The folders give the partition "${name}" two values.`);
    }
    values.set(name, json);
  }
  return [...values].map(([name, json]) => ({ name, type: UNTYPED, json }));
}

/** Types a partition as a date where all its values are days. A date is written as the same text. */
export function recognizeDates(parts: Part[]): void {
  const constants = parts.flatMap((part) => part.constants).filter(({ type }) => type === UNTYPED);
  const [days, others] = [new Set<string>(), new Set<string>()];
  for (const { name, json } of constants) {
    if (json !== undefined) (isDay(JSON.parse(json)) ? days : others).add(name);
  }
  for (const constant of constants) {
    if (days.has(constant.name) && !others.has(constant.name)) constant.type = { kind: 'date' };
  }
}
