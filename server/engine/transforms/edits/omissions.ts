/** Works out what edits and excluded fields leave out of a file, so that its reader shows none of it. */
import type { Column } from '../../../../common/values';
import { keysOf, membersOf, place } from '../../columns/schema';
import type { Table } from '../../formats/format';
import { mapBatches } from '../../formats/map_batches';
import type { Omissions } from '../../formats/omissions';
import { leavesOut, type Edit } from '../../sources/processing';
import { applyEdits, columnOf, originsOf, type Edited } from './views';

/** The file's own addresses of the column that a filter tests, and of the structs around it. */
export function testedBy({ lineage }: Edited['filters'][number], columns: Column[]): string[] {
  const addresses: string[] = [];
  for (const { position, derived } of lineage) {
    if (position === undefined || derived) break;
    const { address, type } = place(columns, addresses.at(-1))[position];
    addresses.push(address);
    columns = membersOf(type) ?? [];
  }
  return addresses;
}

/** `excluded` are the keys of fields, as they are after the edits. */
export function omissionsOf(edits: Edit[], excluded: string[] = []): Omissions | undefined {
  if (excluded.length === 0 && !edits.some(leavesOut)) return undefined;
  return {
    hidesValues: edits.some(({ kind }) => kind === 'filter'),
    columns(all) {
      const { views, filters } = applyEdits(all, [], edits);
      const unwanted = [...keysOf(views.map(columnOf))].filter(([, key]) => excluded.includes(key));
      const omitted = new Set(keysOf(all).keys());
      for (const { view, address, source } of originsOf(views, all))
        if (!view.derived && !unwanted.some(([root]) => address.startsWith(root))) omitted.delete(source);
      for (const filter of filters) testedBy(filter, all).forEach((address) => omitted.delete(address));
      return omitted;
    },
  };
}

/** Nothing tells which part of a broken row is what was left out, so only its line is given. */
export function withoutRowText(table: Table): Table {
  return mapBatches(table, (batch) => {
    for (const row of batch.refused ?? []) delete row.text;
    return batch;
  });
}
