/** Which files a folder or an archive gives. */
import { defaultFileFilter } from '../../../common/flow_defaults';
import type { ReadOptions } from '../../../common/formats';
import { compileFilter, type NameTest } from '../stores/names';

export interface FileSelection {
  /** Unset for Parquet, whose parts are not known by one ending. */
  pattern?: string;
  test?: NameTest;
  /** Every format is taken. A data set of Parquet still gives only Parquet. */
  all: boolean;
}

const ALL = defaultFileFilter({ format: 'all' });

export function selectionOf(
  filter: string | undefined,
  format: ReadOptions['format'] = 'parquet',
): FileSelection {
  const pattern = filter || (format === 'parquet' ? undefined : defaultFileFilter({ format }));
  return { pattern, test: compileFilter(pattern), all: pattern === ALL };
}

/** A filter that accepts the archive's own name is about archives, and not about their members. */
export function selectionIn(
  archive: string,
  filter: string | undefined,
  format?: ReadOptions['format'],
): FileSelection {
  return selectionOf(compileFilter(filter)?.(archive) ? undefined : filter, format ?? 'all');
}
