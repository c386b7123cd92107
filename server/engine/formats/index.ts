import type { Limits } from '../../../common/limits';
import type { ByteSource } from '../stores/store';
import type { Table } from './format';
import { parquet } from './parquet/table';

export function openTable(source: ByteSource, limits: Limits): Promise<Table> {
  return parquet().open(source, limits);
}
