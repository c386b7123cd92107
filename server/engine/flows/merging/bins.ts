/** Which of the pieces that wait make a merge, and when. */
import { bytesOf, millisecondsOf } from '../../../../common/units';
import { addToGroup } from '../../basics/collections';
import type { Piece } from '../../ledger/flow_records';
import { compareText } from '../../stores/names';

/** A piece, with the id and the size of its file. */
export interface Waiting {
  file: string;
  bytes: number;
  piece: Piece;
}

const boundsOf = ({ destination: { merge } }: Piece) => merge as NonNullable<typeof merge>;

export const dueAt = (piece: Piece) => piece.since + millisecondsOf(boundsOf(piece).age);

/** Each in the order of arrival. What is left of a bin that is not full goes once its oldest is due at `now`. */
export function dueMerges(waiting: Waiting[], now: number): Waiting[][] {
  const bins = new Map<string, Waiting[]>();
  const inOrder = [...waiting].sort(
    ({ piece: a }, { piece: b }) => a.since - b.since || compareText(a.key, b.key),
  );
  for (const one of inOrder) addToGroup(bins, one.piece.bin, one);

  const merges: Waiting[][] = [];
  for (const bin of bins.values()) {
    const { files, size } = boundsOf(bin[0].piece);
    const mostBytes = bytesOf(size);
    let [some, bytes]: [Waiting[], number] = [[], 0];
    for (const one of bin) {
      bytes += one.bytes;
      if (some.push(one) < files && bytes < mostBytes) continue;
      merges.push(some);
      [some, bytes] = [[], 0];
    }
    if (some.length > 0 && dueAt(some[0].piece) <= now) merges.push(some);
  }
  return merges;
}
