/** A data set's entry while a scan gathers its parts. */
import { posix } from 'path';
import { compareText, mayBePart, type NameTest } from '../stores/names';
import type { Entry, Part } from './entry';
import { escapeName, noticeOfShards, problemOfShards, shardOf } from './shards';

export interface PendingDataSet {
  entry: Entry;
  /** The filter, unless it accepts the data set's own name and with that all of it. */
  filter?: NameTest;
  /** What it gives if it holds no Parquet. */
  otherwise?: NameTest;
  /** The problem if it has no parts. Unset for what may be only a folder of other kinds of files. */
  ifEmpty?: string;
  isSplit?: boolean;
}

const nameOfPart = ({ path }: Part) => posix.basename(path);

/** Returns the files that turn out to be no parts. */
export function finishDataSet({ entry, otherwise, ifEmpty, isSplit }: PendingDataSet): Part[] {
  const found = entry.parts.sort((a, b) => compareText(a.relativePath, b.relativePath));
  const isParquet = (part: Part) => mayBePart(nameOfPart(part));
  const onlyParquet = otherwise && found.some(isParquet);
  if (onlyParquet) entry.parts = found.filter(isParquet);
  if (found.length === 0) entry.problem ??= ifEmpty;
  if (isSplit) checkShards(entry);
  return onlyParquet ? found.filter((part) => !isParquet(part)) : [];
}

function checkShards(entry: Entry): void {
  const shards = entry.parts.flatMap((part) => shardOf(nameOfPart(part)) ?? []);
  const notice = noticeOfShards(shards);
  entry.problem ??= problemOfShards(shards);
  if (notice) entry.notices = [notice];
}

/** A shard that a filter left out has not gone, so the entry stands only for those that it has. */
export const filterOfParts = ({ parts }: Entry) =>
  parts.map((part) => escapeName(nameOfPart(part))).join('|');
