import type { Batch } from '../columns/batch';
import type { Table } from './format';

/** The same table, with each batch changed. `columns` are the positions that were asked for. */
export function mapBatches(table: Table, change: (batch: Batch, columns?: number[]) => Batch): Table {
  async function* changed(batches: AsyncIterable<Batch>, columns?: number[]) {
    for await (const batch of batches) yield change(batch, columns);
  }
  return {
    ...table,
    batches: (selection) => changed(table.batches(selection), selection?.columns),
    sample: (rows, columns) => changed(table.sample(rows, columns), columns),
  };
}
