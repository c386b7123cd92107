/** Files that say which of how many they are, as Hugging Face writes them: `train-00000-of-00002.parquet`. */
import { formatCount } from '../../../common/wording';

export interface Shard {
  /** Such as `train`. The shards of one split are one data set. */
  split: string;
  ending: string;
  number: number;
  total: number;
}

/** Older uploads have a hash after the numbers. */
const NUMBERS = String.raw`-(\d{5})-of-(\d{5})(?:-[\da-f]{16})?`;
const SHARD = new RegExp(String.raw`^(.+)${NUMBERS}(\.[\w.]+)$`);

export function shardOf(name: string): Shard | undefined {
  const [, split, number, total, ending] = SHARD.exec(name) ?? [];
  return split ? { split, ending, number: Number(number), total: Number(total) } : undefined;
}

export const escapeName = (name: string) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A filter for all shards of the same split. */
export const filterOf = ({ split, ending }: Shard) => escapeName(split) + NUMBERS + escapeName(ending);

/** `imdb/data/train-…` is called `imdb-train`. */
export function splitName(folders: string[], { split }: Shard): string {
  return [folders.at(folders.at(-1) === 'data' ? -2 : -1), split].filter(Boolean).join('-');
}

/** Shards of two exports would load rows twice. */
export function problemOfShards(shards: Shard[]): string | undefined {
  const isOneSet =
    shards.every(({ total }) => total === shards[0].total) &&
    new Set(shards.map(({ number }) => number)).size === shards.length;
  return isOneSet
    ? undefined
    : 'Its shards come from several exports: their totals differ, or a number repeats.';
}

export function noticeOfShards({ length, 0: { total } }: Shard[]): string | undefined {
  return length < total
    ? `Only ${formatCount(length)} of its ${formatCount(total)} shards are taken.`
    : undefined;
}
