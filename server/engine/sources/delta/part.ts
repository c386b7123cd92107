/** Reads a part as its Delta table has it. */
import type { Limits } from '../../../../common/limits';
import type { Column } from '../../../../common/values';
import { typesWithin } from '../../columns/schema';
import { openFormat, type Opened } from '../../formats';
import type { Opening } from '../../formats/format';
import type { ByteSource } from '../../stores/store';
import type { DeltaPart, Part } from '../entry';

/** What writers add to a data file for the change feed and for row tracking. */
const INTERNAL_COLUMN = /^_(change_type$|row-id-col-|row-commit-version-col-)/;

async function* nothing() {}

/** What a custom processor has written is no longer the table's file. */
export const deltaOf = ({ read, processing }: Pick<Part, 'read' | 'processing'>) =>
  processing?.origin ? undefined : read?.delta;

const asParquet = (limits: Limits): Opening => ({ name: 'part.parquet', options: {}, limits });

export async function openDeltaPart(file: ByteSource, part: DeltaPart, limits: Limits): Promise<Opened> {
  const { columns, vector, empty, removed } = part;
  if (empty || removed)
    return { format: 'parquet', table: { columns, rows: 0, batches: nothing, sample: nothing } };
  const opened = await openFormat(file, { ...asParquet(limits), declared: columns });
  if (!vector) return opened;
  return { ...opened, table: (await import('./live_rows')).withoutDeleted(opened.table, vector) };
}

const namesIn = (fields: Column[]) =>
  typesWithin({ kind: 'struct', fields }).flatMap((type) =>
    type.kind === 'struct' ? [type.fields.map(({ name }) => name)] : [],
  );

/**
 * Hashed after the file's bytes, so that deleted rows and renamed or dropped columns make it another content, with
 * other ids. It is empty for a part that reads as it is stored.
 */
export async function changesTo(file: ByteSource, part: DeltaPart, limits: Limits): Promise<string> {
  const { columns, vector, empty } = part;
  if (part.removed) return 'removed';
  const deletions = vector?.bitmap ?? '';
  if (empty || columns.every(({ storedAs }) => storedAs === undefined)) return deletions;
  const stored = (await openFormat(file, asParquet(limits))).table.columns;
  const declared = (await openDeltaPart(file, { columns }, limits)).table.columns;
  const [before, after] = [stored.filter(({ name }) => !INTERNAL_COLUMN.test(name)), declared].map((some) =>
    JSON.stringify(namesIn(some)),
  );
  return before === after ? deletions : deletions + after;
}
