/** A table as edits leave it: its columns chosen and renamed, and its rows filtered. */
import type { Limits } from '../../../../common/limits';
import { batchOf, type Batch } from '../../columns/batch';
import type { Table } from '../../formats/format';
import { rowFilterOf } from './row_filter';
import { project, withDeepNulls } from './project';
import { columnOf, type Edited } from './views';

export function editedTable(table: Table, { views: all, filters }: Edited, limits: Limits): Table {
  const views = all.filter(({ position }) => position !== undefined);
  const rowFilters = filters.map((filter) => rowFilterOf(filter, limits));

  /** Only the columns that are wanted, and those that filters test, are decoded. */
  async function* read(
    wanted: number[] | undefined,
    batches: (columns: number[]) => AsyncIterable<Batch>,
  ): AsyncIterable<Batch> {
    const chosen = wanted?.map((at) => views[at]) ?? views;
    const needed = [...chosen, ...filters.flatMap(({ lineage }) => lineage[0] ?? [])];
    const positions = [...new Set(needed.flatMap(({ position }) => position ?? []))].sort((a, b) => a - b);
    const inBatch = new Map(positions.map((position, at) => [position, at]));
    for await (const batch of batches(positions)) {
      const columnAt = (position: number) => batch.data.children[inBatch.get(position) as number];
      const filtered = batch.filtered ?? (rowFilters.length > 0 ? new Uint8Array(batch.numRows) : undefined);
      const refusals = new Map(batch.refused?.map((refusal) => [refusal.offset, refusal]));
      const refuse = (offset: number, reason: string) =>
        void (refusals.has(offset) || filtered?.[offset] || refusals.set(offset, { offset, reason }));
      let columns = chosen.map((view) =>
        project(view, columnAt(view.position as number), { limits, refuse }),
      );
      const refused =
        refusals.size > 0 ? [...refusals.values()].sort((a, b) => a.offset - b.offset) : undefined;
      if (filtered) for (const rowFilter of rowFilters) rowFilter(filtered, columnAt);
      // A rejected row holds only nulls, so a filter cannot judge it.
      if (filtered) for (const { offset } of batch.refused ?? []) filtered[offset] = 0;
      // A value that is filtered out must neither stop the file nor be quoted from a sample.
      if (filtered?.includes(1)) {
        columns = columns.map((data, at) =>
          withDeepNulls(columnOf(chosen[at]).type, data, (index) => filtered[index] === 1),
        );
      }
      yield Object.assign(batchOf(columns, batch.numRows), { filtered, refused });
    }
  }

  return {
    columns: views.map(columnOf),
    rows: table.rows,
    partial: table.partial,
    divisible: table.divisible,
    notices: table.notices,
    head: table.head,
    batches: (options) => read(options?.columns, (columns) => table.batches({ ...options, columns })),
    sample: (rows, wanted) => read(wanted, (columns) => table.sample(rows, columns)),
  };
}
