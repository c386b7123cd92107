/** Sorts files into groups that can each become one file. */
import { setImmediate as nextTurn } from 'timers/promises';
import type { Column } from '../../../common/values';
import { addToGroup } from '../basics/collections';
import { mergeColumns } from '../outputs/schema';
import type { Entry } from '../sources/entry';
import { openAll, type Conversion } from './prepare';

/** Positions in `entries`, which are lone files. Each joins the first group that it fits. */
export async function groupMergeable(entries: Entry[], conversion: Conversion): Promise<number[][]> {
  const { output, thread, limits } = conversion;
  if (output.format === 'original') {
    const byKey = new Map<string, number[]>();
    for (const [at, { store, parts }] of entries.entries())
      addToGroup(byKey, await thread.call('concatenationKey', { ...parts[0], store }, limits), at);
    return [...byKey.values()];
  }

  const groups: Array<{ schema: Column[]; members: number[] }> = [];
  const join = (schema: Column[]): number[] => {
    for (const group of groups) {
      const merged = mergeColumns(group.schema, schema);
      if (typeof merged !== 'string') return Object.assign(group, { schema: merged }).members;
    }
    return groups[groups.push({ schema, members: [] }) - 1].members;
  };
  const joined = new Map<Column[] | undefined, number[]>();
  for (const [at, [file]] of [...(await openAll(entries, conversion)).values()].entries()) {
    if (!joined.has(file?.schema)) {
      joined.set(file?.schema, join(file?.schema ?? []));
      await nextTurn();
    }
    joined.get(file?.schema)?.push(at);
  }
  return groups.map(({ members }) => members);
}
