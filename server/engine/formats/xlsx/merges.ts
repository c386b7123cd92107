/** Merged cells. A sheet stores the value in the first cell, and lists the ranges after all its rows. */
import { formatCount } from '../../../../common/wording';
import { addToGroup, partitionPoint } from '../../basics/collections';
import { refusal } from '../damage';
import type { Cell } from './cells';
import { columnOf, type SheetRow } from './rows';

export interface Merge {
  top: number;
  bottom: number;
  left: number;
  right: number;
  /** Set once its first row has been read. */
  cell?: Cell;
}

const MOST_MERGES = 1_000_000;
const LONGEST_TAG = 200;
const MERGE = /<(?:\w+:)?mergeCell\s[^<>]*?ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']/g;

/** It searches the bytes, which is many times faster than parsing every row to get to the end. */
export async function readMerges(sheet: AsyncIterable<Buffer>): Promise<Merge[]> {
  const merges: Merge[] = [];
  let rest = '';
  for await (const chunk of sheet) {
    const text = rest + chunk.toString('latin1');
    const end = Math.max(text.lastIndexOf('<'), text.length - LONGEST_TAG);
    rest = text.slice(end);
    if (!text.includes('mergeCell')) continue;
    for (const [, left, top, right, bottom] of text.slice(0, end).matchAll(MERGE))
      merges.push({ top: Number(top), bottom: Number(bottom), left: columnOf(left), right: columnOf(right) });
    if (merges.length > MOST_MERGES)
      throw refusal(`The sheet has over ${formatCount(MOST_MERGES)} merged ranges, which is the limit.`);
  }
  return merges.sort((a, b) => a.top - b.top);
}

/** Gives the value of a cell that is merged over several rows to each of them. */
export class FillDown {
  /** The first cell that was filled. */
  first?: { column: number; row: number };
  private readonly byColumn = new Map<number, Merge[]>();

  constructor(merges: Merge[]) {
    for (const merge of merges) if (merge.bottom > merge.top) addToGroup(this.byColumn, merge.left, merge);
  }

  /** The first time, rows must come in order. */
  fill({ number, cells }: SheetRow): void {
    for (const [column, merges] of this.byColumn) {
      const merge = merges[partitionPoint(merges.length, (at) => merges[at].top <= number) - 1];
      if (merge?.top === number) merge.cell = cells[column];
      else if (merge?.cell && number <= merge.bottom) {
        cells[column] ??= merge.cell;
        this.first ??= { column, row: number };
      }
    }
  }
}
