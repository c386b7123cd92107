/** Marks the rows that a filter takes out. */
import type { Data } from 'apache-arrow';
import type { Limits } from '../../../../common/limits';
import { Problem } from '../../../../common/problem';
import { ArrowType, Validity, wordsOf } from '../../columns/arrow_data';
import { conditionOf } from './condition';
import { project } from './project';
import { textReader, unquoted } from './value_text';
import type { Edited } from './views';

/** Sets a 1 for each row to leave out. `columnAt` gives the batch's data for a position in the file. */
export type RowFilter = (filtered: Uint8Array, columnAt: (position: number) => Data) => void;

/** Tests each entry of a dictionary once. */
function memoizedByEntry(data: Data, test: (index: number) => boolean): (index: number) => boolean {
  if (!data.dictionary || data.dictionary.length > data.length) return test;
  const keys = wordsOf(data);
  const known = new Array<boolean | undefined>(data.dictionary.length);
  return (index) => (known[keys[index]] ??= test(index));
}

export function rowFilterOf({ filter, lineage }: Edited['filters'][number], limits: Limits): RowFilter {
  const { column, operator, keep } = filter;
  const nullMatches = operator === '!=' || operator === 'is empty';
  const [root] = lineage;
  const leaf = lineage.at(-1);
  if (lineage.slice(0, -1).some(({ type }) => type.kind === 'list')) {
    throw new Problem('bad_source', `"${column}" is inside a list, so a row has no single value to test`);
  }
  const condition = leaf && conditionOf(filter, leaf);
  if (!leaf || !condition || root.position === undefined) {
    const matches = condition && root.json !== undefined ? condition(unquoted(root.json)) : nullMatches;
    return (filtered) => void (matches !== keep && filtered.fill(1));
  }
  const reader = operator === 'is empty' ? undefined : textReader({ name: column, type: leaf.type }, limits);

  return (filtered, columnAt) => {
    let data = project(root, columnAt(root.position as number), { limits });
    const validities = [new Validity(data)];
    for (let depth = 1; depth < lineage.length && data.typeId !== ArrowType.Null; depth++) {
      data = data.children[lineage[depth - 1].members?.indexOf(lineage[depth]) as number];
      validities.push(new Validity(data));
    }
    const textAt = data.typeId !== ArrowType.Null && reader?.(data);
    const test = memoizedByEntry(data, (index) => !!textAt && condition(textAt(index)));
    for (let index = 0; index < filtered.length; index++) {
      if (filtered[index]) continue;
      const matches = validities.every((validity) => validity.has(index)) ? test(index) : nullMatches;
      if (matches !== keep) filtered[index] = 1;
    }
  };
}
