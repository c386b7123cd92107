/** A text file that grows keeps its load: the new rows get the next ids. These say which contents a load stands for. */
import type { LoadRecord, Version } from './records';

const MOST_KEPT = 1000;

type ContentFacts = Pick<Version, 'hash' | 'text' | 'rows'>;

export const growthKey = ({ text, hash }: ContentFacts) => (text?.hash ?? hash).slice(0, 16);

/** How a content goes on from a shorter one. */
export interface Growth {
  from: ContentFacts;
  /** The rows that stay as they are: all of the shorter content's, or all but a last one that was half written. */
  keep: number;
  /** The load's longest content when this was decided. */
  latest?: string;
}

export const latestOf = ({ growth }: LoadRecord) => growth?.at(-1)?.[0];

/** Whether the load's first rows are this content's. */
export function standsFor({ growth, rows }: LoadRecord, content: ContentFacts): boolean {
  const key = growthKey(content);
  return growth
    ? growth.some(([hash, count]) => hash === key && count === content.rows)
    : rows === content.rows;
}

/** Call it once the rows after those that it keeps have gone. */
export function extend(record: LoadRecord, { from, keep }: Growth, to: ContentFacts): void {
  const all = record.growth ?? [[growthKey(from), from.rows]];
  const at = all.findIndex(([hash]) => hash === growthKey(from));
  const kept = all.slice(0, at + 1).filter(([, rows]) => rows <= keep);
  // The first content stays, since the load is named after it.
  kept.splice(1, Math.max(0, kept.length - MOST_KEPT));
  record.growth = [...kept, [growthKey(to), to.rows]];
  record.rows = to.rows;
  for (const source of record.sources) source.rows = Math.min(source.rows, keep);
}
