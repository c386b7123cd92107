/** Groups waiting inputs into merges, and decides when each is due. */
import { bytesOf, millisecondsOf } from '../../../../common/units';
import { addToGroup } from '../../basics/collections';
import type { MergeInput } from '../../ledger/flow_records';
import { compareText } from '../../stores/names';

/** A merge input, with the id and the size of its file. */
export interface Waiting {
  file: string;
  bytes: number;
  input: MergeInput;
}

const boundsOf = ({ destination: { merge } }: MergeInput) => merge as NonNullable<typeof merge>;

export const dueAt = (input: MergeInput) => input.since + millisecondsOf(boundsOf(input).age);

/** Inputs are in order of arrival. A bin that is not full is due once its oldest input reaches the age limit. */
export function dueMerges(waiting: Waiting[], now: number): Waiting[][] {
  const bins = new Map<string, Waiting[]>();
  const inOrder = [...waiting].sort(
    ({ input: a }, { input: b }) => a.since - b.since || compareText(a.key, b.key),
  );
  for (const one of inOrder) addToGroup(bins, one.input.bin, one);

  const merges: Waiting[][] = [];
  for (const bin of bins.values()) {
    const { files, size } = boundsOf(bin[0].input);
    const maxBytes = bytesOf(size);
    let [some, bytes]: [Waiting[], number] = [[], 0];
    for (const one of bin) {
      bytes += one.bytes;
      if (some.push(one) < files && bytes < maxBytes) continue;
      merges.push(some);
      [some, bytes] = [[], 0];
    }
    if (some.length > 0 && dueAt(some[0].input) <= now) merges.push(some);
  }
  return merges;
}
