/**
 * Parquet. The footer becomes columns; each column is then read page by page, in windows of bounded size,
 * with the levels giving the values their nesting.
 */
import type { ByteSource } from '../../stores/store';
import { check, located } from '../damage';
import type { Format, Opening, Selection, Table } from '../format';
import { PARTITION_NOTE } from '../partition_types';
import { withSparkCalendar } from '../spark_calendar';
import { applyArrowTypes } from './arrow_types';
import { BUDGET, type Budget } from './budget';
import { applyDeclaredSchema } from './declared_schema';
import { readFooter } from './footer';
import { applyGeometryTypes } from './geometry';
import { RowReader, type RowScan } from './row_reader';
import { sampleOf } from './sample';
import { columnOf, readSchema } from './schema';
import { Statistics } from './statistics';

export function parquet(budget = BUDGET): Format {
  return {
    open: (source, opening) =>
      open(source, opening, budget).catch((error) => Promise.reject(located(error, 'its footer'))),
  };
}

async function open(file: ByteSource, { limits, declared }: Opening, budget: Budget): Promise<Table> {
  const footer = await readFooter(file, limits);
  const { source, groups, rows } = footer;
  const { trees: stored, leaves } = readSchema(footer.schema, limits);
  check(leaves.length > 0 || rows === 0, 'it counts rows but has no columns');
  const statistics = new Statistics(leaves, groups);
  applyArrowTypes(leaves, footer.note('ARROW:schema'));
  applyGeometryTypes(leaves, footer, statistics);
  const trees = declared ? applyDeclaredSchema(stored, declared) : stored;

  function scanOf(columns?: number[]): RowScan {
    const chosen = columns?.map((index) => trees[index]) ?? trees;
    return { source, limits, budget, leaves, trees: chosen, effort: { bytes: 0 } };
  }

  /** Rows that follow are read on from here, so that no dictionary or page is decoded again. */
  let paused: { reader: RowReader; columns?: string; row: number } | undefined;

  const table: Table = {
    columns: trees.map((tree) => columnOf(tree, statistics.fitsLong)),
    rows,
    divisible: true,
    partitionNote: footer.note(PARTITION_NOTE),
    async *batches({ columns, from = 0, to = rows }: Selection = {}) {
      const reader =
        paused && paused.row <= from && paused.columns === columns?.join()
          ? paused.reader
          : new RowReader(groups, scanOf(columns));
      paused = undefined;
      yield* reader.between(from, to);
      if (to < rows) paused = { reader, columns: columns?.join(), row: Math.max(from, to) };
    },
    async *sample(wanted, columns) {
      yield* sampleOf(groups, rows, wanted, scanOf(columns));
    },
  };
  const asStored = declared ? undefined : { ...scanOf(), groups, batches: table.batches };
  return withSparkCalendar({ ...table, stored: asStored }, footer.note);
}
