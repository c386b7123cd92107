import * as z from 'zod';
import { MB } from './units';

const count = z.number().int().positive();

/** What a file may hold. Past one of these, the row or the file is refused with the limit's name. */
export const limits = z.strictObject({
  valueBytes: count.default(20_000_000),
  rowBytes: count.default(90 * MB),
  pageBytes: count.default(512 * MB),
  footerBytes: count.default(128 * MB),
  /** How many times its size a gzip file may inflate to, once past 256 MB. */
  gzipRatio: count.default(500),
  /** Levels of structs, lists and maps. */
  depth: count.default(50),
  /** Leaf columns. */
  columns: count.default(10_000),
  /** Files in one run. */
  files: count.default(200_000),
  /** Rows of a sync's source, and documents of its index. Each takes up to 40 bytes of memory. */
  syncRows: count.default(25_000_000),
  /** Folders that one file is partitioned into. */
  partitions: count.default(2000),
  /** A new index is spread over the nodes in shards of at least the first, and cut into shards of at most the second. */
  minShardBytes: count.default(256 * MB),
  maxShardBytes: count.default(30 * 1024 * MB),
});

export type Limits = z.infer<typeof limits>;
