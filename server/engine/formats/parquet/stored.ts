import type { RowGroup } from './footer';
import type { ReadContext } from './pages';
import type { Leaf } from './schema';

export interface StoredParquet extends Omit<ReadContext, 'cache'> {
  groups: RowGroup[];
  leaves: Leaf[];
  /** The table's own `batches`. A table that has others gives values that are not the stored ones. */
  batches: unknown;
}
