/** Marks the rows that a filter takes out. */
import type { Data } from 'apache-arrow';
import type { Limits } from '../../../../common/limits';
import { Problem } from '../../../../common/problem';
import { ArrowType, Validity, wordsOf } from '../../columns/arrow_data';
import { QUOTE } from '../../basics/ascii';
import { out, Refusal } from '../../documents/output';
import { writerFor } from '../../documents/values';
import type { Write } from '../../documents/writer';
import { conditionOf } from './condition';
import { project } from './project';
import type { Edited } from './views';

/** Sets a 1 for each row to leave out. `columnAt` gives the batch's data for a position in the file. */
export type RowFilter = (filtered: Uint8Array, columnAt: (position: number) => Data) => void;

const unquoted = (json: string) => (json.charCodeAt(0) === QUOTE ? JSON.parse(json) : json);

function textAt(write: Write, index: number): string {
  out.rewind(0, 0);
  try {
    write(index);
  } catch (thrown) {
    if (!(thrown instanceof Refusal)) throw thrown;
    throw new Problem('bad_source', `A row cannot be filtered: ${thrown.reason}.`);
  }
  return unquoted(out.textFrom(0));
}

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
  // Bytes are tested as text, which is how some writers store strings.
  const field = { key: column, mapping: { type: 'keyword' }, bytes: 'text' as const };
  const writer = operator === 'is empty' ? undefined : writerFor(leaf.type, { field, limits });

  return (filtered, columnAt) => {
    let data = project(root, columnAt(root.position as number));
    const validities = [new Validity(data)];
    for (let depth = 1; depth < lineage.length && data.typeId !== ArrowType.Null; depth++) {
      data = data.children[lineage[depth - 1].members?.indexOf(lineage[depth]) as number];
      validities.push(new Validity(data));
    }
    const write = data.typeId !== ArrowType.Null && writer?.(data);
    const test = memoizedByEntry(data, (index) => !!write && condition(textAt(write, index)));
    for (let index = 0; index < filtered.length; index++) {
      if (filtered[index]) continue;
      const matches = validities.every((validity) => validity.has(index)) ? test(index) : nullMatches;
      if (matches !== keep) filtered[index] = 1;
    }
  };
}
